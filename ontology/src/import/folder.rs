//! The imports folder. It keeps what was imported, and a pack compiled from that and the starter pack.
//! Every file is replaced by renaming, so a reader sees the old one or the new.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anamnesis_core::{Error, Result};
use memmap2::Mmap;

use crate::terms::compile::compile;
use crate::terms::pack::Pack;
use crate::terms::release::Release;
use crate::terms::starter::{STARTER, site_stamp};

const RELEASE_FILE: &str = "terms.release";
const PACK_FILE: &str = "terms.pack";
const LOCK_FILE: &str = "terms.lock";
/// Raise the number whenever [`Release`] changes.
const RELEASE_STAMP: &[u8] = b"anamnesis-release-1\n";

pub fn add(folder: &Path, later: Release) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let _lock = lock(folder)?;
    let mut site = read_release(folder)?.unwrap_or_default();
    site.overlay(later);
    let encoded = postcard::to_stdvec(&site).map_err(Error::internal)?;
    let mut encoder = zstd::Encoder::new(RELEASE_STAMP.to_vec(), 1)?;
    encoder.include_checksum(true)?;
    encoder.write_all(&encoded)?;
    drop(encoded);
    let (release, pack) = (encoder.finish()?, compile_site(site)?);
    replace(folder, [(RELEASE_FILE, release.as_slice()), (PACK_FILE, &pack)])
}

/// The site's pack, if it has imported anything. One that another version of the product compiled is compiled again.
pub fn open_pack(folder: &Path) -> Result<Option<Pack>> {
    let open = || {
        if let Some(pack) = map_pack(folder)? {
            return Ok(Some(pack));
        }
        if !folder.join(RELEASE_FILE).try_exists()? {
            return Ok(None);
        }
        let _lock = lock(folder)?;
        if let (None, Some(site)) = (map_pack(folder)?, read_release(folder)?) {
            replace(folder, [(PACK_FILE, compile_site(site)?.as_slice())])?;
        }
        map_pack(folder)
    };
    open().map_err(|error| error.at(folder.display()))
}

fn compile_site(site: Release) -> Result<Vec<u8>> {
    let mut all = STARTER.release();
    all.overlay(site);
    compile(&all, &site_stamp())
}

fn map_pack(folder: &Path) -> Result<Option<Pack>> {
    let file = match File::open(folder.join(PACK_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    // SAFETY: a pack is never written in place, only replaced by renaming, so the mapped bytes do not change.
    let bytes = unsafe { Mmap::map(&file)? };
    Ok(Pack::read(bytes, &site_stamp()))
}

fn read_release(folder: &Path) -> Result<Option<Release>> {
    let bytes = match std::fs::read(folder.join(RELEASE_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes?,
    };
    let encoded = bytes.strip_prefix(RELEASE_STAMP).and_then(|compressed| zstd::decode_all(compressed).ok());
    let release = encoded.and_then(|encoded| postcard::from_bytes(&encoded).ok());
    release.map(Some).ok_or_else(|| {
        Error::configuration(format!("{RELEASE_FILE} is damaged or of another version; delete it and import again"))
    })
}

/// Held while the folder changes, so that two imports do not lose each other's codes.
fn lock(folder: &Path) -> Result<File> {
    let file = File::create(folder.join(LOCK_FILE))?;
    file.lock()?;
    Ok(file)
}

/// Writes all the files before renaming any, so that a full disk changes nothing.
fn replace<'a>(folder: &Path, files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<()> {
    let write = |(name, bytes)| {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok((name, file))
    };
    for (name, file) in files.into_iter().map(write).collect::<Result<Vec<_>>>()? {
        file.persist(folder.join(name)).map_err(Error::internal)?;
    }
    Ok(())
}
