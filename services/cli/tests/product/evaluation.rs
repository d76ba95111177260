use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, of, problem, restricted, sodium, tomas, with};
use crate::harness::{Product, to_ndjson};

/// Whatever the exit status, which tells whether every case passed.
fn report_of(product: &Product, arguments: &[&str]) -> Value {
    serde_json::from_slice(&product.run(&[arguments, &["--json"]].concat()).stdout).unwrap()
}

#[test]
fn generated_charts_are_ingested_and_never_overwrite() {
    let product = Product::new();
    let generate = ["generate", "charts", "--patients", "3", "--size", "small", "--truth", "truth.jsonl"];
    product.cli(&generate);
    let report = report_of(&product, &["ingest", "charts"]);
    assert_eq!(json!([report["patients"], report["rejected"], report["held"]]), json!([3, [], []]));
    assert_eq!(std::fs::read_to_string(product.path("truth.jsonl")).unwrap().lines().count(), 3);
    assert!(product.refusal(&generate).contains("exists"));
}

#[test]
fn runs_are_stored_compared_and_reported() {
    let product = Product::new();
    let run = |options: &[&str]| {
        report_of(&product, &[&["eval", "--suite", "contradictions", "--charts", "1"], options].concat())
    };
    let (whole, unruled) = (run(&[]), run(&["--without", "rules", "--label", "<script>alert(1)</script>"]));
    let [before, after] = [&whole, &unruled].map(|run| run["id"].as_str().unwrap());
    let (_server, client) = product.open();
    let get = |path: &str| client.call("GET", &format!("/v1/evaluations{path}"), Value::Null);
    assert_eq!(json!([get("")["runs"][0]["id"], get("")["runs"][1]["id"]]), json!([after, before]));
    assert_eq!(get(&format!("/{before}")), whole);
    let comparison = get(&format!("/{before}/compare/{after}"));
    assert_eq!(
        json!([comparison["shared"], comparison["changes"][0]["change"]]),
        json!([whole["suites"][0]["n"], "broke"])
    );
    assert!(client.search("test-usual-0-0").is_empty(), "generated patients stay out of the tenant");

    product.cli(&["eval", "report", "report.html"]);
    let page = std::fs::read_to_string(product.path("report.html")).unwrap();
    assert!(
        page.contains(&format!("Compared with {before}"))
            && page.contains("&lt;script&gt;")
            && !page.contains("<script")
    );
}

#[test]
fn a_sites_cases_stay_with_their_patient() {
    let product = Product::new();
    let (server, client) = product.open();
    let records = [ines(), sodium("s", 139.0, "2026-02-01")];
    client.ingest(&records);
    let case = |value: f64| json!({"patient": INES, "question": "Last sodium?", "values": [value], "evidence": ["s"]});
    let file = product
        .write("ward.jsonl", format!("\u{feff}{}\n", to_ndjson(&[case(139.0), case(141.0)])).replace('\n', "\r\n"));
    let run = report_of(&product, &["eval", "cases", &file]);
    assert_eq!(json!([run["passed"], run["failed"], run["suites"][0]["cases"][1]["id"]]), json!([1, 1, "line 2"]));

    let has_words = |text: String| text.contains("sodium");
    let path = format!("/v1/evaluations/{}", run["id"].as_str().unwrap());
    let researcher = server.client(&product.token("default", "rae", "researcher"));
    assert!(has_words(client.call("GET", &path, Value::Null).to_string()));
    assert!(!has_words(researcher.call("GET", &path, Value::Null).to_string()));
    product.cli(&["eval", "report"]);
    assert!(!has_words(std::fs::read_to_string(product.path("evaluation.html")).unwrap()));
    client.call("DELETE", &format!("/v1/patients/{}", client.patient(INES)), Value::Null);
    let erased = client.call("GET", &path, Value::Null);
    assert!(erased["passed"] == 1 && !has_words(erased.to_string()));

    let apart =
        report_of(&product, &["eval", "cases", &file, "--records", &product.write("r.ndjson", to_ndjson(&records))]);
    assert!(apart["passed"] == 1 && has_words(apart.to_string()));
    assert!(!has_words(report_of(&product, &["eval", "show", apart["id"].as_str().unwrap()]).to_string()));
}

#[test]
fn a_bad_case_is_named_by_its_line() {
    let product = Product::new();
    let good = json!({"id": "a", "patient": INES, "question": "Last sodium?", "answered": true});
    for (bad, cause) in [
        (json!({"patient": INES, "question": "Last sodium?"}), "any answer would pass"),
        (with(good.clone(), json!({"id": "b", "value": [1]})), "unknown field `value`"),
        (with(good.clone(), json!({"id": "b", "phrases": "bulimia"})), "invalid type: string"),
        (good.clone(), "that of line 1"),
    ] {
        let refusal = product.refusal(&["eval", "cases", &product.write("c.jsonl", to_ndjson(&[good.clone(), bad]))]);
        assert!(refusal.contains("line 2") && refusal.contains(cause) && !refusal.contains("bulimia"), "{refusal}");
    }
}

#[test]
fn public_sets_are_scored_by_their_format() {
    let product = Product::new();
    let write = |name: &str, rows: &[Value]| product.write(&format!("sets/{name}.jsonl"), to_ndjson(rows));
    let sentence = |id, text, negated| json!({"id": id, "text": text, "start": 4, "end": 8, "negated": negated});
    write("negation", &[sentence("1", "Not gout.", true), sentence("2", "Has gout.", true)]);
    write("link-icd10", &[json!({"id": "1", "text": "asthma", "system": "icd10cm", "codes": ["J45.20"]})]);
    write("phi-calls", &[json!({"id": "1", "text": "Ring 413-555-0177.", "spans": [{"start": 5, "end": 17}]})]);
    write(
        "facts",
        &[json!({"say": "My goat is called Thistle.", "value": "Thistle", "questions": ["What is my goat called?"]})],
    );
    let turn =
        json!({"id": "t1", "thread": 1, "time": "2024-01-01T10:00:00Z", "speaker": "Ann", "text": "I took up rowing."});
    let question = json!({"question": "What did Ann take up?", "kind": "one", "evidence": ["t1", "t2"]});
    write("locomo", &[json!({"id": "c", "turns": [turn], "questions": [question]})]);
    let run = report_of(&product, &["eval", "benchmarks", "sets"]);
    let headline =
        |report: &Value| format!("{} {:.2}", report["suite"], report["figures"][0]["value"].as_f64().unwrap());
    assert_eq!(
        Vec::from_iter(run["suites"].as_array().unwrap().iter().map(headline)).join(", "),
        r#""facts" 1.00, "link-icd10" 1.00, "locomo" 0.50, "negation" 0.67, "phi-calls" 1.00"#
    );
}

#[test]
fn a_flag_is_reviewed_once_and_only_by_who_sees_the_whole_chart() {
    let product = Product::new();
    let (server, client) = product.open();
    client.ingest(&[ines(), tomas(), sodium("s", 139.0, "2026-02-01")]);
    let (id, lee) = (client.patient(INES), server.client(&product.token("default", "lee", "clinician")));
    let route = format!("/v1/patients/{id}/feedback");
    let flag = || {
        let flagged =
            lee.call("POST", &route, json!({"question": "Last sodium?", "answer": "141", "comment": "wrong"}));
        format!("{route}/{}/review", flagged["id"].as_str().unwrap())
    };
    let waiting = || client.call("GET", "/v1/feedback", Value::Null)["feedback"].as_array().unwrap().len();
    let (first, second) = (flag(), flag());
    assert_eq!((waiting(), lee.request("POST", &route, &json!({"question": " ", "answer": "x"})).0), (2, 400));

    let status = |path: &str, review: Value| client.request("POST", path, &review).0;
    assert_eq!(status(&first, json!({"decision": "training_example"})), 400, "it has no correction");
    assert_eq!(status(&first, json!({"decision": "evaluation_case", "key_phrases": ["139"]})), 200);
    assert_eq!(status(&first, json!({"decision": "training_example", "correction": "139 mmol/L"})), 409);
    // The case is about the chart as it was.
    client.ingest(&[sodium("later", 150.0, "2999-01-01")]);
    assert_eq!(json!([waiting(), report_of(&product, &["eval", "reviewed"])["passed"]]), json!([1, 1]));

    client.ingest(&[restricted(problem("r", "Bulimia"))]);
    assert_eq!((waiting(), status(&second, json!({"decision": "dismissed"}))), (0, 404));
    product.cli(&["safeguards", "grant", "-p", INES, "tester", "--restricted"]);
    assert_eq!(waiting(), 1);
    client.call("DELETE", &format!("/v1/patients/{id}"), Value::Null);
    assert_eq!(waiting(), 0);
}

#[test]
fn a_flag_and_a_turn_go_with_the_record_that_they_repeat() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        let (gout, asthma) = (problem("g", "Gout"), problem("h", "Asthma"));
        client.ingest(&[
            ines(),
            tomas(),
            sodium("s", 139.0, "2026-02-01"),
            gout.clone(),
            asthma.clone(),
            problem("e", "Eczema"),
        ]);
        let path = format!("/v1/patients/{}", client.patient(INES));
        let flag = |question: &str, answer: &Value| {
            client.request("POST", &format!("{path}/feedback"), &json!({"question": question, "answer": answer})).0
        };
        let answers =
            ["Last sodium?", "Does she have gout?", "Does she have asthma?", "Does she have eczema?"].map(|question| {
                let answer = client.call("POST", &format!("{path}/chat"), json!({"message": question}));
                assert_eq!(flag(question, &answer["text"]), 201);
                answer
            });
        flag("From memory", &json!("Something about gout."));
        let waiting = || client.call("GET", "/v1/feedback", Value::Null)["feedback"].as_array().unwrap().len();
        client.ingest(&[sodium("s", 141.0, "2026-02-01")]);
        assert_eq!(waiting(), 5, "a correction may be what a flag asked for");

        product.cli(&["move", answers[3]["citations"][0]["memory"].as_str().unwrap(), "--from", INES, "--into", TOMAS]);
        assert_eq!((waiting(), flag("Again", &answers[3]["text"])), (3, 409));
        client.ingest(&[
            with(gout, json!({"verificationStatus": {"coding": [{"code": "entered-in-error"}]}})),
            of("b", asthma),
        ]);
        assert_eq!(waiting(), 1);
        assert!(!product.cli(&["export", "patient", INES]).to_lowercase().contains("eczema"));
    }
}
