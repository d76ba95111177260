//! A morning's work at an invented clinic, done through the ordinary services, so that each page has something to show.

use std::path::Path;

use anamnesis_conversation::actions::{self, driver};
use anamnesis_conversation::ask::{Question, ask};
use anamnesis_conversation::browse;
use anamnesis_conversation::chat::{self, Telling};
use anamnesis_core::{PatientId, Result};
use anamnesis_evaluation::feedback::{self, Flag};
use anamnesis_memory::Platform;
use anamnesis_privacy::safeguards;
use anamnesis_store::{Caller, Role};

use super::ingest;

/// Whom the link signs in.
pub const USER: &str = "demo.user";

const HISTORY: &str = include_str!("../../../demo/history.ndjson");
/// One that must wait, one that is rejected, and one that is held.
const FAULTY: &str = include_str!("../../../demo/faulty.ndjson");

const TOLD: [&str; 3] = ["She lives in Pittsfield.", "Her cat is called Fennel.", "She has moved to Northampton."];

pub fn open(platform: &Platform, operator: &Caller, folder: &Path) -> Result<()> {
    let staff = |subject: &str, role| Caller {
        subject: subject.into(),
        roles: vec![role],
        client: "demo".into(),
        ..operator.clone()
    };
    let feed = staff("laboratory.feed", Role::Ingest);
    ingest(platform, &feed, "history.ndjson", HISTORY)?;
    ingest(platform, &feed, "faulty.ndjson", FAULTY)?;
    driver::configure(&platform.store, operator, Some(driver::Driver::Outbox(folder.into())))?;

    let find = |name| platform.only_patient(operator, name);
    let [odile, kwame, noor] = [find("Marchetti")?, find("Lindqvist")?, find("Castellanos")?];
    consult(platform, &staff("dr.havili", Role::Clinician), odile)?;
    let reason = "Brought in confused overnight, and unable to say what she takes.";
    safeguards::break_glass(&platform.store, &staff("dr.okonkwo", Role::Clinician), noor, reason)?;
    // It is refused, for the audit log to show.
    browse::overview(platform, &staff("research.fellow", Role::Researcher), kwame).ok();
    let user = staff(USER, Role::Clinician);
    [noor, kwame, odile].into_iter().try_for_each(|patient| browse::overview(platform, &user, patient).map(drop))
}

fn consult(platform: &Platform, doctor: &Caller, patient: PatientId) -> Result<()> {
    for text in TOLD {
        chat::remember(platform, doctor, patient, &Telling { text: text.into() })?;
    }
    actions::propose(platform, doctor, patient, "Order an INR for next week")?;
    let question = Question { question: "What was her last A1c?".into(), ..Question::default() };
    let answer = ask(platform, doctor, patient, &question)?.text;
    let comment = Some("It holds her A1c against the range for people without diabetes.".into());
    let correction = Some("7.4 % on 6 November 2025, down from 8.1 % in March.".into());
    feedback::flag(platform, doctor, patient, &Flag { question: question.question, answer, comment, correction })
        .map(drop)
}
