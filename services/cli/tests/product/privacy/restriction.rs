use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, note, of, order, problem, restricted, sodium, tomas, with};
use crate::harness::{Client, Product};

const PROBLEMS: &str = "What are the active problems?";

#[test]
fn a_restricted_record_needs_a_grant_or_broken_glass() {
    let product = Product::new();
    let (server, client) = product.open();
    let counselling = restricted(note("n", "Counselled about bulimia.", "2026-01-02T09:00:00Z"));
    let his = restricted(of("b", problem("t", "Bulimia")));
    client.ingest(&[ines(), tomas(), problem("c", "Asthma"), restricted(problem("r", "Bulimia")), counselling, his]);
    let (id, lee) = (client.patient(INES), server.client(&product.token("default", "lee", "clinician")));
    let route = |name: &str| format!("/v1/patients/{id}/{name}");
    let sees = |reader: &Client| {
        let seen = json!([
            reader.ask(&id, PROBLEMS),
            reader.ask(&id, "Summarise this patient"),
            reader.call("POST", &route("recall"), json!({"query": "eating disorder"})),
            reader.call("GET", &route("conversations"), Value::Null),
            reader.call("GET", &route("profile"), Value::Null),
        ]);
        seen.to_string().to_lowercase().contains("bulimia")
    };
    assert!(!sees(&client), "no role sees it");
    assert!(lee.ask(&id, PROBLEMS)["text"].as_str().unwrap().contains("restricted"));
    assert!(product.refusal(&["export", "patient", INES]).contains("grant"));

    assert_eq!(lee.request("POST", &route("break-glass"), &json!({"reason": " "})).0, 400);
    lee.call("POST", &route("break-glass"), json!({"reason": "collapsed in the clinic"}));
    lee.call("POST", &route("chat"), json!({"message": PROBLEMS}));
    assert!(sees(&lee) && !sees(&client));
    assert!(!lee.ask(&client.patient(TOMAS), PROBLEMS).to_string().contains("Bulimia"), "it covers one patient");
    let review = product.printed(&["audit", "broken-glass"]);
    assert_eq!(
        json!([review[0]["subject"], review[0]["patient"], review[0]["reason"]]),
        json!(["lee", id, "collapsed in the clinic"])
    );
    lee.ask(&id, PROBLEMS);
    assert!(product.cli(&["audit", "export", "--user", "lee"]).contains(",BTG,ask,"));
    let answer = format!("/v1/audit/answers/{}", product.last_question_of("lee"));
    assert_eq!(client.call("GET", &answer, Value::Null)["shown"], Value::Null);

    product.cli(&["safeguards", "withdraw", "-p", INES, "lee"]);
    client.call("POST", &route("safeguards"), json!({"change": "grant", "subject": "tester", "restricted": true}));
    assert!(!sees(&lee) && sees(&client));
    assert!(client.call("GET", &answer, Value::Null)["shown"].to_string().contains("Bulimia"));
    assert!(client.send("GET", &route("export"), &[], b"").1.contains("Counselled about bulimia"));
}

#[test]
fn a_restricted_patient_is_found_only_by_number_and_shows_nothing() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[restricted(ines()), problem("c", "Asthma")]);
    let (id, search) = (client.patient(INES), |by| client.call("POST", "/v1/patients/search", by));
    assert_eq!(search(json!({"name": "Vargakis"}))["patients"], json!([]));
    let seen = || {
        json!([
            search(json!({"identifier": INES})),
            client.ask(&id, "Summarise this patient"),
            client.ask(&id, "What is her date of birth?")
        ])
        .to_string()
    };
    assert!(["Vargakis", "1961", "Asthma"].iter().all(|hidden| !seen().contains(hidden)), "{}", seen());
    client.call("POST", &format!("/v1/patients/{id}/break-glass"), json!({"reason": "unconscious"}));
    assert!(["Vargakis", "1961", "Asthma"].iter().all(|shown| seen().contains(shown)));
}

#[test]
fn in_care_team_mode_a_clinician_needs_a_grant() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines()]);
    let id = client.patient(INES);
    let status = || client.request("POST", &format!("/v1/patients/{id}/ask"), &json!({"question": PROBLEMS})).0;
    assert_eq!(status(), 200);
    client.call("PUT", "/v1/settings/access", json!({"care_teams": true}));
    assert_eq!(status(), 403);
    product.cli(&["safeguards", "grant", "-p", INES, "tester"]);
    assert_eq!(status(), 200);
    assert!(product.refusal(&["ask", "-p", INES, PROBLEMS]).contains("care team"));
    product.cli(&["break-glass", "-p", INES, "--reason", "on call"]);
    product.cli(&["ask", "-p", INES, PROBLEMS]);
}

#[test]
fn a_later_label_reaches_what_was_told_of_the_same_thing() {
    let product = Product::new();
    let (server, client) = product.open();
    let secret = [problem("r", "Opioid dependence"), order("m", "Buprenorphine 8 MG Sublingual Tablet")];
    client.ingest(&[&[ines(), problem("c", "Nicotine dependence")][..], &secret].concat());
    let (id, lee) = (client.patient(INES), server.client(&product.token("default", "lee", "clinician")));
    let route = |name: &str| format!("/v1/patients/{id}/{name}");
    let tell = |message: &str| lee.call("POST", &route("chat"), json!({"message": message}));
    let told = tell("Her opioid dependence is in remission.");
    let record = told["remembered"][0]["id"].as_str().unwrap().split('.').next().unwrap();
    let log = product.cli(&["audit", "export", "--user", "lee"]);
    let event = log.lines().last().unwrap().split(',').next().unwrap();
    for message in ["She takes Subutex 8 mg daily.", "Her nicotine dependence is worse.", "Her dog is called Pickle."] {
        tell(message);
    }
    let seen = || {
        let pages = ["facts", "history", "timeline", "conversations", "profile", &format!("records/{record}")];
        let pages = pages.map(|page| lee.request("GET", &route(page), &Value::Null).1);
        let kept = client.call("GET", &format!("/v1/audit/answers/{event}"), Value::Null);
        let recalled = lee.call("POST", &route("recall"), json!({"query": "addiction"}));
        let seen = json!([pages, kept, recalled, lee.ask(&id, PROBLEMS)]).to_string().to_lowercase();
        ["opioid", "subutex", "is worse", "pickle"].map(|word| seen.contains(word))
    };
    assert_eq!(seen(), [true; 4]);
    client.ingest(&secret.map(restricted));
    assert_eq!(seen(), [false, false, true, true]);
    let trial = lee.call("POST", &route("forget"), json!({"topic": "opioid", "dry_run": true}));
    assert_eq!(trial["records"], 0);

    tell("Remember that she asked about opioid painkillers.");
    let facts = || lee.call("GET", &route("facts"), Value::Null).to_string();
    assert!(facts().contains("painkillers"), "a sentence that vanished would tell what is hidden");
    lee.call("POST", &route("break-glass"), json!({"reason": "collapsed in the clinic"}));
    assert!(facts().contains("remission"));
}

#[test]
fn a_later_label_goes_by_what_is_named_and_not_by_a_stray_word() {
    let product = Product::new();
    let (_server, client) = product.open();
    let drug = json!({"resourceType": "Medication", "id": "d", "code": {"text": "Methadone 10 MG Oral Tablet"}});
    let mut listed = with(order("l", ""), json!({"medicationReference": {"reference": "Medication/d"}}));
    listed.as_object_mut().unwrap().remove("medicationCodeableConcept");
    client.ingest(&[ines(), problem("o", "Encounter for screening for HIV"), drug.clone(), listed]);
    let route = |name: &str| format!("/v1/patients/{}/{name}", client.patient(INES));
    let remember = |text: &str| client.call("POST", &route("memories"), json!({"text": text}));
    let is_seen = |text: &str| client.call("GET", &route("facts"), Value::Null).to_string().contains(text);
    let told = [
        ("She had an episode of anaphylaxis to amoxicillin.", "amoxicillin", true),
        ("She takes warfarin for a blood clot.", "warfarin", true),
        ("She takes nitroglycerin sublingual as needed.", "nitroglycerin", true),
        ("She collects her Suboxone on Mondays.", "Mondays", false),
        ("She goes to the HIV clinic on Tuesdays.", "Tuesdays", false),
        ("She collects her methadone on Fridays.", "Fridays", false),
    ];
    for (text, word, _) in told {
        remember(text);
        assert!(is_seen(word), "{text}");
    }
    let secrets = [
        problem("a", "Major depressive disorder, single episode"),
        problem("b", "Alcohol in blood above the legal limit"),
        problem("c", "Asymptomatic HIV infection"),
        order("m", "Buprenorphine 8 MG / Naloxone 2 MG Sublingual Tablet"),
        drug,
    ];
    client.ingest(&secrets.map(restricted));
    for (text, word, stays) in told {
        assert_eq!(is_seen(word), stays, "{text}");
    }
    remember("She asked about an HIV test on Sunday.");
    assert!(is_seen("Sunday"), "a sentence that vanished would tell what is hidden");
}

#[test]
fn a_record_of_a_restricted_visit_does_not_show_its_source() {
    let product = Product::new();
    let (_server, client) = product.open();
    let visit = of(
        "a",
        json!({"resourceType": "Encounter", "id": "v", "status": "finished", "period": {"start": "2026-02-01"}}),
    );
    let result = with(sodium("s", 139.0, "2026-02-01"), json!({"encounter": {"reference": "Encounter/v"}}));
    client.ingest(&[ines(), visit.clone(), result]);
    let id = client.patient(INES);
    let cited = client.ask(&id, "Last sodium?")["citations"][0]["memory"].as_str().unwrap().to_owned();
    let route = format!("/v1/patients/{id}/records/{}", cited.split('.').next().unwrap());
    assert_eq!(client.request("GET", &route, &Value::Null).0, 200);
    client.ingest(&[restricted(visit)]);
    assert_eq!(client.request("GET", &route, &Value::Null).0, 404);
}
