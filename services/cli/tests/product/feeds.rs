//! What structured records mean: their specimens, courses, doses and changes.

use serde_json::{Value, json};

use crate::fhir::{self, INES, with};
use crate::harness::{Client, Product};

pub const HL7: &str = "x-application/hl7-v2+er7";

fn message(kind: &str, sent: &str, segments: &[&str]) -> String {
    let header =
        format!("MSH|^~\\&|APP|EAST|||{sent}||{kind}|M{sent}|P|2.5.1\rPID|1||77^^^EAST^MR||Quill^Mara||19900203|F");
    format!("{header}\r{}\r", segments.join("\r"))
}

/// Each case is a question, its cut if any, and its values.
#[track_caller]
pub fn assert_values(client: &Client, number: &str, cases: &[(&str, Option<&str>, Value)]) {
    let path = format!("/v1/patients/{}/ask", client.patient(number));
    let wrong = cases.iter().filter_map(|(question, as_of, values)| {
        let answer =
            client.call("POST", &path, json!({"question": question, "as_of": as_of, "now": "2026-03-01T12:00"}));
        (answer["values"] != *values || answer["status"] == "unsupported")
            .then(|| format!("{question} {as_of:?}: {answer}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn a_value_from_another_specimen_is_no_blood_value() {
    let product = Product::new();
    let (_server, client) = product.open();
    let results = [
        "OBR|1||A1|C^Chemistry^L|||202602010700",
        "OBX|1|NM|1^Potassium^L||4.1|mmol/L|||||F",
        "OBR|2||A2|S^Spot chemistry^L|||202602010800",
        "OBX|1|NM|2^Potassium^L||38|mmol/L|||||F",
        "SPM|1|||UR",
        "OBR|3||A3|F^CSF cell count^L|||202602010900",
        "OBX|1|NM|3^WBC^L||900|/uL|||||F",
        "OBR|4||A4|W^Wound culture^L|||202602011000",
        "OBX|1|CE|4^Organism^L|1|^Proteus mirabilis||||||F",
        "OBX|2|CE|4^Organism^L|2|^Serratia marcescens||||||F",
        "OBX|3|ST|5^Gentamicin^L|1|>=16|ug/mL||R|||F",
        "OBX|4|ST|5^Gentamicin^L|2|<=1|ug/mL||S|||F",
    ];
    client.upload("", HL7, &message("ORU^R01", "202602011200", &results));
    let cases = [
        ("last potassium", None, json!([4.1])),
        ("last urine potassium", None, json!([38.0])),
        ("last WBC", None, json!([])),
        ("Did any culture grow Serratia marcescens?", None, json!([true])),
        ("Was the Proteus mirabilis resistant to gentamicin?", None, json!([true])),
        ("Was the Serratia marcescens resistant to gentamicin?", None, json!([false])),
    ];
    assert_values(&client, "77", &cases);

    let uncoded = |id, value, time, fields| {
        with(with(fhir::sodium(id, value, time), json!({"code": {"text": "Sodium"}})), fields)
    };
    let report = json!({"resourceType": "DiagnosticReport", "id": "r", "code": {"text": "Pleural fluid studies"}, "result": [{"reference": "Observation/3"}]});
    client.ingest(&[
        fhir::ines(),
        uncoded("1", 141.0, "2026-01-01", json!({"specimen": {"display": "Plasma"}})),
        uncoded("2", 20.0, "2026-01-02", json!({"specimen": {"reference": "Specimen/s"}})),
        uncoded("3", 120.0, "2026-01-03", json!({})),
        fhir::of("a", json!({"resourceType": "Specimen", "id": "s", "type": {"text": "Urine specimen"}})),
        fhir::of("a", report),
    ]);
    let rows =
        ["90,mg/dL,Serum", "31,mg/dL,Spinal fluid"].map(|row| format!("{INES},2026-01-04 08:00,Glucose,{row}\n"));
    client.upload("", "text/csv", &format!("MRN,Date,Test,Result,Unit,Specimen type\n{}", rows.concat()));
    let cases = [
        ("last sodium", None, json!([141.0])),
        ("last urine sodium", None, json!([20.0])),
        ("lowest glucose", None, json!([90.0])),
        ("last CSF glucose", None, json!([31.0])),
    ];
    assert_values(&client, INES, &cases);
}

#[test]
fn the_past_keeps_its_own_dose_and_status() {
    let order = |control: &str, number: u8, day: &str, drug: &str| {
        message("RDE^O11", day, &[&format!("ORC|{control}|R{number}|||||||{day}"), drug])
    };
    let mut messages = [
        order("NW", 1, "20250110", "RXE|^QD|^Topiramate|50||mg"),
        order("XO", 1, "20250610", "RXE|^QD|^Topiramate|100||mg"),
        order("NW", 2, "20250110", "RXE|^QD|^Digoxin|125||mcg"),
        order("HD", 2, "20250610", ""),
        order("RL", 2, "20250910", ""),
        order("NW", 3, "20250110", "RXE|^QD|^Ramipril|5||mg"),
        order("HD", 3, "20250610", "RXE|^QD|^Ramipril|5||mg"),
    ];
    for _ in ["in order", "backwards"] {
        let product = Product::new();
        let (_server, client) = product.open();
        messages.iter().for_each(|message| _ = client.upload("", HL7, message));
        let (march, july) = (Some("2025-03-01"), Some("2025-07-01"));
        let cases = [
            ("current medications", july, json!(["Topiramate"])),
            ("current dose of topiramate", march, json!([50.0])),
            ("current dose of topiramate", None, json!([100.0])),
            ("What dose of topiramate was she on in March 2025?", None, json!([50.0])),
            ("When was topiramate started?", None, json!(["2025-01-10"])),
            ("Which medications were stopped?", None, json!(["Ramipril"])),
            ("Is she on digoxin?", None, json!([true])),
            ("Is she on ramipril?", None, json!([false])),
        ];
        assert_values(&client, "77", &cases);
        let taken = ["topiramate", "digoxin", "ramipril"].map(|drug| format!("Is she on {drug}?"));
        assert_values(&client, "77", &taken.each_ref().map(|question| (question.as_str(), march, json!([true]))));
        messages.reverse();
    }
}

#[test]
fn an_order_is_read_for_its_course_its_dose_and_what_is_known_of_its_hold() {
    let product = Product::new();
    let (_server, client) = product.open();
    let directed =
        |drug: &str, sig: &str| with(fhir::order(&drug[..5], drug), json!({"dosageInstruction": [{"text": sig}]}));
    let supplied = |drug, days: u8| {
        let supply = json!({"expectedSupplyDuration": {"value": days, "code": "d"}, "numberOfRepeatsAllowed": 0});
        with(directed(drug, "3 tablets daily"), json!({"dispenseRequest": supply}))
    };
    let held = json!({"status": "on-hold", "statusReason": {"text": "hematuria"}, "meta": {"lastUpdated": "2026-02-10T09:00:00Z"}});
    let hip = json!({"resourceType": "Procedure", "id": "p", "status": "completed", "code": {"text": "Total hip replacement"},
        "bodySite": [{"text": "Structure of left hip"}], "performedDateTime": "2021-04-05"});
    client.ingest(&[
        fhir::ines(),
        json!({"resourceType": "Practitioner", "id": "d", "name": [{"prefix": ["Dr."], "given": ["Oona"], "family": "Brandt"}]}),
        with(directed("Doxycycline", "100 mg BID for 10 days"), json!({"requester": {"reference": "Practitioner/d", "display": "Dr. Oona Brandt"}})),
        directed("Apixaban", "10 mg BID for 7 days; 5 mg BID"),
        directed("Amlodipine", "5 mg daily for 30 days"),
        supplied("Dexamethasone 2 mg", 4),
        supplied("Sertraline 25 mg", 30),
        with(fhir::order("h", "Clopidogrel"), held),
        fhir::of("a", hip),
    ]);
    let cases = [
        ("current medications", None, json!(["Amlodipine", "Apixaban", "Sertraline 25 mg"])),
        ("Is she on doxycycline?", Some("2026-01-12"), json!([true])),
        ("Who prescribed doxycycline?", None, json!(["Dr. Oona Brandt"])),
        ("amlodipine dose", None, json!([5.0])),
        ("sertraline dose", None, json!([75.0])),
        ("Is she on clopidogrel?", Some("2026-01-20"), json!([])),
        ("Why was clopidogrel held?", Some("2026-01-20"), json!([])),
        ("Is she on clopidogrel?", Some("2026-02-20"), json!([false])),
        ("When was her left hip replacement?", None, json!(["2021-04-05"])),
        ("When was her right hip replacement?", None, json!([])),
    ];
    assert_values(&client, INES, &cases);
    let path = format!("/v1/patients/{}/ask", client.patient(INES));
    for question in ["Is she on clopidogrel?", "current medications", "Can I start clopidogrel?"] {
        let answer = client.call("POST", &path, json!({"question": question, "as_of": "2026-01-20"})).to_string();
        assert!(!answer.contains("hematuria") && !answer.contains("on hold"), "{answer}");
    }
}

#[test]
fn scores_and_the_summary_heed_a_later_note() {
    let product = Product::new();
    let (_server, client) = product.open();
    let result = |id, test, value: f64, unit| {
        with(
            fhir::sodium(id, 0.0, "2025-06-01"),
            json!({"code": {"text": test}, "valueQuantity": {"value": value, "unit": unit}}),
        )
    };
    let note = fhir::note("n", "Labs: Cr 4.1, plt 31", "2026-02-20T10:00:00Z");
    client.ingest(&[fhir::ines(), result("1", "Creatinine", 70.0, "umol/L"), result("2", "INR", 2.2, "1"), note]);
    let patient = client.patient(INES);
    assert!(client.ask(&patient, "eGFR?")["values"][0].as_f64().unwrap() < 15.0);
    for (question, expected) in [
        ("eGFR?", "By the last structured results"),
        ("Can I start metformin?", "lactic acidosis"),
        ("Summarise this patient", "31, low"),
        ("Summarise this patient", "to 20 February 2026"),
        ("last creatinine", "usual range 53-115 umol/L"),
        ("last INR", "2.2, high"),
    ] {
        let answer = client.ask(&patient, question);
        assert!(answer["text"].as_str().unwrap().contains(expected), "{answer}");
    }
}
