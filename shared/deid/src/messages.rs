//! Pieces of HL7, FHIR or CDA that someone pasted into a text. There a value's position says what it is.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::pattern::{Pattern, has_digit};
use crate::{Kind, Span};

/// An HL7 v2 data type, as `data/segments.tsv` names it.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Field {
    Address,
    Clinician,
    Employer,
    Name,
    Number,
    Phone,
}

static FIELDS: LazyLock<Vec<(&str, usize, Field)>> = LazyLock::new(|| {
    let read = |row: &'static str| {
        let [segment, position, field] = row.split('\t').collect::<Vec<_>>()[..] else { return None };
        Some((segment, position.parse().ok()?, serde_json::from_value(field.into()).ok()?))
    };
    let rows = include_str!("../data/segments.tsv").lines().filter(|line| !line.starts_with('#'));
    rows.map(|row| read(row).expect("segments.tsv is well formed")).collect()
});

static SEGMENT: Pattern = Pattern::new(r"(?-i)\b[A-Z][A-Z0-9]{2}\|(?u:[^\r\n])*");

static NAME_PART: Pattern = Pattern::new(
    r#"(?: "(?:family|given)"\s*:\s*\[?\s*" | <(?:family|given)> | \b(?:first|last|middle|sur)_?name"?\ ?[=:]\ ?"? )
    (?P<it>(?u:[-'A-Za-zÀ-ɏ])+)"#,
);

pub(crate) fn find(text: &str, spans: &mut Vec<Span>) {
    spans.extend(NAME_PART.find(text).map(|bytes| Span::new(bytes, Kind::Name)));
    if !text.contains('|') {
        return;
    }
    for bytes in SEGMENT.find(text) {
        let segment = &text[bytes.clone()];
        let fields: Vec<_> = pieces(bytes.start, segment, '|').collect();
        for &(_, position, field) in FIELDS.iter().filter(|(name, ..)| segment.starts_with(name)) {
            let repeats = fields.get(position).into_iter().flat_map(|&(start, value)| pieces(start, value, '~'));
            for (component, (start, value)) in repeats.flat_map(|(start, value)| pieces(start, value, '^').enumerate())
            {
                let kind = field.kind_of(component, value).filter(|_| value.contains(char::is_alphanumeric));
                spans.extend(kind.map(|kind| Span::new(start..start + value.len(), kind)));
            }
        }
    }
}

/// The parts of `text`, which lies at `start`, each with where it lies.
fn pieces(start: usize, text: &str, mark: char) -> impl Iterator<Item = (usize, &str)> {
    text.split(mark).scan(start, |next, piece| Some((std::mem::replace(next, *next + piece.len() + 1), piece)))
}

impl Field {
    /// Components count from 0. A state, a country and an assigning authority stay.
    fn kind_of(self, component: usize, value: &str) -> Option<Kind> {
        match (self, component) {
            (Self::Name, 0..=2) | (Self::Clinician, 1..=3) => Some(Kind::Name),
            (Self::Address, 0..=2 | 4 | 8) | (Self::Employer, 0) => Some(Kind::Location),
            (Self::Number | Self::Clinician, 0) => Some(Kind::OtherId),
            (Self::Phone, _) => has_digit(value).then_some(Kind::Phone),
            _ => None,
        }
    }
}
