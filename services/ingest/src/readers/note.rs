//! A file that is one note.

use anamnesis_core::{Error, Note, Record, Result, Version};

use super::draft::{Draft, clinical, source_id};
use super::limits::{RECORD_BYTES, read_all};
use super::{Input, Options, text};

pub fn read(input: Input, media_type: &str) -> Result<Record> {
    let Options { patient, date, encoding, .. } = input.options.clone();
    let patient =
        patient.ok_or_else(|| Error::invalid("a note does not say whose it is; name the patient (--patient)"))?;
    let media_type = encoding.map_or_else(|| media_type.into(), |name| format!("{media_type}; charset={name}"));
    let text = text::extract(&read_all(input.bytes, RECORD_BYTES)?, &media_type)?;
    let text = text.trim().replace("\r\n", "\n").replace('\r', "\n");

    let whose_and_when = serde_json::to_string(&(&patient, date)).map_err(Error::internal)?;
    let source = source_id("DocumentReference", &[&whose_and_when, &text]);
    let note = Note { text: text.clone(), time: date, ..Note::default() };
    let draft = Draft::new(source, Version::default(), clinical(std::slice::from_ref(&patient), None, Some(note)));
    Ok(draft.finish("text/plain", text, Options { patient: Some(patient), date, ..Options::default() }))
}
