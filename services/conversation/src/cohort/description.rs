//! From "diabetics with last A1c above 9 and no statin" to criteria. Every word is used, or the description is refused.

use anamnesis_core::{Error, Result};
use anamnesis_memory::Chart;
use anamnesis_memory::query::Context;
use anamnesis_memory::query::words::{self, Word};
use anamnesis_ontology::Ontology;
use itertools::Itertools;

use super::{Criteria, nobody};
use crate::planner;

const TABLE: &str = include_str!("../../data/cohorts.tsv");
/// The question, where the table has none for the first word.
const HAVING: &str = "Does the patient have X?";
const LONGEST: usize = 500;
/// How many joining words one criterion may hold, as "A1c between 7 and 9" does.
const MOST_JOINED: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// "With", "who": what stands on either side is read apart.
    Also,
    And,
    Or,
    /// Whichever of "and" and "or" ends its list.
    Comma,
}

struct Item {
    /// What joins it to the one before.
    joint: Joint,
    negation: Option<&'static str>,
    criteria: Criteria,
}

struct Reader<'a> {
    text: &'a str,
    words: Vec<Word>,
    ontology: &'a Ontology,
    chart: Chart,
    context: Context,
}

pub(super) fn read(text: &str, ontology: &Ontology) -> Result<Criteria> {
    if text.len() > LONGEST {
        return Err(Error::invalid(format!("a description may have {LONGEST} bytes at most")));
    }
    let (chart, context) = nobody();
    let reader = Reader { text, words: words::split(text), ontology, chart, context };
    let mut lists: Vec<Vec<Item>> = Vec::new();
    for item in reader.items()? {
        match lists.last_mut() {
            Some(list) if item.joint != Joint::Also => list.push(item),
            _ => lists.push(vec![item]),
        }
    }
    if lists.is_empty() {
        return Err(Error::invalid("the description names no criterion"));
    }
    Ok(all(lists.into_iter().map(joined).try_collect()?))
}

fn unclear() -> Error {
    Error::invalid("it is unclear what and/or joins: start each separate criterion with \"with\" or \"who\"")
}

fn all(parts: Vec<Criteria>) -> Criteria {
    let parts = parts.into_iter().flat_map(|part| if let Criteria::All(parts) = part { parts } else { vec![part] });
    parts.exactly_one().unwrap_or_else(|several| Criteria::All(several.collect()))
}

fn joined(list: Vec<Item>) -> Result<Criteria> {
    let has = |joint| list[1..].iter().any(|item| item.joint == joint);
    let (is_any, is_spread) = (has(Joint::Or), list.len() > 1 && list[1..].iter().all(|item| item.negation.is_none()));
    let is_unclear = is_spread && !is_any && list[0].negation == Some("without");
    if is_any && has(Joint::And) || is_unclear {
        return Err(unclear());
    }
    let not = |criteria| Criteria::Not(Box::new(criteria));
    // "No statin or ezetimibe" denies both.
    if is_any && is_spread && list[0].negation.is_some() {
        return Ok(not(Criteria::Any(list.into_iter().map(|item| item.criteria).collect())));
    }
    let parts = list.into_iter().map(|item| if item.negation.is_some() { not(item.criteria) } else { item.criteria });
    Ok(if is_any { Criteria::Any(parts.collect()) } else { all(parts.collect()) })
}

/// The phrases that have a role, each with its criteria.
fn phrases(role: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = words::rows(TABLE).filter(move |row| row[0] == role);
    rows.flat_map(|row| row[1].split(" | ").zip(std::iter::repeat(row.get(2).copied().unwrap_or_default())))
}

impl Reader<'_> {
    fn items(&self) -> Result<Vec<Item>> {
        let (mut items, mut at, mut after_people) = (Vec::new(), 0, false);
        while at < self.words.len() {
            let (mut joint, used) = self.joint_at(at).unwrap_or((Joint::Also, 0));
            at += used;
            // "And who" starts anew, and "or with" does not.
            if let Some((Joint::Also, used)) = self.joint_at(at) {
                (joint, at) = (if joint == Joint::Or { joint } else { Joint::Also }, at + used);
            }
            let negation = self.phrase_at("not", self.past("verb", at));
            at = self.past("verb", negation.map_or(at, |(.., end)| end));
            let person = self.person_at(at);
            // "Women with gout or men with asthma", "diabetics and asthmatics".
            let is_people = person.is_some() && self.phrase_at("people", at).is_some();
            if is_people && (joint == Joint::And || joint == Joint::Or && !after_people) {
                return Err(unclear());
            }
            let negation = negation.map(|(phrase, ..)| phrase);
            let (criteria, end) =
                person.or_else(|| self.mention_at(at)).map_or_else(|| self.question_at(at, negation), Ok)?;
            items.extend(criteria.map(|criteria| Item { joint, negation, criteria }));
            (at, after_people) = (end, is_people);
        }
        Ok(items)
    }

    /// With how many words it takes.
    fn joint_at(&self, at: usize) -> Option<(Joint, usize)> {
        let word = self.words.get(at)?;
        let gap = at.checked_sub(1).map_or("", |before| &self.text[self.words[before].range.end..word.range.start]);
        match word.text.as_str() {
            "and" | "&" => Some((Joint::And, 1)),
            "or" | "nor" => Some((Joint::Or, 1)),
            _ if self.phrase_at("also", at).is_some() => Some((Joint::Also, 1)),
            _ => gap.contains([',', ';']).then_some((Joint::Comma, 0)),
        }
    }

    /// The longest phrase of the role that starts at `at`: itself, its criteria, and where it ends.
    fn phrase_at(&self, role: &str, at: usize) -> Option<(&'static str, &'static str, usize)> {
        let found = phrases(role).filter_map(|(phrase, criteria)| {
            let end =
                phrase.split(' ').try_fold(at, |at, part| (self.words.get(at)?.text == part).then_some(at + 1))?;
            Some((phrase, criteria, end))
        });
        found.max_by_key(|(.., end)| *end)
    }

    fn past(&self, role: &str, at: usize) -> usize {
        self.phrase_at(role, at).map_or(at, |(.., end)| end)
    }

    /// "Women", "over 65". "Patients" is no criterion.
    fn person_at(&self, at: usize) -> Option<(Option<Criteria>, usize)> {
        if let Some((_, criteria, end)) = self.phrase_at("people", at) {
            // "Diabetic retinopathy" is no kind of person.
            let is_part = |end: &usize| self.ontology.terms.lookup(self.typed(at, *end)).is_some();
            let is_name = (end + 1..=self.words.len().min(end + 3)).any(|end| is_part(&end));
            return (!is_name).then(|| (serde_json::from_str(criteria).ok(), end));
        }
        let age = |(phrase, criteria): (&str, &str)| {
            let (mut criteria, mut end) = (criteria.to_owned(), self.past("age_word", at));
            for part in phrase.split(' ') {
                let word = &self.words.get(end)?.text;
                if matches!(part, "N" | "M") {
                    let number = i16::from(word.parse::<u8>().ok()?);
                    for (sum, step) in [("+1", 1), ("-1", -1), ("", 0)] {
                        criteria = criteria.replace(&format!("{part}{sum}"), &(number + step).to_string());
                    }
                } else if word != part {
                    return None;
                }
                end = self.past("age_word", end + 1);
            }
            // "At least 2 admissions" counts no years.
            let is_counted = self.words.get(end).is_some_and(|next| next.text.ends_with('s'));
            let is_counted = is_counted && self.words[end - 1].text.parse::<u8>().is_ok();
            Some((Some(serde_json::from_str(&criteria).ok().filter(|_| !is_counted)?), end))
        };
        phrases("age").filter_map(age).max_by_key(|(_, end)| *end)
    }

    /// "Notes mention falls at home", up to the next joining word.
    fn mention_at(&self, at: usize) -> Option<(Option<Criteria>, usize)> {
        let (.., start) = self.phrase_at("mention", at)?;
        let end =
            (start + 1..=self.words.len()).find(|end| *end == self.words.len() || self.joint_at(*end).is_some())?;
        Some((Some(Criteria::Mentions(self.typed(start, end).into())), end))
    }

    fn typed(&self, start: usize, end: usize) -> &str {
        &self.text[self.words[start].range.start..self.words[end - 1].range.end]
    }

    /// The shortest run that is understood, except that "stroke or TIA in 2024" is read whole, for its date's sake.
    fn question_at(&self, at: usize, negation: Option<&str>) -> Result<(Option<Criteria>, usize)> {
        let count = self.words.len();
        let is_end =
            |end: &usize| *end == count || self.joint_at(*end).is_some() || self.phrase_at("not", *end).is_some();
        let ends = (at + 1..=count).filter(is_end).take(MOST_JOINED + 1).collect_vec();
        let Some(&nearest) = ends.first() else { return Err(Error::invalid("the description ends too soon")) };
        let is_choice = |end: &&usize| matches!(self.joint_at(**end), Some((Joint::Or | Joint::Comma, _)));
        let (choices, longer) = ends.split_at(ends.len().min(1 + ends.iter().take_while(is_choice).count()));
        let (is_never, is_ever) = (negation == Some("never"), self.words[at].text == "ever");
        let form = self.phrase_at("ask", at + usize::from(is_ever)).map_or(HAVING, |(_, form, _)| form);
        let form = if is_never || is_ever { form.replacen("Is ", "Was ", 1) } else { form.into() };
        let understood = |&end: &usize| {
            let question =
                form.replace('X', &format!("{}{}", if is_never { "ever " } else { "" }, self.typed(at, end)));
            let plan = planner::plan(&question, &self.chart, self.ontology, &self.context).ok()?;
            plan.is_yes_or_no().then_some((Some(Criteria::Question(question)), end))
        };
        let found = choices.iter().rev().chain(longer).find_map(understood);
        found
            .ok_or_else(|| Error::invalid(format!("\"{}\" was not understood as a criterion", self.typed(at, nearest))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_are_read_whole_or_refused() {
        let ontology = Ontology::open(None).unwrap();
        let cases = words::rows(include_str!("../../tests/cohorts.tsv"));
        let differing = cases.filter_map(|case| {
            let reading = read(case[0], &ontology).map_or_else(|error| error.message, |criteria| criteria.to_string());
            let reading = reading.replace("Does the patient ", "").replace(" the patient", "");
            (reading != case[1]).then(|| format!("{}\t{reading}", case[0]))
        });
        assert_eq!(differing.collect_vec(), [""; 0]);
    }
}
