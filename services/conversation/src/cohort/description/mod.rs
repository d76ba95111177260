//! From "diabetics with last A1c above 9 and no statin" to criteria. Every word is used, or the description is refused.
//!
//! It is cut into items, each a kind of `person` or a `question` for the planner, and `joining` makes one criterion of them.

mod joining;
mod person;
mod question;
mod wording;

use anamnesis_core::{Error, Result};
use anamnesis_memory::Chart;
use anamnesis_memory::query::{Context, State};
use anamnesis_ontology::Ontology;

use super::{Criteria, nobody};
use joining::{Item, all, is_death, not, unclear};
use question::Reading;
use wording::{Joint, Wording};

const LONGEST: usize = 500;

struct Reader<'a> {
    wording: Wording,
    ontology: &'a Ontology,
    chart: Chart,
    context: Context,
}

/// What the words before a criterion say of it: "who have never".
#[derive(Clone, Copy, Default)]
struct Lead {
    negation: Option<&'static str>,
    is_past: bool,
    is_ever: bool,
    /// What follows "with" or "have" is had: it is no age, and no kind of person.
    is_had: bool,
    /// It goes on a list of drugs: "on warfarin and digoxin" asks for no level.
    is_after_drug: bool,
    is_after_past: bool,
    is_after_former: bool,
}

pub(super) fn read(text: &str, ontology: &Ontology) -> Result<Criteria> {
    if text.len() > LONGEST {
        return Err(Error::invalid(format!("a description may have {LONGEST} bytes at most")));
    }
    let whole = Wording::new(text)?;
    let exception = (0..whole.len()).find_map(|at| Some((at, whole.phrase_at("except", at)?.1)));
    let (end, rest) = exception.unwrap_or((whole.len(), whole.len()));
    let items = |start, end| {
        let (chart, context) = nobody();
        Reader { wording: Wording::new(whole.typed(start, end))?, ontology, chart, context }.items()
    };
    let (included, mut others) = (items(0, end)?, None);
    if exception.is_some() {
        let excluded = items(rest, whole.len())?;
        // "Excluding asthma and gout" may leave out either, or only both.
        if excluded.is_empty()
            || (rest..whole.len()).any(|at| whole.word(at) == "and")
            || excluded.iter().any(|item| item.joint == Joint::Comma)
        {
            return Err(unclear());
        }
        others = Some(not(all(joining::lists(excluded, false)?)));
    }
    let mut parts = joining::lists(included, !others.as_ref().is_some_and(is_death))?;
    parts.extend(others);
    if parts.is_empty() {
        return Err(Error::invalid("the description names no criterion"));
    }
    Ok(all(parts))
}

impl Reader<'_> {
    fn items(&self) -> Result<Vec<Item>> {
        let wording = &self.wording;
        let (mut items, mut at, mut after_people) = (Vec::<Item>::new(), 0, false);
        while wording.is("opening", at) {
            at = wording.past("opening", at);
        }
        while at < wording.len() {
            let (mut joint, used) = wording.joint_at(at).unwrap_or((Joint::Also, 0));
            let joined = at + used;
            if let Some(last) = items.last_mut()
                && let Some(end) = self.second_bound(last, at, joined)?
            {
                at = end;
                continue;
            }
            // "And who" starts anew, and "or with" does not.
            let start = wording.past("also", joined);
            if start > joined && joint != Joint::Or {
                joint = Joint::Also;
            }
            let is_bare = joint != Joint::Also && !wording.has_lead(joined);
            let (mut lead, start) = self.lead_at(start)?;
            lead.is_had = start > at && wording.is("with", start - 1);
            if let Some(last) = items.last().filter(|_| is_bare) {
                lead = Lead { negation: None, ..last.lead };
            }
            let is_verbless = is_bare || start > joined && wording.word(start - 1) == "not";
            let drug = items.last().and_then(Item::select).filter(|select| is_verbless && select.topic.is_drug());
            (lead.is_after_drug, lead.is_after_past) = (drug.is_some(), drug.is_some_and(|drug| drug.state.is_none()));
            lead.is_after_former = is_bare && drug.is_some_and(|drug| drug.state == Some(State::Off));
            let mut item = Item { joint, lead, is_bare, restarts: wording.is("also", joined), ..Item::default() };
            let is_after_bound = items.last().is_some_and(Item::has_bound) && !wording.has("also", at, start);
            if let Some((criteria, end)) = self.people_at(start).filter(|_| !lead.is_had) {
                // "Women with gout or men with asthma", "diabetics and asthmatics", "diabetics or patients with gout".
                let is_listed = matches!(joint, Joint::And | Joint::Or) && start == joined;
                let is_choice = joint == Joint::Or && after_people && criteria.is_some();
                if is_listed && !is_choice || criteria.is_none() && lead.negation.is_some() {
                    return Err(unclear());
                }
                items.extend(criteria.map(|criteria| Item { criteria, ..item }));
                (at, after_people) = (end, true);
                continue;
            }
            let age = self.age_at(start).filter(|age| age.is_explicit || !is_after_bound && (is_bare || !lead.is_had));
            let plain = age.map(|age| (age.criteria, age.end)).or_else(|| self.mention_at(start));
            (item.criteria, at) = match plain.map(Ok).or_else(|| self.life_at(start)) {
                Some(plain) => plain?,
                None => {
                    let reading = self.question_at(start, lead)?;
                    let found = (reading.criteria(), reading.end);
                    item.has_or = (start..reading.end).any(|at| wording.joint_at(at) == Some((Joint::Or, 1)));
                    item.reading = Some(reading);
                    found
                }
            };
            items.push(item);
            after_people = false;
        }
        Ok(items)
    }

    /// With where the criterion itself starts.
    fn lead_at(&self, mut at: usize) -> Result<(Lead, usize)> {
        let (wording, mut lead) = (&self.wording, Lead::default());
        // "Not previously on" is never, though "previously on" is no longer.
        while !wording.is("people", at) && (!wording.is("ask", at) || lead.negation.is_some() && wording.is("ever", at))
        {
            if let Some((phrase, end)) = wording.negation_at(at) {
                if lead.negation.replace(phrase.words).is_some() {
                    return Err(Error::invalid("a double negative was not understood"));
                }
                lead.is_ever |= phrase.words == "never";
                lead.is_past |= matches!(phrase.words, "didn t" | "wasn t" | "weren t");
                at = end;
            } else if let Some(role) = ["verb", "past", "ever"].into_iter().find(|role| wording.is(role, at)) {
                (lead.is_past, lead.is_ever) = (lead.is_past || role == "past", lead.is_ever || role == "ever");
                at = wording.past(role, at);
            } else {
                break;
            }
        }
        Ok((lead, at))
    }

    /// In "last A1c under 7 or over 9", the second bound is of the same test. It joins `last`, and ends where this says.
    fn second_bound(&self, last: &mut Item, joint: usize, start: usize) -> Result<Option<usize>> {
        let wording = &self.wording;
        let start = wording.past("verb", start);
        let is_bound = wording.is_bound(start + usize::from(wording.word(start) == "not"));
        let Some(first) =
            last.reading.as_ref().filter(|_| is_bound && (wording.word(joint) == "but" || !wording.is("also", joint)))
        else {
            return Ok(None);
        };
        let Some(second) = self.rebounded(first, start) else { return Ok(None) };
        let is_either = wording.joint_at(joint) == Some((Joint::Or, 1));
        if !Reading::is_range(first, &second, is_either) {
            return Err(Error::invalid(
                "it is unclear what the second bound limits: write \"between\", or name the test or \"aged\" before it",
            ));
        }
        let both = vec![last.criteria.clone(), second.criteria()];
        last.criteria = if is_either { Criteria::Any(both) } else { all(both) };
        Ok(Some(second.end))
    }
}

#[cfg(test)]
mod tests {
    use anamnesis_memory::query::words;
    use itertools::Itertools;

    use super::*;

    #[test]
    fn descriptions_are_read_whole_or_refused() {
        let ontology = Ontology::open(None).unwrap();
        let cases = words::rows(include_str!("../../../tests/cohorts.tsv"));
        let differing = cases.filter_map(|case| {
            let reading = read(case[0], &ontology).map_or_else(|error| error.message, |criteria| criteria.to_string());
            let reading = reading.replace("Does the patient ", "").replace(" the patient", "");
            let is_refused = case[1] == "unclear" && reading.starts_with("it is unclear")
                || case[1] == "refused" && reading.contains("not understood");
            (reading != case[1] && !is_refused).then(|| format!("{}\t{reading}", case[0]))
        });
        assert_eq!(differing.collect_vec(), [""; 0]);
    }
}
