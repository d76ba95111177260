//! How what was told lies in a chart: a record for each sentence, with its facts and its words.

use anamnesis_core::{
    Assertion, ClinicalTime, Content, Digest, Error, Fact, FactKind, Feed, Memory, MemoryId, Note, Origin, Original,
    Passage, PatientId, Record, RecordId, Reference, Result, SourceId, Subject, Version,
};
use anamnesis_ingest::{Ingest, TOLD, TOLD_FEED};
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::{Chart, Platform, handles, recall};
use anamnesis_ontology::prose;
use anamnesis_store::{Action, Caller, ChartPermit};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::ask::Consultation;

const KIND: &str = "Chat";

/// A sentence, as the caller says it now.
pub(crate) fn record(permit: &ChartPermit, text: &str, facts: Vec<Fact>, said: ClinicalTime) -> Record {
    let author = Some(permit.caller().subject.clone());
    let note = Note { text: text.into(), time: Some(said), author, is_message: true, ..Note::default() };
    version_of(SourceId::new(KIND, &RecordId::random().to_string()), permit, text, facts, vec![note])
}

pub(super) fn version_of(
    source: SourceId,
    permit: &ChartPermit,
    text: &str,
    facts: Vec<Fact>,
    notes: Vec<Note>,
) -> Record {
    let patient = vec![handles::own_reference(permit.named())];
    Record {
        source,
        aliases: Vec::new(),
        version: Version { updated: Some(Timestamp::now().into()), ..Version::default() },
        labels: Vec::new(),
        // Nothing is ever sent twice, so no two versions are to be taken for one.
        fingerprint: Digest::of(RecordId::random().as_bytes()),
        content: Content::Clinical { patient, facts, notes, replaces: Vec::new() },
        effect: Default::default(),
        original: Original { media_type: TOLD.into(), text: text.into() },
    }
}

/// Files the records as any others are, and gives the id of each.
pub(crate) fn file(platform: &Platform, permit: &ChartPermit, mut records: Vec<Record>) -> Result<Vec<RecordId>> {
    let feed = Feed(TOLD_FEED.into());
    let keys = records.iter().map(|record| Reference::from(&record.source).key(&feed)).collect_vec();
    // A record's versions stay together, whichever patient of a merged chart is named.
    let earlier = platform.store.read(permit, |transaction| transaction.versions(&keys))?;
    for (record, versions) in records.iter_mut().zip(earlier) {
        if let (Content::Clinical { patient, .. }, Some(version)) = (&mut record.content, versions.first()) {
            *patient = vec![handles::own_reference(version.origin)];
        }
    }
    Ingest::new(platform, permit, feed)?.records(records)?;
    let versions = platform.store.read(permit, |transaction| transaction.versions(&keys))?;
    let current = versions.iter().map(|versions| Some(versions.iter().find(|version| version.is_current)?.id));
    current.collect::<Option<_>>().ok_or_else(|| Error::not_found("no such patient"))
}

pub(crate) fn passages(chart: &Chart) -> impl Iterator<Item = &Memory<Passage>> {
    chart.passages.iter().filter(|passage| passage.is_message && passage.sources[0].kind() == KIND)
}

pub(super) fn teller(chart: &Chart, record: RecordId) -> Option<&String> {
    passages(chart).find(|passage| passage.id.record == record)?.author.as_ref()
}

/// "Dog's name: Pickle"; the sentence itself where the attribute is not a known one; or a clinical fact's line.
pub(super) fn line(fact: &Fact) -> String {
    let (FactKind::Personal, Some(value)) = (fact.kind, prose::personal_value(fact)) else {
        let (line, is_dated) = (recall::line(fact), fact.time.or(fact.end).is_some());
        // When it was told is shown beside the line.
        return line.split_once(". ").filter(|_| !is_dated).map_or(&*line, |(_, undated)| undated).into();
    };
    if let Some(quote) = fact.origin.quote().filter(|_| !prose::is_familiar(fact)) {
        return quote.into();
    }
    let denial = if fact.assertion == Assertion::Absent { "not " } else { "" };
    labelled(owner(&fact.subject), &fact.concept.label, &format!("{denial}{value}"))
}

/// "Dog's name: Pickle". Patients' adapters are trained on exactly this.
pub(crate) fn labelled(owner: Option<&str>, attribute: &str, value: &str) -> String {
    let key = owner.map_or_else(|| attribute.to_owned(), |owner| format!("{owner}'s {attribute}"));
    let mut letters = key.chars();
    let key: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    format!("{key}: {value}")
}

pub(crate) fn owner(subject: &Subject) -> Option<&str> {
    match subject {
        Subject::Patient => None,
        Subject::Relative(who) | Subject::Other(who) => Some(who),
    }
}

/// Something told in conversation that no later word has replaced.
#[derive(Serialize, ToSchema)]
pub struct ToldFact {
    #[schema(value_type = String)]
    pub id: MemoryId,
    pub text: String,
    /// Absent for a sentence that is kept only as it was said.
    pub kind: Option<FactKind>,
    /// Whom it is about, if not the patient.
    pub subject: Option<String>,
    pub attribute: Option<String>,
    pub value: Option<String>,
    pub quote: String,
    pub told_by: Option<String>,
    #[schema(value_type = String)]
    pub told_at: Timestamp,
}

/// In the order of their telling.
pub fn facts(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Vec<ToldFact>> {
    let permit = platform.store.chart_permit(caller, Action::ReadChart, patient)?;
    let facts = current(&Consultation::open(platform, &permit, None, None)?);
    let records = facts.iter().map(|fact| fact.id.record).collect();
    platform.store.release(&permit, &"facts", facts, records)
}

pub(super) fn current(consultation: &Consultation) -> Vec<ToldFact> {
    let chart = &*consultation.chart;
    let told = chart.facts.iter().filter(|fact| matches!(fact.origin, Origin::Chat { .. })).collect_vec();
    let with_facts: rustc_hash::FxHashSet<_> = told.iter().map(|fact| fact.id.record).collect();
    let latest_first = told.into_iter().sorted_by_key(|fact| fact.recorded).rev();
    let (drugs, others): (Vec<_>, Vec<_>) = latest_first.partition(|fact| fact.kind == FactKind::DrugReported);
    let drugs = drugs.into_iter().unique_by(|fact| (&fact.subject, fact.concept.label.to_lowercase()));
    let others = others.into_iter().filter(|fact| fact.kind != FactKind::Personal);
    let personal = PersonalFacts::of(chart, &consultation.context).current;
    let facts = drugs.chain(others).chain(personal).map(|fact| ToldFact {
        id: fact.id,
        text: line(fact),
        kind: Some(fact.kind),
        subject: owner(&fact.subject).map(Into::into),
        attribute: Some(fact.concept.label.clone()),
        value: fact.value.as_ref().map(ToString::to_string),
        quote: fact.origin.quote().unwrap_or_default().into(),
        told_by: teller(chart, fact.id.record).cloned(),
        told_at: fact.recorded,
    });
    let as_said = passages(chart).filter(|passage| !with_facts.contains(&passage.id.record)).map(|passage| ToldFact {
        id: passage.id,
        text: passage.text.restore(),
        kind: None,
        subject: None,
        attribute: None,
        value: None,
        quote: passage.text.restore(),
        told_by: passage.author.clone(),
        told_at: passage.recorded,
    });
    facts.chain(as_said).sorted_by_key(|fact| (fact.told_at, fact.id)).collect()
}
