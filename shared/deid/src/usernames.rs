//! Login names and handles: after a label, or made of somebody's name, as "hgreenfield31" is.

use crate::cues::{self, Cue, Cues};
use crate::entry::{FAMILIAR, Level};
use crate::known::stem;
use crate::pattern::{Pattern, subject};
use crate::words::Words;
use crate::{Kind, Known, Span, lexicon};

static LABELLED: Pattern = Pattern::new(
    r#"\b(?: (?P<field> (?:user\ ?(?:name|id) | screen\ ?name | log-?in(?:\ (?:id|name))?) (?:\ is\ |\ ?[:=]\ *) )
          | (?:user(?:\ ?(?:name|id))? | log-?in | handle | (?:logged|signed)\ (?:in|on)\ as) (?:\ is\ |\ ?[:=]\ *|\ ) )
    ["'@]? (?P<it>[a-z]\w*(?:[.-]\w+)*)"#,
);

/// A shorter surname hides in the names of genes.
const SHORTEST_SURNAME: usize = 4;
const LONGEST_LOGIN: usize = 40;

pub(crate) fn find(words: &Words, known: &Known, spans: &mut Vec<Span>) {
    for found in LABELLED.regex().captures_iter(words.text) {
        let span = Span::new(subject(&found), Kind::Account);
        let value = span.of(words.text).to_ascii_lowercase();
        let is_grammar = Cues::of(&value).has(Cue::Function);
        let is_code = value.contains(|mark: char| mark.is_ascii_digit() || "._".contains(mark)) && value.len() > 4;
        let is_word = |part: &str| cues::look_up(part) != Default::default();
        if is_code || !value.split('-').any(is_word) || (found.name("field").is_some() && !is_grammar) {
            spans.push(span);
        }
    }
    for index in (0..words.len()).filter(|&index| words[index].is_alphabetic() && words[index].entry.0 == 0) {
        let key = words.key(index);
        if key.is_ascii() && key.len() <= LONGEST_LOGIN && is_made_of_a_name(key, known) {
            spans.push(words.span(index..index + 1, Kind::Account));
        }
    }
}

fn is_made_of_a_name(key: &str, known: &Known) -> bool {
    let letters = stem(key);
    if letters.len() <= SHORTEST_SURNAME || known.has_name(letters) {
        return false;
    }
    // An initial before or after a name, or two names in one.
    let is_known = (1..letters.len()).map(|at| letters.split_at(at)).any(|(first, last)| {
        let is_whole = |name: &str, rest: &str| {
            name.len() >= SHORTEST_SURNAME && known.has_name(name) && (rest.len() == 1 || known.has_name(rest))
        };
        is_whole(first, last) || is_whole(last, first)
    });
    let is_numbered_surname = letters.len() < key.len()
        && lexicon::entry(letters).0 == 0
        && lexicon::entry(&letters[1..]).level(Level::Surname) >= FAMILIAR;
    is_known || is_numbered_surname
}
