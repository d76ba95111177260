//! Names of people.

use crate::cues::Cue;
use crate::words::Words;
use crate::{Kind, Span};

pub(crate) fn find(words: &Words, spans: &mut Vec<Span>) {
    for index in 0..words.len() {
        let (word, titled) = (&words[index], words[index.wrapping_sub(1)].is(Cue::Title));
        if (word.is_known && !word.is_ordinary()) || (titled && word.is_capitalised()) {
            spans.push(words.span(index..index + 1, Kind::Name));
        }
    }
}
