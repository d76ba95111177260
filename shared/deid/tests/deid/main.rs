//! The de-identifier's behaviour, on invented texts.

mod known;
mod placeholders;
mod policies;
mod texts;

use anamnesis_core::{Identifier, Name, Person};

const SALT: [u8; 32] = [7; 32];

fn person(given: &str, family: &str) -> Person {
    Person {
        names: vec![Name { given: vec![given.into()], family: family.into() }],
        identifiers: vec![Identifier { system: None, value: "00482913".into(), is_record_number: true }],
        birth: "1961-03-07".parse().ok(),
        telecoms: vec!["+1 (413) 555-0163".into()],
        addresses: vec![["18 Larkspur Bend", "Normal", "Illinois", "61761"].map(Into::into).into()],
        ..Person::default()
    }
}
