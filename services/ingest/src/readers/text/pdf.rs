//! The text layer of a PDF. The library follows circles until the stack overflows and inflates without limit, neither
//! of which can be caught, so the document is checked first.

use std::io::{self, Read};

use anamnesis_core::Result;
use flate2::bufread::ZlibDecoder;
use pdf_extract::content::Content;
use pdf_extract::{Dictionary, Document, ObjectId, PlainTextOutput};

use crate::readers::limits::{DOCUMENT_BYTES, RECORD_BYTES, too_large};

/// How deep pages, and forms that draw forms, may lie.
const DEPTH: usize = 32;
/// What each drawing of a form counts for, however short it is.
const DRAWING_COST: usize = 256;

pub fn text(bytes: &[u8]) -> Result<String> {
    if inflates_past(bytes, DOCUMENT_BYTES as u64) {
        return Err(too_large(DOCUMENT_BYTES).at("inflated"));
    }
    super::guarded("PDF", || {
        let mut document = Document::load_mem(bytes).ok()?;
        if document.is_encrypted() {
            document.decrypt("").ok()?;
        }
        // The library would parse an image's pixels as drawing commands.
        let streams = document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok());
        let images = streams.filter(|stream| {
            stream.dict.get(b"Subtype").and_then(|kind| kind.as_name()).is_ok_and(|kind| kind == b"Image")
        });
        images.for_each(|image| image.set_plain_content(Vec::new()));
        let mut room = RECORD_BYTES;
        document.get_pages().into_values().try_for_each(|page| check_page(&document, page, &mut room))?;
        let mut text = String::new();
        pdf_extract::output_doc(&document, &mut PlainTextOutput::new(&mut text)).ok()?;
        Some(text.trim().into())
    })
}

fn inflates_past(bytes: &[u8], mut room: u64) -> bool {
    let keywords = bytes.windows(6).enumerate().filter(|(_, word)| word == b"stream");
    for data in keywords
        .map(|(at, _)| bytes[at + 6..].trim_ascii_start())
        .filter(|data| data.first().is_some_and(|byte| byte & 0x0f == 8))
    {
        let mut inflated = ZlibDecoder::new(data).take(room);
        _ = io::copy(&mut inflated, &mut io::sink());
        room = inflated.limit().saturating_sub(inflated.get_ref().total_in());
        if room == 0 {
            return true;
        }
    }
    false
}

fn dictionary<'a>(document: &'a Document, holder: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    holder.get_deref(key, document).ok()?.as_dict().ok()
}

fn check_page(document: &Document, page: ObjectId, room: &mut usize) -> Option<()> {
    let lineage =
        std::iter::successors(document.get_dictionary(page).ok(), |node| dictionary(document, node, b"Parent"));
    let lineage = Some(lineage.take(DEPTH).collect::<Vec<_>>()).filter(|lineage| lineage.len() < DEPTH)?;
    let resources = lineage.into_iter().find_map(|node| dictionary(document, node, b"Resources"));
    check_drawing(document, &document.get_page_content(page).ok()?, resources, 0, room)
}

fn check_drawing(
    document: &Document,
    content: &[u8],
    resources: Option<&Dictionary>,
    depth: usize,
    room: &mut usize,
) -> Option<()> {
    *room = room.checked_sub(content.len() + DRAWING_COST).filter(|_| depth < DEPTH)?;
    let Some(forms) = resources.and_then(|resources| dictionary(document, resources, b"XObject")) else {
        return Some(());
    };
    for operation in Content::decode(content).ok()?.operations.iter().filter(|operation| operation.operator == "Do") {
        let form = forms.get_deref(operation.operands.first()?.as_name().ok()?, document).ok()?.as_stream().ok()?;
        let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
        check_drawing(
            document,
            &content,
            dictionary(document, &form.dict, b"Resources").or(resources),
            depth + 1,
            room,
        )?;
    }
    Some(())
}
