//! Whether one line of evidence bears out one claim, or speaks to one question.

use std::mem::discriminant;

use anamnesis_core::Quantity;
use anamnesis_ontology::{Ontology, drugs};

use super::Fault;
use crate::narrative::reading::{Cause, Cue, Reading, Sense, Term, bears_out};

/// How far after "left" the part of the body may stand.
const REACH_OF_SIDE: usize = 2;
const DURATIONS: [&str; 6] = ["min", "hour", "day", "week", "month", "year"];
const DONE_TO_DRUGS: [&str; 11] =
    ["start", "restart", "continue", "stop", "hold", "increase", "decrease", "double", "halve", "refuse", "miss"];

pub struct Support<'a> {
    ontology: &'a Ontology,
    said: &'a Reading,
    known: &'a Reading,
    is_asked: bool,
    leeway: Leeway,
}

/// What the rules leave to the entailment model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leeway {
    None,
    /// Everyday words that the line lacks.
    Wording,
    /// Clinical words too, and how far a denial or a doubt reaches.
    Reading,
}

impl<'a> Support<'a> {
    pub fn of_sentence(ontology: &'a Ontology, said: &'a Reading, known: &'a Reading, leeway: Leeway) -> Self {
        Self { ontology, said, known, is_asked: false, leeway }
    }

    pub fn of_question(ontology: &'a Ontology, asked: &'a Reading, known: &'a Reading) -> Self {
        Self { is_asked: true, ..Self::of_sentence(ontology, asked, known, Leeway::None) }
    }

    fn is_loose(&self) -> bool {
        self.leeway == Leeway::Reading
    }

    pub fn bears(&self, claim: &[Term]) -> Result<(), Fault> {
        claim.iter().try_for_each(|term| self.bears_term(term))
    }

    fn means(&self, term: &Term, known: &Term) -> bool {
        // To name a drug is to say that it was taken, unless as an allergy.
        let is_implied = || known.is_drug() && !self.known.terms.iter().any(|other| other.is(&["allergy"]));
        // "Reduced from 10 to 5 mg" and "4.3 cm, previously 4.1" give the unit once.
        let lacks_only_unit = || match (&term.sense, &known.sense) {
            (Sense::Number(said), Sense::Number(bare))
                if self.is_loose() && bare.unit.is_empty() && said.number == bare.number =>
            {
                self.known
                    .terms
                    .iter()
                    .any(|other| matches!(&other.sense, Sense::Number(other) if other.unit == said.unit))
            }
            _ => false,
        };
        term.is_meant_by(known, self.ontology, self.is_asked)
            || term.is(&["take", "give"]) && is_implied()
            || lacks_only_unit()
    }

    fn bears_term(&self, term: &Term) -> Result<(), Fault> {
        let mut fault = fault_of(term);
        if self.is_wording(term) && !self.known.terms.iter().any(|known| self.means(term, known)) {
            return Ok(());
        }
        if self.is_doubled(term) {
            return Err(fault);
        }
        for known in self.known.terms.iter().filter(|known| self.means(term, known)) {
            match self.agrees(term, known) {
                Ok(()) => return Ok(()),
                Err(found) => fault = found,
            }
        }
        Err(fault)
    }

    fn unsaid(&self) -> impl Iterator<Item = &Term> {
        self.known.terms.iter().filter(|known| !self.said.terms.iter().any(|said| self.means(said, known)))
    }

    /// "Changed from 600 mg to 600 mg": it is said once more than in the line, in the place of another of its kind.
    fn is_doubled(&self, term: &Term) -> bool {
        let times = |reading: &Reading| reading.terms.iter().filter(|other| self.means(term, other)).count();
        matches!(term.sense, Sense::Drug(_) | Sense::Number(_) | Sense::Side(_))
            && times(self.said) > times(self.known)
            && self.unsaid().any(|other| discriminant(&other.sense) == discriminant(&term.sense))
    }

    /// Whether a term that the line lacks may only be another way to put it. A named drug, an amount, a date, left
    /// or right, a relative or a placeholder never is, nor another act on a drug.
    fn is_wording(&self, term: &Term) -> bool {
        let (mut unsaid, written) = (self.unsaid(), self.said.written(term));
        let is_of_drug = self.said.clause_of(term).any(Term::is_drug);
        match &term.sense {
            _ if self.leeway == Leeway::None => false,
            // Not every mention of a drug is read as one.
            Sense::Word(_)
                if !term.is_test() && self.ontology.drugs.lookup(written).is_some_and(|drug| !drug.is_class()) =>
            {
                false
            }
            // What is taken or stopped is a drug, although no table has it.
            Sense::Word(_)
                if term.named.is_none()
                    && !written.to_lowercase().split([' ', '-']).all(anamnesis_deid::is_english_word)
                    && self
                        .said
                        .run_of(term)
                        .iter()
                        .any(|other| other.is(&["take", "give"]) || other.is(&DONE_TO_DRUGS)) =>
            {
                false
            }
            _ if self.leeway == Leeway::Wording => self.said.is_everyday(term),
            Sense::Word(_) => {
                term.named.is_some() || written.chars().skip(1).all(|c| c.is_lowercase() || " -'".contains(c))
            }
            Sense::Act(_) => {
                !(is_of_drug
                    && unsaid.any(|known| term.is_rival_of(known) && self.known.clause_of(known).any(Term::is_drug)))
            }
            // "Tetanus vaccine", where the line has just "tetanus".
            Sense::Drug(_)
                if written
                    .split_once(' ')
                    .is_some_and(|(first, rest)| rest.starts_with("vaccin") && self.known.has_word(first)) =>
            {
                true
            }
            Sense::Drug(drug) => drug.is_class() && !unsaid.any(Term::is_drug),
            Sense::Side("both") => !unsaid.any(|known| matches!(known.sense, Sense::Side(_))),
            Sense::Frequency(_) => !is_of_drug && !unsaid.any(|known| matches!(known.sense, Sense::Frequency(_))),
            Sense::Number(amount) if amount.number == 1.0 => {
                written == "one" || unsaid.any(|known| known.is(&[&amount.unit]))
            }
            Sense::Number(_) => written == "half" && unsaid.any(|known| known.is(&["halve"])),
            // A child may be the patient.
            Sense::Person(person) => *person == "child",
            Sense::Side(_) | Sense::Date(_) => false,
        }
    }

    fn agrees(&self, term: &Term, known: &Term) -> Result<(), Fault> {
        // What the line only implies has no place in it.
        if known.range.is_empty() {
            return if term.bearing.is_negated && !term.is_figure() { Err(Fault::Negation) } else { Ok(()) };
        }
        let (said, stands) = (term.bearing, known.bearing);
        let is_label = matches!(term.sense, Sense::Date(_) | Sense::Person(_));
        let is_same_owner = match (said.owner, stands.owner) {
            (Some(said), Some(stands)) => bears_out(said, stands, false),
            (None, None) => true,
            // "Her sister helps her" is "she has help from her sister". Nothing clinical may change hands so.
            (Some(person), None) | (None, Some(person)) => {
                let names = |reading: &Reading| reading.terms.iter().any(|other| other.is(&[person]));
                let is_shared =
                    |reading: &Reading| reading.terms.iter().any(|other| other.is(&["help", "care", "live", "cope"]));
                let is_everyday = matches!(term.sense, Sense::Word(_))
                    && (term.named.is_none() || term.is(&["help", "care", "live"]));
                is_everyday && names(self.said) && names(self.known) && is_shared(self.known)
            }
        };
        // In "could not afford it, so stopped it" the denial is not of the drug. The act is checked on its own.
        let has_own_act =
            term.is_drug() && self.said.clause_of(term).any(|other| other.is(&["stop", "hold", "switch", "decrease"]));
        let has_rival = |amount: &Quantity| {
            self.known.terms.iter().any(
                |other| matches!(&other.sense, Sense::Number(other) if other.unit == amount.unit && other != amount),
            )
        };
        let is_start =
            |other: &Term| other.bearing.direction == Some(Cue::From) && matches!(other.sense, Sense::Number(_));
        let is_turned = is_start(term) && !is_start(known) && self.known.terms.iter().any(is_start)
            || said.is_change != stands.is_change && matches!(&known.sense, Sense::Number(amount) if has_rival(amount))
            || said.direction.zip(stands.direction).is_some_and(|(said, stands)| said != stands)
            || term.is_figure() && stands.direction == Some(Cue::From) && said.direction.is_none() && said.is_present;
        let is_topic = said.precedes_denial && self.known.has(Cue::Not) || stands.precedes_denial && !said.is_negated;
        let is_as_certain = |said, stands, cue| said == stands || self.said.has(cue) && self.known.has(cue);
        let checks = [
            (
                is_label
                    || has_own_act
                    || is_topic
                    || self.is_loose() && self.may_be_misread(term, known)
                    || said.is_negated == stands.is_negated,
                Fault::Negation,
            ),
            (
                is_label || term.is_figure() || is_same_owner || self.is_loose() && self.may_be_of_same(term, known),
                Fault::Person,
            ),
            (
                is_label
                    || self.is_asked
                    || self.is_loose()
                    || is_as_certain(said.is_doubted, stands.is_doubted, Cue::Maybe),
                Fault::Certainty,
            ),
            (
                is_label
                    || self.is_asked
                    || self.is_loose()
                    || said.is_planned && stands.is_ordered
                    || is_as_certain(said.is_planned, stands.is_planned, Cue::Planned),
                Fault::Certainty,
            ),
            (
                is_label
                    || self.is_loose() && self.may_be_reason(known)
                    || said.cause != Cause::Stated
                    || stands.cause != Cause::No && self.gives_reason(),
                Fault::Cause,
            ),
            (!is_turned && self.is_of_same_thing(term, known), fault_of(term)),
            (self.is_asked || !self.has_ended(term, known), Fault::Outdated),
        ];
        checks.into_iter().try_for_each(|(holds, fault)| if holds { Ok(()) } else { Err(fault) })
    }

    /// Whether a denial may only seem to differ. "Was not stopped" never does, nor a disease that just one of them denies.
    fn may_be_misread(&self, term: &Term, known: &Term) -> bool {
        let is_clinical = term.is_drug() || term.named.is_some() && !term.is_test();
        let follows = |reading: &Reading, term, denials: &[&str]| {
            reading.words_before(term).take(3).any(|word| denials.contains(&word))
        };
        let is_turned = matches!(term.sense, Sense::Act(_))
            && follows(self.said, term, &["not"])
            && !follows(self.known, known, &["no", "No", "not", "Not"]);
        !is_turned && (!is_clinical || self.said.has(Cue::Not) == self.known.has(Cue::Not))
    }

    /// The line must hint at some reason, and state no other.
    fn may_be_reason(&self, known: &Term) -> bool {
        let states_one = self.known.terms.iter().any(|other| other.bearing.cause == Cause::Stated);
        known.bearing.cause != Cause::No
            || !states_one
                && [Cue::Beside, Cue::After, Cue::Turn, Cue::Comma].into_iter().any(|cue| self.known.has(cue))
    }

    /// The rules may mistake whose a word is, where both name someone else, but a disease must not change hands. A child
    /// may be the patient.
    fn may_be_of_same(&self, term: &Term, known: &Term) -> bool {
        let names_other = |reading: &Reading| reading.terms.iter().any(|term| matches!(term.sense, Sense::Person(_)));
        term.named.is_none() && names_other(self.said) && names_other(self.known)
            || term.bearing.owner == Some("child") && known.bearing.owner.is_none()
    }

    fn gives_reason(&self) -> bool {
        let is_culprit = |term: &Term| term.is_drug() && term.bearing.direction == Some(Cue::From);
        self.known.terms.iter().any(|term| term.is_reason() || is_culprit(term))
    }

    /// A dose, a side or an act that the line has must not be moved to another drug or limb that it has.
    fn is_of_same_thing(&self, term: &Term, known: &Term) -> bool {
        let is_kind: fn(&Term) -> bool = match term.sense {
            Sense::Frequency(_) => Term::is_drug,
            Sense::Number(ref amount) if self.is_loose() && DURATIONS.contains(&&*amount.unit) => return true,
            Sense::Number(ref amount) if !drugs::doses(&amount.to_string()).is_empty() => Term::is_drug,
            Sense::Number(ref amount) if amount.unit.contains('/') && self.known.terms.iter().any(Term::is_test) => {
                Term::is_test
            }
            Sense::Number(_) => |other| other.is_drug() || other.is_test(),
            Sense::Act("take" | "give") => return true,
            // "Which was stopped" and "both were held" name no drug of their own.
            Sense::Act(_) if self.is_loose() && !self.said.clause_of(term).any(Term::is_drug) => return true,
            Sense::Act(_) if self.is_loose() && !term.is(&DONE_TO_DRUGS) => return true,
            Sense::Act(_) if self.is_loose() => Term::is_drug,
            Sense::Act("improve" | "worsen" | "resolve" | "recur") => |other| other.named.is_some(),
            Sense::Act(_) => |other| other.is_drug() || other.is_test(),
            Sense::Date(_) => |other| matches!(other.sense, Sense::Act(_)),
            Sense::Side(_) => return self.is_of_same_part(term, known),
            _ => return true,
        };
        let (said, stands) = (nearest(self.said, term, is_kind), nearest(self.known, known, is_kind));
        let is_named = |thing: &Term| stands.iter().any(|other| self.means(thing, other));
        let is_elsewhere =
            |thing: &&Term| self.known.terms.iter().any(|other| is_kind(other) && self.means(thing, other));
        stands.is_empty() || said.into_iter().filter(is_elsewhere).all(is_named)
    }

    fn is_of_same_part(&self, side: &Term, known: &Term) -> bool {
        let parts = |reading: &'a Reading, side: &Term| {
            let (start, clause) = (side.range.start, side.bearing.clause);
            let after =
                reading.terms.iter().filter(move |term| term.range.start > start && term.bearing.clause == clause);
            after.take(REACH_OF_SIDE).take_while(|term| !matches!(term.sense, Sense::Side(_)))
        };
        // "Numb left foot, right foot normal" does not make the right foot numb.
        let is_of_other_side = |other: &Term| {
            other.bearing.clause != known.bearing.clause
                && self
                    .known
                    .clause_of(other)
                    .any(|near| matches!(near.sense, Sense::Side(_)) && !self.means(side, near))
        };
        let is_moved = |term: &Term| {
            let matches: Vec<_> = self.known.terms.iter().filter(|other| self.means(term, other)).collect();
            !matches.is_empty() && matches.into_iter().all(is_of_other_side)
        };
        if self.said.clause_of(side).any(|term| matches!(term.sense, Sense::Word(_)) && is_moved(term)) {
            return false;
        }
        let Some(part) = parts(self.said, side).next() else { return true };
        let has_part = |side| parts(self.known, side).any(|other| part.key().is_some() && other.key() == part.key());
        let mut sides = self.known.terms.iter().filter(|term| matches!(term.sense, Sense::Side(_)));
        has_part(known) || !sides.any(has_part)
    }

    /// "She takes it" or "she has it", of what the line says was stopped or has cleared.
    fn has_ended(&self, term: &Term, known: &Term) -> bool {
        const ENDS: [&str; 5] = ["stop", "hold", "resolve", "remove", "switch"];
        let is_thing = term.is_drug() || term.named.is_some();
        let is_replacement = known.bearing.direction == Some(Cue::To) || known.bearing.cause != Cause::No;
        is_thing
            && term.bearing.is_present
            && !is_replacement
            && self.known.clause_of(known).any(|other| other.is(&ENDS))
            && !self.said.clause_of(term).any(|other| other.is(&ENDS))
    }
}

/// The thing that a term is said of, with those that are listed beside it.
fn nearest<'r>(reading: &'r Reading, term: &Term, is_kind: fn(&Term) -> bool) -> Vec<&'r Term> {
    let things = || reading.terms.iter().filter(|other| is_kind(other) && other.range != term.range);
    let distance = |other: &&Term| {
        let gap = other.bearing.position.abs_diff(term.bearing.position);
        // A figure follows its drug or test, except in "5 mg of warfarin".
        let is_late = term.is_figure() && other.range.start > term.range.start && gap > 2;
        (other.bearing.clause != term.bearing.clause, is_late, gap)
    };
    let Some(nearest) = things().min_by_key(distance) else { return Vec::new() };
    if !matches!(term.sense, Sense::Act(_)) {
        return vec![nearest];
    }
    // "Stopped aspirin, warfarin and naproxen": a clause with no act of its own goes on with the list.
    let has_act = |clause| {
        reading.terms.iter().any(|other| other.bearing.clause == clause && matches!(other.sense, Sense::Act(_)))
    };
    let (first, last) =
        (nearest.bearing.clause, reading.terms.iter().map(|term| term.bearing.clause).max().unwrap_or(0));
    let end = (first + 1..=last).find(|&clause| has_act(clause)).unwrap_or(last + 1);
    let acts = reading.clause_of(nearest).filter(|other| matches!(other.sense, Sense::Act(_))).count();
    let is_listed = |other: &&Term| {
        let is_beside = (first..end).contains(&other.bearing.clause) && other.bearing.cause == nearest.bearing.cause;
        other.range == nearest.range || acts <= 1 && is_beside
    };
    things().filter(is_listed).collect()
}

fn fault_of(term: &Term) -> Fault {
    match term.sense {
        Sense::Drug(_) => Fault::Drug,
        Sense::Number(_) | Sense::Frequency(_) => Fault::Number,
        Sense::Date(_) => Fault::Date,
        Sense::Side(_) => Fault::Side,
        Sense::Person(_) => Fault::Person,
        Sense::Word(_) | Sense::Act(_) => Fault::Unfounded,
    }
}
