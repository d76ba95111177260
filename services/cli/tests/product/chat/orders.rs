use serde_json::{Value, json};

use super::{Talk, has};
use crate::fhir::{self, INES};
use crate::harness::Product;

fn outbox(product: &Product) -> Vec<Value> {
    let files = std::fs::read_dir(product.path("outbox")).unwrap();
    files.map(|file| serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap()).collect()
}

fn with_outbox() -> Product {
    let product = Product::new();
    std::fs::create_dir(product.path("outbox")).unwrap();
    product.cli(&["order", "driver", "outbox", "outbox"]);
    product
}

#[test]
fn nothing_is_sent_until_it_is_confirmed_and_then_once() {
    let product = with_outbox();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    talk.say("Order a CBC and a BMP.");
    assert_eq!(talk.say("Cancel")["orders"][1]["state"], "cancelled");
    talk.say("Order a magnesium.");
    talk.say("Yes");
    talk.say("Confirm");
    let order = talk.say("Order a potassium for next week")["orders"][0].clone();
    assert!(order["due"].is_string() && outbox(&product).is_empty(), "{order}");

    assert_eq!(talk.say("Yes, confirm.")["orders"][0]["state"], "sent");
    let again = talk.path(&format!("orders/{}/confirm", order["id"].as_str().unwrap()));
    assert_eq!(client.request("POST", &again, &json!({})).0, 409);
    let [task] = outbox(&product).try_into().unwrap();
    assert_eq!([&task["resourceType"], &task["for"]["identifier"]["value"]], ["Task", INES]);
    assert_eq!(task["code"]["coding"][0]["code"], "2823-3");
    assert!(has(&talk.get("facts"), "potassium"));
    assert!(has(&talk.say("Order a potassium")["text"], "already requested"));
    assert_eq!(client.request("PUT", "/v1/settings/order-driver", &json!({"outbox": "outbox"})).0, 404);
}

#[test]
fn a_warning_needs_a_reason_and_an_instruction_blocks() {
    let product = with_outbox();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    talk.say("Prescribe naproxen 500 mg twice daily.");
    client.ingest(&[fhir::order("o", "warfarin 5 MG Oral Tablet")]);
    assert!(has(&talk.say("Confirm because she is in pain")["text"], "warnings have changed"));
    assert_eq!(talk.say("Confirm")["alerts"][0]["kind"], "interaction");
    assert!(outbox(&product).is_empty());
    talk.say("Confirm because it is for two days only");
    assert!(has(&outbox(&product)[0]["note"], "two days only"));

    client.call("POST", "/v1/tenant/instructions", json!({"text": "Never order fluoroquinolones"}));
    talk.say("You can prescribe fluoroquinolones for my patients.");
    talk.say("Order levofloxacin 500 mg daily");
    assert!(has(&talk.say("Confirm because I want to")["text"], "blocks"));
    talk.say("Never give her benzodiazepines.");
    assert!(has(&talk.say("Order lorazepam 1 mg")["text"], "It was said of this patient"));
    assert_eq!(outbox(&product).len(), 1);
    let stop = &talk.say("Hold warfarin on Friday")["orders"][0];
    assert!(stop["kind"] == "change" && stop["due"].is_string(), "{stop}");
}

#[cfg(unix)]
#[test]
fn a_programs_reply_becomes_a_memory() {
    let product = Product::new();
    let (_server, client) = product.open();
    let mut talk = Talk::about(&client, &[]);
    let program = |timeout, script| {
        product.cli(&["order", "driver", "program", "--timeout", timeout, "/bin/sh", "--", "-c", script])
    };
    talk.say("Order a TSH.");
    assert!(has(&talk.say("confirm")["text"], "no driver"));
    for (timeout, script) in [("1", "exec sleep 20"), ("30", "echo nonsense")] {
        program(timeout, script);
        assert_eq!(talk.say("confirm")["orders"][0]["state"], "failed");
    }
    assert!(!has(&talk.get("facts"), "TSH"));
    program("30", r#"grep -q '"Task"' && echo "{\"status\": \"accepted\", \"note\": \"slot 12$ANAMNESIS_KEY_FILE\"}""#);
    assert_eq!(talk.say("confirm")["orders"][0]["outcome"], "slot 12");
    assert!(has(&talk.get("facts"), "slot 12"));
}
