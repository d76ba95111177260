//! Applies the instructions to an answer. Only its text changes: its status, values and alerts stay as they are.

use anamnesis_core::{Answer, AnswerStatus, Result};
use anamnesis_memory::query::{Executor, Field, Plan, Query, Topic};
use anamnesis_ontology::drugs::table;
use anamnesis_ontology::measures::Measure;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Rule;
use crate::ask::Consultation;
use crate::chat::personal;
use crate::reply;

const UNITS: &str = include_str!("../../data/chat/units.tsv");
const MOST_LISTED: usize = 12;

/// `plan` is what made the answer; an answer to "Can I start X?" has none.
pub(crate) fn shape(consultation: &Consultation, plan: Option<&Plan>, mut answer: Answer) -> Result<Answer> {
    let rules = &consultation.instructions;
    let run =
        |plan: &Plan| reply::answer(plan, &consultation.chart, &consultation.platform.ontology, &consultation.context);
    let mut added = Vec::new();
    if let Some(system) = rules.iter().find(|rule| matches!(rule, Rule::SiUnits | Rule::ConventionalUnits))
        && let Some(conversions) = conversions(consultation, &answer, system)
    {
        match plan.and_then(|plan| in_units(consultation, plan, system)).map(|plan| run(&plan)) {
            Some(Ok(restated)) if restated.status == answer.status && restated.citations == answer.citations => {
                answer.text = restated.text;
            }
            _ => added.push(conversions),
        }
    }
    if rules.contains(&Rule::Brief) {
        shorten(consultation, &mut answer);
    }
    let is_about_drugs = plan.is_none_or(|plan| plan.queries().iter().any(|query| query.select.topic.is_drug()));
    if rules.contains(&Rule::ShowAllergies) && is_about_drugs {
        let allergies = run(&personal::current_allergies())?;
        added.push(allergies.text);
        answer.citations = answer.citations.into_iter().chain(allergies.citations).unique().collect();
    }
    if rules.contains(&Rule::ShowSources) && !answer.citations.is_empty() {
        let sources = answer.citations.iter().map(|citation| citation.source.to_string()).unique().collect();
        added.push(listed("Sources", sources));
    }
    answer.text = std::iter::once(answer.text).chain(added).join("\n");
    Ok(answer)
}

fn unit(measure: &Measure, system: &Rule) -> Option<&'static str> {
    let [_, si, conventional] = table::rows::<3>(UNITS).find(|[name, ..]| *name == measure.name())?;
    match system {
        Rule::SiUnits => Some(si),
        _ => Some(conventional).filter(|unit| !unit.is_empty()).or(measure.unit()),
    }
}

/// The same plan with a unit, where it asks for the values of one test and names no unit itself.
fn in_units(consultation: &Consultation, plan: &Plan, system: &Rule) -> Option<Plan> {
    let Plan::Query(query) = plan else { return None };
    let measure = consultation.platform.ontology.measures.lookup(query.select.names.iter().exactly_one().ok()?)?;
    let unit = query.unit.as_deref().or(unit(measure, system)).filter(|_| query.field == Field::Value)?;
    Some(Query { unit: Some(unit.into()), ..(**query).clone() }.into())
}

/// The cited results that are in other units, the latest first.
fn conversions(consultation: &Consultation, answer: &Answer, system: &Rule) -> Option<String> {
    let (chart, ontology) = (&*consultation.chart, &consultation.platform.ontology);
    let executor = Executor::new(chart, ontology, &consultation.context);
    let cited: FxHashSet<_> = answer.citations.iter().map(|citation| citation.memory).collect();
    let rows = chart.facts.iter().positions(|fact| cited.contains(&fact.id)).rev().filter_map(|at| executor.row_of(at));
    let converted = rows.filter(|row| row.is(Topic::Result)).filter_map(|row| {
        let recorded = row.quantity()?;
        let mut converted = executor.converted(row, unit(ontology.measures.identify(row.concept())?, system)?)?;
        converted.number = (converted.number * 100.0).round() / 100.0;
        (converted.number != recorded.number).then(|| format!("{} {recorded} is {converted}", row.label()))
    });
    let converted = converted.unique().collect_vec();
    let heading = if *system == Rule::SiUnits { "In SI units" } else { "In conventional units" };
    (!converted.is_empty()).then(|| listed(heading, converted))
}

fn listed(heading: &str, items: Vec<String>) -> String {
    let more = items.len().checked_sub(MOST_LISTED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    format!("{heading}: {}.", items.into_iter().take(MOST_LISTED).chain(more).join("; "))
}

/// Keeps the first line of an answer that has one value and nothing to beware of. A list is never cut.
fn shorten(consultation: &Consultation, answer: &mut Answer) {
    let is_whole = !consultation.chart.incomplete && consultation.context.as_of.is_none();
    let is_simple = answer.status == AnswerStatus::Answered && answer.values.len() == 1 && answer.alerts.is_empty();
    if let Some((first, _)) =
        answer.text.split_once('\n').filter(|(first, _)| is_whole && is_simple && !first.ends_with(':'))
    {
        answer.text = format!("{first} (Shortened.)");
    }
}
