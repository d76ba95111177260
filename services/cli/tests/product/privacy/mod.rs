//! What a privacy officer asks for.

mod audit;
mod erasure;
mod exports;
mod restriction;

use serde_json::{Value, json};

use crate::fhir::with;
use crate::harness::Product;

fn restricted(resource: Value) -> Value {
    with(resource, json!({"meta": {"security": [{"code": "R"}]}}))
}

fn lines(ndjson: &str) -> Vec<Value> {
    ndjson.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Product {
    #[track_caller]
    fn printed(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.cli(arguments)).unwrap()
    }

    /// The number of the latest audit event in which this user asked a question.
    fn last_question_of(&self, user: &str) -> String {
        let log = self.cli(&["audit", "export", "--user", user]);
        log.lines().rfind(|line| line.contains(",ask,allowed")).unwrap().split(',').next().unwrap().into()
    }
}
