//! FHIR R4 JSON: a resource, a Bundle, or one of either on each line.

mod bundle;
mod directory;
mod dosage;
mod element;
mod facts;
mod json;
mod labels;
mod layouts;
mod notes;
mod patient;
mod references;
mod resource;

use std::io::{BufRead, Read as _};

use anamnesis_core::{Digest, Error, Result};
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::format::without_byte_order_mark;
use super::limits::{DOCUMENT_BYTES, RECORD_BYTES, read_all, too_large, unreadable};
use super::{BATCH, Input, Read, Sink};
use bundle::Names;
use json::Json;

pub const MEDIA_TYPE: &str = "application/fhir+json";
const BATCH_BYTES: usize = 8 << 20;

/// As much of a resource as tells whether it is read at all.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head<'a> {
    #[serde(borrow)]
    resource_type: Option<Json<'a>>,
    #[serde(borrow)]
    id: Option<Json<'a>>,
    /// Marks a line of a Bulk export's log.
    event_id: Option<IgnoredAny>,
    /// Marks a Bulk export's manifest.
    transaction_time: Option<IgnoredAny>,
}

impl<'a> Head<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        if !text.trim_start().starts_with('{') {
            return Err(Error::invalid("not FHIR: it should be a JSON object"));
        }
        json::parse(text)
    }

    fn kind(&self) -> Result<&str> {
        match &self.resource_type {
            Some(Json::Text(kind)) if references::is_type(kind) => Ok(kind),
            _ => Err(Error::invalid("not FHIR: resourceType is missing or is not the name of a type")),
        }
    }

    fn id(&self) -> Option<&str> {
        if let Some(Json::Text(id)) = &self.id { Some(id.trim()).filter(|id| !id.is_empty()) } else { None }
    }

    fn describes_an_export(&self) -> bool {
        self.resource_type.is_none() && (self.event_id.is_some() || self.transaction_time.is_some())
    }
}

pub fn read_document(input: Input, sink: &mut Sink) -> Result<()> {
    let name = input.name;
    let bytes = read_all(input.bytes, DOCUMENT_BYTES).map_err(|error| error.at(name))?;
    let text = utf8(&bytes).map_err(|error| error.at(name))?;
    match Head::parse(text) {
        Ok(head) if head.kind() == Ok("Bundle") => bundle::read(text, name, 0, &[], sink),
        Err(_) if text.trim().split_once('\n').is_some_and(|(first, _)| Head::parse(first).is_ok()) => {
            read_lines(Input { bytes: Box::new(text.as_bytes()), ..input }, sink)
        }
        _ => sink(read_one(text, &|| name.into()).map_err(|error| error.at(name))?),
    }
}

pub fn read_lines(mut input: Input, sink: &mut Sink) -> Result<()> {
    let (name, mut lines_before, mut has_begun) = (input.name, 0, false);
    loop {
        let (lines, failure) = next_lines(&mut input.bytes);
        let place = |at: usize| format!("{name} line {}", lines_before + at + 1);
        let is_filled = |(_, line): &(usize, &Vec<u8>)| !without_byte_order_mark(line).trim_ascii().is_empty();
        let read_line = |(at, line): (usize, &Vec<u8>)| (at, utf8(line).and_then(|text| read_one(text, &|| place(at))));
        let mut outcomes: Vec<_> = lines.par_iter().enumerate().filter(is_filled).map(read_line).collect();
        outcomes.extend(failure.clone().map(|error| (lines.len(), Err(error))));
        if let Some((at, Err(error))) = outcomes.first().filter(|_| !has_begun)
            && outcomes.iter().all(|(_, outcome)| outcome.is_err())
        {
            return Err(error.clone().at(place(*at)));
        }
        if !outcomes.is_empty() {
            has_begun = true;
            let reads = |(at, outcome): (_, Result<_>)| outcome.unwrap_or_else(|e| vec![Read::rejected(place(at), e)]);
            sink(outcomes.into_iter().flat_map(reads).collect())?;
        }
        if lines.is_empty() || failure.is_some() {
            let is_mistake = !has_begun && input.media_type.is_some();
            return if is_mistake { Err(Error::invalid("it is empty").at(name)) } else { Ok(()) };
        }
        lines_before += lines.len();
    }
}

/// The next batch of whole lines, and why no more can follow, if none can.
fn next_lines(bytes: &mut dyn BufRead) -> (Vec<Vec<u8>>, Option<Error>) {
    let (mut lines, mut size) = (Vec::new(), 0);
    while lines.len() < BATCH && size < BATCH_BYTES {
        let mut line = Vec::new();
        match bytes.take(RECORD_BYTES as u64 + 1).read_until(b'\n', &mut line) {
            Ok(0) => break,
            Ok(count) if count <= RECORD_BYTES => size += count,
            Ok(_) => return (lines, Some(too_large(RECORD_BYTES).at("reading stopped at this line"))),
            Err(error) => return (lines, Some(unreadable(error).at("reading stopped at this line"))),
        }
        lines.push(line);
    }
    (lines, None)
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(without_byte_order_mark(bytes))
        .map_err(|error| Error::invalid(format!("not UTF-8 at byte {}", error.valid_up_to())))
}

/// An error means that the text is not FHIR at all.
fn read_one(text: &str, place: &dyn Fn() -> String) -> Result<Vec<Read>> {
    let head = Head::parse(text)?;
    if head.describes_an_export() {
        return Ok(Vec::new());
    }
    Ok(match head.kind()? {
        "Bundle" => bundle::collect(text, &place(), 0, &[]),
        kind if !resource::is_read(kind) => vec![Read::skipped(kind)],
        _ => read_resource(text, None, None, &Names::default(), place)
            .unwrap_or_else(|error| vec![Read::rejected(place(), error)]),
    })
}

/// An original's references are final: only its bundle could tell which of them lead to another server.
pub fn read_stored(text: &str, name: &str) -> Result<Vec<Read>> {
    match Head::parse(text)?.kind()? {
        "Bundle" => Ok(bundle::collect(text, name, 0, &[])),
        _ => resource::read(&json::parse(text)?, None, &|| name.into()),
    }
}

/// `id` and `urn` are what its bundle calls it.
fn read_resource(
    text: &str,
    id: Option<&str>,
    urn: Option<&str>,
    names: &Names,
    place: &dyn Fn() -> String,
) -> Result<Vec<Read>> {
    if text.len() > RECORD_BYTES {
        return Err(too_large(RECORD_BYTES));
    }
    let mut json: Json = json::parse(text)?;
    let of_binaries = names.rewrite(&mut json);
    if matches!(json.get("id"), None | Some(Json::Null)) || json.text("id").is_some_and(|id| id.trim().is_empty()) {
        let id = id.map_or_else(|| Digest::of(json.canonical()).to_string(), Into::into);
        json.set("id", id);
    }
    // A label on a patient would close the whole chart, and one on a drug or place would reach other charts.
    if json.text("resourceType").is_some_and(|kind| kind != "Patient" && !directory::TYPES.contains(&kind)) {
        labels::add(&mut json, [of_binaries.as_slice(), names.labels.as_slice()].concat())?;
    }
    Ok(resource::read(&json, urn, place).unwrap_or_else(|error| {
        let original = Some(resource::original(&json, urn));
        vec![Read::Rejected { source: place(), reason: error.message, original }]
    }))
}
