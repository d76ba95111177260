//! What drugs that are not current say about a new one: orders not to give it, why it was stopped, and what may return.

use anamnesis_core::{AlertKind, DetailKind, FactKind, Status};
use anamnesis_memory::query::{DRUG_LISTS, words};
use anamnesis_ontology::safety::Level;
use itertools::Itertools;

use super::case::{Case, days_since};
use super::drug::Drug;
use super::finding::{Entry, Finding, explained};

/// In days: fluoxetine's washout, the longest in common use.
const WASHOUT: f64 = 35.0;
const STOPPED_LATELY: &str = "was stopped in the past five weeks";

impl<'a> Case<'a> {
    pub fn check_earlier(&self, drugs: &[Drug<'a>]) -> Vec<Finding<'a>> {
        let entries = self.entries(&DRUG_LISTS).filter(|entry| self.state_of(entry).is_some()).collect_vec();
        let latest = entries.into_iter().rev().unique_by(|entry| (entry.concept.label.clone(), entry.status));
        let earlier = latest.map(|entry| Drug::charted(entry, self.ontology)).collect_vec();
        drugs
            .iter()
            .cartesian_product(&earlier)
            .filter_map(|(drug, earlier)| self.check_against(drug, earlier))
            .collect()
    }

    fn state_of(&self, fact: &Entry) -> Option<&'static str> {
        let status = match fact {
            Entry::Shown(fact) | Entry::Hidden(fact) => self.context.status(fact),
            Entry::Supposed(fact) => fact.status,
        };
        let is_recent = fact.end.is_some_and(|end| (0.0..=WASHOUT).contains(&days_since(end, self.context)));
        match (fact.kind, status) {
            (FactKind::DrugOrder, Status::Prohibited) => Some("has an order not to give it"),
            (FactKind::DrugOrder | FactKind::DrugReported, Status::OnHold) => Some("is on hold"),
            (FactKind::DrugOrder | FactKind::DrugReported, Status::Stopped) if is_recent => Some(STOPPED_LATELY),
            (FactKind::DrugOrder | FactKind::DrugReported, Status::Stopped) => {
                fact.details(DetailKind::StatusReason).next().map(|_| "was stopped")
            }
            _ => None,
        }
    }

    fn check_against(&self, drug: &Drug<'a>, earlier: &Drug<'a>) -> Option<Finding<'a>> {
        let entry = earlier.entry.as_ref()?;
        let (state, parties) = (self.state_of(entry)?, [drug.party(), earlier.party()]);
        let harm = entry.details(DetailKind::StatusReason).find(|reason| is_harm(&reason.label));
        if drug.shared_with(earlier).is_some() {
            let reasons =
                entry.details(DetailKind::StatusReason).map(|reason| format!(" Reason: {}.", reason.label)).join("");
            let level = if entry.status == Status::Prohibited || harm.is_some() { Level::Alert } else { Level::Note };
            let text = format!("{}{} {state}.{reasons}", earlier.name, entry.dated());
            return Finding::between(AlertKind::Contraindication, level, text, &parties);
        }
        let rulebook = self.ontology.rulebook();
        let is_akin = || {
            rulebook
                .cross_reaction(&earlier.ingredients, &drug.ingredients)
                .is_some_and(|advice| advice.level == Level::Alert)
        };
        if let Some(harm) = harm.filter(|_| is_akin()) {
            let text = format!(
                "{} is related to {}{}, which {state}. Reason: {}.",
                drug.name,
                earlier.name,
                entry.dated(),
                harm.label
            );
            return Finding::between(AlertKind::Contraindication, Level::Alert, text, &parties);
        }
        let may_act =
            (entry.status == Status::OnHold || state == STOPPED_LATELY) && drug.is_systemic && earlier.is_systemic;
        let advice = rulebook.interaction(&drug.ingredients, &earlier.ingredients);
        let advice = advice.filter(|advice| may_act && advice.level == Level::Alert)?;
        let text = format!("{} with {}, which {state}: {}", drug.described(), earlier.name, explained(advice));
        Finding::between(AlertKind::Interaction, Level::Note, text, &parties)
    }
}

fn is_harm(reason: &str) -> bool {
    let reason = words::key(reason);
    words::rows(include_str!("harms.tsv")).any(|row| words::holds(&reason, row[0]))
}
