//! Versions of source records. A new version is a new row; only which one is current changes.

use anamnesis_core::{Digest, Error, Filed, Original, PatientId, RecordId, Reference, Result};
use anamnesis_crypto::Lookup;
use diesel::prelude::*;
use diesel::sql_types::{Binary, Bool};
use itertools::Either::{Left, Right};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::database::CHUNK;
use crate::encoding::{decode, encode, pack, unpack};
use crate::schema::{RecordRow, records};
use crate::{ChartPermit, Patient, Store, Tenant, Transaction};

pub(crate) const FILED: &str = "records.filed";
pub(crate) const ORIGINAL: &str = "records.original";
const OPENED_IN_PARALLEL: usize = 8192;

/// What can be known of a stored version without opening it.
#[derive(Clone)]
pub struct StoredVersion {
    pub id: RecordId,
    pub patient: PatientId,
    /// The patient that it named, who may since have been merged into `patient`.
    pub origin: PatientId,
    pub is_current: bool,
    pub is_person: bool,
    /// As [`Tenant::fingerprint`] gives it.
    pub fingerprint: Lookup,
}

/// Ready to be written. Sealing takes time, so it is done before the transaction begins.
pub struct SealedRecord {
    pub version: StoredVersion,
    row: RecordRow,
}

impl Tenant {
    /// Keyed, so that nobody can test a guess of a record against the store.
    pub fn fingerprint(&self, digest: Digest) -> Lookup {
        self.lookup(digest.0)
    }

    pub fn seal_record(
        &self,
        patient: &Patient,
        origin: PatientId,
        filed: &Filed,
        fingerprint: Digest,
        original: &Original,
    ) -> Result<SealedRecord> {
        let (id, fingerprint, is_person) = (RecordId::random(), self.fingerprint(fingerprint), filed.person.is_some());
        let row = RecordRow {
            patient: patient.id.as_bytes().to_vec(),
            is_person,
            id: id.as_bytes().to_vec(),
            tenant: self.id.as_bytes().to_vec(),
            origin: origin.as_bytes().to_vec(),
            lookup: self.lookup(Reference::from(&filed.source).key(&filed.feed)).to_vec(),
            fingerprint: fingerprint.to_vec(),
            is_current: true,
            filed: patient.seal(FILED, id.as_bytes(), &encode(filed)),
            original: patient.seal(ORIGINAL, id.as_bytes(), &pack(original)?),
        };
        Ok(SealedRecord {
            version: StoredVersion { id, patient: patient.id, origin, is_current: true, is_person, fingerprint },
            row,
        })
    }
}

type VersionRow = (Vec<u8>, Vec<u8>, Vec<u8>, bool, bool, Vec<u8>);

const VERSION: (
    records::id,
    records::patient,
    records::origin,
    records::is_current,
    records::is_person,
    records::fingerprint,
) = (records::id, records::patient, records::origin, records::is_current, records::is_person, records::fingerprint);

fn stored_version((id, patient, origin, is_current, is_person, fingerprint): VersionRow) -> Result<StoredVersion> {
    Ok(StoredVersion {
        id: RecordId::from_bytes(&id)?,
        patient: PatientId::from_bytes(&patient)?,
        origin: PatientId::from_bytes(&origin)?,
        is_current,
        is_person,
        fingerprint: fingerprint.try_into().map_err(|_| Error::internal("a stored fingerprint is damaged"))?,
    })
}

impl StoredVersion {
    pub(crate) fn primary_key(&self) -> (&[u8], bool, &[u8]) {
        (self.patient.as_bytes(), self.is_person, self.id.as_bytes())
    }
}

impl Transaction<'_> {
    /// For each record, named by [`Reference::key`], its stored versions.
    pub fn versions(&mut self, keys: &[impl AsRef<str>]) -> Result<Vec<Vec<StoredVersion>>> {
        let lookups: Vec<Vec<u8>> = keys.iter().map(|key| self.tenant.lookup(key.as_ref()).to_vec()).collect();
        let mut found: FxHashMap<Vec<u8>, Vec<StoredVersion>> = FxHashMap::default();
        for lookups in lookups.iter().unique().collect_vec().chunks(CHUNK) {
            let rows: Vec<(Vec<u8>, VersionRow)> = sql!(self.connection, |c| records::table
                .filter(records::lookup.eq_any(lookups))
                .filter(records::tenant.eq(self.tenant.id.as_bytes()))
                .select((records::lookup, VERSION))
                .load(c))?;
            for (lookup, version) in rows {
                found.entry(lookup).or_default().push(stored_version(version)?);
            }
        }
        Ok(lookups.iter().map(|lookup| found.get(lookup).cloned().unwrap_or_default()).collect())
    }

    /// Every version in a chart, current or not.
    pub fn versions_of(&mut self, patient: &Patient) -> Result<Vec<StoredVersion>> {
        let query = records::table.filter(records::patient.eq(patient.id.as_bytes())).select(VERSION);
        let rows: Vec<VersionRow> = sql!(self.connection, |c| query.load(c))?;
        rows.into_iter().map(stored_version).collect()
    }

    pub fn version(&mut self, patient: &Patient, id: RecordId) -> Result<Option<StoredVersion>> {
        let row: Option<VersionRow> = sql!(self.connection, |c| records::table
            .filter(records::patient.eq(patient.id.as_bytes()))
            .filter(records::is_person.eq_any([false, true]))
            .filter(records::id.eq(id.as_bytes()))
            .select(VERSION)
            .first(c)
            .optional())?;
        row.map(stored_version).transpose()
    }

    /// Whether every one of these records is still in the chart, and within the reader's sight.
    pub fn shows(&mut self, permit: &ChartPermit, records: &[RecordId]) -> Result<bool> {
        let (patient, sight) = (permit.patient(), permit.sight());
        let people = self.person_records(patient)?;
        for id in records.iter().unique() {
            let Some(version) = self.version(patient, *id)? else { return Ok(false) };
            // A label that came with any version covers them all.
            let filed = self.filed(patient, &version)?;
            for other in self.versions(&[Reference::from(&filed.source).key(&filed.feed)])?.concat() {
                if other.patient == patient.id && !sight.sees_version(&self.filed(patient, &other)?, other.id == *id) {
                    return Ok(false);
                }
            }
            if version.is_person && !sight.sees_person(&people) {
                return Ok(false);
            }
        }
        Ok(people.iter().all(|(_, person)| sight.sees(person)))
    }

    /// The caller marks the charts as changed.
    pub fn insert_records(&mut self, sealed: Vec<SealedRecord>) -> Result<()> {
        if !sealed.is_empty() && !self.permit.caller.may_write() {
            return Err(Error::forbidden("this token's scopes do not allow writing"));
        }
        let rows = sealed
            .into_iter()
            .map(|record| RecordRow { is_current: record.version.is_current, ..record.row })
            .collect_vec();
        for rows in rows.chunks(CHUNK) {
            sql!(self.connection, |c| diesel::insert_into(records::table).values(rows).execute(c))?;
        }
        self.keep_forgotten(&rows)
    }

    /// Moves a version into history.
    pub fn retire(&mut self, patient: &Patient, version: &StoredVersion) -> Result<()> {
        let row = records::table.find(version.primary_key());
        sql!(self.connection, |c| diesel::update(row).set(records::is_current.eq(false)).execute(c))?;
        self.chart_changed(patient, Some(version.id));
        Ok(())
    }

    /// Replaces what was derived from a version; its source stays as it is.
    pub fn refile(&mut self, patient: &Patient, version: &StoredVersion, filed: &Filed) -> Result<()> {
        let sealed = patient.seal(FILED, version.id.as_bytes(), &encode(filed));
        let row = records::table.find(version.primary_key());
        sql!(self.connection, |c| diesel::update(row).set(records::filed.eq(&sealed)).execute(c))?;
        self.chart_changed(patient, Some(version.id));
        Ok(())
    }

    pub fn filed(&mut self, patient: &Patient, version: &StoredVersion) -> Result<Filed> {
        let sealed =
            sql!(self.connection, |c| records::table.find(version.primary_key()).select(records::filed).first(c))?;
        decode(&patient.open(FILED, version.id.as_bytes(), sealed)?)
    }

    pub fn original(&mut self, patient: &Patient, version: &StoredVersion) -> Result<Original> {
        let sealed =
            sql!(self.connection, |c| records::table.find(version.primary_key()).select(records::original).first(c))?;
        unpack(&patient.open(ORIGINAL, version.id.as_bytes(), sealed)?)
    }

    /// The current records that say who the patient is, one for each feed that knows them. The newest comes first,
    /// and those that came with a merge last.
    pub fn person_records(&mut self, patient: &Patient) -> Result<Vec<(RecordId, Filed)>> {
        let query = current(patient).filter(records::is_person.eq(true));
        let rows = sql!(self.connection, |c| query.select((records::origin, records::id, records::filed)).load(c))?;
        open_people(patient, rows)
    }

    /// The current version of every record in a chart, whatever the reader's sight, beginning with its person records.
    pub fn chart_records(&mut self, patient: &Patient) -> Result<Vec<(RecordId, Filed)>> {
        let rows: Vec<(bool, FiledRow)> = sql!(self.connection, |c| current(patient).select(CHART_ROW).load(c))?;
        // The databases would give them in different orders.
        open_chart(patient, rows.into_iter().sorted_unstable_by(|(_, one), (_, other)| one.1.cmp(&other.1)))
    }
}

impl Store {
    /// [`Transaction::chart_records`], for a reader who needs nothing else from the same snapshot, and no order but
    /// that the person records come first.
    pub fn chart_records(&self, permit: &ChartPermit) -> Result<Vec<(RecordId, Filed)>> {
        let (patient, tenant) = (permit.patient(), permit.tenant().id.as_bytes());
        let rows = if self.pool.is_sqlite() {
            // In the order of the file. That of the random ids would read each page several times.
            let own = diesel::dsl::sql::<Bool>("rowid IN (SELECT rowid FROM records WHERE patient = ")
                .bind::<Binary, _>(patient.id.as_bytes())
                .sql(")");
            let query = records::table.filter(own).filter(records::is_current).select(CHART_ROW);
            sql!(self.pool.get()?, |c| query.load(c))
        } else {
            load_alone!(self.pool.get()?, tenant.into_sql::<Binary>(), current(patient).select(CHART_ROW))
        };
        open_chart(patient, rows?)
    }
}

const CHART_ROW: (records::is_person, (records::origin, records::id, records::filed)) =
    (records::is_person, (records::origin, records::id, records::filed));

fn open_chart(patient: &Patient, rows: impl IntoIterator<Item = (bool, FiledRow)>) -> Result<Vec<(RecordId, Filed)>> {
    let (people, others): (Vec<_>, Vec<_>) =
        rows.into_iter().partition_map(|(is_person, row)| if is_person { Left(row) } else { Right((row.1, row.2)) });
    let (people, open) = (open_people(patient, people)?, |row| open_filed(patient, row));
    // A small chart is opened on this thread, and so never queues behind an ingest.
    let opened: Vec<_> = if others.len() < OPENED_IN_PARALLEL {
        people.into_iter().map(Ok).chain(others.into_iter().map(open)).collect()
    } else {
        people.into_par_iter().map(Ok).chain(others.into_par_iter().map(open)).collect()
    };
    // Apart from the opening, so that the records are laid out once and stay where they are.
    opened.into_iter().collect()
}

/// Its origin, id and sealed value.
type FiledRow = (Vec<u8>, Vec<u8>, Vec<u8>);

#[diesel::dsl::auto_type(no_type_alias)]
fn current<'a>(patient: &'a Patient) -> _ {
    let id: &'a [u8] = patient.id.as_bytes();
    records::table.filter(records::patient.eq(id)).filter(records::is_current)
}

fn open_people(patient: &Patient, rows: Vec<FiledRow>) -> Result<Vec<(RecordId, Filed)>> {
    let open = |(origin, id, sealed)| Ok((origin != patient.id.as_bytes(), open_filed(patient, (id, sealed))?));
    let mut people = rows.into_iter().map(open).collect::<Result<Vec<_>>>()?;
    people.sort_by_key(|(is_merged, (_, filed))| (*is_merged, std::cmp::Reverse(filed.recorded)));
    Ok(people.into_iter().map(|(_, person)| person).collect())
}

/// Fails unless both sealed values open and can be read.
pub(crate) fn check(patient: &Patient, row: RecordRow) -> Result<()> {
    unpack::<Original>(&patient.open(ORIGINAL, &row.id, row.original)?)?;
    open_filed(patient, (row.id, row.filed)).map(drop)
}

fn open_filed(patient: &Patient, (id, sealed): (Vec<u8>, Vec<u8>)) -> Result<(RecordId, Filed)> {
    Ok((RecordId::from_bytes(&id)?, decode(&patient.open(FILED, &id, sealed)?)?))
}
