//! From stored records to a chart. The result does not depend on the order in which they arrived.

use std::sync::OnceLock;

use anamnesis_core::{
    ClinicalTime, Fact, Feed, Filed, Memory, MemoryId, PatientId, Person, RecordId, Reference, Role, SourceId,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::consolidate::{Entry, join_facts, join_passages};
use super::{Chart, allergies, history, labels, orders, renumbering, specimens, successors, visits};
use crate::Directory;

/// What is left of a record once its memories have been taken out.
struct Header {
    feed: Feed,
    names: Vec<Reference>,
}

impl Chart {
    /// `records` begins with the person records, the leading one first. `sees` is the reader's sight.
    pub fn build(
        patient: PatientId,
        records: Vec<(RecordId, Filed)>,
        directory: &Directory,
        sees: impl Fn(&Filed) -> bool,
    ) -> Self {
        Self::with_past(patient, records, Vec::new(), directory, sees)
    }

    /// `displaced` are the earlier versions that still bear on `records`.
    pub(crate) fn with_past(
        patient: PatientId,
        mut records: Vec<(RecordId, Filed)>,
        mut displaced: Vec<(RecordId, Filed)>,
        directory: &Directory,
        sees: impl Fn(&Filed) -> bool,
    ) -> Self {
        let mut person = person(&records);
        allergies::complete(&mut records, &mut displaced);
        renumbering::unite(&mut records, &mut displaced);
        visits::fold(&mut records, &mut displaced);
        orders::complete(&mut records, &mut displaced);
        history::unfold(&mut records, &mut displaced);
        successors::restore_notes(&mut records, &mut displaced);
        let replaced = successors::succeed(&mut records, &displaced);
        labels::inherit(&mut records, directory);
        labels::drop_hidden_reasons(&mut records, &sees);
        successors::drop_replaced(&mut records, &replaced);
        specimens::join(&mut records);
        // A label on the patient covers the whole chart.
        let is_open = records.iter().all(|(_, filed)| filed.person.is_none() || sees(filed));
        let (mut facts, mut passages, mut hidden, mut incomplete) = (
            Vec::with_capacity(records.iter().map(|(_, filed)| filed.facts.len()).sum()),
            Vec::new(),
            Vec::new(),
            !is_open,
        );
        let (mut headers, mut channels) = (Vec::with_capacity(records.len()), Vec::new());
        for (id, mut filed) in records {
            let is_seen = is_open && sees(&filed);
            incomplete |= !is_seen && filed.facts.len() + filed.passages.len() > 0;
            let channel = position_or_push(&mut channels, &filed);
            let (own_facts, own_passages) = (std::mem::take(&mut filed.facts), std::mem::take(&mut filed.passages));
            let (records, first_passage) = (vec![headers.len()], own_facts.len());
            for (index, mut fact) in own_facts.into_iter().enumerate() {
                directory.name_links(&mut fact, &filed.feed);
                let memory = memory(id, index, &filed, fact);
                if is_seen {
                    facts.push(Entry { memory, channel, records: records.clone() })
                } else {
                    hidden.push(memory)
                }
            }
            if is_seen {
                passages.extend(
                    own_passages
                        .into_iter()
                        .enumerate()
                        .map(|(at, passage)| memory(id, first_passage + at, &filed, passage)),
                );
            }
            filed.aliases.push(Reference::Id(filed.source.0));
            headers.push(Header { feed: filed.feed, names: filed.aliases });
        }
        facts.sort_by_cached_key(|Entry { memory, .. }| order(memory, memory.time, memory.documented));
        hidden.sort_by_cached_key(|memory| order(memory, memory.time, memory.documented));
        passages.sort_by_cached_key(|memory| order(memory, memory.time, None));
        let (facts, (passages, repeats)) = (join_facts(facts, channels.len()), join_passages(passages));
        let links = links(&facts, &headers);
        let facts = facts.into_iter().map(|entry| entry.memory).collect_vec();
        visits::note_death(&mut person, &facts);
        Self {
            patient,
            person,
            links,
            facts,
            passages,
            repeats,
            hidden,
            incomplete,
            is_nameless: false,
            shelves: OnceLock::new(),
            catalog: OnceLock::new(),
            index: OnceLock::new(),
            tags: OnceLock::new(),
        }
    }

    /// A chart with no store behind it, for tests and benchmarks.
    pub fn of(records: impl IntoIterator<Item = Filed>) -> Self {
        let records = records.into_iter().map(|filed| (RecordId::random(), filed)).collect();
        Self::build(PatientId::random(), records, &Directory::default(), |filed| filed.labels.is_empty())
    }
}

fn position_or_push(channels: &mut Vec<(Feed, String)>, filed: &Filed) -> usize {
    channels.iter().position(|(feed, format)| *feed == filed.feed && *format == filed.format).unwrap_or_else(|| {
        channels.push((filed.feed.clone(), filed.format.clone()));
        channels.len() - 1
    })
}

fn memory<T>(record: RecordId, index: usize, filed: &Filed, body: T) -> Memory<T> {
    let id = MemoryId { record, index: index as u32 };
    Memory { id, sources: vec![filed.source.clone()], recorded: filed.recorded, labels: filed.labels.clone(), body }
}

fn order<T>(
    memory: &Memory<T>,
    time: Option<ClinicalTime>,
    documented: Option<ClinicalTime>,
) -> (Option<i64>, Option<i64>, SourceId, u32, RecordId) {
    let instant = |time: Option<ClinicalTime>| time.map(|time| time.instant());
    (instant(time), instant(documented), memory.sources[0].clone(), memory.id.index, memory.id.record)
}

/// The leading record, with its gaps filled from the others.
fn person(records: &[(RecordId, Filed)]) -> Memory<Person> {
    let mut people =
        records.iter().filter_map(|(id, filed)| Some(memory(*id, 0, filed, (**filed.person.as_ref()?).clone())));
    let Some(mut first) = people.next() else {
        return Memory { sources: Vec::new(), ..memory(RecordId::random(), 0, &Filed::default(), Person::default()) };
    };
    for Memory { sources, body: other, .. } in people {
        first.sources.extend(sources);
        let known = first.body;
        first.body = Person {
            identifiers: known.identifiers.into_iter().chain(other.identifiers).unique().collect(),
            names: known.names.into_iter().chain(other.names).unique().collect(),
            birth: known.birth.or(other.birth),
            sex: known.sex.or(other.sex),
            deceased: known.deceased || other.deceased,
            death: known.death.or(other.death),
            telecoms: known.telecoms.into_iter().chain(other.telecoms).unique().collect(),
            addresses: known.addresses.into_iter().chain(other.addresses).unique().collect(),
            contacts: known.contacts.into_iter().chain(other.contacts).unique().collect(),
            marital_status: known.marital_status.or(other.marital_status),
            race: known.race.or(other.race),
            ethnicity: known.ethnicity.or(other.ethnicity),
            language: known.language.or(other.language),
        };
    }
    first
}

fn links(facts: &[Entry], headers: &[Header]) -> Vec<Vec<(Role, u32)>> {
    // Most records are never pointed to, so the map starts from the targets.
    let mut targets: FxHashMap<(Option<&Feed>, &Reference), Option<u32>> = FxHashMap::default();
    let feed = |entry: &Entry| &headers[entry.records[0]].feed;
    for entry in facts {
        targets.extend(targets_of(&entry.memory).map(|(_, target)| (scoped(feed(entry), target), None)));
    }
    for (at, entry) in facts.iter().enumerate().filter(|(_, entry)| entry.memory.origin.quote().is_none()) {
        for header in entry.records.iter().map(|record| &headers[*record]) {
            for name in &header.names {
                if let Some(position) = targets.get_mut(&scoped(&header.feed, name)) {
                    position.get_or_insert(at as u32);
                }
            }
        }
    }
    let resolve = |entry: &Entry| {
        targets_of(&entry.memory)
            .filter_map(|(role, target)| Some((role, targets[&scoped(feed(entry), target)]?)))
            .collect()
    };
    facts.iter().map(resolve).collect()
}

fn targets_of(fact: &Fact) -> impl Iterator<Item = (Role, &Reference)> {
    fact.links.iter().filter_map(|link| Some((link.role, link.target.as_ref()?)))
}

/// [`Reference::key`] without the allocation.
pub(super) fn scoped<'a>(feed: &'a Feed, name: &'a Reference) -> (Option<&'a Feed>, &'a Reference) {
    (Some(feed).filter(|_| !matches!(name, Reference::Identifier { system: Some(_), .. })), name)
}
