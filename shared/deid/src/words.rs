//! A text as a row of words, with a look at the marks between them.

use std::ops::{Index, IndexMut, Range};

use crate::cues::{self, Cue, Cues};
use crate::entry::Entry;
use crate::word::{Case, Word};
use crate::{Kind, Span};

pub(crate) struct Words<'a> {
    pub text: &'a str,
    words: Vec<Word>,
    /// The words' folded spellings, end to end.
    keys: String,
}

impl<'a> Words<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut read =
            Self { text, words: Vec::with_capacity(text.len() / 6), keys: String::with_capacity(text.len()) };
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            let is_caseless = !line.contains(char::is_lowercase) || !line.contains(char::is_uppercase);
            let mut done = 0;
            while let Some(skipped) = line[done..].find(char::is_alphanumeric) {
                let start = done + skipped;
                let end = start + word_length(&line[start..]);
                let possessive = possessive_length(&line[end..]);
                read.push(offset + start..offset + end, possessive as u8, is_caseless);
                done = end + possessive;
            }
            offset += line.len();
        }
        read
    }

    fn push(&mut self, bytes: Range<usize>, possessive: u8, is_caseless: bool) {
        let (written, key_start) = (&self.text[bytes.clone()], self.keys.len());
        fold(written, &mut self.keys);
        let (key, case) = (&self.keys[key_start..], case_of(written));
        let (cues, entry) = match case {
            Case::Number => (Cues::NONE, Entry(0)),
            // "I'll" is not "ill".
            _ if is_contraction(written) => (Cues::of("not"), Entry(0)),
            _ => cues::look_up(key),
        };
        let (start, end, key_end) = (bytes.start, bytes.end, self.keys.len());
        self.words.push(Word {
            start,
            end,
            key_end,
            case,
            cues,
            entry,
            possessive,
            is_caseless,
            is_known: false,
            is_settled: false,
        });
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// The word in lower case, without accents or apostrophes.
    pub fn key(&self, index: usize) -> &str {
        self.words.get(index).map_or("", |word| &self.keys[self.before(index, 1).key_end..word.key_end])
    }

    /// The word `back` places before the one at `index`.
    pub fn before(&self, index: usize, back: usize) -> &Word {
        &self[index.wrapping_sub(back)]
    }

    pub fn key_before(&self, index: usize, back: usize) -> &str {
        self.key(index.wrapping_sub(back))
    }

    /// The words' keys end to end, which is how the cues hold a phrase.
    pub fn keys(&self, range: Range<usize>) -> &str {
        self.keys.get(self.before(range.start, 1).key_end..self.before(range.end, 1).key_end).unwrap_or_default()
    }

    /// The cues of the phrases that end just before the word: "per", "seen by", "report given to".
    pub fn lead(&self, index: usize) -> Cues {
        (index.saturating_sub(3)..index).map(|first| Cues::of(self.keys(first..index))).fold(Cues::NONE, Cues::with)
    }

    /// Whether "the", "my" or the like makes it a thing.
    pub fn is_determined(&self, index: usize) -> bool {
        self.before(index, 1).is(Cue::Determiner) && self.follows(index, "")
    }

    pub fn written(&self, index: usize) -> &str {
        &self.text[self[index].start..self[index].end]
    }

    /// What lies between the word and the one before it. The ends of the text count as line breaks.
    pub fn gap(&self, index: usize) -> &str {
        match (self.words.get(index.wrapping_sub(1)), self.words.get(index)) {
            (Some(before), Some(word)) => &self.text[before.end + usize::from(before.possessive)..word.start],
            _ => "\n",
        }
    }

    /// Whether only `mark`, with or without spaces, lies before the word.
    pub fn follows(&self, index: usize, mark: &str) -> bool {
        let gap = self.gap(index);
        match gap.as_bytes() {
            [b' '] => mark.is_empty(),
            _ => gap.len() <= 4 && gap.trim_matches([' ', '\u{a0}']) == mark,
        }
    }

    pub fn is_hyphenated(&self, index: usize) -> bool {
        matches!(self.gap(index), "-" | "‐" | "‑" | "–")
    }

    /// Whether the word and the one before it could belong to one phrase.
    pub fn is_joined(&self, index: usize) -> bool {
        self.follows(index, "") || self.is_hyphenated(index)
    }

    /// Whether a mark, a line break or a column's gap comes after the word.
    pub fn ends_phrase(&self, index: usize) -> bool {
        !matches!(self.gap(index + 1), " " | "\u{a0}") && !self.is_hyphenated(index + 1)
    }

    pub fn starts_sentence(&self, index: usize) -> bool {
        let gap = self.gap(index);
        let has_break =
            gap.contains(['.', '?', '!', ':', '\n', '•', '*', '"', '“', '|', '\t']) && !gap.starts_with(".,");
        has_break || gap.ends_with("- ") || gap == ") "
    }

    /// Whether it has a capital that its place in the sentence does not explain.
    pub fn stands_out(&self, index: usize) -> bool {
        self[index].case == Case::Title && !self.starts_sentence(index)
    }

    pub fn span(&self, range: Range<usize>, kind: Kind) -> Span {
        Span::new(self[range.start].start..self[range.end - 1].end, kind)
    }

    /// Keeps later layers off the words that `spans` touch.
    pub fn settle(&mut self, spans: &[Span]) {
        for span in spans {
            let first = self.words.partition_point(|word| word.end <= span.start);
            let touched = self.words[first..].iter_mut().take_while(|word| word.start < span.end);
            touched.for_each(|word| word.is_settled = true);
        }
    }
}

/// Any index is valid, so that a rule can look to either side without a check.
impl Index<usize> for Words<'_> {
    type Output = Word;

    fn index(&self, index: usize) -> &Word {
        self.words.get(index).unwrap_or(&Word::ABSENT)
    }
}

impl IndexMut<usize> for Words<'_> {
    fn index_mut(&mut self, index: usize) -> &mut Word {
        &mut self.words[index]
    }
}

const APOSTROPHES: [char; 2] = ['\'', '’'];

/// "O'Brien" and "don't" are one word each; a possessive ending is not part of the word.
fn word_length(text: &str) -> usize {
    let ends_word = |&(offset, letter): &(usize, char)| {
        let is_inner_apostrophe = || {
            APOSTROPHES.contains(&letter)
                && text[offset + letter.len_utf8()..].starts_with(char::is_alphabetic)
                && possessive_length(&text[offset..]) == 0
        };
        !(letter.is_alphanumeric() || is_invisible(letter) || is_inner_apostrophe())
    };
    text.char_indices().find(ends_word).map_or(text.len(), |(offset, _)| offset)
}

/// A combining accent, a soft hyphen or a joiner.
fn is_invisible(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}'..='\u{200d}')
}

fn possessive_length(text: &str) -> usize {
    let rest = text.strip_prefix(APOSTROPHES).and_then(|rest| rest.strip_prefix(['s', 'S']));
    rest.filter(|rest| !rest.starts_with(char::is_alphanumeric)).map_or(0, |rest| text.len() - rest.len())
}

fn is_contraction(word: &str) -> bool {
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return false;
    }
    let ending = word.rsplit_once(APOSTROPHES).map(|(_, ending)| ending);
    ending
        .is_some_and(|ending| ["t", "d", "m", "ll", "re", "ve"].iter().any(|known| known.eq_ignore_ascii_case(ending)))
}

fn case_of(word: &str) -> Case {
    let letters = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if letters.contains(char::is_numeric) || (letters.len() < word.len() && letters.len() < 3) {
        Case::Number
    } else if !word.starts_with(char::is_uppercase) {
        Case::Lower
    } else if word.contains(char::is_lowercase) && !letters.ends_with(char::is_uppercase) {
        Case::Title
    } else {
        Case::Upper
    }
}

/// Appends the letters and digits of `text`, in lower-case ASCII.
pub(crate) fn fold(text: &str, key: &mut String) {
    for letter in text.chars() {
        if letter.is_ascii_alphanumeric() {
            key.push(letter.to_ascii_lowercase());
        } else if letter.is_alphanumeric() {
            match deunicode::deunicode_char(letter) {
                Some(plain) if plain.contains(char::is_alphanumeric) => fold(plain, key),
                _ => key.push(letter),
            }
        }
    }
}
