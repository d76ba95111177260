//! A correction that gives only the new number: "sorry, that was 4.9", "oops, 72, not 27".

use anamnesis_memory::query::words;
use itertools::Itertools;

use super::cues::{Cue, Wording};
use super::working::Turn;

pub(super) const UNCLEAR: &str =
    "Nothing was changed, so what you told last still stands. Say \"forget that\", and then tell it again.";

/// The last statement, told again with the new number. `None` unless it is plain which number that replaces.
pub(super) fn retold(last: &Turn, message: &str) -> Option<String> {
    let numbers = |text: &str| words::split(text).into_iter().filter(|word| word.text.parse::<f64>().is_ok());
    let (new, old) = match numbers(message).collect_vec().as_slice() {
        [new] => (new.clone(), numbers(&last.message).exactly_one().ok()?),
        [new, old] if Wording::new(&message[new.range.end..old.range.start]).has(Cue::Instead) => {
            (new.clone(), numbers(&last.message).filter(|told| told.text == old.text).exactly_one().ok()?)
        }
        _ => return None,
    };
    let rest = message.replace(|letter: char| letter.is_ascii_digit(), "");
    let (rest, lead) = (Wording::new(&rest), Wording::new(&message[..new.range.start]));
    let is_bare = rest.is_only(&[Cue::Correction, Cue::Amending, Cue::Instead]) && !lead.has(Cue::Instead);
    (is_bare && rest.has(Cue::Correction) && !last.written.is_empty()).then(|| {
        let told = [&last.message[..old.range.start], &new.text, &last.message[old.range.end..]].concat();
        if Wording::new(&told).has(Cue::Correction) { told } else { format!("Correction: {told}") }
    })
}
