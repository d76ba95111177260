//! Reading a chart page by page, rather than by asking. Each read is put on record with the records that it showed.

mod memories;
mod overview;
mod results;
mod timeline;

use anamnesis_core::{Citation, PatientId, RecordId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::query::Executor;
use anamnesis_store::{Action, Caller};

pub use memories::{Cited, Highlight, Memories, Source, Wanted, memories, source};
pub use overview::{Overview, overview};
pub use results::{Results, Test, results};
pub use timeline::{Page, Timeline, timeline};

use crate::ask::Consultation;

/// `read` gives what to show and its records. `page` names it in the audit log, which keeps no copy of it.
fn read_page<T>(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    page: &str,
    read: impl FnOnce(&Consultation, Executor) -> Result<(T, Vec<RecordId>)>,
) -> Result<T> {
    let permit = platform.store.chart_permit(caller, Action::ReadChart, patient)?;
    let consultation = Consultation::open(platform, &permit, None, None)?;
    let (shown, records) =
        read(&consultation, Executor::new(&consultation.chart, &platform.ontology, &consultation.context))?;
    platform.store.release(&permit, &page, (), records).map(|()| shown)
}

fn records_of<'a>(citations: impl IntoIterator<Item = &'a Citation>) -> Vec<RecordId> {
    citations.into_iter().map(|citation| citation.memory.record).collect()
}
