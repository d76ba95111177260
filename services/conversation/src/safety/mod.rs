//! Runs the safety rules over one patient's chart.
//!
//! [`case`] gathers what the rules read, [`checks`] and [`doses`] hold each drug against it, and [`report`] words the
//! result. What the reader may not see still alerts, and is never named.

mod case;
mod checks;
mod cited;
mod conflicts;
mod directions;
mod doses;
mod drug;
mod earlier;
mod finding;
mod proposal;
mod readings;
mod report;
#[cfg(test)]
mod tests;
mod wording;

use anamnesis_core::{Alert, Answer, Citation, FactKind};
use anamnesis_memory::Chart;
use anamnesis_memory::query::Context;
use anamnesis_ontology::Ontology;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use case::Case;
pub(crate) use case::is_known;
use finding::alerts;
pub use proposal::{Proposal, Proposed, proposal};
pub(crate) use readings::PREGNANCY_TESTS;

/// Answers "Can I start X?". It says what was and was not checked, and never yes or no.
pub fn can_start(chart: &Chart, ontology: &Ontology, proposal: &Proposal, context: &Context) -> Answer {
    if proposal.drugs.is_empty() && !proposal.unknown.is_empty() {
        return report::unknown(proposal);
    }
    let mut case = Case::new(chart, ontology, context);
    let drugs = case.suppose(proposal);
    let findings = if drugs.is_empty() { case.review() } else { case.check_new(&drugs) };
    report::answer(&case, proposal, &drugs, findings)
}

/// What is wrong within the current drugs, and where a note or a message disagrees with the record.
pub fn review(chart: &Chart, ontology: &Ontology, context: &Context) -> Vec<Alert> {
    alerts(&Case::new(chart, ontology, context).review())
}

/// The alerts for any answer, by what it cites: critical values, stale facts, retired codes, and whatever
/// [`review`] finds about a cited drug or allergy.
pub fn alerts_for(citations: &[Citation], chart: &Chart, ontology: &Ontology, context: &Context) -> Vec<Alert> {
    alerts_with(citations, false, chart, ontology, context)
}

/// As [`alerts_for`], with all of [`review`] if asked, from one reading of the chart.
pub(crate) fn alerts_with(
    citations: &[Citation],
    reviews_all: bool,
    chart: &Chart,
    ontology: &Ontology,
    context: &Context,
) -> Vec<Alert> {
    if citations.is_empty() && !reviews_all {
        return Vec::new();
    }
    let ids: FxHashSet<_> = citations.iter().map(|citation| citation.memory).collect();
    let facts = chart.with_ids(&ids);
    let mut findings = cited::findings(&facts, chart, ontology, context);
    let is_reviewed = |kind| matches!(kind, FactKind::Allergy | FactKind::DrugOrder | FactKind::DrugReported);
    let reviewed: FxHashSet<_> = facts.iter().filter(|fact| is_reviewed(fact.kind)).map(|fact| fact.id).collect();
    if reviews_all || !reviewed.is_empty() {
        let case = Case::new(chart, ontology, context);
        findings.extend(case.stale_drugs(|fact| reviewed.contains(&fact.id)));
        let found = case.review().into_iter();
        findings.extend(found.filter(|found| reviews_all || found.cited().any(|fact| reviewed.contains(&fact.id))));
    }
    alerts(&findings)
}

/// The alerts for the drugs that a generated text names, as if each were about to be given.
pub fn named_in(text: &str, chart: &Chart, ontology: &Ontology, context: &Context) -> Vec<Alert> {
    let named = directions::drugs_in(text, ontology.drugs.mentions(text), ontology, false);
    if named.is_empty() {
        return Vec::new();
    }
    let mut case = Case::new(chart, ontology, context);
    let drugs = named.into_iter().unique_by(|named| named.set.clone()).collect();
    let drugs = case.suppose(&Proposal { drugs, ..Proposal::default() });
    alerts(&case.check_new(&drugs))
}
