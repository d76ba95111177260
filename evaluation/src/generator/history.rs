//! What happened to a patient: visits, problems, drugs, results, allergies and stays in hospital.

use anamnesis_core::{Digest, SourceId};
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::{Date, date};

use super::dice::Dice;
use super::tables::{self, ALLERGENS, DISEASES, Disease, MEASURES, Measure, PEOPLE, Taken};
use super::{Admission, Allergy, Correction, Drug, GeneratedChart, Measurement, Order, Person, Problem, Size, Visit};

const LAST_DAY: Date = date(2025, 12, 15);
const BLOOD_PRESSURE: &str = "85354-9";

pub(super) fn person(dice: &mut Dice, id: &str) -> Person {
    let is_female = dice.chance(50);
    let family = dice.dealt(PEOPLE.get("family"));
    Person {
        given: dice.dealt(PEOPLE.get(if is_female { "female" } else { "male" })),
        family,
        // Long enough that no two of a million patients share one.
        record_number: format!("{:016}", u128::from_le_bytes(Digest::of(id).0) % 10_u128.pow(16)),
        birth: date(1940, 1, 1) + (dice.within(0..40 * 365) as i64).days(),
        is_female,
        phone: format!("{}-555-01{:02}", dice.within(201..990), dice.within(0..100)),
        address: format!("{} {}", dice.within(2..900), dice.dealt(PEOPLE.get("street"))),
        town: dice.dealt(PEOPLE.get("town")),
        doctor: std::iter::repeat_with(|| dice.dealt(PEOPLE.get("family")))
            .find(|doctor| *doctor != family)
            .unwrap_or(family),
    }
}

pub(super) fn draw(chart: &mut GeneratedChart, dice: &mut Dice, size: Size) {
    let (visits, days_apart, least_problems, stays) = match size {
        Size::Small => (3, 300, 1, 0),
        Size::Usual => (12, 180, 3, dice.within(1..3)),
        Size::Large => (120, 60, 6, 6),
    };
    for number in 0..visits {
        let days_ago = (visits - 1 - number) * days_apart + dice.within(0..days_apart / 3);
        let visit = Visit { source: chart.source("Encounter", number), date: LAST_DAY - (days_ago as i64).days() };
        chart.truth.visits.push(visit);
    }
    let (has, lacks): (Vec<_>, Vec<_>) =
        dice.shuffled(DISEASES.iter()).into_iter().partition(|disease| dice.chance(disease.percent));
    let count = has.len().max(least_problems);
    let mut diseases = has.into_iter().chain(lacks);
    for disease in diseases.by_ref().take(count) {
        chart.fall_ill(dice, disease);
    }
    chart.truth.family_problems = diseases.take(usize::from(size != Size::Small)).collect();
    chart.measure(dice, size);
    chart.correct(dice, size);
    chart.react(dice, size);
    chart.admit(dice, stays);
}

impl GeneratedChart {
    pub(super) fn source(&self, kind: &str, number: usize) -> SourceId {
        SourceId::new(kind, &format!("{}-{number}", self.id))
    }

    /// The first problem dates from the first visit, and its first drug is always stopped.
    fn fall_ill(&mut self, dice: &mut Dice, disease: &'static Disease) {
        let (dates, is_first) =
            (self.truth.visits.iter().map(|visit| visit.date).collect_vec(), self.truth.problems.is_empty());
        // The last visit changes no order, so that its note can disagree with them.
        let last = dates.len() - 1;
        let mut start = if is_first { 0 } else { dice.within(0..dates.len() / 2) };
        let source = self.source("Condition", self.truth.problems.len());
        self.truth.problems.push(Problem { source, disease, onset: dates[start] });
        for (tried, name) in dice.shuffled(&disease.drugs).into_iter().enumerate() {
            let medicine = tables::medicine(name);
            let is_stopped = tried == 0 && start + 1 < last && (is_first || dice.chance(35));
            let end = if is_stopped { dice.within(start + 1..last) } else { last };
            let raised = (start + 1 < end && dice.chance(45)).then(|| dice.within(start + 1..end));
            let ordered: usize = self.truth.drugs.iter().map(|drug| drug.orders.len()).sum();
            let orders = [start].into_iter().chain(raised).zip(&medicine.doses).zip(ordered..).map(
                |((visit, &milligrams), number)| Order {
                    source: self.source("MedicationRequest", number),
                    milligrams,
                    start: dates[visit],
                },
            );
            let (orders, stopped) = (orders.collect(), is_stopped.then(|| dates[end]));
            self.truth.drugs.push(Drug { medicine, indication: disease.label, orders, stopped });
            if !is_stopped {
                break;
            }
            start = end;
        }
    }

    fn measure(&mut self, dice: &mut Dice, size: Size) {
        for (place, measure) in MEASURES.iter().enumerate() {
            let (low, high) = measure.drawn;
            let (mut level, step) = (dice.between(low, high), (high - low) / 8.0);
            // Some tests lapse, so that the latest result is years old.
            let lapses = measure.taken == Taken::Routinely && size != Size::Small && dice.chance(25);
            let visits = self.truth.visits.len();
            for (number, visit) in self.truth.visits.iter().enumerate().take(if lapses { visits / 2 } else { visits }) {
                let is_due = match measure.taken {
                    Taken::EveryVisit => size != Size::Small || measure.loinc == BLOOD_PRESSURE,
                    Taken::Routinely if size == Size::Small => number == visits - 1,
                    Taken::Routinely => number == 0 || dice.chance(75),
                    Taken::ForAProblem => (self.truth.problems.iter())
                        .any(|problem| problem.onset <= visit.date && problem.disease.tests.contains(&measure.label)),
                };
                if is_due {
                    level = (level + dice.between(-step, step)).clamp(low, high);
                    let is_pressure = measure.loinc == BLOOD_PRESSURE;
                    self.truth.results.push(Measurement {
                        source: self.source("Observation", number * MEASURES.len() + place),
                        measure,
                        value: measure.rounded(level),
                        diastolic: is_pressure.then(|| (level * dice.between(0.55, 0.65)).round()),
                        date: visit.date,
                        visit: visit.source.clone(),
                    });
                }
            }
        }
        self.truth.results.sort_by_key(|result| result.date);
    }

    /// The latest result of one test was first sent wrong, and that of another belongs to somebody else.
    fn correct(&mut self, dice: &mut Dice, size: Size) {
        let truth = &mut self.truth;
        let tests = MEASURES.iter().filter(|measure| measure.taken != Taken::EveryVisit);
        let tests = dice.shuffled(tests.filter(|measure| truth.results_of(measure).len() > 1));
        for (measure, is_withdrawn) in tests.into_iter().zip([false, true]).filter(|_| size != Size::Small) {
            let Some(at) = truth.results.iter().rposition(|result| result.measure == measure) else { continue };
            let value = measure.rounded(measure.drawn.1 * dice.between(1.05, 1.15));
            truth
                .corrections
                .push(Correction { wrong: Measurement { value, ..truth.results[at].clone() }, is_withdrawn });
            if is_withdrawn {
                truth.results.remove(at);
            }
        }
    }

    fn react(&mut self, dice: &mut Dice, size: Size) {
        let count = if size == Size::Small { usize::from(dice.chance(30)) } else { *dice.any(&[0, 1, 2, 2]) };
        for (number, allergen) in dice.shuffled(ALLERGENS.iter()).into_iter().take(count).enumerate() {
            let visit = dice.within(0..self.truth.visits.len() - 1);
            // A second allergy never reached the list.
            let source = if number == 0 {
                self.source("AllergyIntolerance", 0)
            } else {
                self.source("DocumentReference", visit)
            };
            let (reaction, date) = (*dice.any(&allergen.reactions), self.truth.visits[visit].date);
            self.truth.allergies.push(Allergy { source, allergen, reaction, date });
        }
    }

    fn admit(&mut self, dice: &mut Dice, stays: usize) {
        let visits = self.truth.visits.len();
        let after = dice.shuffled(0..visits - 1).into_iter().take(stays).sorted();
        for (visit, (diagnosis, _)) in after.zip(dice.shuffled(&tables::story("admission_reason").subjects)) {
            let start = self.truth.visits[visit].date + (dice.within(5..20) as i64).days();
            let end = start + (dice.within(2..10) as i64).days();
            let source = self.source("Encounter", visits + visit);
            self.truth.admissions.push(Admission { source, diagnosis: diagnosis.replace('*', ""), start, end });
        }
    }
}

impl Measure {
    pub(crate) fn rounded(&self, value: f64) -> f64 {
        let scale = 10_f64.powi(self.decimals);
        (value * scale).round() / scale
    }
}
