//! A confirmed order as a FHIR R4 Task.

use anamnesis_core::{Concept, Found};
use anamnesis_memory::Chart;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Stored;

pub(super) fn task(order: &Stored, chart: &Chart) -> Value {
    let wanted = &order.wanted;
    let number = chart.person.identifiers.iter().find(|identifier| identifier.is_record_number);
    let identifier = match number {
        Some(number) => json!({"system": number.system, "value": number.value}),
        None => json!({"system": "urn:anamnesis:patient", "value": chart.patient}),
    };
    let name = chart.person.names.first().map(ToString::to_string);
    let despite =
        order.despite.as_ref().map(|reason| json!([{"text": format!("Confirmed despite a warning: {reason}")}]));
    without_nulls(json!({
        "resourceType": "Task",
        "id": order.id,
        "identifier": [{"system": "urn:ietf:rfc:3986", "value": format!("urn:uuid:{}", order.id)}],
        "status": "requested",
        "intent": "order",
        "priority": if wanted.is_urgent { "urgent" } else { "routine" },
        "code": codeable(&wanted.what),
        "description": wanted.words,
        "for": {"type": "Patient", "identifier": identifier, "display": name},
        "authoredOn": Timestamp::now(),
        "requester": {"display": order.decided_by},
        "reasonCode": wanted.reason.as_ref().map(|reason| json!({"text": reason})),
        "restriction": wanted.due.map(|due| json!({"period": {"start": due.day(), "end": due.day()}})),
        "note": despite,
    }))
}

fn codeable(concept: &Concept) -> Value {
    let certain = concept.codings.iter().filter(|coding| coding.found != Found::Inferred);
    let codings = certain.map(|coding| json!({"system": coding.system, "code": coding.code})).collect_vec();
    json!({"text": concept.label, "coding": Some(codings).filter(|codings| !codings.is_empty())})
}

/// FHIR leaves out what is absent.
fn without_nulls(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name, without_nulls(value))).collect()
}
