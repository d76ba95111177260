//! An original is a small input of its own format. What the input around it had added rides in media type parameters.

use anamnesis_core::{Error, Original, Record, Reference, Result, SourceId};

use super::{Input, Options, Read};

/// The record that the original stands for, where reading it gives several.
pub const RECORD: &str = "record";
/// The `urn:uuid:` that its bundle gave it.
pub const URN: &str = "urn";

pub fn media_type(base: &str, parameter: &str, value: &str) -> String {
    format!("{base}; {parameter}={value}")
}

pub fn reread(original: &Original) -> Result<Record> {
    let (base, parameter) = original.media_type.split_once("; ").unwrap_or((&original.media_type, ""));
    let parameter = |name| parameter.split_once('=').filter(|(key, _)| *key == name).map(|(_, value)| value);
    let source = parameter(RECORD).map(|source| SourceId(source.into()));

    let mut reads = Vec::new();
    let bytes = Box::new(original.text.as_bytes());
    let input = Input { name: "the stored source", media_type: Some(base), bytes, options: &Options::default() };
    super::read(input, &mut |batch| {
        reads.extend(batch);
        Ok(())
    })?;

    let mut found = Err(Error::invalid("the stored source no longer gives a record"));
    for read in reads {
        match read {
            Read::Record(record) if source.as_ref().is_none_or(|source| source.kind() == record.source.kind()) => {
                found = Ok(*record);
                break;
            }
            Read::Rejected { source, reason } => found = Err(Error::invalid(reason).at(source)),
            _ => {}
        }
    }
    let mut record = found?;
    record.source = source.unwrap_or(record.source);
    record.aliases.extend(parameter(URN).map(|urn| Reference::Id(urn.into())));
    record.original = original.clone();
    Ok(record)
}
