//! Critical values, stale results and retired codes among the facts that an answer cites.

use std::cell::LazyCell;

use anamnesis_core::{AlertKind, Comparator, DetailKind, Fact, Found, Memory, Quantity, Value};
use anamnesis_memory::Chart;
use anamnesis_memory::query::{Context, Executor};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::measures::{Kind, Measure, specimens};
use itertools::Itertools;

use super::case::{KnownMeasures, days_old, is_known, values, when};
use super::finding::{Entry, Finding};

/// HL7's interpretation codes for a critical result.
const CRITICAL_FLAGS: [&str; 3] = ["AA", "HH", "LL"];
const ADULT_YEARS: i16 = 18;

/// A value's number in a rule's unit. A ratio such as the INR has none, whatever its source calls it.
pub(super) fn number_in(
    value: &Value,
    unit: &str,
    measure: &Measure,
    ontology: &Ontology,
) -> Option<(f64, Option<Comparator>)> {
    let Value::Quantity(quantity) = value else { return None };
    let number =
        if unit.is_empty() { Some(quantity.number) } else { ontology.measures.convert(quantity, unit, Some(measure)) };
    Some((number?, quantity.comparator))
}

/// Only the latest cited value of each test counts, since an answer also cites the one before it.
pub(super) fn findings<'a>(
    cited: &[&'a Memory<Fact>],
    chart: &'a Chart,
    ontology: &Ontology,
    context: &Context,
) -> Vec<Finding<'a>> {
    let mut known = KnownMeasures::default();
    let readings =
        cited.iter().rev().flat_map(|&fact| values(fact).map(move |(concept, value)| (fact, concept, value)));
    let readings = readings.map(|(fact, concept, value)| (fact, known.of(concept, ontology), concept, value));
    // A sample that gave no number does not take the place of the last that did.
    let latest = readings.unique_by(|(_, measure, test, value)| {
        (
            measure.map(Measure::name).ok_or((&test.label, specimens::of(test))),
            measure.is_some() && matches!(value, Value::Quantity(_)),
        )
    });
    let latest = latest.collect_vec();
    let last_results = LazyCell::new(|| chart.last_results(|fact| is_known(fact, context)));
    let mut findings = Vec::new();
    for (fact, measure, test, value) in latest {
        let reading = format!("{} {value}{}", specimens::label(test), Entry::Shown(fact).dated());
        let is_child = || {
            when(fact)
                .and_then(|time| Executor::new(chart, ontology, context).age_at(time))
                .is_some_and(|age| age < ADULT_YEARS)
        };
        let past_limit = measure.and_then(|measure| Some((measure, passed_limit(value, measure, ontology)?)));
        // A child's normal pulse and breathing are an adult's emergency.
        let past_limit = past_limit
            .filter(|(measure, _)| measure.kind() != Kind::Vital || measure.name() == "temperature" || !is_child());
        let why = past_limit.map(|(_, (limit, source))| format!("it is {limit} [{source}]"));
        if let Some(why) = why.or_else(|| is_flagged(fact).then(|| "its source flagged it so".into())) {
            findings.push(Finding::alert(AlertKind::Critical, format!("{reading} is critical: {why}."), [fact]));
        }
        let Some(measure) = measure else { continue };
        let limit = ontology.rulebook().result_stale_after(measure);
        if let Some((limit, _)) = limit.zip(days_old(fact, context)).filter(|(limit, days)| days > limit) {
            let mut later = last_results.iter().rev().take_while(|other| other.id != fact.id);
            let is_last = last_results.iter().any(|other| other.id == fact.id);
            if is_last
                && !later.any(|other| values(other).any(|(concept, _)| known.of(concept, ontology) == Some(measure)))
            {
                let text = format!("{reading} is the latest, and is over {limit} days old.");
                findings.push(Finding::alert(AlertKind::Outdated, text, [fact]));
            }
        }
    }
    findings.extend(cited.iter().unique_by(|fact| &fact.concept).filter_map(|fact| retired(fact, ontology)));
    findings
}

fn passed_limit<'a>(value: &Value, measure: &Measure, ontology: &'a Ontology) -> Option<(Quantity, &'a str)> {
    let range = ontology.rulebook().critical_range(measure)?;
    let (number, comparator) = number_in(value, &range.unit, measure, ontology)?;
    Some((range.passed_by(number, comparator)?, &range.source))
}

fn is_flagged(fact: &Fact) -> bool {
    fact.value.is_some()
        && fact.details(DetailKind::Interpretation).any(|flag| {
            flag.codings.iter().any(|coding| CRITICAL_FLAGS.contains(&coding.code.as_str()))
                || flag.label.to_lowercase().starts_with("critical")
        })
}

fn retired<'a>(fact: &'a Memory<Fact>, ontology: &Ontology) -> Option<Finding<'a>> {
    let mut sent = fact.concept.codings.iter().filter(|coding| coding.found == Found::Sent);
    let coding = sent.find(|coding| ontology.terms.is_retired(coding))?;
    let text =
        format!("{} was sent with the code {}, which its publisher has retired.", fact.concept.label, coding.code);
    Some(Finding::alert(AlertKind::Outdated, text, [fact]))
}
