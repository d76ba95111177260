//! A tenant's settings for reading and masking text.

use anamnesis_deid::Policy;
use anamnesis_store::Item;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conventions {
    /// Whether 03/04/2025 in a question is 3 April.
    pub day_first: bool,
}

impl Item for Conventions {
    const KIND: &'static str = "conventions";
    const IS_SETTING: bool = true;
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Deidentification(pub Policy);

impl Item for Deidentification {
    const KIND: &'static str = "deidentification";
    const IS_SETTING: bool = true;
}
