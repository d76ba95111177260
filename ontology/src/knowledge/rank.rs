//! Chooses the passage that answers a question, or none.
//!
//! Every word of the question must stand in the passage, its title or its document's name, and the title or name must
//! be about the question's subject: a passage on pulmonary hypertension says nothing of hypertension.

use anamnesis_core::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::documents::Passage;
use super::pack::Pack;
use super::wording::{is_aspect, runs, stems};
use crate::Ontology;

/// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
const TYPICAL_STEMS: f32 = 100.0;
/// A word in the title outweighs any number of the same in the text.
const TITLE_WEIGHT: f32 = 3.0;
/// The first passage under a title is its overview.
const OPENING_BONUS: f32 = 1.5;

/// How many of the best passages have their titles read.
const SHORTLIST: usize = 40;

#[derive(Default)]
struct Tally {
    score: f32,
    found: usize,
    in_title: u32,
}

pub(super) fn best<'a>(
    packs: &'a [Pack],
    question: &str,
    ontology: &Ontology,
) -> Result<Option<(&'a Pack, u32, Passage)>> {
    if packs.is_empty() {
        return Ok(None);
    }
    let asked = runs(question, ontology);
    let candidates = candidates(packs, &asked.concat().into_iter().unique().collect_vec(), ontology);
    let ranked = candidates.into_iter().sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.2.cmp(&b.2)));
    for (_, pack, at) in ranked.take(SHORTLIST) {
        let passage = pack.passage(at)?;
        if is_about(&passage.title, &asked, ontology) {
            return Ok(Some((pack, at, passage)));
        }
    }
    Ok(None)
}

/// The passages that hold every stem, with their scores.
fn candidates<'a>(packs: &'a [Pack], asked: &[String], ontology: &Ontology) -> Vec<(f32, &'a Pack, u32)> {
    let postings = asked.iter().map(|stem| packs.iter().map(|pack| pack.postings(stem)).collect_vec()).collect_vec();
    let total: usize = packs.iter().map(|pack| pack.entries.len()).sum();
    let mut candidates = Vec::new();
    for (number, pack) in packs.iter().enumerate() {
        let name = stems(pack.name(), ontology);
        let mut tallies: FxHashMap<u32, Tally> = FxHashMap::default();
        for (stem, lists) in asked.iter().zip(&postings) {
            let rarity = (1.0 + total as f32 / (lists.iter().map(Vec::len).sum::<usize>() as f32 + 0.5)).ln();
            for posting in &lists[number] {
                let Some(entry) = pack.entries.get(posting.passage as usize) else { continue };
                let (count, length) = (posting.in_text as f32, entry.text_stems as f32 / TYPICAL_STEMS);
                let in_text = count / (count + SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length));
                let tally = tallies.entry(posting.passage).or_default();
                tally.score += rarity * (in_text + if posting.in_title { TITLE_WEIGHT } else { 0.0 });
                tally.found += usize::from(!name.contains(stem));
                tally.in_title += u32::from(posting.in_title);
            }
        }
        let needed = asked.iter().filter(|stem| !name.contains(stem)).count();
        candidates.extend(tallies.into_iter().filter(|(_, tally)| tally.found == needed).map(|(at, tally)| {
            let entry = &pack.entries[at as usize];
            // A title with words that were not asked for is about something else as well.
            let fit = (tally.in_title + 1) as f32 / (entry.title_stems + 1) as f32;
            (tally.score * fit * if entry.opens { OPENING_BONUS } else { 1.0 }, pack, at)
        }));
    }
    candidates
}

/// Whether one of the title's headings starts with a subject that the question names in full, and nothing narrower.
fn is_about(title: &str, asked: &[Vec<String>], ontology: &Ontology) -> bool {
    let (all_asked, in_title) = (asked.concat(), stems(title, ontology));
    title.split(": ").any(|heading| {
        let Some(subject) = runs(heading, ontology).into_iter().find(|run| !is_aspect(&run[0])) else {
            return false;
        };
        // "Lead poisoning" and "blood clots" are subjects of their own, but "vancomycin trough" is about vancomycin.
        let is_drug = !ontology.drugs.mentions(heading).is_empty();
        let mut beside = asked.iter().filter(|run| run.iter().any(|stem| subject.contains(stem))).flatten();
        subject.iter().all(|stem| all_asked.contains(stem)) && (is_drug || beside.all(|stem| in_title.contains(stem)))
    })
}
