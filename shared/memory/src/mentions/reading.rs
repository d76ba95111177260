//! Whether a sentence tells of a phrase: it must account for each word, and take the phrase's stance on it.

use std::ops::Range;

use anamnesis_core::{Concept, Deidentified, Fact, FactKind, Result};
use anamnesis_index::dot;
use anamnesis_ontology::{Ontology, prose};
use anamnesis_store::Permit;
use itertools::Itertools;

use super::words::{Word, names_in, stances};
use super::{Part, Phrase};
use crate::Platform;
use crate::recall::codes;

/// The least cosines of a sentence with the phrase, and of a word with the one that it stands for.
const NEAR_SENTENCE: f32 = 0.3;
const NEAR_WORD: f32 = 0.45;
/// The cross-encoder's least logit for another wording.
const CONFIRMED: f32 = -5.0;

/// For each part of the phrase, where a text has it.
type Places = Vec<Vec<Range<usize>>>;

impl Phrase {
    /// The sentences that tell of it, and whether each does so literally. Only a passage that `is_near` goes to a model.
    pub(super) fn told_in(
        &self,
        platform: &Platform,
        permit: &Permit,
        passage: &Deidentified,
        is_near: bool,
    ) -> Result<Vec<(String, bool)>> {
        let (ontology, text) = (&platform.ontology, passage.as_str());
        let words = Word::all_in(text);
        let names = if self.names.is_empty() { Vec::new() } else { names_in(ontology, text)? };
        let places = self.literal_places(ontology, &words, &names);
        if !is_near && places.iter().any(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let mut told = Vec::new();
        for range in prose::utterances(text).into_iter().map(|sentence| sentence.range) {
            let (mut places, sentence) = (places.clone(), Deidentified::vouch(text[range.clone()].trim()));
            places.iter_mut().for_each(|places| places.retain(|place| range.contains(&place.start)));
            let is_literal = !places.iter().any(Vec::is_empty);
            if !is_literal {
                if !is_near || dot(&platform.embed(permit, &[&sentence])?[0], &self.vector) < NEAR_SENTENCE {
                    continue;
                }
                let is_taken = |word: &Word| places.iter().flatten().any(|place| place.contains(&word.range.start));
                let free =
                    words.iter().filter(|word| range.contains(&word.range.start) && !is_taken(word)).collect_vec();
                let lower = free.iter().map(|word| Deidentified::vouch(text[word.range.clone()].to_lowercase()));
                let vectors = platform.embed(permit, &lower.collect_vec().iter().collect_vec())?;
                let mut free = free.into_iter().zip(vectors).collect_vec();
                for (part, places) in self.parts.iter().zip(&mut places).filter(|(_, places)| places.is_empty()) {
                    let nearness =
                        free.iter().map(|(word, vector)| self.nearness(part, word, vector, &names)).enumerate();
                    let nearest = nearness.max_by(|(_, one), (_, other)| one.total_cmp(other));
                    let nearest = nearest.filter(|(_, cosine)| *cosine >= NEAR_WORD);
                    places.extend(nearest.map(|(at, _)| free.swap_remove(at).0.range.clone()));
                }
            }
            if self.is_agreed(ontology, text, &places)?
                && (is_literal || platform.reranker.score(&self.text, &[&sentence])?[0] >= CONFIRMED)
            {
                told.push((sentence.as_str().into(), is_literal));
            }
        }
        Ok(told)
    }

    /// A part is in the same word, or in any name that the ontology knows for its clinical name, or for a kind of that.
    fn literal_places(&self, ontology: &Ontology, words: &[Word], names: &[(Range<usize>, Concept)]) -> Places {
        let is_meant = |wanted: &str, concept: &Concept| {
            let kinds = [FactKind::Problem, FactKind::Procedure, FactKind::DrugReported];
            let facts = kinds.map(|kind| Fact::new(kind, concept.clone()));
            codes::meanings(ontology, wanted).iter().any(|covers| facts.iter().any(covers))
        };
        let of_part = |part: &Part| {
            let Some(wanted) = part.name.map(|name| &self.names[name]) else {
                return words
                    .iter()
                    .filter(|word| word.term == part.word.term)
                    .map(|word| word.range.clone())
                    .collect();
            };
            // The words of a clinical name count only together, and not within another: "diabetes insipidus".
            let terms = Word::all_in(wanted).into_iter().map(|word| word.term).collect_vec();
            let runs = words.windows(terms.len()).filter(|run| run.iter().map(|word| &word.term).eq(&terms));
            let runs = runs.map(|run| run[0].range.start..run[run.len() - 1].range.end);
            let runs =
                runs.filter(|run| !names.iter().any(|(name, _)| name.contains(&run.start) && name.len() > run.len()));
            runs.chain(names.iter().filter(|(_, concept)| is_meant(wanted, concept)).map(|(name, _)| name.clone()))
                .collect()
        };
        self.parts.iter().map(of_part).collect()
    }

    /// Whether each part has the phrase's stance in one of its places, and the head is the same person's.
    fn is_agreed(&self, ontology: &Ontology, text: &str, places: &Places) -> Result<bool> {
        if places.iter().any(Vec::is_empty) {
            return Ok(false);
        }
        let mut stances = stances(ontology, text, &places.concat())?.into_iter();
        Ok(self.parts.iter().zip(places).enumerate().all(|(at, (part, places))| {
            let own = stances.by_ref().take(places.len()).collect_vec();
            own.iter().any(|stance| stance.assertion == part.assertion && (at > 0 || stance.subject == self.subject))
        }))
    }

    /// One clinical name never stands for another, since the ontology has said that they differ. It may still lend a
    /// word to a longer one, as "chest pain" does to "chest pain on exertion".
    fn nearness(&self, part: &Part, word: &Word, vector: &[f32], names: &[(Range<usize>, Concept)]) -> f32 {
        let is_barred = |own: usize| {
            let is_lent = |name: &Range<usize>| word.term == part.word.term && name.len() < self.names[own].len();
            names.iter().any(|(name, _)| name.contains(&word.range.start) && !is_lent(name))
        };
        if part.name.is_some_and(is_barred) || part.word.is_opposite_of(word) { 0.0 } else { dot(vector, &part.vector) }
    }
}
