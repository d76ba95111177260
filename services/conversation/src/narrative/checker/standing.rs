//! The chart as it stands. A note that was right in 2019 does not make "she takes warfarin" right today.

use anamnesis_core::{Fact, Sex};
use anamnesis_memory::query::{DRUG_LISTS, Executor, Selection, Topic, current_among};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::{self, DrugSet};
use itertools::Itertools;

use super::Fault;
use crate::narrative::reading::{Named, Reading, Sense, Term};
use crate::safety::is_known;

#[derive(Clone, Default)]
pub struct Standing<'a> {
    pub sex: Option<Sex>,
    pub taken: Vec<&'a Fact>,
    /// Every drug that was ever ordered or reported.
    pub listed: Vec<&'a Fact>,
    pub allergies: Vec<&'a Fact>,
    pub problems: Vec<&'a Fact>,
    pub resolved: Vec<&'a Fact>,
}

impl<'a> Standing<'a> {
    pub fn of(executor: Executor<'a>) -> Self {
        let Executor { chart, ontology, context, .. } = executor;
        let listed = chart
            .of_kinds(&DRUG_LISTS)
            .filter(|fact| is_known(fact, context))
            .unique_by(|fact| &fact.body.concept.label);
        let allergies = executor.select(&Selection::of(Topic::Allergy).current()).rows;
        let problems = executor.select(&Selection::of(Topic::Problem).current());
        Self {
            sex: chart.person.sex,
            taken: current_among(chart.of_kinds(&DRUG_LISTS), ontology, context)
                .iter()
                .map(|fact| &fact.body)
                .collect(),
            listed: listed.map(|fact| &fact.body).collect(),
            allergies: allergies.iter().filter(|row| !row.denies_allergies()).map(|row| &row.fact.body).collect(),
            problems: problems.rows.iter().map(|row| &row.fact.body).collect(),
            resolved: problems.in_other_state.iter().map(|row| &row.fact.body).collect(),
        }
    }

    /// Whether the chart knows the drug, and does not have it among the current ones.
    fn has_ended(&self, drug: &DrugSet, ontology: &Ontology) -> bool {
        self.listed.iter().any(|fact| ontology.drugs.covers(drug, &fact.concept)) && !self.is_taken(drug, ontology)
    }

    pub(in crate::narrative) fn is_taken(&self, drug: &DrugSet, ontology: &Ontology) -> bool {
        self.taken.iter().any(|fact| ontology.drugs.covers(drug, &fact.concept))
    }

    pub(in crate::narrative) fn check(&self, said: &Reading, ontology: &Ontology) -> Result<(), Fault> {
        let mut own = said.terms.iter().filter(|term| term.bearing.owner.is_none());
        if own.any(|term| self.contradicts(term, said, ontology)) { Err(Fault::Outdated) } else { Ok(()) }
    }

    fn contradicts(&self, term: &Term, said: &Reading, ontology: &Ontology) -> bool {
        let clause = said.clause_of(term);
        let has = |keys: &[&str]| clause.clone().any(|other| other.is(keys));
        if term.is(&["allergy"]) && term.bearing.is_negated {
            return !self.allergies.is_empty();
        }
        if !term.bearing.is_present || has(&["allergy"]) {
            return false;
        }
        match (&term.sense, term.named.as_deref()) {
            (Sense::Drug(drug), _) => {
                let taken = self.taken.iter().filter(|fact| ontology.drugs.covers(drug, &fact.concept)).collect_vec();
                if term.bearing.is_negated || has(&["stop", "hold"]) {
                    return !taken.is_empty();
                }
                let doses = taken.iter().flat_map(|fact| doses(fact)).collect_vec();
                let is_other_dose = |other: &Term| match &other.sense {
                    Sense::Number(amount) => {
                        let known = doses.iter().filter_map(|dose| ontology.measures.convert(dose, &amount.unit, None));
                        let known = known.collect_vec();
                        !known.is_empty() && !known.contains(&amount.number)
                    }
                    _ => false,
                };
                let is_alone = clause.clone().filter(|other| other.is_drug()).count() == 1;
                self.has_ended(drug, ontology) || is_alone && clause.clone().any(is_other_dose)
            }
            (_, Some(Named::Finding(_, Some(set)))) => {
                let is_among = |facts: &[&Fact]| facts.iter().any(|fact| ontology.terms.covers(set, &fact.concept));
                let is_listed = self
                    .problems
                    .iter()
                    .any(|fact| fact.origin.quote().is_none() && ontology.terms.covers(set, &fact.concept));
                match term.bearing.is_negated || has(&["resolve"]) {
                    true => is_listed,
                    false => is_among(&self.resolved) && !is_among(&self.problems),
                }
            }
            _ => false,
        }
    }
}

/// The dose that was ordered, or else the product's strength.
fn doses(fact: &Fact) -> Vec<anamnesis_core::Quantity> {
    let dosage = fact.dosage.as_deref();
    let ordered = dosage.and_then(|dosage| dosage.dose.as_ref().map(ToString::to_string).or(dosage.text.clone()));
    let of = |text: &str| drugs::doses(text).into_iter().map(|(_, dose)| dose).collect_vec();
    ordered.map(|text| of(&text)).filter(|doses| !doses.is_empty()).unwrap_or_else(|| of(&fact.concept.label))
}
