//! Who a patient is.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ClinicalTime, is_default};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Person {
    #[serde(skip_serializing_if = "is_default")]
    pub identifiers: Vec<Identifier>,
    /// The name in use comes first.
    #[serde(skip_serializing_if = "is_default")]
    pub names: Vec<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub birth: Option<ClinicalTime>,
    #[serde(skip_serializing_if = "is_default")]
    pub sex: Option<Sex>,
    #[serde(skip_serializing_if = "is_default")]
    pub deceased: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub death: Option<ClinicalTime>,
    /// Phone numbers and e-mail addresses, of the patient and of their contacts.
    #[serde(skip_serializing_if = "is_default")]
    pub telecoms: Vec<String>,
    /// The parts of each address, the one in use first: lines, city, district, state, postal code.
    #[serde(skip_serializing_if = "is_default")]
    pub addresses: Vec<Vec<String>>,
    /// Next of kin and other contacts.
    #[serde(skip_serializing_if = "is_default")]
    pub contacts: Vec<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub marital_status: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub race: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ethnicity: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub language: Option<String>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Identifier {
    /// The assigning authority.
    #[serde(skip_serializing_if = "is_default")]
    pub system: Option<String>,
    pub value: String,
    /// Only a record number joins two source records into one patient; a social security or policy number does not.
    #[serde(skip_serializing_if = "is_default")]
    pub is_record_number: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Name {
    #[serde(skip_serializing_if = "is_default")]
    pub given: Vec<String>,
    /// The whole name, where the source does not divide it.
    #[serde(skip_serializing_if = "is_default")]
    pub family: String,
}

impl Name {
    /// Its words without case, accents or punctuation, given names first.
    pub fn words(&self) -> Vec<String> {
        let plain = deunicode::deunicode(&self.to_string()).to_lowercase().replace('\'', "");
        plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.given.join(" "), self.family).trim())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sex {
    Female,
    Male,
    Other,
}

crate::opaque_debug!(Person, Identifier, Name);
