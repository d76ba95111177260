//! Moving an embedded store to PostgreSQL. The rows stay sealed on the way.

use std::io::{BufReader, BufWriter, Write};

use anamnesis_core::{Error, Result};

use crate::backup::{Table, check_unused};
use crate::database::Connection;
use crate::pool::Pool;
use crate::schema::TABLES;
use crate::{Action, Caller, Database, Store, migrate};

impl Store {
    /// Fills an unused database, all or nothing, and reads it back to compare. Returns the number of rows.
    /// This store is left as it was, but for the event that says so.
    pub fn move_to(self, target: &Database, caller: &Caller) -> Result<usize> {
        let Some(in_use) = &self.in_use else {
            return Err(Error::configuration("this store is in PostgreSQL already: unset ANAMNESIS_DATABASE_URL"));
        };
        // What another process wrote after the copy would be left behind.
        in_use.unlock()?;
        in_use.try_lock().map_err(|_| Error::conflict("a server or a command has this store open: stop it first"))?;
        migrate::prepare(target, &Pool::new(target)?, |to| {
            to.across_tenants(check_unused)?;
            self.note_in_every_tenant(caller, Action::Backup, "the whole store, to move it")?;
            let mut from = self.pool.get()?;
            let sums: Vec<_> = TABLES.iter().map(|table| (table.sum)(&mut from)).collect::<Result<_>>()?;
            let count = to.atomically(|to| {
                check_unused(to)?;
                let copied = TABLES.iter().zip(sums).map(|(table, sum)| match copy(table, &mut from, to)? {
                    count if (table.sum)(to)? == sum => Ok(count),
                    _ => Err(Error::internal(format!("the copy of {} differs, so nothing was moved", table.name))),
                });
                copied.sum()
            })?;
            to.execute("ANALYZE").map(|()| count)
        })
    }
}

fn copy(table: &Table, from: &mut Connection, to: &mut Connection) -> Result<usize> {
    to.execute(&format!("DELETE FROM {}", table.name))?;
    let (reader, writer) = std::io::pipe()?;
    std::thread::scope(|scope| {
        // If it fails, the rows end early, and loading fails too.
        scope.spawn(move || -> Result<()> {
            let mut out = BufWriter::new(writer);
            (table.dump)(from, &mut out)?;
            Ok(out.flush()?)
        });
        (table.load)(to, &mut BufReader::new(reader)).map_err(|error| error.at(format!("copying {}", table.name)))
    })
}
