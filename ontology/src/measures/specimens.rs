//! What was sampled. A test's name without a specimen means blood, so a result from anything else is marked.

use std::sync::LazyLock;

use anamnesis_core::{Coding, Concept, Found, system};

use super::catalog::word_list;
use super::{CATALOG, Kind, Measure};
use crate::drugs::phrases::Phrases;
use crate::drugs::table::{list, rows};

pub const BLOOD: &str = "blood";
const SYSTEM: &str = "urn:anamnesis:specimen";
const UNSPECIFIED: &str = "body fluid";

static WORDS: LazyLock<Phrases<&str>> = LazyLock::new(|| {
    let mut known = Phrases::default();
    for [specimen, words] in rows(include_str!("../../data/measures/specimens.tsv")) {
        list(words).for_each(|word| _ = known.entry(word).or_insert(specimen));
    }
    known
});

/// The specimen that the name of a specimen, panel or test tells of. `None` where it names blood and another.
pub fn named(text: &str) -> Option<&'static str> {
    let found = WORDS.scan(text).into_iter().map(|(_, specimen)| *specimen).filter(|specimen| *specimen != "none");
    let (blood, others): (Vec<_>, Vec<_>) = found.partition(|specimen| *specimen == BLOOD);
    let other = others.into_iter().min_by_key(|specimen| *specimen == UNSPECIFIED);
    blood.first().copied().xor(other)
}

/// The coding that makes a result another test than its label alone would. A test's own code or name outranks the specimen.
pub fn mark(test: &Concept, specimen: &str) -> Option<Coding> {
    if specimen == BLOOD || test.codes(system::LOINC).any(|code| CATALOG.coded(code).is_some()) {
        return None;
    }
    let changes_test = match CATALOG.by_names(test) {
        Some(measure) => is_of_blood(measure) && test.names().all(|name| named(name).is_none()),
        None => measured_in(test, specimen).is_some(),
    };
    changes_test.then(|| Coding { found: Found::Mapped, ..Coding::sent(SYSTEM, specimen, None) })
}

/// The specimen that [`mark`] gave it.
pub fn of(test: &Concept) -> Option<&str> {
    test.codes(SYSTEM).next()
}

/// "Creatinine (urine)".
pub fn label(test: &Concept) -> String {
    of(test).map_or_else(|| test.label.clone(), |specimen| format!("{} ({specimen})", test.label))
}

pub(super) fn measured_in(test: &Concept, specimen: &str) -> Option<&'static Measure> {
    let mut names = test.names().chain(CATALOG.by_names(test).map(|measure| measure.name));
    names.find_map(|name| CATALOG.labelled(&format!("{specimen} {name}")))
}

fn is_of_blood(measure: &Measure) -> bool {
    matches!(measure.kind, Kind::Lab | Kind::Family)
        && named(measure.name).is_none_or(|specimen| specimen == BLOOD)
        && word_list("of any specimen").all(|name| name != measure.name)
}
