//! The model runtime: an encoder that embeds and reranks, and a decoder that generates.
//!
//! [`Models`] is the way in. [`Encoder`] and [`Decoder`] are each written once, over an arithmetic: [`Int8`] serves on
//! the CPU, and [`Exact`] has gradients and runs on any device.

mod chat;
mod decoder;
mod device;
mod encoder;
mod exact;
mod generator;
mod hub;
mod int8;
mod lora;
mod models;
mod peft;
mod source;
mod tasks;
mod tokens;
pub mod train;

pub use chat::Chat;
pub use decoder::{Attention, Change, Decoder, DecoderArithmetic, DecoderConfig, Family, Past, Sequence, Span};
pub use device::Processor;
pub use encoder::{Arithmetic, Config, Encoder, Kin, Layers, Names};
pub use exact::Exact;
pub use generator::GeneratorFiles;
pub use int8::{Int8, Matrix};
pub use lora::{Lora, Pair, Projection};
pub use models::{ModelSettings, Models};
pub use source::ModelStatus;
pub use tasks::{CrossEncoder, SentenceEncoder};
pub use tokens::{Tokenizer, Tokens};
