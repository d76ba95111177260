//! What the access check reads of a chart. Every request needs it, so it is one statement.

use anamnesis_core::{PatientId, Result};
use diesel::prelude::*;

use super::Safeguards;
use crate::schema::{PatientRow, TenantRow, items, patients, tenants};
use crate::tenants::{check_name, no_such_tenant, opened};
use crate::{Item, Owner, Patient, Store, Tenant, Transaction};

/// A patient's key and safeguards, still sealed.
pub(super) struct Doorway {
    patient: PatientRow,
    safeguards: Option<Vec<u8>>,
}

impl Store {
    pub(super) fn doorway(&self, name: &str, patient: PatientId) -> Result<(Tenant, Option<Doorway>)> {
        check_name(name)?;
        let (named, id) = (tenants::name.eq(name), patient.as_bytes().to_vec());
        let query = tenants::table
            .left_join(patients::table.on(patients::id.eq(id.clone()).and(patients::tenant.eq(tenants::id))))
            .left_join(items::table.on(items::owner.eq(id).and(items::kind.eq(Safeguards::KIND))))
            .filter(named)
            .select((tenants::all_columns, patients::all_columns.nullable(), items::body.nullable()));
        let tenant = tenants::table.filter(named).select(tenants::id).single_value();
        let mut rows: Vec<(TenantRow, Option<PatientRow>, Option<Vec<u8>>)> =
            load_alone!(self.pool.get()?, tenant, query)?;
        let (tenant, patient, safeguards) = rows.pop().ok_or_else(|| no_such_tenant(name))?;
        Ok((opened(&self.root, tenant)?, patient.map(|patient| Doorway { patient, safeguards })))
    }
}

impl Doorway {
    /// The patient whose chart it leads to, through any merges.
    pub(super) fn open(self, transaction: &mut Transaction<'_>) -> Result<Option<(Patient, Safeguards)>> {
        let patient = transaction.open_patient(self.patient)?;
        if patient.merged_into.is_some() {
            let Some(survivor) = transaction.surviving(patient.id)? else { return Ok(None) };
            return transaction.safeguards(&survivor).map(|safeguards| Some((survivor, safeguards)));
        }
        let (owner, kind) = (Owner::Patient(&patient), Safeguards::KIND);
        let safeguards = match self.safeguards {
            Some(sealed) => transaction.open_item(owner, kind, &owner.lookup(&transaction.tenant, kind), sealed)?,
            None => Safeguards::default(),
        };
        Ok(Some((patient, safeguards)))
    }
}
