//! No table has every synonym. An everyday word that the line lacks may stand for a word of the line that the
//! sentence leaves out, if the embedder finds the two alike. Opposites and parts of the body are alike too, so they,
//! and whatever the ontology names, must match exactly.

use anamnesis_core::{Deidentified, Embedder};
use anamnesis_ontology::Ontology;
use itertools::Itertools;

use crate::narrative::reading::{Cause, Reading, Sense, Term, is_exact};

/// The cosine from which two words count as one.
const ALIKE: f32 = 0.6;
/// A claim with so many other terms may have one everyday word of its own, if that replaces nothing.
const FIRM_CLAIM: usize = 3;

/// The sentence in the line's words, where they only differ so.
pub fn reworded(said: &Reading, known: &Reading, ontology: &Ontology, embedder: Option<&dyn Embedder>) -> Reading {
    let mut said = said.clone();
    spell_out(&mut said, known);
    let is_met = |term: &Term, other: &Term| term.is_meant_by(other, ontology, false);
    let is_new = |term: &Term| is_everyday(term, &said) && !known.terms.iter().any(|other| is_met(term, other));
    let is_spare =
        |other: &&Term| matches!(other.sense, Sense::Word(_)) && !said.terms.iter().any(|term| is_met(term, other));
    let (mut new, spare) =
        (said.terms.iter().positions(is_new).collect_vec(), known.terms.iter().filter(is_spare).collect_vec());

    if let Some(embedder) = embedder.filter(|_| !new.is_empty() && !spare.is_empty()) {
        let words =
            new.iter().map(|&at| said.written(&said.terms[at])).chain(spare.iter().map(|term| known.written(term)));
        let words = words.map(Deidentified::vouch).collect_vec();
        // Without the embedder the checker is only stricter.
        let vectors = embedder.embed(&words.iter().collect_vec()).unwrap_or_default();
        let (of_new, of_spare) = vectors.split_at(new.len().min(vectors.len()));
        for (at, vector) in new.clone().into_iter().zip(of_new) {
            let cosines =
                of_spare.iter().map(|other| vector.iter().zip(&**other).map(|(one, other)| one * other).sum::<f32>());
            let alike =
                cosines.zip(&spare).filter(|(cosine, other)| *cosine >= ALIKE && !is_opposed(&said.terms[at], other));
            if let Some((_, other)) = alike.max_by(|one, other| one.0.total_cmp(&other.0)) {
                said.terms[at].sense = other.sense.clone();
                new.retain(|other| *other != at);
            }
        }
    }
    if let [at] = new[..] {
        let own = said.terms[at].bearing;
        let claim =
            said.terms.iter().filter(|term| term.bearing.claim == own.claim && !matches!(term.sense, Sense::Date(_)));
        let is_used = |other: &Term| claim.clone().any(|term| is_met(term, other));
        let replaces = spare.iter().any(|spare| known.clause_of(spare).any(is_used));
        if claim.count() > FIRM_CLAIM && own.cause == Cause::No && !replaces {
            said.terms.remove(at);
        }
    }
    said
}

fn is_everyday(term: &Term, reading: &Reading) -> bool {
    let Sense::Word(key) = &term.sense else { return false };
    let written = reading.written(term);
    let is_plain = written.chars().all(|c| c.is_lowercase() || c == ' ')
        || term.range.start == 0 && written.chars().skip(1).all(char::is_lowercase);
    is_plain && term.named.is_none() && !is_exact(key) && anamnesis_deid::is_english_word(&written.to_lowercase())
}

/// "Steady" and "unsteady", "painful" and "painless".
fn is_opposed(one: &Term, other: &Term) -> bool {
    let negation = |term: &Term| {
        let key = term.key().unwrap_or_default();
        (
            ["un", "non", "dis", "in", "im", "ir", "hypo", "hyper", "anti"]
                .into_iter()
                .find(|prefix| key.starts_with(prefix)),
            key.ends_with("less"),
        )
    };
    negation(one) != negation(other) || other.key().is_some_and(is_exact)
}

/// "Suicidal ideation" for "SI", where the ontology has no other meaning for the letters.
fn spell_out(said: &mut Reading, known: &Reading) {
    let short = known.terms.iter().filter(|term| matches!(term.sense, Sense::Word(_)) && term.named.is_none());
    for term in short {
        let letters = known.written(term);
        if !(2..=4).contains(&letters.len()) || !letters.bytes().all(|letter| letter.is_ascii_uppercase()) {
            continue;
        }
        let is_spelt = |run: &[Term]| {
            let initials =
                run.iter().map(|word| said.written(word).bytes().next().unwrap_or_default().to_ascii_uppercase());
            run.iter().all(|word| matches!(word.sense, Sense::Word(_))) && initials.eq(letters.bytes())
        };
        if let Some(at) = said.terms.windows(letters.len()).position(is_spelt) {
            said.terms[at..at + letters.len()].iter_mut().for_each(|word| word.sense = term.sense.clone());
        }
    }
}
