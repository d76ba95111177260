//! The tables of `migrations/`, for diesel.

macro_rules! rust_type {
    (Integer) => { i32 };
    (BigInt) => { i64 };
    (Bool) => { bool };
    (Text) => { String };
    (Binary) => { Vec<u8> };
    (Nullable<$inner:ident>) => { Option<rust_type!($inner)> };
}

/// Declares each table with the type of its rows, and has backups take them all. New tables go last.
macro_rules! tables {
    ($($table:ident ($($key:ident),+) as $row:ident { $($column:ident: $sql:ident $(<$inner:ident>)?,)+ })+) => {
        $(
            diesel::table! { $table ($($key),+) { $($column -> $sql $(<$inner>)?,)+ } }

            #[derive(diesel::Queryable, diesel::Insertable, serde::Serialize, serde::Deserialize)]
            #[diesel(table_name = $table, treat_none_as_default_value = false)]
            pub(crate) struct $row {
                $(pub $column: rust_type!($sql $(<$inner>)?),)+
            }
        )+

        pub(crate) const TABLES: &[crate::backup::Table] = &[$(backed_up!($table, $row, $($column),+)),+];
    };
}

tables! {
    installation (id) as InstallationRow {
        id: Integer,
        key_check: Binary,
    }
    tenants (id) as TenantRow {
        id: Binary,
        name: Text,
        keyring: Binary,
        directory_revision: BigInt,
        audit_length: BigInt,
        audit_head: Binary,
    }
    patients (id) as PatientRow {
        id: Binary,
        tenant: Binary,
        wrapped_key: Binary,
        revision: BigInt,
        merged_into: Nullable<Binary>,
    }
    handles (tenant, lookup, patient) as HandleRow {
        tenant: Binary,
        lookup: Binary,
        patient: Binary,
        is_name: Bool,
    }
    records (patient, is_person, id) as RecordRow {
        patient: Binary,
        is_person: Bool,
        id: Binary,
        tenant: Binary,
        origin: Binary,
        lookup: Binary,
        fingerprint: Binary,
        is_current: Bool,
        filed: Binary,
        original: Binary,
    }
    vectors (patient, lookup) as VectorRow {
        patient: Binary,
        lookup: Binary,
        tenant: Binary,
        vector: Binary,
    }
    pending (tenant, id) as PendingRow {
        tenant: Binary,
        id: Binary,
        state: Text,
        awaited: Binary,
        arrival: BigInt,
        body: Binary,
    }
    items (owner, kind, lookup) as ItemRow {
        owner: Binary,
        kind: Text,
        lookup: Binary,
        tenant: Binary,
        body: Binary,
    }
    audit (tenant, sequence) as AuditRow {
        tenant: Binary,
        sequence: BigInt,
        patient: Nullable<Binary>,
        event: Binary,
        detail: Nullable<Binary>,
    }
    ledger (id) as LedgerRow {
        id: Text,
        tenant: Binary,
        is_purged: Bool,
    }
    forgotten (tenant, lookup, mark) as ForgottenRow {
        tenant: Binary,
        lookup: Binary,
        mark: Binary,
    }
    issuers (lookup) as IssuerRow {
        lookup: Binary,
        tenant: Binary,
    }
    outbox (tenant, patient) as OutboxRow {
        tenant: Binary,
        patient: Binary,
        mark: Binary,
        state: Text,
        posted: BigInt,
        leased_until: BigInt,
    }
    indexes (tenant) as IndexRow {
        tenant: Binary,
        is_partitioned: Bool,
        generation: BigInt,
        model: Text,
    }
    queue (job) as QueueRow {
        job: Binary,
        tenant: Binary,
        lane: Text,
        is_ordered: Bool,
        submitted: BigInt,
        turn: BigInt,
        free_from: BigInt,
        hold: BigInt,
        attempts: Integer,
    }
}

diesel::allow_tables_to_appear_in_same_query!(handles, issuers, items, patients, pending, records, tenants);

#[cfg(test)]
mod tests {
    /// A backup names no table, so one of an earlier version restores only if its tables still come first.
    #[test]
    fn tables_keep_the_order_of_earlier_backups() {
        let released =
            "installation tenants patients handles records vectors pending items audit ledger forgotten issuers ";
        let names: Vec<&str> = super::TABLES.iter().map(|table| table.name).collect();
        assert!(names.join(" ").starts_with(released), "{names:?}");
    }
}
