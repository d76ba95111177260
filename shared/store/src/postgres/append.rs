//! Adding one event to a log, which every answer does under its tenant's lock.

use diesel::pg::Pg;
use diesel::query_builder::{AstPass, QueryFragment, QueryId};
use diesel::sql_types::{BigInt, Binary, Nullable};
use diesel::{QueryResult, RunQueryDsl};

use super::Postgres;
use crate::schema::AuditRow;

/// One statement that stays prepared. Diesel would send two, and prepare the update anew each time.
#[derive(QueryId)]
pub(crate) struct Append {
    pub row: AuditRow,
    pub head: Vec<u8>,
}

impl RunQueryDsl<Postgres> for Append {}

impl QueryFragment<Pg> for Append {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        let AuditRow { tenant, sequence, patient, event, detail } = &self.row;
        out.push_sql("WITH added AS (INSERT INTO audit (tenant, sequence, patient, event, detail) VALUES (");
        out.push_bind_param::<Binary, _>(tenant)?;
        out.push_sql(", ");
        out.push_bind_param::<BigInt, _>(sequence)?;
        out.push_sql(", ");
        out.push_bind_param::<Nullable<Binary>, _>(patient)?;
        out.push_sql(", ");
        out.push_bind_param::<Binary, _>(event)?;
        out.push_sql(", ");
        out.push_bind_param::<Nullable<Binary>, _>(detail)?;
        out.push_sql(")) UPDATE tenants SET audit_length = $2, audit_head = ");
        out.push_bind_param::<Binary, _>(&self.head)?;
        out.push_sql(" WHERE id = $1");
        Ok(())
    }
}
