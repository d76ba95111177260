//! Which topics a fact belongs to. Sources rarely say "this is an ICU stay" outright, so it is read from what they send.

use anamnesis_core::{Concept, DetailKind, Fact, FactKind, Role, Subject, Value};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::measures::Kind;

use super::{Topic, markers, words};
use crate::Chart;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Topics(u32);

impl Topics {
    pub fn of(topics: &[Topic]) -> Self {
        topics.iter().fold(Self::default(), |all, &topic| all.with(topic, true))
    }

    pub fn has(self, topic: Topic) -> bool {
        self.0 >> topic as u32 & 1 == 1
    }

    pub fn with(self, topic: Topic, holds: bool) -> Self {
        Self(self.0 | u32::from(holds) << topic as u32)
    }
}

impl Topic {
    pub fn is_drug(self) -> bool {
        matches!(self, Self::Drug | Self::Prescription | Self::Administration | Self::Dispense | Self::ReportedDrug)
    }

    pub fn is_visit(self) -> bool {
        use Topic::*;
        matches!(self, Visit | Admission | EmergencyVisit | IcuStay | OutpatientVisit | Unit)
    }

    /// Whether its records have a value.
    pub fn is_measured(self) -> bool {
        use Topic::*;
        matches!(self, Result | Lab | Vital | Output | Intake | Microbiology | Susceptibility)
    }
}

/// What a result's name and category say. It is the same for every result that shares them.
pub(super) fn of_result(concept: &Concept, category: Option<&Concept>, ontology: &Ontology) -> Topics {
    let filed_as = |marker| category.is_some_and(|category| markers::in_text(marker, &category.label));
    let says = |marker| filed_as(marker) || markers::in_text(marker, &concept.label);
    let kind = ontology.measures.identify(concept).map(|measure| measure.kind());
    let in_micro_list = concept.codings.iter().any(|coding| markers::in_text("microbiology", &coding.system));
    let is_micro = says("microbiology") || in_micro_list;
    let is_vital = filed_as("vital") || kind == Some(Kind::Vital);
    let is_output = says("output") && !says("not output");
    Topics::of(&[Topic::Result])
        .with(Topic::Microbiology, is_micro)
        .with(Topic::Lab, !is_micro && !is_output && (filed_as("laboratory") || kind == Some(Kind::Lab)))
        .with(Topic::Vital, is_vital && !is_output)
        .with(Topic::Output, is_output)
        .with(Topic::Intake, filed_as("intake") && !is_output)
}

fn is_rated(fact: &Fact) -> bool {
    ["flag intermediate", "flag resistant", "flag susceptible"].iter().any(|flag| markers::flags(flag, fact))
}

/// A drug that is rated susceptible or resistant, whether or not it is linked to its organism.
pub(super) fn is_susceptibility(fact: &Fact, ontology: &Ontology) -> bool {
    is_rated(fact)
        && !ontology.drugs.identify(&fact.concept).is_empty()
        && ontology.measures.identify(&fact.concept).is_none()
}

/// An organism hangs below a microbiology test, and a susceptibility below an organism.
pub(super) fn below(parent: Topics, fact: &Fact) -> Option<Topics> {
    if parent.has(Topic::Organism) {
        Some(Topics::of(&[Topic::Susceptibility]))
    } else if !parent.has(Topic::Microbiology) {
        None
    } else if is_rated(fact) {
        Some(Topics::of(&[Topic::Susceptibility]))
    } else {
        let is_test =
            fact.links(Role::Specimen).next().is_some() || markers::in_text("microbiology", &fact.concept.label);
        (!is_test).then(|| Topics::default().with(Topic::Organism, !markers::is("no organism", &fact.concept)))
    }
}

pub(super) fn of_encounter(chart: &Chart, at: usize) -> Topics {
    let fact = &chart.facts[at];
    let class_is = |marker| fact.details(DetailKind::Class).any(|class| markers::is(marker, class));
    let has = |kind| fact.details(kind).next().is_some();
    let is_part = chart.linked(at, Role::PartOf).next().is_some();
    // Some sites class a stay by how it began. A service that took the patient in shows that it was an admission.
    let is_stay = class_is("class of admission") || has(DetailKind::Service) && has(DetailKind::AdmitSource);
    let places = || fact.links(Role::Place).filter_map(|place| place.name.as_deref());
    // Some sites mark a stay in intensive care by its class alone, which others give to a stay on any ward.
    let is_ward = |place: &str| markers::in_text("general ward", place) && !markers::in_text("closer care", place);
    let is_on_ward = || if places().next().is_some() { places().all(is_ward) } else { is_ward(&fact.concept.label) };
    let is_icu = markers::in_text("intensive care", &fact.concept.label)
        || is_part
            && (class_is("class of intensive care") && !is_on_ward()
                || places().any(|place| markers::in_text("intensive care", place)));
    let is_emergency =
        !is_stay && (class_is("class of emergency") || markers::in_text("emergency", &fact.concept.label));
    Topics::default()
        .with(Topic::Visit, !is_part)
        .with(Topic::Admission, is_stay && !is_part)
        .with(Topic::IcuStay, is_icu)
        .with(Topic::EmergencyVisit, is_emergency)
        .with(Topic::OutpatientVisit, !is_part && !is_stay && !is_emergency && !is_icu)
}

/// The topics that follow from a fact's kind alone.
pub(super) fn of_kind(fact: &Fact) -> Topics {
    if fact.subject != Subject::Patient {
        let is_kin = matches!(fact.subject, Subject::Relative(_));
        return Topics::default().with(Topic::FamilyHistory, is_kin && fact.kind == FactKind::Problem);
    }
    Topics::of(match fact.kind {
        FactKind::Problem => &[Topic::Problem],
        FactKind::Allergy => &[Topic::Allergy],
        FactKind::Result => &[Topic::Result],
        FactKind::Report => &[Topic::Report],
        FactKind::DrugOrder => &[Topic::Drug, Topic::Prescription],
        FactKind::DrugGiven => &[Topic::Drug, Topic::Administration],
        FactKind::DrugDispensed => &[Topic::Drug, Topic::Dispense],
        FactKind::DrugReported => &[Topic::Drug, Topic::ReportedDrug],
        FactKind::Procedure => &[Topic::Procedure],
        FactKind::Vaccine => &[Topic::Vaccine],
        FactKind::Encounter => &[Topic::Visit],
        FactKind::CarePlan => &[Topic::CarePlan],
        FactKind::Request => &[Topic::Request],
        FactKind::Device => &[Topic::Device],
        FactKind::Specimen | FactKind::Personal => &[],
    })
}

/// A problem list also holds allergies and social history.
pub(super) fn with_those_of_label(topics: Topics, concept: &Concept) -> Topics {
    if !topics.has(Topic::Problem) {
        return topics;
    }
    let key = words::key(&concept.label);
    let says = |marker| markers::in_key(marker, &key);
    topics.with(Topic::Allergy, says("allergy as a problem")).with(Topic::Social, says("social") && !says("not social"))
}

pub(super) fn is_volume(value: &Value) -> bool {
    let is_listed = |unit: &str| markers::phrases("volume").iter().any(|known| known.eq_ignore_ascii_case(unit));
    matches!(value, Value::Quantity(quantity) if is_listed(&quantity.unit))
}

pub(super) fn is_fluid(fact: &Fact) -> bool {
    fact.kind == FactKind::DrugGiven
        && fact.dosage.as_ref().and_then(|dosage| dosage.dose.as_ref()).is_some_and(is_volume)
}
