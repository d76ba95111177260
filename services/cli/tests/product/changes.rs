//! How later messages change what is on record, whatever the order in which they arrive.

use serde_json::{Value, json};

use crate::feeds::{HL7, assert_values};
use crate::fhir::{self, INES, with};
use crate::harness::Product;

/// `who` is a record number, and then any fields of the PID from the name on. It is sent at 09:00 on `day` of January.
fn message(who: &str, day: u8, kind: &str, segments: &[&str]) -> String {
    let (number, rest) = who.split_once('|').unwrap_or((who, "Quill^Mara||19900203|F"));
    let number = if number.contains('^') { number.into() } else { format!("{number}^^^EAST^MR") };
    let header = format!("MSH|^~\\&|APP|EAST|||202601{day:02}0900||{kind}|M{day}|P|2.5.1\rPID|1||{number}||{rest}");
    format!("{header}\r{}\r", segments.join("\r"))
}

fn segment(name: &str, fields: &[(usize, &str)]) -> String {
    let field = |at| fields.iter().find(|(number, _)| *number == at).map_or("", |(_, text)| text);
    (1..=45).fold(name.into(), |text: String, at| text + "|" + field(at))
}

fn visit(class: &str, ward: &str, number: &str) -> String {
    segment("PV1", &[(2, class), (3, ward), (19, number)])
}

fn note(who: &str, day: u8, event: &str, text: &str) -> String {
    message(who, day, &format!("MDM^{event}"), &["TXA|1|PN||||||||||D1|||||AU", &format!("OBX|1|TX|||{text}")])
}

fn potassium(who: &str, day: u8, collected: u8, value: f64, status: &str) -> String {
    let obr = format!("OBR|1||A1|C^Chemistry^L|||202601{collected:02}0700");
    message(who, day, "ORU^R01", &[&obr, &format!("OBX|1|NM|2823-3^Potassium^LN||{value}|mmol/L|||||{status}")])
}

/// Each case is a record number, a question and its values. They hold forwards, backwards, and after a replay and a reprocess.
#[track_caller]
fn assert_outcome(messages: &[String], cases: &[(&str, &str, Value)]) {
    for file in [messages.concat(), messages.iter().rev().cloned().collect()] {
        let product = Product::new();
        let (_server, client) = product.open();
        let check = || {
            for (number, question, values) in cases {
                assert_values(&client, number, &[(question, None, values.clone())]);
            }
        };
        let report = client.upload("", HL7, &file);
        assert_eq!((&report["held"], &report["rejected"]), (&json!([]), &json!([])));
        check();
        assert_eq!(client.upload("", HL7, &file)["stored"], 0);
        product.cli(&["reprocess"]);
        check();
    }
}

#[test]
fn only_a_message_that_says_so_lifts_a_restriction() {
    let (ward, diagnosis) = (visit("I", "4W", "V1"), "DG1|1||F10.20^Alcohol dependence^I10|||F");
    let messages = [
        message("1", 1, "ADT^A01", &[&ward, "ARV|1|A|R", diagnosis]),
        message("1", 4, "ADT^A03", &[&ward, diagnosis]),
        message("2", 1, "ADT^A01", &[&ward, "ARV|1|A|R"]),
        message("2", 4, "ADT^A03", &[&ward, "DG1|1||^Gout"]),
        message("3", 1, "ADT^A01", &[&ward, "ARV|1|A|R", diagnosis]),
        message("3", 2, "ADT^A08", &[&ward, "ARV|1|D|R", diagnosis]),
        message("3", 4, "ADT^A03", &[&ward, diagnosis]),
        potassium("4", 1, 1, 6.2, "P").replace("||ORU", "|R|ORU"),
        potassium("4", 2, 1, 6.1, "F"),
    ];
    let question = "Does she have alcohol dependence?";
    let cases = [
        ("1", question, json!([])),
        ("2", "Does she have gout?", json!([])),
        ("3", question, json!([true])),
        ("4", "last potassium", json!([])),
    ];
    assert_outcome(&messages, &cases);
}

#[test]
fn a_change_under_the_surviving_number_finds_its_record() {
    let messages = [
        message("1", 1, "ADT^A01", &[&visit("I", "4W", "V1")]),
        message("1", 2, "RDE^O11", &["ORC|NW|R1|||||||20260102", "RXE||^Digoxin", "ORC|NW|R2", "RXE||^Ramipril"]),
        note("1", 2, "T02", "Diagnosed with sarcoidosis."),
        message("2", 3, "ADT^A40", &["MRG|1^^^EAST^MR"]),
        message("2", 4, "ORM^O01", &["ORC|DC|R1"]),
        note("2", 4, "T11", ""),
        message("2", 5, "ADT^A03", &[&visit("I", "4W", "V1")]),
    ];
    let cases = [
        ("2", "current medications", json!(["Ramipril"])),
        ("2", "how many admissions", json!([1])),
        ("2", "length of stay in days", json!([4.0])),
        ("2", "Does she have sarcoidosis?", json!([])),
    ];
    assert_outcome(&messages, &cases);

    let product = Product::new();
    let (_server, client) = product.open();
    client.upload("", HL7, &messages.concat());
    let list = |number, status| format!("MRN,Drug,Start,Status\n{number},Atenolol,2025-01-01,{status}\n");
    client.upload("", HL7, &[message("3", 1, "ADT^A08", &[]), message("4", 1, "ADT^A08", &[])].concat());
    client.upload("", "text/csv", &list(3, "active"));
    product.cli(&["merge", "3", "--into", "4"]);
    client.upload("", "text/csv", &list(4, "stopped"));
    assert_values(&client, "4", &[("Is she on atenolol?", None, json!([false]))]);
    product.cli(&["unmerge", "3"]);
    assert_values(&client, "3", &[("Is she on atenolol?", None, json!([true]))]);
}

#[test]
fn an_empty_field_changes_nothing_of_a_patient() {
    let died = |number, fields| format!("{number}|Quill^Mara||19900203|F{}{fields}", "|".repeat(21));
    let expired = segment("PV1", &[(2, "I"), (19, "V1"), (36, "20")]);
    let messages = [
        message(&died(1, "20260101|Y"), 1, "ADT^A08", &[]),
        message("1|Quill^Mara", 2, "ADT^A31", &[]),
        message(&died(2, "20260101|Y"), 1, "ADT^A08", &[]),
        message(&died(2, "\"\"|"), 2, "ADT^A08", &[]),
        message("2|Quill^Mara", 3, "ADT^A08", &[]),
        message("3", 4, "ADT^A03", &[&expired]),
        message("4", 4, "ADT^A03", &[&expired]),
        message("4", 5, "ADT^A13", &[&visit("I", "4W", "V1")]),
    ];
    let cases = [
        ("1", "date of death", json!(["2026-01-01"])),
        ("1", "date of birth", json!(["1990-02-03"])),
        ("2", "date of death", json!([])),
        ("2", "date of birth", json!(["1990-02-03"])),
        ("3", "date of death", json!(["2026-01-04T09:00"])),
        ("4", "date of death", json!([])),
    ];
    assert_outcome(&messages, &cases);
}

#[test]
fn a_visit_is_all_of_its_messages() {
    let adt = |who, day, event, class, ward| message(who, day, &format!("ADT^{event}"), &[&visit(class, ward, "V1")]);
    let lives = [
        ("1", vec![("A01", "I", "4W"), ("A08", "I", "4W")]),
        ("2", vec![("A01", "I", "4W"), ("A11", "I", "4W"), ("A08", "I", "4W")]),
        ("3", vec![("A01", "I", "4W"), ("A03", "I", "4W"), ("A08", "", "")]),
        ("4", vec![("A05", "I", "4W"), ("A08", "I", "4W")]),
        ("5", vec![("A01", "I", "4W"), ("A02", "I", "ICU"), ("A08", "I", ""), ("A02", "I", "4W"), ("A03", "I", "4W")]),
        ("6", vec![("A04", "E", "ED"), ("A06", "I", "4W")]),
        ("7", vec![("A01", "I", "4W"), ("A02", "I", "ICU"), ("A12", "I", "4W"), ("A03", "I", ""), ("A13", "I", "")]),
    ];
    let mut messages = Vec::new();
    for (who, events) in lives {
        messages.extend((1..).zip(events).map(|(day, (event, class, ward))| adt(who, day, event, class, ward)));
    }
    messages.extend([
        adt("8", 1, "A01", "I", "4W"),
        message("8", 2, "ADT^A01", &[&visit("I", "4W", "V2")]),
        message("8", 3, "ADT^A42", &["MRG|8^^^EAST^MR||||V1", &visit("I", "4W", "V2")]),
        adt("9", 1, "A01", "I", "4W"),
        message("9", 2, "ADT^A50", &["MRG|9^^^EAST^MR||||V1", &visit("I", "4W", "V2")]),
        message("9", 4, "ADT^A03", &[&visit("I", "4W", "V2")]),
    ]);
    let (admissions, admitted) = ("how many admissions", "Is she currently admitted?");
    let cases = [
        ("1", admitted, json!([true])),
        ("2", admissions, json!([])),
        ("3", "length of stay in days", json!([1.0])),
        ("4", admissions, json!([])),
        ("5", "How many days was she in the ICU?", json!([2.0])),
        ("6", "how many emergency visits", json!([1])),
        ("6", admissions, json!([1])),
        ("7", "how many ICU stays", json!([])),
        ("7", admitted, json!([true])),
        ("8", admissions, json!([1])),
        ("9", "length of stay in days", json!([3.0])),
    ];
    assert_outcome(&messages, &cases);
}

#[test]
fn a_message_that_states_no_status_revives_no_order() {
    let order = |day, orc: &str, rxe| message("1", day, "RDE^O11", &[&format!("ORC|{orc}"), rxe]);
    let messages = [
        order(1, "NW|R1|||||||20260101", "RXE||^Digoxin|125||mcg"),
        order(2, "DC|R1", "RXE||^Digoxin"),
        order(3, "RE|R1|||||||20260103", "RXE||^Digoxin|125||mcg"),
        order(1, "NW|R2|||||||20260101", "RXE||^Ramipril|5||mg"),
        order(2, "HD|R2", ""),
        order(3, "XO|R2|||||||20260103", "RXE||^Ramipril|10||mg"),
        order(1, "NW|R3|||||||20260101", "RXE||^Atenolol|50||mg"),
        order(3, "XO|R3|||||||20260103", "RXE|^BID|^Atenolol"),
        order(1, "NW|R4|||||||20260101", "RXE||^Sertraline|50||mg"),
        order(2, "DC|R4", ""),
        order(3, "SC|R4|||IP||||20260103", "RXE||^Sertraline|50||mg"),
    ];
    let cases = [
        ("1", "current medications", json!(["Sertraline", "Atenolol"])),
        ("1", "current dose of atenolol", json!([50.0])),
        ("1", "When was digoxin started?", json!(["2026-01-01"])),
    ];
    assert_outcome(&messages, &cases);
}

#[test]
fn an_addendum_adds_and_a_correction_replaces() {
    let ward = visit("I", "4W", "V1");
    let messages = [
        note("1", 1, "T02", "Diagnosed with sarcoidosis."),
        note("1", 2, "T06", "Also has gout."),
        note("2", 1, "T02", "Diagnosed with sarcoidosis."),
        note("2", 2, "T06", "Also has gout."),
        note("2", 3, "T11", ""),
        potassium("3", 3, 3, 6.1, "F"),
        potassium("3", 4, 2, 4.1, "C"),
        potassium("4", 1, 1, 3.9, "F"),
        potassium("4", 2, 2, 6.1, "F"),
        potassium("4", 3, 2, 4.1, "C"),
        message("5", 1, "ADT^A01", &[&ward, "DG1|1||^Syncope|||A", "DG1|2||^Lymphoma|||F"]),
        message("5", 2, "ADT^A08", &[&ward, "DG1|1||^Sarcoidosis|||F"]),
        message("5", 3, "ADT^A08", &[&ward, "DG1|2||^Gout|||F"]),
    ];
    let cases = [
        ("1", "Does she have sarcoidosis?", json!([true])),
        ("1", "Does she have gout?", json!([true])),
        ("2", "Does she have sarcoidosis?", json!([])),
        ("3", "all potassium results", json!([4.1])),
        ("4", "all potassium results", json!([3.9, 4.1])),
        ("5", "Has she ever had lymphoma?", json!([])),
        ("5", "Has she ever had syncope?", json!([true])),
        ("5", "Has she ever had sarcoidosis?", json!([true])),
    ];
    assert_outcome(&messages, &cases);
}

#[test]
fn a_correction_reaches_a_report_s_results_and_another_feed_s_copy() {
    let product = Product::new();
    let (_server, client) = product.open();
    let report = |id, status, members: &[&str]| {
        let members: Vec<_> = members.iter().map(|id| json!({"reference": format!("Observation/{id}")})).collect();
        let report = json!({"resourceType": "DiagnosticReport", "id": id, "status": status, "code": {"text": "Panel"}});
        fhir::of("a", with(report, json!({"result": members})))
    };
    let results = [("1", 121.0, "2026-01-01"), ("2", 132.0, "2026-01-02"), ("3", 153.0, "2026-01-03")];
    client.ingest(&[&[fhir::ines()], &results.map(|(id, value, day)| fhir::sodium(id, value, day))[..]].concat());
    client.ingest(&[report("r", "entered-in-error", &["1", "2"]), report("s", "final", &["2"])]);
    client.ingest_from("lab", &[fhir::ines(), fhir::sodium("x", 153.0, "2026-01-03")]);
    client.ingest_from("lab", &[with(fhir::sodium("x", 143.0, "2026-01-03"), json!({"status": "corrected"}))]);
    assert_values(&client, INES, &[("all sodium results", None, json!([132.0, 143.0]))]);
}

#[test]
fn a_later_document_ends_an_entry_whose_start_it_leaves_out() {
    let document = |written: &str, status: &str, period: &str| {
        format!(
            r#"<ClinicalDocument xmlns="urn:hl7-org:v3"><id root="{written}"/><effectiveTime value="{written}"/>
            <recordTarget><patientRole><id root="1.2" extension="77"/></patientRole></recordTarget>
            <component><structuredBody><component><section><code code="10160-0"/><entry>
            <substanceAdministration moodCode="INT"><id root="1.3" extension="m"/><statusCode code="{status}"/>
            <effectiveTime>{period}</effectiveTime><consumable><manufacturedProduct><manufacturedMaterial>
            <code code="3407" codeSystem="2.16.840.1.113883.6.88" displayName="Digoxin"/>
            </manufacturedMaterial></manufacturedProduct></consumable></substanceAdministration>
            </entry></section></component></structuredBody></component></ClinicalDocument>"#
        )
    };
    let product = Product::new();
    let (_server, client) = product.open();
    client.upload("", "application/xml", &document("20250901", "completed", r#"<high value="20250801"/>"#));
    client.upload("", "application/xml", &document("20250301", "active", r#"<low value="20250201"/>"#));
    let cases =
        [("Is she on digoxin?", None, json!([false])), ("When was digoxin started?", None, json!(["2025-02-01"]))];
    assert_values(&client, "77", &cases);
}

#[test]
fn a_shared_identifier_does_not_join_two_record_numbers() {
    let product = Product::new();
    let (_server, client) = product.open();
    let held = |text: String| client.upload("", HL7, &text)["held"].as_array().unwrap().len();
    assert_eq!(held(potassium("1^^^EAST^MR~8812^^^EAST^PI", 1, 1, 6.1, "F")), 0);
    assert_eq!(held(potassium("2^^^EAST^MR~8812^^^EAST^PI", 2, 2, 3.1, "F")), 3);
    assert_eq!(held(potassium("5^^^WEST^MR~8812^^^EAST^PI", 3, 3, 4.4, "F")), 0, "another authority's number");
    assert_eq!(held(message("3^^^EAST^MR~8812^^^EAST^PI", 4, "ADT^A47", &["MRG|1^^^EAST^MR"])), 0);
    assert_values(&client, "3", &[("all potassium results", None, json!([6.1, 4.4]))]);
}

/// A PV1 of visit V1, whose times are a day of January and an hour.
fn stay(class: &str, start: &str, end: &str) -> String {
    let [start, end] = [start, end].map(|time| if time.is_empty() { String::new() } else { format!("202601{time}00") });
    segment("PV1", &[(2, class), (19, "V1"), (44, &start), (45, &end)])
}

#[test]
fn a_restriction_is_lifted_by_its_own_code_and_for_its_own_visit() {
    let (ward, gout) = (visit("I", "4W", "V1"), "DG1|1||^Gout|||F");
    let result = |who, day, arv: &str| potassium(who, day, 1, 5.0, "F") + arv;
    let in_visit = |who, day, value| potassium(who, day, day, value, "F").replace("OBR", &format!("{ward}\rOBR"));
    let messages = [
        message("1", 1, "ADT^A01", &[&ward, "ARV|1|A|PSY", gout]),
        message("1", 2, "ADT^A08", &[&ward, "ARV|1|A|LOC", gout]),
        message("1", 3, "ADT^A08", &[&ward, "ARV|1|D|LOC", gout]),
        message("2", 1, "ADT^A01", &[&ward, "ARV|1|A|PSY", gout]),
        message("2", 2, "ADT^A08", &["ARV|1|A|OI", &ward, gout]),
        message("3", 1, "ADT^A01", &[&ward, "ARV|1|A|PSY", "ARV|2|A|LOC", gout]),
        message("3", 2, "ADT^A08", &[&ward, "ARV|1|D|LOC", gout]),
        message("3", 3, "ADT^A08", &[&ward, gout]),
        message("3", 4, "ADT^A08", &[&ward, "ARV|1|D|PSY", gout]),
        message("4", 1, "ADT^A01", &[&stay("I", "0109", ""), "ARV|1|A|R"]),
        in_visit("4", 2, 3.1),
        message("4", 2, "RDE^O11", &[&ward, "ORC|NW|R1", "RXE||^Lithium|300||mg"]),
        message("4", 10, "RDE^O11", &["ORC|XO|R1", "RXE||^Lithium|600||mg"]),
        message("4", 3, "ADT^A03", &[&stay("I", "0109", "0309")]),
        message("4", 9, "ADT^A04", &[&stay("O", "0906", ""), "ARV|1|A|N"]),
        in_visit("4", 9, 4.2),
        message("5", 1, "ADT^A01", &[&ward, &segment("DG1", &[(1, "1"), (3, "^Gout"), (6, "W"), (18, "Y")])]),
        message("5", 2, "ADT^A03", &[&ward, "DG1|1||^Gout|||A", "DG1|2||^Gout|||F"]),
        result("6", 1, ""),
        result("6", 2, "ARV|1|A|R\r"),
        result("6", 3, "ARV|1|D|R\r"),
        result("7", 1, "ARV|1|A|R\r"),
        result("7", 2, "ARV|1|D|R\r"),
        result("7", 3, "ARV|1|A|R\r"),
    ];
    let (gout, results) = ("Does she have gout?", "all potassium results");
    let cases = [
        ("1", gout, json!([])),
        ("2", gout, json!([])),
        ("3", gout, json!([true])),
        ("4", results, json!([4.2])),
        ("4", "current medications", json!([])),
        ("5", gout, json!([])),
        ("6", results, json!([5.0])),
        ("7", results, json!([])),
    ];
    assert_outcome(&messages, &cases);
}

#[test]
fn a_row_keeps_the_label_of_the_row_that_it_succeeds() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.upload("", HL7, &message("1", 1, "ADT^A08", &[]));
    for rest in ["5.0,Preliminary,Y", "5.1,Final,", "5.2,Corrected,"] {
        let table = format!("MRN,Test,Date,Value,Status,Confidential\n1,Potassium,2026-01-02,{rest}\n");
        assert_eq!(client.upload("", "text/csv", &table)["stored"], 1);
        assert_values(&client, "1", &[("all potassium results", None, json!([]))]);
    }
}

#[test]
fn an_allergy_outlasts_a_duplicate_chart_and_a_brief_listing() {
    let allergy = |who, day, segment| message(who, day, "ADT^A08", &[segment]);
    let merge = |who, day, retired| message(who, day, "ADT^A40", &[&format!("MRG|{retired}^^^EAST^MR")]);
    let (whole, deleted) = ("IAM|1|DA|^Penicillin|SV|Anaphylaxis|A", "IAM|1|DA|^Penicillin|||D");
    let messages = [
        [allergy("1", 1, whole), allergy("11", 2, whole), allergy("11", 3, deleted), merge("1", 4, 11)].concat(),
        [allergy("2", 1, whole), allergy("12", 2, "AL1|1|DA|^Penicillin"), merge("2", 3, 12)].concat(),
        allergy("3", 1, whole),
        allergy("3", 2, "AL1|1|DA|^Penicillin"),
        [allergy("4", 1, whole), allergy("14", 2, whole), merge("4", 3, 14), allergy("4", 4, deleted)].concat(),
    ];
    let cases = [("1", true), ("2", true), ("3", true), ("4", false)].map(|(who, has)| {
        (who, "What was the reaction to penicillin?", if has { json!(["Anaphylaxis"]) } else { json!([]) })
    });
    assert_outcome(&messages, &cases);
}

#[test]
fn a_death_is_taken_back_however_it_was_told() {
    let (ward, expired) = (visit("I", "4W", "V1"), segment("PV1", &[(2, "I"), (19, "V1"), (36, "20")]));
    let who = |number, fields| format!("{number}|Quill^Mara||19900203|F{}{fields}", "|".repeat(21));
    let messages = [
        message(&who(1, "|N"), 1, "ADT^A01", &[&ward]),
        message(&who(1, "20260102|Y"), 2, "ADT^A03", &[&expired]),
        message(&who(1, "|N"), 3, "ADT^A13", &[&ward]),
        message("2", 1, "ADT^A03", &[&expired]),
        message(&who(2, "\"\"|N"), 2, "ADT^A31", &[]),
        message("2", 3, "ADT^A01", &[&visit("I", "4W", "V2")]),
        message(&who(3, "|N"), 1, "ADT^A01", &[&ward]),
        message(&who(3, "|N"), 2, "ADT^A03", &[&expired]),
    ];
    let died = "date of death";
    assert_outcome(
        &messages,
        &[("1", died, json!([])), ("2", died, json!([])), ("3", died, json!(["2026-01-02T09:00"]))],
    );
}

#[test]
fn a_merge_releases_what_was_held_for_its_new_number() {
    let (old, new) = ("1^^^EAST^MR~8812^^^MPI^PI", "2^^^EAST^MR~8812^^^MPI^PI");
    for (survivor, retired) in [(new, "MRG|1^^^EAST^MR"), (old, "MRG|2^^^EAST^MR")] {
        let product = Product::new();
        let (_server, client) = product.open();
        client.upload("", HL7, &message(old, 1, "ADT^A08", &[]));
        assert_ne!(client.upload("", HL7, &potassium(new, 2, 2, 6.8, "F"))["held"], json!([]));
        client.upload("", HL7, &message(survivor, 3, "ADT^A40", &[retired]));
        assert_values(&client, &survivor[..1], &[("last potassium", None, json!([6.8]))]);
        assert_eq!(client.call("GET", "/v1/pending", Value::Null)["records"], json!([]));
    }
}

#[test]
fn an_order_keeps_its_end_until_it_is_placed_again_or_refilled() {
    let order = |who, day, orc: &str, rest: &str| message(who, day, "RDE^O11", &[&format!("ORC|{orc}"), rest]);
    let (drug, placed) = ("RXE||^Warfarin|5||mg", "NW|R1|||||||20260101");
    let course = format!("{drug}\rTQ1|1||QD||||20260101|20260108");
    let messages = [
        order("1", 1, placed, drug),
        order("1", 5, "DC|R1|||||||202601050900", drug),
        order("1", 5, "NW|R1|||||||202601050900", "RXE||^Warfarin|2||mg"),
        order("2", 1, placed, drug),
        order("2", 5, "DC|R1", &format!("{drug}\rTQ1|1||||||20260101")),
        order("2", 5, "NW|R1|||||||202601050900", "RXE||^Warfarin|2||mg"),
        order("3", 1, placed, drug),
        order("3", 1, "DC|R1", drug),
        order("4", 1, placed, drug),
        order("4", 2, "SC|R1|||CM", drug),
        order("4", 3, "RF|R1|||||||20260103", drug),
        order("5", 1, placed, drug),
        order("5", 2, "DC|R1", drug),
        order("5", 3, "RF|R1|||||||20260103", drug),
        order("6", 1, placed, &course),
        order("6", 10, "RE|R1", drug),
        order("7", 1, placed, &course),
        order("7", 2, "HD|R1", ""),
        order("7", 3, "RL|R1|||||||20260103", drug),
    ];
    let (dose, is_on) = ("current dose of warfarin", "Is she on warfarin?");
    let mut cases = vec![("1", dose, json!([2.0])), ("2", dose, json!([2.0])), ("4", dose, json!([5.0]))];
    cases.extend(["3", "5", "6", "7"].map(|who| (who, is_on, json!([false]))));
    cases.push(("6", "When was warfarin started?", json!(["2026-01-01"])));
    assert_outcome(&messages, &cases);
}

#[test]
fn visits_under_one_number_each_keep_their_own_messages() {
    let adt = |who, day, event, pv1: String, dg1| message(who, day, &format!("ADT^{event}"), &[&pv1, dg1]);
    let messages = [
        adt("1", 1, "A04", stay("E", "0109", ""), ""),
        adt("1", 2, "A06", stay("I", "0209", ""), ""),
        adt("1", 3, "A03", stay("E", "0109", "0209"), ""),
        adt("2", 1, "A01", stay("I", "0109", ""), ""),
        adt("2", 3, "A03", stay("I", "0109", "0309"), ""),
        adt("2", 8, "A01", stay("I", "0809", ""), ""),
        adt("2", 9, "A08", stay("I", "0109", "0309"), ""),
        adt("3", 1, "A04", stay("O", "0109", ""), "DG1|1||^Atrial fibrillation|||F"),
        adt("3", 8, "A04", stay("O", "0809", ""), "DG1|1||^Lymphoma|||F"),
        adt("3", 9, "A08", stay("O", "0809", ""), "DG1|1||^Gout|||F"),
        adt("4", 1, "A04", stay("E", "0109", ""), ""),
        adt("4", 2, "A06", stay("I", "", ""), ""),
        adt("4", 3, "A03", stay("I", "0109", "0309"), ""),
    ];
    let (admissions, admitted) = ("how many admissions", "Is she currently admitted?");
    let cases = [
        ("1", admitted, json!([true])),
        ("1", admissions, json!([1])),
        ("2", admitted, json!([true])),
        ("2", admissions, json!([2])),
        ("3", "Has she ever had atrial fibrillation?", json!([true])),
        ("3", "Has she ever had lymphoma?", json!([])),
        ("4", admissions, json!([1])),
        ("4", admitted, json!([false])),
    ];
    assert_outcome(&messages, &cases);
}

#[test]
fn a_restricted_result_that_is_sent_again_does_not_undo_its_correction() {
    let restricted = |number, day, value, status| potassium(number, day, 1, value, status).replace("||ORU", "|R|ORU");
    let product = Product::new();
    let (_server, client) = product.open();
    for (number, status, values) in [("1", "C", json!([4.1])), ("2", "W", json!([]))] {
        let first = [restricted(number, 1, 6.1, "F"), restricted(number, 2, 4.1, status)];
        client.upload("", HL7, &[first.concat(), restricted(number, 3, 6.1, "F")].concat());
        client.upload("", HL7, &restricted(number, 4, 6.1, "F"));
        product.cli(&["safeguards", "grant", "-p", number, "tester", "--restricted"]);
        assert_values(&client, number, &[("last potassium", None, values)]);
    }
}
