use std::io::Write;

use anamnesis_core::{Assertion, DetailKind, Role, Standing, Status, Subject, system};
use base64::Engine;
use serde_json::Value;

use super::*;

fn about(kind: &str, mut fields: Value) -> Value {
    (fields["resourceType"], fields["subject"]) = (kind.into(), json!({"reference": "Patient/p"}));
    fields
}

fn bundle(resources: &[Value]) -> String {
    let entries: Vec<_> = resources.iter().map(|resource| json!({"resource": resource})).collect();
    json!({"resourceType": "Bundle", "entry": entries}).to_string()
}

fn result(mut fields: Value) -> Value {
    fields["code"] = json!({"text": "Ferritin"});
    about("Observation", fields)
}

pub fn sample() -> String {
    let order = json!({"resourceType": "MedicationRequest", "status": "active", "subject": {"reference": "urn:uuid:1"},
        "contained": [{"resourceType": "Medication", "id": "m", "code": {"text": "Digoxin"}}],
        "medicationReference": {"reference": "#m"}, "authoredOn": "2020-02",
        "requester": {"reference": "Practitioner?identifier=urn:staff%7C9"},
        "encounter": {"reference": "https://a.example/fhir/Encounter/e/_history/3"},
        "dosageInstruction": [{"timing": {"repeat": {"frequency": 1, "period": 12, "periodUnit": "h"}},
            "doseAndRate": [{"doseQuantity": {"value": 0.125, "unit": "mg"}}]}]});
    let patient = json!({"resourceType": "Patient", "id": "p", "meta": {"security": [{"code": "R"}]},
        "name": [{"use": "old", "family": "Aberdale"}, {"family": "Thistlewood", "given": ["Ines"]}],
        "identifier": [{"system": "urn:clinic", "value": "007"}, {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "1"}],
        "link": [{"type": "replaces", "other": {"reference": "Patient/old"}}]});
    json!({"resourceType": "Bundle", "entry": [
        {"fullUrl": "urn:uuid:2", "resource": order},
        {"fullUrl": "urn:uuid:1", "resource": patient},
        {"resource": {"resourceType": "Claim", "id": 5, "modifierExtension": [{}]}},
        {"request": {"method": "DELETE", "url": "Observation/gone"}},
    ]})
    .to_string()
}

#[test]
fn a_bundle_gives_its_patient_first_and_resolves_every_kind_of_reference() {
    let outcome = accepted("b.json", sample());
    assert_eq!(outcome.person().names[0].to_string(), "Ines Thistlewood");
    assert_eq!(outcome.person().identifiers.iter().map(|id| id.is_record_number).collect::<Vec<_>>(), [true, false]);
    assert_eq!(outcome.records[0].labels[0].0, "R");
    assert_eq!(
        json!(outcome.record("PatientLink").content),
        json!({"merge": {"retired": ["Patient/old"], "survivor": ["Patient/p"]}})
    );
    assert!(matches!(outcome.record("Observation").content, Content::Deletion));
    assert_eq!(outcome.skipped, ["Claim"]);

    assert_eq!(json!(outcome.record("MedicationRequest").content)["clinical"]["patient"], json!(["Patient/p"]));
    let order = outcome.fact("Digoxin");
    let target = |role| json!(order.links(role).next().unwrap().target);
    assert_eq!(target(Role::Encounter), "Encounter/e");
    assert_eq!(target(Role::Requester), json!({"kind": "Practitioner", "system": "urn:staff", "value": "9"}));
    assert_eq!(order.time.unwrap().to_string(), "2020-02");
    assert_eq!(order.dosage.as_ref().unwrap().times_per_day, Some(2.0));
}

#[test]
fn identity_does_not_depend_on_layout_or_on_urns() {
    let identity = |text: String| {
        let order = accepted("b.json", text).record("MedicationRequest").clone();
        (order.source.0, order.fingerprint.to_string())
    };
    let relaid = serde_json::to_string_pretty(&sample().parse::<Value>().unwrap()).unwrap();
    assert_eq!(identity(relaid.replace("urn:uuid:", "urn:uuid:a").replace("0.125", "0.1250")), identity(sample()));
    assert_ne!(identity(sample().replace(r#""id":"p""#, r#""id":"q""#)).0, identity(sample()).0);
}

#[test]
fn the_same_id_on_another_server_is_another_patient() {
    let mut elsewhere = result(json!({}));
    elsewhere["subject"]["reference"] = "https://b.example/Patient/p".into();
    let patient = json!({"fullUrl": "https://a.example/Patient/p", "resource": {"resourceType": "Patient", "id": "p"}});
    let text = json!({"resourceType": "Bundle", "entry": [patient, {"resource": elsewhere}]}).to_string();
    let content = json!(accepted("b.json", text).records[1].content);
    assert_eq!(content["clinical"]["patient"], json!(["https://b.example/Patient/p"]));
}

#[test]
fn values_keep_their_form_and_an_absent_one_is_never_zero() {
    let outcome = accepted(
        "b.json",
        bundle(&[
            result(json!({"valueQuantity": {"value": 5, "comparator": "<", "unit": "ng/mL"}})),
            result(json!({"valueRange": {"low": {"value": 2}, "high": {"value": 4}}})),
            result(json!({"valueRatio": {"numerator": {"value": 1}, "denominator": {"value": 64}}})),
            result(json!({"valueQuantity": {"value": 0}, "dataAbsentReason": {"text": "clotted"}})),
            result(json!({"valueQuantity": {"value": 9}, "status": "cancelled"})),
            result(json!({"valueQuantity": {"value": 8}, "status": "entered-in-error"})),
        ]),
    );
    assert_eq!(outcome.values(), ["<5 ng/mL", "2-4", "1:64"]);
    assert_eq!(outcome.records[5].version.standing, Standing::Withdrawn);
}

#[test]
fn what_is_denied_or_forbidden_is_not_asserted() {
    let state = |code| json!({"coding": [{"code": code}]});
    let codings = json!([{"system": "urn:local", "code": "G"}, {"system": "urn:oid:2.16.840.1.113883.6.96", "code": "90560007", "display": "Gout"}]);
    let outcome = accepted(
        "b.json",
        bundle(&[
            about("Condition", json!({"code": {"coding": codings}, "verificationStatus": state("refuted")})),
            about("AllergyIntolerance", json!({"code": {"text": "N.K.D.A."}})),
            about("AllergyIntolerance", json!({"code": state("1631000175102")})),
            about(
                "MedicationRequest",
                json!({"medicationCodeableConcept": {"text": "Aspirin"}, "status": "active", "doNotPerform": true}),
            ),
            about(
                "Immunization",
                json!({"vaccineCode": {"text": "MMR"}, "status": "not-done", "statusReason": {"text": "refused"}}),
            ),
            about(
                "FamilyMemberHistory",
                json!({"relationship": state("NMTH"), "condition": [{"code": {"text": "Glaucoma"}}]}),
            ),
        ]),
    );
    assert_eq!(outcome.facts().len(), 5);
    assert_eq!(outcome.fact("Gout").assertion, Assertion::Absent);
    assert_eq!(outcome.fact("Gout").concept.codes(system::SNOMED).next(), Some("90560007"));
    assert_eq!(outcome.fact("N.K.D.A.").assertion, Assertion::Absent);
    assert_eq!(outcome.fact("Aspirin").status, Status::Prohibited);
    assert_eq!(outcome.fact("MMR").status, Status::NotDone);
    assert_eq!(outcome.fact("MMR").details(DetailKind::StatusReason).next().unwrap().label, "refused");
    assert!(outcome.fact("Glaucoma").subject == Subject::Relative("mother".into()));
}

#[test]
fn a_reports_contained_results_are_facts_of_its_time() {
    let inside = result(json!({"id": "r", "valueInteger": 7}));
    let fields = json!({"code": {"text": "Iron studies"}, "effectiveDateTime": "2021-06-01", "contained": [inside],
        "result": [{"reference": "#r"}, {"reference": "#r"}]});
    let outcome = accepted("r.json", about("DiagnosticReport", fields).to_string());
    assert_eq!(outcome.values(), ["7"]);
    assert_eq!(outcome.fact("Ferritin").time.unwrap().to_string(), "2021-06-01");
}

#[test]
fn a_drug_may_be_named_by_an_identifier_or_its_ingredients() {
    let named = |mut fields: Value| {
        fields["resourceType"] = "Medication".into();
        json!(accepted("m.json", fields.to_string()).records[0].content)["directory"]["concept"]["label"].clone()
    };
    let identifiers =
        json!([{"system": "urn:drug-code", "value": "X1"}, {"system": "urn:drug-name", "value": "Senna"}]);
    assert_eq!(named(json!({"code": {"coding": [{"code": "123"}]}, "identifier": identifiers})), "Senna");
    let part = |name| json!({"itemCodeableConcept": {"text": name}});
    assert_eq!(named(json!({"ingredient": [part("Codeine"), part("Guaifenesin")]})), "Codeine / Guaifenesin");
}

#[test]
fn notes_are_read_from_data_and_binaries_and_never_from_urls() {
    let data = base64::engine::general_purpose::STANDARD.encode("<p>No rash.</p>");
    let document = |attachment| {
        about("DocumentReference", json!({"status": "superseded", "content": [{"attachment": attachment}]}))
    };
    let message = json!({"sender": {"display": "Ines"}, "payload": [{"contentString": "Look"}, {"contentAttachment": {"title": "a heron"}}]});
    let outcome = accepted(
        "b.json",
        bundle(&[
            document(json!({"contentType": "text/html", "data": data})),
            document(json!({"url": "Binary/b"})),
            json!({"resourceType": "Binary", "id": "b", "contentType": "text/html", "data": data}),
            document(json!({"url": "https://a.example/note"})),
            about("Communication", message),
        ]),
    );
    let texts: Vec<_> = outcome.notes().iter().map(|note| note.text.as_str()).collect();
    assert_eq!(texts, ["No rash.", "No rash.", "Look\n[attached: a heron]"]);
    assert_eq!(
        outcome.unread,
        ["b.json entry 4: DocumentReference.content[0].attachment: it is given by URL, and nothing is fetched"]
    );
}

#[test]
fn a_bad_line_is_named_without_its_values_and_the_rest_is_kept() {
    let lines = [
        result(json!({"effectiveDateTime": "Thistlewood"})).to_string(),
        String::new(),
        "{\"resourceType\": \"Thistlewood".into(),
        result(json!({"component": [{"modifierExtension": [{"url": "urn:not"}]}]})).to_string(),
        result(json!({"valueQuantity": {"value": "Thistlewood"}})).to_string(),
        json!({"exportId": "x", "eventId": "kickoff"}).to_string(),
        result(json!({"valueInteger": 3})).to_string(),
    ];
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(lines.join("\r\n").as_bytes()).unwrap();
    let outcome = read_with("o.ndjson.gz", zipped.finish().unwrap(), &Options::default());
    assert_eq!(outcome.values(), ["3"]);
    let places = [
        "1: Observation.effectiveDateTime",
        "3: not valid JSON",
        "4: Observation.component[0].modifierExtension[0]",
        "5: Observation.valueQuantity.value",
    ];
    assert_eq!(outcome.rejected.len(), places.len());
    for (rejection, place) in outcome.rejected.iter().zip(places) {
        assert!(
            rejection.starts_with(&format!("o.ndjson.gz line {place}")) && !rejection.contains("Thistle"),
            "{rejection}"
        );
    }
}

#[test]
fn what_cannot_be_parsed_gives_nothing() {
    assert!(refusal("b.json", &sample()[..400]).starts_with("b.json: not valid JSON"));
    assert!(refusal("b.json", "[".repeat(100_000)).contains("JSON object"));
    assert!(refusal("b.json", "").contains("it is empty"));
    assert!(refusal("b.ndjson", "a,b\n1,2\n").starts_with("b.ndjson line 1"));
    assert!(refusal("b.bin", "\0\0").contains("not a format"));
    let deep = format!(r#"{{"resourceType":"Patient","a":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    assert!(try_read("p.json", deep, &Options::default()).unwrap().rejected[0].contains("nested deeper"));
}

#[test]
fn a_label_reaches_the_record_wherever_it_is_put() {
    let meta = json!({"security": [{"code": "R"}]});
    let patient = json!({"resourceType": "Patient", "id": "p"});
    let ferritin = result(json!({"id": "o"}));
    let plain = bundle(&[patient.clone(), ferritin.clone()]);
    let mut labelled: Value = plain.parse().unwrap();
    labelled["meta"] = meta.clone();
    let nested =
        json!({"resourceType": "Bundle", "meta": meta, "entry": [{"resource": plain.parse::<Value>().unwrap()}]});
    let document = bundle(&[json!({"resourceType": "Composition", "confidentiality": "R"}), patient, ferritin]);
    let unlabelled = accepted("b.json", plain).record("Observation").fingerprint;
    for text in [labelled.to_string(), nested.to_string(), document] {
        let outcome = accepted("b.json", text);
        assert_eq!(outcome.labels(), ["Patient", "Observation R"]);
        assert!(outcome.record("Observation").fingerprint != unlabelled);
    }
    let parts = bundle(&[
        about("DocumentReference", json!({"securityLabel": [{"coding": [{"code": "V"}]}]})),
        about("DocumentReference", json!({"content": [{"attachment": {"url": "Binary/b"}}]})),
        json!({"resourceType": "Binary", "id": "b", "meta": meta, "contentType": "text/plain", "data": "SGk="}),
        result(json!({"contained": [{"resourceType": "Specimen", "id": "s", "meta": meta}]})),
    ]);
    assert_eq!(accepted("b.json", parts).labels(), ["DocumentReference V", "DocumentReference R", "Observation R"]);
}

#[test]
fn a_result_with_another_focus_is_not_the_patients() {
    for (focus, whose) in [
        (json!({"reference": "BodyStructure/b", "display": "Fetus A"}), Subject::Other("fetus".into())),
        (json!({"reference": "RelatedPerson/r"}), Subject::Other("someone else".into())),
        (json!({"reference": "Patient/q"}), Subject::Other("someone else".into())),
        (json!({"reference": "Patient/p"}), Subject::Patient),
        (json!({"reference": "Condition/c"}), Subject::Patient),
    ] {
        assert!(accepted("b.json", bundle(&[result(json!({"focus": [focus]}))])).fact("Ferritin").subject == whose);
    }
}

#[test]
fn a_patient_on_another_server_than_the_bundles_keeps_the_full_url() {
    for (server, name) in [("a", "Patient/p"), ("b", "https://b.example/Patient/p")] {
        let mut sent = result(json!({"id": "o"}));
        sent["subject"]["reference"] = format!("https://{server}.example/Patient/p").into();
        let entry = json!({"fullUrl": "https://a.example/Observation/o", "resource": sent});
        let outcome = accepted("b.json", json!({"resourceType": "Bundle", "entry": [entry]}).to_string());
        assert_eq!(json!(outcome.records[0].content)["clinical"]["patient"], json!([name]));
    }
}

#[test]
fn the_time_of_writing_does_not_stand_in_for_a_clinical_time() {
    let gout = |field: &str, onset: Value| {
        let fields = json!({"code": {"text": "Gout"}, "recordedDate": "2020-01-01", field: onset});
        let fact = accepted("b.json", bundle(&[about("Condition", fields)])).fact("Gout").clone();
        fact.time.or(fact.documented).map(|time| time.to_string())
    };
    assert_eq!(gout("onsetAge", json!({"value": 40, "unit": "years"})), None);
    assert_eq!(gout("onsetString", json!("childhood")), None);
    assert_eq!(gout("onsetString", json!("1998")).unwrap(), "1998");
    for (written, time) in [("2024-05-01", "2022-03-12"), ("2022-03-11", "2022-03-11")] {
        let note = json!({"date": written, "context": {"period": {"start": "2022-03-10", "end": "2022-03-12"}},
            "content": [{"attachment": {"data": "SGk="}}]});
        let outcome = accepted("b.json", bundle(&[about("DocumentReference", note)]));
        assert_eq!(outcome.notes()[0].time.unwrap().to_string(), time);
    }
}

#[test]
fn a_bare_class_is_named_and_a_picture_is_no_value() {
    let picture = json!({"contentType": "image/png", "data": "SGk="});
    let resources = [
        about("Encounter", json!({"class": {"system": systems::ACT_CODE, "code": "EMER"}})),
        about("Media", json!({"content": picture})),
        result(json!({"valueAttachment": picture})),
    ];
    let outcome = accepted("b.json", bundle(&resources));
    assert_eq!(outcome.fact("emergency").details(DetailKind::Class).next().unwrap().label, "emergency");
    assert!(outcome.values().is_empty() && outcome.skipped == ["Media"]);
}
