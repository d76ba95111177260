-- One schema serves SQLite and PostgreSQL. columns.tsv says what each column shows to someone without the keys.

CREATE TABLE installation (
    id        INTEGER NOT NULL PRIMARY KEY,
    key_check BYTEA   NOT NULL
);

CREATE TABLE tenants (
    id                 BYTEA  NOT NULL PRIMARY KEY,
    name               TEXT   NOT NULL UNIQUE,
    keyring            BYTEA  NOT NULL,
    directory_revision BIGINT NOT NULL,
    audit_length       BIGINT NOT NULL,
    audit_head         BYTEA  NOT NULL
);

CREATE TABLE patients (
    id          BYTEA  NOT NULL PRIMARY KEY,
    tenant      BYTEA  NOT NULL,
    wrapped_key BYTEA  NOT NULL,
    revision    BIGINT NOT NULL,
    merged_into BYTEA
);
CREATE INDEX patients_by_tenant ON patients (tenant, id);
CREATE INDEX patients_by_survivor ON patients (merged_into);

-- The ways to find a patient: source ids, record numbers, names.
CREATE TABLE handles (
    tenant  BYTEA   NOT NULL,
    lookup  BYTEA   NOT NULL,
    patient BYTEA   NOT NULL,
    is_name BOOLEAN NOT NULL,
    PRIMARY KEY (tenant, lookup, patient)
);
CREATE INDEX handles_by_patient ON handles (patient);

-- Every version of every source record. `origin` is the patient that it named, which differs from `patient` after a merge.
CREATE TABLE records (
    patient     BYTEA   NOT NULL,
    is_person   BOOLEAN NOT NULL,
    id          BYTEA   NOT NULL,
    tenant      BYTEA   NOT NULL,
    origin      BYTEA   NOT NULL,
    lookup      BYTEA   NOT NULL,
    fingerprint BYTEA   NOT NULL,
    is_current  BOOLEAN NOT NULL,
    filed       BYTEA   NOT NULL,
    original    BYTEA   NOT NULL,
    PRIMARY KEY (patient, is_person, id)
);
CREATE INDEX records_by_lookup ON records (lookup);

CREATE TABLE vectors (
    patient BYTEA NOT NULL,
    lookup  BYTEA NOT NULL,
    tenant  BYTEA NOT NULL,
    vector  BYTEA NOT NULL,
    PRIMARY KEY (patient, lookup)
);

-- Records that wait for another, are held for review, or were rejected.
CREATE TABLE pending (
    tenant  BYTEA  NOT NULL,
    id      BYTEA  NOT NULL,
    state   TEXT   NOT NULL,
    awaited BYTEA  NOT NULL,
    arrival BIGINT NOT NULL,
    body    BYTEA  NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX pending_by_state ON pending (tenant, state, awaited);

-- Small sealed values by kind and name. `owner` is the patient, or the tenant, whose key seals them.
CREATE TABLE items (
    owner  BYTEA NOT NULL,
    kind   TEXT  NOT NULL,
    lookup BYTEA NOT NULL,
    tenant BYTEA NOT NULL,
    body   BYTEA NOT NULL,
    PRIMARY KEY (owner, kind, lookup)
);

CREATE TABLE audit (
    tenant   BYTEA  NOT NULL,
    sequence BIGINT NOT NULL,
    patient  BYTEA,
    event    BYTEA  NOT NULL,
    detail   BYTEA,
    PRIMARY KEY (tenant, sequence)
);
CREATE INDEX audit_by_patient ON audit (tenant, patient, sequence);

-- The entries of the erasure ledger that this database has carried out. A restored copy lacks the later ones.
CREATE TABLE ledger (
    id        TEXT    NOT NULL PRIMARY KEY,
    tenant    BYTEA   NOT NULL,
    is_purged BOOLEAN NOT NULL
);

-- What has been forgotten of a record, so that no version of it brings that back.
CREATE TABLE forgotten (
    tenant BYTEA NOT NULL,
    lookup BYTEA NOT NULL,
    mark   BYTEA NOT NULL,
    PRIMARY KEY (tenant, lookup, mark)
);

-- An identity provider's issuer and audience lead to one tenant.
CREATE TABLE issuers (
    lookup BYTEA NOT NULL PRIMARY KEY,
    tenant BYTEA NOT NULL
);
