//! What a newly told fact does to the chart. It goes by the fact's key, never by likeness, and only ever retires what
//! was itself told in conversation.

use anamnesis_core::{Assertion, Fact, FactKind, Label, Memory, Origin, Status, system};
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::{Secrets, topics};
use anamnesis_ontology::{Ontology, prose};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::told::teller;
use crate::ask::Consultation;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Create,
    Update,
    Reinforce,
    Delete,
}

/// What becomes of the earlier fact's own record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    /// Readers of the chart take the later of the two.
    Outdated,
    /// It was true until now.
    Ended,
    /// It was a mistake.
    Struck,
}

pub(super) struct Change<'a> {
    pub operation: Operation,
    pub reason: &'static str,
    pub earlier: Option<(&'a Memory<Fact>, Fate)>,
}

impl<'a> Change<'a> {
    pub const NEW: Self = Self { operation: Operation::Create, reason: "nothing was known of it", earlier: None };

    fn to(earlier: &'a Memory<Fact>, fate: Fate, operation: Operation, reason: &'static str) -> Option<Self> {
        Some(Self { operation, reason, earlier: Some((earlier, fate)) })
    }
}

/// `None` where the same person has said the same already.
pub(super) fn change<'a>(consultation: &'a Consultation, fact: &Fact, is_correction: bool) -> Option<Change<'a>> {
    let (chart, ontology) = (&*consultation.chart, &consultation.platform.ontology);
    let is_own =
        |earlier: &Memory<Fact>| teller(chart, earlier.id.record) == Some(&consultation.permit.caller().subject);
    let is_personal = fact.kind == FactKind::Personal;
    let earlier = if is_personal {
        PersonalFacts::of(chart, &consultation.context).current.into_iter().rfind(|old| prose::replaces(fact, old))
    } else {
        let told = chart.facts.iter().filter(|old| matches!(old.origin, Origin::Chat { .. }));
        told.filter(|old| has_same_key(fact, old, ontology)).max_by_key(|old| old.recorded)
    };
    let Some(earlier) = earlier else { return Some(against_the_record(consultation, fact)) };

    let day = |fact: &Fact| fact.documented.map(|time| time.day());
    let is_repeat = says_the_same(fact, earlier);
    if is_repeat && !is_own(earlier) {
        return Change::to(earlier, Fate::Outdated, Operation::Reinforce, "another person says the same");
    }
    if is_repeat && (is_personal || day(fact) == day(earlier)) {
        return None;
    }
    let is_denial = fact.assertion == Assertion::Absent && earlier.assertion != Assertion::Absent;
    let (operation, reason) = if is_denial {
        (Operation::Delete, "it was denied")
    } else {
        (Operation::Update, "a later word on the same thing")
    };
    match fact.kind {
        FactKind::Personal => Change::to(earlier, Fate::Outdated, operation, reason),
        // "Actually, she stopped it" does not unsay that she took it, nor a new weight an old one.
        _ if is_correction
            && is_own(earlier)
            && day(fact) == day(earlier)
            && (is_denial || is_ongoing(fact) == is_ongoing(earlier)) =>
        {
            Change::to(earlier, Fate::Struck, operation, "it was corrected")
        }
        FactKind::Problem | FactKind::Allergy if is_ongoing(earlier) && is_over(fact) => {
            Change::to(earlier, Fate::Ended, operation, reason)
        }
        _ if is_standing(fact) => Change::to(earlier, Fate::Outdated, operation, reason),
        _ => Some(Change { reason: "another event of its kind", ..Change::NEW }),
    }
}

/// Those of the chart's facts that the sentence speaks of. What is said of a restricted drug or problem is restricted too.
pub(crate) fn inherited_labels(consultation: &Consultation, text: &str, facts: &[Fact]) -> Vec<Label> {
    let (mut secrets, mut labels) = (Secrets::default(), Vec::new());
    for old in consultation.chart.facts.iter().filter(|old| !old.labels.is_empty()) {
        secrets.add(old, &old.labels);
        if facts.iter().any(|new| has_same_key(new, old, &consultation.platform.ontology)) {
            labels.extend(old.labels.clone());
        }
    }
    let topics = topics(&consultation.platform.ontology, text);
    labels.into_iter().chain(secrets.labels_of(text, facts, &topics)).unique().collect()
}

fn against_the_record<'a>(consultation: &'a Consultation, fact: &Fact) -> Change<'a> {
    let ontology = &consultation.platform.ontology;
    let mut recorded = consultation.chart.facts.iter().filter(|_| is_standing(fact));
    match recorded.rfind(|old| has_same_key(fact, old, ontology)) {
        None => Change::NEW,
        Some(old) if is_ongoing(old) != is_ongoing(fact) => {
            Change { reason: "the record says otherwise, and both stand", ..Change::NEW }
        }
        Some(_) if fact.dosage.is_some() => Change { reason: "it stands beside the record", ..Change::NEW },
        Some(_) => Change { operation: Operation::Reinforce, reason: "the record says the same", earlier: None },
    }
}

fn is_standing(fact: &Fact) -> bool {
    matches!(fact.kind, FactKind::Problem | FactKind::Allergy | FactKind::DrugReported)
}

fn is_ongoing(fact: &Fact) -> bool {
    fact.assertion == Assertion::Present && matches!(fact.status, Status::Active | Status::Unknown)
}

fn is_over(fact: &Fact) -> bool {
    fact.assertion == Assertion::Absent || fact.status == Status::Resolved
}

fn has_same_key(new: &Fact, old: &Fact, ontology: &Ontology) -> bool {
    let is_same_kind = new.kind == old.kind || (new.kind, old.kind) == (FactKind::DrugReported, FactKind::DrugOrder);
    let is_same_thing = || {
        if new.kind.is_drug() || new.kind == FactKind::Allergy {
            let ingredients = ontology.drugs.identify(&new.concept);
            return !ingredients.is_empty() && ingredients == ontology.drugs.identify(&old.concept);
        }
        let is_shared = |system| {
            new.concept.codes(system).next().is_some_and(|code| old.concept.codes(system).next() == Some(code))
        };
        is_shared(system::SNOMED) || is_shared(system::LOINC)
    };
    is_same_kind
        && (&new.subject, new.side) == (&old.subject, old.side)
        && (new.concept.label.eq_ignore_ascii_case(&old.concept.label) || is_same_thing())
}

fn says_the_same(new: &Fact, old: &Fact) -> bool {
    let gist = |fact: &Fact| {
        let value = fact.value.as_ref().map(|value| value.to_string().to_lowercase());
        (fact.assertion, fact.status, value, [fact.time, fact.end].map(|time| time.map(|time| time.day())))
    };
    gist(new) == gist(old)
        && new.components.iter().map(|part| &part.value).eq(old.components.iter().map(|part| &part.value))
        && (new.dosage == old.dosage)
        && new.details.iter().all(|detail| old.details.contains(detail))
}
