//! The kinds of identifier, and what a tenant wants done with each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// HIPAA's 18 kinds, with its dates divided in three, and secrets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = IdentifierKind)]
pub enum Kind {
    /// A password, PIN, key or token. It is dropped under every policy.
    Secret,
    BirthDate,
    Ssn,
    Fax,
    RecordNumber,
    HealthPlan,
    Account,
    License,
    Vehicle,
    Device,
    Biometric,
    /// The name of an image file.
    Photo,
    Email,
    Url,
    IpAddress,
    Phone,
    /// A place smaller than a state, or a named facility.
    Location,
    Name,
    /// An age over 89.
    Age,
    Date,
    OtherId,
}

impl Kind {
    /// Its name in a placeholder, and the plain words that stand for it.
    pub(crate) fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Secret => ("SECRET", "a secret"),
            Self::BirthDate => ("DOB", "a date"),
            Self::Ssn => ("SSN", "a number"),
            Self::Fax => ("FAX", "a fax number"),
            Self::RecordNumber => ("MRN", "a number"),
            Self::HealthPlan => ("PLAN", "a number"),
            Self::Account => ("ACCOUNT", "a number"),
            Self::License => ("LICENSE", "a number"),
            Self::Vehicle => ("VEHICLE", "a number"),
            Self::Device => ("DEVICE", "a number"),
            Self::Biometric => ("BIOMETRIC", "a number"),
            Self::Photo => ("PHOTO", "a photo"),
            Self::Email => ("EMAIL", "an email address"),
            Self::Url => ("URL", "a website"),
            Self::IpAddress => ("IP", "a network address"),
            Self::Phone => ("PHONE", "a phone number"),
            Self::Location => ("PLACE", "a place"),
            Self::Name => ("NAME", "someone"),
            Self::Age => ("AGE", "90+"),
            Self::Date => ("DATE", "a date"),
            Self::OtherId => ("ID", "a number"),
        }
    }

    pub(crate) const ALL: [Self; 21] = {
        use Kind::*;
        [
            Secret,
            BirthDate,
            Ssn,
            Fax,
            RecordNumber,
            HealthPlan,
            Account,
            License,
            Vehicle,
            Device,
            Biometric,
            Photo,
            Email,
            Url,
            IpAddress,
            Phone,
            Location,
            Name,
            Age,
            Date,
            OtherId,
        ]
    };

    pub(crate) fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::BirthDate)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = IdentifierAction)]
pub enum Action {
    #[default]
    Mask,
    /// Dates only: moved by the patient's own offset.
    Shift,
    Keep,
}

/// What is masked, shifted or kept. The default masks everything.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = DeidentificationPolicy)]
pub struct Policy {
    /// A kind that is not listed is masked.
    pub actions: BTreeMap<Kind, Action>,
    /// Words and phrases that identify someone here, such as ward names. Case and accents do not count.
    pub always_mask: Vec<String>,
    /// Words and phrases that only look like identifiers. A patient's own identifiers are masked all the same.
    pub never_mask: Vec<String>,
}

impl Policy {
    /// The policy for stored memories and questions: care needs true dates and ages.
    #[must_use]
    pub fn for_care(&self) -> Self {
        let mut policy = self.clone();
        policy.actions.extend([(Kind::Date, Action::Keep), (Kind::Age, Action::Keep)]);
        // A shifted birth date among true dates would mislead.
        policy.actions.retain(|_, action| *action != Action::Shift);
        policy
    }
}

anamnesis_core::opaque_debug!(Policy);
