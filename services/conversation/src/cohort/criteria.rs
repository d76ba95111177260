//! Who is in a cohort.

use std::fmt;

use anamnesis_core::{Answer, AnswerStatus, AnswerValue, Citation, ClinicalTime, Error, Result, Sex};
use anamnesis_memory::Platform;
use anamnesis_memory::mentions::{Mention, Phrase};
use anamnesis_memory::query::{Executor, Plan, Query, Topic};
use anamnesis_ontology::Ontology;
use anamnesis_store::Permit;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::definition::{Matched, codes_of};
use super::{description, nobody};
use crate::ask::Consultation;
use crate::{planner, reply};

const MOST_CRITERIA: usize = 100;
const MOST_QUOTED: usize = 3;

pub(super) type Phrases = FxHashMap<String, Phrase>;

/// A question or plan holds where its answer is yes. Where the chart does not tell, it does not hold, but a patient
/// of unknown age, sex or habits is neither in nor out.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schema(no_recursion)]
pub enum Criteria {
    All(Vec<Criteria>),
    Any(Vec<Criteria>),
    Not(Box<Criteria>),
    Question(String),
    Plan(Plan),
    /// In whole years. Both ends count.
    Age {
        least: Option<u8>,
        most: Option<u8>,
    },
    Sex(Sex),
    /// When: "before 1960".
    Born(String),
    /// When: "in 2025", "in the past year".
    Died(String),
    /// A note or message tells of it, in these or other words: "falls at home".
    Mentions(String),
    /// "Diabetics with last A1c above 9 and no statin". It is read once, when the job is submitted.
    Describe(String),
}

impl Criteria {
    /// Checked, and with each description read.
    pub(super) fn settled(self, ontology: &Ontology) -> Result<Self> {
        if self.leaves().len() > MOST_CRITERIA {
            return Err(Error::invalid(format!("a cohort may have {MOST_CRITERIA} criteria at most")));
        }
        let each = |parts: Vec<Self>| parts.into_iter().map(|part| part.settled(ontology)).try_collect();
        Ok(match self {
            Self::All(parts) => Self::All(each(parts)?),
            Self::Any(parts) => Self::Any(each(parts)?),
            Self::Not(part) => Self::Not(Box::new(part.settled(ontology)?)),
            Self::Plan(plan) => plan.validate().map(|()| Self::Plan(plan))?,
            Self::Age { least: Some(least), most: Some(most) } if least > most => {
                return Err(Error::invalid("the least age is above the most"));
            }
            Self::Born(when) | Self::Died(when) if planner::window(&when, &nobody().1).is_none() => {
                return Err(Error::invalid(format!("\"{when}\" was not understood as a time")));
            }
            Self::Describe(text) => description::read(&text, ontology)?.settled(ontology)?,
            leaf => leaf,
        })
    }

    /// What each `mentions` searches for. It is prepared once for all patients.
    pub(super) fn phrases(&self, platform: &Platform, permit: &Permit) -> Result<Phrases> {
        let texts = self
            .leaves()
            .into_iter()
            .filter_map(|leaf| if let Self::Mentions(text) = leaf { Some(text) } else { None });
        texts.map(|text| Ok((text.clone(), Phrase::new(platform, permit, text)?))).collect()
    }

    pub(super) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::leaves).collect(),
            Self::Not(part) => part.leaves(),
            leaf => vec![leaf],
        }
    }
}

impl fmt::Display for Criteria {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nested = |part: &Self| match part {
            Self::All(_) | Self::Any(_) => format!("({part})"),
            _ => part.to_string(),
        };
        match self {
            Self::All(parts) => f.write_str(&parts.iter().map(nested).join(" AND ")),
            Self::Any(parts) => f.write_str(&parts.iter().map(nested).join(" OR ")),
            Self::Not(part) => write!(f, "NOT {}", nested(part)),
            Self::Question(text) | Self::Describe(text) => f.write_str(text),
            Self::Plan(plan) => f.write_str(&reply::in_words(plan)),
            Self::Age { least, most: None } => write!(f, "aged {} or more", least.unwrap_or(0)),
            Self::Age { least, most: Some(most) } => write!(f, "aged {} to {most}", least.unwrap_or(0)),
            Self::Mentions(phrase) => write!(f, "notes mention {phrase}"),
            Self::Born(when) => write!(f, "born {when}"),
            Self::Died(when) => write!(f, "died {when}"),
            Self::Sex(sex) => f.write_str(&format!("{sex:?}").to_lowercase()),
        }
    }
}

/// What one criterion found in one chart.
pub(super) struct Finding {
    pub criterion: String,
    pub answer: Answer,
    /// Of the facts that made it hold.
    pub codes: Vec<Matched>,
}

pub(super) struct Screening<'a> {
    pub consultation: &'a Consultation<'a>,
    pub phrases: &'a Phrases,
    pub findings: &'a mut Vec<Finding>,
}

impl Screening<'_> {
    pub fn holds(&mut self, criteria: &Criteria) -> Result<bool> {
        self.meets(criteria, false)
    }

    /// `is_denied` says that the patient is wanted if it does not hold.
    fn meets(&mut self, criteria: &Criteria, is_denied: bool) -> Result<bool> {
        let Consultation { platform, permit, chart, context, .. } = self.consultation;
        let run = |plan: &Plan| {
            let answer = reply::answer(plan, chart, &platform.ontology, context)?;
            // Silence on a disease is the usual sign of its absence, but nobody is a non-smoker for not being asked.
            let is_unasked = answer.status == AnswerStatus::NotRecorded && plan.queries().into_iter().any(is_of_habit);
            if is_denied && is_unasked { Err(unknown("habit")) } else { Ok(answer) }
        };
        let lies = |time: Option<ClinicalTime>, when: &str| planner::window(when, context)?.holds(time?);
        let person = &chart.person;
        let answer = match criteria {
            Criteria::All(parts) => return self.first(parts, false, is_denied),
            Criteria::Any(parts) => return self.first(parts, true, is_denied),
            Criteria::Not(part) => return self.meets(part, !is_denied).map(|holds| !holds),
            Criteria::Sex(sex) => return person.sex.map(|own| own == *sex).ok_or_else(|| unknown("sex")),
            Criteria::Born(when) => return lies(person.birth, when).ok_or_else(|| unknown("date of birth")),
            Criteria::Died(_) if person.death.map_or(!person.deceased, |death| context.hides(death)) => {
                return Ok(false);
            }
            Criteria::Died(when) => return lies(person.death, when).ok_or_else(|| unknown("date of death")),
            Criteria::Age { least, most } => {
                let ages = i16::from(least.unwrap_or(u8::MIN))..=i16::from(most.unwrap_or(u8::MAX));
                let age = Executor::new(chart, &platform.ontology, context).age_at(context.present());
                return age.map(|age| ages.contains(&age)).ok_or_else(|| unknown("date of birth"));
            }
            Criteria::Mentions(text) => {
                mentioned(&self.phrases[text].mentions(platform, permit, chart, context.as_of)?)
            }
            Criteria::Plan(plan) => run(plan)?,
            Criteria::Question(question) => match planner::plan(question, chart, &platform.ontology, context) {
                Ok(plan) => run(&plan)?,
                Err(_) => return Err(Error::invalid("a criterion was not understood")),
            },
            Criteria::Describe(_) => return Err(Error::internal("a description was left unread")),
        };
        let holds = is_yes(&answer)?;
        let codes = if holds { codes_of(&answer, chart) } else { Vec::new() };
        self.findings.push(Finding { criterion: criteria.to_string(), answer, codes });
        Ok(holds)
    }

    /// A part that cannot be decided matters only if no other part decides.
    fn first(&mut self, parts: &[Criteria], decides: bool, is_denied: bool) -> Result<bool> {
        let mut outcome = Ok(!decides);
        for part in parts {
            match self.meets(part, is_denied) {
                Ok(holds) if holds == decides => return Ok(decides),
                other => outcome = outcome.and(other),
            }
        }
        outcome
    }
}

fn unknown(what: &str) -> Error {
    Error::invalid(format!("a criterion needs this patient's {what}, which the chart does not tell"))
}

fn is_of_habit(query: &Query) -> bool {
    query.select.topic == Topic::Social || query.select.names == [planner::habits::SMOKING_STATUS]
}

fn mentioned(mentions: &[Mention]) -> Answer {
    let latest = &mentions[mentions.len().saturating_sub(MOST_QUOTED)..];
    if latest.is_empty() {
        return Answer::new(AnswerStatus::NotRecorded, "No note was found to mention it.");
    }
    let quoted = |Mention { time, text, is_literal, .. }: &Mention| {
        let day = time.map_or("Undated".into(), |time| time.day().spelled());
        format!("{day}{}: \"{text}\"", if *is_literal { "" } else { ", in other words" })
    };
    Answer {
        values: vec![AnswerValue::Boolean(true)],
        citations: latest.iter().map(|one| Citation { memory: one.memory, source: one.source.clone() }).collect(),
        ..Answer::new(AnswerStatus::Answered, latest.iter().map(quoted).join("\n"))
    }
}

fn is_yes(answer: &Answer) -> Result<bool> {
    match (answer.status, &answer.values[..]) {
        (AnswerStatus::Answered, [AnswerValue::Boolean(yes)]) => Ok(*yes),
        (AnswerStatus::NotRecorded, _) => Ok(false),
        _ => Err(Error::invalid("a criterion has no yes or no for this patient")),
    }
}
