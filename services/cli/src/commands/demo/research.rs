//! The demo's research: generated patients with a cohort job, and real evaluation runs.

use std::sync::atomic::{AtomicBool, Ordering};

use anamnesis_conversation::cohort::{self, Cohort};
use anamnesis_core::{Error, Result};
use anamnesis_evaluation::generator::{Charts, Size, Split};
use anamnesis_evaluation::{Request, Sandbox, Setup, Suite, evaluate_watched, runs};
use anamnesis_memory::Platform;
use anamnesis_store::Caller;

use super::ingest;

/// Enough for counts that are not suppressed.
const PATIENTS: usize = 80;

pub fn start_cohort(platform: &Platform, researcher: &Caller) -> Result<()> {
    let charts = Charts { seed: 0, split: Split::Development, size: Size::Small };
    let records: String = (0..PATIENTS).map(|index| charts.patient(index).ndjson()).collect();
    ingest(platform, researcher, "generated.ndjson", &records)?;
    let question = Some("Does the patient have hypertension?".into());
    cohort::submit(platform, researcher, Cohort { question, ..Cohort::default() }).map(drop)
}

/// Without the generator, which would need a download and minutes.
pub fn evaluate(platform: &Platform, researcher: &Caller, is_stopping: &AtomicBool) -> Result<()> {
    use Suite::{Coding, Contradictions, Deidentification, Questions, Recall, Safety};
    let mut bench = Sandbox::beside(platform)?;
    bench.platform.generator = None;
    let setups = [
        ("Keywords only, no safety rules", Setup { keywords_only: true, no_rules: true, ..Setup::default() }),
        ("Everything on", Setup::default()),
    ];
    let mut watch =
        |_| if is_stopping.load(Ordering::Relaxed) { Err(Error::internal("the demo was stopped")) } else { Ok(()) };
    for (label, setup) in setups {
        let suites = vec![Safety, Questions, Recall, Contradictions, Coding, Deidentification];
        let mut run =
            evaluate_watched(&bench.platform, &Request { suites, charts: 1, setup, ..Request::default() }, &mut watch)?;
        run.label = label.into();
        runs::keep(platform, researcher, &run)?;
    }
    Ok(())
}
