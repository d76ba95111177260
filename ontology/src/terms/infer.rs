//! Codes for a phrase that is no known name: reworded into one, or close enough to one.

use anamnesis_core::{Coding, Found, system};
use fst::automaton::Str;
use fst::{Automaton, IntoStreamer};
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
/// What each rank below a title costs a name.
const RANK_DOUBT: f32 = 0.03;
const SHORTEST_RESPELT: usize = 7;
/// The most words of a name within a phrase that is reworded.
const LONGEST_PART: usize = 4;

/// A name close to the phrase, with the codes that it leads to.
struct Candidate {
    score: f32,
    /// Whether it is the phrase less some qualifiers, as "atelectasis" is of "mild basal atelectasis".
    is_broader: bool,
    /// Whether it holds the whole phrase.
    is_narrower: bool,
    /// Whether the phrase holds all that it says.
    implied: bool,
    /// The classification goes by site, so a name without the phrase's is filed elsewhere.
    lacks_site: bool,
    /// Whether it shares only a vague word, as "effusion" does with "subpulmonic effusion".
    is_vague: bool,
    /// Whether it would tell how a tumor behaves, of which the phrase says nothing.
    guesses_tumor: bool,
    codings: Vec<Coding>,
}

impl Candidate {
    /// ICD-10-CM files a narrower disease under the broader; SNOMED CT would have a concept for it.
    /// A code that goes into a chart never says more than its label.
    fn is_close(&self, system: &str, wanted: Wanted) -> bool {
        let floor = match system {
            _ if self.is_vague => return false,
            system::ICD10CM if self.lacks_site || self.guesses_tumor => return false,
            _ if wanted != Wanted::Anything && !self.implied => return false,
            _ if wanted != Wanted::Anything => 0.7,
            system::ICD10CM if self.is_broader => 0.45,
            system::SNOMED if !self.implied => 0.45,
            system::ICD10CM if self.is_narrower => 0.5,
            _ => 0.6,
        };
        self.score >= floor
    }
}

impl Terms {
    pub(super) fn infer(&self, phrase: &str, systems: &[&str], wanted: Wanted) -> Vec<Coding> {
        let meaning = words::meaning(phrase);
        // "Down" is no name of Down syndrome, nor "maxillary sinus" of a disease there.
        let is_plain_word = meaning.len() < 2 && (phrase.len() < 5 || self.is_everyday(phrase));
        if is_plain_word
            || meaning.iter().all(|word| words::is_site(word))
            || meaning.iter().all(|word| words::is_light(word))
        {
            return Vec::new();
        }
        let respelt = self.respelt(phrase).filter(|_| !meaning.iter().any(|word| words::is_beside_drug(word)));
        let hits = respelt.map(|phrase| self.named(&phrase)).filter(|hits| !hits.is_empty());
        let reworded = self.codings_of(&self.admitted(hits.unwrap_or_else(|| self.reworded(phrase)), wanted));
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
            close
                .next()
                .is_none_or(|(rival, _)| best.score - rival.score > MARGIN)
                .then(|| (best.is_narrower, coding.clone()))
        };
        let by_site = |system: &str| {
            let code = sites::file(&meaning).filter(|_| system == system::ICD10CM && wanted == Wanted::Anything)?;
            Some(self.coding(self.pack().find(system, code)?, Found::Inferred))
        };
        let infer = |&system: &&str| {
            let reworded = reworded.iter().find(|coding| coding.system == system).cloned();
            let coding = reworded.or_else(|| match closest(system) {
                Some((true, whole)) => Some(whole),
                partial => by_site(system).or(partial.map(|(_, coding)| coding)),
            })?;
            Some(Coding { found: Found::Inferred, ..coding })
        };
        systems.iter().filter_map(infer).collect()
    }

    /// The phrase with its one unknown word put right, if just one known word lies a slip of the pen away.
    /// The opening letters stay, so that "hyper" never becomes "hypo".
    fn respelt(&self, phrase: &str) -> Option<String> {
        let token = words::tokens(phrase).filter(|token| !self.is_word(&phrase[token.clone()])).exactly_one().ok()?;
        let word = words::spelling(&phrase[token.clone()]);
        let opening = word.get(..3).filter(|_| word.len() >= SHORTEST_RESPELT)?;
        let known = self.pack().map(Section::Words);
        let alike = known.search(Str::new(opening).starts_with()).into_stream().into_str_keys().ok()?;
        let right = alike.into_iter().filter(|known| strsim::osa_distance(&word, known) == 1).exactly_one().ok()?;
        Some([&phrase[..token.start], &right, &phrase[token.end..]].concat())
    }

    /// The entries that the phrase names once a name within it gives way to a synonym: "bleeding piles".
    fn reworded(&self, phrase: &str) -> Vec<Hit> {
        let (pack, tokens) = (self.pack(), words::tokens(phrase).collect_vec());
        let parts = (1..tokens.len().min(LONGEST_PART + 1)).rev().flat_map(|length| tokens.windows(length));
        let mut parts = parts.filter_map(|part| Some(part.first()?.start..part.last()?.end));
        let found = parts.find_map(|part| {
            let hits = self.spelt(&phrase[part.clone()]);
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
        let has = |wanted: &str| meaning.iter().any(|word| word == wanted);
        let is_bare_tumor = has("neoplasm") && !has("malignant") && !has("benign");
        let candidate = |name: Similar| {
            let hits = self.admitted(pack.hits_at(name.hits), wanted);
            // A SNOMED CT concept's names are synonyms; an ICD-10-CM code's are members, so only its title counts.
            let entries = hits.iter().take(2).map(|hit| pack.entry(hit.id)).collect_vec();
            let synonyms =
                entries.iter().filter(|entry| pack.system(entry) == system::SNOMED).flat_map(|entry| &entry.names);
            let other_names = synonyms.map(|name| name.1).chain(entries.iter().map(|entry| entry.title));
            let other_words = other_names.flat_map(words::meaning).collect_vec();
            let missed = name.missed.iter().map(|&(place, _)| &meaning[place]);
            let missed = missed.filter(|word| !other_words.contains(word)).collect_vec();
            let is_illness = hits.first().is_some_and(|hit| pack.entry(hit.id).class != Class::Situation);
            let is_qualifier = |word: &&String| !head.contains(word);
            let doubt = RANK_DOUBT * f32::from(hits.first()?.rank.max(Rank::Title) as u8 - Rank::Title as u8);
            let is_narrower = missed.iter().all(|word| words::is_light(word));
            let mut shared = meaning.iter().filter(|word| !missed.contains(word) && !words::is_light(word));
            let candidate = Candidate {
                score: name.score(|place| other_words.contains(&meaning[place])) - doubt,
                is_broader: name.implied && is_illness && missed.iter().all(is_qualifier),
                is_narrower,
                implied: name.implied,
                lacks_site: missed.iter().any(|word| words::is_site(word)),
                is_vague: !is_narrower && shared.all(|word| words::is_vague(word)),
                guesses_tumor: is_bare_tumor && !name.implied,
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
