//! The lists of drugs in a note: what their headings say, and how they bear on one another.

use anamnesis_core::{Concept, Detail, DetailKind, Fact, FactKind, Status, Subject};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::context::Context;
use super::grammar;
use super::phrases::{Table, table};
use super::sections::{Heading, Section};
use super::words::Word;
use crate::Ontology;

static PARTS: Table<Part> = table!("drug_lists.tsv");

/// What a word of a heading does. `drug_lists.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Noun,
    Past,
    Held,
    Given,
    Current,
    Stop,
    Hold,
    Go,
    Before,
    Discharge,
    Stay,
    Rest,
    Filler,
}

/// What a heading says of the drugs under it, beyond its [`Section`].
#[derive(Clone, Copy, PartialEq)]
pub enum List {
    BeforeStay,
    DuringStay,
    AtDischarge,
    Held,
    Given,
}

/// A line that is made of the words of `drug_lists.tsv`.
pub struct Title {
    parts: Vec<Part>,
    /// It has a word that the table lacks: "failed migraine medications".
    has_other: bool,
}

impl Title {
    pub fn of(words: &[Word]) -> Option<Self> {
        let (mut title, mut next) = (Self { parts: Vec::new(), has_other: false }, 0);
        while next < words.len() {
            let cue = PARTS.all_at(words, next).find(|cue| cue.meaning != Part::Rest);
            let may_qualify = next > 0 && !title.has_other && !title.has(&[Part::Noun]) && words[next].is_alphabetic();
            if cue.is_none() && (!may_qualify || grammar::is_function_word(words, next)) {
                return None;
            }
            title.has_other |= cue.is_none();
            title.parts.extend(cue.map(|cue| cue.meaning));
            next = cue.map_or(next + 1, |cue| cue.end);
        }
        Some(title).filter(|title| !title.has_other || title.has(&[Part::Noun]) && title.has(&[Part::Past, Part::Held]))
    }

    fn has(&self, parts: &[Part]) -> bool {
        self.parts.iter().any(|part| parts.contains(part))
    }

    /// "Stop taking", "continue these medications".
    pub fn is_order(&self) -> bool {
        self.has(&[Part::Stop, Part::Hold, Part::Go])
    }

    /// "Held home meds" is a heading only where it is laid out as one.
    pub fn may_be_sentence(&self) -> bool {
        self.is_order() || self.parts.len() > 2 && matches!(self.parts[0], Part::Held | Part::Past | Part::Given)
    }

    pub fn list(&self) -> Option<List> {
        let lists = [
            (&[Part::Held, Part::Hold][..], List::Held),
            (&[Part::Given], List::Given),
            (&[Part::Stay], List::DuringStay),
            (&[Part::Discharge], List::AtDischarge),
            (&[Part::Before], List::BeforeStay),
        ];
        lists.into_iter().find(|(parts, _)| self.has(parts)).map(|(_, list)| list)
    }

    pub fn heading(&self) -> Option<Heading> {
        let is_past = self.has(&[Part::Past, Part::Stop]);
        let section = match (is_past, self.has(&[Part::Current, Part::Go])) {
            // "Current and past medications" does not say which is which.
            (true, true) => return None,
            (true, false) => Section::PastMedications,
            (false, true) => Section::CurrentMedications,
            (false, false) => Section::Medications,
        };
        let says_state = self.parts.iter().any(|part| !matches!(part, Part::Noun | Part::Filler));
        (self.has(&[Part::Noun]) && says_state).then(|| Heading { section, list: self.list() })
    }
}

/// How a sentence tells of a drug.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Stated,
    /// "Hold it if ..." takes for granted that it is taken.
    Presupposed,
    /// One dose was given, which ends nothing.
    Dose,
}

struct Telling {
    /// Its place among the note's facts.
    at: usize,
    basis: Basis,
    list: Option<List>,
    is_listed: bool,
}

/// What a note has said of drugs so far.
#[derive(Default)]
pub struct Tellings {
    all: Vec<Telling>,
    /// The discharge list refers to drugs that it does not name.
    is_discharge_open: bool,
}

impl Tellings {
    pub fn add(&mut self, context: &Context, drugs: impl IntoIterator<Item = (usize, Basis)>) {
        let is_listed = matches!(context.section, Section::Medications | Section::CurrentMedications);
        self.all.extend(drugs.into_iter().map(|(at, basis)| Telling { at, basis, list: context.list, is_listed }));
        self.is_discharge_open |= context.list == Some(List::AtDischarge)
            && PARTS.find(&context.words).iter().any(|cue| cue.meaning == Part::Rest);
    }

    /// Lets what the note says outright prevail over what it implies, and the discharge list over earlier lists.
    pub fn settle(mut self, ontology: &Ontology, facts: &mut Vec<Fact>) {
        self.all
            .retain(|one| facts[one.at].kind == FactKind::DrugReported && facts[one.at].subject == Subject::Patient);
        if self.all.iter().all(|one| one.basis == Basis::Stated && one.list != Some(List::AtDischarge)) {
            return;
        }
        let names: Vec<_> = self.all.iter().map(|one| name(ontology, &facts[one.at].concept)).collect();
        let drugs_where = |holds: &dyn Fn(&Telling, Status) -> bool| -> FxHashSet<&str> {
            let tellings = self.all.iter().zip(&names).filter(|(one, _)| holds(one, facts[one.at].status));
            tellings.map(|(_, name)| name.as_str()).collect()
        };
        let is_earlier = |one: &Telling| one.list == Some(List::BeforeStay);
        let stated = drugs_where(&|one, status| one.basis == Basis::Stated && status != Status::Unknown);
        let listed = drugs_where(&|one, status| one.is_listed && status == Status::Active);
        let discharged = drugs_where(&|one, _| one.list == Some(List::AtDischarge));
        let earlier = drugs_where(&|one, _| is_earlier(one));
        let ended = drugs_where(&|_, status| matches!(status, Status::Stopped | Status::OnHold));
        let has_list = !discharged.is_empty() && !self.is_discharge_open;
        // A list that repeats few of the earlier drugs may hold only the new ones.
        let is_whole = has_list && 2 * earlier.intersection(&discharged).count() >= earlier.len();
        let is_new = |(one, name): &(&Telling, &String)| {
            one.list == Some(List::AtDischarge)
                && !earlier.contains(name.as_str())
                && facts[one.at].status == Status::Active
        };
        let new = self.all.iter().zip(&names).filter(is_new).unique_by(|(_, name)| *name);
        let new: Vec<_> = new.map(|(one, _)| ontology.drugs.identify(&facts[one.at].concept)).collect();
        // One anticoagulant or statin gives way to another.
        let is_replaced = |drug: &Concept| {
            let old = ontology.drugs.identify(drug);
            new.iter().any(|new| ontology.rulebook().duplication(&old, new).is_some())
        };
        let mut idle = FxHashSet::default();
        for (one, name) in self.all.iter().zip(&names) {
            let (fact, name) = (&mut facts[one.at], name.as_str());
            let is_dropped = has_list && fact.status == Status::Active && !discharged.contains(name);
            match one.basis {
                Basis::Presupposed if stated.contains(name) => drop(idle.insert(one.at)),
                Basis::Dose if listed.contains(name) => fact.status = Status::Unknown,
                _ if is_dropped
                    && is_earlier(one)
                    && (is_whole || is_replaced(&fact.concept))
                    && !ended.contains(name) =>
                {
                    fact.status = Status::Stopped;
                    let value = Concept::named("not on the discharge list");
                    fact.details.push(Detail { kind: DetailKind::StatusReason, value });
                }
                _ if is_dropped && (is_whole && is_earlier(one) || one.list == Some(List::DuringStay)) => {
                    fact.status = Status::Unknown;
                }
                _ => {}
            }
        }
        let mut places = 0..;
        facts.retain(|_| places.next().is_some_and(|at| !idle.contains(&at)));
    }
}

/// One name for a drug and its brands.
fn name(ontology: &Ontology, drug: &Concept) -> String {
    match ontology.drugs.identify(drug).as_slice() {
        [] => drug.label.to_lowercase(),
        ingredients => ingredients.iter().map(|ingredient| ingredient.name()).collect(),
    }
}
