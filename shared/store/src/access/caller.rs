//! Who asks, and what each role may do.

use std::fmt;
use std::str::FromStr;

use anamnesis_core::{Error, PatientId, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Scopes;
use crate::Lease;

/// Someone whose identity has been established: by a token, or by holding the root key at the command line.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Caller {
    pub tenant: String,
    pub subject: String,
    pub roles: Vec<Role>,
    /// The program that they used.
    pub client: String,
    /// Why they ask, as an HL7 purpose of use such as `TREAT`.
    pub purpose: Option<String>,
    /// The only patient whom their token reaches.
    pub patient: Option<PatientId>,
    /// SMART scopes, which narrow what their roles allow.
    pub scopes: Option<Scopes>,
    /// While a worker acts for them. Once the job is no longer that worker's, every write is refused.
    #[serde(skip)]
    pub lease: Option<Lease>,
}

impl Caller {
    pub fn may_write(&self) -> bool {
        self.scopes.as_ref().is_none_or(Scopes::allow_writing)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = UserRole)]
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
    /// Following, cancelling or resuming a job.
    Job,
    Configure,
    CreateTenant,
    IssueToken,
    /// Presenting a token. Only refusals are recorded, and signing in to and out of the console.
    Authenticate,
    BreakGlass,
    ReviewGlass,
    /// Grants, legal holds and opt-outs.
    Safeguard,
    Revoke,
    ReadAudit,
    /// Reading what the product once told someone.
    ReadAnswer,
    Disclose,
    ExportPatient,
    ExportResearch,
    Train,
    /// Training a patient's own adapter.
    TrainPatient,
    /// Reading the shared adapters' manifests, and what is being indexed or trained.
    ReadAdapters,
    /// Promoting, rolling back or exporting a shared adapter.
    Promote,
    /// Storing or reading evaluation runs.
    Evaluate,
    /// Flagging or correcting an answer.
    Flag,
    /// Reading or deciding flags, and reading evaluation cases about a patient.
    ReviewAnswers,
    Erase,
    EraseTenant,
    RotateKeys,
    Backup,
    Restore,
    /// Checking that the store is whole.
    Verify,
    /// Feeding, checking or rebuilding the vector index.
    Reindex,
}

/// What an action is for, which decides the rules that apply beside the role.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    /// It touches no chart, or only finds one.
    LookUp,
    CareReading,
    CareWriting,
    Research,
    Operations,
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
            Self::Cohort | Self::ExportResearch | Self::Train => &[Researcher],
            Self::Job => &[Researcher, Ingest, Admin],
            Self::ReadAdapters => &[Researcher, Admin],
            Self::TrainPatient => &[Clinician, Admin],
            Self::Evaluate => &[Researcher, Admin],
            Self::Flag | Self::ReviewAnswers => &[Clinician],
            Self::Authenticate => &[],
            Self::BreakGlass => &[Clinician],
            Self::ReadAudit | Self::ReadAnswer | Self::ReviewGlass => &[Auditor],
            Self::Disclose => &[Clinician, Auditor, Admin],
            Self::Configure
            | Self::CreateTenant
            | Self::IssueToken
            | Self::Safeguard
            | Self::Revoke
            | Self::Promote
            | Self::ExportPatient
            | Self::Erase
            | Self::EraseTenant
            | Self::RotateKeys
            | Self::Verify
            | Self::Reindex
            | Self::Backup
            | Self::Restore => &[Admin],
        }
    }

    pub(crate) fn nature(self) -> Nature {
        match self {
            Self::Search | Self::Deidentify | Self::Code => Nature::LookUp,
            Self::Ask | Self::Recall | Self::ReadChart | Self::Chat => Nature::CareReading,
            Self::Remember | Self::Forget | Self::Instruct | Self::Order | Self::TrainPatient => Nature::CareWriting,
            Self::Cohort | Self::ExportResearch | Self::Train => Nature::Research,
            Self::Flag | Self::ReviewAnswers => Nature::CareWriting,
            _ => Nature::Operations,
        }
    }

    /// The HL7 purpose of use that is recorded when the caller states none.
    pub(crate) fn usual_purpose(self) -> &'static str {
        match (self, self.nature()) {
            (Self::BreakGlass, _) => "BTG",
            (Self::ExportPatient, _) => "PATRQT",
            (_, Nature::CareReading | Nature::CareWriting) => "TREAT",
            (_, Nature::Research) => "HRESCH",
            (_, Nature::LookUp | Nature::Operations) => "HOPERAT",
        }
    }
}
