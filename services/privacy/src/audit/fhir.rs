//! Audit events as FHIR R4 AuditEvent resources, after the patterns of IHE's Basic Audit Log Patterns.

use anamnesis_store::Action;
use anamnesis_store::audit::Event;
use serde_json::{Value, json};

use super::word;

const DICOM: &str = "http://dicom.nema.org/resources/ontology/DCM";
const SOURCE: &str = "110153";
const DESTINATION: &str = "110152";
const EXPORT: &str = "110106";
const AUTHENTICATION: &str = "110114";

fn hl7(system: &str, code: &str) -> Value {
    json!({"system": format!("http://terminology.hl7.org/CodeSystem/{system}"), "code": code})
}

fn dicom(code: &str) -> Value {
    json!({"system": DICOM, "code": code})
}

fn system(role: &str, name: &str) -> Value {
    json!({
        "type": {"coding": [dicom(role)]},
        "who": {"display": name},
        "requestor": false,
        "network": {"address": name, "type": "1"},
    })
}

fn entity(what: Value, kind: &str, role: &str) -> Value {
    json!({"what": what, "type": hl7("audit-entity-type", kind), "role": hl7("object-role", role)})
}

/// FHIR's action code and RESTful interaction.
fn interaction(action: Action) -> (&'static str, &'static str) {
    use Action::*;
    match action {
        Search => ("E", "search"),
        Ask | Recall | ReadChart | Chat | Cohort | ReadAudit | ReadAnswer | Disclose | ExportPatient
        | ExportResearch => ("R", "read"),
        Ingest | Flag | Remember | Instruct | Order | CreateTenant | IssueToken => ("C", "create"),
        Merge | Unmerge | MoveRecord | Reprocess | Configure | Safeguard | Revoke | RotateKeys => ("U", "update"),
        Forget | Erase | EraseTenant => ("D", "delete"),
        _ => ("E", "operation"),
    }
}

pub fn audit_event(tenant: &str, event: &Event) -> Value {
    let (action, interaction) = interaction(event.action);
    let kind = match event.action {
        _ if event.is_disclosure => dicom(EXPORT),
        Action::Authenticate => dicom(AUTHENTICATION),
        _ => hl7("audit-event-type", "rest"),
    };
    let (client, server) = if action == "R" { (DESTINATION, SOURCE) } else { (SOURCE, DESTINATION) };

    let user = json!({
        "type": {"coding": [hl7("v3-ParticipationType", if matches!(action, "R" | "E") { "IRCP" } else { "AUT" })]},
        "who": {"identifier": {"value": event.subject}},
        "requestor": true,
    });

    let patient = event.patient.map(|id| entity(json!({"reference": format!("Patient/{id}")}), "1", "1"));
    let records = event
        .records
        .iter()
        .map(|id| entity(json!({"identifier": {"system": "urn:anamnesis:record", "value": id}}), "2", "4"));
    let concerning = event.concerning.as_ref().map(|what| entity(json!({"display": what}), "2", "13"));
    let entities: Vec<_> = patient.into_iter().chain(records).chain(concerning).collect();
    let mut resource = json!({
        "resourceType": "AuditEvent",
        "id": event.sequence.to_string(),
        "type": kind,
        "subtype": [
            {"system": "http://hl7.org/fhir/restful-interaction", "code": interaction},
            {"system": "urn:anamnesis:action", "code": event.action},
        ],
        "action": action,
        "recorded": event.time,
        "outcome": if event.refused.is_some() { "4" } else { "0" },
        "outcomeDesc": event.refused.as_ref().map(word),
        "purposeOfEvent": event.purpose.as_ref().map(|purpose| [json!({"coding": [hl7("v3-ActReason", purpose)]})]),
        "agent": [system(client, &event.client), system(server, "anamnesis"), user],
        "source": {"site": tenant, "observer": {"display": "anamnesis"}, "type": [hl7("security-source-type", "4")]},
        "entity": (!entities.is_empty()).then_some(entities),
    });
    // FHIR has no nulls.
    resource.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    resource
}
