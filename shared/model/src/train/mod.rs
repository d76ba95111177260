//! Training: one loop and one optimiser for any [`Task`], and a [`Tutor`] that teaches the decoder adapters with them.

mod checkpoint;
pub mod classifier;
mod example;
mod fast;
mod lora;
mod optimiser;
pub mod pairs;
mod schedule;
mod session;
mod student;
mod tree;
mod tutor;

pub use example::{Example, Span};
pub use lora::{LoraSize, peft_config};
pub use schedule::Schedule;
pub use session::{Outcome, Point, Progress, Task, Watch, gradients_of, run};
pub use tutor::{Course, Trained, Tutor};
