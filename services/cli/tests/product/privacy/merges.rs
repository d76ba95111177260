//! What becomes of a chart's past when its records go to another.

use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, of, problem, tomas};
use crate::harness::Product;

#[test]
fn an_unmerge_gives_back_what_was_told_ordered_and_disclosed() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines(), tomas()]);
    let (hers, his) = (client.patient(INES), client.patient(TOMAS));
    let post = |id: &str, page: &str, body| client.call("POST", &format!("/v1/patients/{id}/{page}"), body);
    let disclose = |id: &str, recipient: &str| {
        let body = json!({"recipient": recipient, "description": "the whole chart", "purpose": "required by law"});
        assert!(client.request("POST", &format!("/v1/patients/{id}/disclosures"), &body).0 < 300);
    };
    let shown = |id: &str, page: &str, words: &[&str]| {
        let page = client.call("GET", &format!("/v1/patients/{id}/{page}"), Value::Null).to_string().to_lowercase();
        Vec::from_iter(words.iter().map(|word| page.contains(word)))
    };
    disclose(&hers, "Insurer");
    disclose(&his, "Employer");
    product.cli(&["merge", INES, "--into", TOMAS]);
    post(&hers, "chat", json!({"message": "She is allergic to codeine."}));
    post(&his, "chat", json!({"message": "He is allergic to latex."}));
    post(&hers, "chat", json!({"message": "Order a potassium."}));
    disclose(&his, "Court");
    product.cli(&["unmerge", &hers]);
    disclose(&his, "Registry");

    let told = ["codeine", "latex", "potassium"];
    for page in ["facts", "history"] {
        assert_eq!(shown(&hers, page, &told), [true, false, false], "{page}");
        assert_eq!(shown(&his, page, &told), [false, true, false], "{page}");
    }
    assert_eq!([shown(&hers, "orders", &told)[2], shown(&his, "orders", &told)[2]], [true, false]);
    let recipients = ["insurer", "employer", "court", "registry"];
    assert_eq!(shown(&hers, "disclosures", &recipients), [true, false, true, false]);
    assert_eq!(shown(&his, "disclosures", &recipients), [false, true, true, true]);
}

#[test]
fn a_feed_moves_no_record_out_of_a_chart_under_a_legal_hold() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines(), tomas(), problem("c", "Asthma")]);
    let after_moving = || {
        client.ingest(&[of("b", problem("c", "Asthma"))]);
        [INES, TOMAS].map(|number| client.ask(&client.patient(number), "Any asthma?")["values"] == json!([true]))
    };
    product.cli(&["safeguards", "hold", "-p", INES, "--reason", "a claim"]);
    assert_eq!(after_moving(), [true, false]);
    assert!(client.call("GET", "/v1/pending", Value::Null).to_string().contains("legal hold"));
    product.cli(&["safeguards", "release-hold", "-p", INES]);
    assert_eq!(after_moving(), [false, true]);
}
