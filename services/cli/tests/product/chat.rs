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
