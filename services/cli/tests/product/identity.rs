//! One person's records never end up in another's chart, and mistakes can be undone.

use serde_json::{Value, json};

use crate::fhir::*;
use crate::harness::{Client, Product};

fn sodiums(client: &Client, patient: &str) -> Value {
    client.ask(patient, "List all sodium results")["values"].clone()
}

fn held(client: &Client) -> Vec<Value> {
    client.call("GET", "/v1/pending?state=held", Value::Null)["records"].as_array().unwrap().clone()
}

#[test]
fn ids_belong_to_their_feed_and_record_numbers_to_their_authority() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest_from("north", &[ines(), sodium("1", 131.0, "2025-01-01")]);
    let elsewhere = json!({"id": "a", "identifier": [{"system": "urn:test:south", "value": INES}]});
    client.ingest_from("south", &[with(tomas(), elsewhere), sodium("1", 149.0, "2025-01-01")]);
    let mut found: Vec<_> = client.search(INES).iter().map(|patient| sodiums(&client, patient).to_string()).collect();
    found.sort();
    assert_eq!(found, ["[131.0]", "[149.0]"]);
    assert!(product.refusal(&["ask", "--patient", INES, "last sodium"]).contains("2 patients match"));
    let row = format!("MRN,Date,Test,Result,Unit\n{INES},2025-02-01,Sodium,140,mmol/L\n");
    assert_eq!(
        client.upload("", "text/csv", &row)["held"].as_array().unwrap().len(),
        1,
        "a bare number must name one patient"
    );
}

#[test]
fn another_person_under_a_known_id_is_held_with_their_records() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        client.ingest(&[ines(), sodium("1", 131.0, "2025-01-01")]);
        let report = client.ingest(&[with(tomas(), json!({"id": "a"})), sodium("2", 149.0, "2025-02-01")]);
        assert_eq!((&report["stored"], report["held"].as_array().unwrap().len()), (&json!(0), 2));
        assert_eq!(
            client.ingest(&[sodium("3", 150.0, "2025-03-01")])["stored"],
            0,
            "the id is in doubt until a review"
        );
        assert_eq!(sodiums(&client, &client.patient(INES)), json!([131.0]));

        let case = &held(&client)[0];
        assert_eq!(case["person"], "Tomas Okafor, 1988-09-30");
        let decision = json!({"decision": "new_patient", "feed": "other"});
        client.call("POST", &format!("/v1/pending/{}/resolve", case["id"].as_str().unwrap()), decision);
        assert_eq!(sodiums(&client, &client.patient(TOMAS)), json!([149.0, 150.0]));
        assert_eq!(sodiums(&client, &client.patient(INES)), json!([131.0]));
        assert!(held(&client).is_empty());
    }
}

#[test]
fn a_reviewer_can_say_that_it_is_the_same_person() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[person("a", INES, "Unknown", "Trauma", "1900-01-01")]);
    let named = [ines(), sodium("1", 131.0, "2025-01-01")];
    client.ingest(&named);
    product.cli(&["pending", "resolve", held(&client)[0]["id"].as_str().unwrap(), "--patient", INES]);
    assert_eq!(sodiums(&client, &client.patient(INES)), json!([131.0]));
    assert_eq!(client.ingest(&named)["unchanged"], 2);
    assert!(product.cli(&["patients", "vargakis"]).contains("Ines Vargakis, born 1961-04-02"));
}

#[test]
fn a_known_record_id_moves_only_if_it_is_the_same_record() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines(), tomas(), sodium("1", 131.0, "2025-01-01"), sodium("2", 135.0, "2025-02-01")]);
    let report = client.ingest(&[of("b", sodium("1", 131.0, "2025-01-01")), of("b", sodium("2", 160.0, "2019-07-07"))]);
    assert_eq!(report["held"][0]["source"], "Observation/2");
    assert_eq!(
        (sodiums(&client, &client.patient(INES)), sodiums(&client, &client.patient(TOMAS))),
        (json!([135.0]), json!([131.0]))
    );
}

#[test]
fn an_unmerge_returns_each_record_to_whom_it_named() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        client.ingest(&[ines(), tomas(), sodium("1", 131.0, "2025-01-01"), of("b", sodium("2", 149.0, "2025-02-01"))]);
        let (kept, retired) = (client.patient(INES), client.patient(TOMAS));
        let merge = |from: &str, into: &str| {
            client.request("POST", &format!("/v1/patients/{from}/merge"), &json!({"into": into})).0
        };
        assert_eq!([merge(&kept, &kept), merge(&retired, &kept), merge(&kept, &retired)], [409, 204, 409]);
        client.ingest(&[of("b", sodium("3", 150.0, "2025-03-01"))]);
        assert_eq!(sodiums(&client, &retired), json!([131.0, 149.0, 150.0]));
        assert_eq!(client.patient(TOMAS), kept);
        product.cli(&["unmerge", TOMAS]);
        assert_eq!((sodiums(&client, &kept), sodiums(&client, &retired)), (json!([131.0]), json!([149.0, 150.0])));
    }
}

#[test]
fn a_feed_s_merge_is_not_repeated_after_an_unmerge() {
    let product = Product::new();
    let (_server, client) = product.open();
    let linked =
        [ines(), with(tomas(), json!({"link": [{"type": "replaced-by", "other": {"reference": "Patient/a"}}]}))];
    client.ingest(&linked);
    assert_eq!(client.patient(TOMAS), client.patient(INES));
    product.cli(&["unmerge", TOMAS]);
    assert_eq!(client.ingest(&linked)["stored"], 0);
    assert_ne!(client.patient(TOMAS), client.patient(INES));
}

#[test]
fn a_misfiled_note_moves_and_stays_moved() {
    let product = Product::new();
    let (_server, client) = product.open();
    let chart = [ines(), tomas(), note("n", "He reports wheezing.", "2026-02-01T09:00:00Z")];
    client.ingest(&chart);
    let wheezes = |number| client.ask(&client.patient(number), "Any wheezing?");
    let memory = wheezes(INES)["citations"][0]["memory"].as_str().unwrap().to_owned();
    product.cli(&["move", &memory, "--from", INES, "--into", TOMAS]);
    client.ingest(&chart);
    product.cli(&["reprocess"]);
    assert_eq!((&wheezes(INES)["status"], &wheezes(TOMAS)["values"]), (&json!("not_recorded"), &json!([true])));
}

#[test]
fn a_stranger_s_message_in_the_middle_of_a_file_is_held_alone() {
    let product = Product::new();
    let (_server, client) = product.open();
    let message = |(n, (who, value))| {
        format!(
            "MSH|^~\\&|LAB|EAST|MEM|EAST|20250301090000||ORU^R01|M{n}|P|2.5\rPID|1||{INES}^^^EAST^MR||{who}\r\
             OBR|1||A{n}|2951-2^Sodium^LN|||2025030{n}080000\rOBX|1|NM|2951-2^Sodium^LN||{value}|mmol/L|||||F\r"
        )
    };
    let (ines, stranger) = ("Vargakis^Ines||19610402", "Okafor^Tomas||19880930");
    let file: String = (1..).zip([(ines, 131), (stranger, 149), (ines, 133)]).map(message).collect();
    for _ in 0..2 {
        client.upload("", "x-application/hl7-v2+er7", &file);
        assert_eq!(sodiums(&client, &client.patient(INES)), json!([131.0, 133.0]));
    }
}

#[test]
fn an_id_used_again_for_another_patient_takes_nothing_from_the_first() {
    let product = Product::new();
    let (_server, client) = product.open();
    let chart = |who: Value, drug: &str, disorder: &str, updated: &str| {
        let id = who["id"].as_str().unwrap().to_owned();
        let by_reference =
            json!({"medicationCodeableConcept": null, "medicationReference": {"reference": "Medication/1"}});
        let disorder = with(problem("1", disorder), json!({"meta": {"lastUpdated": updated}}));
        let drug = json!({"resourceType": "Medication", "id": "1", "code": {"text": drug}});
        [who, drug, of(&id, with(order(&id, ""), by_reference)), of(&id, disorder)]
    };
    client.ingest(&chart(ines(), "warfarin", "Gout", "2025-01-01T00:00:00Z"));
    for _ in 0..2 {
        let report = client.ingest(&chart(tomas(), "lithium", "Asthma", "2025-06-01T00:00:00Z"));
        assert_eq!(report["held"][0]["source"], "Condition/1");
        let values = |number, question| client.ask(&client.patient(number), question)["values"].clone();
        assert_eq!(
            [INES, TOMAS].map(|number| values(number, "Current medications?")),
            [json!(["warfarin"]), json!(["lithium"])]
        );
        assert_eq!(values(INES, "Active problems?"), json!(["Gout"]));
    }
}

#[test]
fn a_record_withdrawn_from_one_chart_can_be_sent_for_another() {
    let product = Product::new();
    let (_server, client) = product.open();
    let result = sodium("1", 131.0, "2025-01-01");
    client.ingest(&[ines(), tomas(), result.clone(), with(result.clone(), json!({"status": "entered-in-error"}))]);
    client.ingest(&[of("b", result)]);
    assert_eq!([INES, TOMAS].map(|number| sodiums(&client, &client.patient(number))), [json!([]), json!([131.0])]);
}

#[test]
fn a_conversation_follows_a_merge() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[
        ines(),
        tomas(),
        of("b", sodium("1", 131.0, "2025-01-01")),
        of("b", sodium("2", 149.0, "2025-02-01")),
    ]);
    let [kept, retired] = [INES, TOMAS].map(|number| format!("/v1/patients/{}", client.patient(number)));
    let id = &client.call("POST", &format!("{retired}/chat"), json!({"message": "Last sodium?"}))["conversation"];
    product.cli(&["merge", TOMAS, "--into", INES]);
    let reply =
        client.call("POST", &format!("{kept}/chat"), json!({"message": "And the one before?", "conversation": id}));
    assert_eq!(reply["values"], json!([131.0]));
    let turns = |path: &str| {
        let listed = client.call("GET", &format!("{path}/conversations"), Value::Null);
        Vec::from_iter(
            listed["conversations"].as_array().unwrap().iter().map(|one| one["turns"].as_array().unwrap().len()),
        )
    };
    assert_eq!(turns(&kept), [2]);
    product.cli(&["unmerge", TOMAS]);
    assert_eq!((turns(&kept), turns(&retired)), (vec![0], vec![1]));
}
