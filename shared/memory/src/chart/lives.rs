//! The messages about one visit, order or note, in the order in which they were written.

use anamnesis_core::{Event, Filed, RecordId};
use itertools::Itertools;

use super::amendments::amended_id;

pub(super) type Stored = (RecordId, Filed);

/// Whether it is an HL7 message about a record of this type.
pub(super) fn is_message(filed: &Filed, kind: &str) -> bool {
    filed.is_message() && filed.source.kind() == kind
}

/// By the source's time, then by arrival. An order begins before anything else of that minute can happen to it.
pub(super) fn sequence(filed: &Filed) -> impl Ord + use<> {
    let begins_order = filed.effect.event == Some(Event::Begin) && filed.source.kind() == "MedicationRequest";
    (filed.version.updated.map(|time| time.instant()), !begins_order, filed.recorded)
}

/// Groups versions and amendments by the record that they are of, the oldest first.
pub(super) fn of<T: std::borrow::Borrow<Stored>>(messages: impl Iterator<Item = T>) -> Vec<Vec<T>> {
    let record = |message: &T| {
        let (_, filed) = message.borrow();
        (filed.feed.clone(), amended_id(&filed.source).to_owned())
    };
    let sorted = messages.sorted_by_cached_key(|message| (record(message), sequence(&message.borrow().1)));
    sorted.chunk_by(record).into_iter().map(|(_, life)| life.collect()).collect()
}

/// The labels that hold in the end cover every message, since one that is silent lifts nothing.
pub(super) fn share_labels<T: std::borrow::BorrowMut<Stored>>(life: &mut [T]) {
    for at in 1..life.len() {
        let (earlier, later) = life.split_at_mut(at);
        later[0].borrow_mut().1.keep_restrictions(&earlier[at - 1].borrow().1);
    }
    let last = life.last().map(|last| last.borrow().1.restrictions()).unwrap_or_default();
    life.iter_mut().for_each(|message| message.borrow_mut().1.restrict(last.clone()));
}
