//! Small sealed values, by kind and name: settings, directory entries, conversations.

use anamnesis_core::Result;
use diesel::prelude::*;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::CHUNK;
use crate::encoding::{decode, encode};
use crate::schema::items;
use crate::{Patient, Tenant, Transaction};

pub trait Item: Serialize + DeserializeOwned {
    /// Stored in the clear, and never renamed.
    const KIND: &'static str;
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
    fn id(self, tenant: &'a Tenant) -> &'a [u8] {
        match self {
            Self::Tenant => tenant.id.as_bytes(),
            Self::Patient(patient) => patient.id.as_bytes(),
        }
    }

    fn lookup(self, tenant: &Tenant, name: &str) -> Vec<u8> {
        match self {
            Self::Tenant => tenant.lookup(name),
            Self::Patient(patient) => patient.key.lookup(name),
        }
        .to_vec()
    }

    fn open<T: Item>(self, tenant: &Tenant, lookup: &[u8], sealed: Vec<u8>) -> Result<T> {
        decode(&match self {
            Self::Tenant => tenant.open(&column(T::KIND), lookup, sealed),
            Self::Patient(patient) => patient.open(&column(T::KIND), lookup, sealed),
        }?)
    }
}

impl Transaction<'_> {
    pub fn put<T: Item>(&mut self, owner: Owner<'_>, name: &str, item: &T) -> Result<()> {
        let (tenant, lookup) = (&self.tenant, owner.lookup(&self.tenant, name));
        let body = match owner {
            Owner::Tenant => tenant.seal(&column(T::KIND), &lookup, &encode(item)),
            Owner::Patient(patient) => patient.seal(&column(T::KIND), &lookup, &encode(item)),
        };
        let row = (
            items::owner.eq(owner.id(tenant)),
            items::kind.eq(T::KIND),
            items::lookup.eq(&lookup),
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
        let sealed = sql!(self.connection, |c| query.first(c).optional())?;
        sealed.map(|sealed| owner.open(&self.tenant, &lookup, sealed)).transpose()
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
                let item = owner.open(&self.tenant, &lookup, sealed)?;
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
        rows.into_iter().map(|(lookup, sealed)| owner.open(&self.tenant, &lookup, sealed)).collect()
    }

    /// False if there was none.
    pub fn remove<T: Item>(&mut self, owner: Owner<'_>, name: &str) -> Result<bool> {
        let lookup = owner.lookup(&self.tenant, name);
        let row = items::table.find((owner.id(&self.tenant), T::KIND, &lookup));
        Ok(sql!(self.connection, |c| diesel::delete(row).execute(c))? > 0)
    }

    /// A tenant's setting: the one item of its kind, or the default.
    pub fn setting<T: Item + Default>(&mut self) -> Result<T> {
        Ok(self.get(Owner::Tenant, T::KIND)?.unwrap_or_default())
    }
}
