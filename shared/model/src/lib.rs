//! The text encoder: embedding and reranking.
//!
//! [`Models`] is the way in. [`Encoder`] is written once over an [`Arithmetic`]: [`Int8`] serves, and [`Exact`] has
//! gradients.

mod encoder;
mod exact;
mod hub;
mod int8;
mod models;
mod tasks;
mod tokens;

pub use encoder::{Arithmetic, Config, Encoder};
pub use exact::Exact;
pub use int8::Int8;
pub use models::{ModelStatus, Models};
pub use tasks::{CrossEncoder, SentenceEncoder};
pub use tokens::{Tokenizer, Tokens};
