//! Adding one event to a log, which every answer does.

use diesel::pg::Pg;
use diesel::query_builder::{AstPass, QueryFragment, QueryId};
use diesel::sql_types::{BigInt, Binary, Nullable};
use diesel::{QueryResult, RunQueryDsl};

use super::Postgres;
use super::wall::{NAMED, NAMING};
use crate::schema::AuditRow;

/// One statement that stays prepared, and needs no transaction round it. It adds no row unless the log still ends at
/// `previous`, and the patient whom the caller `needs` is still there.
#[derive(QueryId)]
pub(crate) struct Append {
    pub row: AuditRow,
    pub previous: Vec<u8>,
    pub head: Vec<u8>,
    pub needs: Option<Vec<u8>>,
}

impl RunQueryDsl<Postgres> for Append {}

impl QueryFragment<Pg> for Append {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        let AuditRow { tenant, sequence, patient, event, detail } = &self.row;
        out.push_sql("WITH moved AS (UPDATE tenants SET audit_length = ");
        out.push_bind_param::<BigInt, _>(sequence)?;
        out.push_sql(", audit_head = ");
        out.push_bind_param::<Binary, _>(&self.head)?;
        out.push_sql(NAMING);
        out.push_bind_param::<Binary, _>(tenant)?;
        out.push_sql(NAMED);
        out.push_sql(" AND id = $3 AND audit_head = ");
        out.push_bind_param::<Binary, _>(&self.previous)?;
        out.push_sql(" AND (EXISTS (SELECT FROM patients WHERE patients.tenant = tenants.id AND patients.id = ");
        out.push_bind_param::<Nullable<Binary>, _>(&self.needs)?;
        out.push_sql(") OR $5 IS NULL) RETURNING id) ");
        out.push_sql("INSERT INTO audit (tenant, sequence, patient, event, detail) SELECT id, $1, ");
        out.push_bind_param::<Nullable<Binary>, _>(patient)?;
        out.push_sql(", ");
        out.push_bind_param::<Binary, _>(event)?;
        out.push_sql(", ");
        out.push_bind_param::<Nullable<Binary>, _>(detail)?;
        out.push_sql(" FROM moved");
        Ok(())
    }
}
