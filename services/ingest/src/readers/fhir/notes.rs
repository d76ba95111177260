//! The prose of documents, reports and messages.

use anamnesis_core::{ClinicalTime, Error, Note, Reference, Result};
use itertools::Itertools;

use super::element::Element;
use crate::readers::text;

/// The types that hold prose and no facts.
pub const TYPES: &[&str] = &["Communication", "DocumentReference"];

pub fn read(resource: Element, kind: &str) -> Vec<Note> {
    match kind {
        "Communication" => message(resource).into_iter().collect(),
        "DiagnosticReport" => {
            let texts = resource.texts("conclusion").into_iter().chain(attachments(resource, "presentedForm"));
            let time = resource.time("effectiveDateTime effectivePeriod.start issued");
            documents(texts, Note { time, ..heading(resource, "code", "resultsInterpreter performer") })
        }
        "DocumentReference" => {
            let time = clinical_time(resource);
            let heading = heading(resource, "type description content.attachment.title", "author");
            documents(attachments(resource, "content.attachment").into_iter(), Note { time, ..heading })
        }
        _ => Vec::new(),
    }
}

/// `date` is often when a note was scanned or indexed, so it counts only within the care that the note describes.
fn clinical_time(resource: Element) -> Option<ClinicalTime> {
    let written = resource.time("content.attachment.creation date");
    let first = resource.time("context.period.start context.period.end");
    let Some((first, last)) = first.zip(resource.time("context.period.end context.period.start")) else {
        return written;
    };
    written.filter(|time| (first.day().start..last.day().end()).contains(&time.start)).or(Some(last))
}

/// A note's `superseded` status alone hides nothing: only a successor that names it does.
pub fn replaced(resource: Element) -> Vec<Reference> {
    let successions =
        resource.all("relatesTo").into_iter().filter(|relation| relation.text("code") == Some("replaces"));
    successions.filter_map(|relation| relation.first("target")?.target("DocumentReference")).collect()
}

fn heading(resource: Element, title: &str, author: &str) -> Note {
    Note {
        title: resource.concept(title).map(|concept| concept.label),
        author: resource.all(author).into_iter().find_map(Element::name),
        thread: resource.first("encounter context.encounter").and_then(|encounter| encounter.target("Encounter")),
        ..Note::default()
    }
}

/// A document may come in several formats at once.
fn documents(texts: impl Iterator<Item = String>, heading: Note) -> Vec<Note> {
    let distinct = texts.unique_by(|text| text.split_whitespace().collect::<String>());
    distinct.map(|text| Note { text, ..heading.clone() }).collect()
}

fn message(resource: Element) -> Option<Note> {
    if matches!(resource.text("status"), Some("not-done" | "preparation")) {
        return None;
    }
    let mut parts = resource.texts("payload.contentString");
    let titles = resource.texts("payload.contentAttachment.title payload.contentReference.display");
    parts.extend(titles.iter().map(|title| format!("[attached: {title}]")));
    parts.extend(attachments(resource, "payload.contentAttachment"));
    parts.extend(resource.texts("note.text"));
    let (text, time) = (parts.join("\n"), resource.time("sent received"));
    (!text.is_empty()).then(|| Note { text, time, is_message: true, ..heading(resource, "topic", "sender") })
}

fn attachments(resource: Element, path: &str) -> Vec<String> {
    let read = |element: Element| attachment(element)?.map_err(|cause| element.report_unread(cause)).ok();
    resource.all(path).into_iter().filter_map(read).collect()
}

fn attachment(attachment: Element) -> Option<Result<String>> {
    let holder = attachment.contained().unwrap_or(attachment);
    let Some(data) = holder.text("data") else {
        return attachment.has("url").then(|| Err(Error::invalid("it is given by URL, and nothing is fetched")));
    };
    let media_type = holder.text("contentType").or(attachment.text("contentType")).unwrap_or("text/plain");
    Some(text::from_base64(data).and_then(|bytes| text::extract(&bytes, media_type)))
}
