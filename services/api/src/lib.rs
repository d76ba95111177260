//! HTTP, tokens and metrics.
