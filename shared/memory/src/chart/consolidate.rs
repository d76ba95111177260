//! What is said twice becomes one memory. Only an independent source is added to it; a copy refreshes nothing.

use std::collections::hash_map::Entry as Slot;

use anamnesis_core::{
    ClinicalTime, Concept, Fact, FactKind, Found, Memory, Origin, Passage, Precision, Quantity, Status, Value,
};
use anamnesis_ontology::prose;
use rustc_hash::FxHashMap;

use super::Repeats;

/// Results are compared only within one such span, which keeps the work linear. It is some three years.
const BUCKET_MS: i64 = 100_000_000_000;

pub(super) struct Entry {
    pub memory: Memory<Fact>,
    /// Its feed and format. Within one channel, two records are two events, however alike.
    pub channel: usize,
    /// The records that state it.
    pub records: Vec<usize>,
}

/// Keeps the order of `facts`.
pub(super) fn join_facts(mut facts: Vec<Entry>, channels: usize) -> Vec<Entry> {
    let mut is_kept = first_tellings(&facts);
    if channels > 1 {
        for (first, repeat) in repeats_across_channels(&facts) {
            let (sources, records) = (facts[repeat].memory.sources.clone(), facts[repeat].records.clone());
            let Fact { status, end, .. } = facts[repeat].memory.body;
            let first = &mut facts[first];
            first.memory.sources.extend(sources);
            first.records.extend(records);
            if progress(status) > progress(first.memory.status) {
                first.memory.body.status = status;
            }
            first.memory.body.end = first.memory.end.or(end);
            is_kept[repeat] = false;
        }
    }
    let mut is_kept = is_kept.into_iter();
    facts.retain(|_| is_kept.next().unwrap_or(true));
    facts
}

/// False for a fact whose sentence an earlier note already had.
fn first_tellings(facts: &[Entry]) -> Vec<bool> {
    let mut is_first = vec![true; facts.len()];
    let mut earliest = FxHashMap::default();
    let written = |at: usize| facts[at].memory.documented.map(|time| time.instant());
    for (at, Entry { memory: fact, .. }) in facts.iter().enumerate() {
        let Origin::Note { quote, .. } = &fact.origin else { continue };
        let values = fact.value.iter().chain(fact.components.iter().flat_map(|part| &part.value));
        let value = (values.map(Value::to_string).collect::<Vec<_>>(), prose::is_earlier_value(fact));
        let key = (fact.kind, &fact.concept.label, fact.assertion, fact.status, &fact.subject, fact.side, value, quote);
        match earliest.entry(key) {
            Slot::Vacant(slot) => drop(slot.insert(at)),
            // One sentence can hold two events: "seizures in 2019 and 2021".
            Slot::Occupied(slot)
                if facts[*slot.get()].memory.id.record == fact.id.record
                    && facts[*slot.get()].memory.time != fact.time => {}
            Slot::Occupied(mut slot) if written(at) < written(*slot.get()) => is_first[slot.insert(at)] = false,
            Slot::Occupied(_) => is_first[at] = false,
        }
    }
    is_first
}

/// Pairs of a fact and its repeat from another channel.
fn repeats_across_channels(facts: &[Entry]) -> Vec<(usize, usize)> {
    let mut alike: FxHashMap<_, Vec<(usize, Vec<usize>)>> = FxHashMap::default();
    let mut repeats = Vec::new();
    for (at, entry) in facts.iter().enumerate().filter(|(_, entry)| entry.memory.origin == Origin::Structured) {
        let fact = &entry.memory.body;
        let dose = fact.dosage.as_ref().and_then(|dosage| dosage.dose.as_ref());
        // Two sources may put one result on different days, by their time zones.
        let day = fact.time.filter(|_| fact.kind != FactKind::Allergy && fact.value.is_none()).map(|time| time.day());
        let span = fact.time.filter(|_| fact.value.is_some()).map(|time| time.instant().div_euclid(BUCKET_MS));
        let key = (fact.kind, fact.assertion, &fact.subject, day, span, amount(fact.value.as_ref().or(dose)));
        let candidates = alike.entry(key).or_default();
        let is_same = |(first, channels): &&mut (usize, Vec<usize>)| {
            !channels.contains(&entry.channel) && agree(&facts[*first].memory, fact)
        };
        match candidates.iter_mut().find(is_same) {
            Some((first, channels)) => {
                channels.push(entry.channel);
                repeats.push((*first, at));
            }
            None => candidates.push((at, vec![entry.channel])),
        }
    }
    repeats
}

pub(super) fn amount(value: Option<&Value>) -> Option<String> {
    value.map(|value| match value {
        Value::Quantity(quantity) => format!("{:?}{}", quantity.comparator, quantity.number),
        other => other.to_string().to_lowercase(),
    })
}

pub(super) fn agree(one: &Fact, other: &Fact) -> bool {
    let is_timed = !matches!(one.kind, FactKind::Problem | FactKind::Allergy);
    let parts = |fact: &Fact| itertools::sorted(fact.components.iter().map(|part| amount(part.value.as_ref())));
    (!is_timed || one.time.zip(other.time).is_some_and(|(one, other)| same_moment(one, other)))
        && same_concept(&one.concept, &other.concept)
        && (one.status == other.status || progress(one.status).zip(progress(other.status)).is_some())
        && same_unit(one, other)
        && one.side == other.side
        && parts(one).eq(parts(other))
}

/// How far along one life a status is: a source that knows of the end has the later word. `None` for what never happened.
fn progress(status: Status) -> Option<u8> {
    match status {
        Status::Unknown => Some(0),
        Status::Active | Status::Preliminary => Some(1),
        Status::OnHold | Status::Completed => Some(2),
        Status::Stopped | Status::Resolved => Some(3),
        Status::Planned | Status::Cancelled | Status::NotDone | Status::Prohibited => None,
    }
}

fn same_unit(one: &Fact, other: &Fact) -> bool {
    let (Some(Value::Quantity(one)), Some(Value::Quantity(other))) = (&one.value, &other.value) else { return true };
    let spellings = |quantity: &Quantity| {
        [quantity.unit.to_lowercase(), quantity.ucum.as_ref().unwrap_or(&quantity.unit).to_lowercase()]
    };
    one.unit.is_empty() || other.unit.is_empty() || spellings(one).iter().any(|unit| spellings(other).contains(unit))
}

fn same_moment(one: ClinicalTime, other: ClinicalTime) -> bool {
    let minute = |time: ClinicalTime| ClinicalTime::new(time.start, Precision::Minute, None);
    (one.precision.min(other.precision) <= Precision::Day && one.day() == other.day())
        || minute(one) == minute(other)
        || one.instant() == other.instant()
}

fn same_concept(one: &Concept, other: &Concept) -> bool {
    let sent = || other.codings.iter().filter(|coding| coding.found == Found::Sent);
    let shares_code = one
        .codings
        .iter()
        .any(|own| own.found == Found::Sent && sent().any(|its| its.system == own.system && its.code == own.code));
    shares_code || (!one.label.is_empty() && one.label.eq_ignore_ascii_case(&other.label))
}

/// `passages` is in order of time. A paragraph stays with the first note that had it; a message is never a copy.
pub(super) fn join_passages(passages: Vec<Memory<Passage>>) -> (Vec<Memory<Passage>>, Repeats) {
    let mut joined: Vec<Memory<Passage>> = Vec::new();
    let (mut seen, mut repeats) = (FxHashMap::default(), Repeats::default());
    for passage in passages {
        let at = if passage.is_message {
            joined.len()
        } else {
            *seen.entry(passage.text.text.digest()).or_insert(joined.len())
        };
        match joined.get_mut(at) {
            None => joined.push(passage),
            // The same note, sent both as a document and as a report.
            Some(first) if first.time == passage.time && !first.sources.contains(&passage.sources[0]) => {
                first.sources.extend(passage.sources)
            }
            Some(first) if first.time != passage.time => repeats.entry(first.id).or_default().extend(passage.time),
            Some(_) => {}
        }
    }
    (joined, repeats)
}
