//! Who asks, and what each role may do.

use std::fmt;
use std::str::FromStr;

use anamnesis_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// Someone whose identity has been established: by a token, or by holding the root key at the command line.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub tenant: String,
    pub subject: String,
    pub roles: Vec<Role>,
    /// The program that they used.
    pub client: String,
    /// Why they ask, as an HL7 purpose of use such as `TREAT`.
    pub purpose: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Clinician,
    Ingest,
    Researcher,
    Auditor,
    Admin,
}

impl Role {
    pub const ALL: [Self; 5] = [Self::Clinician, Self::Ingest, Self::Researcher, Self::Auditor, Self::Admin];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Role {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        serde_json::from_value(name.into()).map_err(Error::invalid)
    }
}

/// The names are part of the audit log: add, but never rename.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Ingest,
    ReviewRecords,
    Merge,
    Unmerge,
    MoveRecord,
    Reprocess,
    Search,
    Ask,
    Recall,
    ReadChart,
    Chat,
    Remember,
    Forget,
    Instruct,
    Order,
    Deidentify,
    /// Coding a text, or looking something up in the ontology.
    Code,
    Cohort,
    Configure,
    CreateTenant,
    IssueToken,
}

impl Action {
    /// Any one of these will do.
    pub fn roles(self) -> &'static [Role] {
        use Role::{Admin, Auditor, Clinician, Ingest, Researcher};
        match self {
            Self::Ingest => &[Ingest],
            Self::ReviewRecords | Self::Merge | Self::Unmerge | Self::MoveRecord | Self::Reprocess => &[Ingest, Admin],
            Self::Search => &[Clinician, Ingest, Auditor, Admin],
            Self::Ask | Self::Recall | Self::ReadChart | Self::Chat | Self::Remember | Self::Instruct | Self::Order => {
                &[Clinician]
            }
            Self::Forget => &[Clinician, Admin],
            Self::Deidentify | Self::Code => &Role::ALL,
            Self::Cohort => &[Researcher],
            Self::Configure | Self::CreateTenant | Self::IssueToken => &[Admin],
        }
    }
}
