//! Holds doses against the adult limits, summed over every drug that holds the ingredient.

use anamnesis_core::AlertKind;
use anamnesis_ontology::safety::{DoseLimit, Level};
use itertools::Itertools;

use super::case::Case;
use super::drug::{Amount, Drug};
use super::finding::Finding;

impl<'a> Case<'a> {
    pub fn excessive_doses(&self, drugs: &[Drug<'a>], beside: &[Drug<'a>]) -> Vec<Finding<'a>> {
        let all = drugs.iter().chain(beside).filter(|drug| drug.is_systemic).collect_vec();
        let mut findings = Vec::new();
        for drug in drugs.iter().filter(|drug| drug.is_systemic && !drug.is_class) {
            findings.extend(drug.later.chunks(1).flat_map(|step| self.excessive_doses(step, beside)));
            for ingredient in &drug.ingredients {
                let Some(limit) = self.ontology.rulebook().dose_limit(ingredient, drug.route) else { continue };
                let amount = drug.amount_of(ingredient);
                let excess = own_excess(drug, amount, limit).map(|why| (vec![drug], why)).or_else(|| {
                    let daily = |other: &Drug| other.daily(ingredient);
                    let counted = all.iter().copied().filter(|other| daily(other).is_some()).collect_vec();
                    let total: f64 = counted.iter().filter_map(|other| daily(other)).sum();
                    let most = limit.per_day.filter(|most| total > *most && daily(drug).is_some())?;
                    let name = ingredient.name();
                    Some((
                        counted,
                        format!("{} mg of {name} a day is above the adult limit of {most} mg", shown(total)),
                    ))
                });
                let Some((mut drugs, why)) = excess else { continue };
                drugs.sort_by_key(|drug| drug.is_hidden());
                let text = format!("{}: {why} [{}].", drugs.iter().map(|drug| &drug.name).join(" with "), limit.source);
                let parties = drugs.iter().map(|drug| drug.party()).collect_vec();
                findings.extend(Finding::between(AlertKind::Dose, Level::Alert, text, &parties));
            }
        }
        findings
    }
}

/// What is wrong with one dose, or with how often it is given.
fn own_excess(drug: &Drug, amount: Option<&Amount>, limit: &DoseLimit) -> Option<String> {
    if let Some(days) = limit.days_apart.filter(|days| drug.times_per_day.is_some_and(|times| times * days > 1.0)) {
        return Some(format!("it is given too often, since its doses should be at least {days} days apart"));
    }
    let milligrams = amount?.milligrams;
    // With a frequency, the daily total speaks for a drug that has no limit of its own for one dose.
    let most = limit.per_dose.or(limit.per_day.filter(|_| drug.times_per_day.is_none_or(|times| times < 1.0)))?;
    (milligrams > most).then(|| format!("{} mg in one dose is above the adult limit of {most} mg", shown(milligrams)))
}

fn shown(milligrams: f64) -> f64 {
    (milligrams * 1000.0).round() / 1000.0
}
