//! Holds drugs against allergies, each other, conditions and results.

use anamnesis_core::{AlertKind, Assertion, DetailKind, Fact, Origin, Status};
use anamnesis_ontology::drugs::Ingredient;
use anamnesis_ontology::safety::{ConditionRule, Level, ResultRule};
use itertools::Itertools;

use super::case::{Case, days_old, when};
use super::drug::Drug;
use super::finding::{Entry, Finding, Party, explained};
use super::readings::PREGNANCY_TESTS;

/// Ingredients that are often rightly in several orders at once.
const REPEATABLE: &str = "drug often ordered in several forms";

impl<'a> Case<'a> {
    pub fn review(&self) -> Vec<Finding<'a>> {
        let mut findings = self.check_among(&self.drugs);
        findings.extend(self.excessive_doses(&self.drugs, &[]));
        findings.extend(self.conflicts());
        findings
    }

    pub fn check_new(&self, drugs: &[Drug<'a>]) -> Vec<Finding<'a>> {
        let mut findings = self.check_among(drugs);
        findings.extend(self.check_pairs(drugs.iter().cartesian_product(&self.drugs)));
        findings.extend(self.excessive_doses(drugs, &self.drugs));
        findings.extend(self.check_earlier(drugs));
        findings
    }

    fn check_among(&self, drugs: &[Drug<'a>]) -> Vec<Finding<'a>> {
        let allergens = self.allergies.iter().map(|allergy| (allergy, self.allergens(allergy))).collect_vec();
        let pairs =
            drugs.iter().enumerate().flat_map(|(at, one)| drugs[at + 1..].iter().map(move |other| (one, other)));
        let mut findings = self.check_pairs(pairs);
        for drug in drugs {
            findings.extend(
                allergens.iter().filter_map(|(allergy, allergens)| self.check_allergy(drug, allergy, allergens)),
            );
            if drug.is_systemic {
                findings.extend(self.check_conditions(drug));
                findings.extend(self.check_results(drug));
            }
        }
        findings
    }

    /// The drugs that an allergy names, singly or by class.
    pub fn allergens(&self, allergy: &Fact) -> Vec<Ingredient> {
        let mut allergens = self.ontology.drugs.identify(&allergy.concept);
        allergens.extend(
            self.ontology.drugs.classes_named(&allergy.concept).iter().flat_map(|class| class.members()).cloned(),
        );
        allergens
    }

    fn check_allergy(&self, drug: &Drug<'a>, allergy: &Entry<'a>, allergens: &[Ingredient]) -> Option<Finding<'a>> {
        if matches!(allergy.assertion, Assertion::Absent | Assertion::Hypothetical) {
            return None;
        }
        let (level, why) = match drug.ingredients.iter().find(|ingredient| allergens.contains(ingredient)) {
            Some(ingredient) => (Level::Alert, format!("the allergy covers {}.", ingredient.name())),
            None => self
                .ontology
                .rulebook()
                .cross_reaction(allergens, &drug.ingredients)
                .map(|advice| (advice.level, explained(advice)))?,
        };
        let (level, state) = match (allergy.status, allergy.assertion) {
            (Status::Resolved, _) => (Level::Note, "a resolved or inactive"),
            (_, Assertion::Possible) => (level, "an unconfirmed"),
            _ => (level, "the"),
        };
        let reactions = allergy.details(DetailKind::Reaction).map(|reaction| format!(", {}", reaction.label)).join("");
        let label = &allergy.concept.label;
        let text =
            format!("{} with {state} allergy entry \"{label}\"{reactions}{}: {why}", drug.described(), allergy.dated());
        Finding::between(AlertKind::Allergy, level, text, &[drug.party(), Party { name: label, entry: Some(allergy) }])
    }

    /// Drugs that duplicate each other for one reason share a finding: five opioids are not ten alerts.
    fn check_pairs<'d>(&self, pairs: impl Iterator<Item = (&'d Drug<'a>, &'d Drug<'a>)>) -> Vec<Finding<'a>>
    where
        'a: 'd,
    {
        let mut groups: Vec<(AlertKind, Level, String, Vec<&Drug>)> = Vec::new();
        for (one, other) in pairs.filter(|(one, other)| one.is_systemic && other.is_systemic) {
            if let Some(advice) = self.ontology.rulebook().interaction(&one.ingredients, &other.ingredients) {
                groups.push((AlertKind::Interaction, advice.level, explained(advice), vec![one, other]));
            }
            let Some((level, why)) = self.duplication(one, other) else { continue };
            let is_open = |drugs: &[&Drug]| !drugs.iter().any(|drug| drug.is_hidden());
            match groups.iter_mut().find(|(_, _, said, drugs)| *said == why && is_open(drugs) && is_open(&[one, other]))
            {
                Some((.., drugs)) => drugs.extend([one, other]),
                None => groups.push((AlertKind::Duplicate, level, why, vec![one, other])),
            }
        }
        let found = groups.into_iter().filter_map(|(kind, level, why, drugs)| {
            let drugs = drugs.into_iter().unique_by(|drug| std::ptr::from_ref(*drug)).collect_vec();
            let text = format!("{}: {why}", drugs.iter().map(|drug| drug.described()).join(" with "));
            Finding::between(kind, level, text, &drugs.iter().map(|drug| drug.party()).collect_vec())
        });
        found.collect()
    }

    fn duplication(&self, one: &Drug, other: &Drug) -> Option<(Level, String)> {
        let Some(shared) = one.shared_with(other) else {
            let (class, advice) = self.ontology.rulebook().duplication(&one.ingredients, &other.ingredients)?;
            return Some((advice.level, format!("each is of the class {class}; {}", explained(advice))));
        };
        // A note's "a statin" beside an order for atorvastatin is one drug.
        let is_restated = [one, other].iter().any(|drug| drug.is_class && drug.entry.is_some());
        let is_repeatable = self.ontology.drugs.lookup(REPEATABLE).is_some_and(|class| class.contains(shared));
        (!is_restated && !is_repeatable).then(|| (Level::Alert, format!("each holds {}.", shared.name())))
    }

    fn check_conditions(&self, drug: &Drug<'a>) -> Vec<Finding<'a>> {
        let rules = self.ontology.rulebook().conditions(&drug.ingredients);
        let met = rules.into_iter().filter_map(|rule| Some((rule, self.condition_met(rule)?)));
        let gravest = met
            .sorted_by_key(|(rule, _)| std::cmp::Reverse(rule.advice.rank()))
            .unique_by(|(_, (name, _))| name.clone());
        let found = gravest.filter_map(|(rule, (name, entry))| {
            let state = match (entry.assertion, entry.status) {
                (Assertion::Possible, _) => "possible ",
                (_, Status::Resolved) => "past ",
                _ => "",
            };
            let text = format!("{} with {state}{name}{}: {}", drug.described(), entry.dated(), explained(&rule.advice));
            let parties = [drug.party(), Party { name: &name, entry: Some(entry) }];
            Finding::between(AlertKind::Contraindication, rule.advice.level, text, &parties)
        });
        found.collect()
    }

    /// The latest entry that affirms the rule's condition, a shown one if there is any.
    fn condition_met(&self, rule: &ConditionRule) -> Option<(String, &Entry<'a>)> {
        let pregnancy = self.ontology.rulebook().stale_after("pregnancy").filter(|_| rule.is_about_pregnancy());
        let is_fresh =
            |fact: &Fact| pregnancy.zip(days_old(fact, self.context)).is_none_or(|(limit, days)| days <= limit);
        let has_ended = |fact: &Fact| match fact.end {
            Some(end) => end.instant() <= self.context.present().instant(),
            None => fact.status == Status::Resolved,
        };
        // A pregnancy that the problem list still calls active alerts however old it is; the text gives its date.
        let counts = |entry: &&Entry| {
            matches!(entry.assertion, Assertion::Present | Assertion::Possible)
                && (rule.ever || !has_ended(entry))
                && (entry.status == Status::Active && entry.origin == Origin::Structured || is_fresh(entry))
        };
        let problem =
            self.problems.iter().rev().filter(counts).find(|entry| rule.covers(&self.ontology.terms, &entry.concept));
        problem.map(|entry| (entry.concept.label.clone(), entry)).or_else(|| {
            let tests = PREGNANCY_TESTS.into_iter().filter(|_| pregnancy.is_some());
            let latest = tests
                .flat_map(|test| self.latest(test))
                .filter(|test| test.shows_pregnancy().is_some())
                .max_by_key(|test| when(&test.entry).map(|time| time.instant()))?;
            (latest.shows_pregnancy()? && is_fresh(&latest.entry)).then(|| (latest.text.clone(), &latest.entry))
        })
    }

    fn check_results(&self, drug: &Drug<'a>) -> Vec<Finding<'a>> {
        let rules = self.ontology.rulebook().results(&drug.ingredients);
        let met = rules.into_iter().filter_map(|rule| Some((rule, self.limit_met(rule)?)));
        let ranked = met.sorted_by_key(|(rule, _)| std::cmp::Reverse(rule.advice.rank()));
        let found = ranked.unique_by(|(rule, _)| rule.measure.map(|measure| measure.name())).filter_map(
            |(rule, (name, entry))| {
                let dated = entry.map(Entry::dated).unwrap_or_default();
                let text = format!(
                    "{} with {name}{dated}, which is {}: {}",
                    drug.described(),
                    rule.limit,
                    explained(&rule.advice)
                );
                Finding::between(
                    AlertKind::Contraindication,
                    rule.advice.level,
                    text,
                    &[drug.party(), Party { name: &name, entry }],
                )
            },
        );
        found.collect()
    }

    fn limit_met(&self, rule: &ResultRule) -> Option<(String, Option<&Entry<'a>>)> {
        let Some(measure) = rule.measure else {
            return self
                .age()
                .filter(|age| rule.is_met_by(f64::from(*age), None))
                .map(|age| (format!("age {age}"), None));
        };
        self.latest(measure.name()).iter().find_map(|reading| {
            let (number, comparator) =
                super::cited::number_in(&reading.value, &rule.limit.unit, measure, self.ontology)?;
            rule.is_met_by(number, comparator).then(|| (reading.text.clone(), Some(&reading.entry)))
        })
    }
}
