//! What a fact is about: the source's own words, and codes.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::is_default;

/// Code systems, as FHIR names them.
pub mod system {
    pub const SNOMED: &str = "http://snomed.info/sct";
    pub const LOINC: &str = "http://loinc.org";
    pub const RXNORM: &str = "http://www.nlm.nih.gov/research/umls/rxnorm";
    pub const ICD10CM: &str = "http://hl7.org/fhir/sid/icd-10-cm";
    pub const ICD9CM: &str = "http://hl7.org/fhir/sid/icd-9-cm";
    pub const NDC: &str = "http://hl7.org/fhir/sid/ndc";
    pub const CVX: &str = "http://hl7.org/fhir/sid/cvx";
    /// Any other may be a site's own, whose codes and names may say anything.
    pub const PUBLIC: [&str; 7] = [SNOMED, LOINC, RXNORM, ICD10CM, ICD9CM, NDC, CVX];
}

/// How a code came to be on a concept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Found {
    /// The source sent it.
    #[default]
    Sent,
    /// A table maps a sent code to it.
    Mapped,
    /// The label is one of its names.
    Matched,
    /// The label is close to one of its names.
    Inferred,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Coding {
    pub system: String,
    pub code: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub display: Option<String>,
    #[serde(default)]
    pub found: Found,
}

impl Coding {
    pub fn sent(system: &str, code: &str, display: Option<&str>) -> Self {
        Self { system: system.into(), code: code.into(), display: display.map(Into::into), found: Found::Sent }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Concept {
    /// The name that the source gave.
    pub label: String,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::snug")]
    pub codings: Vec<Coding>,
}

impl Concept {
    pub fn named(label: impl Into<String>) -> Self {
        Self { label: label.into(), codings: Vec::new() }
    }

    pub fn codes<'a>(&'a self, system: &'a str) -> impl Iterator<Item = &'a str> {
        self.codings.iter().filter(move |coding| coding.system == system).map(|coding| coding.code.as_str())
    }

    /// The label, then the names that the source gave to its codes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let sent = self.codings.iter().filter(|coding| coding.found == Found::Sent);
        std::iter::once(self.label.as_str()).chain(sent.filter_map(|coding| coding.display.as_deref()))
    }
}

crate::opaque_debug!(Coding, Concept);
