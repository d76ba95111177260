//! Brings a database to this program's schema, and makes sure that the root key is the store's own.

use std::fs::{DirBuilder, File};
use std::path::Path;

use anamnesis_core::{Error, Result};
use anamnesis_crypto::{Key, Place, Sealed, root};
use diesel::backend::Backend;
use diesel::migration::MigrationSource;
use diesel::prelude::*;
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};

use crate::database::{Connection, Database, Pool, failure};
use crate::schema::installation;
use crate::tenants::{self, DEFAULT_TENANT};

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("../../migrations");
pub(crate) const KEY_CHECK: Place<'_> = Place { column: "installation.key_check", tenant: &[], patient: &[], row: &[] };

/// One process at a time does this, since several may start together on a new store.
pub(crate) fn prepare(database: &Database, pool: &Pool, key_file: &Path) -> Result<Key> {
    match database {
        Database::Sqlite(folder) => {
            let _lock = lock_folder(folder)
                .map_err(|error| Error::configuration(format!("the data folder {}: {error}", folder.display())))?;
            upgrade_and_unlock(&mut *pool.get()?, key_file)
        }
        Database::Postgres(_) => {
            let mut connection = pool.get()?;
            connection.execute("SELECT pg_advisory_lock(hashtext('anamnesis schema'))")?;
            let key = upgrade_and_unlock(&mut connection, key_file);
            connection.execute("SELECT pg_advisory_unlock_all()")?;
            key
        }
    }
}

fn lock_folder(folder: &Path) -> std::io::Result<File> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let file = File::create(folder.join("schema.lock"))?;
    file.lock()?;
    Ok(file)
}

fn upgrade_and_unlock(connection: &mut Connection, key_file: &Path) -> Result<Key> {
    match connection {
        Connection::Sqlite(connection) => upgrade(connection),
        Connection::Postgres(connection) => upgrade(connection),
    }?;
    let check: Option<Vec<u8>> =
        sql!(connection, |c| installation::table.select(installation::key_check).first(c).optional())?;
    let refusal = |problem| {
        let file = key_file.display();
        Error::configuration(format!(
            "the root key {file} {problem}: set ANAMNESIS_KEY_FILE to the key that this store was made with"
        ))
    };
    let key = match check {
        Some(check) => {
            let key = root::read(key_file)?.ok_or_else(|| refusal("does not exist"))?;
            key.open(KEY_CHECK, &Sealed(check)).map_err(|_| refusal("does not open this store"))?;
            key
        }
        None => {
            let key = root::read(key_file)?.map_or_else(|| root::create(key_file), Ok)?;
            let row = (installation::id.eq(1), installation::key_check.eq(key.seal(KEY_CHECK, &[]).0));
            sql!(connection, |c| diesel::insert_into(installation::table).values(&row).execute(c))?;
            key
        }
    };
    if tenants::named(connection, &key, DEFAULT_TENANT)?.is_none() {
        tenants::insert(connection, &key, DEFAULT_TENANT)?;
    }
    Ok(key)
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
