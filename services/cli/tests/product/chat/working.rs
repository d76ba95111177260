use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Talk, has};
use crate::fhir::{self, INES, TOMAS, creatinine, restricted};
use crate::harness::{EVERY_ROLE, Product};

#[test]
fn a_conversation_survives_a_restart_and_is_one_users_about_one_patient() {
    let product = Product::new();
    let (server, client) = product.open();
    let results = [creatinine("1", 0.8, "2023-05-01"), creatinine("2", 1.3, "2024-05-01"), fhir::tomas()];
    let mut talk = Talk::about(&client, &results);
    assert_eq!(talk.say("last creatinine")["values"], json!([1.3]));
    talk.say("Thanks!");
    drop(server);

    let (server, client) = product.open();
    let message = json!({"message": "And the one before?", "conversation": talk.conversation});
    let colleague = server.client(&product.token("default", "colleague", EVERY_ROLE));
    assert_eq!(colleague.request("POST", &talk.path("chat"), &message).0, 404);
    assert_eq!(colleague.call("GET", &talk.path("conversations"), Value::Null), json!({"conversations": []}));
    assert_eq!(client.request("POST", &format!("/v1/patients/{}/chat", client.patient(TOMAS)), &message).0, 404);
    assert_eq!(client.call("POST", &talk.path("chat"), message)["values"], json!([0.8]));
}

#[test]
fn an_aside_keeps_what_that_means_and_an_unanswered_question_does_not() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[creatinine("1", 0.8, "2023-05-01"), creatinine("2", 1.3, "2024-05-01")]);
    let asides = ["Wow, are you sure?", "How's the weather?", "Can you hold on", "What a day"];
    let questions = ["What did the surgeon say?", "Last zorbatase?", "Is her kidney worse?"];
    for between in asides.into_iter().chain(questions) {
        talk.say("last creatinine");
        talk.say(between);
        let expected = if asides.contains(&between) { json!([0.8]) } else { json!([]) };
        assert_eq!(talk.say("And the one before?")["values"], expected, "{between}");
    }
}

#[test]
fn old_turns_become_a_summary_and_follow_the_readers_sight() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[fhir::order("o", "naltrexone 50 MG Oral Tablet")]);
    talk.say("Her dog is called Pretzel.");
    talk.say("Is she on naltrexone?");
    for _ in 0..20 {
        talk.say("What is she taking?");
    }
    let shown = &talk.get("conversations")["conversations"][0];
    assert_eq!(shown["turns"].as_array().unwrap().len(), 20);
    assert!(has(&shown["summary"], "naltrexone") && has(&shown["turns"], "naltrexone"), "{shown}");
    assert_eq!(talk.ask("What is her dog called?")["values"], json!(["Pretzel"]));

    client.ingest(&[restricted(fhir::order("o", "naltrexone 50 MG Oral Tablet"))]);
    assert!(!has(&talk.get("conversations"), "naltrexone"));
    assert!(!has(&talk.say("And the dose?"), "naltrexone"));
}

#[test]
fn it_means_the_drug_last_spoken_of() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[fhir::order("o", "simvastatin 40 MG Oral Tablet")]);
    talk.say("Can I start amoxicillin?");
    assert_eq!(talk.say("What about clarithromycin?")["alerts"][0]["kind"], "interaction");
    talk.say("Is she on simvastatin?");
    assert!(has(&talk.say("She stopped it yesterday.")["alerts"], "conflict"));
}

#[test]
fn the_terminal_reads_a_message_a_line() {
    let product = Product::new();
    let records = fhir::bundle(&[fhir::ines(), creatinine("1", 0.8, "2023-05-01"), creatinine("2", 1.3, "2024-05-01")]);
    product.cli(&["ingest", &product.write("chart.json", records.to_string())]);
    let mut chat = product.command(&["chat", "-p", INES]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    chat.stdin.take().unwrap().write_all(b"She works at Hartley Marine.\n\nLast creatinine?\n").unwrap();
    let printed = String::from_utf8(chat.wait_with_output().unwrap().stdout).unwrap();
    assert!(printed.contains("gate: 0.80") && printed.contains("1.3"), "{printed}");
    assert!(product.cli(&["chat", "-p", INES, "--resume", "And the one before?"]).contains("0.8 mg/dL"));
    product.cli(&["remember", "-p", INES, "I work at Tidewater Foods."]);
    let (facts, history) = (product.cli(&["facts", "-p", INES]), product.cli(&["history", "-p", INES]));
    assert!(
        facts.contains("Tidewater") && !facts.contains("Hartley") && history.contains("Hartley"),
        "{facts}{history}"
    );
}

#[test]
fn what_is_told_of_a_restricted_fact_is_restricted() {
    let product = Product::new();
    let (server, client) = product.open();
    let mut talk = Talk::about(&client, &[restricted(fhir::problem("p", "Opioid dependence"))]);
    client.call("POST", &talk.path("break-glass"), json!({"reason": "found unresponsive"}));
    talk.say("Her opioid dependence relapsed last week. She bought an opioid on the street. She lives in Leeds.");
    assert!(has(&talk.get("facts"), "opioid"));
    let colleague = server.client(&product.token("default", "colleague", "clinician"));
    for view in ["facts", "history", "profile"] {
        let shown = colleague.call("GET", &talk.path(view), Value::Null);
        assert!(has(&shown, "Leeds") && !has(&shown, "opioid"), "{view}: {shown}");
    }
}
