//! Sealed bytes that are learned from charts, such as weights. They lie among the items, and die with what taught them.

use anamnesis_core::{PatientId, Result};
use diesel::prelude::*;

use crate::schema::items;
use crate::{Owner, Patient, Transaction};

/// Matches the kinds of the rows that hold no JSON.
pub(crate) const ANY_BLOB: &str = "blob.%";
/// A patient's row of this kind has the lookup of the tenant's blobs that they went into.
const SHARE: &str = "blob.share";

#[derive(Clone, Copy)]
pub enum Blob {
    Weights,
    Checkpoint,
}

impl Blob {
    fn kind(self) -> &'static str {
        match self {
            Self::Weights => "blob.weights",
            Self::Checkpoint => "blob.checkpoint",
        }
    }
}

impl Transaction<'_> {
    pub fn put_blob(&mut self, owner: Owner<'_>, blob: Blob, name: &str, bytes: &[u8]) -> Result<()> {
        let lookup = owner.lookup(&self.tenant, name);
        self.put_sealed(owner, blob.kind(), &lookup, bytes)
    }

    pub fn blob(&mut self, owner: Owner<'_>, blob: Blob, name: &str) -> Result<Option<Vec<u8>>> {
        let lookup = owner.lookup(&self.tenant, name);
        let query = items::table.find((owner.id(&self.tenant), blob.kind(), &lookup)).select(items::body);
        let Some(sealed) = sql!(self.connection, |c| query.first(c).optional())? else { return Ok(None) };
        self.open_sealed(owner, blob.kind(), &lookup, sealed).map(Some)
    }

    /// Reads none of it.
    pub fn has_blob(&mut self, owner: Owner<'_>, blob: Blob, name: &str) -> Result<bool> {
        let lookup = owner.lookup(&self.tenant, name);
        let query = items::table.find((owner.id(&self.tenant), blob.kind(), &lookup)).select(items::kind);
        Ok(sql!(self.connection, |c| query.first::<String>(c).optional())?.is_some())
    }

    pub fn remove_blob(&mut self, owner: Owner<'_>, blob: Blob, name: &str) -> Result<()> {
        let lookup = owner.lookup(&self.tenant, name);
        let row = items::table.find((owner.id(&self.tenant), blob.kind(), &lookup));
        sql!(self.connection, |c| diesel::delete(row).execute(c)).map(drop)
    }

    /// Erasing anyone of this chart, or forgetting part of it, will destroy the tenant's blobs of this name.
    pub fn share_in_blobs(&mut self, chart: &Patient, name: &str) -> Result<()> {
        let lookup = Owner::Tenant.lookup(&self.tenant, name);
        let members = self.members_of(chart)?;
        members.iter().try_for_each(|member| self.put_sealed(Owner::Patient(member), SHARE, &lookup, &[]))
    }

    /// Destroys the patient's own blobs, and those that they have a share in.
    pub(crate) fn drop_blobs_of(&mut self, patient: PatientId) -> Result<()> {
        let own = items::table.filter(items::owner.eq(patient.as_bytes()));
        let shares = own.filter(items::kind.eq(SHARE)).select(items::lookup);
        let shares: Vec<Vec<u8>> = sql!(self.connection, |c| shares.load(c))?;
        let shared = items::table
            .filter(items::owner.eq(self.permit.tenant.id.as_bytes()))
            .filter(items::kind.like(ANY_BLOB))
            .filter(items::lookup.eq_any(&shares));
        sql!(self.connection, |c| diesel::delete(shared).execute(c))?;
        sql!(self.connection, |c| diesel::delete(own.filter(items::kind.like(ANY_BLOB))).execute(c)).map(drop)
    }
}
