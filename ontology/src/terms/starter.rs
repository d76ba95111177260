//! The pack that the binary carries, and the stamps that tie a pack to the code that compiled it.

use std::sync::LazyLock;

use anamnesis_core::Result;

use super::pack::{Pack, Stamp};
use super::release::Release;

/// Raise the number whenever the layout of a pack changes.
const STAMP: &Stamp = b"anamnesis-term-1";
const COMPRESSED: &[u8] = include_bytes!("../../data/terms/starter.pack.zst");

pub(crate) static STARTER: LazyLock<Pack> = LazyLock::new(|| {
    let size = zstd::zstd_safe::get_frame_content_size(COMPRESSED).ok().flatten().unwrap_or_default();
    let bytes = zstd::bulk::decompress(COMPRESSED, size as usize).ok();
    bytes.and_then(|bytes| Pack::read(bytes, STAMP)).expect("the starter pack is compiled by `compile_terms`")
});

/// The contents of `starter.pack.zst`.
pub fn compile_starter(release: &Release) -> Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(15)?;
    compressor.include_checksum(true)?;
    Ok(compressor.compress(&super::compile::compile(release, STAMP)?)?)
}

/// A site's pack holds the starter pack too, so it is out of date once the binary carries another.
/// The frame ends in a checksum of its contents.
pub(crate) fn site_stamp() -> Stamp {
    let mut stamp = *STAMP;
    stamp[..8].copy_from_slice(COMPRESSED.last_chunk::<8>().unwrap_or(&[0; 8]));
    stamp
}
