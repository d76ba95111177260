//! From a file to a cited answer, on each database.

use std::io::{Read, Write};

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::fhir::*;
use crate::harness::{EVERY_ROLE, Product, to_ndjson};

const LAST_SODIUM: &str = "What was the last sodium?";

#[test]
fn a_bundle_gives_a_cited_answer_and_a_repeat_stores_nothing() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        let claim = json!({"resourceType": "Claim", "id": "c"});
        let chart =
            [sodium("new", 131.0, "2025-06-01T08:00:00Z"), ines(), sodium("old", 140.0, "2024-01-01T08:00:00Z"), claim];
        let report = client.ingest(&chart);
        assert_eq!(
            (&report["patients"], &report["stored"], &report["skipped"]),
            (&json!(1), &json!(3), &json!({"Claim": 1}))
        );
        let answer = client.ask(&client.patient(INES), LAST_SODIUM);
        assert_eq!(
            (&answer["values"], &answer["citations"][0]["source"]),
            (&json!([131.0]), &json!("Observation/new"))
        );
        let again = client.ingest(&chart);
        assert_eq!((&again["stored"], &again["unchanged"]), (&json!(0), &json!(3)));
    }
}

#[test]
fn the_same_file_from_several_processes_at_once_is_stored_once() {
    for product in Product::on_each_database() {
        let results = (0..40).map(|n| sodium(&format!("s{n}"), 140.0, &format!("2025-01-01T08:{n:02}:00Z")));
        let file = product.write("chart.json", bundle(&results.chain([ines()]).collect::<Vec<_>>()).to_string());
        let stored = |_| product.printed(&["ingest", &file, "--json"])["stored"].as_u64().unwrap();
        let total: u64 = std::thread::scope(|scope| {
            [0, 1, 2].map(|n| scope.spawn(move || stored(n))).map(|run| run.join().unwrap()).iter().sum()
        });
        assert_eq!(total, 41);
        let (_server, client) = product.open();
        assert_eq!(client.ask(&client.patient(INES), "How many sodium results are there?")["values"], json!([40]));
    }
}

#[test]
fn records_wait_for_their_patient_and_a_deletion_for_its_record() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        let deletion = json!({"resourceType": "Bundle", "type": "transaction", "entry": [{"request": {"method": "DELETE", "url": "Observation/wrong"}}]});
        assert_eq!(client.upload("", "application/fhir+json", &deletion.to_string())["waiting"], 1);
        assert_eq!(
            client.ingest(&[sodium("right", 138.0, "2025-01-01"), sodium("wrong", 170.0, "2025-02-01")])["waiting"],
            2
        );
        assert_eq!(client.call("GET", "/v1/pending", Value::Null)["records"].as_array().unwrap().len(), 3);
        client.ingest(&[ines()]);
        assert_eq!(client.ask(&client.patient(INES), LAST_SODIUM)["values"], json!([138.0]));
        assert_eq!(client.call("GET", "/v1/pending", Value::Null)["records"], json!([]));
    }
}

#[test]
fn a_correction_stands_against_a_replay_and_history_shows_both() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        let first = sodium("s", 152.0, "2025-01-01");
        client.ingest(&[ines(), first.clone()]);
        let patient = client.patient(INES);
        assert_eq!(client.ask(&patient, LAST_SODIUM)["values"], json!([152.0]));
        // Another process writes while the server holds the chart in its cache.
        product.cli(&["ingest", &product.write("fix.json", sodium("s", 142.0, "2025-01-01").to_string())]);
        client.ingest(&[first]);
        let answer = client.ask(&patient, LAST_SODIUM);
        assert_eq!(answer["values"], json!([142.0]));
        let record = answer["citations"][0]["memory"].as_str().unwrap().split('.').next().unwrap();
        let history = client.call("GET", &format!("/v1/patients/{patient}/records/{record}"), Value::Null);
        let versions = history["versions"].as_array().unwrap().iter();
        let seen: Vec<_> = versions
            .map(|version| (version["text"].as_str().unwrap().contains("152"), version["is_current"] == true))
            .collect();
        assert_eq!(seen, [(true, false), (false, true)]);
    }
}

#[test]
fn any_order_and_any_repeats_give_the_same_chart() {
    let product = Product::new();
    let server = product.serve();
    let by_reference = json!({"medicationCodeableConcept": null, "medicationReference": {"reference": "Medication/m"}});
    let at = |time: &str| json!({"meta": {"lastUpdated": time}});
    let copied = "She reports palpitations.\n\nHer neighbour helps with the garden.";
    let records = [
        ines(),
        sodium("s1", 139.0, "2024-03-01"),
        sodium("s2", 150.0, "2025-03-01"),
        with(sodium("s2", 141.0, "2025-03-01"), json!({"status": "corrected"})),
        sodium("s3", 120.0, "2025-09-01"),
        with(sodium("s3", 120.0, "2025-09-01"), json!({"status": "entered-in-error"})),
        with(order("o1", "ramipril 5 MG Oral Capsule"), at("2026-01-05T10:00:00Z")),
        with(with(order("o1", "ramipril 5 MG Oral Capsule"), at("2026-02-01T10:00:00Z")), json!({"status": "stopped"})),
        with(order("o2", ""), by_reference),
        json!({"resourceType": "Medication", "id": "m", "code": {"text": "digoxin 0.125 MG Oral Tablet"}}),
        problem("p1", "Gout"),
        note("n1", copied, "2025-10-01T09:00:00Z"),
        note("n2", copied, "2026-02-01T09:00:00Z"),
    ];
    let chart = |seed: u64| {
        let (mut random, tenant) = (rand::rngs::StdRng::seed_from_u64(seed), format!("order-{seed}"));
        product.cli(&["tenant", "create", &tenant]);
        let client = server.client(&product.token(&tenant, "tester", EVERY_ROLE));
        let mut sent = records.to_vec();
        sent.extend((0..5).map(|_| records[random.random_range(0..records.len())].clone()));
        sent.shuffle(&mut random);
        sent.chunks(random.random_range(1..8)).for_each(|batch| drop(client.ingest(batch)));
        let patient = client.patient(INES);
        [
            "Summarise this patient",
            "List all sodium results",
            "Current medications?",
            "Has she had palpitations?",
            "Who helps with the garden?",
        ]
        .map(|question| {
            let answer = client.ask(&patient, question);
            let sources: Vec<_> =
                answer["citations"].as_array().unwrap().iter().map(|citation| &citation["source"]).collect();
            json!([answer["values"], answer["text"], sources])
        })
    };
    let first = chart(0);
    assert_eq!((&first[1][0], &first[2][0]), (&json!([139.0, 141.0]), &json!(["digoxin 0.125 MG Oral Tablet"])));
    assert_eq!(first[3][2], json!(["DocumentReference/n1"]), "copied text refreshes nothing");
    (1..8).for_each(|seed| assert_eq!(chart(seed), first, "seed {seed}"));
}

#[test]
fn two_feeds_that_report_one_result_give_one_fact_with_two_sources() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest_from("ward", &[ines(), sodium("w", 133.0, "2025-01-01T08:00:00Z")]);
    client.ingest_from("lab", &[ines(), sodium("l", 133.0, "2025-01-01T08:00:00Z")]);
    let answer = client.ask(&client.patient(INES), "How many sodium results are there?");
    assert_eq!((&answer["values"], answer["citations"].as_array().unwrap().len()), (&json!([1]), 2));
}

#[test]
fn a_bad_line_is_named_and_the_rest_is_kept() {
    let product = Product::new();
    let good = to_ndjson(&[ines(), sodium("s", 137.0, "2025-01-01")]);
    let bad = to_ndjson(&[sodium("t", 129.0, "2025-13-45")]);
    product.write("export/Observation.ndjson", format!("{good}{{\"resourceType\": \n{bad}"));
    product.write("export/broken.json", "{\"resourceType\": \"Bundle\", \"entry\": [");
    let message = product.refusal(&["ingest", "export"]);
    for expected in ["2 records stored", "line 3", "line 4", "effectiveDateTime", "broken.json"] {
        assert!(message.contains(expected), "{expected} is not in {message}");
    }
    assert!(product.cli(&["ask", "--patient", INES, LAST_SODIUM]).contains("137"));
    assert!(product.cli(&["pending", "list", "--state", "rejected"]).contains("line 4"));
    assert!(product.refusal(&["pending", "retry"]).contains("line 4"));
}

#[test]
fn a_body_that_cannot_be_parsed_changes_nothing() {
    let product = Product::new();
    let (_server, client) = product.open();
    let whole = bundle(&[ines()]).to_string();
    for body in [&whole[..whole.len() - 2], &"[".repeat(50_000), ""] {
        let headers = [("Content-Type", "application/fhir+json"), ("Accept", "application/fhir+json")];
        let (status, reply) = client.send("POST", "/v1/ingest", &headers, body.as_bytes());
        assert!(status == 400 && reply.contains("OperationOutcome"), "{status} {reply}");
    }
    assert!(client.search(INES).is_empty());
}

#[test]
fn nothing_readable_reaches_the_disk_the_log_or_the_metrics() {
    let product = Product::new();
    let (_server, client) = product.open();
    let text = "Ines Vargakis, phone 413-555-0177, keeps bees in Kathmandu.";
    client.ingest(&[ines(), note("n", text, "2025-01-01T09:00:00Z"), of("absent", problem("p", "Leishmaniasis"))]);
    let patient = client.patient(INES);
    let recalled = client.call(
        "POST",
        &format!("/v1/patients/{patient}/recall"),
        json!({"query": "Does Vargakis keep bees?", "limit": 1}),
    );
    assert_eq!(recalled["memories"][0]["text"], text, "the reader gets the names back");
    let files = std::fs::read_dir(product.path("data"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([product.path("server.log")]);
    let mut places: Vec<_> = files.filter(|file| file.is_file()).map(|file| std::fs::read(file).unwrap()).collect();
    let metrics = client.send("GET", "/metrics", &[], b"").1;
    assert!(metrics.contains("/v1/patients/{id}/recall") && !metrics.contains(&patient));
    places.push(metrics.into());
    for place in places.iter().map(|bytes| String::from_utf8_lossy(bytes).to_lowercase()) {
        for word in ["vargakis", "413-555", "kathmandu", "leishmaniasis", "1961-04-02"] {
            assert!(!place.contains(word), "{word} is readable");
        }
    }
}

#[test]
fn an_acknowledged_hl7_message_survives_a_kill() {
    let product = Product::new();
    let server = product.serve_with(&["--mllp", "127.0.0.1:0"]);
    let mut stream = std::net::TcpStream::connect(server.mllp.as_ref().unwrap()).unwrap();
    let message = [
        r"MSH|^~\&|LAB|EAST|MEM|EAST|20250301090000||ORU^R01|MSG-8|P|2.5",
        "PID|1||00731^^^EAST^MR||Vargakis^Ines||19610402|F",
        "OBR|1||A1|2951-2^Sodium^LN|||20250301080000",
        "OBX|1|NM|2951-2^Sodium^LN||128|mmol/L|||||F",
    ];
    write!(stream, "\x0b{}\r\x1c\r", message.join("\r")).unwrap();
    stream.shutdown(std::net::Shutdown::Write).unwrap();
    let mut acknowledgement = String::new();
    stream.read_to_string(&mut acknowledgement).unwrap();
    assert!(acknowledgement.contains("MSA|AA|MSG-8"), "{acknowledgement}");
    drop(server);
    assert!(product.cli(&["ask", "--patient", INES, LAST_SODIUM]).contains("128"));
}

#[test]
fn one_feed_s_stop_ends_the_order_that_another_still_lists() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest_from(
        "ward",
        &[
            ines(),
            with(order("w", "warfarin"), json!({"status": "stopped"})),
            sodium("s", 133.0, "2025-03-02T02:00:00Z"),
        ],
    );
    client.ingest_from("clinic", &[ines(), order("c", "warfarin"), sodium("t", 133.0, "2025-03-01T21:00:00-05:00")]);
    let patient = client.patient(INES);
    assert_eq!(client.ask(&patient, "Current medications?")["values"], json!([]));
    assert_eq!(client.ask(&patient, "How many sodium results are there?")["values"], json!([1]));
}

#[test]
fn a_label_covers_what_belongs_to_its_record() {
    let product = Product::new();
    let (_server, client) = product.open();
    let without_system = json!({"meta": {"security": [{"code": "R"}]}});
    let report = json!({"resourceType": "DiagnosticReport", "id": "r", "status": "final", "code": {"text": "Panel"}, "result": [{"reference": "Observation/s"}]});
    client.ingest(&[
        ines(),
        restricted(of("a", json!({"resourceType": "Encounter", "id": "e", "status": "finished"}))),
        with(problem("p", "Opioid dependence"), json!({"encounter": {"reference": "Encounter/e"}})),
        with(
            order("o", "clonidine"),
            json!({"reasonReference": [{"reference": "Condition/p", "display": "Opioid dependence"}]}),
        ),
        with(of("a", report), without_system),
        sodium("s", 121.0, "2026-01-01"),
    ]);
    client.ingest(&[of("a", json!({"resourceType": "Encounter", "id": "e", "status": "unknown"}))]);
    let patient = client.patient(INES);
    let seen = ["Summarise this patient", "Why is she on clonidine?", LAST_SODIUM]
        .map(|question| client.ask(&patient, question)["text"].to_string())
        .concat();
    assert!(seen.contains("clonidine") && !seen.contains("Opioid") && !seen.contains("121"), "{seen}");
}

#[test]
fn a_note_that_denies_a_listed_problem_raises_a_conflict() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines(), problem("p", "Gout"), note("n", "No history of gout.", "2026-02-01T09:00:00Z")]);
    let answer = client.ask(&client.patient(INES), "Does she have gout?");
    assert_eq!((&answer["values"], &answer["alerts"][0]["kind"]), (&json!([true]), &json!("conflict")));
}

#[test]
fn a_message_that_tells_only_what_changed_completes_the_earlier_one() {
    let message = |day: u8, kind: &str, segments: &str| {
        format!(
            "MSH|^~\\&|ADT|EAST|MEM|EAST|2025030{day}090000||{kind}|M{day}|P|2.5\rPID|1||77^^^EAST^MR||Oyelaran^Bisi\r{segments}\r"
        )
    };
    let visit = format!("PV1|1|I|Ward 4{}V9", "|".repeat(16));
    let mut messages = [
        message(1, "ADT^A01", &visit),
        message(
            2,
            "RDE^O11",
            "ORC|NW|R1|||||||20250302090000\rRXE||^Warfarin\rORC|NW|R2|||||||20250302090000\rRXE||^Digoxin",
        ),
        message(3, "ORM^O01", "ORC|DC|R1|||||||20250303090000|||||||^Bleeding"),
        message(4, "RDE^O11", "ORC|DC|R2|||||||20250304090000\rRXE||^Digoxin"),
        message(5, "ADT^A03", &visit),
        message(
            6,
            "RDE^O11",
            "ORC|NW|R3|||||||20250306090000\rRXE||^Ramipril\rORC|NW|R4|||||||20250306090000\rRXE||^Atenolol",
        ),
        message(7, "ORM^O01", "ORC|HD|R3\rORC|HD|R4"),
        message(8, "ORM^O01", "ORC|RL|R3\rORC|RL|R1\rORC|RL|R2"),
    ];
    let product = Product::new();
    for tenant in ["forwards", "backwards"] {
        product.cli(&["tenant", "create", tenant]);
        product.cli(&["ingest", "--tenant", tenant, &product.write("feed.hl7", messages.concat())]);
        let ask = |question| {
            let answer = product.cli(&["ask", "--tenant", tenant, "-p", "77", "--json", question]);
            serde_json::from_str::<serde_json::Value>(&answer).unwrap()["values"].clone()
        };
        assert_eq!((ask("length of stay in days"), ask("how many admissions")), (json!([4.0]), json!([1])));
        assert_eq!(
            (ask("Is she on warfarin?"), ask("Why was warfarin stopped?")),
            (json!([false]), json!(["Bleeding"]))
        );
        assert_eq!(
            (ask("Is she on digoxin?"), ask("When was digoxin started?")),
            (json!([false]), json!(["2025-03-02T09:00:00"]))
        );
        assert_eq!(ask("Current medications?"), json!(["Ramipril"]));
        messages.reverse();
    }
}

#[test]
fn a_record_that_names_two_patients_is_held() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines(), tomas()]);
    let mrn = "urn:test:mrn";
    let identifiers = [
        (json!({"system": mrn, "value": TOMAS}), false),
        (json!({"value": TOMAS}), false),
        (json!({"system": mrn, "value": "55555"}), false),
        (json!({"system": mrn, "value": INES}), true),
        (json!({"system": "urn:test:laboratory", "value": "55555"}), true),
    ];
    for (at, (identifier, is_filed)) in identifiers.into_iter().enumerate() {
        let subject = json!({"subject": {"reference": "Patient/a", "identifier": identifier}});
        let report = client.ingest(&[with(sodium(&format!("s{at}"), 120.0, "2025-01-01"), subject)]);
        assert_eq!(
            (report["stored"] == 1, report.to_string().contains("its identifier another")),
            (is_filed, !is_filed)
        );
    }
}
