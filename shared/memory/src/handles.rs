//! The texts whose keyed hashes find a patient, besides the keys of references.

use anamnesis_core::{PatientId, Reference};

/// A record number from any authority.
pub fn record_number(value: &str) -> String {
    format!("number\0{value}")
}

/// The id that any feed gave to its patient record.
pub fn source_id(id: &str) -> String {
    format!("source\0{id}")
}

/// One of [`anamnesis_core::Name::words`].
pub fn name_word(word: &str) -> String {
    format!("name\0{word}")
}

/// Names a patient by the product's own id.
pub fn own_reference(patient: PatientId) -> Reference {
    Reference::Identifier {
        kind: "Patient".into(),
        system: Some("urn:anamnesis:patient".into()),
        value: patient.to_string(),
    }
}
