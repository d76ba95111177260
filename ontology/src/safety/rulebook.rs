//! The questions that the rules answer.

use anamnesis_core::Error;
use itertools::iproduct;
use rustc_hash::FxHashMap;

use super::rules::{
    AbsorbedRule, Advice, ConditionRule, CriticalRange, DoseLimit, DuplicateRule, PairRule, ResultRule,
};
use crate::drugs::{Ingredient, Route};
use crate::measures::{Kind, Measure};

/// In each list the site's rows come last, and stand over the starter's.
#[derive(Default)]
pub struct Rulebook {
    pub(super) interactions: Vec<PairRule>,
    /// The interactions whose first side holds an ingredient.
    pub(super) interactions_of: FxHashMap<Ingredient, Vec<usize>>,
    pub(super) allergies: Vec<PairRule>,
    pub(super) duplicates: Vec<DuplicateRule>,
    pub(super) conditions: Vec<ConditionRule>,
    pub(super) results: Vec<ResultRule>,
    pub(super) doses: Vec<DoseLimit>,
    pub(super) absorbed: Vec<AbsorbedRule>,
    pub(super) critical: Vec<CriticalRange>,
    pub(super) stale: Vec<(String, f64)>,
    /// Rows that could not be read, as when a drug that they name has left the ontology.
    pub unreadable: Vec<Error>,
}

/// The first of those that rank highest.
fn gravest<'a>(advice: impl DoubleEndedIterator<Item = &'a Advice>) -> Option<&'a Advice> {
    advice.rev().max_by_key(|advice| advice.rank())
}

impl Rulebook {
    /// The gravest interaction between two drugs. An ingredient does not interact with itself.
    pub fn interaction(&self, one: &[Ingredient], other: &[Ingredient]) -> Option<&Advice> {
        let by_pair = iproduct!(one, other)
            .filter(|(a, b)| a != b)
            .filter_map(|(a, b)| gravest(self.interactions_from(a, b).into_iter().chain(self.interactions_from(b, a))));
        by_pair.max_by_key(|advice| advice.level)
    }

    fn interactions_from(&self, first: &Ingredient, second: &Ingredient) -> Vec<&Advice> {
        let rules = self.interactions_of.get(first).into_iter().flatten().map(|at| &self.interactions[*at]);
        rules.filter(|rule| rule.second.contains(second)).map(|rule| &rule.advice).collect()
    }

    /// Whether any interaction rule names the drug.
    pub fn has_interactions(&self, drug: &[Ingredient]) -> bool {
        self.interactions.iter().any(|rule| rule.first.matches(drug) || rule.second.matches(drug))
    }

    /// Why a reaction to one of the allergens may recur with a drug that holds none of them.
    pub fn cross_reaction(&self, allergens: &[Ingredient], drug: &[Ingredient]) -> Option<&Advice> {
        let rules = self.allergies.iter().filter(|rule| rule.first.matches(allergens) && rule.second.matches(drug));
        gravest(rules.map(|rule| &rule.advice))
    }

    /// The class that two drugs share, where one of it at a time is the rule.
    pub fn duplication(&self, one: &[Ingredient], other: &[Ingredient]) -> Option<(&str, &Advice)> {
        let rules = self.duplicates.iter().filter(|rule| rule.drugs.matches(one) && rule.drugs.matches(other));
        rules.max_by_key(|rule| rule.advice.rank()).map(|rule| (rule.name.as_str(), &rule.advice))
    }

    pub fn conditions(&self, drug: &[Ingredient]) -> Vec<&ConditionRule> {
        self.conditions.iter().filter(|rule| rule.drugs.matches(drug)).collect()
    }

    pub fn results(&self, drug: &[Ingredient]) -> Vec<&ResultRule> {
        self.results.iter().filter(|rule| rule.drugs.matches(drug)).collect()
    }

    /// Whether a drug given this way reaches the blood. One that does not is held against allergies alone.
    pub fn is_systemic(&self, drug: &[Ingredient], route: Option<Route>) -> bool {
        let Some(route) = route.filter(|route| route.is_local()) else { return true };
        let mut rules = self.absorbed.iter().filter(|rule| rule.drugs.matches(drug));
        rules.any(|rule| rule.routes.is_empty() || rule.routes.iter().any(|listed| route.within(*listed)))
    }

    /// The limit for this route, or else for any. A drug with no route is taken to be oral, unless all its limits are
    /// for other routes.
    pub fn dose_limit(&self, drug: &Ingredient, route: Option<Route>) -> Option<&DoseLimit> {
        let fits = |limited: Route| route.map_or(limited.name() == "oral", |route| route.within(limited));
        let limits = self.doses.iter().filter(|limit| limit.drug == *drug);
        let fitting = limits.clone().filter(|limit| limit.route.is_none_or(fits));
        let best = fitting.max_by_key(|limit| (limit.is_site, limit.route.is_some()));
        best.or_else(|| limits.filter(|_| route.is_none()).max_by_key(|limit| limit.is_site))
    }

    pub fn critical_range(&self, measure: &Measure) -> Option<&CriticalRange> {
        self.critical.iter().rfind(|range| range.measure == measure)
    }

    /// After how many days a "drug" or a "pregnancy" may no longer be current.
    pub fn stale_after(&self, subject: &str) -> Option<f64> {
        self.stale.iter().rfind(|(name, _)| name == subject).map(|(_, days)| *days)
    }

    pub fn result_stale_after(&self, measure: &Measure) -> Option<f64> {
        self.stale_after(measure.name()).or_else(|| {
            self.stale_after(match measure.kind() {
                Kind::Vital => "vital",
                Kind::Score => "score",
                Kind::Lab | Kind::Panel | Kind::Family => "lab",
            })
        })
    }
}
