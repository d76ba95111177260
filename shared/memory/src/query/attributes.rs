//! Narrowing a selection by route, specimen, reason and the like.

use anamnesis_core::{Concept, DetailKind, Role, Side, Subject};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::catalog::specimen_of;
use super::{Executor, Row, Selected, Selection, Topic, markers, synonyms, words};

impl<'a> Executor<'a> {
    pub(super) fn filter_by_attributes(&self, selected: &mut Selected<'a>, selection: &Selection) {
        let (drugs, terms) = (&self.ontology.drugs, &self.ontology.terms);
        if let Some(route) = &selection.route {
            let (key, known) = (words::key(route), drugs.route(route));
            // The site's own code means that code alone; "intravenous" means every kind of it.
            let is_sites = self.catalog.routes.contains(&key);
            let is_within = |label: &str| known.zip(drugs.route(label)).is_some_and(|(asked, own)| own.within(asked));
            let is_meant = |label: &str| if is_sites { words::key(label) == key } else { is_within(label) };

            let mut by_route = once_per_label(is_meant);
            let implies = |label: &str| {
                known
                    .zip(anamnesis_ontology::drugs::Route::implied_by(label))
                    .is_some_and(|(asked, own)| own.within(asked))
            };
            let mut by_name = once_per_label(implies);
            selected
                .rows
                .retain(|&row| self.route(row).map_or_else(|| !is_sites && by_name(row.label()), &mut by_route));
        }
        if let Some(specimen) = &selection.specimen {
            let key = words::key(specimen);
            let is_sites = self.catalog.specimens.contains(&key);
            let mut is_meant =
                once_per_label(|label| if is_sites { words::key(label) == key } else { has_words(label, &key) });
            selected.rows.retain(|&row| is_meant(self.specimen(row).unwrap_or(self.test_of(row).label())));
        }
        if let Some(organism) = &selection.organism {
            let mut is_meant = once_per_label(|label| has_words(label, &words::key(organism)));
            selected.rows.retain(|&row| self.tested_organism(row).is_some_and(&mut is_meant));
        }
        if let Some(source) = &selection.admitted_from {
            let key = words::key(source);
            selected
                .rows
                .retain(|row| row.fact.details(DetailKind::AdmitSource).any(|from| has_words(&from.label, &key)));
        }
        if let Some(reason) = &selection.reason {
            let (set, key) = (terms.lookup(reason), words::key(reason));
            let mut known = FxHashMap::default();
            let mut is_meant = |concept: &'a Concept| {
                *known.entry(concept).or_insert_with(|| {
                    set.as_ref().map_or_else(|| has_words(&concept.label, &key), |set| terms.covers(set, concept))
                })
            };
            selected.rows.retain(|&row| self.reasons(row).any(&mut is_meant));
        }
        if let Some(relative) = &selection.relative {
            let is_meant = |own: &str| has_words(own, &words::key(relative));
            selected.rows.retain(|row| matches!(&row.fact.subject, Subject::Relative(own) if is_meant(own)));
        }
        if let Some(side) = selection.side {
            selected.rows.retain(|row| side_of(*row).is_some_and(|own| own == side || own == Side::Both));
        }
    }

    /// The organism of a susceptibility: the record above it, what that found, or the name that came with it.
    pub fn tested_organism(&self, row: Row<'a>) -> Option<&'a str> {
        let named = || row.fact.body.links(Role::DerivedFrom).find_map(|link| link.name.as_deref());
        let Some(above) = self.above(row) else { return named() };
        Some(if let [found] = self.organisms(above)[..] { found } else { above.label() })
    }

    /// A dose that does not state its route went by that of its order.
    pub fn route(&self, row: Row<'a>) -> Option<&'a str> {
        let mut own_then_order = std::iter::once(row.position()).chain(self.chart.linked(row.position(), Role::Order));
        own_then_order.find_map(|at| Some(self.chart.facts[at].dosage.as_ref()?.route.as_ref()?.label.as_str()))
    }

    fn test_of(&self, row: Row<'a>) -> Row<'a> {
        let upwards = std::iter::successors(Some(row), |row| self.above(*row).filter(|_| !row.is(Topic::Microbiology)));
        upwards.take(3).last().unwrap_or(row)
    }

    pub fn specimen(&self, row: Row<'a>) -> Option<&'a str> {
        specimen_of(self.chart, row.position()).or_else(|| specimen_of(self.chart, self.test_of(row).position()))
    }

    pub(super) fn reasons(&self, row: Row<'a>) -> impl Iterator<Item = &'a Concept> + use<'a> {
        let chart = self.chart;
        let linked = chart.linked(row.position(), Role::Reason).map(|reason| &chart.facts[reason].concept);
        row.fact.body.details(DetailKind::Reason).chain(linked)
    }
}

/// As it was read from a note, or by the label, or else by the body sites.
fn side_of(row: Row) -> Option<Side> {
    let named = |key: &str| match ["side both", "side left", "side right"].map(|side| markers::in_key(side, key)) {
        [true, ..] | [_, true, true] => Some(Side::Both),
        [_, true, _] => Some(Side::Left),
        [.., is_right] => is_right.then_some(Side::Right),
    };
    let sites = || row.fact.details(DetailKind::Site).flat_map(Concept::names).map(words::key).join(" ");
    row.fact.side.or_else(|| named(&row.group.key)).or_else(|| named(&sites()))
}

/// Remembers a test's verdict on each label.
pub(super) fn once_per_label<'a>(test: impl Fn(&str) -> bool) -> impl FnMut(&'a str) -> bool {
    let mut known = FxHashMap::default();
    move |label| *known.entry(label).or_insert_with(|| test(label))
}

fn has_words(label: &str, key: &str) -> bool {
    let label = words::key(label);
    synonyms::wordings(key)
        .any(|wording| wording.phrase().split(' ').all(|word| words::holds(&label, word)) && wording.allows(&label))
}
