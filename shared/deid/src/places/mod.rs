//! Places smaller than a state. A state or a country alone identifies nobody.

mod facilities;
mod homes;
mod streets;
mod towns;

use crate::cues::{Cue, Cues};
use crate::entry::Trait;
use crate::words::Words;
use crate::{Kind, Span, lexicon, phrases};

pub(crate) fn is_region(name: &str) -> bool {
    let key = phrases::key(name);
    let entry = lexicon::entry(&key);
    entry.has(Trait::State)
        || entry.has(Trait::StateCode)
        || Cues::of(&key).has(Cue::Country)
        || key.starts_with("united ")
}

/// Each layer gives the place, as a range of words, that the word at an index gives away.
pub(crate) fn find(words: &mut Words, spans: &mut Vec<Span>) {
    for layer in [streets::at, facilities::at, homes::at, towns::at] {
        let mut index = 0;
        while index < words.len() {
            let found = (!words[index].is_settled).then(|| layer(words, index)).flatten();
            index += 1;
            if let Some(place) = found {
                let place = place.start
                    ..streets::end_of_address(words, homes::end_of_kind(words, place.end).unwrap_or(place.end));
                let mut span = words.span(place.clone(), Kind::Location);
                // "St. Anne's" is the name; "Denver's" is not.
                if place.len() > 1 {
                    span.end += usize::from(words[place.end - 1].possessive);
                }
                spans.push(span);
                index = index.max(place.end);
                place.for_each(|at| words[at].is_settled = true);
            }
        }
    }
}

/// Where "at", "to", "from" or the like stands before the word, with or without an article.
fn locative_before(words: &Words, index: usize) -> Option<usize> {
    let at = index.checked_sub(1 + usize::from(matches!(words.key_before(index, 1), "the" | "our")))?;
    (words[at].is(Cue::Locative) && words.follows(index, "")).then_some(at)
}

/// "admitted to", "lives in", "seen last week at".
fn follows_care_verb(words: &Words, index: usize) -> bool {
    locative_before(words, index).is_some_and(|at| {
        let reach = match words.key(at) {
            "at" => 3,
            "of" => usize::from(words.key_before(at, 1) == "resident"),
            _ => 1,
        };
        (1..=reach).any(|back| words.before(at, back).is(Cue::CareVerb))
    })
}
