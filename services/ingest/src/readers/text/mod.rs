//! The plain text of a note, whatever it was written in.

mod html;
mod pdf;
mod rtf;

use std::cell::Cell;
use std::panic;
use std::sync::Once;

use anamnesis_core::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use encoding_rs::Encoding;

use super::format::{self, Format};

/// `media_type` may name a `charset`.
pub fn extract(bytes: &[u8], media_type: &str) -> Result<String> {
    let mut parts = media_type.split(';').map(str::trim);
    let format = parts.next().and_then(format::named);
    let charset = parts.filter_map(|part| part.split_once('=')).find(|(key, _)| key.eq_ignore_ascii_case("charset"));
    let charset = charset.map(|(_, name)| name.trim_matches('"'));
    // RTF is often labelled as plain text, though not by a sender who names a character set.
    let is_rtf = format::without_byte_order_mark(bytes).trim_ascii_start().starts_with(b"{\\rtf");
    let text = match format {
        Some(Format::Note("application/pdf")) => pdf::text(bytes)?,
        Some(Format::Note(kind)) if is_rtf && (kind == "application/rtf" || charset.is_none()) => {
            rtf::text(format::without_byte_order_mark(bytes))?
        }
        Some(Format::Note("application/rtf")) => return Err(Error::invalid("not RTF: it does not begin with {\\rtf")),
        Some(Format::Note("text/html") | Format::Cda) => html::text(&decode(bytes, charset)?)?,
        Some(Format::Note(_) | Format::Csv) => decode(bytes, charset)?,
        _ => return Err(Error::invalid("its media type is not text, HTML, RTF or PDF")),
    };
    if text.chars().all(|c| c.is_whitespace() || c.is_control() || c == '\u{feff}') {
        return Err(Error::invalid("it holds no text (a scanned page is not read)"));
    }
    Ok(text)
}

/// UTF-8 unless a byte order mark or `charset` says otherwise.
pub fn decode(bytes: &[u8], charset: Option<&str>) -> Result<String> {
    let encoding = Encoding::for_label(charset.unwrap_or("utf-8").as_bytes());
    let (text, used, is_malformed) = encoding.ok_or_else(|| Error::invalid("unknown character set"))?.decode(bytes);
    if is_malformed {
        return Err(Error::invalid(format!("not {} text; save it as UTF-8, or name its encoding", used.name())));
    }
    Ok(text.into_owned())
}

/// Runs a library over a user's file, on which it may panic.
pub fn guarded<T>(format: &str, parse: impl FnOnce() -> Option<T>) -> Result<T> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    // A panic's message may quote the file, so it is kept out of the log.
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic)
            }
        }));
    });
    let outer = IS_GUARDED.replace(true);
    let parsed = panic::catch_unwind(panic::AssertUnwindSafe(parse));
    IS_GUARDED.set(outer);
    parsed.ok().flatten().ok_or_else(|| Error::invalid(format!("the {format} is damaged or protected")))
}

/// Senders wrap its lines and drop its padding.
pub fn from_base64(data: &str) -> Result<Vec<u8>> {
    let bare: Vec<u8> = data.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
    STANDARD_NO_PAD.decode(bare).map_err(|_| Error::invalid("its data is not base64"))
}
