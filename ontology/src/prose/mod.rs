//! Reads clinical prose.

mod paragraphs;
#[allow(dead_code)]
mod phrases;
mod sections;
#[allow(dead_code)]
mod sentences;
#[allow(dead_code)]
mod words;

pub use paragraphs::{Paragraph, paragraphs};
pub use sections::Section;
