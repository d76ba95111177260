//! The invariant checker, for operators and for the fault runs.

use anamnesis_core::{Code, Result};
use anamnesis_store::{Action, Caller, Verified};
use serde::Serialize;

use crate::{Platform, indexing, jobs};

#[derive(Serialize)]
pub struct Verification {
    pub is_whole: bool,
    /// Those that are no one tenant's.
    pub problems: Vec<String>,
    pub tenants: Vec<Verified>,
}

impl Platform {
    /// Checks every tenant, while the store stays in use. It repairs nothing.
    pub fn verify(&self, caller: &Caller) -> Result<Verification> {
        let (store, mut tenants) = (&self.store, Vec::new());
        let mut problems = store.verify_database()?;
        for tenant in store.tenant_names()? {
            match self.verify_tenant(&Caller { tenant: tenant.clone(), ..caller.clone() }) {
                Ok(found) => tenants.push(found),
                Err(error) if error.code == Code::Unavailable => return Err(error),
                Err(error) => problems.push(error.at(format!("the tenant {tenant}")).message),
            }
        }
        let is_whole = problems.is_empty() && tenants.iter().all(|tenant| tenant.problems.is_empty());
        Ok(Verification { is_whole, problems, tenants })
    }

    fn verify_tenant(&self, caller: &Caller) -> Result<Verified> {
        let permit = self.store.permit(caller, Action::Verify)?;
        let mut found = self.store.verify_tenant(&permit)?;
        found.note("jobs", self.store.read(&permit, jobs::check_queue))?;
        let of_index = found.note("index", indexing::verify(self, caller))?.unwrap_or_default();
        found.problems.extend(of_index.iter().map(|problem| format!("index: {problem}; `anamnesis reindex` mends it")));
        Ok(found)
    }
}
