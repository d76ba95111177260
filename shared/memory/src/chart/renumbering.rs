//! Outside FHIR a record's id is made from its patient's record number, so after a merge or a new number the same order,
//! visit or note comes under another id. They are made one here and not in the store, which leaves an unmerge nothing to undo.

use anamnesis_core::{Digest, Feed, Reference};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::allergies;
use super::amendments::amended_id;
use super::lives::{self, Stored};

/// Gives the records that share a key one id, and moves those that then lose to a later version into `displaced`.
pub(super) fn unite(records: &mut Vec<Stored>, displaced: &mut Vec<Stored>) {
    let shared = shared_ids(records);
    if shared.is_empty() {
        return;
    }
    let rename = |(_, filed): &mut Stored| {
        let own = amended_id(&filed.source).to_owned();
        let Some(ids) = shared.get(&(filed.feed.clone(), own.clone())) else { return false };
        filed.aliases.extend(ids.iter().cloned().map(Reference::Id));
        filed.source.0.replace_range(..own.len(), &ids[0]);
        true
    };
    displaced.iter_mut().for_each(|version| _ = rename(version));
    let rivals = records.extract_if(.., rename).collect_vec();
    for mut life in lives::of(rivals.into_iter()) {
        lives::share_labels(&mut life);
        life.sort_by_key(|(_, filed)| filed.recorded);
        let mut current = Vec::<Stored>::new();
        for mut version in life {
            let Some(known) = current.iter_mut().find(|(_, known)| known.source == version.1.source) else {
                current.push(version);
                continue;
            };
            if version.1.version.compare(&known.1.version).is_ge() {
                std::mem::swap(known, &mut version);
            }
            allergies::keep(&version.1, &mut known.1, true);
            displaced.push(version);
        }
        records.extend(current);
    }
}

/// For each id that has a key in common with another, all the ids of that key in order.
fn shared_ids(records: &[Stored]) -> FxHashMap<(Feed, String), Vec<String>> {
    let (mut first, mut several) = (FxHashMap::<(&Feed, Digest), &str>::default(), FxHashMap::<_, Vec<_>>::default());
    for (_, filed) in records {
        let Some(key) = filed.effect.key else { continue };
        let id = amended_id(&filed.source);
        let known = *first.entry((&filed.feed, key)).or_insert(id);
        if known != id {
            several.entry((&filed.feed, key)).or_default().extend([known, id]);
        }
    }
    let mut shared = FxHashMap::default();
    for ((feed, _), ids) in several {
        let ids = ids.into_iter().sorted().dedup().map(String::from).collect_vec();
        shared.extend(ids.iter().map(|id| ((feed.clone(), id.clone()), ids.clone())));
    }
    shared
}
