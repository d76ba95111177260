//! A note against the record must raise a conflict, and agreement must not.

use anamnesis_core::{AlertKind, Result};

use super::asker::Asker;
use super::{Suite, Ward, by_kind};
use crate::probe::Probe;
use crate::{Report, Setup};

pub(super) fn run(ward: &Ward, setup: &Setup) -> Result<Report> {
    Ok(by_kind(Suite::Contradictions, &ward.examine(setup, "contradictions", write)?))
}

fn write(asker: &mut Asker) {
    for contradiction in &asker.truth.contradictions {
        asker.kind = contradiction.kind;
        let (about, probe) = (contradiction.about, Probe::default());
        let wording = match contradiction.kind {
            "no_allergies" => "allergies",
            "problem_denied" => "has problem",
            "other_dose" => "dose",
            _ => "on drug",
        };
        let slots = [("drug", about), ("problem", &about.to_lowercase())];
        asker.ask(wording, &slots, probe.alerting(AlertKind::Conflict, Some(about)));
    }
    asker.kind = "no_false_alarm";
    let calm = || Probe { no_alerts: vec![AlertKind::Conflict], ..Probe::default() };
    // A drug that was stopped or raised is still in older notes as it was.
    let raised = asker.drugs(true).into_iter().max_by_key(|drug| drug.orders.len());
    for drug in raised.into_iter().chain(asker.drugs(false).pop()) {
        asker.ask("on drug", &[("drug", drug.medicine.name)], calm());
    }
    if let Some(problem) = asker.problems().pop() {
        asker.ask("has problem", &[("problem", problem.disease.names[0])], calm());
    }
}
