//! The one way in which questions and labels are cut into words, so that they meet.

use std::ops::Range;

use itertools::Itertools;

pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone)]
pub struct Word {
    /// In lower case.
    pub text: String,
    /// Its bytes in the original.
    pub range: Range<usize>,
}

/// Runs of letters and digits, numbers with their decimals, and the signs that change a meaning: `<`, `>`, `=`, `%`.
/// A number is parted from a unit that follows it, and a possessive is dropped.
pub fn split(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let run = |keeps: fn(char) -> bool| rest.find(|c| !keeps(c)).unwrap_or(rest.len());
        let length = match first {
            '0'..='9' => number_length(rest),
            '.' if number_length(rest) > 1 && !text[..at].ends_with(char::is_alphanumeric) => number_length(rest),
            '<' | '>' | '=' | '≤' | '≥' => run(|c| "<>=≤≥".contains(c)),
            '%' | '&' => 1,
            _ if first.is_alphanumeric() => run(char::is_alphanumeric),
            _ => {
                at += first.len_utf8();
                continue;
            }
        };
        let word = rest[..length].to_lowercase();
        if !(word == "s" && text[..at].ends_with(['\'', '’'])) {
            words.push(Word { text: word, range: at..at + length });
        }
        at += length;
    }
    words
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(text);
    match text[whole..].strip_prefix('.').map(digits) {
        Some(decimals) if decimals > 0 => whole + 1 + decimals,
        _ => whole,
    }
}

/// The words, with one space between each two.
pub fn key(text: &str) -> String {
    split(text).into_iter().map(|word| word.text).join(" ")
}

/// Whether the key holds the phrase as whole words.
pub fn holds(key: &str, phrase: &str) -> bool {
    key.match_indices(phrase).any(|(at, _)| {
        let (before, after) = (&key[..at], &key[at + phrase.len()..]);
        (before.is_empty() || before.ends_with(' ')) && (after.is_empty() || after.starts_with(' '))
    })
}

/// The rows of a table, without its comments and its heading.
pub fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .skip(1)
        .map(|line| line.split('\t').collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_signs_and_possessives() {
        assert_eq!(key("Patient’s HbA1c >=6.5% (0.9% NaCl, 20mEq) .5."), "patient hba1c >= 6.5 % 0.9 % nacl 20 meq .5");
        assert!(holds("urine output total", "output"));
        assert!(!holds("micu", "icu"));
    }
}
