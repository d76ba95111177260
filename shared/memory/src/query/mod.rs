//! query
pub struct Catalog;
