//! One reader per format, one pipeline.

pub mod readers;
