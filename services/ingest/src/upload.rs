//! A large upload as a job. The file is kept, sealed, until it has been filed, so that a restart does not lose it.

use std::io::{BufReader, Read};
use std::sync::atomic::{AtomicU64, Ordering};

use anamnesis_core::{Error, Feed, JobId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::{Job, Kind, Status};
use anamnesis_store::{Action, Item, Owner, Permit, Transaction};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::readers::{self, Input, Options};
use crate::{Ingest, Report};

#[derive(Serialize, Deserialize)]
pub struct Upload {
    pub feed: Feed,
    pub media_type: Option<String>,
    pub options: Options,
}

#[derive(Serialize, Deserialize)]
struct Spooled {
    upload: Upload,
    base64: String,
}

impl Item for Spooled {
    const KIND: &'static str = "upload";
}

pub fn submit(platform: &Platform, permit: &Permit, upload: Upload, file: &[u8]) -> Result<Status> {
    // A bad feed name is refused now, not when the job runs.
    Ingest::new(platform, permit, upload.feed.clone())?;
    let spooled = Spooled { upload, base64: BASE64_STANDARD.encode(file) };
    platform.store.write(permit, |transaction| {
        let job = Job::submit(transaction, permit.caller(), Kind::Upload, file.len() as u64)?;
        transaction.put(Owner::Tenant, &job.status.id.to_string(), &spooled)?;
        Ok(job.status)
    })
}

/// Starts from the top after a restart: what was filed before is then counted as unchanged.
pub fn run(platform: &Platform, job: &mut Job) -> Result<Report> {
    let (store, permit) = (&platform.store, platform.store.permit(&job.caller, Action::Ingest)?);
    let spooled = store.read(&permit, |transaction| transaction.get(Owner::Tenant, &job.status.id.to_string()))?;
    let Spooled { upload, base64 } =
        spooled.ok_or_else(|| Error::not_found("the file is no longer kept: upload it again"))?;
    let (file, done) = (BASE64_STANDARD.decode(base64).map_err(Error::internal)?, AtomicU64::new(0));
    let bytes = Box::new(BufReader::new(Counted { bytes: &file, done: &done }));
    let input = Input { name: "the upload", media_type: upload.media_type.as_deref(), bytes, options: &upload.options };
    let mut ingest = Ingest::new(platform, &permit, upload.feed)?;
    readers::read(input, &mut |batch| {
        ingest.batch(batch)?;
        let so_far = serde_json::to_value(&ingest.tally.report).map_err(Error::internal)?;
        job.status.report = Some(so_far);
        store.write(&permit, |transaction| job.advance(transaction, done.load(Ordering::Relaxed)))
    })?;
    let report = ingest.finish()?;
    (job.status.done, job.status.report) =
        (job.status.total, Some(serde_json::to_value(&report).map_err(Error::internal)?));
    Ok(report)
}

/// The file is sealed under no patient's key, so it goes as soon as its job has ended in any way.
pub fn discard(transaction: &mut Transaction<'_>, job: JobId) -> Result<()> {
    transaction.remove::<Spooled>(Owner::Tenant, &job.to_string()).map(drop)
}

struct Counted<'a> {
    bytes: &'a [u8],
    done: &'a AtomicU64,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.bytes.read(buffer).inspect(|count| _ = self.done.fetch_add(*count as u64, Ordering::Relaxed))
    }
}
