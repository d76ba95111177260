//! A throw-away store, with a way round it to its database.

use std::path::PathBuf;

use anamnesis_core::{
    Code, Concept, Digest, Fact, FactKind, Filed, Original, PatientId, RecordId, Reference, Result, SourceId,
};
use anamnesis_store::audit::Event;
use anamnesis_store::{
    Action, Caller, ChartPermit, Database, Item, Patient, Pending, PendingState, Role, Store, Transaction,
};
use diesel::connection::SimpleConnection;
use diesel::sql_types::{Binary, Text};
use diesel::{Connection, QueryableByName, RunQueryDsl, SqliteConnection};
use diesel_async::AsyncPgConnection;
use diesel_async::async_connection_wrapper::AsyncConnectionWrapper;
use serde::{Deserialize, Serialize};

type Postgres = AsyncConnectionWrapper<AsyncPgConnection>;

pub const MANIFEST: &str = include_str!("../../../../migrations/columns.tsv");

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Memo(pub String);

impl Item for Memo {
    const KIND: &'static str = "memo";
}

/// A database that is dropped with this value.
pub struct Scratch {
    pub database: Database,
    folder: tempfile::TempDir,
}

fn server() -> Option<String> {
    std::env::var("ANAMNESIS_TEST_DATABASE_URL").ok()
}

impl Scratch {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { database: Database::Sqlite(folder.path().join("data")), folder }
    }

    pub fn each() -> Vec<Self> {
        let postgres = server().map(|url| {
            let name = format!("anamnesis_test_{}", Digest::of(RecordId::random().as_bytes()));
            Postgres::establish(&url).unwrap().batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
            let database = Database::Postgres(format!("{}/{name}", url.rsplit_once('/').unwrap().0));
            Self { database, folder: tempfile::tempdir().unwrap() }
        });
        std::iter::once(Self::sqlite()).chain(postgres).collect()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let (Database::Postgres(url), Some(server)) = (&self.database, server()) {
            let statement = format!("DROP DATABASE {} WITH (FORCE)", url.rsplit_once('/').unwrap().1);
            Postgres::establish(&server).unwrap().batch_execute(&statement).unwrap();
        }
    }
}

macro_rules! directly {
    ($site:expr, |$connection:ident| $work:expr) => {
        match &$site.scratch.database {
            Database::Sqlite(folder) => {
                let $connection =
                    &mut SqliteConnection::establish(folder.join("anamnesis.db").to_str().unwrap()).unwrap();
                $work.unwrap()
            }
            Database::Postgres(url) => {
                let $connection = &mut Postgres::establish(url).unwrap();
                $work.unwrap()
            }
        }
    };
}

#[derive(QueryableByName)]
struct Bytes {
    #[diesel(sql_type = Binary)]
    value: Vec<u8>,
}

#[derive(QueryableByName)]
struct Words {
    #[diesel(sql_type = Text)]
    value: String,
}

pub struct Site {
    pub store: Store,
    pub key_file: PathBuf,
    pub scratch: Scratch,
}

pub fn user(subject: &str, roles: &[Role]) -> Caller {
    Caller { tenant: "default".into(), subject: subject.into(), roles: roles.into(), ..Caller::default() }
}

pub fn operator() -> Caller {
    user("operator", &Role::ALL)
}

pub fn code<T>(outcome: Result<T>) -> Option<Code> {
    outcome.err().map(|error| error.code)
}

pub fn problem(id: &str, names: &[&str]) -> Filed {
    let facts = names.iter().map(|name| Fact::new(FactKind::Problem, Concept::named(*name))).collect();
    Filed { source: SourceId::new("Condition", id), facts, ..Filed::default() }
}

pub fn key_of(filed: &Filed) -> String {
    Reference::from(&filed.source).key(&filed.feed)
}

pub fn waiting_for(handle: &str) -> Pending {
    Pending {
        state: PendingState::WaitingForPatient,
        feed: Default::default(),
        source: format!("Observation/of-{handle}"),
        reason: String::new(),
        awaited: vec![handle.into()],
        arrived: jiff::Timestamp::now(),
        record: None,
        original: None,
    }
}

pub fn file(transaction: &mut Transaction<'_>, patient: &Patient, filed: &Filed) -> Result<RecordId> {
    let original = Original { media_type: "text/plain".into(), text: serde_json::to_string(filed).unwrap() };
    let sealed = transaction.tenant().seal_record(patient, patient.id, filed, Digest::of(&original.text), &original)?;
    let id = sealed.version.id;
    transaction.chart_changed(patient, Some(id));
    transaction.insert_records(vec![sealed]).map(|()| id)
}

impl Site {
    pub fn on(scratch: Scratch) -> Self {
        let key_file = scratch.path("keys/root.key");
        Self { store: Store::open(&scratch.database, &key_file).unwrap(), key_file, scratch }
    }

    pub fn each() -> Vec<Self> {
        Scratch::each().into_iter().map(Self::on).collect()
    }

    pub fn reopen(&self) -> Store {
        Store::open(&self.scratch.database, &self.key_file).unwrap()
    }

    /// A new store from one of this site's backups, with this site's key and ledger.
    pub fn restored(&self, backup: &str, scratch: Scratch) -> Self {
        Store::restore(&scratch.database, &self.key_file, &operator(), &self.scratch.path(backup)).unwrap();
        Self {
            store: Store::open(&scratch.database, &self.key_file).unwrap(),
            key_file: self.key_file.clone(),
            scratch,
        }
    }

    pub fn write<T>(&self, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> T {
        self.store.write(&self.store.permit(&operator(), Action::Ingest).unwrap(), work).unwrap()
    }

    /// A patient with a handle, a name and one record, all called `name`.
    pub fn admit(&self, name: &str) -> Patient {
        self.write(|transaction| {
            let patient = transaction.create_patient()?;
            transaction.add_handles(patient.id, &[name.into()], false)?;
            transaction.add_handles(patient.id, &[format!("name {name}")], true)?;
            file(transaction, &patient, &problem(name, &[name])).map(|_| patient)
        })
    }

    pub fn permit(&self, action: Action, patient: PatientId) -> ChartPermit {
        self.store.chart_permit(&operator(), action, patient).unwrap()
    }

    /// The labels of a chart's current facts, sorted.
    pub fn labels(&self, patient: PatientId) -> Result<Vec<String>> {
        let permit = self.store.chart_permit(&operator(), Action::Ask, patient)?;
        let records = self.store.read(&permit, |transaction| transaction.chart_records(permit.patient()))?;
        Ok(itertools::sorted(records.into_iter().flat_map(|(_, filed)| filed.facts).map(|fact| fact.concept.label))
            .collect())
    }

    pub fn events(&self) -> Vec<Event> {
        let (permit, mut events) = (self.store.permit(&operator(), Action::ReadAudit).unwrap(), Vec::new());
        let keep = |entry: anamnesis_store::audit::Entry| {
            events.push(entry.event);
            Ok(())
        };
        self.store.each_entry(&permit, &permit.tenant().checkpoint(), keep).unwrap();
        events
    }

    pub fn verify(&self) -> Result<anamnesis_store::audit::Checkpoint> {
        self.store.verify_log(&self.store.permit(&operator(), Action::ReadAudit)?, &[])
    }

    pub fn execute(&self, statements: &str) {
        directly!(self, |connection| connection.batch_execute(statements))
    }

    /// `query` names its one column `value`.
    pub fn bytes(&self, query: &str) -> Vec<Vec<u8>> {
        directly!(self, |connection| diesel::sql_query(query).load::<Bytes>(connection))
            .into_iter()
            .map(|row| row.value)
            .collect()
    }

    pub fn words(&self, query: &str) -> Vec<String> {
        directly!(self, |connection| diesel::sql_query(query).load::<Words>(connection))
            .into_iter()
            .map(|row| row.value)
            .collect()
    }

    pub fn count(&self, rows: &str) -> usize {
        self.words(&format!("SELECT CAST(count(*) AS TEXT) AS value FROM {rows}"))[0].parse().unwrap()
    }
}
