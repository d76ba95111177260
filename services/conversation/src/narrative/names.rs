//! Placeholders as a small model can copy them: `NAME1` for `[NAME_k3x9q]`. They last for one prompt.

use anamnesis_core::Masked;
use itertools::Itertools;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Names {
    /// By the stored placeholder.
    originals: FxHashMap<String, String>,
    /// Each short placeholder, with the stored one.
    short: Vec<(String, String)>,
}

impl Names {
    /// Gives the text with its stored placeholders, and keeps what they stand for.
    pub fn learn<'m>(&mut self, masked: &'m Masked) -> &'m str {
        let text = masked.text.as_str();
        for entry in &masked.vault {
            self.originals.entry(text[entry.start..entry.end].into()).or_insert_with(|| entry.original.clone());
        }
        text
    }

    /// A placeholder for what is known to be a name, however it is spelt.
    pub fn alias(&mut self, name: &str) -> String {
        let known = self.originals.iter().filter(|(_, original)| *original == name).map(|(stored, _)| stored).min();
        let stored = known.cloned().unwrap_or_else(|| format!("[NAME_{}]", self.originals.len()));
        self.originals.insert(stored.clone(), name.into());
        stored
    }

    /// For text with stored placeholders.
    pub fn unmask(&self, text: &str) -> String {
        let pieces = text.split_inclusive(']').map(|piece| match self.ending(piece) {
            Some((before, stored)) => format!("{before}{}", self.originals[stored]),
            None => piece.into(),
        });
        pieces.collect()
    }

    pub fn shorten(&mut self, text: &str) -> String {
        let mut short = String::new();
        for piece in text.split_inclusive(']') {
            let Some((before, stored)) = self.ending(piece) else {
                short.push_str(piece);
                continue;
            };
            if !self.short.iter().any(|(_, known)| known == stored) {
                let kind = stored[1..].split('_').next().unwrap_or_default();
                let is_free = |name: &String| !text.contains(name) && self.short.iter().all(|(known, _)| known != name);
                let name = (1..).map(|number| format!("{kind}{number}")).find(is_free).expect("numbers do not end");
                self.short.push((name, stored.into()));
            }
            short.push_str(before);
            short.extend(self.short.iter().filter(|(_, known)| known == stored).map(|(name, _)| name.as_str()));
        }
        short
    }

    /// For text with short placeholders.
    pub fn restore(&self, text: &str) -> String {
        let runs = text.chars().chunk_by(|c| c.is_alphanumeric());
        let word = |word: String| match self.short.iter().find(|(name, _)| *name == word) {
            Some((_, stored)) => self.unmask(&self.originals[stored]),
            None => word,
        };
        runs.into_iter().map(|(_, run)| word(run.collect())).collect()
    }

    fn ending<'t>(&self, piece: &'t str) -> Option<(&'t str, &'t str)> {
        Some(piece.split_at(piece.rfind('[')?)).filter(|(_, stored)| self.originals.contains_key(*stored))
    }
}
