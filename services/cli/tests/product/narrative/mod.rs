//! Narrative answers, from the built-in generator and from a server.

mod answers;
mod checker;
pub mod mock;
mod remote;

use serde_json::{Value, json};

use crate::fhir::{self, INES, note};
use crate::harness::{Client, Product, Server};
use mock::Mock;

const WHY: &str = "Why did she miss the hearing test?";

fn chart() -> Vec<Value> {
    let admission = json!({
        "resourceType": "Encounter", "id": "e", "status": "finished", "class": {"code": "IMP"},
        "period": {"start": "2025-06-09T10:00:00Z", "end": "2025-06-15T12:00:00Z"}, "reasonCode": [{"text": "Cellulitis"}],
    });
    let allergy = json!({
        "resourceType": "AllergyIntolerance", "id": "al", "patient": {"reference": "Patient/a"}, "code": {"text": "Penicillin"},
        "recordedDate": "2019-01-01",
    });
    let warfarin =
        fhir::with(fhir::order("w", "warfarin 5 mg"), json!({"status": "stopped", "authoredOn": "2023-01-05"}));
    vec![
        fhir::ines(),
        fhir::of("a", admission),
        allergy,
        warfarin,
        note(
            "n1",
            "Ms Vargakis missed the hearing test because Dr. Oyelaran was away. She enjoys gardening.",
            "2024-03-14T09:00:00Z",
        ),
        note("n2", "Cellulitis of the left shin improved on cefazolin 2 g.", "2025-06-12T09:00:00Z"),
        note("n3", "She feels overwhelmed and tearful since the flood.", "2025-09-01T09:00:00Z"),
        note(
            "n4",
            "Cardiology advised her to walk daily. She takes warfarin 5 mg for a valve.",
            "2023-02-01T09:00:00Z",
        ),
    ]
}

/// A server whose operator offers the profile `ward`, which is the mock.
struct Clinic {
    product: Product,
    server: Server,
    client: Client,
    mock: Mock,
    patient: String,
}

impl Clinic {
    fn open() -> Self {
        let (product, mock) = (Product::new(), Mock::start());
        let server = |timeout_s: u32| json!({"url": mock.url, "recipient": "Ward Computing", "timeout_s": timeout_s});
        let profiles =
            json!({"ward": {"model": "m", "server": server(120)}, "hasty": {"model": "m", "server": server(1)}});
        let server =
            product.serve_with(&["--generator-profiles", &product.write("profiles.json", profiles.to_string())]);
        let client = server.client(&product.token("default", "tester", crate::harness::EVERY_ROLE));
        client.ingest(&chart());
        Self { patient: client.patient(INES), product, server, client, mock }
    }

    fn choosing(self, setting: Value) -> Self {
        self.client.call("PUT", "/v1/settings/generation", setting);
        self
    }

    fn path(&self, route: &str) -> String {
        format!("/v1/patients/{}/{route}", self.patient)
    }

    #[track_caller]
    fn ask(&self, question: &str) -> Value {
        self.client.call("POST", &self.path("ask"), json!({"question": question, "explain": true}))
    }

    /// The name and the data of each event.
    fn events(&self, route: &str, body: Value) -> Vec<(String, Value)> {
        let (status, reply) = self.client.send(
            "POST",
            &self.path(route),
            &[("Accept", "text/event-stream")],
            body.to_string().as_bytes(),
        );
        assert_eq!(status, 200, "{reply}");
        let events = reply.split("\n\n").filter_map(|event| event.strip_prefix("event: ")?.split_once("\ndata: "));
        events.map(|(name, data)| (name.into(), serde_json::from_str(data).unwrap())).collect()
    }
}

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}
