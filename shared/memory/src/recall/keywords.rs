//! BM25 over restored text. It holds names in the clear, so it lives only in memory, with its chart.

use std::collections::BTreeMap;
use std::ops::Bound;

use rustc_hash::FxHashMap;

use super::words;

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.5;
/// What a term counts for when it only begins, or is begun by, the one searched for: "photo" and "photography".
const KIN: f32 = 0.5;
const SHORTEST_KIN: usize = 4;

pub struct Keywords {
    /// For each term, its text at each occurrence.
    postings: BTreeMap<String, Vec<u32>>,
    /// Of each text, over the mean.
    lengths: Vec<f32>,
    /// For each text, how many of its terms no earlier text has.
    pub new_terms: Vec<u32>,
}

impl Keywords {
    pub fn new(texts: &[String]) -> Self {
        // Stemming is the slow step, so each spelling takes it once.
        let mut spellings: FxHashMap<&str, Vec<u32>> = FxHashMap::default();
        for (position, text) in (0..).zip(texts) {
            words::split(text).for_each(|word| spellings.entry(word).or_default().push(position));
        }
        let mut postings: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for (word, positions) in spellings {
            if let Some(term) = words::term(word) {
                postings.entry(term).or_default().extend(positions);
            }
        }
        let (mut lengths, mut new_terms) = (vec![0.0; texts.len()], vec![0; texts.len()]);
        for positions in postings.values() {
            positions.iter().for_each(|&position| lengths[position as usize] += 1.0);
            positions.iter().min().inspect(|&&first| new_terms[first as usize] += 1);
        }
        let mean = (lengths.iter().sum::<f32>() / texts.len() as f32).max(1.0);
        Self { postings, lengths: lengths.into_iter().map(|length| length / mean).collect(), new_terms }
    }

    /// The texts that hold a term, with their scores. A term that only one has scores about 1, in a chart of any size.
    pub fn search(&self, term: &str) -> Vec<(usize, f32)> {
        let mut counts: FxHashMap<u32, f32> = FxHashMap::default();
        let exact = self.postings.get(term).map(|positions| (positions, 1.0));
        for (positions, weight) in exact.into_iter().chain(self.kin(term).map(|positions| (positions, KIN))) {
            positions.iter().for_each(|&position| *counts.entry(position).or_default() += weight);
        }
        let rarity = |holders: usize| ((self.lengths.len() as f32 + 1.0) / (holders as f32 + 0.5)).ln();
        let rarity = rarity(counts.len()) / rarity(1);
        let score = |(position, count): (u32, f32)| {
            let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * self.lengths[position as usize]);
            (position as usize, rarity * count * (SATURATION + 1.0) / (count + damping))
        };
        counts.into_iter().map(score).collect()
    }

    fn kin<'a>(&'a self, term: &'a str) -> impl Iterator<Item = &'a Vec<u32>> {
        let has_kin = term.len() >= SHORTEST_KIN && term.chars().all(char::is_alphabetic);
        let after = self.postings.range::<str, _>((Bound::Excluded(term), Bound::Unbounded));
        let longer = after.take_while(move |(other, _)| other.starts_with(term)).map(|(_, positions)| positions);
        let shorter = (SHORTEST_KIN..term.len()).filter_map(|end| self.postings.get(term.get(..end)?));
        has_kin.then(|| longer.chain(shorter)).into_iter().flatten()
    }
}
