-- Jobs that have not ended. What a job is about stays in its sealed item. Times are in microseconds.
CREATE TABLE queue (
    job        BYTEA   NOT NULL PRIMARY KEY,
    tenant     BYTEA   NOT NULL,
    lane       TEXT    NOT NULL,
    -- Whether it waits for the tenant's earlier jobs that are ordered too.
    is_ordered BOOLEAN NOT NULL,
    submitted  BIGINT  NOT NULL,
    -- Since when its tenant has waited for a turn.
    turn       BIGINT  NOT NULL,
    -- The end of a worker's lease, or of the pause before another attempt.
    free_from  BIGINT  NOT NULL,
    -- Tells the worker that holds it from any earlier one; 0 for none.
    hold       BIGINT  NOT NULL,
    attempts   INTEGER NOT NULL
);
CREATE INDEX queue_by_tenant ON queue (tenant, submitted);
