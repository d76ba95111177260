//! Row-level security: a second wall, which holds if a query forgets its tenant.
//!
//! A transaction names its tenant, and then sees and writes only that tenant's rows. A statement that names none
//! fails on the first row that it meets, so that a lost `BEGIN` cannot make a row seem absent.

use anamnesis_core::{Result, TenantId};
use diesel::pg::Pg;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::{QueryResult, RunQueryDsl};
use itertools::Itertools;

use super::Postgres;
use crate::database::Connection;
use crate::schema::TABLES;

/// Drops to the role that owns no table, where the login may. A table's owner is behind the wall too, as it is forced.
pub(crate) const AS_SERVICE: &str = "SET lock_timeout = '60s'; SET anamnesis.tenant = 'none';
    SELECT set_config('role', rolname, false) FROM pg_roles
    WHERE rolname = 'anamnesis_service' AND pg_has_role(oid, 'MEMBER')";
/// For changing the schema, however long another process takes to do so.
pub(crate) const AS_LOGIN: &str =
    "SET ROLE NONE; SET lock_timeout = 0; SET anamnesis.tenant = ''; SET anamnesis.every_tenant = on";
pub(crate) const FOR_EVERY_TENANT: &str = "SET LOCAL anamnesis.tenant = ''; SET LOCAL anamnesis.every_tenant = on";

pub(crate) fn for_tenant(tenant: TenantId) -> String {
    format!("SET LOCAL anamnesis.tenant = '{}'", hex::encode(tenant.as_bytes()))
}

/// With an id between them, a condition that names the tenant until the statement's transaction ends. It refers to no
/// row, so PostgreSQL tests it before it reads any. If it did not, the wall would refuse the statement.
pub(super) const NAMING: &str = " WHERE (SELECT set_config('anamnesis.tenant', encode(";
pub(super) const NAMED: &str = ", 'hex'), true)) IS NOT NULL";

/// A query that names its own tenant, and so needs no transaction round it. `tenant` is an expression for the id.
#[derive(QueryId)]
pub(crate) struct Walled<T, Q> {
    pub tenant: T,
    pub query: Q,
}

impl<T, Q: Query> Query for Walled<T, Q> {
    type SqlType = Q::SqlType;
}

impl<T, Q> RunQueryDsl<Postgres> for Walled<T, Q> {}

impl<T: QueryFragment<Pg>, Q: QueryFragment<Pg>> QueryFragment<Pg> for Walled<T, Q> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        out.push_sql("SELECT * FROM (");
        self.query.walk_ast(out.reborrow())?;
        out.push_sql(") AS walled");
        out.push_sql(NAMING);
        self.tenant.walk_ast(out.reborrow())?;
        out.push_sql(NAMED);
        Ok(())
    }
}

/// Walls each table that is not walled yet, so a new migration needs to say nothing about it.
pub(crate) fn raise(connection: &mut Connection) -> Result<()> {
    let tables = TABLES.iter().map(|table| format!("'{}'", table.name)).join(", ");
    connection.execute(&include_str!("wall.sql").replace(":tables", &tables))
}
