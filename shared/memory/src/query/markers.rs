//! The words by which sources mark what a record is, from `markers.tsv`.

use std::sync::LazyLock;

use anamnesis_core::{Concept, DetailKind, Fact, Value};
use rustc_hash::FxHashMap;

use super::words;

static MARKERS: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    words::rows(include_str!("markers.tsv")).map(|row| (row[0], row[1].split(", ").collect())).collect()
});

pub(crate) fn phrases(marker: &str) -> &'static [&'static str] {
    &MARKERS[marker]
}

pub(super) fn in_key(marker: &str, key: &str) -> bool {
    phrases(marker).iter().any(|phrase| words::holds(key, phrase))
}

pub(crate) fn in_text(marker: &str, text: &str) -> bool {
    in_key(marker, &words::key(text))
}

/// Whether the concept's label, or one of its codes, is wholly one of the marker's phrases.
pub(crate) fn is(marker: &str, concept: &Concept) -> bool {
    let codes = concept.codings.iter().map(|coding| coding.code.as_str());
    let mut names = codes.chain([concept.label.as_str()]);
    names.any(|name| phrases(marker).iter().any(|phrase| phrase.eq_ignore_ascii_case(name.trim())))
}

/// Whether a result has the marker as its flag, or in place of a value.
pub(super) fn flags(marker: &str, result: &Fact) -> bool {
    let is_value = match &result.value {
        Some(Value::Concept(concept)) => is(marker, concept),
        Some(Value::Text(text)) => phrases(marker).iter().any(|phrase| phrase.eq_ignore_ascii_case(text.trim())),
        _ => false,
    };
    is_value || result.details(DetailKind::Interpretation).any(|flag| is(marker, flag))
}
