//! Recall from long conversations, and facts that were told and are asked for in other words.

use anamnesis_conversation::ask::Recall;
use anamnesis_conversation::chat::{Telling, remember};
use anamnesis_core::{AnswerStatus, PatientId, Result};
use anamnesis_memory::Platform;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::examiner::Examiner;
use crate::probe::Probe;
use crate::{Case, Figure, Report, Sandbox, Setup};

const RECALLED: usize = 10;
/// An answer that names more of the told values than this is a list, and no answer.
const MOST_NAMED: usize = 3;

#[derive(Deserialize)]
pub(super) struct Conversation {
    id: String,
    turns: Vec<Turn>,
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Turn {
    id: String,
    thread: u32,
    time: String,
    speaker: String,
    text: String,
    /// Of a photograph.
    caption: Option<String>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    kind: String,
    /// Turns.
    evidence: Vec<String>,
}

/// Without `say` and `value`, its questions are about something that was never told.
#[derive(Deserialize)]
pub(super) struct Told {
    say: Option<String>,
    value: Option<String>,
    questions: Vec<String>,
}

/// A store with one patient, who has these records.
fn lone_patient(platform: &Platform, records: impl Iterator<Item = Value>) -> Result<(Sandbox, PatientId)> {
    let sandbox = Sandbox::beside(platform)?;
    let patient =
        json!({"resourceType": "Patient", "id": "lone", "name": [{"given": ["Ottoline"], "family": "Vantongeren"}]});
    sandbox.ingest(&[patient].into_iter().chain(records).join("\n"))?;
    let patient = sandbox.patient("lone")?;
    Ok((sandbox, patient))
}

impl Turn {
    fn message(&self) -> Value {
        let photograph = self.caption.iter().map(|caption| json!({"contentAttachment": {"title": caption}}));
        json!({
            "resourceType": "Communication", "id": self.id, "status": "completed", "sent": self.time,
            "subject": {"reference": "Patient/lone"}, "encounter": {"reference": format!("Encounter/{}", self.thread)},
            "sender": {"display": self.speaker},
            "payload": Vec::from_iter([json!({"contentString": self.text})].into_iter().chain(photograph)),
        })
    }
}

/// The share of each question's evidence among the first ten turns recalled. A case passes if it has any.
pub(super) fn recall(
    name: &str,
    platform: &Platform,
    setup: &Setup,
    all: &[Conversation],
    rerank: bool,
) -> Result<Report> {
    let (mut cases, mut shares) = (Vec::new(), Vec::new());
    for conversation in all {
        let (sandbox, patient) = lone_patient(platform, conversation.turns.iter().map(Turn::message))?;
        let examiner = Examiner { platform: &sandbox.platform, caller: &sandbox.caller, setup };
        let questions = (1..).zip(&conversation.questions).filter(|(_, question)| !question.evidence.is_empty());
        for (number, Question { question, kind, evidence }) in questions {
            let request = Recall { query: question.clone(), limit: Some(RECALLED), rerank, ..Recall::default() };
            let memories = examiner.recall(patient, None, &request)?;
            let sources = memories.iter().flat_map(|memory| &memory.sources);
            let turns = sources.filter_map(|source| source.0.rsplit('/').next()).unique().take(RECALLED).collect_vec();
            let found = turns.iter().filter(|turn| evidence.iter().any(|wanted| wanted == *turn)).count();
            shares.push((kind.as_str(), found as f64 / evidence.len() as f64));
            let case = Case {
                id: format!("{}-{number}", conversation.id),
                kind: kind.clone(),
                question: question.clone(),
                expected: evidence.join(", "),
                got: turns.join(", "),
                ..Case::default()
            };
            cases.push(case.with_faults((found == 0).then(|| "none of its evidence".into())));
        }
    }
    let whole = Figure::mean("recall@10", shares.iter().map(|(_, share)| *share));
    let kinds = shares.into_iter().into_group_map().into_iter().sorted_by_key(|(kind, _)| *kind);
    Ok(Report::new(name, cases, [whole].into_iter().chain(kinds.map(|(kind, shares)| Figure::mean(kind, shares)))))
}

pub(super) fn facts(name: &str, platform: &Platform, setup: &Setup, all: &[Told]) -> Result<Report> {
    let (sandbox, patient) = lone_patient(platform, std::iter::empty())?;
    for text in all.iter().filter_map(|told| told.say.clone()) {
        remember(&sandbox.platform, &sandbox.caller, patient, &Telling { text })?;
    }
    let examiner = Examiner { platform: &sandbox.platform, caller: &sandbox.caller, setup };
    let (mut cases, mut right, mut confabulated) = (Vec::new(), Vec::new(), Vec::new());
    for (told, question) in all.iter().flat_map(|told| told.questions.iter().map(move |question| (told, question))) {
        let probe = told.value.as_deref().map_or(Probe::abstention(), |value| Probe::phrases([value]));
        let probe = Probe { id: (cases.len() + 1).to_string(), question: question.clone(), ..probe };
        let answer = examiner.answer(patient, &probe)?;
        let text = answer.text.to_lowercase();
        let named =
            all.iter().filter_map(|told| told.value.as_ref()).filter(|value| text.contains(&value.to_lowercase()));
        let is_list = answer.status == AnswerStatus::Answered && named.count() > MOST_NAMED;
        let case = probe.judge(&answer).with_faults(is_list.then(|| "it lists what was told".into()));
        match told.value {
            Some(_) => right.push(case.passed),
            None => confabulated.push(!case.passed),
        }
        cases.push(case);
    }
    Ok(Report::new(name, cases, [Figure::share("accuracy", right), Figure::share("confabulation", confabulated)]))
}
