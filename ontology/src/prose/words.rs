//! Splits text into words, numbers and marks: the units that every cue is matched in.

use std::ops::Range;

/// A word, a number or one mark of punctuation.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// In lower case, with "n't" spelled "not" and every dash a hyphen.
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
}

impl Word<'_> {
    pub fn is_alphabetic(&self) -> bool {
        self.text.starts_with(char::is_alphabetic)
    }

    pub fn is_mark(&self) -> bool {
        !self.text.starts_with(char::is_alphanumeric)
    }

    /// Its value, if it is written in digits.
    pub fn number(&self) -> Option<f64> {
        if self.is_alphabetic() { None } else { self.text.replace(',', "").parse().ok() }
    }
}

/// The text of the word at `index`, or nothing past the end.
pub fn text_at<'a>(words: &[Word<'a>], index: usize) -> &'a str {
    words.get(index).map_or("", |word| word.text)
}

/// The text of the word before `index`, or nothing at the start.
pub fn text_before<'a>(words: &[Word<'a>], index: usize) -> &'a str {
    text_at(words, index.wrapping_sub(1))
}

/// The words in `range` of `lower`, a text in ASCII lower case, which has the same offsets as its original.
pub fn split(lower: &str, range: Range<usize>) -> Vec<Word<'_>> {
    let lower = &lower[..range.end];
    let mut words: Vec<Word> = Vec::with_capacity(range.len() / 4);
    let mut start = range.start;
    while let Some(first) = lower[start..].chars().next() {
        let rest = &lower[start..];
        let mut length = first.len_utf8();
        let mut text = &rest[..length];
        if first.is_ascii_digit() || starts_with_bare_decimal(lower, start) {
            length = number_length(rest.as_bytes());
            text = &rest[..length];
        } else if first.is_alphabetic() {
            length = rest.find(|next: char| !next.is_alphanumeric()).unwrap_or(rest.len());
            text = &rest[..length];
            if is_bare_denial(text) {
                words.push(Word { text: without_n(&text[..length - 1]), start, end: start + length - 1 });
                (start, text, length) = (start + length - 1, "not", 1);
            }
        } else if matches!(first, '\'' | '’') {
            let letters = rest[length..].bytes().take_while(u8::is_ascii_alphabetic).count();
            let last = words.last_mut().filter(|last| last.end == start);
            text = "'";
            if let Some((last, ending)) = last.zip(contraction(&rest[length..length + letters])) {
                if ending == "not" {
                    last.text = without_n(last.text);
                }
                (text, length) = (ending, length + letters);
            }
        } else if matches!(first, '‐'..='―' | '−') {
            text = "-";
        }
        if !first.is_whitespace() {
            words.push(Word { text, start, end: start + length });
        }
        start += length;
    }
    words
}

/// ".5 mg" is half a milligram, and must never read as five.
fn starts_with_bare_decimal(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    bytes[at] == b'.'
        && bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
        && (at == 0 || !bytes[at - 1].is_ascii_alphanumeric())
}

fn number_length(bytes: &[u8]) -> usize {
    let digits = |from: usize| bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut length = digits(0);
    while bytes.get(length) == Some(&b',') && digits(length + 1) == 3 {
        length += 4;
    }
    if bytes.get(length) == Some(&b'.') && digits(length + 1) > 0 {
        length += 1 + digits(length + 1);
    }
    length
}

fn contraction(ending: &str) -> Option<&'static str> {
    let spelled =
        [("d", "would"), ("ll", "will"), ("m", "am"), ("re", "are"), ("s", "'s"), ("t", "not"), ("ve", "have")];
    spelled.into_iter().find(|(short, _)| *short == ending).map(|(_, long)| long)
}

/// "Doesnt", typed without its apostrophe.
fn is_bare_denial(word: &str) -> bool {
    const VERBS: [&str; 13] =
        ["are", "ca", "could", "did", "do", "does", "had", "has", "have", "is", "should", "was", "were"];
    word.strip_suffix("nt").is_some_and(|verb| VERBS.contains(&verb))
}

/// What stands before "n't".
fn without_n(stem: &str) -> &str {
    match stem {
        "can" => stem,
        "won" => "will",
        _ => stem.strip_suffix('n').unwrap_or(stem),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<&str> {
        split(text, 0..text.len()).iter().map(|word| word.text).collect()
    }

    #[test]
    fn numbers_stay_whole_and_part_from_their_units() {
        assert_eq!(texts("1,000mg .5 mg q8h 2.5,3"), ["1,000", "mg", ".5", "mg", "q8h", "2.5", ",", "3"]);
    }

    #[test]
    fn contractions_are_spelled_out() {
        assert_eq!(
            texts("i'm sure zoë’s won't, isn’t"),
            ["i", "am", "sure", "zoë", "'s", "will", "not", ",", "is", "not"]
        );
    }
}
