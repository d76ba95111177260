use anamnesis_deid::{Deidentifier, Known, Policy, drop_secrets, has_secret, shift_dates, without_placeholders};
use rand::prelude::*;

use crate::texts::{lines, unmarked};
use crate::{SALT, person};

#[test]
fn a_masked_text_restores_but_for_its_secrets() {
    let known = Known::new(&[&person("Zoë", "Thistlewood")], &[]);
    let text = "ZOE (482913, born 7 Mar 1961, 555-0163) came on 2024-05-06. [NAME_k7q2x] Her password is Hx9!vv.";
    let masked = Deidentifier::new(&Policy::default().for_care()).unwrap().mask(text, &known, &SALT);
    assert_eq!(masked.restore(), text.replace("Hx9!vv", "[SECRET]"));
    assert_eq!(
        without_placeholders(&masked).as_str(),
        "someone (a number, born a date, a phone number) came on 2024-05-06. [NAME_k7q2x] Her password is [SECRET]."
    );
}

fn masked(text: &str, salt: &[u8; 32]) -> String {
    Deidentifier::default().mask(text, &Known::default(), salt).text.as_str().into()
}

#[test]
fn spellings_of_an_identifier_share_a_placeholder_within_a_patient_only() {
    for (one, other) in
        [("José Núñez", "JOSE NUNEZ"), ("+1 415-555-0134", "(415) 555 0134"), ("3/14/2024", "14 March 2024")]
    {
        assert!(masked(one, &SALT).starts_with('['), "{one}");
        assert_eq!(masked(one, &SALT), masked(other, &SALT));
        assert_ne!(masked(one, &SALT), masked(one, &[8; 32]));
    }
    assert_ne!(masked("Maria Lopez", &SALT), masked("Marta Lopez", &SALT));
}

#[test]
fn a_report_counts_code_points_and_numbers_its_placeholders() {
    let report = Deidentifier::default().report("✓ Dr. Núñez met Ann Lee, then Dr. NUNEZ left. PIN 4821");
    assert_eq!(report.text, "✓ Dr. [NAME_1] met [NAME_2], then Dr. [NAME_1] left. PIN [SECRET]");
    assert_eq!(serde_json::json!(report.spans[0]), serde_json::json!({"start": 6, "end": 11, "type": "name"}));
}

#[test]
fn a_dropped_secret_is_a_secret_no_longer() {
    for text in ["password: hunter2", "my PIN is 4821.", "postgres://app:s3cr3t@db/chart", "password is \"a b c\" ok"] {
        let dropped = drop_secrets(text);
        assert!(has_secret(text) && dropped.contains("[SECRET]") && !has_secret(&dropped), "{dropped}");
    }
}

#[test]
fn any_jumble_restores_exactly() {
    let samples = [
        include_str!("texts/names.txt"),
        include_str!("texts/places.txt"),
        include_str!("texts/numbers.txt"),
        include_str!("texts/notes.txt"),
    ];
    let samples: Vec<String> = samples.into_iter().flat_map(lines).map(|line| unmarked(&line)).collect();
    let mut pieces: Vec<&str> = samples.iter().flat_map(|text| text.split(' ')).collect();
    pieces.extend(
        ["é", "e\u{301}", "’s", "İ", "ß", "中", "🙂", "٣", "½", "\u{a0}", "\r\n", "[NAME_1]", "\0", "–"].repeat(20),
    );
    let known = Known::new(&[&person("Will", "Long")], &["Dr. É"]);
    let deidentifier = Deidentifier::default();
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..random.random_range(0..12) {
            text.push_str(pieces.choose(&mut random).unwrap());
            text.push_str([" ", " ", " ", "", ", ", "-", ".", "^", "|", ": "].choose(&mut random).unwrap());
        }
        assert_eq!(deidentifier.mask(&text, &known, &SALT).restore(), drop_secrets(&text));
        let spans = deidentifier.find(&text, &known);
        assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start), "{text}");
        assert!(spans.iter().all(|span| !span.of(&text).is_empty()), "{text}");
        deidentifier.safe_harbor(&text, &known, &SALT);
        shift_dates(&text, -40);
    }
}
