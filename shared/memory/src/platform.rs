//! What every service works with: the store, the ontology, the models, and the charts that are open.

use std::sync::Arc;

use anamnesis_core::{ClassifierLoader, Deidentified, Embedder, Generator, Reranker, Result, Vector};
use anamnesis_index::Qdrant;
use anamnesis_ontology::Ontology;
use anamnesis_store::{ChartPermit, Permit, Store};
use itertools::Itertools;

use crate::adapters::Loaded;
use crate::cache::ChartCache;
use crate::chart::history;
use crate::embedding::Embeddings;
use crate::indexing::Outage;
use crate::{Chart, Directory, Masker};

pub struct Platform {
    pub store: Store,
    pub ontology: Arc<Ontology>,
    pub embedder: Arc<dyn Embedder>,
    pub reranker: Arc<dyn Reranker>,
    /// The built-in one. Without it, narrative questions get quoted evidence.
    pub generator: Option<Arc<dyn Generator>>,
    /// Without them, narrative answers go by rules alone, which know fewer wordings.
    pub judges: Option<Judges>,
    /// By name.
    pub generator_profiles: std::collections::BTreeMap<String, crate::GeneratorProfile>,
    /// Without it, the chat's gate goes by its rules alone.
    pub classifiers: Option<Arc<dyn ClassifierLoader>>,
    pub(crate) adapters: Loaded,
    pub(crate) charts: ChartCache,
    /// Without it, the embedded index serves.
    pub(crate) qdrant: Option<Qdrant>,
    pub(crate) outage: Outage,
    embeddings: Embeddings,
}

/// Models whose score is the logit of a yes.
#[derive(Clone)]
pub struct Judges {
    /// Does the text answer the query?
    pub relevance: Arc<dyn Reranker>,
    /// Does the text bear the query out?
    pub entailment: Arc<dyn Reranker>,
}

impl Platform {
    pub fn new(
        store: Store,
        ontology: impl Into<Arc<Ontology>>,
        embedder: Arc<dyn Embedder>,
        reranker: Arc<dyn Reranker>,
    ) -> Self {
        Self {
            store,
            ontology: ontology.into(),
            embedder,
            reranker,
            generator: None,
            judges: None,
            generator_profiles: Default::default(),
            classifiers: None,
            adapters: Loaded::default(),
            qdrant: None,
            outage: Outage::none(),
            charts: ChartCache::new(),
            embeddings: Embeddings::new(),
        }
    }

    /// Reads the ontology's tables on other threads, so that the first question or record does not wait for each in turn.
    pub fn read_ahead(&self) {
        let (terms, rules) = (self.ontology.clone(), self.ontology.clone());
        std::thread::spawn(move || terms.terms.lookup("asthma").is_some());
        std::thread::spawn(move || {
            // The rules name drugs and tests, which brings in those tables too.
            rules.rulebook();
        });
    }

    pub fn chart(&self, permit: &ChartPermit) -> Result<Arc<Chart>> {
        self.charts.get_or_load(permit, || self.load(permit))
    }

    /// For batch work, which must not push clinicians' charts out of the cache.
    pub fn chart_in_passing(&self, permit: &ChartPermit) -> Result<Arc<Chart>> {
        self.charts.get(permit).map_or_else(|| self.load(permit).map(Arc::new), Ok)
    }

    pub(crate) fn load(&self, permit: &ChartPermit) -> Result<Chart> {
        let records = self.store.chart_records(permit)?;
        let (directory, displaced) = self.store.read(permit, |transaction| {
            let directory = Directory::load(transaction, records.iter().map(|(_, filed)| filed))?;
            Ok((directory, history::displaced(transaction, permit.patient(), &records)?))
        })?;
        let sees_person = permit.sight().sees_person(&records);
        let mut chart =
            Chart::with_past(permit.patient().id, records, displaced, &directory, |filed| permit.sight().sees(filed));
        if !sees_person {
            (chart.person.body, chart.incomplete) = (Default::default(), true);
        }
        Ok(chart)
    }

    /// Drops everything decrypted or derived that this process holds.
    pub fn clear_caches(&self) {
        self.adapters.clear();
        self.charts.clear();
        self.embeddings.clear();
    }

    pub fn masker(&self, permit: &ChartPermit, chart: &Chart) -> Result<Masker> {
        if chart.is_nameless {
            return Ok(Masker::apart(self.store.read(permit, Masker::deidentifier)?, permit.patient(), &chart.person));
        }
        let (deidentifier, unseen) = self.store.read(permit, |transaction| {
            // What is kept from this reader must be masked all the same.
            let unseen = if chart.incomplete { transaction.person_records(permit.patient())? } else { Vec::new() };
            Ok((Masker::deidentifier(transaction)?, unseen))
        })?;
        let people = unseen.iter().filter_map(|(_, filed)| filed.person.as_deref()).chain([&*chart.person]);
        Ok(Masker::new(deidentifier, permit.patient(), &people.collect_vec(), &[]))
    }

    pub fn embed(&self, permit: &Permit, texts: &[&Deidentified]) -> Result<Vec<Vector>> {
        self.embeddings.embed(&self.embedder, permit.tenant().id, texts)
    }
}
