//! Puts placeholders where the identifiers were.

use std::fmt::Write;

use anamnesis_core::{Deidentified, Masked, Vaulted};
use hmac::{Hmac, KeyInit, Mac};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use utoipa::ToSchema;

use crate::span::rewrite;
use crate::words::fold;
use crate::{Action, Deidentifier, Kind, Known, Span, date_offset, dates, drop_secrets, export, secrets};

/// A text with numbered placeholders, and where its identifiers were.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = DeidentifiedText)]
pub struct Report {
    pub text: String,
    pub spans: Vec<ReportedSpan>,
}

/// Offsets count the input's code points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ReportedSpan {
    pub start: usize,
    pub end: usize,
    #[serde(rename = "type")]
    pub kind: Kind,
}

impl Deidentifier {
    /// Under one `salt`, an identifier gets the same placeholder in every text. Secrets are dropped, not vaulted.
    pub fn mask(&self, text: &str, known: &Known, salt: &[u8; 32]) -> Masked {
        let text = drop_secrets(text);
        let mut vault = Vec::new();
        let masked = rewrite(&text, &self.find_unkept(&text, known), |span, masked| {
            let (start, original) = (masked.len(), span.of(&text));
            let is_shifted = self.action(span.kind) == Action::Shift;
            match is_shifted.then(|| export::shift(original, date_offset(salt))).flatten() {
                Some(shifted) => masked.push_str(&shifted),
                None => masked.push_str(&keyed(span.kind, original, salt)),
            }
            vault.push(Vaulted { start, end: masked.len(), original: original.into() });
        });
        Masked { text: Deidentified::vouch(masked), vault }
    }

    /// For a text about no known patient. With no patient there is no offset, so dates to be shifted are masked.
    pub fn report(&self, text: &str) -> Report {
        let found = self.find(text, &Known::default());
        let mut numbers: FxHashMap<Kind, FxHashMap<String, usize>> = FxHashMap::default();
        let masked = rewrite(text, &found, |span, masked| {
            if span.kind == Kind::Secret {
                return masked.push_str(secrets::DROPPED);
            }
            let seen = numbers.entry(span.kind).or_default();
            let next = seen.len() + 1;
            let number = seen.entry(normalised(span.kind, span.of(text))).or_insert(next);
            let _ = write!(masked, "[{}_{number}]", span.kind.wording().0);
        });

        let (mut bytes, mut code_points) = (0, 0);
        let mut count_to = |offset: usize| {
            code_points += text[bytes..offset].chars().count();
            bytes = offset;
            code_points
        };
        let spans = found.iter().map(|&Span { start, end, kind }| ReportedSpan {
            start: count_to(start),
            end: count_to(end),
            kind,
        });
        Report { text: masked, spans: spans.collect() }
    }
}

/// The text with plain words for its placeholders, whose random letters would only disturb an embedder.
pub fn without_placeholders(masked: &Masked) -> Deidentified {
    let text = masked.text.as_str();
    let placeholders = masked.vault.iter().filter_map(|entry| {
        let (name, _) = text.get(entry.start..entry.end)?.strip_prefix('[')?.split_once('_')?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.wording().0 == name)?;
        Some(Span::new(entry.start..entry.end, kind))
    });
    let placeholders: Vec<Span> = placeholders.collect();
    Deidentified::vouch(rewrite(text, &placeholders, |span, plain| plain.push_str(span.kind.wording().1)))
}

/// Letters and digits alternate, so that the tag never reads as a word, a number or a date.
pub(crate) fn keyed(kind: Kind, identifier: &str, salt: &[u8; 32]) -> String {
    let mut hash = keyed_hash(salt, &normalised(kind, identifier));
    let tag = [(b'a', 26), (b'0', 10), (b'a', 26), (b'0', 10), (b'a', 26)].map(|(first, choices)| {
        let choice = hash % choices;
        hash /= choices;
        char::from(first + choice as u8)
    });
    format!("[{}_{}]", kind.wording().0, String::from_iter(tag))
}

pub(crate) fn keyed_hash(salt: &[u8; 32], message: &str) -> u64 {
    let mac = Hmac::<Sha256>::new_from_slice(salt).expect("HMAC takes a key of any length");
    let digest = mac.chain_update(message).finalize().into_bytes();
    digest[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

/// One form for all spellings of an identifier.
fn normalised(kind: Kind, identifier: &str) -> String {
    if let Some(date) = kind.is_date().then(|| dates::parse(identifier)).flatten() {
        return format!("{:?}", (date.year, date.month, date.day));
    }
    let mut key = String::new();
    fold(identifier, &mut key);
    match kind {
        Kind::Name => key.retain(char::is_alphabetic),
        Kind::Phone | Kind::Fax => {
            key.retain(|letter| letter.is_ascii_digit());
            key.drain(..key.len().saturating_sub(10));
        }
        _ => {}
    }
    key
}

anamnesis_core::opaque_debug!(Report);
