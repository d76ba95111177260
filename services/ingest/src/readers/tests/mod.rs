mod cda;
mod fhir;
mod hl7;
mod mutations;
mod notes;
mod tables;

use anamnesis_core::{Content, Fact, Note, Person};
use serde_json::json;

use super::*;

/// Everything that an input gave.
#[derive(Default)]
struct Outcome {
    records: Vec<Record>,
    skipped: Vec<String>,
    rejected: Vec<String>,
    unread: Vec<String>,
}

fn try_read(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    let result = read(Input { name, media_type: None, bytes: Box::new(bytes.as_ref()), options }, &mut |batch| {
        for read in batch {
            match read {
                Read::Record(record) => outcome.records.push(*record),
                Read::Skipped { kind } => outcome.skipped.push(kind),
                Read::Rejected { source, reason, .. } => outcome.rejected.push(format!("{source}: {reason}")),
                Read::Unread { source, reason } => outcome.unread.push(format!("{source}: {reason}")),
            }
        }
        Ok(())
    });
    assert!(result.is_ok() || outcome.records.is_empty(), "a refused input gave records");
    result.map(|()| outcome)
}

/// Also holds that each record can be read again from its original.
fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Outcome {
    let outcome = try_read(name, bytes, options).unwrap();
    for record in &outcome.records {
        let again = reread(&record.original).unwrap();
        let shown = |record: &Record| json!([record.source, record.content, record.version, record.labels]);
        assert_eq!(shown(&again), shown(record));
    }
    outcome
}

fn accepted(name: &str, bytes: impl AsRef<[u8]>) -> Outcome {
    let outcome = read_with(name, bytes, &Options::default());
    assert_eq!(outcome.rejected, [""; 0]);
    outcome
}

fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    try_read(name, bytes, &Options::default()).err().expect("it should be refused").message
}

impl Outcome {
    /// What a chart shows: the latest version of each record, less those that another replaces.
    fn current(mut self) -> Self {
        let mut latest: Vec<Record> = Vec::new();
        for record in self.records {
            match latest.iter_mut().find(|known| known.source == record.source) {
                Some(known) if record.version.compare(&known.version).is_ge() => *known = record,
                Some(_) => {}
                None => latest.push(record),
            }
        }
        let replaced = latest.iter().flat_map(|record| match &record.content {
            Content::Clinical { replaces, .. } => replaces.clone(),
            _ => Vec::new(),
        });
        let replaced: Vec<_> = replaced.collect();
        latest.retain(|record| !record.aliases.iter().any(|name| replaced.contains(name)));
        self.records = latest;
        self
    }

    /// Each record's type and labels.
    fn labels(&self) -> Vec<String> {
        let codes = |record: &Record| record.labels.iter().map(|label| format!(" {}", label.0)).collect::<Vec<_>>();
        self.records.iter().map(|record| format!("{}{}", record.source.kind(), codes(record).concat())).collect()
    }

    fn facts(&self) -> Vec<&Fact> {
        let clinical = self.records.iter().filter_map(|record| match &record.content {
            Content::Clinical { facts, .. } => Some(facts),
            _ => None,
        });
        clinical.flatten().collect()
    }

    fn fact(&self, label: &str) -> &Fact {
        self.facts().into_iter().find(|fact| fact.concept.label == label).unwrap_or_else(|| panic!("no fact {label}"))
    }

    /// Each fact's value as people read it.
    fn values(&self) -> Vec<String> {
        self.facts().iter().filter_map(|fact| fact.value.as_ref()).map(ToString::to_string).collect()
    }

    fn notes(&self) -> Vec<&Note> {
        let clinical = self.records.iter().filter_map(|record| match &record.content {
            Content::Clinical { notes, .. } => Some(notes),
            _ => None,
        });
        clinical.flatten().collect()
    }

    fn record(&self, kind: &str) -> &Record {
        self.records.iter().find(|record| record.source.kind() == kind).unwrap_or_else(|| panic!("no {kind}"))
    }

    fn person(&self) -> &Person {
        let Content::Patient(person) = &self.records[0].content else { panic!("the patient should come first") };
        person
    }
}
