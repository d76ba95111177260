//! All SQL: records, access checks and the audit log.
