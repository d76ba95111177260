//! The text of an RTF document, with the paragraph and cell breaks that a sentence's negation must not cross.

use anamnesis_core::{Error, Result};
use encoding_rs::{Encoding, WINDOWS_1252};

use crate::readers::limits::{NESTING, too_deep};

/// Control words that stand for text.
const SYMBOLS: &[(&str, &str)] = &[
    ("bullet", "•"),
    ("cell", "\t"),
    ("emdash", "—"),
    ("emspace", " "),
    ("endash", "–"),
    ("enspace", " "),
    ("ldblquote", "“"),
    ("line", "\n"),
    ("lquote", "‘"),
    ("page", "\n"),
    ("par", "\n"),
    ("rdblquote", "”"),
    ("row", "\n"),
    ("rquote", "’"),
    ("sect", "\n"),
    ("tab", "\t"),
];

/// Groups that hold no text of the document.
const UNPRINTED: &[&str] =
    &["colortbl", "fldinst", "fonttbl", "info", "listoverridetable", "listtable", "object", "pict", "stylesheet"];

/// Formats of text that its author took back or hid.
const RETRACTED: &[&str] = &["deleted", "strike", "striked", "v"];

#[derive(Clone, Copy)]
struct Group {
    is_unprinted: bool,
    is_retracted: bool,
    /// How many characters follow each `\u` for readers without Unicode.
    fallback: usize,
}

struct Reader<'a> {
    rest: &'a [u8],
    group: Group,
    encoding: &'static Encoding,
    /// Fallback characters still to pass over.
    to_skip: usize,
    /// Bytes in the document's code page, of which a character may take two.
    pending: Vec<u8>,
    units: Vec<u16>,
}

pub fn text(bytes: &[u8]) -> Result<String> {
    let group = Group { is_unprinted: false, is_retracted: false, fallback: 1 };
    let rest = bytes.trim_ascii_start();
    let mut reader = Reader { rest, group, encoding: WINDOWS_1252, to_skip: 0, pending: vec![], units: vec![] };
    let mut outer = Vec::new();
    while let Some(byte) = reader.next() {
        match byte {
            b'{' if outer.len() == NESTING => return Err(too_deep()),
            b'{' => outer.push(reader.group),
            b'}' if outer.len() <= 1 => {
                reader.flush();
                return Ok(String::from_utf16_lossy(&reader.units).trim().into());
            }
            b'}' => (reader.group, reader.to_skip) = (outer.pop().unwrap_or(group), 0),
            b'\\' => reader.control(),
            b'\r' | b'\n' => {}
            _ => reader.byte(byte),
        }
    }
    Err(Error::invalid("the RTF is cut short"))
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn take(&mut self, count: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        str::from_utf8(taken).unwrap_or_default()
    }

    fn control(&mut self) {
        let word = self.take(self.rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        if word.is_empty() {
            return self.symbol();
        }
        let sign = usize::from(self.rest.first() == Some(&b'-'));
        let digits = self.rest[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = self.take(if digits > 0 { sign + digits } else { 0 }).parse::<i32>().ok();
        self.rest = self.rest.strip_prefix(b" ").unwrap_or(self.rest);
        match (word, number) {
            ("u", Some(unit)) => {
                self.push([unit as u16]);
                self.to_skip = self.group.fallback;
            }
            ("uc", Some(count)) => self.group.fallback = count.max(0) as usize,
            ("bin", Some(count)) => _ = self.take(count.max(0) as usize),
            ("ansicpg", Some(page)) => self.encoding = code_page(page).unwrap_or(WINDOWS_1252),
            ("plain", _) => self.group.is_retracted = false,
            _ if RETRACTED.contains(&word) => self.group.is_retracted = number != Some(0),
            _ if UNPRINTED.contains(&word) => self.group.is_unprinted = true,
            _ => {
                if let Some((_, text)) = SYMBOLS.iter().find(|(known, _)| *known == word) {
                    self.push(text.encode_utf16());
                }
            }
        }
    }

    fn symbol(&mut self) {
        match self.next() {
            Some(b'*') => self.group.is_unprinted = true,
            Some(b'\'') => {
                if let Ok(byte) = u8::from_str_radix(self.take(2), 16) {
                    self.byte(byte);
                }
            }
            Some(b'~') => self.byte(b' '),
            Some(b'_') => self.byte(b'-'),
            Some(b'\r' | b'\n') => self.byte(b'\n'),
            Some(byte @ (b'\\' | b'{' | b'}')) => self.byte(byte),
            _ => {}
        }
    }

    fn is_shown(&self) -> bool {
        !self.group.is_unprinted && !self.group.is_retracted
    }

    fn byte(&mut self, byte: u8) {
        if self.to_skip > 0 {
            self.to_skip -= 1;
        } else if self.is_shown() {
            self.pending.push(byte);
        }
    }

    fn push(&mut self, units: impl IntoIterator<Item = u16>) {
        if self.is_shown() {
            self.flush();
            self.units.extend(units);
        }
    }

    fn flush(&mut self) {
        self.units.extend(self.encoding.decode_without_bom_handling(&self.pending).0.encode_utf16());
        self.pending.clear();
    }
}

fn code_page(page: i32) -> Option<&'static Encoding> {
    let named = [(932, "shift_jis"), (936, "gbk"), (950, "big5"), (65001, "utf-8")];
    let name = named.iter().find(|(known, _)| *known == page).map(|(_, name)| name.to_string());
    Encoding::for_label(name.unwrap_or_else(|| format!("windows-{page}")).as_bytes())
}
