//! Stored runs, and two of them compared.
//!
//! A run's figures are the tenant's. A case about a patient is sealed under that patient's key, and a case from a file
//! is kept without its words, since no erasure could find them.

use std::collections::{BTreeMap, HashMap};

use anamnesis_core::{Error, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Item, Owner, Role};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::readable::opened;
use crate::run::Origin;
use crate::{Case, Figure, Run};

/// Stored without its cases, so that a list of runs stays small.
impl Item for Run {
    const KIND: &'static str = "evaluation";
}

/// By the place of their suite in the run.
type BySuite = BTreeMap<usize, Vec<Case>>;

#[derive(Default, Serialize, Deserialize)]
struct Cases {
    cases: BySuite,
    /// Who hold the rest.
    patients: Vec<PatientId>,
}

impl Item for Cases {
    const KIND: &'static str = "evaluation_cases";
}

#[derive(Default, Serialize, Deserialize)]
struct PatientCases(BySuite);

impl Item for PatientCases {
    const KIND: &'static str = "derived.evaluation_cases";
}

pub fn keep(platform: &Platform, caller: &Caller, run: &Run) -> Result<()> {
    let (mut own, mut of_patients) = (Cases::default(), BTreeMap::<PatientId, PatientCases>::new());
    for (place, report) in run.suites.iter().enumerate() {
        for case in &report.cases {
            let (cases, case) = match case.origin {
                Origin::Generated => (&mut own.cases, case.clone()),
                Origin::File => (&mut own.cases, Case { id: case.id.clone(), passed: case.passed, ..Case::default() }),
                Origin::Patient(id) => (&mut of_patients.entry(id).or_default().0, case.clone()),
            };
            cases.entry(place).or_default().push(case);
        }
    }
    own.patients = of_patients.keys().copied().collect();
    platform.store.write(&platform.store.permit(caller, Action::Evaluate)?, |transaction| {
        transaction.note(Note::default().concerning(format!("evaluation {}", run.id)));
        for (id, cases) in &of_patients {
            let Some(patient) = transaction.patient(*id)? else { continue };
            transaction.note(Note::about(&patient));
            transaction.put(Owner::Patient(&patient), &run.id, cases)?;
        }
        transaction.put(Owner::Tenant, &run.id, &own)?;
        transaction.put(Owner::Tenant, &run.id, &run.clone().without_cases())
    })
}

/// Newest first, without their cases.
pub fn list(platform: &Platform, caller: &Caller) -> Result<Vec<Run>> {
    let permit = platform.store.permit(caller, Action::Evaluate)?;
    let runs = platform.store.read(&permit, |transaction| transaction.list::<Run>(Owner::Tenant))?;
    Ok(runs.into_iter().sorted_by_key(|run| run.started).rev().collect())
}

/// With no case about a patient, and with those who hold such cases.
pub(crate) fn impersonal(platform: &Platform, caller: &Caller, id: &str) -> Result<(Run, Vec<PatientId>)> {
    let stored = platform.store.read(&platform.store.permit(caller, Action::Evaluate)?, |transaction| {
        Ok(transaction.get::<Run>(Owner::Tenant, id)?.zip(transaction.get::<Cases>(Owner::Tenant, id)?))
    })?;
    let (mut run, Cases { cases, patients }) = stored.ok_or_else(|| Error::not_found("no such run"))?;
    run.add(cases);
    Ok((run, patients))
}

/// Its cases about patients come only to a clinician who sees the whole of that chart.
pub fn get(platform: &Platform, caller: &Caller, id: &str) -> Result<Run> {
    let (mut run, patients) = impersonal(platform, caller, id)?;
    if !patients.is_empty() && caller.roles.contains(&Role::Clinician) {
        platform.store.write(&platform.store.permit(caller, Action::ReviewAnswers)?, |transaction| {
            for patient in patients {
                let Some((holder, chart)) = opened(transaction, patient)? else { continue };
                transaction.note(Note::about(&chart));
                run.add(transaction.get::<PatientCases>(Owner::Patient(&holder), id)?.unwrap_or_default().0);
            }
            Ok(())
        })?;
    }
    Ok(run)
}

impl Run {
    fn add(&mut self, mut cases: BySuite) {
        for (place, report) in self.suites.iter_mut().enumerate() {
            report.cases.extend(cases.remove(&place).unwrap_or_default());
        }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = RunComparison)]
pub struct Comparison {
    pub before: Run,
    pub after: Run,
    pub figures: Vec<FigureChange>,
    /// What broke comes first.
    pub changes: Vec<CaseChange>,
    /// How many cases both runs have. Runs of another seed or split share none.
    pub shared: usize,
}

#[derive(Serialize, ToSchema)]
pub struct FigureChange {
    pub suite: String,
    pub name: String,
    pub before: Figure,
    pub after: Figure,
}

#[derive(Serialize, ToSchema)]
pub struct CaseChange {
    pub suite: String,
    pub change: Change,
    pub before: Case,
    pub after: Case,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = CaseChangeKind)]
pub enum Change {
    Broke,
    Mended,
    StillFailing,
}

pub fn compare(platform: &Platform, caller: &Caller, before: &str, after: &str) -> Result<Comparison> {
    Ok(Comparison::of(get(platform, caller, before)?, get(platform, caller, after)?))
}

impl Comparison {
    pub fn of(before: Run, after: Run) -> Self {
        let (mut figures, mut changes, mut shared) = (Vec::new(), Vec::new(), 0);
        for (old, new) in
            before.suites.iter().cartesian_product(&after.suites).filter(|(old, new)| old.suite == new.suite)
        {
            let suite = || new.suite.clone();
            figures.extend(new.figures.iter().filter_map(|figure| {
                let (name, before) = (figure.name.clone(), old.figure(&figure.name)?.clone());
                Some(FigureChange { suite: suite(), name, before, after: figure.clone() })
            }));
            let earlier: HashMap<_, _> = old.cases.iter().map(|case| ((&case.id, &case.question), case)).collect();
            for case in &new.cases {
                let Some(&earlier) = earlier.get(&(&case.id, &case.question)) else { continue };
                shared += 1;
                let change = match (earlier.passed, case.passed) {
                    (true, true) => continue,
                    (true, false) => Change::Broke,
                    (false, true) => Change::Mended,
                    (false, false) => Change::StillFailing,
                };
                changes.push(CaseChange { suite: suite(), change, before: earlier.clone(), after: case.clone() });
            }
        }
        changes.sort_by_key(|change| change.change);
        Self { before: before.without_cases(), after: after.without_cases(), figures, changes, shared }
    }
}
