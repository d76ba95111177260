//! A generated chart as FHIR R4 resources.

use anamnesis_core::{SourceId, system};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::tables::Taken;
use super::{Admission, Allergy, Drug, GeneratedChart, Measurement, Note, Problem, Visit};

const TERMINOLOGY: &str = "http://terminology.hl7.org/CodeSystem";

impl GeneratedChart {
    /// The patient first, and a correction after what it corrects.
    pub fn ndjson(&self) -> String {
        let truth = &self.truth;
        let is_corrected = |result: &Measurement| truth.corrections.iter().any(|one| one.wrong.source == result.source);
        let withdrawn = truth.corrections.iter().filter(|correction| correction.is_withdrawn);
        let records = (truth.visits.iter().map(|visit| self.visit(visit)))
            .chain(truth.admissions.iter().map(admission))
            .chain(truth.problems.iter().map(problem))
            .chain(truth.drugs.iter().flat_map(orders))
            .chain(truth.allergies.iter().filter(|allergy| allergy.is_listed()).map(allergy))
            .chain(truth.corrections.iter().map(|correction| result(&correction.wrong, "final")))
            .chain(truth.results.iter().map(|one| result(one, if is_corrected(one) { "corrected" } else { "final" })))
            .chain(withdrawn.map(|correction| result(&correction.wrong, "entered-in-error")))
            .chain(truth.notes.iter().map(|note| self.note(note)));
        let lines = records.map(|(source, mut resource)| {
            let kind = source.kind();
            (resource["resourceType"], resource["id"]) = (kind.into(), source.0[kind.len() + 1..].into());
            resource[if kind == "AllergyIntolerance" { "patient" } else { "subject" }] =
                json!({"reference": format!("Patient/{}", self.id)});
            resource
        });
        std::iter::once(self.patient()).chain(lines).map(|resource| format!("{resource}\n")).collect()
    }

    fn patient(&self) -> Value {
        let person = &self.person;
        json!({
            "resourceType": "Patient", "id": self.id,
            "identifier": [{"system": "urn:example:generated", "value": person.record_number}],
            "name": [{"given": [person.given], "family": person.family}],
            "gender": if person.is_female { "female" } else { "male" },
            "birthDate": person.birth,
            "telecom": [{"system": "phone", "value": person.phone}],
            "address": [{"line": [person.address], "city": person.town}],
        })
    }

    fn doctor(&self) -> Value {
        json!({"display": format!("Dr. {}", self.person.doctor)})
    }

    fn visit<'a>(&self, visit: &'a Visit) -> (&'a SourceId, Value) {
        let resource = json!({
            "status": "finished", "class": {"system": format!("{TERMINOLOGY}/v3-ActCode"), "code": "AMB"},
            "type": [{"text": "Office visit"}], "participant": [{"individual": self.doctor()}],
            "period": {"start": at(visit.date, 9), "end": at(visit.date, 11)},
        });
        (&visit.source, resource)
    }

    fn note<'a>(&self, note: &'a Note) -> (&'a SourceId, Value) {
        let resource = json!({
            "status": "current", "type": {"text": note.title}, "date": at(note.date, 11), "author": [self.doctor()],
            "context": {"encounter": [{"reference": note.encounter}]},
            "content": [{"attachment": {"contentType": "text/plain", "data": BASE64_STANDARD.encode(&note.text)}}],
        });
        (&note.source, resource)
    }
}

fn at(date: Date, hour: u8) -> String {
    format!("{date}T{hour:02}:00:00Z")
}

fn coded(label: &str, system: &str, code: &str) -> Value {
    json!({"text": label, "coding": [{"system": system, "code": code}]})
}

fn term(table: &str, code: &str) -> Value {
    json!({"coding": [{"system": format!("{TERMINOLOGY}/{table}"), "code": code}]})
}

fn admission(stay: &Admission) -> (&SourceId, Value) {
    let resource = json!({
        "status": "finished", "class": {"system": format!("{TERMINOLOGY}/v3-ActCode"), "code": "IMP"},
        "type": [{"text": "Hospital admission"}], "reasonCode": [{"text": stay.diagnosis}],
        "period": {"start": at(stay.start, 12), "end": at(stay.end, 12)},
    });
    (&stay.source, resource)
}

fn problem(problem: &Problem) -> (&SourceId, Value) {
    let resource = json!({
        "code": coded(problem.disease.label, system::SNOMED, problem.disease.snomed),
        "clinicalStatus": term("condition-clinical", "active"), "onsetDateTime": problem.onset,
    });
    (&problem.source, resource)
}

fn orders(drug: &Drug) -> impl Iterator<Item = (&SourceId, Value)> {
    let ends = drug.orders.iter().skip(1).map(|next| Some(next.start)).chain([drug.stopped]);
    drug.orders.iter().zip(ends).map(|(order, end)| {
        let mut resource = json!({
            "status": if end.is_some() { "stopped" } else { "active" }, "intent": "order", "authoredOn": order.start,
            "medicationCodeableConcept": {"text": drug.medicine.name}, "reasonCode": [{"text": drug.indication}],
            "dosageInstruction": [{
                "text": format!("{} mg {}", order.milligrams, drug.medicine.frequency), "route": {"text": "oral"},
                "timing": {"code": {"text": drug.medicine.frequency}},
                "doseAndRate": [{"doseQuantity": {"value": order.milligrams, "unit": "mg"}}],
            }],
        });
        if let Some(end) = end {
            resource["dosageInstruction"][0]["timing"]["repeat"] = json!({"boundsPeriod": {"end": end}});
        }
        (&order.source, resource)
    })
}

fn allergy(allergy: &Allergy) -> (&SourceId, Value) {
    let resource = json!({
        "code": {"text": allergy.allergen.name}, "clinicalStatus": term("allergyintolerance-clinical", "active"),
        "recordedDate": allergy.date, "reaction": [{"manifestation": [{"text": allergy.reaction}]}],
    });
    (&allergy.source, resource)
}

fn result<'a>(result: &'a Measurement, status: &str) -> (&'a SourceId, Value) {
    let measure = result.measure;
    let quantity = |value: f64| json!({"value": value, "unit": measure.unit});
    let category = if measure.taken == Taken::EveryVisit { "vital-signs" } else { "laboratory" };
    let sent = if status == "final" { result.date } else { result.date + 1.day() };
    let mut resource = json!({
        "meta": {"lastUpdated": at(sent, 12)}, "status": status, "category": [term("observation-category", category)],
        "code": coded(measure.label, system::LOINC, measure.loinc),
        "effectiveDateTime": at(result.date, 10), "encounter": {"reference": result.visit},
    });
    if let Some(diastolic) = result.diastolic {
        resource["component"] = json!([
            {"code": coded("Systolic blood pressure", system::LOINC, "8480-6"), "valueQuantity": quantity(result.value)},
            {"code": coded("Diastolic blood pressure", system::LOINC, "8462-4"), "valueQuantity": quantity(diastolic)},
        ]);
    } else {
        resource["valueQuantity"] = quantity(result.value);
        if let Some((low, high)) = measure.usual {
            resource["referenceRange"] = json!([{"low": quantity(low), "high": quantity(high)}]);
        }
    }
    (&result.source, resource)
}
