//! Large uploads and cohort questions.

use std::time::Duration;

use anamnesis_core::Error;
use anamnesis_memory::jobs::{self, Claim, LANES, State};
use anamnesis_store::{Action, Database, Store};
use serde_json::{Value, json};

use crate::fhir::*;
use crate::harness::{Client, Product};

fn results(client: &Client, request: Value) -> Vec<Value> {
    let job = client.ended(&client.call("POST", "/v1/jobs", request));
    assert_eq!((&job["state"], &job["done"]), (&json!("succeeded"), &job["total"]));
    client.rows(&job)
}

/// Every second patient has diabetes, and every third takes a statin.
fn chart(n: usize) -> Vec<Value> {
    let id = format!("p{n}");
    let mut records = vec![
        person(&id, &format!("N{n}"), "Pat", "Number", &format!("{}-01-01", 1930 + n)),
        of(&id, sodium(&format!("s{n}"), 100.0 + n as f64, "2025-01-01")),
    ];
    records.extend(n.is_multiple_of(2).then(|| of(&id, problem(&format!("c{n}"), "Type 2 diabetes mellitus"))));
    records.extend(n.is_multiple_of(3).then(|| of(&id, order(&format!("o{n}"), "atorvastatin 20 MG Oral Tablet"))));
    records
}

fn with_charts(count: usize) -> Product {
    let product = Product::new();
    let file = product.write("charts.json", bundle(&(0..count).flat_map(chart).collect::<Vec<_>>()).to_string());
    product.cli(&["ingest", &file]);
    product
}

#[test]
fn a_described_cohort_is_counted_and_exported_from_the_command_line() {
    let product = with_charts(70);
    let described = "diabetics under 90 with last sodium above 109 and no statin";
    let counts = product.cli(&["cohort", "run", "last sodium", "--of", described, "--as-of", "2026-06-01", "--json"]);
    let counts: Value = serde_json::from_str(&counts).unwrap();
    let expected = (10..70).filter(|n| n % 2 == 0 && n % 3 != 0).collect::<Vec<_>>();
    assert_eq!((&counts["patients"], &counts["definition"]["considered"]), (&json!(expected.len()), &json!(70)));
    assert_eq!((&counts["groups"], &counts["definition"]["as_of"]), (&json!([]), &json!("2026-06-01")));
    assert!(counts["definition"]["criteria"][0]["codes"].to_string().contains("44054006"), "{counts}");

    let listed = product.cli(&["cohort", "list"]);
    let table = product.cli(&["cohort", "results", listed.split(' ').next().unwrap(), "--format", "csv"]);
    let rows = csv::Reader::from_reader(table.as_bytes()).into_records();
    let mut found: Vec<_> = rows.map(|row| row.unwrap()[2].parse::<f64>().unwrap() as i32 - 100).collect();
    found.sort_unstable();
    assert_eq!(found, expected);
    assert!(product.refusal(&["cohort", "run", "--of", "diabetics who like jazz"]).contains("like jazz"));
}

#[test]
fn private_counts_are_released_once_and_spend_a_budget() {
    let product = with_charts(70);
    product.cli(&["tenant", "set", "private_counts", r#"{"enabled": true, "epsilon": 4, "budget": 5}"#]);
    let first = product.cli(&["cohort", "run", "--of", "diabetics", "--json"]);
    let (counts, listed) = (serde_json::from_str::<Value>(&first).unwrap(), product.cli(&["cohort", "list"]));
    assert!(counts["patients"].as_u64().unwrap().abs_diff(35) < 12 && counts["privacy"]["spent"] == 4.0, "{counts}");
    assert_eq!(counts["definition"]["criteria"][0]["codes"], json!([]));
    let job = listed.split(' ').next().unwrap();
    assert_eq!(product.cli(&["cohort", "counts", job, "--json"]), first);
    assert!(product.refusal(&["cohort", "results", job]).contains("only differentially private"));
    assert!(product.refusal(&["cohort", "run", "--of", "asthmatics"]).contains("privacy budget"));
}

#[test]
fn an_accepted_upload_is_filed_even_after_a_kill() {
    let product = Product::new();
    let upload = |client: &Client, body: &str| {
        let (status, reply) =
            client.send("POST", "/v1/uploads", &[("Content-Type", "application/fhir+json")], body.as_bytes());
        assert_eq!(status, 202);
        serde_json::from_str::<Value>(&reply).unwrap()
    };
    let (server, client) = product.open();
    let failed = client.ended(&upload(&client, "{\"resourceType\":"));
    assert!(failed["state"] == "failed" && failed["error"].as_str().unwrap().contains("the upload"), "{failed}");
    let job = upload(&client, &bundle(&[ines(), sodium("s", 134.0, "2025-01-01")]).to_string());
    drop(server);
    let (_server, client) = product.open();
    let status = client.ended(&job);
    assert_eq!(
        (&status["state"], &status["done"], &status["report"]["patients"]),
        (&json!("succeeded"), &status["total"], &json!(1))
    );
    assert_eq!(client.ask(&client.patient(INES), "last sodium")["values"], json!([134.0]));
}

#[test]
fn a_cohort_gets_the_answers_that_each_patient_gets_alone() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        client.ingest(&(0..70).flat_map(chart).collect::<Vec<_>>());
        let rows = results(&client, json!({"question": "last sodium"}));
        assert_eq!(rows.len(), 70);
        rows.iter().for_each(|row| {
            assert_eq!(row["values"], client.ask(row["patient"].as_str().unwrap(), "last sodium")["values"])
        });

        let criteria = json!({"all": [{"question": "Does the patient have diabetes?"}, {"not": {"question": "Ever on a statin?"}}]});
        let rows = results(&client, json!({"question": "last sodium", "where": criteria}));
        let mut chosen: Vec<_> = rows.iter().map(|row| row["values"][0].as_f64().unwrap() as usize - 100).collect();
        chosen.sort_unstable();
        assert_eq!(chosen, (0..70).filter(|n| n % 2 == 0 && n % 3 != 0).collect::<Vec<_>>());
    }
}

#[test]
fn results_name_nobody_and_are_their_submitter_s_alone() {
    let product = Product::new();
    let (server, client) = product.open();
    client.ingest(&[ines(), note("n", "Ines Vargakis reports wheezing.", "2026-02-01T09:00:00Z")]);
    let rows = json!(results(&client, json!({"question": "Summarise this patient"}))).to_string();
    assert!(!rows.contains("Vargakis") && !rows.contains("1961") && rows.contains("answered"), "{rows}");
    let job = client.ended(&client.call("POST", "/v1/jobs", json!({"question": "Any wheezing?"})));
    client.ingest(&[with(note("n", "", "2026-02-01T09:00:00Z"), json!({"status": "entered-in-error"}))]);
    let row = client.call("GET", &format!("/v1/jobs/{}/results", job["id"].as_str().unwrap()), Value::Null);
    assert!(row["status"] == "not_recorded" && row["error"].is_null(), "{row}");
    let other = server.client(&product.token("default", "someone-else", "researcher"));
    assert_eq!(other.request("GET", &format!("/v1/jobs/{}/results", job["id"].as_str().unwrap()), &Value::Null).0, 404);
}

#[test]
fn knowing_a_name_or_number_does_not_single_out_a_row() {
    let product = Product::new();
    let (_server, client) = product.open();
    let twin = |id: &str, number: &str, given: &str, family: &str, daughter: &str| {
        let text = format!("{given} {family} gave up rowing. Her daughter {daughter} reports that she has a cough.");
        let letter = json!({"code": {"text": format!("Letter about {given} {family}")}, "valueQuantity": null, "valueString": number});
        [
            person(id, number, given, family, "1961-04-02"),
            of(id, sodium(&format!("s{id}"), 139.0, "2025-01-01")),
            of(id, with(sodium(&format!("l{id}"), 0.0, "2025-01-02"), letter)),
            of(id, note(&format!("n{id}"), &text, "2025-02-01T09:00:00Z")),
            of(id, note(&format!("m{id}"), "Sleeping well.", "2025-03-01T09:00:00Z")),
        ]
    };
    client.ingest(
        &[twin("a", "7730051", "Ines", "Vargakis", "Ottilie"), twin("b", "8841962", "Noor", "Quillfeather", "Marisol")]
            .concat(),
    );
    let shown = |row: &Value| {
        let text = json!([row["status"], row["values"], row["text"], row["understood"], row["error"]]).to_string();
        // Each patient has placeholders of their own. Where one is repeated must not differ either.
        let tags = Vec::from_iter(
            text.match_indices('_').filter_map(|(at, _)| text.get(at..at + 7)).filter(|tag| tag.ends_with(']')),
        );
        tags.iter().enumerate().fold(text.clone(), |text, (at, tag)| text.replace(tag, &at.to_string()))
    };
    let questions = [
        "What was Vargakis's last sodium?",
        "last sodium of vargakis",
        "last sodium for 7730051",
        "Ines Vargakis",
        "ottilie",
        "Last letter about Ines Vargakis?",
        "What is her name?",
    ];
    let plan =
        json!({"query": {"select": {"topic": "result", "names": ["Letter about Ines Vargakis"]}, "reduce": "exists"}});
    let asked = questions.map(|question| json!({"question": question}));
    let criteria = [json!({"where": {"question": "Does Vargakis have a cough?"}}), json!({"plan": plan})];
    for request in asked.into_iter().chain(criteria) {
        let rows = results(&client, request.clone());
        assert_eq!(shown(&rows[0]), shown(&rows[1]), "{request}");
    }
    let letters = json!(results(&client, json!({"plan": {"query": {"select": {"topic": "result"}}}}))).to_string();
    assert!(
        letters.contains("Letter about") && !letters.contains("Vargakis") && !letters.contains("7730051"),
        "{letters}"
    );
}

#[test]
fn a_later_restriction_leaves_no_mark_in_earlier_results() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[0, 1, 2, 4].into_iter().flat_map(chart).collect::<Vec<_>>());
    let diabetic = "Does the patient have diabetes?";
    let requests = [json!({"question": "last sodium", "where": {"question": diabetic}}), json!({"question": diabetic})];
    let jobs = requests.clone().map(|request| client.ended(&client.call("POST", "/v1/jobs", request)));
    client.ingest(&[restricted(chart(0).remove(2)), restricted(chart(2).remove(0))]);
    let later = jobs.map(|job| client.rows(&job));
    assert_eq!(json!([later[0].len(), later[0][0]["values"], later[1].len()]), json!([1, [104.0], 3]));
    assert_eq!(later, requests.map(|request| results(&client, request)));
}

#[test]
fn a_cohort_is_found_by_what_its_notes_tell() {
    let product = Product::new();
    let (_server, client) = product.open();
    let told = ["She fell at home last week.", "No falls at home.", "Her mother fell at home.", "Sleeping well."];
    for (n, text) in told.into_iter().enumerate() {
        client.ingest(
            &[chart(n), vec![of(&format!("p{n}"), note(&format!("n{n}"), text, "2025-02-01T09:00:00Z"))]].concat(),
        );
    }
    let rows = results(&client, json!({"where": {"describe": "patients whose notes mention falls at home"}}));
    assert!(rows.len() == 1 && rows[0]["text"].as_str().unwrap().contains(told[0]), "{rows:?}");
}

#[test]
fn generated_answers_never_cross_between_the_patients_of_a_batch() {
    let product = Product::new();
    let (_server, client) = product.open();
    let markers =
        ["hiccups", "dizziness", "nausea", "itching", "cramps", "insomnia", "tinnitus", "heartburn", "tremor"];
    let plant = |(n, marker)| {
        let text = format!("She gave up swimming because of {marker}.");
        client.ingest(
            &[chart(n), vec![of(&format!("p{n}"), note(&format!("n{n}"), &text, "2025-02-01T09:00:00Z"))]].concat(),
        );
        (client.patient(&format!("N{n}")), marker)
    };
    let mut planted: Vec<_> = markers.into_iter().enumerate().map(plant).collect();
    let question = "Why did she give up swimming?";
    for _ in 0..2 {
        let patients: Vec<_> = planted.iter().map(|(patient, _)| patient).collect();
        let rows = results(&client, json!({"question": question, "patients": patients, "now": "2026-03-01T12:00:00Z"}));
        for (row, (patient, own)) in rows.iter().zip(&planted) {
            let text = row["text"].as_str().unwrap();
            assert_eq!(markers.iter().filter(|marker| text.contains(**marker)).collect::<Vec<_>>(), [own]);
            assert_eq!(row["text"], client.ask(patient, question)["text"]);
        }
        assert!(rows.len() == markers.len() && rows.iter().any(|row| row["generator"].is_string()));
        planted.rotate_left(4);
    }
}

#[test]
fn only_attempts_without_progress_count_against_a_job() {
    let product = with_charts(3);
    product.cli(&["cohort", "run", "last sodium", "--detach"]);
    let store = Store::open(&Database::Sqlite(product.path("data")), &product.path("keys/root.key")).unwrap();
    // A lease of no length is that of a worker that is killed at once.
    let take = || jobs::claim(&store, LANES[0], Duration::ZERO).unwrap().unwrap();
    let fifth = || {
        let [.., last] = [(); 5].map(|()| take());
        last.check_attempts().map(|()| last).unwrap()
    };
    let advance = |mut claim: Claim, done| {
        let permit = store.permit(&claim.job.caller, Action::Cohort).unwrap();
        store.write(&permit, |transaction| claim.job.advance(transaction, done)).unwrap();
        claim
    };
    advance(fifth(), 1);
    let outage = advance(fifth(), 2).settle(&store, Err(Error::unavailable("a model is away")), |_, _| Ok(()));
    assert_eq!(outage, Ok(State::Queued));
    product.execute("UPDATE queue SET free_from = 0");
    fifth();
    assert!(take().check_attempts().is_err());
}

#[test]
fn the_unborn_and_the_dead_are_left_out_and_the_unknown_are_shown() {
    let product = Product::new();
    let (_server, client) = product.open();
    let status = json!({
        "resourceType": "Observation", "id": "t", "status": "final", "effectiveDateTime": "2024-01-01",
        "code": {"text": "Tobacco smoking status"}, "valueCodeableConcept": {"text": "Never smoked tobacco"},
    });
    client.ingest(&[
        ines(),
        with(tomas(), json!({"deceasedDateTime": "2026-03-01"})),
        json!({"resourceType": "Patient", "id": "c", "identifier": [{"system": "urn:test:mrn", "value": "00102"}]}),
        order("hers", "Metformin"),
        of("b", order("his", "Metformin")),
        of("a", status),
    ]);
    let ids = [INES, TOMAS, "00102"].map(|number| client.patient(number));
    for (description, as_of, expected) in [
        ("living patients", "1980-01-01", "in out in"),
        ("patients not over 50", "2026-06-01", "out in unknown"),
        ("women", "2026-06-01", "in out unknown"),
        ("never smokers", "2026-06-01", "in unknown unknown"),
        ("smokers", "2026-06-01", "out out out"),
        ("patients on metformin", "2026-06-01", "in out out"),
        ("patients on metformin", "2026-02-01", "in in out"),
        ("patients on metformin who died in the past year", "2026-06-01", "out in out"),
        ("patients who died in 2026", "2026-02-01", "out out out"),
        ("patients born before 1970", "2026-06-01", "in out unknown"),
    ] {
        let rows = results(&client, json!({"where": {"describe": description}, "as_of": as_of}));
        let place = |id: &String| match rows.iter().find(|row| row["patient"] == *id) {
            Some(row) if row["error"].is_string() => "unknown",
            Some(_) => "in",
            None => "out",
        };
        assert_eq!(ids.each_ref().map(place).join(" "), expected, "{description}, as of {as_of}");
    }
}
