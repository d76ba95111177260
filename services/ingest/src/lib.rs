//! One reader per format, one pipeline.
//!
//! A record's way: [`readers`] parse it, `admit` finds its patient, `derive` codes and de-identifies it, `versions`
//! decides whether it is current, and `pipeline` commits it with its vectors and its audit event.

mod admit;
mod derive;
mod erased;
mod files;
pub mod identity;
mod listings;
pub mod mllp;
mod pipeline;
pub mod readers;
mod report;
mod reprocess;
pub mod review;
mod same_person;
mod silence;
pub mod upload;
mod versions;

use anamnesis_core::{Error, Feed, Record, Result};
use anamnesis_memory::Platform;
use anamnesis_store::{Pending, PendingState, Permit};
use jiff::Timestamp;

pub use files::files_in;
pub use report::{Problem, Report};
pub use reprocess::{Reprocessed, reprocess};

use admit::Admissions;
use derive::Coder;
use readers::{Input, Read};
use report::Tally;

pub use anamnesis_memory::TOLD;

pub const TOLD_FEED: &str = "chat";

/// One run of ingest, from any number of inputs of one feed.
pub struct Ingest<'a> {
    platform: &'a Platform,
    permit: &'a Permit,
    feed: Feed,
    coder: Coder<'a>,
    admissions: Admissions,
    tally: Tally,
    /// Whether a merge has come, which may explain a record number that was in doubt.
    has_merges: bool,
}

impl<'a> Ingest<'a> {
    pub fn new(platform: &'a Platform, permit: &'a Permit, feed: Feed) -> Result<Self> {
        if feed.0.is_empty() || feed.0.len() > 128 || feed.0.contains(char::is_control) {
            return Err(Error::invalid("a feed's name is 1 to 128 printable characters"));
        }
        let coder = Coder::new(&platform.ontology);
        Ok(Self {
            platform,
            permit,
            feed,
            coder,
            admissions: Admissions::default(),
            tally: Tally::default(),
            has_merges: false,
        })
    }

    /// An input that cannot be parsed is an error, and changes nothing.
    pub fn input(&mut self, input: Input<'_>) -> Result<()> {
        readers::read(input, &mut |batch| self.batch(batch))
    }

    /// Records that were not read from a file.
    pub fn records(&mut self, records: Vec<Record>) -> Result<()> {
        self.file(records, Vec::new(), &[])
    }

    fn batch(&mut self, batch: Vec<Read>) -> Result<()> {
        if self.feed.0 == TOLD_FEED {
            return Err(Error::invalid(format!(
                "the feed `{TOLD_FEED}` holds what is told in conversation: choose another name"
            )));
        }
        let (mut records, mut rejected) = (Vec::with_capacity(batch.len()), Vec::new());
        for read in batch {
            match read {
                Read::Record(record) => records.push(*record),
                Read::Skipped { kind } => *self.tally.report.skipped.entry(kind).or_default() += 1,
                Read::Unread { source, reason } => self.tally.report.unread.push(Problem { source, reason }),
                Read::Rejected { source, reason, original } => rejected.push(Pending {
                    state: PendingState::Rejected,
                    feed: self.feed.clone(),
                    source,
                    reason,
                    awaited: Vec::new(),
                    arrived: Timestamp::now(),
                    record: None,
                    original,
                }),
            }
        }
        self.file(records, rejected, &[])
    }

    /// Files whatever has been waiting for this run's records, and reports.
    pub fn finish(mut self) -> Result<Report> {
        if self.has_merges {
            self.release_renumbered()?;
        }
        // Another process may have admitted a patient while this one parked their records.
        if !self.admissions.is_empty() || self.tally.has_waiting() {
            self.release(PendingState::WaitingForPatient)?;
        }
        self.release(PendingState::WaitingForRecord)?;
        Ok(self.tally.into_report())
    }

    fn release(&mut self, state: PendingState) -> Result<()> {
        let ready = self.platform.store.read(self.permit, |transaction| transaction.ready_ids(state))?;
        self.refile(&ready)
    }
}
