//! One very long hospital chart, with no truth kept, for timing.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// Name, LOINC code, unit, and the range that values are drawn from.
const TESTS: [(&str, &str, &str, f64, f64); 8] = [
    ("Creatinine", "2160-0", "mg/dL", 0.6, 2.4),
    ("Glucose", "2345-7", "mg/dL", 70.0, 260.0),
    ("Heart rate", "8867-4", "/min", 50.0, 130.0),
    ("Hemoglobin", "718-7", "g/dL", 8.0, 16.0),
    ("Platelets", "777-3", "10*3/uL", 90.0, 420.0),
    ("Potassium", "2823-3", "mmol/L", 3.1, 5.6),
    ("Respiratory rate", "9279-1", "/min", 10.0, 28.0),
    ("Sodium", "2951-2", "mmol/L", 128.0, 148.0),
];
const DRUGS: [&str; 6] = ["atorvastatin", "furosemide", "heparin", "insulin glargine", "metoprolol", "vancomycin"];
const RECORDS_PER_STAY: usize = 500;

/// A patient with the source id `id` and `facts` records from 2015 to 2025, as FHIR NDJSON.
pub fn chart(id: &str, facts: usize, seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let patient = json!({"resourceType": "Patient", "id": id, "name": [{"family": "Generated"}], "gender": "female", "birthDate": "1950-06-01"});
    let records = (0..facts).map(|n| {
        let mut record = record(&mut random, n, &format!("{id}-{}", n - n % RECORDS_PER_STAY));
        record["id"] = format!("{id}-{n}").into();
        record["subject"] = json!({"reference": format!("Patient/{id}")});
        record
    });
    std::iter::once(patient).chain(records).map(|resource| format!("{resource}\n")).collect()
}

fn record(random: &mut StdRng, n: usize, stay: &str) -> Value {
    let month = n / RECORDS_PER_STAY % 132;
    let at = |day: usize, minute: usize| {
        format!("{}-{:02}-{day:02}T{:02}:{:02}:00Z", 2015 + month / 12, 1 + month % 12, minute / 60, minute % 60)
    };
    let (time, encounter) = (
        at(random.random_range(2..12), random.random_range(0..1440)),
        json!({"reference": format!("Encounter/{stay}")}),
    );
    if n.is_multiple_of(RECORDS_PER_STAY) {
        json!({"resourceType": "Encounter", "status": "finished", "class": {"code": "IMP"}, "period": {"start": at(1, 0), "end": at(13, 0)}})
    } else if n.is_multiple_of(5) {
        json!({
            "resourceType": "MedicationRequest", "intent": "order", "authoredOn": time, "encounter": encounter,
            "status": if random.random_ratio(1, 2000) { "active" } else { "completed" },
            "medicationCodeableConcept": {"text": DRUGS[random.random_range(0..DRUGS.len())]},
        })
    } else {
        let (name, code, unit, low, high) = TESTS[random.random_range(0..TESTS.len())];
        json!({
            "resourceType": "Observation", "status": "final", "effectiveDateTime": time, "encounter": encounter,
            "code": {"text": name, "coding": [{"system": "http://loinc.org", "code": code}]},
            "valueQuantity": {"value": (random.random_range(low..high) * 10.0).round() / 10.0, "unit": unit},
        })
    }
}
