//! Chooses the passage that answers a question, or none.
//!
//! Every word of the question must stand in the passage, its title or its document's name, and the subject in the title
//! or name: a passage that mentions a disease in passing is not about it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::pack::Pack;
use super::wording::Analyser;
use crate::Ontology;

/// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
const TYPICAL_STEMS: f32 = 100.0;
/// A word in the title outweighs any number of the same in the text.
const TITLE_WEIGHT: f32 = 3.0;
/// The first passage under a title is its overview.
const OPENING_BONUS: f32 = 1.5;

#[derive(Default)]
struct Tally {
    score: f32,
    found: usize,
    in_title: u32,
    has_subject: bool,
}

pub(super) fn best<'a>(packs: &'a [Pack], question: &str, ontology: &Ontology) -> Option<(&'a Pack, u32)> {
    if packs.is_empty() {
        return None;
    }
    let analyser = Analyser::new(ontology);
    let stems = analyser.stems(question).into_iter().unique().collect_vec();
    let postings = stems.iter().map(|stem| packs.iter().map(|pack| pack.postings(stem)).collect_vec()).collect_vec();
    let total: usize = packs.iter().map(|pack| pack.entries.len()).sum();
    let counts = postings.iter().map(|lists| lists.iter().map(Vec::len).sum::<usize>()).collect_vec();
    let subject = subject_stems(question, ontology, &analyser);
    let rarest = counts.iter().min()?;
    let is_subject = |at: usize| if subject.is_empty() { counts[at] == *rarest } else { subject.contains(&stems[at]) };

    let by_pack = packs.iter().enumerate().filter_map(|(number, pack)| {
        let name = analyser.stems(pack.name());
        let (in_name, to_find): (Vec<_>, Vec<_>) = (0..stems.len()).partition(|at| name.contains(&stems[*at]));
        let mut tallies: FxHashMap<u32, Tally> = FxHashMap::default();
        for at in 0..stems.len() {
            let rarity = (1.0 + total as f32 / (counts[at] as f32 + 0.5)).ln();
            for posting in &postings[at][number] {
                let length = pack.entries.get(posting.passage as usize)?.text_stems as f32 / TYPICAL_STEMS;
                let count = posting.in_text as f32;
                let in_text = count / (count + SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length));
                let tally = tallies.entry(posting.passage).or_default();
                tally.score += rarity * (in_text + if posting.in_title { TITLE_WEIGHT } else { 0.0 });
                tally.found += usize::from(to_find.contains(&at));
                tally.in_title += u32::from(posting.in_title);
                tally.has_subject |= posting.in_title && is_subject(at);
            }
        }
        let is_named = in_name.iter().any(|at| is_subject(*at));
        let fitting =
            tallies.into_iter().filter(|(_, tally)| tally.found == to_find.len() && (tally.has_subject || is_named));
        let scored = fitting.map(|(at, tally)| {
            let entry = &pack.entries[at as usize];
            // A title with words that were not asked for is about something narrower.
            let fit = (tally.in_title + 1) as f32 / (entry.title_stems + 1) as f32;
            (tally.score * fit * if entry.opens { OPENING_BONUS } else { 1.0 }, pack, at)
        });
        scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.2.cmp(&a.2)))
    });
    by_pack.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pack, at)| (pack, at))
}

/// The stems of the drugs and conditions that the question names.
fn subject_stems(question: &str, ontology: &Ontology, analyser: &Analyser) -> Vec<String> {
    let drugs = ontology.drugs.mentions(question).into_iter().map(|mention| mention.range);
    let conditions = ontology.terms.mentions(question).into_iter().map(|mention| mention.range);
    drugs.chain(conditions).flat_map(|range| analyser.stems(&question[range])).collect()
}
