//! An allergy that is listed again by its name alone keeps its reaction and severity.

use anamnesis_core::{DetailKind, FactKind, Filed, Part};
use itertools::Itertools;

use super::lives::{self, Stored};

pub(super) fn is_allergy(filed: &Filed) -> bool {
    lives::is_message(filed, "AllergyIntolerance")
}

/// Completes each message from the one before it.
pub(super) fn complete(records: &mut [Stored], displaced: &mut [Stored]) {
    for life in lives::of(records.iter_mut().chain(displaced).filter(|(_, filed)| is_allergy(filed))) {
        life.into_iter().map(|(_, message)| message).reduce(|old, new| {
            keep(old, new, false);
            new
        });
    }
}

/// Gives `new` the details of `old` that it is silent on. What another chart knew is kept even beside its own.
pub(super) fn keep(old: &Filed, Filed { facts, effect, .. }: &mut Filed, is_other_chart: bool) {
    let ([old], [new]) = (&old.facts[..], &mut facts[..]) else { return };
    if new.kind != FactKind::Allergy {
        return;
    }
    let stays =
        |kind: DetailKind| (is_other_chart || new.details(kind).next().is_none()) && !effect.clears(Part::Detail(kind));
    let kept = old.details.iter().filter(|detail| stays(detail.kind) && !new.details.contains(detail));
    new.details.extend(kept.cloned().collect_vec());
    new.time = new.time.or(old.time);
}
