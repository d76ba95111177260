use std::cmp::Ordering;

use anamnesis_core::{DetailKind, FactKind, Standing, Status};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const PID: &str = "PID|1||0042^^^EAST^MR||Thistlewood^Ines||19610203|F";
const OBR: &str = "OBR|1||A9|2951-2^Sodium^LN|||202402010730";

fn message(kind: &str, minute: u8, segments: &[&str]) -> String {
    format!(
        "MSH|^~\\&|LAB|EAST|||2024020109{minute:02}-0500||{kind}|M{minute}|P|2.5.1\r{PID}\r{}\r",
        segments.join("\r")
    )
}

fn result(minute: u8, kind: &str, value: &str, status: &str) -> String {
    message("ORU^R01", minute, &[OBR, &format!("OBX|1|{kind}|2951-2^Sodium^LN||{value}|mmol/L|135-145|L|||{status}")])
}

fn observation(text: String) -> Record {
    accepted("m.hl7", text).record("Observation").clone()
}

pub fn sample() -> String {
    let order = ["ORC|NW|R1", "RXE|^BID|11289^Warfarin^RXNORM|2||mg", "RXR|PO^Oral"];
    let visit =
        ["PV1|1|I|Ward 3||||1^Oyelaran^Femi||||||||||||V1", "AL1|1|DA|^Codeine|SV|Rash", "DG1|1|I10|I10|Hypertension"];
    let vaccine = ["ORC|RE", "RXA|0|1|20231001||03^MMR^CVX|999||||||||||||00^Parental decision||RE"];
    let document = ["TXA|1|DS||202402011000||||||||D1|||||AU", "OBX|1|TX|||Went home.", "OBX|2|TX|||No fever."];
    [
        "FHS|^~\\&\rBHS|^~\\&\r".into(),
        result(1, "SN", "<^120", "F"),
        message("RDE^O11", 2, &order),
        message("ADT^A01", 3, &visit),
        message("VXU^V04", 4, &vaccine),
        message("MDM^T02", 5, &document),
        message("ADT^A40", 6, &["MRG|0043"]),
        "BTS|6\rFTS|1\r".into(),
    ]
    .concat()
}

#[test]
fn a_batch_of_every_type_is_read() {
    let outcome = accepted("m.hl7", sample());
    assert_eq!(outcome.person().identifiers[0].value, "0042");
    let sodium = outcome.fact("Sodium");
    assert_eq!(
        (outcome.values(), sodium.normal.as_ref().unwrap().to_string()),
        (vec!["<120 mmol/L".into()], "135-145 mmol/L".into())
    );
    assert_eq!(sodium.time.unwrap().to_string(), "2024-02-01T07:30-05:00");
    assert_eq!(json!(outcome.fact("Warfarin").dosage)["frequency"], "BID");
    assert_eq!(outcome.fact("inpatient encounter").status, Status::Active);
    assert_eq!(outcome.fact("Codeine").details(DetailKind::Severity).next().unwrap().label, "severe");
    assert_eq!(outcome.fact("Hypertension").concept.codings[0].system, anamnesis_core::system::ICD10CM);
    let vaccine = outcome.fact("MMR");
    assert_eq!((vaccine.kind, vaccine.status, vaccine.dosage.is_none()), (FactKind::Vaccine, Status::NotDone, true));
    assert_eq!(outcome.notes()[0].text, "Went home.\nNo fever.");
    let merge = json!(outcome.record("PatientLink").content);
    assert_eq!(merge["merge"]["retired"][1], json!({"kind": "Patient", "system": "EAST", "value": "0043"}));
}

#[test]
fn a_results_versions_are_ordered_by_what_they_are_and_not_by_arrival() {
    let first = observation(result(2, "NM", "129", "F"));
    for (later, order) in
        [("C", Ordering::Greater), ("W", Ordering::Greater), ("D", Ordering::Greater), ("P", Ordering::Less)]
    {
        let other = observation(result(3, "NM", "139", later));
        assert!(other.source == first.source && other.fingerprint != first.fingerprint);
        assert_eq!(other.version.compare(&first.version), order, "{later}");
    }
    assert_eq!(observation(result(3, "NM", "129", "W")).version.standing, Standing::Withdrawn);
    assert!(observation(result(9, "NM", "129", "F")).fingerprint == first.fingerprint, "a replay with a new stamp");
    assert_eq!(accepted("m.hl7", result(3, "NM", "0", "X")).values(), [""; 0]);
}

#[test]
fn an_order_that_is_released_is_not_taken_for_a_replay() {
    let order = |minute, control| {
        let text = message("RDE^O11", minute, &[&format!("ORC|{control}|R1"), "RXE||^Warfarin"]);
        let outcome = accepted("m.hl7", text);
        (outcome.record("MedicationRequest").clone(), outcome.fact("Warfarin").status)
    };
    let [new, held, released, stopped] = [order(1, "NW"), order(2, "HD"), order(3, "RL"), order(4, "DC")];
    assert_eq!([held.1, released.1, stopped.1], [Status::OnHold, Status::Active, Status::Stopped]);
    assert!(new.0.source == released.0.source && new.0.fingerprint != released.0.fingerprint);
}

#[test]
fn one_record_number_at_two_facilities_is_two_patients() {
    let patient = |text: String| accepted("m.hl7", text).records[0].source.clone();
    let east = result(1, "NM", "1", "F");
    assert!(patient(east.clone()) != patient(east.replace("^EAST^", "^WEST^")));
    assert!(patient(east.clone()) == patient(east.replace("^^^EAST^MR", "")));
}

#[test]
fn values_are_read_as_senders_write_them() {
    for (kind, sent, read) in [
        ("SN", "^1^:^64", "1:64"),
        ("SN", "^2^-^5", "2-5 mmol/L"),
        ("SN", "^2^+", "2+"),
        ("ST", ">9", ">9 mmol/L"),
        ("NM", "NaN", "NaN"),
        ("CE", "N^Salt & water", "Salt & water"),
    ] {
        assert_eq!(accepted("m.hl7", result(1, kind, sent, "F")).values(), [read]);
    }
    assert_eq!(accepted("m.hl7", result(1, "NM", "7", "F").replace("mmol/L", "10^9/L")).values(), ["7 10^9/L"]);
}

#[test]
fn any_text_survives_any_line_ending() {
    let pieces = [
        ("a b", "a b"),
        ("^", "^"),
        ("&", "&"),
        ("\\F\\", "|"),
        ("\\E\\", "\\"),
        ("\\.br\\", "\n"),
        ("\nCHF", "\nCHF"),
        ("é", "é"),
        ("\\X41\\", "A"),
    ];
    let mut random = StdRng::seed_from_u64(7);
    for _ in 0..200 {
        let chosen: Vec<_> = (0..random.random_range(1..9)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
        let (sent, meant): (String, String) = chosen.into_iter().unzip();
        let end = ["\r", "\n", "\r\n"].choose(&mut random).unwrap();
        let text = result(1, "TX", &format!("x{sent}"), "F").replace('\r', end);
        assert_eq!(accepted("m.hl7", &text).values(), [format!("x{meant}").trim()], "{text:?}");
    }
}

#[test]
fn the_character_set_is_that_of_msh_18() {
    let text = result(1, "NM", "1", "F").replace("Ines", "Inès");
    let latin = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    assert_eq!(
        accepted("m.hl7", latin(&text.replace("|2.5.1", "|2.5.1||||||8859/1"))).person().names[0].given,
        ["Inès"]
    );
    assert!(
        try_read("m.hl7", latin(&text), &Options::default()).unwrap().rejected[0]
            .starts_with("m.hl7 message 1: MSH-18")
    );
}

#[test]
fn a_bad_message_is_named_and_the_rest_is_kept() {
    let text = result(1, "NM", "1", "F").replace("0042^^^EAST^MR", "") + &result(2, "NM", "2", "F");
    let outcome = read_with("m.hl7", text, &Options::default());
    assert_eq!(outcome.rejected, ["m.hl7 message 1: PID-3: the identifier is missing"]);
    assert_eq!(outcome.values(), ["2 mmol/L"]);
    let broken = result(1, "NM", "1", "F").replace('\r', "\n").replace("OBX|", "OBX\n|");
    assert!(try_read("m.hl7", broken, &Options::default()).unwrap().rejected[0].contains("OBX: a line break"));
    assert!(refusal("m.hl7", PID).contains("no MSH"));
}

#[test]
fn a_notice_does_not_blank_its_document_and_a_replacement_names_its_parent() {
    let document = |event, txa: &str, text: &[&str]| accepted("m.hl7", message(event, 1, &[&[txa], text].concat()));
    let first = document("MDM^T02", "TXA|1|DS||||||||||D1", &["OBX|1|TX|||One"]);
    assert_eq!(document("MDM^T03", "TXA|1|DS||||||||||D1", &[]).records.len(), 1);
    let second = document("MDM^T10", "TXA|1|DS||||||||||D2|D1", &["OBX|1|TX|||Two"]);
    assert_eq!(json!(second.records[1].content)["clinical"]["replaces"], json!([first.records[1].source]));
    assert_eq!(document("MDM^T11", "TXA|1|DS||||||||||D1", &[]).records[1].version.standing, Standing::Withdrawn);
}

#[test]
fn an_access_restriction_labels_what_its_message_says() {
    let labels = |kind, segments: &[&str]| accepted("m.hl7", message(kind, 1, segments)).labels();
    let (obx, pv1) = ("OBX|1|NM|2951-2^Sodium^LN||140", "PV1|1|I|||||||||||||||||V1");
    assert_eq!(labels("ORU^R01", &["ARV|1|A|HIV", OBR, obx]), ["Patient", "Observation R", "DiagnosticReport R"]);
    assert_eq!(labels("ORU^R01", &["ARV|1|D|R", OBR, obx]), ["Patient", "Observation", "DiagnosticReport"]);
    assert_eq!(labels("ADT^A01", &["ARV|1|A|ALL", pv1]), ["Patient R", "Encounter R"]);
    assert_eq!(labels("ADT^A01", &[pv1, "ARV|1|A|ALL"]), ["Patient", "Encounter R"]);
    let plain = result(1, "NM", "1", "F");
    assert!(observation(plain.replace("||ORU", "|R|ORU")).fingerprint != observation(plain).fingerprint);
}

#[test]
fn results_under_one_order_are_told_apart_by_time_and_laboratory() {
    let sent = |minute, results: &[(&str, &str, &str)]| {
        let obr = OBR.replace("202402010730", results[0].2);
        let obx =
            results.iter().map(|(value, status, time)| format!("OBX|1|NM|NA^Sodium||{value}||||||{status}|||{time}"));
        message("ORU^R01", minute, &[&obr, &obx.collect::<Vec<_>>().join("\r")])
    };
    let shown = |messages: &[&str]| accepted("m.hl7", messages.concat()).current().values();
    let (early, late, next_day) = ("202402010730", "202402011000", "202402020730");
    let first = &sent(1, &[("120", "F", early)]);
    assert_eq!(shown(&[first, &sent(2, &[("130", "F", late)])]), ["120", "130"]);
    assert_eq!(
        shown(&[first, &sent(2, &[("130", "F", next_day)]), &sent(3, &[("131", "C", next_day)])]),
        ["120", "131"]
    );
    assert_eq!(shown(&[first, &sent(2, &[("130", "F", early)]).replace("LAB|EAST", "LAB|WEST")]), ["120", "130"]);
    assert_eq!(shown(&[first, &sent(2, &[("121", "C", late)])]), ["121"], "its time was corrected too");
    assert_eq!(shown(&[&sent(0, &[("119", "P", late)]), first]), ["120"]);
    let series = &sent(1, &[("120", "F", early), ("130", "F", late)]);
    assert_eq!(shown(&[series, &sent(2, &[("131", "C", late)])]), ["120", "131"]);

    let under_survivor = sent(2, &[("120", "W", early)]).replace("0042", "0043");
    let cancelled = message("ORU^R01", 2, &[&format!("{OBR}{}X", "|".repeat(18))]);
    for withdrawal in [under_survivor, sent(2, &[("", "D", "")]), cancelled] {
        assert_eq!(shown(&[first, &withdrawal]), [""; 0]);
    }
}

#[test]
fn a_training_message_is_reported() {
    assert!(accepted("m.hl7", result(1, "NM", "1", "F").replace("|P|", "|T|")).unread[0].contains("MSH-11"));
}

#[test]
fn a_protected_patient_is_labelled_unless_the_indicator_means_consent() {
    let protected = |kind| message(kind, 1, &["PD1||||||||||||Y"]);
    assert_eq!(accepted("m.hl7", protected("ADT^A04")).labels(), ["Patient R"]);
    assert_eq!(accepted("m.hl7", protected("VXU^V04")).labels(), ["Patient R"]);
    assert_eq!(accepted("m.hl7", protected("VXU^V04").replace("2.5.1", "2.3.1")).labels(), ["Patient"]);
}

#[test]
fn a_merge_that_is_asked_for_again_is_not_a_replay() {
    let merge = |minute| accepted("m.hl7", message("ADT^A40", minute, &["MRG|0043"])).record("PatientLink").fingerprint;
    assert!(merge(1) == merge(1) && merge(1) != merge(2));
}

#[test]
fn a_comma_divides_thousands_only_where_it_can_mean_nothing_else() {
    let values =
        ["52,300", "1,200.5", "1,020"].map(|value| accepted("m.hl7", result(1, "NM", value, "F")).values().concat());
    assert_eq!(values, ["52300 mmol/L", "1200.5 mmol/L", "1,020"]);
}

#[test]
fn a_susceptibility_panel_names_the_organism_of_its_parent_result() {
    let child = format!("OBR|2||A9|M^MIC panel^L|||202402010730{}ORG^2", "|".repeat(19));
    let segments = [
        "OBR|1||A9|C^Culture^L|||202402010730",
        "OBX|1|CE|ORG^Organism^L|1|^Proteus||||||F",
        "OBX|2|CE|ORG^Organism^L|2|^Serratia||||||F",
        &child,
        "OBX|1|ST|G^Gentamicin^L||<=1|||S|||F",
    ];
    let outcome = accepted("m.hl7", message("ORU^R01", 1, &segments));
    let organism =
        outcome.fact("Gentamicin").links(anamnesis_core::Role::DerivedFrom).find_map(|link| link.name.as_deref());
    assert_eq!(organism, Some("Serratia"));
}
