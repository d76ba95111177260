//! Sealed bytes that are learned from charts, such as weights. They lie among the items, and die with what taught them.

use anamnesis_core::{PatientId, Result};
use diesel::prelude::*;

use crate::audit::Note;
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

/// One patient's part in some blobs of the tenant.
pub struct Share {
    lookup: Vec<u8>,
    /// Empty if it was stored before shares said so.
    pub given: Vec<u8>,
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

    /// Erasing anyone of this chart, forgetting part of it, or an opt-out will destroy the tenant's blobs of this name.
    /// `given` says what the chart gave them.
    pub fn share_in_blobs(&mut self, chart: &Patient, name: &str, given: &[u8]) -> Result<()> {
        let lookup = Owner::Tenant.lookup(&self.tenant, name);
        let members = self.members_of(chart)?;
        members.iter().try_for_each(|member| self.put_sealed(Owner::Patient(member), SHARE, &lookup, given))
    }

    pub fn shares_of(&mut self, patient: &Patient) -> Result<Vec<Share>> {
        let own = items::table.filter(items::owner.eq(patient.id.as_bytes())).filter(items::kind.eq(SHARE));
        let rows: Vec<(Vec<u8>, Vec<u8>)> =
            sql!(self.connection, |c| own.select((items::lookup, items::body)).load(c))?;
        let open = |(lookup, sealed): (Vec<u8>, _)| {
            Ok(Share { given: self.open_sealed(Owner::Patient(patient), SHARE, &lookup, sealed)?, lookup })
        };
        rows.into_iter().map(open).collect()
    }

    /// Everyone who has a share in any blob.
    pub fn sharers(&mut self) -> Result<Vec<PatientId>> {
        let shares = items::table.filter(items::tenant.eq(self.tenant.id.as_bytes())).filter(items::kind.eq(SHARE));
        let owners: Vec<Vec<u8>> = sql!(self.connection, |c| shares.select(items::owner).distinct().load(c))?;
        owners.iter().map(|owner| PatientId::from_bytes(owner)).collect()
    }

    /// Destroys the tenant's blobs that these shares of the patient are in.
    pub fn take_back(&mut self, patient: &Patient, shares: Vec<Share>) -> Result<()> {
        let lookups = Vec::from_iter(shares.into_iter().map(|share| share.lookup));
        if !lookups.is_empty() && self.drop_shared(patient.id, &lookups)? > 0 {
            self.note(Note::about(patient).concerning("adapters that learned from this chart: retired"));
        }
        Ok(())
    }

    /// Destroys the patient's own blobs, and those that they have a share in.
    pub(crate) fn drop_blobs_of(&mut self, patient: PatientId) -> Result<()> {
        let own = items::table.filter(items::owner.eq(patient.as_bytes()));
        let shares = own.filter(items::kind.eq(SHARE)).select(items::lookup);
        let shares: Vec<Vec<u8>> = sql!(self.connection, |c| shares.load(c))?;
        self.drop_shared(patient, &shares)?;
        sql!(self.connection, |c| diesel::delete(own.filter(items::kind.like(ANY_BLOB))).execute(c)).map(drop)
    }

    /// Returns how many of the tenant's blobs there still were.
    fn drop_shared(&mut self, patient: PatientId, lookups: &[Vec<u8>]) -> Result<usize> {
        let named = items::table.filter(items::kind.like(ANY_BLOB)).filter(items::lookup.eq_any(lookups));
        let of = |owner| diesel::delete(named.clone().filter(items::owner.eq(owner)));
        sql!(self.connection, |c| of(patient.as_bytes()).execute(c))?;
        sql!(self.connection, |c| of(self.permit.tenant.id.as_bytes()).execute(c))
    }
}
