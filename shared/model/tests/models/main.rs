//! The published models are fetched on first use.

mod decoder;
mod encoder;
mod generator;
mod training;

use std::sync::LazyLock;

use anamnesis_model::Models;

/// Shared, so that each is loaded once.
static MODELS: LazyLock<Models> = LazyLock::new(|| {
    let models = Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into));
    models.pull().unwrap();
    models
});
