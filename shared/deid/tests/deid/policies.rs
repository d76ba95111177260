use anamnesis_deid::{Deidentifier, Known, Policy, date_offset, shift_dates};
use serde_json::json;

use crate::{SALT, person};

fn under(policy: serde_json::Value) -> anamnesis_core::Result<Deidentifier> {
    Deidentifier::new(&serde_json::from_value::<Policy>(policy).unwrap())
}

#[test]
fn a_tenant_keeps_kinds_and_has_its_own_lists() {
    let policy =
        json!({"actions": {"phone": "keep"}, "always_mask": ["Tulip Wing"], "never_mask": ["Henderson", "Quill"]});
    let deidentifier = under(policy).unwrap();
    let text = "On TULIP-wing, per Henderson; call 415-555-0134 for Quill or Gutierrez.";
    assert_eq!(deidentifier.report(text).text, "On [ID_1], per Henderson; call 415-555-0134 for Quill or [NAME_1].");

    let spans = deidentifier.find(text, &Known::new(&[&person("Ida", "Quill")], &[]));
    assert!(spans.iter().any(|span| span.of(text) == "Quill"), "the patient's own name outranks the allow-list");
}

#[test]
fn a_policy_that_cannot_work_names_its_field() {
    for (policy, field) in [
        (json!({"actions": {"name": "shift"}}), "actions.name"),
        (json!({"actions": {"secret": "keep"}}), "actions.secret"),
        (json!({"always_mask": ["ward", " - "]}), "always_mask[1]"),
    ] {
        assert!(under(policy).unwrap_err().message.starts_with(field));
    }
}

#[test]
fn care_keeps_dates_and_ages_but_not_the_birth_date() {
    let care = Deidentifier::new(&Policy::default().for_care()).unwrap();
    let text = "Aged 93, DOB 2/3/1931, seen 2024-03-14T08:30:00-05:00, 20240315 and 03-16-2024, then in April.";
    assert_eq!(care.report(text).text, text.replace("2/3/1931", "[DOB_1]"));
}

#[test]
fn a_shifting_policy_moves_dates_and_restores_them() {
    let text = "Seen 2024-03-14.";
    let masked = under(json!({"actions": {"date": "shift"}})).unwrap().mask(text, &Known::default(), &SALT);
    assert_eq!(masked.text.as_str(), shift_dates(text, date_offset(&SALT)));
    assert_ne!(masked.text.as_str(), text);
    assert_eq!(masked.restore(), text);
}

#[test]
fn shifted_dates_keep_their_format() {
    for (text, shifted) in [
        ("2024-03-14T08:30Z and 20240314", "2024-02-03T08:30Z and 20240203"),
        ("3/14/24, 03/14/2024 and 14.03.2024", "2/3/24, 02/03/2024 and 03.02.2024"),
        ("March 14th, 2024; 14-MAR-24; 14 mar 2024", "February 3rd, 2024; 3-FEB-24; 3 feb 2024"),
        ("Jan 5 '24, January 2024 and 01/2024", "Nov 26 '23, December 2023 and 12/2023"),
        ("admitted on 3/14 with pain 7/10 since 2019", "admitted on 2/3 with pain 7/10 since 2019"),
        ("had surgery 3/14, 3/12 nodes, seen on 4-17", "had surgery 2/3, 3/12 nodes, seen on 3-8"),
        ("in March, on Christmas Eve, on 2/30/2024", "in [DATE], on [DATE], on [DATE]"),
    ] {
        assert_eq!(shift_dates(text, -40), shifted);
    }
    assert_eq!(shift_dates(&shift_dates("1 March 2024", -200), 200), "1 March 2024");
    assert_eq!(shift_dates("2024-03-14", i32::MAX), "[DATE]");
}

#[test]
fn safe_harbor_leaves_years_and_caps_ages_whatever_the_policy() {
    let lenient =
        under(json!({"actions": {"date": "keep", "age": "keep", "phone": "keep"}, "never_mask": ["Toledo"]})).unwrap();
    let safe = |text| lenient.safe_harbor(text, &Known::default(), &SALT).as_str().to_owned();
    assert_eq!(
        safe("A 94-year-old, DOB 2/3/1930, seen 14 March 2024 at 08:30, on 2024-03-15T09:00:00Z and on 3/16."),
        "A 90+-year-old, DOB [DATE], seen 2024 at 08:30, on 2024T09:00:00Z and on [DATE]."
    );
    assert!(!safe("Call 415-555-0134 in Toledo").contains("415"));
    assert!(!safe("Call 415-555-0134 in Toledo").contains("Toledo"));
}
