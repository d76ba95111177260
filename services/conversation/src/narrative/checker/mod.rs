//! Holds a generated sentence against the lines that it cites and against the chart as it stands.
//!
//! Each claim of the sentence must be borne out by one cited line, word for word or by a synonym. Where only its wording
//! differs, the entailment model may vouch for it, and it may doubt one that only reorders the line's words. What the
//! checker cannot follow it refuses: the price of that is a quotation in place of a sentence.

mod standing;
pub(super) mod support;

use std::sync::LazyLock;

use anamnesis_core::{ClinicalTime, Deidentified, Reranker, Sex};
use anamnesis_ontology::{Ontology, prose};
use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::prompt::{Line, sentences};
use super::reading::{Cue, Day, Reading, Sense, Term, spelt_out};
pub use standing::Standing;
use support::{Leeway, Support};

/// In bytes. The work grows with the square of a sentence's length.
const LONGEST_SENTENCE: usize = 800;

/// The more the rules leave to the entailment model, the surer it must be. The logits were chosen on the tuning sentences.
const LEAST: [(Leeway, f32); 3] = [(Leeway::None, -3.0), (Leeway::Wording, -1.0), (Leeway::Reading, -0.5)];

pub(super) static MARKS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" *\[([0-9]+(?:, *[0-9]+)*)\]").expect("the pattern is valid"));

/// Why a sentence was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// It cites nothing, or a line that is not there.
    Uncited,
    /// It is unfinished, too long, a question, or says nothing.
    Malformed,
    Drug,
    /// A number, a unit or a frequency.
    Number,
    Date,
    Negation,
    /// What is possible or planned is told as fact, or the reverse.
    Certainty,
    Side,
    Person,
    /// It gives a reason that the evidence does not.
    Cause,
    /// It has another word that the evidence lacks.
    Unfounded,
    /// It was true once, and the chart now says otherwise.
    Outdated,
    /// It is faithful, and does not answer the question or says it again.
    Irrelevant,
}

pub struct Checker<'a> {
    ontology: &'a Ontology,
    standing: Standing<'a>,
    entailment: Option<&'a dyn Reranker>,
}

impl<'a> Checker<'a> {
    /// One that knows no chart, and goes by the citations alone.
    pub fn new(ontology: &'a Ontology) -> Self {
        Self::against(ontology, Standing::default())
    }

    pub fn against(ontology: &'a Ontology, standing: Standing<'a>) -> Self {
        Self { ontology, standing, entailment: None }
    }

    /// Lets it take wordings that no table lists. The texts must then be de-identified.
    #[must_use]
    pub fn with(self, entailment: Option<&'a dyn Reranker>) -> Self {
        Self { entailment, ..self }
    }

    /// The lines that bear the sentence out, counted from 0.
    pub fn check(&self, sentence: &str, lines: &[Line]) -> Result<Vec<usize>, Fault> {
        let cited = cited(sentence, lines.len()).ok_or(Fault::Uncited)?;
        let text = MARKS.replace_all(sentence, "");
        if text.len() > LONGEST_SENTENCE || text.contains(['?', '[', ']']) || text.trim_end().ends_with(':') {
            return Err(Fault::Malformed);
        }
        let said = Reading::of(&text, self.ontology);
        if said.terms.iter().all(|term| matches!(term.sense, Sense::Date(_))) {
            return Err(Fault::Malformed);
        }
        let looks_back = ["earlier", "before", "previous", "prior"].into_iter().any(|word| said.has_word(word));
        let times = prose::dates_in(&text, None).len() + usize::from(looks_back);
        let spelt: FxHashMap<_, _> =
            cited.iter().map(|&at| (at, spelt_out(lines[at].1, &text, self.ontology))).collect();
        let known = cited.iter().map(|&at| (at, self.read((lines[at].0, &spelt[&at]), times))).collect_vec();
        self.check_sex(&said, known.iter().map(|(_, known)| known))?;
        let is_opposed = |(_, known): &(usize, Reading)| {
            let has =
                |reading: &Reading, cue, act| reading.has(cue) || reading.terms.iter().any(|term| term.is(&[act]));
            let ways = [(Cue::Up, "increase"), (Cue::Down, "decrease")];
            ways.into_iter()
                .zip(ways.into_iter().rev())
                .any(|(way, other)| said.has(way.0) && !has(known, way.0, way.1) && has(known, other.0, other.1))
        };
        if known.iter().any(is_opposed) {
            return Err(Fault::Unfounded);
        }
        let entailment = |used: &[usize]| self.entailment(&said, &used.iter().map(|at| &spelt[at]).join(" "));
        let is_copied = |at: &usize| sentences(lines[*at].1).into_iter().any(|own| bare(own) == bare(&text));
        let borne = |(leeway, least)| Some((self.bearers(&said, &known, leeway).ok()?, leeway, least));
        let is_upheld = |(used, leeway, least): &(Vec<usize>, Leeway, f32)| match leeway {
            Leeway::None => used.iter().any(is_copied) || entailment(used).is_none_or(|logit| logit >= *least),
            _ => entailment(used).is_some_and(|logit| logit >= *least),
        };
        let Some((used, ..)) = LEAST.into_iter().find_map(borne).filter(is_upheld) else {
            return Err(self.bearers(&said, &known, Leeway::None).err().unwrap_or(Fault::Unfounded));
        };
        self.standing.check(&said, self.ontology)?;
        Ok(used)
    }

    fn bearers(&self, said: &Reading, known: &[(usize, Reading)], leeway: Leeway) -> Result<Vec<usize>, Fault> {
        let mut used = Vec::new();
        for claim in said.terms.chunk_by(|one, other| one.bearing.claim == other.bearing.claim) {
            let bears = |(at, known): &(usize, Reading)| {
                Support::of_sentence(self.ontology, said, known, leeway).bears(claim).map(|()| *at)
            };
            let (bearers, faults): (Vec<_>, Vec<_>) = known.iter().map(bears).partition_result();
            if bearers.is_empty() {
                return Err(faults.into_iter().min().unwrap_or(Fault::Uncited));
            }
            used.extend(bearers);
        }
        Ok(used.into_iter().sorted().dedup().collect())
    }

    /// `None` without the model, which leaves the rules to decide.
    fn entailment(&self, said: &Reading, evidence: &str) -> Option<f32> {
        let (said, evidence) = (Deidentified::vouch(said.undated()), Deidentified::vouch(evidence));
        self.entailment?.score(&said, &[&evidence]).ok()?.pop()
    }

    /// A line with the dates that it implies. The date of a note is not that of an event which it dates otherwise, so
    /// it counts only for a sentence that gives both.
    fn read(&self, (time, text): Line, times_said: usize) -> Reading {
        let mut known = Reading::of(text, self.ontology);
        let is_same_day = |own: &Option<ClinicalTime>| own.map(|own| own.day()) == time.map(|time| time.day());
        let own = prose::dates_in(text, time);
        // "Repeat in 2 years" dates nothing that has happened.
        let names_date = known.terms.iter().any(|term| matches!(term.sense, Sense::Date(_)));
        let is_ahead =
            |own: &Option<ClinicalTime>| !names_date && own.zip(time).is_some_and(|(own, time)| own.end() > time.end());
        let is_dated_by_line = own.iter().all(|own| is_same_day(own) || is_ahead(own)) || times_said > 1;
        let written = known.terms.iter().filter_map(|term| match term.sense {
            Sense::Date(day) => Some(day),
            _ => None,
        });
        let written = written.collect_vec();
        let in_its_year =
            written.iter().filter(|day| !day.has_year()).filter_map(|day| Some(day.in_year(time?.start.year())));
        let implied =
            own.into_iter().flatten().chain(time.filter(|_| is_dated_by_line)).map(Day::from).chain(in_its_year);
        let implied = implied.filter(|day| !written.contains(day)).collect_vec();
        let implied = implied.into_iter().map(Sense::Date).chain(trend(&known).map(Sense::Act)).collect_vec();
        known.terms.extend(implied.into_iter().map(|sense| Term {
            sense,
            named: None,
            range: 0..0,
            bearing: Default::default(),
        }));
        known
    }

    fn check_sex<'k>(&self, said: &Reading, known: impl Iterator<Item = &'k Reading> + Clone) -> Result<(), Fault> {
        let is_known = |cue| known.clone().any(|known| known.has(cue));
        let is_wrong = |(cue, other, other_sex)| {
            said.has(cue) && !is_known(cue) && (is_known(other) || self.standing.sex == Some(other_sex))
        };
        // "She is his carer": one of them is the relative.
        if said.has(Cue::Male)
            && said.has(Cue::Female)
            && said.terms.iter().any(|term| matches!(term.sense, Sense::Person(_)))
        {
            return Ok(());
        }
        let sexes = [(Cue::Male, Cue::Female, Sex::Female), (Cue::Female, Cue::Male, Sex::Male)];
        if sexes.into_iter().any(is_wrong) { Err(Fault::Person) } else { Ok(()) }
    }
}

fn bare(sentence: &str) -> &str {
    sentence.trim_matches([' ', '.', '!'])
}

/// "From 8.4 to 7.1" and "down 6 kg" are a decrease.
fn trend(known: &Reading) -> Option<&'static str> {
    let figure = |direction| {
        let figures = known.terms.iter().filter(|term| term.bearing.direction == Some(direction));
        figures
            .filter_map(|term| if let Sense::Number(amount) = &term.sense { Some(amount) } else { None })
            .exactly_one()
            .ok()
    };
    let has_figure = known.terms.iter().any(|term| matches!(term.sense, Sense::Number(_)));
    let has_risen = match figure(Cue::From).zip(figure(Cue::To)) {
        Some((from, to)) if from.unit == to.unit => to.number > from.number,
        _ if has_figure && known.has(Cue::Up) != known.has(Cue::Down) => known.has(Cue::Up),
        _ => return None,
    };
    let is_plain = ![Cue::Not, Cue::Planned, Cue::Maybe].into_iter().any(|cue| known.has(cue));
    is_plain.then_some(if has_risen { "increase" } else { "decrease" })
}

/// The lines that a sentence names, counted from 0; `None` unless it names some, and all are there.
pub(super) fn cited(sentence: &str, lines: usize) -> Option<Vec<usize>> {
    let marks = MARKS.captures_iter(sentence).flat_map(|mark| mark.extract::<1>().1[0].split(','));
    let line = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1).filter(|at| *at < lines);
    let cited: Vec<_> = marks.map(line).unique().collect::<Option<_>>()?;
    (!cited.is_empty()).then_some(cited)
}
