//! Row-level security: a second wall, which holds if a query forgets its tenant.
//!
//! A transaction names its tenant, and then sees and writes only that tenant's rows. A statement that names none
//! fails on the first row that it meets, so that a lost `BEGIN` cannot make a row seem absent.

use anamnesis_core::{Result, TenantId};
use itertools::Itertools;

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

/// Walls each table that is not walled yet, so a new migration needs to say nothing about it.
pub(crate) fn raise(connection: &mut Connection) -> Result<()> {
    let tables = TABLES.iter().map(|table| format!("'{}'", table.name)).join(", ");
    connection.execute(&include_str!("wall.sql").replace(":tables", &tables))
}
