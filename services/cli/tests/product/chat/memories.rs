use serde_json::json;

use super::{Talk, has};
use crate::fhir;
use crate::harness::{EVERY_ROLE, Product};

#[test]
fn the_gate_keeps_what_matters() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    for kept in [
        "She broke out in a rash after taking naproxen.",
        "Started lisinopril 10 mg daily",
        "Her husband died in March.",
        "The disability form is due on Friday.",
        "Always call her daughter before changing anything.",
        "She cannot afford her copays.",
        "Codeine makes her vomit.",
        "My inhaler is Ventolin.",
        "Remind me to look at her feet in May.",
        "Remember that the lift in the building is broken.",
    ] {
        assert!(!talk.operations(kept).is_empty(), "{kept}");
    }
    for dropped in [
        "Hi there, how's it going?",
        "Thanks a lot!",
        "It is raining.",
        "The capital of Peru is Lima.",
        "Could she have gout?",
        "does she take warfarin",
        "warfarin dose",
        "I read an article about lupus.",
        "My computer is slow today.",
        "The wifi key is sunflower88.",
        "She has gout, hasn't she",
        "Maybe we should start her on insulin.",
        "Remember that her PIN is 48213.",
        "Her portal password is marmalade.",
    ] {
        assert!(talk.operations(dropped).is_empty(), "{dropped}");
    }
    assert_eq!(talk.operations("Her password is marmalade and she is allergic to latex."), ["create"]);
    client.call(
        "POST",
        &talk.path("memories"),
        json!({"text": "My wifi password is tr3buchet. My cat is called Mog."}),
    );
    assert!(has(&talk.get("facts"), "Mog"));
    for view in ["facts", "history", "conversations"] {
        assert!(["48213", "marmalade", "tr3buchet"].iter().all(|secret| !has(&talk.get(view), secret)), "{view}");
    }

    client.call("PUT", "/v1/settings/gate", json!({"threshold": 0.0}));
    assert_eq!(talk.operations("It is snowing."), ["create"]);
    assert!(talk.operations("Does she have gout?").is_empty());
    assert_eq!(client.request("PUT", "/v1/settings/gate", &json!({"threshold": 60})).0, 400);
}

#[test]
fn each_write_is_one_of_four_and_is_logged() {
    for product in Product::on_each_database() {
        let (server, client) = product.open();
        let mut talk = Talk::about(&client, &[]);
        assert_eq!(talk.operations("She lives in Leeds."), ["create"]);
        assert_eq!(talk.operations("Her brother lives in Hull."), ["create"]);
        assert_eq!(talk.operations("She moved to Bath."), ["update"]);
        assert!(talk.operations("She lives in Bath.").is_empty());
        let colleague = server.client(&product.token("default", "colleague", EVERY_ROLE));
        assert_eq!(Talk::about(&colleague, &[]).operations("She lives in Bath."), ["reinforce"]);
        assert_eq!(talk.ask("Where does she live?")["values"], json!(["Bath"]));
        assert_eq!(talk.ask("Where did she live before?")["values"], json!(["Leeds"]));
        assert_eq!(talk.ask("Where does her brother live?")["values"], json!(["Hull"]));
        assert!(!has(&client.call("POST", &talk.path("recall"), json!({"query": "lives in Leeds"})), "Leeds"));

        assert_eq!(talk.operations("She no longer lives in Bath."), ["delete"]);
        assert_ne!(talk.ask("Where does she live?")["status"], "answered");
        let history = talk.get("history");
        let logged: Vec<_> = history["changes"].as_array().unwrap().iter().map(|change| &change["operation"]).collect();
        assert_eq!(logged, ["create", "create", "update", "reinforce", "delete"]);
        assert!(has(&history["changes"][2]["before"], "Leeds"));
    }
}

#[test]
fn a_correction_strikes_what_was_told_and_never_the_record() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[fhir::problem("p", "Asthma")]);
    talk.say("She has gout and psoriasis.");
    assert_eq!(talk.operations("Sorry, she does not have gout."), ["delete"]);
    assert_eq!(talk.operations("She does not have asthma."), ["create"]);
    let problems = &talk.ask("What are her active problems?")["values"];
    assert!(has(problems, "asthma") && has(problems, "psoriasis") && !has(problems, "gout"), "{problems}");

    assert_eq!(talk.ask("Does she have asthma?")["alerts"][0]["kind"], "conflict");

    talk.say("Her weight is 27 kg.");
    assert_eq!(talk.operations("Correction: her weight is 72 kg."), ["update"]);
    assert_eq!(talk.ask("What was her lowest weight?")["values"], json!([72.0]));
}

#[test]
fn a_correction_may_give_only_what_changed() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    talk.say("Her potassium was 9.4 today.");
    assert_eq!(talk.operations("Sorry, that was 4.8."), ["update"]);
    assert_eq!(talk.operations("Oops, 4.9, not 4.8"), ["update"]);
    assert_eq!(talk.ask("What was her highest potassium?")["values"], json!([4.9]));

    talk.say("She takes lisinopril.");
    let unclear = talk.say("Actually it is the other one.");
    assert!(unclear["status"] == "unsupported" && has(&unclear, "still stands"), "{unclear}");

    talk.say("She has gout.");
    assert_eq!(talk.operations("Oops, wrong patient."), ["delete"]);
    assert_eq!(talk.ask("Does she have gout?")["status"], "not_recorded");
}

#[test]
fn no_value_is_borrowed_from_another_subject() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    talk.say("Her dog is called Pretzel. Her cat is called Mog.");
    let horse = talk.ask("What is her horse called?");
    assert!(horse["status"] == "not_recorded" && !has(&horse, "Pretzel") && !has(&horse, "Mog"), "{horse}");
    assert_eq!(talk.say("What is her dog called?")["values"], json!(["Pretzel"]));
    assert_eq!(talk.say("And her cat?")["values"], json!(["Mog"]));
    assert_eq!(talk.say("What about her rabbit?")["status"], "not_recorded");
    let earlier = json!({"question": "What is her dog called?", "as_of": "2020-01-01"});
    assert!(!has(&client.call("POST", &talk.path("ask"), earlier), "Pretzel"));
}

#[test]
fn what_is_forgotten_is_in_no_view() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    talk.say("Her dog is called Pretzel. She works at Hartley Marine.");
    talk.say("What is her dog called?");
    talk.say("She lives in Leeds.");
    assert_eq!(talk.operations("Forget that."), ["delete"]);
    assert!(talk.operations("Oh, forget it.").is_empty());
    assert_eq!(talk.operations("Forget what I said about her dog."), ["delete"]);
    for view in ["facts", "history", "conversations", "profile"] {
        assert!(["Pretzel", "Leeds"].iter().all(|gone| !has(&talk.get(view), gone)), "{view}");
    }
    assert_eq!(talk.say("Where does she work?")["values"], json!(["Hartley Marine"]));
}

#[test]
fn what_is_said_of_another_patient_stays_out() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    for message in [
        "Peter Lindgren is allergic to latex.",
        "Mr. Haddad has gout. He takes allopurinol.",
        "The man in the next bed takes warfarin.",
    ] {
        assert!(talk.operations(message).is_empty(), "{message}");
        assert_eq!(client.request("POST", &talk.path("memories"), &json!({"text": message})).0, 400);
    }
    for message in [
        "Ines has asthma.",
        "Mrs. Vargakis has psoriasis.",
        "Dr. Haddad started her on apixaban.",
        "Allegra 180 mg daily.",
    ] {
        assert_eq!(talk.operations(message)[0], "create", "{message}");
    }
    let reply = talk.ask("Is the password Tr3buchet77 right?");
    assert_eq!(reply["status"], "unsupported");
    assert!(has(&reply, "password") && !has(&reply, "Tr3buchet"), "the reply quotes all but the secret: {reply}");
}

#[test]
fn retiring_ends_the_occupation() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    talk.say("She works as a welder.");
    assert!(has(&talk.ask("What is her job?"), "welder"));
    talk.say("She retired last year.");
    assert_eq!(talk.ask("What is her job?")["values"], serde_json::json!([]));
}
