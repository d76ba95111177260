//! Setting who may open a chart, legal holds and opt-outs; and breaking the glass.

use anamnesis_core::{Error, PatientId, Result};
use anamnesis_store::audit::Note;
use anamnesis_store::{AccessPolicy, Action, Caller, Grant, Hold, Safeguards, Store};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::stated;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(tag = "change", rename_all = "snake_case", deny_unknown_fields)]
#[schema(as = SafeguardChange)]
pub enum Change {
    /// Puts a user on the care team.
    Grant {
        subject: String,
        /// Whether they also see restricted records.
        #[serde(default)]
        restricted: bool,
        #[schema(value_type = Option<String>)]
        until: Option<Timestamp>,
    },
    /// Ends a user's grant, and any glass that they broke.
    Withdraw {
        subject: String,
    },
    Hold {
        reason: String,
    },
    ReleaseHold,
    OptOut,
    OptIn,
}

impl Change {
    /// For the audit event, which holds no patient data.
    fn summary(&self) -> String {
        match self {
            Self::Grant { subject, restricted: false, .. } => format!("grant to {subject}"),
            Self::Grant { subject, .. } => format!("grant to {subject}, with restricted records"),
            Self::Withdraw { subject } => format!("grant withdrawn from {subject}"),
            Self::Hold { .. } => "legal hold".into(),
            Self::ReleaseHold => "legal hold released".into(),
            Self::OptOut => "research opt-out".into(),
            Self::OptIn => "research opt-in".into(),
        }
    }

    fn apply(&self, safeguards: &mut Safeguards) -> Result<()> {
        match self {
            Self::Grant { subject, restricted, until } => {
                stated("subject", subject)?;
                safeguards.grants.insert(subject.clone(), Grant { restricted: *restricted, until: *until });
            }
            Self::Withdraw { subject } => {
                if let (None, None) = (safeguards.grants.remove(subject), safeguards.broken_glass.remove(subject)) {
                    return Err(Error::not_found("this user has no grant for this patient"));
                }
            }
            Self::Hold { reason } => {
                stated("reason", reason)?;
                safeguards.hold = Some(Hold { reason: reason.clone(), since: Timestamp::now() });
            }
            Self::ReleaseHold => safeguards.hold = None,
            Self::OptOut | Self::OptIn => safeguards.research_opt_out = matches!(self, Self::OptOut),
        }
        Ok(())
    }
}

pub fn show(store: &Store, caller: &Caller, patient: PatientId) -> Result<Safeguards> {
    let permit = store.chart_permit(caller, Action::Safeguard, patient)?;
    store.write(&permit, |transaction| {
        transaction.note(Note::about(permit.patient()));
        transaction.safeguards_in_force(permit.patient())
    })
}

/// Returns what is then in force.
pub fn change(store: &Store, caller: &Caller, patient: PatientId, change: &Change) -> Result<Safeguards> {
    let permit = store.chart_permit(caller, Action::Safeguard, patient)?;
    let chart = permit.patient();
    store.write(&permit, |transaction| {
        // A hold or an opt-out must stay with each patient, should a merge be undone.
        let is_of_chart = matches!(change, Change::Grant { .. } | Change::Withdraw { .. });
        for member in transaction.members_of(chart)?.iter().filter(|member| !is_of_chart || member.id == chart.id) {
            transaction.change_safeguards(member, |safeguards| change.apply(safeguards))?;
        }
        transaction.note(Note::about(chart).concerning(change.summary()).exchange(chart, change, &())?);
        transaction.safeguards_in_force(chart)
    })
}

/// Opens one chart whole to the caller, and returns until when.
pub fn break_glass(store: &Store, caller: &Caller, patient: PatientId, reason: &str) -> Result<Timestamp> {
    let permit = store.chart_permit(caller, Action::BreakGlass, patient)?;
    stated("reason", reason)?;
    let chart = permit.patient();
    store.write(&permit, |transaction| {
        let until =
            Timestamp::now() + SignedDuration::from_mins(transaction.setting::<AccessPolicy>()?.glass_minutes.into());
        transaction.change_safeguards(chart, |safeguards| {
            safeguards.broken_glass.retain(|_, until| Timestamp::now() < *until);
            safeguards.broken_glass.insert(caller.subject.clone(), until);
            Ok(())
        })?;
        transaction.note(Note::about(chart).exchange(chart, &reason, &until)?);
        Ok(until)
    })
}
