//! Small FHIR resources about invented patients.

use base64::Engine;
use serde_json::{Value, json};

/// Of [`ines`], whose source id is `a`.
pub const INES: &str = "00731";
/// Of [`tomas`], whose source id is `b`.
pub const TOMAS: &str = "00958";

pub fn person(id: &str, number: &str, given: &str, family: &str, birth: &str) -> Value {
    json!({
        "resourceType": "Patient", "id": id, "birthDate": birth,
        "identifier": [{"system": "urn:test:mrn", "value": number}],
        "name": [{"given": [given], "family": family}],
    })
}

pub fn ines() -> Value {
    with(
        person("a", INES, "Ines", "Vargakis", "1961-04-02"),
        json!({"gender": "female", "telecom": [{"value": "413-555-0177"}]}),
    )
}

pub fn tomas() -> Value {
    with(person("b", TOMAS, "Tomas", "Okafor", "1988-09-30"), json!({"gender": "male"}))
}

/// Sets or replaces fields.
pub fn with(mut resource: Value, fields: Value) -> Value {
    resource.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    resource
}

/// The same resource, about the patient with this source id rather than Ines.
pub fn of(patient: &str, resource: Value) -> Value {
    with(resource, json!({"subject": {"reference": format!("Patient/{patient}")}}))
}

pub fn restricted(resource: Value) -> Value {
    let label = json!({"system": "http://terminology.hl7.org/CodeSystem/v3-Confidentiality", "code": "R"});
    with(resource, json!({"meta": {"security": [label]}}))
}

pub fn sodium(id: &str, value: f64, time: &str) -> Value {
    of(
        "a",
        json!({
            "resourceType": "Observation", "id": id, "status": "final", "effectiveDateTime": time,
            "code": {"text": "Sodium", "coding": [{"system": "http://loinc.org", "code": "2951-2"}]},
            "valueQuantity": {"value": value, "unit": "mmol/L"},
        }),
    )
}

pub fn creatinine(id: &str, value: f64, time: &str) -> Value {
    let code = json!({"text": "Creatinine", "coding": [{"system": "http://loinc.org", "code": "2160-0"}]});
    with(sodium(id, 0.0, time), json!({"code": code, "valueQuantity": {"value": value, "unit": "mg/dL"}}))
}

pub fn problem(id: &str, name: &str) -> Value {
    of(
        "a",
        json!({
            "resourceType": "Condition", "id": id, "code": {"text": name}, "onsetDateTime": "2020-02-03",
            "clinicalStatus": {"coding": [{"code": "active"}]},
        }),
    )
}

pub fn order(id: &str, drug: &str) -> Value {
    of(
        "a",
        json!({
            "resourceType": "MedicationRequest", "id": id, "status": "active", "intent": "order",
            "medicationCodeableConcept": {"text": drug}, "authoredOn": "2026-01-05",
        }),
    )
}

pub fn note(id: &str, text: &str, time: &str) -> Value {
    let attachment = json!({"contentType": "text/plain", "data": base64::prelude::BASE64_STANDARD.encode(text)});
    of(
        "a",
        json!({"resourceType": "DocumentReference", "id": id, "status": "current", "date": time, "content": [{"attachment": attachment}]}),
    )
}

pub fn bundle(resources: &[Value]) -> Value {
    json!({"resourceType": "Bundle", "type": "collection", "entry": resources.iter().map(|resource| json!({"resource": resource})).collect::<Vec<_>>()})
}
