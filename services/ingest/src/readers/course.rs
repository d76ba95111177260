//! Sources leave an order active after its course has run. Where the order tells how long that is, it gets an end.

use anamnesis_core::{ClinicalTime, Fact, FactKind, Status};
use anamnesis_ontology::drugs::{self, sig};
use anamnesis_ontology::prose;
use itertools::Itertools;

/// What a prescription says beside its directions, in days.
#[derive(Default)]
pub struct Prescribed {
    pub duration: Option<f64>,
    pub supply: Option<f64>,
    pub refills: Option<f64>,
}

/// A supply up to this long, with no refills, is a course.
const LONGEST_SHORT_SUPPLY: f64 = 21.0;
/// "For 30 days" and "for 3 months" are how prescribing systems word the supply of a lasting drug.
const SHORTEST_LASTING_SUPPLY: f64 = 28.0;

pub fn end(fact: &mut Fact, prescribed: Prescribed) {
    let is_open = matches!(fact.kind, FactKind::DrugOrder | FactKind::DrugReported)
        && matches!(fact.status, Status::Active | Status::Unknown);
    if is_open && fact.end.is_none() {
        fact.end = last_day(fact, prescribed);
    }
}

fn last_day(fact: &Fact, Prescribed { duration, supply, refills }: Prescribed) -> Option<ClinicalTime> {
    let dosage = fact.dosage.as_deref().filter(|dosage| !dosage.as_needed)?;
    let start = prose::days_after(dosage.start.or(fact.time)?, 0.0)?;
    // A source's own steps are joined by semicolons.
    let written = dosage.frequency.iter().chain(&dosage.text).join(" ").to_lowercase().replace(';', " then ");
    let directed =
        prose::course_end(&written, start).map(|end| end.start.duration_since(start.start).as_hours() as f64 / 24.0);
    let directed = directed.filter(|days| *days < SHORTEST_LASTING_SUPPLY || written.contains("week"));
    let is_short = |days: &f64| *days <= LONGEST_SHORT_SUPPLY && refills == Some(0.0) && !sig::has_steps(&written);
    // One patch "for 7 days", or the day's supply of an injection that lasts for months, is no course.
    let is_series = |days: &f64| {
        dosage.times_per_day.or_else(|| drugs::times_per_day(&written)).is_some_and(|times| times * days > 1.0)
    };
    let stated = duration.filter(|days| *days < SHORTEST_LASTING_SUPPLY);
    let days = stated.or_else(|| directed.or(supply.filter(is_short)).filter(is_series))?;
    let refilled = days * (1.0 + refills.unwrap_or(0.0));
    let is_course = days > 0.0 && refilled <= days.max(SHORTEST_LASTING_SUPPLY) && !sig::is_open_ended(&written);
    is_course.then(|| prose::days_after(start, refilled))?
}
