//! What an evaluation found.

use anamnesis_core::{PatientId, RecordId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::generator::Split;
use crate::{Figure, Suite};

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = EvaluationRun)]
pub struct Run {
    pub id: String,
    #[schema(value_type = String)]
    pub started: Timestamp,
    pub label: String,
    pub version: String,
    pub seed: u64,
    pub split: Split,
    /// How many were generated.
    pub charts: usize,
    /// The generator, its adapter, and any part that was off.
    pub setup: String,
    pub seconds: f64,
    pub passed: usize,
    pub failed: usize,
    pub suites: Vec<Report>,
    pub ablations: Vec<Ablated>,
    pub sweeps: Vec<Sweep>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = SuiteReport)]
pub struct Report {
    pub suite: String,
    pub n: usize,
    pub passed: usize,
    pub failed: usize,
    /// The first is the headline.
    pub figures: Vec<Figure>,
    pub cases: Vec<Case>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = EvaluationCase)]
pub struct Case {
    pub id: String,
    pub kind: String,
    pub question: String,
    pub expected: String,
    pub got: String,
    pub passed: bool,
    /// What was wrong with it.
    pub why: String,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

/// Whose words a case holds, which decides where they may be kept.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Origin {
    #[default]
    Generated,
    /// A user's file, which may be about anyone.
    File,
    Patient(PatientId),
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Ablated {
    pub setup: String,
    pub figures: Vec<Figure>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Sweep {
    pub threshold: String,
    pub default: f64,
    pub points: Vec<Point>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = SweepPoint)]
pub struct Point {
    pub value: f64,
    pub figures: Vec<Figure>,
}

impl Run {
    /// Times `work`, which fills the run in, and adds up its suites.
    pub(crate) fn timed(work: impl FnOnce(&mut Self) -> anamnesis_core::Result<()>) -> anamnesis_core::Result<Self> {
        let (id, version) = (RecordId::random().to_string()[..8].into(), env!("CARGO_PKG_VERSION").into());
        let mut run = Self { id, version, started: Timestamp::now(), ..Self::default() };
        work(&mut run)?;
        run.seconds = Timestamp::now().duration_since(run.started).as_secs_f64();
        run.passed = run.suites.iter().map(|report| report.passed).sum();
        run.failed = run.suites.iter().map(|report| report.failed).sum();
        Ok(run)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Case> {
        self.suites.iter().flat_map(|report| &report.cases).filter(|case| !case.passed)
    }

    pub fn figure(&self, suite: Suite, name: &str) -> Option<&Figure> {
        self.suites.iter().find(|report| report.suite == suite.name())?.figure(name)
    }

    #[must_use]
    pub fn without_cases(mut self) -> Self {
        self.suites.iter_mut().for_each(|report| report.cases.clear());
        self
    }
}

impl Report {
    pub(crate) fn new(suite: &str, cases: Vec<Case>, figures: impl IntoIterator<Item = Option<Figure>>) -> Self {
        let (n, passed) = (cases.len(), cases.iter().filter(|case| case.passed).count());
        Self {
            suite: suite.into(),
            n,
            passed,
            failed: n - passed,
            figures: figures.into_iter().flatten().collect(),
            cases,
        }
    }

    /// With the share that passed, of all and of each kind.
    pub(crate) fn by_kind(suite: &str, cases: Vec<Case>) -> Self {
        let kinds: std::collections::BTreeSet<_> = cases.iter().map(|case| case.kind.as_str()).collect();
        let of_kind = |kind| Figure::share(kind, cases.iter().filter(|case| case.kind == kind).map(|case| case.passed));
        let all = Figure::share("passed", cases.iter().map(|case| case.passed));
        let figures: Vec<_> = [all].into_iter().chain(kinds.into_iter().map(of_kind)).collect();
        Self::new(suite, cases, figures)
    }

    pub fn figure(&self, name: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.name == name)
    }
}

impl Case {
    /// It passes if there is no fault.
    #[must_use]
    pub(crate) fn with_faults(self, faults: impl IntoIterator<Item = String>) -> Self {
        let all = Some(self.why).filter(|why| !why.is_empty()).into_iter().chain(faults);
        let why = all.collect::<Vec<_>>().join("; ");
        Self { passed: why.is_empty(), why, ..self }
    }
}
