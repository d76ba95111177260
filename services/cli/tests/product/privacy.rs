//! What a privacy officer asks for.
