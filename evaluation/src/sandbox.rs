//! A throw-away store, so that generated charts never stand among a tenant's patients.

use std::sync::Arc;

use anamnesis_core::{Embedder, Error, Feed, PatientId, Reranker, Result};
use anamnesis_ingest::readers::{Input, Options};
use anamnesis_ingest::{Ingest, Report};
use anamnesis_memory::Platform;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Caller, DEFAULT_TENANT, Database, Role, Store};
use tempfile::TempDir;

use crate::generator::GeneratedChart;

pub struct Sandbox {
    pub platform: Platform,
    /// Has every role.
    pub caller: Caller,
    /// Last, so that the database is closed before its folder goes.
    _folder: TempDir,
}

impl Sandbox {
    pub fn new(
        ontology: impl Into<Arc<Ontology>>,
        embedder: Arc<dyn Embedder>,
        reranker: Arc<dyn Reranker>,
    ) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let store = Store::open(&Database::Sqlite(folder.path().join("data")), &folder.path().join("root.key"))?;
        let caller = Caller {
            tenant: DEFAULT_TENANT.into(),
            subject: "evaluation".into(),
            roles: Role::ALL.into(),
            ..Caller::default()
        };
        Ok(Self { platform: Platform::new(store, ontology, embedder, reranker), caller, _folder: folder })
    }

    /// With the ontology and models of `platform`, and none of its data.
    pub fn beside(platform: &Platform) -> Result<Self> {
        let mut sandbox = Self::new(platform.ontology.clone(), platform.embedder.clone(), platform.reranker.clone())?;
        sandbox.platform.generator = platform.generator.clone();
        sandbox.platform.judges = platform.judges.clone();
        sandbox.platform.classifiers = platform.classifiers.clone();
        Ok(sandbox)
    }

    pub fn admit(&self, charts: &[GeneratedChart]) -> Result<Vec<PatientId>> {
        self.ingest(&charts.iter().map(GeneratedChart::ndjson).collect::<String>())?;
        charts.iter().map(|chart| self.patient(&chart.id)).collect()
    }

    /// By record number or source id.
    pub fn patient(&self, identifier: &str) -> Result<PatientId> {
        self.platform.only_patient(&self.caller, identifier)
    }

    pub fn ingest(&self, ndjson: &str) -> Result<()> {
        let report = self.ingesting(|ingest| {
            let (bytes, options) = (Box::new(ndjson.as_bytes()), &Options::default());
            ingest.input(Input { name: "charts.ndjson", media_type: None, bytes, options })
        })?;
        match report.rejected.iter().chain(&report.held).next() {
            Some(problem) => Err(Error::invalid(&problem.reason).at(&problem.source)),
            None => Ok(()),
        }
    }

    pub(crate) fn ingesting(&self, work: impl FnOnce(&mut Ingest) -> Result<()>) -> Result<Report> {
        let permit = self.platform.store.permit(&self.caller, Action::Ingest)?;
        let mut ingest = Ingest::new(&self.platform, &permit, Feed::default())?;
        work(&mut ingest)?;
        ingest.finish()
    }
}
