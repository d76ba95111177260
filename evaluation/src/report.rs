//! A tenant's runs and adapters as one HTML file. It loads nothing, and holds nothing about a patient.

use std::collections::BTreeMap;

use anamnesis_core::{Error, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Manifest};
use anamnesis_store::{Action, Caller, Owner, Role};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use crate::feedback::{self, State};
use crate::runs::{self, Comparison};
use crate::{Figure, Run};

const MOST_RUNS: usize = 50;

#[derive(Serialize)]
struct Page {
    written: String,
    /// Newest first.
    runs: Vec<Run>,
    run: Run,
    /// Each suite's headline, oldest first.
    trends: BTreeMap<String, Vec<Trend>>,
    comparison: Option<Comparison>,
    /// The newest runs that have them, unless `run` does.
    ablated: Option<Run>,
    swept: Option<Run>,
    /// Only for a clinician.
    waiting: Option<usize>,
    adapters: Vec<Manifest>,
}

#[derive(Serialize)]
struct Trend {
    run: String,
    figure: Figure,
}

/// Of `run`, or else the newest, compared with `before`, or else the last earlier run of the same cases.
pub fn html(platform: &Platform, caller: &Caller, run: Option<&str>, before: Option<&str>) -> Result<String> {
    let all = runs::list(platform, caller)?;
    let newest = all.iter().find(|run| !run.suites.is_empty()).or(all.first()).map(|run| run.id.as_str());
    let open = |id| runs::impersonal(platform, caller, id).map(|(run, _)| run);
    let run = open(run.or(newest).ok_or_else(|| Error::not_found("there is no run yet: run `anamnesis eval`"))?)?;
    let is_like = |other: &&Run| {
        let shares_a_suite = other.suites.iter().any(|one| run.suites.iter().any(|own| own.suite == one.suite));
        other.started < run.started && (other.seed, other.split) == (run.seed, run.split) && shares_a_suite
    };
    let before = before.or(all.iter().find(is_like).map(|run| run.id.as_str())).map(open).transpose()?;
    let having = |has: fn(&Run) -> bool| {
        [&run].into_iter().chain(&all).find(|run| has(run)).map(|run| run.clone().without_cases())
    };
    let mut trends = BTreeMap::<_, Vec<_>>::new();
    for run in all.iter().take(MOST_RUNS).rev() {
        for (report, figure) in run.suites.iter().filter_map(|report| Some((report, report.figures.first()?.clone()))) {
            trends.entry(report.suite.clone()).or_default().push(Trend { run: run.id.clone(), figure });
        }
    }
    let permit = platform.store.permit(caller, Action::Evaluate)?;
    let mut trained = platform.store.read(&permit, |transaction| adapters::list(transaction, Owner::Tenant))?;
    trained.push(adapters::shipped().0.clone());
    // What a refused adapter wrote may repeat what it was taught.
    let taught = trained.iter_mut().filter(|manifest| manifest.lineage.patients > 0);
    taught.flat_map(|manifest| &mut manifest.checks).for_each(|check| check.failures.clear());
    let waiting = caller.roles.contains(&Role::Clinician).then(|| feedback::list(platform, caller, State::Waiting));
    let page = Page {
        written: jiff::Timestamp::now().to_string(),
        runs: all.iter().take(MOST_RUNS).cloned().collect(),
        trends,
        comparison: before.map(|before| Comparison::of(before, run.clone())),
        ablated: having(|run| !run.ablations.is_empty()),
        swept: having(|run| !run.sweeps.is_empty()),
        waiting: waiting.transpose()?.map(|waiting| waiting.len()),
        adapters: trained,
        run,
    };
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // The name turns escaping on.
    environment.render_named_str("report.html", include_str!("report.html"), Serde(&page)).map_err(Error::internal)
}
