//! The weights that are in use. Each request reads from SQL which ones are live, so a promotion, a rollback or an
//! erasure in another process counts at once. An id always means the same weights, so no copy can be stale.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anamnesis_core::{Adapter, Classifier, Generator, Result};
use anamnesis_store::{ChartPermit, Owner, Permit, Transaction};
use moka::sync::Cache;

use super::{Kind, Manifest, current, live, weights};
use crate::Platform;

const CAPACITY_KB: u64 = 256 * 1024;
const GATES: u64 = 4;
const IDLE: Duration = Duration::from_secs(15 * 60);

/// The domain adapter that comes with the program, and its weights.
pub fn shipped() -> (&'static Manifest, &'static [u8]) {
    static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| {
        let exported = serde_json::from_str(include_str!("../../data/default-adapter/manifest.json"));
        Manifest { id: "default".into(), ..exported.expect("`adapters export` wrote it") }
    });
    (&MANIFEST, include_bytes!("../../data/default-adapter/adapter_model.safetensors"))
}

pub(crate) struct Loaded {
    /// With the size of its file.
    adapters: Cache<String, (Adapter, usize)>,
    gates: Cache<String, Arc<dyn Classifier>>,
}

impl Default for Loaded {
    fn default() -> Self {
        let adapters = Cache::builder()
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .max_capacity(CAPACITY_KB)
            .weigher(|_, (_, bytes): &(Adapter, usize)| u32::try_from(bytes / 1024).unwrap_or(u32::MAX));
        Self {
            adapters: adapters.time_to_idle(IDLE).build(),
            gates: Cache::builder().max_capacity(GATES).time_to_idle(IDLE).build(),
        }
    }
}

impl Loaded {
    pub(crate) fn clear(&self) {
        self.adapters.invalidate_all();
        self.adapters.run_pending_tasks();
        self.gates.invalidate_all();
        self.gates.run_pending_tasks();
    }

    fn adapter(
        &self,
        generator: &dyn Generator,
        name: String,
        read: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Adapter> {
        let load = || read().and_then(|bytes| Ok((generator.load_adapter(&name, &bytes)?, bytes.len())));
        Ok(self.adapters.try_get_with_by_ref(&name, load).map_err(Arc::unwrap_or_clone)?.0)
    }
}

impl Platform {
    /// The tenant's live adapter, or else the shipped one, if it was trained on this generator.
    pub fn domain_adapter(&self, permit: &Permit, generator: &dyn Generator) -> Result<Option<Adapter>> {
        let own = self.store.read(permit, |transaction| current(transaction, Owner::Tenant, Kind::Domain))?;
        if let Some(own) = own.filter(|own| own.base == generator.name()) {
            let read = || self.store.read(permit, |transaction| weights(transaction, Owner::Tenant, &own.id));
            return self.adapters.adapter(generator, format!("domain adapter {}", own.id), read).map(Some);
        }
        let (shipped, bytes) = shipped();
        let load = || self.adapters.adapter(generator, shipped.name(), || Ok(bytes.into()));
        (shipped.base == generator.name()).then(load).transpose()
    }

    /// The live sleep, then the live nap.
    pub fn patient_adapters(
        &self,
        permit: &ChartPermit,
        generator: &dyn Generator,
    ) -> Result<Vec<(Manifest, Adapter)>> {
        let owner = Owner::Patient(permit.patient());
        let both = |transaction: &mut Transaction<'_>| {
            Ok([live(transaction, owner, Kind::Sleep)?, live(transaction, owner, Kind::Nap)?])
        };
        let load = |manifest: Manifest| {
            let read = || self.store.read(permit, |transaction| weights(transaction, owner, &manifest.id));
            let adapter = self.adapters.adapter(generator, manifest.name(), read)?;
            Ok((manifest, adapter))
        };
        let manifests = self.store.read(permit, both)?.into_iter().flatten();
        manifests.filter(|manifest| manifest.base == generator.name()).map(load).collect()
    }

    /// The tenant's trained gate, once it has been promoted.
    pub fn gate_classifier(&self, permit: &Permit) -> Result<Option<Arc<dyn Classifier>>> {
        let Some(loader) = &self.classifiers else { return Ok(None) };
        let own = self.store.read(permit, |transaction| current(transaction, Owner::Tenant, Kind::Gate))?;
        let Some(own) = own else { return Ok(None) };
        permit.used_model(&format!("gate adapter {}", own.id));
        let load =
            || loader.load(&self.store.read(permit, |transaction| weights(transaction, Owner::Tenant, &own.id))?);
        self.adapters.gates.try_get_with_by_ref(&own.id, load).map(Some).map_err(Arc::unwrap_or_clone)
    }
}
