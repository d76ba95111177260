//! Conversation: memories, standing instructions, profiles and orders.

mod instructions;
mod memories;
mod orders;
mod profiles;
mod working;

use serde_json::{Value, json};

use crate::fhir::{self, INES};
use crate::harness::Client;

/// One user's conversation about Ines.
struct Talk<'a> {
    client: &'a Client,
    patient: String,
    conversation: Value,
}

impl<'a> Talk<'a> {
    fn about(client: &'a Client, records: &[Value]) -> Self {
        client.ingest(&[&[fhir::ines()], records].concat());
        Self { client, patient: client.patient(INES), conversation: Value::Null }
    }

    fn path(&self, rest: &str) -> String {
        format!("/v1/patients/{}/{rest}", self.patient)
    }

    #[track_caller]
    fn say(&mut self, message: &str) -> Value {
        let reply = self.client.call(
            "POST",
            &self.path("chat"),
            json!({"message": message, "conversation": self.conversation}),
        );
        self.conversation = reply["conversation"].clone();
        reply
    }

    /// What the message did to the memory.
    #[track_caller]
    fn operations(&mut self, message: &str) -> Vec<Value> {
        self.say(message)["remembered"].as_array().unwrap().iter().map(|one| one["operation"].clone()).collect()
    }

    #[track_caller]
    fn ask(&self, question: &str) -> Value {
        self.client.call("POST", &self.path("ask"), json!({"question": question}))
    }

    #[track_caller]
    fn get(&self, rest: &str) -> Value {
        self.client.call("GET", &self.path(rest), Value::Null)
    }
}

/// Whether the words are anywhere in the JSON, in any case.
fn has(reply: &Value, words: &str) -> bool {
    reply.to_string().to_lowercase().contains(&words.to_lowercase())
}

fn creatinine(id: &str, value: f64, day: &str) -> Value {
    let code = json!({"text": "Creatinine", "coding": [{"system": "http://loinc.org", "code": "2160-0"}]});
    fhir::with(fhir::sodium(id, 0.0, day), json!({"code": code, "valueQuantity": {"value": value, "unit": "mg/dL"}}))
}

fn restricted(resource: Value) -> Value {
    let label = json!({"system": "http://terminology.hl7.org/CodeSystem/v3-Confidentiality", "code": "R"});
    fhir::with(resource, json!({"meta": {"security": [label], "lastUpdated": "2026-02-01T00:00:00Z"}}))
}
