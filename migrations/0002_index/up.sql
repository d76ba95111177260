-- Charts that have changed since Qdrant was last brought into line with them. A row outlives its patient and tenant.
CREATE TABLE outbox (
    tenant       BYTEA  NOT NULL,
    patient      BYTEA  NOT NULL,
    mark         BYTEA  NOT NULL,
    state        TEXT   NOT NULL,
    posted       BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    PRIMARY KEY (tenant, patient)
);
CREATE INDEX outbox_by_age ON outbox (tenant, state, posted);

-- How a tenant's vectors lie in Qdrant. A tenant without a row has never been there.
CREATE TABLE indexes (
    tenant         BYTEA   NOT NULL PRIMARY KEY,
    is_partitioned BOOLEAN NOT NULL,
    generation     BIGINT  NOT NULL,
    model          TEXT    NOT NULL
);
