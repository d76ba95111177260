//! From a phrase to codes: by its spelling, then its meaning, then the closest name if that is close enough.

use anamnesis_core::{Coding, Found, system};
use itertools::Itertools;

use super::pack::{Hit, Id, InProse, Section};
use super::release::{Class, Rank};
use super::{Terms, names, tables, words};

/// Longer text is a sentence, not a name.
pub(super) const LONGEST_PHRASE: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Anything,
    /// A chart's problem or procedure. Its code never says more than its label does.
    Problem,
    Procedure,
}

impl Wanted {
    fn admits(self, class: Class) -> bool {
        self == Self::Anything || (self == Self::Procedure) == (class == Class::Procedure)
    }
}

impl Terms {
    /// At most one ICD-10-CM and one SNOMED CT code, the surer first. Empty when unsure.
    pub fn link(&self, phrase: &str) -> Vec<Coding> {
        self.link_as(phrase, Wanted::Anything)
    }

    pub(super) fn link_as(&self, phrase: &str, wanted: Wanted) -> Vec<Coding> {
        if phrase.len() > LONGEST_PHRASE {
            return Vec::new();
        }
        let phrase = Class::split_tag(phrase.trim()).0;
        let phrase = without_own_abbreviation(phrase).unwrap_or(phrase);
        let hits = self.admitted(self.named(phrase), wanted);
        let mut codings = self.codings_of(&hits);
        let is_procedure = hits.first().is_some_and(|hit| self.pack().entry(hit.id).class == Class::Procedure);
        let missing = [system::ICD10CM, system::SNOMED].into_iter();
        let missing = missing.filter(|&system| codings.iter().all(|coding| coding.system != system)).collect_vec();
        if !missing.is_empty() && !is_procedure {
            codings.extend(self.infer(phrase, &missing, wanted));
        }
        codings
    }

    pub(super) fn admitted(&self, mut hits: Vec<Hit>, wanted: Wanted) -> Vec<Hit> {
        hits.retain(|hit| wanted.admits(self.pack().entry(hit.id).class));
        hits
    }

    /// The entries with a name that is spelt so. "ALL" is a leukemia, and "all" is not.
    pub(super) fn spelt(&self, phrase: &str) -> Vec<Hit> {
        let mut hits = self.pack().hits(Section::Spellings, &words::spelling(phrase));
        let is_word =
            || self.is_everyday(phrase) || tables::role("capitals only").any(|word| word.eq_ignore_ascii_case(phrase));
        if hits.iter().any(|hit| hit.in_prose == InProse::InCapitals) && !names::is_abbreviation(phrase) && is_word() {
            hits.clear();
        }
        hits
    }

    /// The entries that bear this name, those that spell it the same way first.
    pub(super) fn named(&self, phrase: &str) -> Vec<Hit> {
        let pack = self.pack();
        let forms = [phrase.to_owned(), names::plain(phrase)].into_iter().dedup();
        let mut hits = Vec::new();
        for form in forms {
            let mut spelt = self.spelt(&form);
            let meaning = words::meaning(&form);
            // A lone word's stem may be another word's: "patch" is not "patchy".
            if form.len() > 4 && (meaning.len() > 1 || !self.is_everyday(&form)) {
                spelt.extend(pack.hits(Section::Meanings, &meaning.join(" ")));
            }
            spelt.sort_by_key(|hit| hit.rank == Rank::Related);
            hits.extend(spelt);
        }
        hits
    }

    /// The best code of each system among the entries that bear one name.
    pub(super) fn codings_of(&self, hits: &[Hit]) -> Vec<Coding> {
        let pack = self.pack();
        let own = |system| hits.iter().find(|hit| pack.system(&pack.entry(hit.id)) == system);
        let code = |system| {
            let other = hits.iter().find_map(|hit| Some((hit, self.counterpart(hit, system)?)));
            match (own(system), other) {
                // A table's map outranks a name that the classification lists in passing.
                (Some(own), Some((hit, id))) if system == system::ICD10CM && hit.rank < own.rank && id != own.id => {
                    Some(self.coding(id, Found::Mapped))
                }
                (Some(own), _) => Some(self.coding(self.lowest(own.id), Found::Matched)),
                (None, other) => Some(self.coding(other?.1, Found::Mapped)),
            }
        };
        let mut codings = [system::ICD10CM, system::SNOMED].into_iter().filter_map(code).collect_vec();
        codings.sort_by_key(|coding| coding.found != Found::Matched);
        codings
    }

    /// The entry that stands in `system` for a hit of the other system.
    fn counterpart(&self, hit: &Hit, system: &str) -> Option<Id> {
        let entry = self.pack().entry(hit.id);
        match system {
            _ if self.pack().system(&entry) == system => None,
            system::SNOMED if hit.rank == Rank::Related => None,
            _ => self.mapped(hit.id, system),
        }
    }
}

/// The long part of "COPD - chronic obstructive pulmonary disease" or "Atrial fibrillation (AF)".
fn without_own_abbreviation(phrase: &str) -> Option<&str> {
    let leading = phrase.split_once(" - ").or_else(|| phrase.split_once(['-', ':']));
    let trailing = phrase.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map(|(long, short)| (short, long));
    let stands_for = |short: &str, long: &str| {
        let mut letters = long.trim().chars().map(|c| c.to_ascii_uppercase()).peekable();
        names::is_abbreviation(short)
            && letters.peek().is_some_and(|&first| short.starts_with(first))
            && short.chars().all(|c| letters.any(|letter| letter == c.to_ascii_uppercase()))
    };
    leading
        .into_iter()
        .chain(trailing)
        .find(|(short, long)| stands_for(short.trim(), long))
        .map(|(_, long)| long.trim())
}
