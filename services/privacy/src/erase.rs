//! Erasure, which nothing undoes.

use anamnesis_core::{Error, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::indexing::settle_erasure;
use anamnesis_store::{Action, Caller, Receipt};

/// With everyone who was merged into them.
pub fn erase_patient(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Receipt> {
    let permit = platform.store.chart_permit(caller, Action::Erase, patient)?;
    let receipt = platform.store.erase_patient(&permit);
    platform.clear_caches();
    Ok(settle_erasure(platform, permit.tenant().id, receipt?))
}

/// The caller's own tenant, whose name `confirmation` must repeat.
pub fn erase_tenant(platform: &Platform, caller: &Caller, confirmation: &str) -> Result<Receipt> {
    let permit = platform.store.permit(caller, Action::EraseTenant)?;
    if confirmation != caller.tenant {
        let problem = format!("to erase all of {0}, with its audit log, confirm with its name, {0}", caller.tenant);
        return Err(platform.store.refuse(&permit, None, Error::invalid(problem)));
    }
    let receipt = platform.store.erase_tenant(&permit);
    platform.clear_caches();
    Ok(settle_erasure(platform, permit.tenant().id, receipt?))
}
