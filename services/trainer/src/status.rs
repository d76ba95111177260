//! What a tenant still has to index or train.

use anamnesis_core::Result;
use anamnesis_memory::Platform;
use anamnesis_memory::indexing;
use anamnesis_memory::jobs::{self, Kind, Status};
use anamnesis_store::{Action, Backlog, Caller};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Activity {
    /// Those that have not ended, oldest first, whoever submitted them.
    pub jobs: Vec<Status>,
    /// In charts.
    #[schema(value_type = Object)]
    pub index: Backlog,
    pub is_idle: bool,
}

pub fn activity(platform: &Platform, caller: &Caller) -> Result<Activity> {
    let index = indexing::backlog(platform, caller)?;
    let mut jobs = platform.store.read(&platform.store.permit(caller, Action::ReadAdapters)?, jobs::open)?;
    // Any other report is its submitter's alone.
    jobs.iter_mut().filter(|job| job.kind != Kind::Training).for_each(|job| job.report = None);
    Ok(Activity { is_idle: jobs.is_empty() && index.waiting == 0, jobs, index })
}
