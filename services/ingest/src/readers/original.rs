//! An original is a small input of its own format. What it needs from its surroundings rides in a media type parameter.

use anamnesis_core::{Error, Original, Person, Record, Reference, Result, SourceId, is_default};
use serde::{Deserialize, Serialize};

use super::{Input, Options, Read, fhir, gathered, table};

const NAME: &str = "the stored source";
const PARAMETER: &str = "; context=";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The record that the original stands for, where reading it gives several, or gives it another id.
    #[serde(skip_serializing_if = "is_default")]
    pub record: Option<SourceId>,
    /// The `urn:uuid:` that its bundle gave it.
    #[serde(skip_serializing_if = "is_default")]
    pub urn: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub options: Options,
    /// Who a table's row says that its patient is, beside the record number.
    #[serde(skip_serializing_if = "is_default")]
    pub claimed: Option<Person>,
}

impl Context {
    pub fn original(&self, media_type: &str, text: String) -> Original {
        let context = serde_json::to_string(self).ok().filter(|_| !is_default(self));
        let media_type = context.map_or_else(|| media_type.into(), |json| format!("{media_type}{PARAMETER}{json}"));
        Original { media_type, text }
    }
}

/// The name and birth date that came with a clinical record, which should fit the chart that it goes to.
pub fn claimed_person(original: &Original) -> Option<Person> {
    let (_, context) = original.media_type.split_once(PARAMETER)?;
    serde_json::from_str::<Context>(context).ok()?.claimed
}

pub fn reread(original: &Original) -> Result<Record> {
    let (media_type, context) = original.media_type.split_once(PARAMETER).unwrap_or((&original.media_type, "{}"));
    let Context { record: source, urn, options, .. } =
        serde_json::from_str(context).map_err(|_| Error::internal("a stored source's media type is damaged"))?;
    let reads = if media_type == fhir::MEDIA_TYPE {
        fhir::read_stored(&original.text, NAME)?
    } else {
        // Whatever character set it came in or still names, it is text by now.
        let options = &Options { encoding: Some("utf-8".into()), ..options };
        let input =
            Input { name: NAME, media_type: Some(media_type), bytes: Box::new(original.text.as_bytes()), options };
        gathered(|sink| super::read(input, sink))?
    };

    let (mut records, mut failure) = (Vec::new(), Error::invalid("the stored source no longer gives a record"));
    for read in reads {
        match read {
            Read::Record(record) => records.push(*record),
            Read::Rejected { source, reason, .. } => failure = Error::invalid(reason).at(source),
            Read::Skipped { .. } | Read::Unread { .. } => {}
        }
    }
    // A table's row is one record, of whatever type it is now taken for.
    let is_row = media_type == table::MEDIA_TYPE;
    records.retain(|record| is_row || source.as_ref().is_none_or(|source| source.kind() == record.source.kind()));
    let closest = records.into_iter().min_by_key(|record| source.as_ref().is_some_and(|id| *id != record.source));
    let mut record = closest.ok_or(failure)?;
    // Alone in its original, a repeat looks like the record that it repeats.
    record.effect.key.take_if(|_| source.as_ref().is_some_and(|source| *source != record.source));
    record.source = source.unwrap_or(record.source);
    record.aliases.extend(urn.map(Reference::Id));
    record.original = original.clone();
    Ok(record)
}
