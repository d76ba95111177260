//! A label covers what belongs to its record: what happened in a restricted visit, the results of a restricted report,
//! and what was told of it in conversation.

use anamnesis_core::{DetailKind, Filed, Label, RecordId, Reference, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use super::secrets::{Hindsight, TOLD};
use crate::Directory;

pub(super) fn keys(filed: &Filed) -> Vec<String> {
    filed.aliases.iter().chain([&Reference::from(&filed.source)]).map(|name| name.key(&filed.feed)).collect()
}

fn linked<'a>(filed: &'a Filed, roles: &'a [Role]) -> impl Iterator<Item = String> {
    let links = filed.facts.iter().flat_map(|fact| &fact.links).filter(|link| roles.contains(&link.role));
    links.filter_map(|link| Some(link.target.as_ref()?.key(&filed.feed)))
}

pub(super) fn inherit(records: &mut [(RecordId, Filed)], directory: &Directory) -> Hindsight {
    let labelled = records.iter().filter(|(_, filed)| !filed.labels.is_empty() && filed.format != TOLD);
    let listed = directory.last_labelled();
    let last_labelled = labelled.map(|(_, filed)| filed.recorded).max().max(listed);
    if listed.is_some() {
        for (_, filed) in records.iter_mut() {
            let labels: Vec<_> = linked(filed, &[Role::Drug]).flat_map(|key| directory.labels(&key).to_vec()).collect();
            add(filed, labels);
        }
    }
    while pass_on(records) {}
    let Some(until) = last_labelled.filter(|_| records.iter().any(|(_, filed)| filed.format == TOLD)) else {
        return Hindsight::default();
    };
    let hindsight = Hindsight::of(records.iter().map(|(_, filed)| filed), directory, until);
    for (_, filed) in records.iter_mut() {
        add(filed, hindsight.labels_of(filed));
    }
    hindsight
}

/// One step down the links. False once nothing changes.
fn pass_on(records: &mut [(RecordId, Filed)]) -> bool {
    let (mut of_wholes, mut for_members) =
        (FxHashMap::<_, Vec<Label>>::default(), FxHashMap::<_, Vec<Label>>::default());
    for (_, filed) in records.iter().filter(|(_, filed)| !filed.labels.is_empty() && filed.person.is_none()) {
        of_wholes.insert(Reference::from(&filed.source).key(&filed.feed), filed.labels.clone());
        // An alias may name a whole document, of which only this entry is labelled.
        let own_aliases = filed.aliases.iter().filter(|_| filed.source.kind() == "Encounter");
        of_wholes.extend(own_aliases.map(|alias| (alias.key(&filed.feed), filed.labels.clone())));
        linked(filed, &[Role::Member])
            .for_each(|member| for_members.entry(member).or_default().extend(filed.labels.clone()));
    }
    let mut has_changed = false;
    for (_, filed) in records.iter_mut().filter(|_| !of_wholes.is_empty()) {
        let threads = filed.passages.iter().filter_map(|passage| Some(passage.thread.as_ref()?.key(&filed.feed)));
        let wholes = linked(filed, &[Role::Encounter, Role::PartOf, Role::DerivedFrom, Role::Order]).chain(threads);
        let from_reports = keys(filed).into_iter().filter_map(|key| for_members.get(&key));
        let labels = wholes.filter_map(|key| of_wholes.get(&key)).chain(from_reports).flatten().cloned().collect();
        has_changed |= add(filed, labels);
    }
    has_changed
}

fn add(filed: &mut Filed, labels: Vec<Label>) -> bool {
    let before = filed.labels.len();
    for label in labels {
        if !filed.labels.contains(&label) {
            filed.labels.push(label);
        }
    }
    filed.labels.len() > before
}

/// An order stays in sight when its reason does not, since a missing drug is a danger of its own.
pub(super) fn drop_hidden_reasons(records: &mut [(RecordId, Filed)], sees: impl Fn(&Filed) -> bool) {
    let hidden: FxHashSet<String> =
        records.iter().filter(|(_, filed)| !sees(filed)).flat_map(|(_, filed)| keys(filed)).collect();
    for (_, Filed { feed, facts, .. }) in records.iter_mut().filter(|_| !hidden.is_empty()) {
        for fact in facts {
            let before = fact.links.len();
            fact.links.retain(|link| {
                link.role != Role::Reason
                    || link.target.as_ref().is_none_or(|target| !hidden.contains(&target.key(feed)))
            });
            if fact.links.len() < before {
                fact.details.retain(|detail| detail.kind != DetailKind::Reason);
            }
        }
    }
}
