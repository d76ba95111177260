//! The product as its users meet it: the real binary, database and models.

mod access;
mod changes;
mod chat;
mod cluster;
mod commands;
mod console;
mod deploy;
mod evaluation;
mod feeds;
mod fhir;
mod harness;
mod identity;
mod index;
mod ingest;
mod jobs;
mod manual;
mod narrative;
mod privacy;
#[path = "../../../../shared/index/tests/contract/server/mod.rs"]
mod qdrant;
mod training;
