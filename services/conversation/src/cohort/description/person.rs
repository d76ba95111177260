//! The criteria that need no question: kinds of people, ages, births and deaths, mentions.

use anamnesis_core::Result;

use super::Reader;
use super::joining::{DECEASED, not};
use super::wording::{Phrase, phrases};
use crate::cohort::Criteria;
use crate::planner;

/// In words.
const LONGEST_NAME: usize = 3;

pub(super) struct Age {
    pub criteria: Criteria,
    pub end: usize,
    /// Its own words make it an age: "aged 65", "older than 65".
    pub is_explicit: bool,
}

impl Reader<'_> {
    /// "Women", "non-diabetics". "Patients" is no criterion.
    pub(super) fn people_at(&self, at: usize) -> Option<(Option<Criteria>, usize)> {
        let wording = &self.wording;
        let is_denied = wording.word(at) == "non";
        let (phrase, end) = wording.phrase_at("people", at + usize::from(is_denied))?;
        // "Diabetic retinopathy" is no kind of person.
        let is_part = |end: usize| self.ontology.terms.lookup(wording.typed(at, end)).is_some();
        let goes_on = !phrase.meaning.is_empty() && !wording.has_lead(end) && wording.joint_at(end).is_none();
        let is_name = goes_on && (end + 1..=wording.len().min(end + LONGEST_NAME)).any(is_part);
        let criteria: Option<Criteria> = serde_json::from_str(phrase.meaning).ok();
        (!is_name).then_some(())?;
        Some((if is_denied { Some(not(criteria?)) } else { criteria }, end))
    }

    pub(super) fn age_at(&self, at: usize) -> Option<Age> {
        let wording = &self.wording;
        let past_words = |at| wording.past("aged", at).max(wording.past("years", at));
        let age = |phrase: &Phrase| {
            let mut criteria = phrase.meaning.to_owned();
            let mut end = if phrase.words.starts_with("aged") { at } else { wording.past("aged", at) };
            for part in phrase.words.split(' ') {
                if matches!(part, "N" | "M") {
                    let number = i16::from(wording.word(end).parse::<u8>().ok()?);
                    for (sum, step) in [("+1", 1), ("+9", 9), ("-1", -1), ("", 0)] {
                        criteria = criteria.replace(&format!("{part}{sum}"), &(number + step).to_string());
                    }
                } else if wording.word(end) != part {
                    return None;
                }
                end = past_words(end + 1);
            }
            // "At least 2 admissions" and "under 6 months" count no years.
            let is_whole = end == wording.len() || wording.joint_at(end).is_some() || wording.has_lead(end);
            let is_explicit = wording.has("aged", at, end) || wording.has("of_age", at, end);
            let criteria = serde_json::from_str(&criteria).ok().filter(|_| is_whole)?;
            Some(Age { criteria, end, is_explicit })
        };
        phrases("age").iter().filter_map(age).max_by_key(|age| age.end)
    }

    /// "Died in 2025", "born before 1960".
    pub(super) fn life_at(&self, at: usize) -> Option<Result<(Criteria, usize)>> {
        let wording = &self.wording;
        let has_died = wording.is("died", at);
        (has_died || wording.is("born", at)).then_some(())?;
        let is_end = |end: &usize| *end == wording.len() || wording.joint_at(*end).is_some() || wording.has_lead(*end);
        let is_time = |end: &usize| planner::window(wording.typed(at + 1, *end), &self.context).is_some();
        Some(match (at + 2..=wording.len()).filter(is_end).rfind(is_time) {
            Some(end) if has_died => Ok((Criteria::Died(wording.typed(at + 1, end).into()), end)),
            Some(end) => Ok((Criteria::Born(wording.typed(at + 1, end).into()), end)),
            None if has_died && (at + 1 == wording.len() || wording.joint_at(at + 1).is_some()) => {
                Ok((Criteria::Question(DECEASED.into()), at + 1))
            }
            None => Err(self.not_understood(at)),
        })
    }

    /// "Notes mention falls at home", up to the next joining word.
    pub(super) fn mention_at(&self, at: usize) -> Option<(Criteria, usize)> {
        let wording = &self.wording;
        let (_, start) = wording.phrase_at("mention", at)?;
        let end = (start + 1..=wording.len()).find(|end| *end == wording.len() || wording.joint_at(*end).is_some())?;
        Some((Criteria::Mentions(wording.typed(start, end).into()), end))
    }
}
