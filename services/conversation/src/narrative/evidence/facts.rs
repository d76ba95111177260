//! Coded facts as lines of evidence.

use anamnesis_core::{ClinicalTime, DetailKind, Fact, Role, Status};
use anamnesis_memory::query::{Executor, Row, Selection, Topic};
use anamnesis_memory::recall;
use itertools::Itertools;

use super::Evidence;

/// How many names a list of diagnoses or drugs gives.
const MOST_LISTED: usize = 5;

fn evidence(text: String, time: Option<ClinicalTime>, rows: &[Row]) -> Evidence {
    Evidence { text, time, citations: rows.iter().flat_map(Row::citations).collect(), ..Evidence::default() }
}

/// `None` for what lies past the cut.
pub fn fact(executor: Executor, at: usize) -> Option<Evidence> {
    let memory = &executor.chart.facts[at];
    let time = memory.time.or(memory.documented);
    (!executor.context.hides(time.unwrap_or(memory.recorded.into()))).then_some(())?;
    if let Some(row) = executor.row_of(at).filter(|row| row.is(Topic::Visit) && row.affirms()) {
        return Some(visit(executor, row));
    }
    let mut fact = Fact { time: None, end: None, documented: None, ..memory.body.clone() };
    fact.links.retain(|link| link.role == Role::Reason);
    let end = memory.end.filter(|end| Some(end.day()) != time.map(|time| time.day()));
    let ending = match end {
        Some(end) if executor.context.hides(end) => {
            (fact.status, fact.details) = (Status::Active, Vec::new());
            String::new()
        }
        None if executor.context.doubts(memory) => {
            (fact.status, fact.details) = (Status::Unknown, Vec::new());
            String::new()
        }
        end => end.map(|end| format!("; until {}", end.day().spelled())).unwrap_or_default(),
    };
    let line = recall::line(&fact);
    let text = format!("{}{ending}.", line.split_once(". ")?.1);
    Some(Evidence { text, time, citations: memory.citations().collect(), ..Evidence::default() })
}

/// "Admitted on 9 June 2024 for sepsis; discharged on 15 June 2024."
pub fn visit(executor: Executor, row: Row) -> Evidence {
    let on = |time: Option<ClinicalTime>| time.map(|time| format!(" on {}", time.day().spelled())).unwrap_or_default();
    let stated = row.fact.details(DetailKind::Reason).map(|reason| reason.label.as_str());
    let linked = row.fact.links(Role::Reason).filter_map(|link| link.name.as_deref());
    let reasons = stated.chain(linked).map(untagged).unique().join(", ");
    let reasons = if reasons.is_empty() { reasons } else { format!(" for {reasons}") };
    let text = match executor.end(row) {
        end if row.is(Topic::Admission) => {
            let place = row.fact.details(DetailKind::Disposition).map(|place| format!(" ({})", place.label)).join("");
            let discharge = end.map(|end| format!("; discharged{}{place}", on(Some(end)))).unwrap_or_default();
            format!("Admitted{}{reasons}{discharge}.", on(row.time()))
        }
        _ => format!("Seen{}{reasons}: {}.", on(row.time()), row.label()),
    };
    evidence(text, row.time(), &[row])
}

fn untagged(label: &str) -> &str {
    ["(disorder)", "(finding)", "(situation)", "(procedure)"]
        .iter()
        .find_map(|tag| label.strip_suffix(tag))
        .unwrap_or(label)
        .trim()
}

/// What was diagnosed, done and prescribed within a visit or a time.
pub fn lists(executor: Executor, within: &Selection) -> Vec<Evidence> {
    let list = |(topic, heading)| {
        let rows = executor.select(&Selection { topic, ..within.clone() }).rows;
        let rows =
            rows.into_iter().filter(|row| row.fact.origin.quote().is_none()).unique_by(Row::identity).collect_vec();
        let (named, others) = rows.split_at(rows.len().min(MOST_LISTED));
        let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
        let days = named.iter().map(|row| row.time().map(|time| time.day()));
        // One date would misdate the rest.
        let day = days.dedup().exactly_one().ok().flatten();
        let text = format!("{heading}: {}{more}.", named.iter().map(Row::label).join(", "));
        (!named.is_empty()).then(|| evidence(text, day, named))
    };
    let topics = [(Topic::Problem, "Diagnoses"), (Topic::Procedure, "Procedures"), (Topic::Prescription, "Prescribed")];
    topics.into_iter().filter_map(list).collect()
}
