//! Where the chart disagrees with itself, or may be out of date.

use anamnesis_core::{AlertKind, Assertion, Fact, FactKind, Memory, Status};
use anamnesis_memory::query::{DrugConflict, drug_conflicts};
use itertools::Itertools;

use super::case::{Case, days_old, is_known, when};
use super::drug::Drug;
use super::finding::{Entry, Finding};

impl<'a> Case<'a> {
    pub fn conflicts(&self) -> Vec<Finding<'a>> {
        let of_status = drug_conflicts(self.chart, self.ontology, self.context).into_iter().map(status_conflict);
        of_status.chain(self.dose_conflicts()).chain(self.allergy_conflicts()).collect()
    }

    /// Where the latest report of a drug's dose, made since its order, differs from it.
    fn dose_conflicts(&self) -> Vec<Finding<'a>> {
        let is_report = |fact: &&Memory<Fact>| {
            let is_taken =
                fact.assertion == Assertion::Present && matches!(fact.status, Status::Active | Status::Unknown);
            is_taken && fact.dosage.is_some() && is_known(fact, self.context)
        };
        let said = |fact: &Fact| fact.documented.or(fact.time).map(|time| time.instant());
        let reports = self
            .chart
            .of_kinds(&[FactKind::DrugReported])
            .filter(is_report)
            .sorted_by_key(|fact| (said(fact), fact.recorded))
            .rev();
        let reports = reports
            .unique_by(|fact| &fact.concept.label)
            .map(|fact| (fact, Drug::charted(Entry::Shown(fact), self.ontology)));
        let latest = reports.unique_by(|(_, drug)| drug.ingredients.clone());
        let conflicts = latest.filter_map(|(report, reported)| {
            let told = reported.amounts.first().filter(|amount| amount.is_stated)?.milligrams;
            let orders = self.drugs.iter().filter(|drug| drug.ingredients == reported.ingredients);
            let orders = orders.filter_map(|drug| Some((drug.entry.as_ref()?.shown()?, drug.amounts.first()?)));
            let (order, ordered) = orders.exactly_one().ok().filter(|(order, _)| order.kind == FactKind::DrugOrder)?;
            // With only a strength on the order, half a tablet or several may be meant.
            let tablets = told / ordered.milligrams;
            let agrees = (tablets - 1.0).abs() < 0.01 || (!ordered.is_stated && (tablets * 2.0).fract() == 0.0);
            let is_later = said(report) >= when(order).map(|time| time.instant());
            let text = format!(
                "The order for {} is for {} mg, but {} says {told} mg.",
                order.concept.label,
                ordered.milligrams,
                teller(report)
            );
            (is_later && !agrees).then(|| Finding::alert(AlertKind::Conflict, text, [order, report]))
        });
        conflicts.collect()
    }

    /// Where "no known allergies" was recorded no earlier than a drug allergy that still stands.
    fn allergy_conflicts(&self) -> Vec<Finding<'a>> {
        let shown =
            || self.allergies.iter().filter_map(Entry::shown).filter(|allergy| allergy.status != Status::Resolved);
        let denies_all = |allergy: &Fact| {
            allergy.assertion == Assertion::Absent && allergy.concept.label.to_lowercase().starts_with("no ")
        };
        let Some(denial) =
            shown().rfind(|allergy| denies_all(allergy) && !allergy.concept.label.to_lowercase().contains("food"))
        else {
            return Vec::new();
        };
        let instant = |fact: &Fact| when(fact).map(|time| time.instant());
        let standing =
            shown().filter(|allergy| allergy.assertion == Assertion::Present && instant(allergy) <= instant(denial));
        let conflicts = standing.filter(|allergy| !self.allergens(allergy).is_empty()).map(|allergy| {
            let (label, dated) = (&allergy.concept.label, Entry::Shown(allergy).dated());
            let text =
                format!("The allergy entry \"{label}\"{dated} stands, but {} says that none is known.", teller(denial));
            Finding::alert(AlertKind::Conflict, text, [allergy, denial])
        });
        conflicts.collect()
    }

    /// One finding for all the chosen drugs that count as current on an old record alone.
    pub fn stale_drugs(&self, is_chosen: impl Fn(&Memory<Fact>) -> bool) -> Option<Finding<'a>> {
        let limit = self.ontology.rulebook().stale_after("drug")?;
        let shown = self.drugs.iter().filter_map(|drug| drug.entry.as_ref()?.shown());
        let stale = shown
            .filter(|fact| is_chosen(fact) && days_old(fact, self.context).is_some_and(|days| days > limit))
            .collect_vec();
        let oldest = stale.first()?;
        let others = if stale.len() > 1 { format!(" and {} more", stale.len() - 1) } else { String::new() };
        let (label, dated) = (&oldest.concept.label, Entry::Shown(oldest).dated());
        let text =
            format!("{label}{dated}{others}: current only by a record over {limit} days old. Confirm what is taken.");
        Some(Finding::alert(AlertKind::Outdated, text, stale))
    }
}

fn status_conflict(DrugConflict { order, report, is_ordered }: DrugConflict) -> Finding {
    let (state, claim) = if is_ordered { ("active", "is not being taken") } else { ("not active", "is being taken") };
    let quote = report.origin.quote().map(|quote| format!(": \"{quote}\"")).unwrap_or_default();
    let text =
        format!("The order for {} is {state}, but {} says that it {claim}{quote}", order.concept.label, teller(report));
    Finding::alert(AlertKind::Conflict, if quote.is_empty() { text + "." } else { text }, [order, report])
}

/// "a note of 3 March 2024"
fn teller(fact: &Fact) -> String {
    let source = match fact.origin {
        anamnesis_core::Origin::Structured => "a record",
        anamnesis_core::Origin::Note { .. } => "a note",
        anamnesis_core::Origin::Chat { .. } => "a message",
    };
    fact.documented.or(fact.time).map_or(source.into(), |time| format!("{source} of {}", time.day().spelled()))
}
