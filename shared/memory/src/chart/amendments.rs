//! A message may tell only what changed: a discharge without the admission time, a stop without the drug. It is filed
//! beside the record that it amends, and the two are joined here, so that their order of arrival cannot matter.

use anamnesis_core::{DetailKind, FactKind, Filed, RecordId, SourceId, Standing, Status};
use rustc_hash::{FxHashMap, FxHashSet};

/// No FHIR id has a tilde.
const AMENDED: &str = "~amended";
const HELD: &str = "~held";

/// The id of the amendment to a record. A hold or a release has its own, so that it cannot take the place of a stop.
pub fn amendment_of(record: &SourceId, is_hold: bool) -> SourceId {
    SourceId(format!("{record}{}", if is_hold { HELD } else { AMENDED }))
}

/// The id of the record that this one amends, or else its own.
pub(super) fn amended_id(record: &SourceId) -> &str {
    [AMENDED, HELD].into_iter().find_map(|suffix| record.0.strip_suffix(suffix)).unwrap_or(&record.0)
}

pub(super) fn join(records: &mut Vec<(RecordId, Filed)>) {
    [AMENDED, HELD].into_iter().for_each(|suffix| join_by(records, suffix));
}

fn join_by(records: &mut Vec<(RecordId, Filed)>, suffix: &str) {
    let amended = |at: usize| Some(((&records[at].1.feed, records[at].1.source.0.strip_suffix(suffix)?), at));
    let mut amendments: FxHashMap<_, _> = (0..records.len()).filter_map(amended).collect();
    if amendments.is_empty() {
        return;
    }
    let paired = |at: usize| {
        let Filed { feed, source, .. } = &records[at].1;
        let whole = source.0.strip_suffix(AMENDED).filter(|_| suffix == HELD);
        Some((at, amendments.remove(&(feed, whole.unwrap_or(&source.0)))?))
    };
    let pairs: Vec<_> = (0..records.len()).filter_map(paired).collect();
    let mut dropped: FxHashSet<_> = amendments.into_values().filter(|at| names_nothing(&records[*at].1)).collect();
    for (first, second) in pairs {
        let Ok([(_, earlier), (_, amendment)]) = records.get_disjoint_mut([first, second]) else { continue };
        dropped.insert(if apply(earlier, amendment) { first } else { second });
    }
    let mut positions = 0..;
    records.retain(|_| positions.next().is_some_and(|at| !dropped.contains(&at)));
}

fn names_nothing(amendment: &Filed) -> bool {
    amendment.facts.iter().all(|fact| fact.kind == FactKind::DrugOrder && fact.concept.label.is_empty())
}

/// True if the amendment now holds the whole.
fn apply(earlier: &mut Filed, amendment: &mut Filed) -> bool {
    if earlier.version.standing == Standing::Withdrawn || earlier.version.compare(&amendment.version).is_gt() {
        return false;
    }
    let is_bare = names_nothing(amendment);
    earlier
        .labels
        .extend(amendment.labels.iter().filter(|label| !earlier.labels.contains(label)).cloned().collect::<Vec<_>>());
    amendment.labels.clone_from(&earlier.labels);
    let ([old], [new]) = (&mut earlier.facts[..], &mut amendment.facts[..]) else { return false };
    let is_open = |status| matches!(status, Status::Active | Status::OnHold);
    if is_bare && is_open(new.status) && !is_open(old.status) {
        return false;
    }
    if is_bare {
        (old.status, old.end) = (new.status, new.end.or(old.end.filter(|_| is_open(new.status))));
        old.details.extend(new.details.drain(..).filter(|detail| detail.kind == DetailKind::StatusReason));
    } else if old.time.is_some() {
        (new.time, new.documented) = (old.time, old.documented);
    }
    !is_bare
}
