//! Forgetting memories, or a topic, for good.

mod choice;
mod topic;

use std::collections::BTreeSet;

use anamnesis_core::{Digest, Error, MemoryId, PatientId, Reference, Result};
use anamnesis_deid::without_placeholders;
use anamnesis_memory::{Chart, Coverage, Platform};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Forgetting, Role, Transaction};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use choice::{Candidate, Choice};
use topic::Topic;

/// A shorter sentence, such as "Yes.", is no sign that a stored answer repeats what was forgotten.
const SHORTEST_TRACE: usize = 12;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = ForgetRequest)]
pub struct What {
    #[schema(value_type = Vec<String>)]
    pub memories: Vec<MemoryId>,
    /// Words, a condition or a drug.
    pub topic: Option<String>,
    /// Leave alone what came from feeds. Only an admin can do otherwise.
    pub told_only: bool,
    /// Only report what would go.
    pub dry_run: bool,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Forgotten {
    /// The facts of one sentence go together, with the passage that holds it.
    #[schema(value_type = Vec<String>)]
    pub memories: Vec<MemoryId>,
    /// Records that lose their source text.
    pub records: usize,
    /// Stored answers, conversations and the like that repeated them.
    pub traces: usize,
    /// Records that match, and stay because they came from a feed.
    pub kept: usize,
    /// Whether some of the chart is kept from this caller, and so was not searched.
    pub incomplete: bool,
}

pub fn forget(platform: &Platform, caller: &Caller, patient: PatientId, what: &What) -> Result<Forgotten> {
    let (store, permit) = (&platform.store, platform.store.chart_permit(caller, Action::Forget, patient)?);
    if what.memories.is_empty() && what.topic.is_none() {
        return Err(Error::invalid("give memories or a topic to forget"));
    }
    let topic = what.topic.as_deref().map(|words| Topic::new(&platform.ontology, words)).transpose()?;
    let is_limited = what.told_only || !caller.roles.contains(&Role::Admin) || caller.scopes.is_some();
    let chart = platform.chart(&permit)?;
    let candidates = store.read(&permit, |transaction| candidates(transaction, &permit, topic.as_ref()))?;
    let choice = Choice::new(&chart, &candidates, &what.memories, topic.as_ref())?;

    let (mut forgetting, mut report) =
        (Forgetting::default(), Forgotten { incomplete: chart.incomplete, ..Forgotten::default() });
    for candidate @ Candidate { version, filed, source_has_topic } in &candidates {
        let gone = choice.of(candidate);
        if gone.is_empty() && !source_has_topic {
            continue;
        }
        if is_limited && !candidate.is_told() {
            if what.memories.iter().any(|memory| memory.record == version.id) && !what.told_only {
                let refusal =
                    Error::forbidden("this memory came from a feed: correct it at its source, or ask an admin");
                return Err(store.refuse(&permit, Some(permit.patient().id), refusal));
            }
            report.kept += usize::from(version.is_current);
            continue;
        }
        report.memories.extend(gone.iter().map(|(id, _)| *id).filter(|_| version.is_current));
        let wordings = forgetting.records.entry(Reference::from(&filed.source).key(&filed.feed)).or_default();
        wordings.extend(gone.into_iter().map(|(_, wording)| wording));
    }
    report.records = forgetting.records.len();

    if what.dry_run || (forgetting.records.is_empty() && is_limited) {
        return store.write(&permit, |transaction| {
            transaction.note(Note::about(permit.patient()).concerning("nothing was forgotten"));
            Ok(report)
        });
    }
    let sentences = forgetting
        .records
        .values()
        .flatten()
        .filter(|text| text.len() >= SHORTEST_TRACE && choice.texts.contains(*text));
    let sentences: BTreeSet<String> = sentences.cloned().collect();
    // Notes copy each other, so a topic would soon be back. A single memory may be a mistake that later comes true.
    if topic.is_some() && !is_limited {
        forgetting.barred = sentences.clone();
    }
    let repeats = |value: &Value| {
        crate::texts_in(value).iter().any(|text| sentences.iter().any(|sentence| text.contains(sentence)))
            || (!is_limited && topic.as_ref().is_some_and(|topic| topic.is_in(value)))
    };
    let keep = remaining_texts(platform, &permit, &chart, &report.memories)?;
    let traces = store.forget(&permit, &forgetting, &repeats, (platform.embedder.name(), &keep));
    platform.clear_caches();
    anamnesis_memory::indexing::settle(platform, permit.tenant().id, &[permit.patient().id]);
    Ok(Forgotten { traces: traces?, ..report })
}

fn candidates(
    transaction: &mut Transaction<'_>,
    permit: &ChartPermit,
    topic: Option<&Topic<'_>>,
) -> Result<Vec<Candidate>> {
    let (patient, mut candidates) = (permit.patient(), Vec::new());
    if !transaction.shows(permit, &[])? {
        return Ok(candidates);
    }
    let coverage = Coverage::load(transaction, permit)?;
    for version in transaction.versions_of(patient)?.into_iter().filter(|version| !version.is_person) {
        let filed = transaction.filed(patient, &version)?;
        if coverage.sees(&filed) {
            let in_source = topic.map(|topic| {
                let text = transaction.original(patient, &version)?.text;
                Ok::<_, Error>(
                    serde_json::from_str(&text).map_or_else(|_| topic.is_in_text(&text), |json| topic.is_in(&json)),
                )
            });
            candidates.push(Candidate { source_has_topic: in_source.transpose()?.unwrap_or(false), version, filed });
        }
    }
    Ok(candidates)
}

/// The texts whose vectors are still needed.
fn remaining_texts(platform: &Platform, permit: &ChartPermit, chart: &Chart, gone: &[MemoryId]) -> Result<Vec<Digest>> {
    let (masker, gone) = (platform.masker(permit, chart)?, BTreeSet::from_iter(gone));
    let labels = chart.facts.iter().filter(|fact| !gone.contains(&fact.id)).map(|fact| &fact.concept.label).unique();
    let passages = chart.passages.iter().filter(|passage| !gone.contains(&passage.id));
    let texts =
        labels.map(|label| masker.gist(label)).chain(passages.map(|passage| without_placeholders(&passage.text)));
    Ok(texts.map(|text| text.digest()).collect())
}
