//! Records from the formats that give them no ids: each is known by what it is about.

use anamnesis_core::{
    Concept, Content, Detail, DetailKind, Digest, Effect, Fact, FactKind, Identifier, Label, Link, Note, Person, Reach,
    Record, Reference, Role, SourceId, Standing, Version,
};
use anamnesis_ontology::measures::specimens;
use rustc_hash::FxHashMap;

use super::original::Context;
use super::{Options, absence};

pub struct Draft {
    pub source: SourceId,
    pub aliases: Vec<Reference>,
    pub version: Version,
    pub labels: Vec<Label>,
    pub content: Content,
    pub effect: Effect,
    /// A state can return, as when a held order is released: only its time tells that from a replay.
    pub can_recur: bool,
    pub claimed: Option<Person>,
}

impl Draft {
    pub fn new(source: SourceId, version: Version, content: Content) -> Self {
        let holds_state =
            matches!(&content, Content::Clinical { facts, .. } if facts.iter().any(|fact| is_state(fact.kind)));
        let can_recur = holds_state || version.standing > Standing::Final;
        let effect = Effect::default();
        Self { source, aliases: Vec::new(), version, labels: Vec::new(), content, effect, can_recur, claimed: None }
    }

    /// `key` is what its id was made from, without the patient.
    pub fn known_by(&mut self, key: &[&str]) {
        let repeat = self.source.0.split_once('-').map_or("", |(_, count)| count);
        self.effect.key = Some(Digest::of([&[self.source.kind(), repeat], key].concat().join("\0")));
    }

    pub fn reach(&mut self, reach: Reach, names: impl IntoIterator<Item = Reference>) {
        self.effect.targets.extend(names.into_iter().map(|name| (reach, name)));
    }

    /// Makes it stand beside the record of its id, of which it tells only what changed.
    pub fn amend(&mut self, is_hold: bool) {
        self.aliases.push(Reference::from(&self.source));
        self.source = anamnesis_memory::amendment_of(&self.source, is_hold);
    }

    /// Hides the records of the same chart that have one of these names.
    pub fn replace(&mut self, earlier: impl IntoIterator<Item = Reference>) {
        if let Content::Clinical { replaces, .. } = &mut self.content {
            replaces.extend(earlier);
        }
    }

    /// `text` is an input that gives this record when it is read with `options`.
    pub fn finish(self, media_type: &str, text: String, options: Options) -> Record {
        let Self { source, aliases, version, labels, mut content, effect, can_recur, claimed } = self;
        if let (Content::Clinical { facts, notes, .. }, Standing::Withdrawn) = (&mut content, version.standing) {
            (*facts, *notes) = (Vec::new(), Vec::new());
        }
        let said = (&content, &aliases, &labels, version.standing, version.updated.filter(|_| can_recur));
        let fingerprint = Digest::of(serde_json::to_vec(&said).unwrap_or_default());
        let original = Context { record: Some(source.clone()), urn: None, options, claimed }.original(media_type, text);
        Record { source, aliases, version, labels, fingerprint, content, effect, original }
    }
}

/// Whether facts of this kind last and change, rather than happen once.
pub fn is_state(kind: FactKind) -> bool {
    use FactKind::*;
    matches!(kind, Problem | Allergy | DrugOrder | DrugReported | Encounter | CarePlan | Request | Device)
}

pub fn clinical(patient: &[Reference], fact: Option<Fact>, note: Option<Note>) -> Content {
    let facts = fact.and_then(absence::settle).into_iter().collect();
    Content::Clinical { patient: patient.to_vec(), facts, notes: note.into_iter().collect(), replaces: Vec::new() }
}

pub fn source_id(kind: &str, key: &[&str]) -> SourceId {
    SourceId::new(kind, &Digest::of(key.join("\0")).to_string())
}

/// A name by which a later record can replace an earlier one that has another id.
pub fn alias(kind: &str, key: &[&str]) -> Reference {
    Reference::Id(source_id(kind, key).0)
}

/// Keeps apart the records of one input that have the same key.
#[derive(Default)]
pub struct Ids(FxHashMap<SourceId, usize>);

impl Ids {
    /// Whether an earlier record had its key.
    pub fn is_repeat(source: &SourceId) -> bool {
        source.0.contains('-')
    }

    pub fn next(&mut self, kind: &str, key: &[&str]) -> SourceId {
        let source = source_id(kind, key);
        match *self.0.entry(source.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => source,
            count => SourceId(format!("{source}-{count}")),
        }
    }
}

/// The FHIR type that a citation names for a fact of this kind.
pub fn type_of(kind: FactKind) -> &'static str {
    match kind {
        FactKind::Problem => "Condition",
        FactKind::Allergy => "AllergyIntolerance",
        FactKind::Result | FactKind::Personal => "Observation",
        FactKind::Report => "DiagnosticReport",
        FactKind::DrugOrder => "MedicationRequest",
        FactKind::DrugGiven => "MedicationAdministration",
        FactKind::DrugDispensed => "MedicationDispense",
        FactKind::DrugReported => "MedicationStatement",
        FactKind::Procedure => "Procedure",
        FactKind::Vaccine => "Immunization",
        FactKind::Encounter => "Encounter",
        FactKind::CarePlan => "CarePlan",
        FactKind::Request => "ServiceRequest",
        FactKind::Device => "Device",
        FactKind::Specimen => "Specimen",
    }
}

/// What a concept is known by from one version of a record to the next.
pub fn key_of(concept: &Concept) -> &str {
    concept.codings.first().map_or(&concept.label, |coding| &coding.code)
}

/// A patient who is known only by identifiers.
pub struct Patient {
    pub source: SourceId,
    /// How other records name the patient, the best first.
    pub references: Vec<Reference>,
}

impl Patient {
    /// `None` without an identifier.
    pub fn known_by(identifiers: &[Identifier]) -> Option<Self> {
        let numbers = identifiers.iter().filter(|identifier| identifier.is_record_number);
        let best = numbers.clone().next().or(identifiers.first())?;
        let source = source_id("Patient", &[best.system.as_deref().unwrap_or_default(), &best.value]);
        let by_number = numbers.map(|number| Reference::Identifier {
            kind: "Patient".into(),
            system: number.system.clone(),
            value: number.value.clone(),
        });
        Some(Self { references: std::iter::once(Reference::from(&source)).chain(by_number).collect(), source })
    }

    pub fn draft(&self, person: Person, version: Version) -> Draft {
        let draft = Draft::new(self.source.clone(), version, Content::Patient(Box::new(person)));
        Draft { aliases: self.references[1..].to_vec(), ..draft }
    }
}

pub fn add_details(fact: &mut Fact, kind: DetailKind, values: impl IntoIterator<Item = Concept>) {
    fact.details.extend(values.into_iter().map(|value| Detail { kind, value }));
}

pub fn add_names(fact: &mut Fact, role: Role, names: impl IntoIterator<Item = String>) {
    fact.links.extend(names.into_iter().map(|name| Link::new(role, None, Some(name))));
}

/// The specimen that the source states, or else the one that its panel's name tells of, if that is not blood.
pub fn add_specimen(fact: &mut Fact, stated: Option<String>, panel: Option<Concept>) {
    let implied = panel.and_then(|panel| panel.names().find_map(specimens::named));
    let is_plain = stated.as_deref().and_then(specimens::named).is_some();
    let implied = implied.filter(|specimen| *specimen != specimens::BLOOD && !is_plain).map(String::from);
    add_names(fact, Role::Specimen, stated.into_iter().chain(implied));
}
