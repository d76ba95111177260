//! Brings a database to this program's schema.

use std::fs::{DirBuilder, File};
use std::path::Path;

use anamnesis_core::{Error, Result};
use diesel::RunQueryDsl;
use diesel::backend::Backend;
use diesel::dsl::sql;
use diesel::migration::MigrationSource;
use diesel::sql_types::Bool;
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};
use itertools::Itertools;

use crate::database::{Connection, Database, failure};
use crate::pool::Pool;
use crate::postgres::{Postgres, wall};

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("../../migrations");

/// Upgrades the schema and does `work`, one process at a time, since several may start together on a new store.
pub(crate) fn prepare<T>(
    database: &Database,
    pool: &Pool,
    work: impl FnOnce(&mut Connection) -> Result<T>,
) -> Result<T> {
    let upgrade_and_work = |connection: &mut Connection| {
        match connection {
            Connection::Sqlite(sqlite) => upgrade(sqlite)?,
            Connection::Postgres(postgres) => {
                if !is_up_to_date(postgres)? {
                    upgrade(postgres)?;
                }
                wall::raise(connection)?;
            }
        }
        work(connection)
    };
    match database {
        Database::Sqlite(folder) => {
            let _lock = lock(folder, "schema.lock", File::lock)?;
            upgrade_and_work(&mut *pool.get()?)
        }
        Database::Postgres(_) => {
            let mut connection = pool.get()?;
            connection
                .execute(&format!("{}; SELECT pg_advisory_lock(hashtext('anamnesis schema'))", wall::AS_LOGIN))?;
            let outcome = upgrade_and_work(&mut connection);
            connection.execute(&format!(
                "SELECT pg_advisory_unlock_all(); RESET anamnesis.every_tenant; {}",
                wall::AS_SERVICE
            ))?;
            outcome
        }
    }
}

/// The newest migration, which a backup names.
pub(crate) fn schema_version() -> Result<String> {
    Ok(versions()?.pop().unwrap_or_default())
}

fn versions() -> Result<Vec<String>> {
    let known = MigrationSource::<diesel::sqlite::Sqlite>::migrations(&MIGRATIONS).map_err(failure)?;
    Ok(known.iter().map(|migration| migration.name().version().to_string()).sorted().collect())
}

/// Diesel's own way of asking needs the right to create tables, which a login that owns none lacks.
fn is_up_to_date(connection: &mut Postgres) -> Result<bool> {
    let mut holds = |test: &str| diesel::select(sql::<Bool>(test)).get_result::<bool>(connection).map_err(failure);
    let known = versions()?.iter().map(|version| format!("'{version}'")).join(", ");
    Ok(holds("to_regclass(quote_ident(current_schema()) || '.__diesel_schema_migrations') IS NOT NULL")?
        && holds(&format!(
            "ARRAY(SELECT version::text FROM __diesel_schema_migrations ORDER BY version) = ARRAY[{known}]"
        ))?)
}

pub(crate) fn mark_in_use(database: &Database) -> Result<Option<File>> {
    match database {
        Database::Sqlite(folder) => lock(folder, "use.lock", File::lock_shared).map(Some),
        Database::Postgres(_) => Ok(None),
    }
}

fn lock(folder: &Path, name: &str, take: fn(&File) -> std::io::Result<()>) -> Result<File> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let file = builder.recursive(true).create(folder).and_then(|()| File::create(folder.join(name)));
    file.and_then(|file| take(&file).map(|()| file))
        .map_err(|error| Error::configuration(format!("the data folder {}: {error}", folder.display())))
}

fn upgrade<B: Backend>(connection: &mut impl MigrationHarness<B>) -> Result<()> {
    let known = MigrationSource::<B>::migrations(&MIGRATIONS).map_err(failure)?;
    let applied = connection.applied_migrations().map_err(failure)?;
    if let Some(newer) = applied.iter().find(|version| known.iter().all(|known| known.name().version() != **version)) {
        return Err(Error::configuration(format!(
            "the store has schema {newer}, which is newer than this program: upgrade it"
        )));
    }
    connection.run_pending_migrations(MIGRATIONS).map(drop).map_err(failure)
}
