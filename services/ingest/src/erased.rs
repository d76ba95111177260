//! Knowing an erased patient again, by the keyed hashes that stay behind.

use anamnesis_core::{PatientId, Person, Reference, Result, SourceId};
use anamnesis_memory::handles;
use anamnesis_store::{Pending, PendingState, Tombstones, Transaction};
use itertools::Itertools;

/// Shorter words are as likely results as record numbers.
const SHORTEST_NUMBER: usize = 4;
/// A record names its patient near its start.
const MOST_WORDS: usize = 2000;

/// The erased patient whose record number this person has, from any authority, with their name or birth date.
pub(crate) fn recognise(transaction: &mut Transaction<'_>, person: &Person) -> Result<Option<PatientId>> {
    Ok(transaction.find_patients(&Tombstones::of(person).with_number)?.concat().first().copied())
}

/// Whether someone new has been given the id or the record number of `erased`.
pub(crate) fn is_another(transaction: &mut Transaction<'_>, person: &Person, erased: PatientId) -> Result<bool> {
    let Tombstones { with_number, without_number } = Tombstones::of(person);
    let can_tell = !without_number.is_empty();
    Ok(can_tell && !transaction.find_patients(&[with_number, without_number].concat())?.concat().contains(&erased))
}

/// Leaves out the unreadable records that name an erased patient, so that their text is not kept.
pub(crate) fn without_theirs(transaction: &mut Transaction<'_>, parked: Vec<Pending>) -> Result<Vec<Pending>> {
    if !parked.iter().any(|pending| pending.state == PendingState::Rejected) || !transaction.may_have_erased()? {
        return Ok(parked);
    }
    let others = parked.into_iter().map(|pending| Ok((!names_erased(transaction, &pending)?).then_some(pending)));
    others.flatten_ok().collect()
}

fn names_erased(transaction: &mut Transaction<'_>, pending: &Pending) -> Result<bool> {
    let Some(original) = &pending.original else { return Ok(false) };
    let words = original.text.split(|c: char| !c.is_alphanumeric() && !"-_./:".contains(c));
    let handles =
        words.filter(|word| word.len() >= SHORTEST_NUMBER).unique().take(MOST_WORDS).flat_map(|word| {
            [Reference::from(&SourceId(word.into())).key(&pending.feed), handles::record_number(word)]
        });
    let named = transaction.find_patients(&handles.collect_vec())?.concat();
    let charts: Vec<_> = named.into_iter().unique().map(|id| transaction.surviving(id)).try_collect()?;
    Ok(!charts.is_empty() && charts.iter().all(Option::is_none))
}
