//! Values are sealed as JSON, so that a later version can add fields and still read what an earlier one stored.

use std::cell::RefCell;

use anamnesis_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::Compressor;

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("stored types have only text keys")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // The parser's own message may quote patient data.
    // Checking the whole as UTF-8 is faster than its check of each string.
    let value = str::from_utf8(bytes).ok().and_then(|text| serde_json::from_str(text).ok());
    value.ok_or_else(|| Error::internal(format!("a stored {} cannot be read", std::any::type_name::<T>())))
}

/// For bulky values that are seldom read.
pub(crate) fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    thread_local! {
        static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(1).expect("1 is a valid level"));
    }
    Ok(COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(&encode(value)))?)
}

pub(crate) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    decode(&zstd::decode_all(bytes)?)
}
