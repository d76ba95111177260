use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, sodium, tomas};
use crate::harness::{Product, from_ndjson};

#[test]
fn the_log_says_who_opened_a_chart_and_what_they_were_told() {
    let product = Product::new();
    let (server, client) = product.open();
    client.ingest(&[ines(), tomas(), sodium("s", 139.0, "2026-02-01")]);
    let (id, reader) = (client.patient(INES), server.client(&product.token("default", "@lee, \"MD\"", "clinician")));
    let (route, question) = (format!("/v1/patients/{id}/ask"), json!({"question": "Last sodium?"}));
    let stating =
        |purpose| reader.send("POST", &route, &[("X-Purpose-Of-Use", purpose)], question.to_string().as_bytes()).0;
    assert_eq!((stating("HPAYMT"), stating("for Ines")), (200, 400));
    reader.ask(&client.patient(TOMAS), "Allergies?");
    server.client(&product.token("default", "kim", "ingest")).request("POST", &route, &question);

    let log = client.send("GET", &format!("/v1/audit?patient={id}"), &[], b"").1;
    let rows: Vec<_> = csv::Reader::from_reader(log.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .filter(|row| &row[5] == "ask")
        .collect();
    let told: Vec<_> = rows.iter().map(|row| [&row[2], &row[4], &row[6]]).collect();
    assert_eq!(told, [["'@lee, \"MD\"", "HPAYMT", "allowed"], ["kim", "TREAT", "refused: forbidden"]]);
    assert_eq!(product.cli(&["audit", "export", "--until", "2001"]).lines().count(), 1);
    assert_eq!(product.cli(&["audit", "export", "--since", "2999-01-01"]).lines().count(), 1);
    let [event] =
        from_ndjson(&product.cli(&["audit", "export", "--format", "fhir", "--user", "kim"])).try_into().unwrap();
    assert_eq!(
        json!([event["outcome"], event["entity"][0]["what"]["reference"]]),
        json!(["4", format!("Patient/{id}")])
    );

    client.ingest(&[sodium("s", 128.0, "2026-02-01")]);
    let stored = client.call("GET", &format!("/v1/audit/answers/{}", &rows[0][0]), Value::Null);
    assert_eq!(
        json!([stored["asked"]["question"], stored["shown"]["values"], stored["evidence"]]),
        json!(["Last sodium?", [139.0], [&rows[0][8]]])
    );
    assert!(stored["versions"][0].as_str().unwrap().starts_with("anamnesis "));
}

#[test]
fn an_export_is_verified_with_nothing_else() {
    let (product, elsewhere) = (Product::new(), Product::new());
    for subject in ["lee", "kim\u{85}"] {
        product.token("default", subject, "clinician");
    }
    let short = product.cli(&["audit", "export", "--format", "chain"]);
    let checkpoint = elsewhere.write("checkpoint", product.cli(&["audit", "checkpoint"]));
    product.cli(&["audit", "verify", "--checkpoint", &checkpoint]);
    let whole = product.cli(&["audit", "export", "--format", "chain"]);
    let verifies = |text: &str| {
        let export = elsewhere.write("export", text);
        elsewhere.run(&["audit", "verify", "--export", &export, "--checkpoint", &checkpoint]).status.success()
    };
    assert!(verifies(&whole) && !elsewhere.path("keys").exists());
    let rows: Vec<_> = whole.lines().collect();
    let picked = |order: &[usize]| Vec::from_iter(order.iter().map(|at| rows[*at])).join("\n");
    assert_eq!(rows.len(), 7);
    for tampered in [
        whole.replace("lee", "eve"),
        whole.replace("\"length\":6", "\"length\":5"),
        picked(&[0, 2, 3, 4, 5, 6]),
        picked(&[1, 0, 2, 3, 4, 5, 6]),
        picked(&[0, 1, 2, 3, 4, 6]),
        picked(&[0, 1, 2, 3, 4, 5]),
        short,
        String::new(),
    ] {
        assert!(!verifies(&tampered), "{tampered}");
    }
}

#[test]
fn reads_during_a_wrong_merge_count_for_the_patient_whose_records_they_were() {
    let product = Product::new();
    let (server, client) = product.open();
    client.ingest(&[ines(), tomas(), sodium("s", 139.0, "2026-02-01")]);
    let (hers, his) = (client.patient(INES), client.patient(TOMAS));
    product.cli(&["merge", INES, "--into", TOMAS]);
    let turn = client.call("POST", &format!("/v1/patients/{his}/chat"), json!({"message": "Last sodium?"}));
    product.cli(&["unmerge", &hers]);
    assert!(product.cli(&["audit", "export", "-p", INES]).contains(",chat,allowed,"));
    assert!(!product.cli(&["export", "patient", TOMAS]).contains("139 mmol"));

    let conversation = format!("/v1/patients/{his}/conversations/{}", turn["conversation"].as_str().unwrap());
    server.client(&product.token("default", "kim", "clinician")).request("GET", &conversation, &Value::Null);
    assert!(product.cli(&["audit", "export", "--user", "kim"]).contains(&format!("refused: not_found,{his}")));
}

#[test]
fn in_a_spreadsheet_a_formula_becomes_text_and_a_number_stays_one() {
    let mut out = Vec::new();
    anamnesis_privacy::spreadsheet::write_row(&mut out, ["=1+1", "-2.5", "-2+3", "a\nb, c"].map(Into::into)).unwrap();
    assert_eq!(out, b"'=1+1,-2.5,'-2+3,\"a b, c\"\n");
}
