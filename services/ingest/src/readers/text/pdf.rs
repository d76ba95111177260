//! The text layer of a PDF.

use anamnesis_core::Result;

pub fn text(bytes: &[u8]) -> Result<String> {
    super::guarded("PDF", || pdf_extract::extract_text_from_mem(bytes).ok()).map(|text| text.trim().into())
}
