//! Codes for a phrase that is no known name: reworded into one, or close enough to one.

use anamnesis_core::{Coding, Found, system};
use itertools::Itertools;

use super::link::Wanted;
use super::pack::{Hit, Section};
use super::release::{Class, Rank};
use super::similar::Similar;
use super::{Terms, icd, sites, words};

const FARTHEST: f32 = 0.3;
const MOST_RIVALS: usize = 30;
/// Two different codes that score this alike leave the phrase uncoded.
const MARGIN: f32 = 0.01;
/// The most words of a name within a phrase that is reworded.
const LONGEST_PART: usize = 4;

/// A name close to the phrase, with the codes that it leads to.
struct Candidate {
    score: f32,
    /// Whether it is the phrase less some qualifiers, as "atelectasis" is of "mild basal atelectasis".
    is_broader: bool,
    implied: bool,
    codings: Vec<Coding>,
}

impl Candidate {
    /// ICD-10-CM files a narrower disease under the broader; SNOMED CT would have a concept for it.
    fn is_close(&self, system: &str, wanted: Wanted) -> bool {
        let floor = match system {
            system::ICD10CM if self.is_broader => 0.35,
            _ if wanted != Wanted::Anything && !self.implied => return false,
            _ if wanted != Wanted::Anything => 0.75,
            system::SNOMED if !self.implied => 0.45,
            _ => 0.6,
        };
        self.score >= floor
    }
}

impl Terms {
    pub(super) fn infer(&self, phrase: &str, systems: &[&str], wanted: Wanted) -> Vec<Coding> {
        let meaning = words::meaning(phrase);
        // "Down" is no name of Down syndrome.
        if meaning.len() < 2
            && (phrase.len() < 5 || self.is_everyday(phrase) || meaning.iter().all(|word| words::is_light(word)))
        {
            return Vec::new();
        }
        let reworded = self.codings_of(&self.admitted(self.reworded(phrase), wanted));
        let candidates = std::cell::LazyCell::new(|| self.candidates(&meaning, &head(phrase), wanted));
        let closest = |system: &str| {
            let coded = candidates.iter().filter_map(|candidate| {
                Some((candidate, candidate.codings.iter().find(|coding| coding.system == system)?))
            });
            let mut close =
                coded.filter(|(candidate, _)| candidate.is_close(system, wanted)).unique_by(|(_, coding)| {
                    if system == system::ICD10CM { icd::category(&coding.code) } else { &coding.code }
                });
            let (best, coding) = close.next()?;
            close.next().is_none_or(|(rival, _)| best.score - rival.score > MARGIN).then(|| coding.clone())
        };
        let by_site = |system: &str| {
            let code = sites::file(&meaning).filter(|_| system == system::ICD10CM && wanted != Wanted::Procedure)?;
            Some(self.coding(self.pack().find(system, code)?, Found::Inferred))
        };
        let infer = |&system: &&str| {
            let coding = reworded
                .iter()
                .find(|coding| coding.system == system)
                .cloned()
                .or_else(|| closest(system))
                .or_else(|| by_site(system))?;
            Some(Coding { found: Found::Inferred, ..coding })
        };
        systems.iter().filter_map(infer).collect()
    }

    /// The entries that the phrase names once a name within it gives way to a synonym: "bleeding piles".
    fn reworded(&self, phrase: &str) -> Vec<Hit> {
        let (pack, tokens) = (self.pack(), words::tokens(phrase).collect_vec());
        let parts = (1..tokens.len().min(LONGEST_PART + 1)).rev().flat_map(|length| tokens.windows(length));
        let mut parts = parts.filter_map(|part| Some(part.first()?.start..part.last()?.end));
        let found = parts.find_map(|part| {
            let hits = pack.hits(Section::Spellings, &words::spelling(&phrase[part.clone()]));
            let entries = hits.iter().filter(|hit| hit.rank <= Rank::Title).map(|hit| pack.entry(hit.id));
            // The names of an ICD-10-CM code are its members, not its synonyms.
            let concept = entries.into_iter().find(|entry| pack.system(entry) == system::SNOMED)?;
            let synonyms = concept.names.iter().filter(|(rank, _)| *rank < Rank::Related).map(|(_, name)| *name);
            std::iter::once(concept.title).chain(synonyms).find_map(|synonym| {
                let meaning = words::meaning(&[&phrase[..part.start], " ", synonym, " ", &phrase[part.end..]].concat());
                Some(pack.hits(Section::Meanings, &meaning.join(" "))).filter(|hits| !hits.is_empty())
            })
        });
        found.unwrap_or_default()
    }

    /// Best first.
    fn candidates(&self, meaning: &[String], head: &[String], wanted: Wanted) -> Vec<Candidate> {
        let pack = self.pack();
        let candidate = |name: Similar| {
            let hits = self.admitted(pack.hits_at(name.hits), wanted);
            let concept = hits.iter().map(|hit| pack.entry(hit.id)).find(|entry| pack.system(entry) == system::SNOMED);
            let other_names =
                concept.iter().flat_map(|entry| entry.names.iter().map(|name| name.1).chain([entry.title]));
            let other_words = other_names.flat_map(words::meaning).collect_vec();
            let missed = name.missed.iter().map(|&(place, _)| &meaning[place]);
            let missed = missed.filter(|word| !other_words.contains(word)).collect_vec();
            let is_illness = hits.first().is_some_and(|hit| pack.entry(hit.id).class != Class::Situation);
            let is_qualifier = |word: &&String| !head.contains(word) && !words::is_site(word);
            let candidate = Candidate {
                score: name.score(|place| other_words.contains(&meaning[place])),
                is_broader: name.implied && is_illness && missed.iter().all(is_qualifier),
                implied: name.implied,
                codings: self.codings_of(&hits),
            };
            (!missed.iter().any(|word| words::is_process(word))).then_some(candidate)
        };
        let similar = self.similar().find(meaning, FARTHEST).into_iter().take(MOST_RIVALS);
        similar.filter_map(candidate).sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
    }
}

/// The meaning of the noun that the rest describes: the last word before any comma, dash or preposition.
fn head(phrase: &str) -> Vec<String> {
    const BREAKS: [&str; 12] =
        [",", " - ", "(", ":", " of ", " in ", " with", " due ", " from ", " after ", " on ", " to "];
    let phrase = phrase.to_lowercase();
    let end = BREAKS.iter().filter_map(|mark| phrase.find(mark)).min().unwrap_or(phrase.len());
    let words = words::tokens(&phrase[..end]).map(|token| words::meaning(&phrase[token]));
    words.filter(|meaning| !meaning.is_empty()).last().unwrap_or_default()
}
