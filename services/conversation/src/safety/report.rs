//! Words the answer to "Can I start X?": what was found, what was checked, and what was not.

use anamnesis_core::{Answer, AnswerStatus, Assertion, Fact, Memory, Status};
use anamnesis_memory::query::DRUG_LISTS;
use anamnesis_ontology::safety::{ConditionRule, Level};
use itertools::Itertools;

use super::case::{Case, days_old, is_known};
use super::drug::Drug;
use super::finding::{Entry, Finding, alerts};
use super::{Proposal, cited};

/// The most names in one list.
const LISTED: usize = 8;
const ADULT_YEARS: i16 = 18;

pub(super) fn unknown(proposal: &Proposal) -> Answer {
    let text =
        format!("Nothing was checked: {}. Check the spelling, or give the generic name.", unknown_names(proposal));
    Answer::new(AnswerStatus::Unsupported, text)
}

fn unknown_names(proposal: &Proposal) -> String {
    proposal.unknown.iter().map(|name| format!("\"{name}\" is not a drug that is known here")).join("; ")
}

pub(super) fn answer<'a>(
    case: &Case<'a>,
    proposal: &Proposal,
    proposed: &[Drug<'a>],
    findings: Vec<Finding<'a>>,
) -> Answer {
    let subject = if proposed.is_empty() { "the current drugs".into() } else { proposal.drugs.iter().join(" and ") };
    let mut scope = Scope::default();
    if !proposal.unknown.is_empty() {
        scope.unchecked.push(unknown_names(proposal));
    }
    scope.allergies(case);
    scope.drugs(case, proposed);
    if !is_local(proposed) {
        scope.conditions_and_results(case, if proposed.is_empty() { &case.drugs } else { proposed });
    }
    scope.doses(case, proposed);
    scope.rest(case);

    let alerts = alerts(&findings);
    let mut lines = vec![match alerts.len() {
        0 => format!("No alert for {subject} from the rules checked. That does not rule out a risk."),
        1 => format!("1 alert for {subject}:"),
        count => format!("{count} alerts for {subject}:"),
    }];
    lines.extend(alerts.iter().map(|alert| format!("- {:?}: {}", alert.kind, alert.text)));
    let notes = findings.iter().filter(|finding| finding.level == Level::Note).map(|finding| &finding.text);
    lines.extend(notes.unique().map(|note| format!("- Note: {note}")));
    if !scope.checked.is_empty() {
        lines.push(format!("Checked: {}.", scope.checked.iter().unique().join("; ")));
    }
    lines.push(format!("Not checked: {}.", scope.unchecked.iter().unique().join("; ")));
    lines.push("The built-in rules are model-written, incomplete and not clinically reviewed.".into());

    let evidence = findings.iter().flat_map(Finding::cited).chain(scope.evidence);
    Answer {
        citations: evidence.flat_map(Memory::citations).unique().collect(),
        alerts,
        understood: Some(format!("drug checks for {subject}")),
        ..Answer::new(AnswerStatus::Answered, lines.join("\n"))
    }
}

fn is_local(proposed: &[Drug]) -> bool {
    !proposed.is_empty() && proposed.iter().all(|drug| !drug.is_systemic)
}

/// Tells only of what the reader may see, so that no count gives a hidden entry away.
#[derive(Default)]
struct Scope<'a> {
    checked: Vec<String>,
    unchecked: Vec<String>,
    evidence: Vec<&'a Memory<Fact>>,
}

fn listed<'n>(names: impl Iterator<Item = &'n str>) -> String {
    let names = names.unique().collect_vec();
    let more = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
    format!("{}{more}", names.iter().take(LISTED).join(", "))
}

impl<'a> Scope<'a> {
    fn allergies(&mut self, case: &Case<'a>) {
        let open = case.allergies.iter().filter(|entry| !entry.is_hidden()).collect_vec();
        self.evidence.extend(open.iter().filter_map(|entry| entry.shown()));
        let standing =
            open.iter().filter(|entry| entry.assertion != Assertion::Absent && entry.status != Status::Resolved);
        let (others, drugs): (Vec<&&Entry>, Vec<_>) = standing.partition(|entry| case.allergens(entry).is_empty());
        let names = |entries: &[&&Entry]| listed(entries.iter().map(|entry| entry.concept.label.as_str()));
        if open.is_empty() {
            self.unchecked.push("allergies, since none is recorded, nor that there are none".into());
        } else if !drugs.is_empty() {
            self.checked.push(format!("allergies ({})", names(&drugs)));
        } else {
            self.checked.push("allergies (none to a known drug)".into());
        }
        if !others.is_empty() {
            self.unchecked.push(format!("allergies that name no known drug ({})", names(&others)));
        }
    }

    fn drugs(&mut self, case: &Case<'a>, proposed: &[Drug]) {
        let open = case.drugs.iter().filter(|drug| !drug.is_hidden());
        self.evidence.extend(open.clone().filter_map(|drug| drug.entry.as_ref()?.shown()));
        let (unknown, known): (Vec<_>, Vec<_>) = open.partition(|drug| drug.ingredients.is_empty());
        let names = |drugs: &[&Drug]| listed(drugs.iter().map(|drug| drug.name.as_str()));
        let current = if known.is_empty() { "no other is recorded".into() } else { names(&known) };
        if !is_local(proposed) {
            self.checked.push(format!("interactions and duplicates with current drugs ({current})"));
        }
        if !unknown.is_empty() {
            self.unchecked.push(format!("current drugs that are not known here ({})", names(&unknown)));
        }
        let doubted =
            case.chart.of_kinds(&DRUG_LISTS).filter(|fact| is_known(fact, case.context) && case.context.doubts(fact));
        let doubted = listed(doubted.map(|fact| fact.concept.label.as_str()));
        if !doubted.is_empty() {
            self.unchecked.push(format!("drugs that may have been taken at that time ({doubted})"));
        }
        for drug in proposed {
            if !drug.is_systemic {
                self.unchecked
                    .push(format!("anything but allergies for {}, since its route is a local one", drug.name));
            } else if !case.ontology.rulebook().has_interactions(&drug.ingredients) {
                self.unchecked.push(format!("interactions of {}, which no rule names", drug.name));
            }
        }
    }

    fn conditions_and_results(&mut self, case: &Case<'a>, drugs: &[Drug]) {
        let book = case.ontology.rulebook();
        let open = || drugs.iter().filter(|drug| drug.is_systemic && !drug.is_hidden());
        self.checked.push("recorded conditions".into());
        let is_teratogenic =
            open().flat_map(|drug| book.conditions(&drug.ingredients)).any(ConditionRule::is_about_pregnancy);
        let may_conceive = case.chart.person.sex != Some(anamnesis_core::Sex::Male)
            && case.age().is_none_or(|age| (12..=55).contains(&age));
        if is_teratogenic && may_conceive {
            self.unchecked.push("a pregnancy that the chart does not record".into());
        }
        let rules = open().flat_map(|drug| book.results(&drug.ingredients));
        let mut missing = Vec::new();
        for (measure, unit) in
            rules.filter_map(|rule| Some((rule.measure?, &rule.limit.unit))).unique_by(|(measure, _)| measure.name())
        {
            let shown = case.latest(measure.name()).iter().filter(|reading| !reading.entry.is_hidden()).collect_vec();
            missing.extend(shown.is_empty().then_some(measure.name()));
            for reading in shown {
                self.evidence.extend(reading.entry.shown());
                let is_stale = days_old(&reading.entry, case.context)
                    .zip(book.result_stale_after(measure))
                    .is_some_and(|(days, limit)| days > limit);
                let text = format!(
                    "{}{}{}",
                    reading.text,
                    reading.entry.dated(),
                    if is_stale { ", which is old" } else { "" }
                );
                match cited::number_in(&reading.value, unit, measure, case.ontology) {
                    Some(_) => self.checked.push(text),
                    None => self.unchecked.push(format!("{text}, which is not a number in a known unit")),
                }
            }
        }
        if !missing.is_empty() {
            self.unchecked.push(format!("{}, of which there is no result to show", missing.join(", ")));
        }
    }

    fn doses(&mut self, case: &Case, proposed: &[Drug]) {
        let steps = proposed.iter().flat_map(|drug| [drug].into_iter().chain(&drug.later));
        for drug in steps.filter(|drug| drug.is_systemic) {
            let of = if proposed.len() > 1 { format!(" of {}", drug.name) } else { String::new() };
            if drug.amounts.is_empty() {
                self.unchecked.push(format!("the dose{of}, since no amount in mg of one ingredient was given"));
            }
            for amount in &drug.amounts {
                let of = if drug.amounts.len() > 1 { format!(" of {}", amount.ingredient.name()) } else { of.clone() };
                let limit = case.ontology.rulebook().dose_limit(&amount.ingredient, drug.route);
                let Some(limit) = limit.filter(|limit| limit.per_dose.or(limit.per_day).is_some()) else {
                    self.unchecked.push(format!("the dose{of}, for which there is no limit here"));
                    continue;
                };
                let route = limit.route.map(|route| format!(" {}", route.name())).unwrap_or_default();
                self.checked.push(match drug.times_per_day.and(limit.per_day.or(limit.days_apart)) {
                    None => format!("one dose{of}, but no daily total, against the adult{route} limit"),
                    Some(_) => format!("the dose{of} against the adult{route} limit"),
                });
            }
        }
        if proposed.is_empty() {
            self.checked.push("doses that have an amount and an adult limit".into());
        }
        if case.age().is_some_and(|age| age < ADULT_YEARS) {
            self.unchecked.push("dosing for a child".into());
        }
    }

    fn rest(&mut self, case: &Case) {
        let unreadable = case.ontology.rulebook().unreadable.len();
        if unreadable > 0 {
            self.unchecked.push(format!("{unreadable} of this site's rules, which can no longer be read"));
        }
        self.unchecked.push("whether it is indicated, and anything that the chart does not record".into());
    }
}
