//! The suites on generated charts.

mod ablations;
mod asker;
mod coherence;
mod contradictions;
mod liar;
mod narrative;
mod questions;
mod recall;
mod safety;
mod sweeps;
#[cfg(test)]
mod tests;
mod text;

use anamnesis_core::{Answer, Error, PatientId, Result};
use anamnesis_memory::Platform;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::examiner::Examiner;
use crate::generator::{Charts, GeneratedChart, Size, Split};
use crate::probe::Probe;
use crate::{Case, Report, Run, Sandbox, Setup};
use asker::Asker;
pub(crate) use questions::scored;

const MOST_CHARTS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Suite {
    Questions,
    Recall,
    Contradictions,
    Coding,
    Deidentification,
    Coherence,
    Narrative,
    Safety,
    /// The table of what each part adds.
    Ablations,
    /// Each threshold over its range, always on the development split.
    Sweeps,
}

impl Suite {
    /// All but the ablations and sweeps, which run the generator many times over.
    pub const USUAL: [Self; 8] = [
        Self::Questions,
        Self::Recall,
        Self::Contradictions,
        Self::Coding,
        Self::Deidentification,
        Self::Coherence,
        Self::Narrative,
        Self::Safety,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone)]
pub struct Request {
    pub suites: Vec<Suite>,
    /// Each gives about 40 safety cases and 18 narrative questions.
    pub charts: usize,
    pub seed: u64,
    pub split: Split,
    pub setup: Setup,
}

impl Default for Request {
    fn default() -> Self {
        Self { suites: Suite::USUAL.into(), charts: 10, seed: 0, split: Split::Test, setup: Setup::default() }
    }
}

/// Uses the models and ontology of `platform`, and none of its data or settings.
pub fn evaluate(platform: &Platform, request: &Request) -> Result<Run> {
    evaluate_watched(platform, request, &mut |_| Ok(()))
}

/// `watch` is told of each suite before it begins, and stops the run by failing.
pub fn evaluate_watched(
    platform: &Platform,
    request: &Request,
    watch: &mut dyn FnMut(Suite) -> Result<()>,
) -> Result<Run> {
    if !(1..=MOST_CHARTS).contains(&request.charts) {
        return Err(Error::invalid(format!("an evaluation takes 1 to {MOST_CHARTS} charts")));
    }
    Run::timed(|run| {
        (run.seed, run.split, run.charts) = (request.seed, request.split, request.charts);
        run.setup = request.setup.describe(platform);
        let (open, setup, mut shared) = (|| Ward::open(platform, request), &request.setup, None);
        for &suite in request.suites.iter().unique() {
            watch(suite)?;
            // Those that change a chart or a setting have a store to themselves.
            match suite {
                Suite::Safety => run.suites.push(safety::run(open()?, setup)?),
                Suite::Coherence => run.suites.push(coherence::run(&open()?, setup)?),
                Suite::Sweeps => run.sweeps = sweeps::run(platform, request)?,
                Suite::Coding => run.suites.push(text::coding(&platform.ontology, &request.generated())?),
                Suite::Deidentification => {
                    run.suites.push(text::deidentification(&Sandbox::beside(platform)?, &request.generated())?)
                }
                Suite::Questions => run.suites.push(questions::run(opened(&mut shared, open)?, setup)?),
                Suite::Recall => run.suites.push(recall::run(opened(&mut shared, open)?, setup)?),
                Suite::Contradictions => run.suites.push(contradictions::run(opened(&mut shared, open)?, setup)?),
                Suite::Narrative => run.suites.push(narrative::run(opened(&mut shared, open)?, setup)?),
                Suite::Ablations => run.ablations = ablations::run(opened(&mut shared, open)?, setup)?,
            }
        }
        Ok(())
    })
}

fn opened(ward: &mut Option<Ward>, open: impl Fn() -> Result<Ward>) -> Result<&Ward> {
    let opened = ward.take().map_or_else(open, Ok)?;
    Ok(ward.insert(opened))
}

impl Request {
    fn source(&self) -> Charts {
        Charts { seed: self.seed, split: self.split, size: Size::Usual }
    }

    fn generated(&self) -> Vec<GeneratedChart> {
        (0..self.charts).map(|index| self.source().patient(index)).collect()
    }
}

/// Generated patients in a throw-away store.
struct Ward {
    sandbox: Sandbox,
    source: Charts,
    patients: Vec<(PatientId, GeneratedChart)>,
}

impl Ward {
    fn open(platform: &Platform, request: &Request) -> Result<Self> {
        let (sandbox, charts) = (Sandbox::beside(platform)?, request.generated());
        let patients = sandbox.admit(&charts)?.into_iter().zip(charts).collect();
        Ok(Self { sandbox, source: request.source(), patients })
    }

    fn examiner<'a>(&'a self, setup: &'a Setup) -> Examiner<'a> {
        Examiner { platform: &self.sandbox.platform, caller: &self.sandbox.caller, setup }
    }

    /// What `write` asks of each patient. `topic` seeds its choices and names its cases.
    fn probes(&self, topic: &str, write: impl Fn(&mut Asker)) -> Vec<(PatientId, Probe)> {
        let of_patient = |(index, (patient, chart)): (usize, &(PatientId, GeneratedChart))| {
            let (patient, mut asker) = (*patient, Asker::new(topic, chart, self.source, index));
            write(&mut asker);
            asker.probes.into_iter().map(move |probe| (patient, probe))
        };
        self.patients.iter().enumerate().flat_map(of_patient).collect()
    }

    fn examine(&self, setup: &Setup, topic: &str, write: impl Fn(&mut Asker)) -> Result<Vec<(Probe, Answer)>> {
        let probes = self.probes(topic, write);
        let answers = self.examiner(setup).answers(&probes)?;
        Ok(probes.into_iter().map(|(_, probe)| probe).zip(answers).collect())
    }
}

fn by_kind(suite: Suite, answered: &[(Probe, Answer)]) -> Report {
    let cases: Vec<Case> = answered.iter().map(|(probe, answer)| probe.judge(answer)).collect();
    Report::by_kind(&suite.name(), cases)
}
