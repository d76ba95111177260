//! The text encoder: embedding and reranking.
