use anamnesis_deid::{Deidentifier, Known, Policy, without_placeholders};

use crate::{SALT, person};

#[test]
fn a_masked_text_restores_but_for_its_secrets() {
    let known = Known::new(&[&person("Zoë", "Quillfeather")], &[]);
    let text = "ZOE (482913, born 7 Mar 1961, 555-0142) came on 2024-05-06. [NAME_k7q2x] Her password is Hx9!vv.";
    let masked = Deidentifier::new(&Policy::default().for_care()).unwrap().mask(text, &known, &SALT);
    assert_eq!(masked.restore(), text.replace("Hx9!vv", "[SECRET]"));
    assert_eq!(
        without_placeholders(&masked).as_str(),
        "someone (a number, born a date, a phone number) came on 2024-05-06. [NAME_k7q2x] Her password is [SECRET]."
    );
}
