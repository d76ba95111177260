//! Small sealed values, by kind and name: settings, directory entries, conversations.

use anamnesis_core::{Result, TenantId};
use diesel::prelude::*;
use itertools::Itertools;
use moka::sync::Cache;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::blobs::ANY_BLOB;
use crate::database::CHUNK;
use crate::encoding::{decode, encode};
use crate::schema::{ItemRow, items, tenants};
use crate::{Patient, Store, Tenant, Transaction};

pub trait Item: Serialize + DeserializeOwned {
    /// Stored in the clear, and never renamed. Forgetting anything drops a patient's items whose kind starts with
    /// `derived.`, and those of other kinds that name a forgotten record or hold its words.
    const KIND: &'static str;
    /// For a tenant's item that is small, read with most requests and seldom written. A read takes it from memory, as
    /// it was when the permit was made or later. Writing one outdates the tenant's cached charts too.
    const IS_SETTING: bool = false;
}

/// Sealed settings, or their absence, by tenant, revision, kind and name.
pub(crate) type Settings = Cache<(TenantId, i64, &'static str, Vec<u8>), Option<Vec<u8>>>;

pub(crate) fn no_settings() -> Settings {
    let bytes = |_: &_, sealed: &Option<Vec<u8>>| 256 + sealed.as_ref().map_or(0, |sealed| sealed.len() as u32);
    Cache::builder().max_capacity(32 << 20).weigher(bytes).build()
}

/// Whose key seals an item. Whatever is about a patient is that patient's, so that erasure takes it.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Tenant,
    Patient(&'a Patient),
}

pub(crate) fn column(kind: &str) -> String {
    format!("items.{kind}")
}

impl<'a> Owner<'a> {
    pub(crate) fn id(self, tenant: &'a Tenant) -> &'a [u8] {
        match self {
            Self::Tenant => tenant.id.as_bytes(),
            Self::Patient(patient) => patient.id.as_bytes(),
        }
    }

    fn keeps_as_setting<T: Item>(self) -> bool {
        T::IS_SETTING && matches!(self, Self::Tenant)
    }

    pub(crate) fn lookup(self, tenant: &Tenant, name: &str) -> Vec<u8> {
        match self {
            Self::Tenant => tenant.lookup(name),
            Self::Patient(patient) => patient.key.lookup(name),
        }
        .to_vec()
    }
}

/// An item of any kind.
pub struct AnyItem {
    pub kind: String,
    pub value: Value,
    pub(crate) lookup: Vec<u8>,
}

impl Store {
    /// The names of the tenants that own an item of this kind.
    pub fn tenants_with<T: Item>(&self) -> Result<Vec<String>> {
        let owned = items::table.filter(items::owner.eq(tenants::id)).filter(items::kind.eq(T::KIND));
        let owners = tenants::table.filter(diesel::dsl::exists(owned)).select(tenants::name);
        self.pool.get()?.across_tenants(|connection| sql!(connection, |c| owners.load(c)))
    }
}

impl Transaction<'_> {
    pub(crate) fn open_item<T: DeserializeOwned>(
        &mut self,
        owner: Owner<'_>,
        kind: &str,
        lookup: &[u8],
        sealed: Vec<u8>,
    ) -> Result<T> {
        decode(&self.open_sealed(owner, kind, lookup, sealed)?)
    }

    pub(crate) fn open_sealed(
        &mut self,
        owner: Owner<'_>,
        kind: &str,
        lookup: &[u8],
        sealed: Vec<u8>,
    ) -> Result<Vec<u8>> {
        match owner {
            Owner::Tenant => self.open_for_tenant(&column(kind), lookup, sealed),
            Owner::Patient(patient) => patient.open(&column(kind), lookup, sealed),
        }
    }

    /// Everything that a patient owns, by kind, but for blobs.
    pub fn items_of(&mut self, patient: &Patient) -> Result<Vec<AnyItem>> {
        let owned = items::table.filter(items::owner.eq(patient.id.as_bytes())).order(items::kind);
        let owned = owned.filter(items::kind.not_like(ANY_BLOB));
        let rows: Vec<ItemRow> = sql!(self.connection, |c| owned.load(c))?;
        let open = |ItemRow { kind, lookup, body, .. }| {
            Ok(AnyItem { value: self.open_item(Owner::Patient(patient), &kind, &lookup, body)?, kind, lookup })
        };
        rows.into_iter().map(open).collect()
    }

    pub fn put<T: Item>(&mut self, owner: Owner<'_>, name: &str, item: &T) -> Result<()> {
        if owner.keeps_as_setting::<T>() {
            self.directory_changed()?;
        }
        self.put_sealed(owner, T::KIND, &owner.lookup(&self.tenant, name), &encode(item))
    }

    pub(crate) fn put_sealed(&mut self, owner: Owner<'_>, kind: &str, lookup: &[u8], plain: &[u8]) -> Result<()> {
        let tenant = &self.tenant;
        let body = match owner {
            Owner::Tenant => tenant.seal(&column(kind), lookup, plain),
            Owner::Patient(patient) => patient.seal(&column(kind), lookup, plain),
        };
        let row = (
            items::owner.eq(owner.id(tenant)),
            items::kind.eq(kind),
            items::lookup.eq(lookup),
            items::tenant.eq(tenant.id.as_bytes()),
            items::body.eq(&body),
        );
        let upsert =
            diesel::insert_into(items::table).values(row).on_conflict((items::owner, items::kind, items::lookup));
        sql!(self.connection, |c| upsert.do_update().set(items::body.eq(&body)).execute(c)).map(drop)
    }

    pub fn get<T: Item>(&mut self, owner: Owner<'_>, name: &str) -> Result<Option<T>> {
        let lookup = owner.lookup(&self.tenant, name);
        let query = items::table.find((owner.id(&self.tenant), T::KIND, &lookup)).select(items::body);
        let settings = self.settings.filter(|_| owner.keeps_as_setting::<T>());
        let key = (self.tenant.id, self.permit.tenant.directory_revision, T::KIND, lookup.clone());
        let sealed = match settings.and_then(|settings| settings.get(&key)) {
            Some(sealed) => sealed,
            None => {
                let sealed: Option<Vec<u8>> = sql!(self.connection, |c| query.first(c).optional())?;
                settings.inspect(|settings| settings.insert(key, sealed.clone()));
                sealed
            }
        };
        sealed.map(|sealed| self.open_item(owner, T::KIND, &lookup, sealed)).transpose()
    }

    /// Those of `names` that exist.
    pub fn get_many<T: Item>(
        &mut self,
        owner: Owner<'_>,
        names: impl IntoIterator<Item = String>,
    ) -> Result<FxHashMap<String, T>> {
        let mut names: FxHashMap<Vec<u8>, String> =
            names.into_iter().map(|name| (owner.lookup(&self.tenant, &name), name)).collect();
        let mut found = FxHashMap::default();
        for lookups in names.keys().cloned().collect_vec().chunks(CHUNK) {
            let rows: Vec<(Vec<u8>, Vec<u8>)> = sql!(self.connection, |c| items::table
                .filter(items::owner.eq(owner.id(&self.tenant)))
                .filter(items::kind.eq(T::KIND))
                .filter(items::lookup.eq_any(lookups))
                .select((items::lookup, items::body))
                .load(c))?;
            for (lookup, sealed) in rows {
                let item = self.open_item(owner, T::KIND, &lookup, sealed)?;
                found.extend(names.remove(&lookup).map(|name| (name, item)));
            }
        }
        Ok(found)
    }

    /// In no particular order.
    pub fn list<T: Item>(&mut self, owner: Owner<'_>) -> Result<Vec<T>> {
        let query = items::table.filter(items::owner.eq(owner.id(&self.tenant))).filter(items::kind.eq(T::KIND));
        let rows: Vec<(Vec<u8>, Vec<u8>)> =
            sql!(self.connection, |c| query.select((items::lookup, items::body)).load(c))?;
        rows.into_iter().map(|(lookup, sealed)| self.open_item(owner, T::KIND, &lookup, sealed)).collect()
    }

    /// False if there was none.
    pub fn remove<T: Item>(&mut self, owner: Owner<'_>, name: &str) -> Result<bool> {
        if owner.keeps_as_setting::<T>() {
            self.directory_changed()?;
        }
        let lookup = owner.lookup(&self.tenant, name);
        let row = items::table.find((owner.id(&self.tenant), T::KIND, &lookup));
        Ok(sql!(self.connection, |c| diesel::delete(row).execute(c))? > 0)
    }

    /// A tenant's setting: the one item of its kind, or the default.
    pub fn setting<T: Item + Default>(&mut self) -> Result<T> {
        Ok(self.get(Owner::Tenant, T::KIND)?.unwrap_or_default())
    }
}
