//! A record that takes the place of others which have another id: a replaced note, a list sent again, a corrected result.

use anamnesis_core::{Event, Fact, FactKind, Feed, Filed, Part, Reach, Reference, Role, Standing};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::scoped;
use super::consolidate::{agree, amount};
use super::lives::{self, Stored};

/// Puts back the notes that addenda were sent over, under the notes' own numbers.
pub(super) fn restore_notes(records: &mut Vec<Stored>, displaced: &mut Vec<Stored>) {
    let is_addendum = |filed: &Filed| filed.effect.event == Some(Event::Addendum);
    let notes = displaced.extract_if(.., |(_, filed)| lives::is_message(filed, "DocumentReference"));
    let mut earlier = notes.into_group_map_by(|(_, filed)| (filed.feed.clone(), filed.source.clone()));
    let mut restored = Vec::new();
    for (_, addendum) in records.iter().filter(|(_, filed)| is_addendum(filed)) {
        let versions = earlier.remove(&(addendum.feed.clone(), addendum.source.clone())).unwrap_or_default();
        for (id, mut version) in versions.into_iter().sorted_by_key(|(_, filed)| lives::sequence(filed)).rev() {
            let is_whole = !is_addendum(&version);
            // A draft of an addendum has been overtaken by its final text.
            if is_whole || version.version.standing != Standing::Preliminary {
                version.restrict(addendum.restrictions());
                version.aliases.clone_from(&addendum.aliases);
                version.effect.names.clone_from(&addendum.effect.names);
                restored.push((id, version));
            }
            if is_whole {
                break;
            }
        }
    }
    records.extend(restored);
}

fn targets(filed: &Filed) -> impl Iterator<Item = (Reach, &Reference)> {
    let replaced = filed.replaces.iter().map(|name| (Reach::Replaces, name));
    replaced.chain(filed.effect.targets.iter().map(|(reach, name)| (*reach, name)))
}

fn is_older(one: &Filed, other: &Filed) -> bool {
    one.version.updated.zip(other.version.updated).is_some_and(|(one, other)| one.instant() < other.instant())
}

/// The records that share a name.
#[derive(Default)]
struct Named {
    records: Vec<usize>,
    /// How many of `records` have gone. They are in order of time, and each successor starts where the last one stopped.
    passed: usize,
}

/// Each record that another reaches, with that other and how.
fn reached(records: &[Stored], displaced: &[Stored]) -> Vec<(usize, usize, Reach)> {
    let mut named: FxHashMap<_, Named> = FxHashMap::default();
    let mut successors = Vec::new();
    for (at, (_, filed)) in records.iter().enumerate().filter(|(_, (_, filed))| targets(filed).next().is_some()) {
        named.extend(targets(filed).map(|(_, name)| (scoped(&filed.feed, name), Named::default())));
        successors.push(at);
    }
    if successors.is_empty() {
        return Vec::new();
    }
    let own = records.iter().map(|(_, filed)| Reference::from(&filed.source)).collect_vec();
    let names = |at: usize| records[at].1.aliases.iter().chain(&records[at].1.effect.names).chain([&own[at]]);
    let written = |at: &usize| records[*at].1.version.updated.map(|time| time.instant());
    for (at, (_, filed)) in records.iter().enumerate() {
        for name in names(at) {
            named.get_mut(&scoped(&filed.feed, name)).into_iter().for_each(|all| all.records.push(at));
        }
    }
    for all in named.values_mut() {
        all.records.dedup();
        all.records.sort_by_key(written);
    }
    successors.sort_by_key(written);
    let has_past: FxHashSet<_> = displaced.iter().map(|(_, filed)| (&filed.feed, &filed.source)).collect();
    let withdraws = |at: &usize| targets(&records[*at].1).any(|(reach, _)| reach == Reach::WithdrawsMembers);
    let claimed = if successors.iter().any(withdraws) { members(records) } else { FxHashSet::default() };

    let (mut found, mut gone) = (Vec::new(), FxHashSet::default());
    for at in successors {
        let (filed, before) = (&records[at].1, found.len());
        let mut suspects = Vec::new();
        for (reach, name) in targets(filed) {
            let Some(all) = named.get_mut(&scoped(&filed.feed, name)) else { continue };
            let rest = all.records[all.passed..].iter().copied();
            let is_earlier = |old: &Filed| old.version.standing == Standing::Preliminary || is_older(old, filed);
            let older = rest.clone().take_while(|old| is_earlier(&records[*old].1));
            let hit = match reach {
                Reach::Replaces if names(at).contains(name) => continue,
                Reach::Replaces => rest.collect_vec(),
                Reach::ReplacesOlder => older.collect(),
                Reach::CorrectsSole => {
                    suspects.extend(older.filter(|old| *old != at && !gone.contains(old)).take(2));
                    continue;
                }
                Reach::WithdrawsMembers => {
                    let is_claimed = |old: usize| names(old).any(|name| claimed.contains(&scoped(&filed.feed, name)));
                    rest.filter(|old| !is_claimed(*old) && !is_older(filed, &records[*old].1)).collect()
                }
                Reach::AddsTo => {
                    found.extend(all.records.iter().map(|old| (*old, at, reach)));
                    continue;
                }
                Reach::Absorbs => continue,
            };
            all.passed += if reach == Reach::WithdrawsMembers { 0 } else { hit.len() };
            let hit = hit.into_iter().filter(|old| *old != at).collect_vec();
            gone.extend(hit.iter().copied());
            found.extend(hit.into_iter().map(|old| (old, at, reach)));
        }
        let has_corrected = found.len() > before || has_past.contains(&(&filed.feed, &filed.source));
        if let ([old], false) = (&suspects[..], has_corrected) {
            gone.insert(*old);
            found.push((*old, at, Reach::CorrectsSole));
        }
    }
    found
}

fn members(records: &[Stored]) -> FxHashSet<(Option<&Feed>, &Reference)> {
    let links = records.iter().flat_map(|(_, filed)| {
        let links = filed.facts.iter().flat_map(|fact| fact.links(Role::Member));
        links.filter_map(|link| Some(scoped(&filed.feed, link.target.as_ref()?)))
    });
    links.collect()
}

/// Hands on what a successor leaves unsaid, and marks what it succeeds, for [`drop_replaced`] to take out once its labels
/// have been inherited.
pub(super) fn succeed(records: &mut [Stored], displaced: &[Stored]) -> FxHashSet<usize> {
    let found = reached(records, displaced);
    // One entry of a list says nothing of the others.
    let is_same_thing = |(old, new, reach): &&(usize, usize, Reach)| {
        *reach != Reach::ReplacesOlder || topics(&records[*old].1).eq(topics(&records[*new].1))
    };
    let same = found.iter().filter(is_same_thing).collect_vec();
    hand_on_labels(records, same.iter().map(|(old, new, _)| (*old, *new)).collect());
    for (old, new, _) in same.into_iter().filter(|(.., reach)| *reach == Reach::ReplacesOlder) {
        if let Ok([(_, old), (_, new)]) = records.get_disjoint_mut([*old, *new])
            && let ([old], [new]) = (&old.facts[..], &mut new.facts[..])
        {
            new.time = new.time.or(old.time);
        }
    }
    let replaced = found.iter().filter(|(.., reach)| *reach != Reach::AddsTo);
    let corrected = replaced.clone().map(|(old, new, _)| (&records[*old].1, &records[*new].1));
    let copies = stale_copies(records, corrected.chain(corrected_in_place(records, displaced)));
    replaced.map(|(old, ..)| *old).chain(copies).collect()
}

/// From the first of each pair to the second, and among the copies of a diagnosis that one visit lists several times.
fn hand_on_labels(records: &mut [Stored], mut pairs: Vec<(usize, usize)>) {
    let diagnoses = (0..records.len()).filter(|at| lives::is_message(&records[*at].1, "Condition"));
    let copies = diagnoses.into_group_map_by(|at| (&records[*at].1.feed, records[*at].1.source.0.split('-').next()));
    pairs.extend(copies.values().flat_map(|all| all[1..].iter().flat_map(|copy| [(*copy, all[0]), (all[0], *copy)])));
    pairs.retain(|(_, new)| records[*new].1.is_message() || records[*new].1.labels.is_empty());
    let successors = pairs.into_iter().into_group_map();
    let mut labelled = successors.keys().copied().filter(|old| !records[*old].1.labels.is_empty()).collect_vec();
    while let Some(old) = labelled.pop() {
        for at in successors.get(&old).into_iter().flatten() {
            let Ok([(_, old), (_, new)]) = records.get_disjoint_mut([old, *at]) else { continue };
            let before = new.restrictions();
            if new.is_message() {
                new.keep_restrictions(old);
            } else if !new.effect.clears(Part::Labels) {
                new.restrict(old.restrictions());
            }
            labelled.extend((new.restrictions() != before).then_some(*at));
        }
    }
}

fn topics(filed: &Filed) -> impl Iterator<Item = &str> {
    filed.facts.iter().map(|fact| fact.concept.label.as_str())
}

fn corrected_in_place<'a>(
    records: &'a [Stored],
    displaced: &'a [Stored],
) -> impl Iterator<Item = (&'a Filed, &'a Filed)> {
    let corrections = records.iter().map(|(_, filed)| filed).filter(|new| new.version.standing == Standing::Corrected);
    let corrections: FxHashMap<_, _> = corrections.map(|new| ((&new.feed, &new.source), new)).collect();
    displaced.iter().filter_map(move |(_, old)| Some((old, *corrections.get(&(&old.feed, &old.source))?)))
}

fn result_in(filed: &Filed) -> Option<&Fact> {
    let fact = filed.facts.first()?;
    let has_value = fact.value.is_some() || !fact.components.is_empty();
    (fact.kind == FactKind::Result && fact.origin.quote().is_none() && has_value).then_some(fact)
}

/// The same result from two feeds is one fact, so a correction from one of them is a correction of both.
fn stale_copies<'a>(records: &[Stored], corrected: impl Iterator<Item = (&'a Filed, &'a Filed)>) -> Vec<usize> {
    let said = |fact: &Fact| amount(fact.value.as_ref());
    let changed = corrected.filter(|(_, new)| new.version.standing == Standing::Corrected).filter_map(|(old, new)| {
        let (wrong, right) = (result_in(old)?, result_in(new)?);
        (said(wrong) != said(right) || !agree(wrong, &Fact { status: wrong.status, ..right.clone() }))
            .then(|| (said(wrong), (old, wrong)))
    });
    let wrong = changed.into_group_map();
    let is_stale = |at: &usize| {
        let copy = &records[*at].1;
        let Some(fact) = result_in(copy).filter(|_| copy.version.standing < Standing::Corrected) else { return false };
        let is_copy_of = |(old, wrong): &(&Filed, &Fact)| {
            (&old.feed, &old.format) != (&copy.feed, &copy.format) && agree(wrong, fact)
        };
        wrong.get(&said(fact)).is_some_and(|alike| alike.iter().any(is_copy_of))
    };
    (0..records.len()).filter(|at| !wrong.is_empty() && is_stale(at)).collect()
}

/// A record goes only when its successor is here, whatever its own status says.
pub(super) fn drop_replaced(records: &mut Vec<Stored>, replaced: &FxHashSet<usize>) {
    let mut positions = 0..;
    records.retain(|_| positions.next().is_some_and(|at| !replaced.contains(&at)));
}
