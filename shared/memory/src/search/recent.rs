//! The charts that a user opened last.

use anamnesis_core::{Error, PatientId, Result};
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Transaction};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Banner, banner};
use crate::Platform;

const MOST_RECENT: usize = 8;

/// Kept under the user's name, the latest first. Like the audit log, it holds only ids, which an erasure makes void.
#[derive(Default, Serialize, Deserialize)]
struct Recent(Vec<PatientId>);

impl Item for Recent {
    const KIND: &'static str = "recent_charts";
}

fn recent(transaction: &mut Transaction<'_>, caller: &Caller) -> Result<Vec<PatientId>> {
    Ok(transaction.get::<Recent>(Owner::Tenant, &caller.subject)?.unwrap_or_default().0)
}

impl Platform {
    pub fn recent_patients(&self, caller: &Caller) -> Result<Vec<Banner>> {
        self.store.write(&self.store.permit(caller, Action::Search)?, |transaction| {
            let ids = recent(transaction, caller)?.into_iter();
            let patients: Vec<_> = ids.map(|id| transaction.surviving(id)).flatten_ok().try_collect()?;
            let distinct = patients.iter().unique_by(|patient| patient.id);
            distinct.map(|patient| banner(transaction, patient, false)).flatten_ok().collect()
        })
    }

    /// Also puts the chart first among the caller's recent ones.
    pub fn open_banner(&self, permit: &ChartPermit) -> Result<Banner> {
        self.store.write(permit, |transaction| {
            let ids = [permit.patient().id].into_iter().chain(recent(transaction, permit.caller())?);
            let ids = Recent(ids.unique().take(MOST_RECENT).collect());
            transaction.put(Owner::Tenant, &permit.caller().subject, &ids)?;
            banner(transaction, permit.patient(), false)?.ok_or_else(|| Error::not_found("no such patient"))
        })
    }
}
