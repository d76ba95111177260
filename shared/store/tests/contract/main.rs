//! What the store promises. Every case runs on SQLite and, if `ANAMNESIS_TEST_DATABASE_URL` names a server, on PostgreSQL.

mod access;
mod audit;
mod erasure;
mod keys;
mod queue;
mod records;
mod site;
mod wall;
