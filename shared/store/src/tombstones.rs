//! The handles that only an erased patient has, by which they are known again under another id or authority.

use anamnesis_core::{Person, Precision};
use itertools::Itertools;

pub struct Tombstones {
    /// A record number with the birth date, or with a name.
    pub with_number: Vec<String>,
    /// A name with the birth date. Strangers may share that, so it only confirms what an id suggests.
    pub without_number: Vec<String>,
}

impl Tombstones {
    pub fn of(person: &Person) -> Self {
        let birth = person.birth.filter(|birth| birth.precision >= Precision::Day).map(|birth| birth.day().to_string());
        let first_and_last = |words: Vec<String>| Some([words.first()?, words.last()?].into_iter().sorted().join(" "));
        let names = person.names.iter().filter_map(|name| first_and_last(name.words())).collect_vec();
        let numbers = person.identifiers.iter().filter(|id| id.is_record_number).map(|id| &id.value);
        let handle = |(one, other)| format!("erased\0{one}\0{other}");
        Self {
            with_number: numbers.cartesian_product(names.iter().chain(&birth)).map(handle).collect(),
            without_number: names.iter().cartesian_product(&birth).map(handle).collect(),
        }
    }
}
