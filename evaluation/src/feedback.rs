//! A clinician flags or corrects an answer. A review makes it an evaluation case or a training example, never both.

use anamnesis_core::{Answer, Error, PatientId, RecordId, Result};
use anamnesis_memory::Platform;
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Patient, Sight, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::examiner::Examiner;
use crate::generator::holds;
use crate::probe::Probe;
use crate::readable::{opened, sees_whole_chart};
use crate::{Run, Setup, sets};

/// In characters.
const LONGEST_TEXT: usize = 4000;
const LONGEST_ANSWER: usize = 100_000;
const MOST_PHRASES: usize = 20;
const MOST_WAITING: usize = 200;

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Flag {
    pub question: String,
    /// The text that was shown.
    pub answer: String,
    pub comment: Option<String>,
    /// What it should have said.
    pub correction: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = FeedbackState)]
pub enum State {
    Waiting,
    EvaluationCase,
    TrainingExample,
    Dismissed,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = FeedbackReview)]
pub struct Review {
    /// Any but `waiting`.
    pub decision: State,
    /// Replaces that of the flag.
    pub correction: Option<String>,
    /// What a right answer must hold. Without them, an evaluation case asks for the whole correction.
    #[serde(default)]
    pub key_phrases: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Feedback {
    pub id: String,
    pub patient: PatientId,
    pub question: String,
    pub answer: String,
    pub comment: Option<String>,
    pub correction: Option<String>,
    pub key_phrases: Vec<String>,
    pub by: String,
    #[schema(value_type = String)]
    pub at: Timestamp,
    pub state: State,
    pub reviewed_by: Option<String>,
    #[schema(value_type = Option<String>)]
    pub reviewed_at: Option<Timestamp>,
    /// Those that the answer rested on, if the audit log has it. The flag goes when one of them leaves the chart.
    #[serde(default)]
    #[schema(value_type = Option<Vec<String>>)]
    pub records: Option<Vec<RecordId>>,
}

impl Item for Feedback {
    const KIND: &'static str = "feedback";
}

/// A patient who has had feedback, so that the queue need not open every chart. It holds only their opaque id.
#[derive(Serialize, Deserialize)]
struct Flagged(PatientId);

impl Item for Flagged {
    const KIND: &'static str = "flagged_patient";
}

/// Identified text: whoever trains on it masks it first.
pub struct Example {
    pub question: String,
    pub answer: String,
}

/// Without credentials, and `None` if it is blank.
fn kept(field: &str, text: Option<&str>, longest: usize) -> Result<Option<String>> {
    if text.is_some_and(|text| text.chars().nth(longest).is_some()) {
        return Err(Error::invalid(format!("`{field}` has at most {longest} characters")));
    }
    Ok(text.map(str::trim).filter(|text| !text.is_empty()).map(|text| anamnesis_deid::drop_secrets(text).into()))
}

pub fn flag(platform: &Platform, caller: &Caller, patient: PatientId, flag: &Flag) -> Result<Feedback> {
    let permit = platform.store.chart_permit(caller, Action::Flag, patient)?;
    let required = |field: &str, text: &str, longest| {
        kept(field, Some(text), longest)?.ok_or_else(|| Error::invalid(format!("`{field}` must not be empty")))
    };
    let records = platform.store.read(&permit, |transaction| rested_on(transaction, &permit, &flag.answer))?;
    let feedback = Feedback {
        id: RecordId::random().to_string(),
        patient: permit.patient().id,
        question: required("question", &flag.question, LONGEST_TEXT)?,
        answer: required("answer", &flag.answer, LONGEST_ANSWER)?,
        comment: kept("comment", flag.comment.as_deref(), LONGEST_TEXT)?,
        correction: kept("correction", flag.correction.as_deref(), LONGEST_TEXT)?,
        key_phrases: Vec::new(),
        by: caller.subject.clone(),
        at: Timestamp::now(),
        state: State::Waiting,
        reviewed_by: None,
        reviewed_at: None,
        records,
    };
    platform.store.write(&permit, |transaction| {
        if let Some(records) = &feedback.records
            && !anamnesis_memory::Coverage::load(transaction, &permit)?.shows(transaction, records)?
        {
            return Err(Error::conflict("this answer rests on a record that is no longer in the chart: ask again"));
        }
        let earlier = of_chart(transaction, permit.patient())?;
        if earlier.iter().filter(|(_, earlier)| earlier.state == State::Waiting).count() >= MOST_WAITING {
            return Err(Error::conflict(format!(
                "{MOST_WAITING} flags on this chart wait for review: review some first"
            )));
        }
        transaction.note(Note::about(permit.patient()));
        transaction.put(Owner::Tenant, &feedback.patient.to_string(), &Flagged(feedback.patient))?;
        transaction.put(Owner::Patient(permit.patient()), &feedback.id, &feedback)
    })?;
    Ok(feedback)
}

/// The records of the answer in these words that the caller was given last.
fn rested_on(transaction: &mut Transaction<'_>, permit: &ChartPermit, text: &str) -> Result<Option<Vec<RecordId>>> {
    for entry in transaction.entries_about(permit.patient().id)?.into_iter().rev() {
        if entry.event.subject == permit.caller().subject
            && matches!(entry.event.action, Action::Ask | Action::Chat)
            && let Some((_, shown)) = transaction.exchange::<Value, Value>(&entry)?
            && let Ok(shown) = serde_json::from_value::<Answer>(shown)
            && shown.text.trim() == text.trim()
        {
            let guidelines = shown.citations.iter().filter(|cited| cited.source.kind() == "Knowledge").collect_vec();
            let is_of_chart = |record: &RecordId| guidelines.iter().all(|cited| cited.memory.record != *record);
            return Ok(Some(entry.event.records.into_iter().filter(is_of_chart).collect()));
        }
    }
    Ok(None)
}

/// Oldest first, from the charts of which the caller sees everything.
pub fn list(platform: &Platform, caller: &Caller, state: State) -> Result<Vec<Feedback>> {
    let permit = platform.store.permit(caller, Action::ReviewAnswers)?;
    let found = platform.store.read(&permit, |transaction| {
        let mut found = Vec::new();
        for Flagged(id) in transaction.list(Owner::Tenant)? {
            let Some(holder) = transaction.patient(id)? else { continue };
            let mut wanted: Vec<Feedback> = transaction.list(Owner::Patient(&holder))?;
            wanted.retain(|feedback| feedback.state == state);
            if !wanted.is_empty()
                && let Some((_, chart)) = opened(transaction, id)?
            {
                found.push((chart, wanted));
            }
        }
        Ok(found)
    })?;
    platform.store.write(&permit, |transaction| {
        found.iter().for_each(|(chart, _)| transaction.note(Note::about(chart)));
        Ok(())
    })?;
    let all = found
        .into_iter()
        .flat_map(|(chart, all)| all.into_iter().map(move |one| Feedback { patient: chart.id, ..one }));
    Ok(all.sorted_by_key(|feedback| feedback.at).collect())
}

/// A decision is final.
pub fn review(platform: &Platform, caller: &Caller, patient: PatientId, id: &str, review: &Review) -> Result<Feedback> {
    let permit = platform.store.chart_permit(caller, Action::ReviewAnswers, patient)?;
    let correction = kept("correction", review.correction.as_deref(), LONGEST_TEXT)?;
    if review.key_phrases.len() > MOST_PHRASES || review.key_phrases.iter().any(|phrase| !holds(phrase, phrase)) {
        return Err(Error::invalid(format!("give at most {MOST_PHRASES} key phrases, each with a word in it")));
    }
    let phrases = review.key_phrases.iter().map(|phrase| kept("key_phrases", Some(phrase), LONGEST_TEXT));
    let key_phrases: Vec<String> = phrases.flatten_ok().try_collect()?;
    platform.store.write(&permit, |transaction| {
        let is_seen = sees_whole_chart(transaction, permit.patient(), permit.sight())?;
        let found = of_chart(transaction, permit.patient())?.into_iter().find(|(_, one)| is_seen && one.id == id);
        let (holder, flagged) = found.ok_or_else(|| Error::not_found("no such feedback"))?;
        if flagged.state != State::Waiting {
            return Err(Error::conflict("it has been reviewed already"));
        }
        let reviewed = Feedback {
            patient: permit.patient().id,
            correction: correction.or(flagged.correction),
            key_phrases,
            state: review.decision,
            reviewed_by: Some(caller.subject.clone()),
            reviewed_at: Some(Timestamp::now()),
            ..flagged
        };
        reviewed.check()?;
        transaction.note(Note::about(permit.patient()));
        transaction.put(Owner::Patient(&holder), id, &reviewed).map(|()| reviewed)
    })
}

impl Feedback {
    fn check(&self) -> Result<()> {
        let problem = match (self.state, &self.correction) {
            (State::Waiting, _) => "a decision is evaluation_case, training_example or dismissed",
            (State::TrainingExample, None) => "a training example needs a correction",
            (State::EvaluationCase, None) if self.key_phrases.is_empty() => {
                "an evaluation case needs a correction or key phrases"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(problem))
    }

    /// Asked of the chart as it was then, since a later result would rightly change the answer.
    fn probe(self) -> (PatientId, Probe) {
        let phrases = if self.key_phrases.is_empty() { Vec::from_iter(self.correction) } else { self.key_phrases };
        let as_of = Some(self.at.into());
        (self.patient, Probe { id: self.id, question: self.question, as_of, phrases, ..Probe::default() })
    }
}

/// With who holds each: a merge moves only records.
fn of_chart(transaction: &mut Transaction<'_>, chart: &Patient) -> Result<Vec<(Patient, Feedback)>> {
    let mut all = Vec::new();
    for id in transaction.with_merged(chart.id)? {
        let Some(holder) = transaction.patient(id)? else { continue };
        all.extend(transaction.list(Owner::Patient(&holder))?.into_iter().map(|feedback| (holder.clone(), feedback)));
    }
    Ok(all)
}

/// A patient who has given an evaluation case must be kept out of training altogether.
pub fn has_cases(transaction: &mut Transaction<'_>, patient: &Patient) -> Result<bool> {
    Ok(of_chart(transaction, patient)?.iter().any(|(_, feedback)| feedback.state == State::EvaluationCase))
}

/// None from a patient who has given an evaluation case, or who has any restricted record.
pub fn training_examples(transaction: &mut Transaction<'_>, patient: &Patient) -> Result<Vec<Example>> {
    let all = of_chart(transaction, patient)?.into_iter().map(|(_, feedback)| feedback).sorted_by_key(|one| one.at);
    let taught = all.filter(|feedback| feedback.state == State::TrainingExample);
    let examples =
        taught.filter_map(|one| Some(Example { question: one.question, answer: one.correction? })).collect_vec();
    let is_barred = examples.is_empty()
        || has_cases(transaction, patient)?
        || !sees_whole_chart(transaction, patient, &Sight::default())?;
    Ok(if is_barred { Vec::new() } else { examples })
}

/// Asks every evaluation case again.
pub fn evaluate(platform: &Platform, caller: &Caller, setup: &Setup) -> Result<Run> {
    let probes = list(platform, caller, State::EvaluationCase)?.into_iter().map(Feedback::probe).collect_vec();
    if probes.is_empty() {
        return Err(Error::not_found("no flagged answer has been reviewed as an evaluation case"));
    }
    Run::timed(|run| {
        run.setup = setup.describe(platform);
        run.suites.push(sets::asked("reviewed", Examiner { platform, caller, setup }, probes)?);
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use anamnesis_model::Models;
    use anamnesis_ontology::Ontology;

    use super::*;
    use crate::Sandbox;

    #[test]
    fn a_patient_who_gave_an_evaluation_case_gives_no_training_example() {
        let models = Models::new(None);
        let sandbox = Sandbox::new(Ontology::open(None).unwrap(), models.embedder(), models.reranker()).unwrap();
        sandbox.ingest(r#"{"resourceType": "Patient", "id": "a"}"#).unwrap();
        let (platform, caller, patient) = (&sandbox.platform, &sandbox.caller, sandbox.patient("a").unwrap());
        let taught_after = |decision| {
            let wrong = Flag {
                question: "Why?".into(),
                answer: "Gout.".into(),
                correction: Some("A cough.".into()),
                comment: None,
            };
            let id = flag(platform, caller, patient, &wrong).unwrap().id;
            review(platform, caller, patient, &id, &Review { decision, correction: None, key_phrases: Vec::new() })
                .unwrap();
            let permit = platform.store.chart_permit(caller, Action::Train, patient).unwrap();
            let examples = platform.store.read(&permit, |transaction| training_examples(transaction, permit.patient()));
            examples.unwrap().into_iter().map(|example| example.answer).collect_vec()
        };
        assert!(taught_after(State::Dismissed).is_empty());
        assert_eq!(taught_after(State::TrainingExample), ["A cough."]);
        assert!(taught_after(State::EvaluationCase).is_empty());
    }
}
