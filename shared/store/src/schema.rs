//! The tables of `migrations/`, for diesel.

diesel::table! {
    installation (id) {
        id -> Integer,
        key_check -> Binary,
    }
}

diesel::table! {
    tenants (id) {
        id -> Binary,
        name -> Text,
        keyring -> Binary,
        directory_revision -> BigInt,
        audit_length -> BigInt,
        audit_head -> Binary,
    }
}

diesel::table! {
    patients (id) {
        id -> Binary,
        tenant -> Binary,
        wrapped_key -> Binary,
        revision -> BigInt,
        merged_into -> Nullable<Binary>,
    }
}

diesel::table! {
    handles (tenant, lookup, patient) {
        tenant -> Binary,
        lookup -> Binary,
        patient -> Binary,
        is_name -> Bool,
    }
}

diesel::table! {
    records (patient, is_person, id) {
        patient -> Binary,
        is_person -> Bool,
        id -> Binary,
        tenant -> Binary,
        origin -> Binary,
        lookup -> Binary,
        fingerprint -> Binary,
        is_current -> Bool,
        filed -> Binary,
        original -> Binary,
    }
}

diesel::table! {
    vectors (patient, lookup) {
        patient -> Binary,
        lookup -> Binary,
        tenant -> Binary,
        vector -> Binary,
    }
}

diesel::table! {
    pending (tenant, id) {
        tenant -> Binary,
        id -> Binary,
        state -> Text,
        awaited -> Binary,
        arrival -> BigInt,
        body -> Binary,
    }
}

diesel::table! {
    items (owner, kind, lookup) {
        owner -> Binary,
        kind -> Text,
        lookup -> Binary,
        tenant -> Binary,
        body -> Binary,
    }
}

diesel::table! {
    audit (tenant, sequence) {
        tenant -> Binary,
        sequence -> BigInt,
        patient -> Nullable<Binary>,
        event -> Binary,
        detail -> Nullable<Binary>,
    }
}

diesel::allow_tables_to_appear_in_same_query!(handles, patients, pending, records);
