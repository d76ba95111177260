//! Standard codes for a chart's concepts, and what the codes say about them.

use anamnesis_core::{Coding, Concept, FactKind, Found, system};
use itertools::Itertools;

use super::link::Wanted;
use super::pack::Id;
use super::release::Class;
use super::{Terms, icd};

impl Terms {
    /// Adds ICD-10-CM and SNOMED CT codes to a problem, and a SNOMED CT code to a procedure, where it has none.
    /// Sent codes decide before names do. Other kinds of fact are left as they are.
    pub fn code(&self, concept: &mut Concept, kind: FactKind) {
        let (wanted, systems) = match kind {
            FactKind::Problem => (Wanted::Problem, [system::ICD10CM, system::SNOMED].as_slice()),
            FactKind::Procedure => (Wanted::Procedure, [system::SNOMED].as_slice()),
            _ => return,
        };
        let add = |concept: &mut Concept, codings: Vec<Coding>| {
            for coding in codings.into_iter().filter(|coding| systems.contains(&coding.system.as_str())) {
                if concept.codes(&coding.system).next().is_none() && self.agrees(concept, &coding) {
                    concept.codings.push(coding);
                }
            }
        };
        let mapped = |concept: &Concept, system| {
            concept.codings.iter().filter_map(|sent| self.map_coding(sent, system)).collect_vec()
        };
        let is_coded = |concept: &Concept| systems.iter().all(|system| concept.codes(system).next().is_some());
        let is_classified = concept.codings.iter().any(|sent| icd::diagnosis_system(&sent.system).is_some());
        // A local code may reach ICD-10-CM only through SNOMED CT. An ICD code says less than its label, so waits for it.
        if !is_classified {
            add(concept, mapped(concept, system::SNOMED));
        }
        add(concept, mapped(concept, system::ICD10CM));
        if is_coded(concept) {
            return;
        }
        let linked = concept.names().unique().flat_map(|name| self.link_as(name, wanted));
        let (inferred, named): (Vec<_>, Vec<_>) = linked.partition(|coding| coding.found == Found::Inferred);
        add(concept, named);
        if is_classified {
            add(concept, mapped(concept, system::SNOMED));
        }
        add(concept, inferred);
    }

    /// A SNOMED CT code found by name is dropped when it belongs to another chapter than the ICD-10-CM code at hand.
    fn agrees(&self, concept: &Concept, coding: &Coding) -> bool {
        let implied = (coding.found == Found::Inferred).then(|| self.map_coding(coding, system::ICD10CM)).flatten();
        let known = concept.codes(system::ICD10CM).next();
        implied.zip(known).is_none_or(|(implied, known)| icd::chapter(&implied.code) == icd::chapter(known))
    }

    /// The code of `target` that a table gives for a coding, or the standard form of one sent in a local dress.
    pub(super) fn map_coding(&self, coding: &Coding, target: &str) -> Option<Coding> {
        let (system, code) = self.standard(&coding.system, &coding.code)?;
        if system == target {
            let display = self.resolve(system, &code).map(|id| self.pack().entry(id).title.to_owned())?;
            return Some(Coding { system: system.into(), code, display: Some(display), found: Found::Mapped });
        }
        let id = self.resolve(system, &code)?;
        let targets = self.pack().entry(id).maps.into_iter().map(|id| self.pack().entry(id));
        let mut targets =
            targets.filter(|entry| self.pack().system(entry) == target).map(|entry| entry.code).peekable();
        let mapped = match (system, target) {
            // The targets of an ICD-9-CM code are alternatives: only what they share is known.
            (system::ICD9CM, system::ICD10CM) => {
                let first = targets.next()?;
                let others = targets.collect_vec();
                let shared = icd::lineage(first).find(|above| others.iter().all(|code| code.starts_with(above)))?;
                self.resolve(target, shared)?
            }
            (system::ICD10CM, system::SNOMED) if targets.peek().is_none() => {
                // A concept that is true of a category is true of the codes within it.
                let entries = icd::lineage(&code).filter_map(|code| self.pack().find(system, code));
                entries.filter_map(|id| self.pack().entry(id).twin).next()?
            }
            _ => self.mapped(id, target)?,
        };
        Some(self.coding(mapped, Found::Mapped))
    }

    /// Sites send ICD codes without their dots and under URIs of their own.
    pub(super) fn standard<'a>(&self, system: &'a str, code: &str) -> Option<(&'a str, String)> {
        match icd::diagnosis_system(system) {
            Some(standard) if standard == system || self.pack().find(system, code).is_none() => {
                Some((standard, icd::dotted(standard, code)?))
            }
            _ => Some((system, code.trim().to_owned())),
        }
    }

    /// A code's entry. That of an ICD code may be the nearest above it: seventh characters have no entries.
    pub(super) fn resolve(&self, system: &str, code: &str) -> Option<Id> {
        match system {
            system::ICD10CM | system::ICD9CM => icd::lineage(code).find_map(|code| self.pack().find(system, code)),
            _ => self.pack().find(system, code),
        }
    }

    pub(super) fn mapped(&self, id: Id, target: &str) -> Option<Id> {
        let pack = self.pack();
        let entry = pack.entry(id);
        let is_target = |&id: &Id| pack.system(&pack.entry(id)) == target;
        let own = entry.maps.iter().copied().chain(entry.twin).find(is_target).map(|id| self.lowest(id));
        own.or_else(|| {
            // "Asthma, uncomplicated" says no more than its category does.
            let parent = *entry.parents.first().filter(|&&parent| pack.entry(parent).unspecified == Some(id))?;
            pack.entry(parent).twin.filter(is_target)
        })
    }

    /// Whether a problem is an illness, an injury or a symptom, rather than a circumstance such as employment.
    /// One that nothing is known of counts, since leaving it out of a summary is the worse mistake.
    pub fn is_disorder(&self, concept: &Concept) -> bool {
        let pack = self.pack();
        let concept = self.coded(concept, FactKind::Problem);
        let by_code = concept.codes(system::SNOMED).find_map(|code| pack.find(system::SNOMED, code));
        let tagged = concept.names().find_map(|name| Class::split_tag(name).1);
        let class = tagged.or(by_code.map(|id| pack.entry(id).class));
        let is_illness = concept.codes(system::ICD10CM).next().map(icd::is_illness);
        class == Some(Class::Disorder) || is_illness.unwrap_or(class.is_none_or(|class| class == Class::Other))
    }

    /// The concept as ingest would have coded it.
    pub(super) fn coded<'a>(&self, concept: &'a Concept, kind: FactKind) -> std::borrow::Cow<'a, Concept> {
        let mut concept = std::borrow::Cow::Borrowed(concept);
        if concept.codings.iter().all(|coding| coding.found == Found::Sent) {
            self.code(concept.to_mut(), kind);
        }
        concept
    }

    /// Whether the publisher has withdrawn the code. One that is merely unknown here is not called retired.
    pub fn is_retired(&self, coding: &Coding) -> bool {
        let id = self.standard(&coding.system, &coding.code).and_then(|(system, code)| self.pack().find(system, &code));
        id.is_some_and(|id| self.pack().entry(id).retired)
    }
}
