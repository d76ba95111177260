//! Makes sentences from patterns: `(a|b)` chooses, and `{slot}` is filled alike throughout one pattern.

use std::collections::HashMap;

use anamnesis_evaluation::generator::tables::{DISEASES, MEASURES, MEDICINES};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// A table's lines, without its comments.
pub fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub struct Expander {
    pub random: StdRng,
    fillers: HashMap<&'static str, Vec<&'static str>>,
}

impl Expander {
    pub fn new(seed: u64) -> Self {
        let listed = rows(include_str!("../data/fillers.tsv")).filter_map(|row| row.split_once('\t'));
        let of_charts = [
            ("drug", MEDICINES.iter().map(|medicine| medicine.name).collect()),
            ("problem", DISEASES.iter().flat_map(|disease| disease.names.clone()).collect()),
            ("test", MEASURES.iter().flat_map(|measure| measure.names.clone()).collect()),
        ];
        let fillers = listed.map(|(slot, fillers)| (slot, fillers.split('|').collect())).chain(of_charts);
        Self { random: StdRng::seed_from_u64(seed), fillers: fillers.collect() }
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        self.random.random_bool(chance)
    }

    pub fn pick<'a, T>(&mut self, among: &'a [T]) -> &'a T {
        among.choose(&mut self.random).expect("there is something to choose from")
    }

    pub fn expand(&mut self, pattern: &str) -> String {
        let mut text = pattern.to_owned();
        while let Some((before, choices, after)) = enclosed(&text, '(', ')') {
            text = [before, *self.pick(&Vec::from_iter(choices.split('|'))), after].concat();
        }
        let pronouns = if self.chance(0.5) { ["she", "her", "her"] } else { ["he", "him", "his"] };
        while let Some((_, slot, _)) = enclosed(&text, '{', '}') {
            let filler = match ["she", "her", "his"].iter().position(|pronoun| slot.eq_ignore_ascii_case(pronoun)) {
                Some(at) if slot.starts_with(char::is_uppercase) => capitalised(pronouns[at]),
                Some(at) => pronouns[at].into(),
                None => (*self.fillers[slot].choose(&mut self.random).expect("a slot has fillers")).into(),
            };
            text = text.replace(&format!("{{{slot}}}"), &filler);
        }
        text
    }
}

fn enclosed(text: &str, open: char, close: char) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once(open)?;
    rest.split_once(close).map(|(within, after)| (before, within, after))
}
