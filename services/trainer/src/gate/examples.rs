//! Messages that are worth remembering, and as many that are not.

use std::collections::HashSet;

use anamnesis_core::Deidentified;
use anamnesis_model::train::classifier::Labelled;

use crate::patterns::{Expander, capitalised, rows};

/// One pattern in so many serves only for validation.
const HELD_OUT: usize = 10;
const VALIDATION: usize = 160;

pub fn labelled(table: &'static str) -> impl Iterator<Item = (&'static str, bool)> {
    rows(table).filter_map(|row| row.split_once('\t')).map(|(label, text)| (text, label == "keep"))
}

/// Written apart from the patterns.
pub fn held_out() -> Vec<Labelled> {
    let messages = labelled(include_str!("../../data/gate/held_out.tsv"));
    messages.map(|(text, label)| (Deidentified::vouch(text), label)).collect()
}

pub fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Those to train on, and those to validate on.
pub fn generate(count: usize, seed: u64) -> [Vec<Labelled>; 2] {
    let barred: HashSet<String> = held_out().iter().map(|(text, _)| letters(text.as_str())).collect();
    let mut expander = Expander::new(seed);
    [(count, false), (VALIDATION.min(count), true)].map(|(count, is_validation)| {
        let patterns = [true, false].map(|wanted| {
            let all = labelled(include_str!("../../data/gate/patterns.tsv")).filter(|(_, label)| *label == wanted);
            let own = all.enumerate().filter(|(at, _)| (at % HELD_OUT == HELD_OUT / 2) == is_validation);
            Vec::from_iter(own.map(|(_, pattern)| pattern))
        });
        let example = |at: usize| loop {
            let (pattern, label) = *expander.pick(&patterns[at % 2]);
            let text = expander.expand(pattern);
            if !barred.contains(&letters(&text)) {
                return (Deidentified::vouch(as_typed(&text, &mut expander)), label);
            }
        };
        (0..count).map(example).collect()
    })
}

/// People open with a word or two, and leave off the last mark.
fn as_typed(text: &str, expander: &mut Expander) -> String {
    let text = if expander.chance(0.25) { text.trim_end_matches(['.', '?', '!']) } else { text };
    if expander.chance(0.12) { format!("{} {text}", expander.expand("{opening}")) } else { capitalised(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_are_seeded_balanced_whole_and_not_held_out() {
        let [training, validation] = generate(4000, 1);
        assert!(training == generate(4000, 1)[0] && training != generate(4000, 2)[0]);
        assert_eq!(training.iter().filter(|(_, label)| *label).count(), 2000);
        let held_out = held_out();
        for example in training.iter().chain(&validation) {
            assert!(!example.0.as_str().contains(['(', ')', '{', '}', '|']), "{}", example.0.as_str());
            assert!(!held_out.contains(example));
        }
    }
}
