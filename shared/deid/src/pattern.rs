//! Regular expressions, and a look at what surrounds a match.

use std::ops::Range;
use std::sync::OnceLock;

use regex::{Captures, Regex};

use crate::cues::{Cue, Cues};

/// Compiled on first use. Classes are ASCII, which keeps the fast automaton on any input, and case does not count.
pub(crate) struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| compile(self.source))
    }

    /// Each match, or its group `it` where the pattern has one.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        self.regex().captures_iter(text).map(|found| subject(&found))
    }
}

/// Pieces that many patterns share.
const SHORTHANDS: [(&str, &str); 8] = [
    (
        "<month>",
        "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|\
         nov(?:ember)?|dec(?:ember)?)",
    ),
    (
        "<nth>",
        r"(?:(?:twenty|thirty)[\ -])?(?:first|second|third|(?:four|fif|six|seven|eigh|nin)(?:teen)?th|tenth|eleventh|
          twelfth|thirteenth|twentieth|thirtieth)",
    ),
    ("<ninety>", r"ninety(?:[\ -](?:one|two|three|four|five|six|seven|eight|nine))?"),
    ("<yyyy>", r"(?:1[89]|2[0-2])\d\d"),
    ("<th>", "(?:st|nd|rd|th)"),
    ("<space>", r"(?u:[\ \t\u{a0}\u{202f}])"),
    ("<dash>", r"(?u:[-\u{2010}-\u{2014}])"),
    ("<quote>", r"(?u:['’])"),
];

pub(crate) fn compile(source: &str) -> Regex {
    let source = SHORTHANDS.iter().fold(source.to_owned(), |source, (short, long)| source.replace(short, long));
    Regex::new(&format!("(?ix-u){source}")).expect("a built-in pattern is valid")
}

pub(crate) fn subject(found: &Captures) -> Range<usize> {
    found.name("it").unwrap_or(found.get_match()).range()
}

/// How far a look around a match goes, in bytes.
const REACH: usize = 48;

/// The words of the line before `offset`, nearest first.
pub(crate) fn words_before(text: &str, offset: usize) -> impl Iterator<Item = &str> {
    let near = text[text.ceil_char_boundary(offset.saturating_sub(REACH))..offset].trim_end();
    let line = near.rsplit('\n').next().unwrap_or_default();
    line.rsplit(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The word that follows `offset` with only a space or a hyphen between.
pub(crate) fn word_after(text: &str, offset: usize) -> &str {
    let near = text[offset..text.floor_char_boundary(offset + REACH)].trim_start_matches([' ', '-', '\u{a0}']);
    near.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default()
}

pub(crate) fn is_cue(word: &str, cue: Cue) -> bool {
    Cues::of(&word.to_ascii_lowercase()).has(cue)
}

/// Whether a unit follows, as in "50000 units" and "250000/uL".
pub(crate) fn has_unit(text: &str, end: usize) -> bool {
    let end = end + usize::from(text[end..].starts_with('/'));
    let word = word_after(text, end);
    let is_label = text[end..].trim_start_matches(' ').get(word.len()..).is_some_and(|rest| rest.starts_with(':'));
    text[end..].starts_with('%') || (is_cue(word, Cue::Unit) && !is_label)
}

/// Whether the number goes on to either side, as "3/4" does in "1.3/4.5".
pub(crate) fn is_fragment(text: &str, bytes: &Range<usize>, joints: &[u8]) -> bool {
    let (before, after) = (&text.as_bytes()[..bytes.start], &text.as_bytes()[bytes.end..]);
    matches!(before, [.., b'0'..=b'9', joint] if joints.contains(joint))
        || matches!(after, [joint, b'0'..=b'9', ..] if joints.contains(joint))
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}
