//! The product as its users meet it: the real binary, database and models.

mod access;
mod chat;
mod fhir;
mod harness;
mod privacy;
