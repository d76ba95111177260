//! Finding identifiers, placeholders, restoring them.
