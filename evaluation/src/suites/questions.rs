//! Questions that the structured record answers exactly.

use anamnesis_core::{Answer, AnswerStatus, AnswerValue, Result};
use itertools::Itertools;

use super::asker::{Asker, dose_of, text, time_of, value_of, yes_or_no};
use super::{Suite, Ward};
use crate::generator::Measurement;
use crate::generator::tables::MEASURES;
use crate::probe::Probe;
use crate::{Figure, Report, Setup};

pub(super) fn run(ward: &Ward, setup: &Setup) -> Result<Report> {
    let answered = ward.examine(setup, "questions", |asker| {
        results(asker);
        drugs(asker);
        history(asker);
    })?;
    Ok(scored(&Suite::Questions.name(), &answered))
}

/// `wrong` leaves out what the product says that it did not understand. `cited` is of the right answers.
pub(crate) fn scored(suite: &str, answered: &[(Probe, Answer)]) -> Report {
    let cases = answered.iter().map(|(probe, answer)| probe.judge(answer)).collect_vec();
    let judged = || cases.iter().map(|case| case.passed).zip(answered);
    let figures = [
        Figure::share("accuracy", judged().map(|(passed, _)| passed)),
        Figure::share(
            "wrong",
            judged().map(|(passed, (_, answer))| !passed && answer.status != AnswerStatus::Unsupported),
        ),
        Figure::share(
            "cited",
            judged().filter_map(|(passed, (probe, answer))| probe.is_cited_by(answer).filter(|_| passed)),
        ),
    ];
    Report::new(suite, cases, figures)
}

fn results(asker: &mut Asker) {
    let by_value = |one: &&&Measurement, other: &&&Measurement| one.value.total_cmp(&other.value);
    let number = |result: Option<&&Measurement>| Probe::values(result.map(|result| AnswerValue::Number(result.value)));
    asker.ask_last_value(&MEASURES[0]);
    for (measure, results) in asker.series().into_iter().take(2) {
        asker.ask_last_value(measure);
        asker.ask_of_test("first value", measure, value_of(results[0]));
        asker.ask_of_test("highest", measure, number(results.iter().max_by(by_value)));
        asker.ask_of_test("count", measure, Probe::values([AnswerValue::Count(results.len() as u64)]));
        asker.ask_of_test("last time", measure, time_of(results[results.len() - 1]));
        let year = asker.dice.any(&results).date.year();
        let lowest = results.iter().filter(|result| result.date.year() == year).min_by(by_value);
        asker.ask("lowest in year", &[("test", measure.names[0]), ("year", &year.to_string())], number(lowest));
    }
    if let Some(measure) = asker.untaken_test() {
        asker.ask_last_value(measure);
    }
}

fn drugs(asker: &mut Asker) {
    let names = asker.truth.current_drugs().map(|drug| AnswerValue::Text(drug.medicine.name.into()));
    asker.ask("drugs", &[], Probe::values(names));
    if let Some(drug) = asker.drugs(true).pop() {
        let slots = [("drug", drug.medicine.name)];
        asker.ask("on drug", &slots, yes_or_no(true));
        asker.ask("dose", &slots, dose_of(drug));
        asker.ask("drug start", &slots, text(drug.orders[0].start));
    }
    if let Some(drug) = asker.drugs(false).pop() {
        asker.ask("on drug", &[("drug", drug.medicine.name)], yes_or_no(false));
        asker.ask("ever drug", &[("drug", drug.medicine.name)], yes_or_no(true));
    }
    if let Some(medicine) = asker.untaken_drugs().pop() {
        asker.ask("ever drug", &[("drug", medicine.name)], yes_or_no(false));
    }
}

fn history(asker: &mut Asker) {
    if let Some(problem) = asker.problems().pop() {
        let slots = [("problem", *asker.dice.any(&problem.disease.names))];
        let evidence = vec![problem.source.to_string()];
        asker.ask("has problem", &slots, Probe { evidence: evidence.clone(), ..yes_or_no(true) });
        asker.ask("onset", &slots, Probe { evidence, ..text(problem.onset) });
    }
    if let Some(disease) = asker.absent_disease() {
        asker.ask("has problem", &[("problem", disease.names[0])], yes_or_no(false));
    }
    asker.ask("admissions", &[], Probe::values([AnswerValue::Count(asker.truth.admissions.len() as u64)]));
}
