//! One row of each table, with its names resolved.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Mutex, OnceLock, PoisonError};

use anamnesis_core::{Comparator, Concept, Quantity};

use crate::drugs::phrases::key;
use crate::drugs::{DrugSet, Ingredient, Route};
use crate::measures::Measure;
use crate::terms::{ConceptSet, Terms};

const MOST_VERDICTS: usize = 8192;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Worth a mention to someone who asks about the drug.
    Note,
    /// Worth an interruption.
    Alert,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Advice {
    pub level: Level,
    pub reason: String,
    pub source: String,
    pub(super) is_site: bool,
}

impl Advice {
    /// Of two rules on one matter, the site's stands, and then the graver.
    pub fn rank(&self) -> (bool, Level) {
        (self.is_site, self.level)
    }
}

pub(super) struct PairRule {
    pub first: DrugSet,
    pub second: DrugSet,
    pub advice: Advice,
}

pub(super) struct DuplicateRule {
    pub name: String,
    pub drugs: DrugSet,
    pub advice: Advice,
}

pub struct ConditionRule {
    pub(super) drugs: DrugSet,
    pub(super) conditions: Vec<String>,
    /// Looked up on first use: most charts need few of the rules. A name that the terms lack is sought in labels.
    pub(super) sets: OnceLock<Vec<Option<ConceptSet>>>,
    /// Earlier verdicts, by a randomly keyed hash of the problem, so that no label is kept.
    pub(super) verdicts: Mutex<HashMap<u64, bool>>,
    /// Whether a condition that has resolved counts too.
    pub ever: bool,
    pub advice: Advice,
}

impl ConditionRule {
    pub fn covers(&self, terms: &Terms, problem: &Concept) -> bool {
        let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        if verdicts.len() >= MOST_VERDICTS {
            verdicts.clear();
        }
        let hash = verdicts.hasher().hash_one(problem);
        *verdicts.entry(hash).or_insert_with(|| self.decide(terms, problem))
    }

    fn decide(&self, terms: &Terms, problem: &Concept) -> bool {
        if self.is_about_pregnancy()
            && let Some(is_pregnant) = super::pregnancy::of_problem(problem)
        {
            return is_pregnant;
        }
        let sets = self
            .sets
            .get_or_init(|| self.conditions.iter().map(|name| terms.lookup(name.trim_start_matches('-'))).collect());
        let any = |is_exception: bool| {
            let mut listed = self.conditions.iter().zip(sets).filter(|(name, _)| name.starts_with('-') == is_exception);
            listed.any(|(name, set)| match set {
                // "Hepatitis B immune" excuses no "hepatitis B, immune tolerant phase".
                _ if name.starts_with("-=") => key(&problem.label) == key(name),
                Some(set) => terms.covers(set, problem) || problem.label.eq_ignore_ascii_case(name),
                None => problem.names().any(|label| key(label).contains(&key(name))),
            })
        };
        any(false) && !any(true)
    }

    pub fn is_about_pregnancy(&self) -> bool {
        self.conditions.iter().any(|name| name.eq_ignore_ascii_case("pregnancy"))
    }
}

/// Drugs that reach the blood although their route is a local one.
pub(super) struct AbsorbedRule {
    pub drugs: DrugSet,
    /// None stands for every route.
    pub routes: Vec<Route>,
}

pub struct ResultRule {
    pub(super) drugs: DrugSet,
    /// `None` for the patient's age in years.
    pub measure: Option<&'static Measure>,
    /// With a comparator.
    pub limit: Quantity,
    pub advice: Advice,
}

impl ResultRule {
    /// Whether a value in the limit's unit is surely past it: ">60" is never below 30, and "<30" always is.
    pub fn is_met_by(&self, number: f64, comparator: Option<Comparator>) -> bool {
        self.limit.comparator.is_some_and(|side| is_past(number, comparator, side, self.limit.number))
    }
}

fn is_past(number: f64, comparator: Option<Comparator>, side: Comparator, limit: f64) -> bool {
    let is_low = |sign| matches!(sign, Comparator::Below | Comparator::AtMost);
    let is_open = |sign| matches!(sign, Comparator::Below | Comparator::Above);
    let is_beyond = if is_low(side) { number < limit } else { number > limit };
    let is_on_it = number == limit && (!is_open(side) || comparator.is_some_and(is_open));
    comparator.is_none_or(|sign| is_low(sign) == is_low(side)) && (is_beyond || is_on_it)
}

/// For an adult, in milligrams.
pub struct DoseLimit {
    pub(super) drug: Ingredient,
    pub route: Option<Route>,
    pub(super) is_site: bool,
    pub per_dose: Option<f64>,
    pub per_day: Option<f64>,
    /// The least time between doses.
    pub days_apart: Option<f64>,
    pub source: String,
}

pub struct CriticalRange {
    pub(super) measure: &'static Measure,
    pub below: Option<f64>,
    pub above: Option<f64>,
    pub unit: String,
    pub source: String,
}

impl CriticalRange {
    /// The limit that a value in this range's unit is surely past.
    pub fn passed_by(&self, number: f64, comparator: Option<Comparator>) -> Option<Quantity> {
        [(Comparator::Below, self.below), (Comparator::Above, self.above)].into_iter().find_map(|(side, limit)| {
            let limit = limit.filter(|limit| is_past(number, comparator, side, *limit))?;
            Some(Quantity { comparator: Some(side), ..Quantity::new(limit, &self.unit) })
        })
    }
}
