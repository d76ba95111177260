//! Writes sentences into the chart, and logs what each changed.

use std::collections::BTreeMap;

use anamnesis_core::{
    Citation, ClinicalTime, Error, Fact, Memory, MemoryId, PatientId, Record, RecordId, Result, SourceId, Status,
};
use anamnesis_memory::Platform;
use anamnesis_ontology::prose;
use anamnesis_store::{Action, Caller};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::changes::{self, Change, Fate, Operation};
use super::cues::Cue;
use super::history::{self, Logged};
use super::sentence::{self, Sentence};
use super::{stranger, told};
use crate::ask::Consultation;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Telling {
    /// "I" and "my" mean the patient.
    pub text: String,
}

/// One thing that a message added or changed.
#[derive(Clone, Serialize, ToSchema)]
pub struct Remembered {
    /// Absent for a standing instruction, which is in no chart, and for what was forgotten.
    #[schema(value_type = Option<String>)]
    pub id: Option<MemoryId>,
    pub source: Option<SourceId>,
    pub operation: Operation,
    pub text: String,
    pub reason: String,
    /// What was held before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
}

impl Remembered {
    pub(super) fn citation(&self) -> Option<Citation> {
        Some(Citation { memory: self.id?, source: self.source.clone()? })
    }

    pub fn line(&self) -> String {
        let text = self.text.trim_end_matches('.');
        match (self.operation, &self.before) {
            (Operation::Reinforce, _) => format!("Confirmed: {text} ({}).", self.reason),
            (_, Some(before)) => format!("Updated: {text} (before: {before})."),
            (Operation::Delete, None) => format!("Dropped: {text}."),
            (_, None) => format!("Remembered: {text}."),
        }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = MemoryReceipt)]
pub struct Receipt {
    pub remembered: Vec<Remembered>,
    /// How many sentences were left out because they hold a credential.
    pub credentials_dropped: usize,
}

/// Remembers a text whatever the gate would say of it. A credential is still dropped.
pub fn remember(platform: &Platform, caller: &Caller, patient: PatientId, telling: &Telling) -> Result<Receipt> {
    let permit = platform.store.chart_permit(caller, Action::Remember, patient)?;
    sentence::check_length(&telling.text)?;
    let consultation = Consultation::open(platform, &permit, None, None)?;
    let sentences = sentence::read(&platform.ontology, &telling.text, consultation.context.now);
    if stranger::sentences_before(&consultation, &sentences)? < sentences.len() {
        return Err(Error::invalid(stranger::REFUSAL));
    }
    let (dropped, kept): (Vec<_>, Vec<_>) = sentences.iter().partition(|sentence| sentence.is_credential());
    let remembered = write(&consultation, &kept, is_correction(&sentences))?;
    let records = remembered.iter().filter_map(|one| Some(one.id?.record)).collect();
    platform.store.release(&permit, &"remember", (), records)?;
    Ok(Receipt { remembered, credentials_dropped: dropped.len() })
}

pub(super) fn is_correction(sentences: &[Sentence]) -> bool {
    sentences.iter().any(|sentence| sentence.wording().has(Cue::Correction))
}

/// A sentence that has something new to say: the line of each of its memories, with what that changes.
struct News<'a> {
    record: Record,
    changes: Vec<(String, Change<'a>)>,
}

pub(super) fn write(
    consultation: &Consultation,
    sentences: &[&Sentence],
    is_correction: bool,
) -> Result<Vec<Remembered>> {
    let sentences = sentences.iter().copied().unique_by(|sentence| &sentence.text).collect_vec();
    let news =
        (0..sentences.len()).filter_map(|at| news(consultation, sentences[at], &sentences[at + 1..], is_correction));
    let (mut records, changes): (Vec<_>, Vec<_>) = news.map(|news| (news.record, news.changes)).unzip();
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let sources = records.iter().map(|record| record.source.clone()).collect_vec();
    records.extend(revised(consultation, changes.iter().flatten().filter_map(|(_, change)| change.earlier)));
    let ids = told::file(consultation.platform, consultation.permit, records)?;

    let (mut remembered, mut log) = (Vec::new(), Vec::new());
    for ((record, source), changes) in ids.into_iter().zip(sources).zip(changes) {
        for (index, (text, Change { operation, reason, earlier })) in (0..).zip(changes) {
            let (memory, earlier) = (MemoryId { record, index }, earlier.map(|(fact, _)| fact));
            log.push(Logged { operation, reason: reason.into(), memory, earlier: earlier.map(|fact| fact.id) });
            let before = earlier.map(|fact| told::line(fact));
            let (id, source) = (Some(memory), Some(source.clone()));
            remembered.push(Remembered { id, source, operation, text, reason: reason.into(), before });
        }
    }
    history::log(consultation.platform, consultation.permit, log)?;
    Ok(remembered)
}

fn news<'a>(
    consultation: &'a Consultation,
    sentence: &Sentence,
    later: &[&Sentence],
    is_correction: bool,
) -> Option<News<'a>> {
    let (permit, said) = (consultation.permit, consultation.context.now);
    let labels = changes::inherited_labels(consultation, &sentence.text, &sentence.facts);
    if sentence.facts.is_empty() && sentence.remark.is_none() {
        let is_known = told::passages(&consultation.chart).any(|passage| {
            let is_today = passage.time.is_some_and(|time| time.day() == said.day());
            is_today
                && passage.author.as_ref() == Some(&permit.caller().subject)
                && passage.text.restore() == sentence.text
        });
        let change = Change { reason: "kept as it was said", ..Change::NEW };
        let record = Record { labels, ..told::record(permit, &sentence.text, Vec::new(), said) };
        return (!is_known).then(|| News { record, changes: vec![(sentence.text.clone(), change)] });
    }
    // The records of one message are filed together, so their order cannot tell which is the last word.
    let stands = |fact: &&Fact| !later.iter().flat_map(|later| &later.facts).any(|new| prose::replaces(new, fact));
    let changed = sentence.facts.iter().chain(&sentence.remark).filter(stands).filter_map(|fact| {
        Some((fact.clone(), (told::line(fact), changes::change(consultation, fact, is_correction)?)))
    });
    let (facts, changes): (Vec<_>, Vec<_>) = changed.unzip();

    (!facts.is_empty())
        .then(|| News { record: Record { labels, ..told::record(permit, &sentence.text, facts, said) }, changes })
}

/// A new version of each record that has a fact to end or to strike. Its words go, as they would still assert the fact.
fn revised<'a>(consultation: &Consultation, earlier: impl Iterator<Item = (&'a Memory<Fact>, Fate)>) -> Vec<Record> {
    let fates: BTreeMap<MemoryId, Fate> =
        earlier.filter(|(_, fate)| *fate != Fate::Outdated).map(|(fact, fate)| (fact.id, fate)).collect();
    let now: ClinicalTime = consultation.context.now;
    let revise = |record: RecordId| {
        let own = consultation.chart.facts.iter().filter(|fact| fact.id.record == record);
        let own = own.sorted_by_key(|fact| fact.id).collect_vec();
        let facts = own.iter().filter_map(|fact| match fates.get(&fact.id) {
            Some(Fate::Struck) => None,
            Some(_) => Some(Fact { status: Status::Resolved, end: Some(now), ..fact.body.clone() }),
            None => Some(fact.body.clone()),
        });
        let (source, quote) = (own[0].sources[0].clone(), own[0].origin.quote().unwrap_or_default());
        let revised = told::version_of(source, consultation.permit, quote, facts.collect(), Vec::new());
        Record { labels: own[0].labels.clone(), ..revised }
    };
    fates.keys().map(|id| id.record).dedup().map(revise).collect()
}
