//! The product as its users meet it: the real binary, database and models.

mod access;
mod chat;
mod cluster;
mod commands;
mod console;
mod fhir;
mod harness;
mod identity;
mod ingest;
mod jobs;
mod privacy;
