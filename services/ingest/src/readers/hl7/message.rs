//! The syntax of HL7 v2: messages, segments, fields and escapes.

use anamnesis_core::{Error, Result};

use crate::readers::limits::{PARTS, RECORD_BYTES, SEGMENT_BYTES, SEGMENTS, too_large, too_many};
use crate::readers::{look_up, text};

/// The standard's segment names, which tell a new segment from a line feed inside a field.
const SEGMENT_NAMES: &str = include_str!("segments.txt");

/// The values of MSH-18 that are not also labels of the Encoding Standard, without their spaces.
const CHARACTER_SETS: &[(&str, &str)] = &[
    ("ASCII ISOIR6 UNICODE UNICODEUTF-8 UNICODEUTF-16", "utf-8"),
    ("BIG-5", "big5"),
    ("GB18030-2000", "gb18030"),
    ("ISOIR14 ISOIR87 ISOIR159", "iso-2022-jp"),
    ("KSX1001", "euc-kr"),
];

/// What may lie around a message: line ends, an MLLP frame, a byte order mark, DOS's end of file.
const PADDING: &[char] = &['\r', '\n', ' ', '\t', '\x0b', '\x1c', '\u{feff}', '\x1a', '\0'];

#[derive(Clone, Copy)]
pub struct Delimiters {
    pub field: char,
    pub component: char,
    pub repeat: char,
    pub escape: char,
    pub subcomponent: char,
}

impl Delimiters {
    pub fn of(header: &[u8]) -> Result<Self> {
        let marks = header.strip_prefix(b"MSH").and_then(|rest| rest.get(..5)).unwrap_or_default();
        let is_mark = |at: usize| marks[at].is_ascii_punctuation() && !marks[..at].contains(&marks[at]);
        match marks.iter().map(|mark| char::from(*mark)).collect::<Vec<_>>()[..] {
            [field, component, repeat, escape, last] if (0..4).all(is_mark) => {
                Ok(Self { field, component, repeat, escape, subcomponent: if is_mark(4) { last } else { '&' } })
            }
            _ => Err(Error::invalid("not HL7 v2: a message begins with MSH and its delimiters, as in MSH|^~\\&|")),
        }
    }

    pub fn unescape(&self, text: &str) -> String {
        let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
        while let Some((before, after)) = rest.split_once(self.escape) {
            plain.push_str(before);
            let known = after.split_once(self.escape).and_then(|(name, after)| Some((self.escaped(name)?, after)));
            // A backslash that begins no escape is text, as in a path.
            let (meaning, after) = known.unwrap_or((self.escape.into(), after));
            plain.push_str(&meaning);
            rest = after;
        }
        plain + rest
    }

    fn escaped(&self, name: &str) -> Option<String> {
        Some(match name {
            "F" => self.field.into(),
            "S" => self.component.into(),
            "R" => self.repeat.into(),
            "E" => self.escape.into(),
            "T" => self.subcomponent.into(),
            "H" | "N" | ".fi" | ".nf" => String::new(),
            _ if [".br", ".ce", ".sp"].iter().any(|command| name.starts_with(command)) && name.len() < 8 => "\n".into(),
            _ if [".in", ".sk", ".ti"].iter().any(|command| name.starts_with(command)) && name.len() < 8 => " ".into(),
            _ => {
                let bytes = hex::decode(name.strip_prefix('X')?).ok().filter(|bytes| !bytes.is_empty())?;
                String::from_utf8(bytes)
                    .unwrap_or_else(|error| error.as_bytes().iter().map(|b| char::from(*b)).collect())
            }
        })
    }
}

/// The messages of a file or batch. What comes before the first, such as a batch header, is left out.
pub fn split(bytes: &[u8]) -> Vec<&[u8]> {
    let begins_message = |at: &usize| {
        let (before, rest) = bytes.split_at(*at);
        let begins_line = before.last().is_none_or(|byte| b"\r\n\x0b\xbf".contains(byte));
        // Files that were joined end to end may lack the line end.
        rest.starts_with(b"MSH") && (rest.starts_with(b"MSH|^~\\&") || begins_line && Delimiters::of(rest).is_ok())
    };
    let starts: Vec<_> =
        (0..bytes.len()).filter(|at| bytes[*at] == b'M').filter(begins_message).take(PARTS + 1).collect();
    let ends = starts.iter().skip(1).copied().chain([bytes.len()]);
    starts.iter().zip(ends).map(|(start, end)| &bytes[*start..end]).collect()
}

/// The fields of MSH, where MSH-n is at `n - 1`.
pub fn header_fields(message: &[u8]) -> Vec<&[u8]> {
    let line = message.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    line.split(|byte| Some(byte) == line.get(3)).take(32).collect()
}

pub fn decode(message: &[u8], encoding: Option<&str>) -> Result<String> {
    if message.len() > RECORD_BYTES {
        return Err(too_large(RECORD_BYTES));
    }
    let declared = String::from_utf8_lossy(header_fields(message).get(17).copied().unwrap_or_default());
    let declared = declared.rsplit('~').next().unwrap_or_default().replace(' ', "").replace("8859/", "iso-8859-");
    let is_known = |name: &&str| encoding_rs::Encoding::for_label(name.as_bytes()).is_some();
    let declared = look_up(CHARACTER_SETS, &declared).or(Some(declared.as_str()).filter(is_known));
    let message = message.strip_suffix(b"\xef\xbb\xbf").unwrap_or(message);
    text::decode(message, encoding.or(declared)).map_err(|error| error.at("MSH-18"))
}

/// A segment ends in CR, LF or both. A line that begins no segment continues the field before it.
pub fn segments(message: &str, field: char) -> Result<Vec<&str>> {
    let message = message.trim_end_matches(PADDING);
    let ends_in_returns = message.find(['\r', '\n']).is_some_and(|at| message[at..].starts_with('\r'));
    let mut starts = vec![0];
    for (at, _) in message.match_indices(['\r', '\n']) {
        let (before, line) = message.split_at(at + 1);
        let Some((name, rest)) = line.split_at_checked(3) else { continue };
        if !name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()) {
            continue;
        }
        let follows_return = before.ends_with('\r') || before.ends_with("\r\n");
        let is_standard = || SEGMENT_NAMES.contains(name);
        let is_segment = match rest.chars().next() {
            Some(next) if next == field => follows_return || is_standard() || name.starts_with('Z') && !ends_in_returns,
            None | Some('\r' | '\n') => follows_return == ends_in_returns && is_standard(),
            Some(_) => false,
        };
        starts.extend(is_segment.then_some(at + 1));
        if starts.len() > SEGMENTS {
            return Err(too_many("segments", SEGMENTS));
        }
    }
    let ends = starts.iter().skip(1).copied().chain([message.len()]);
    let segments: Vec<_> =
        starts.iter().zip(ends).map(|(at, end)| message[*at..end].trim_end_matches(PADDING)).collect();
    if let Some(broken) = segments.iter().find(|segment| segment.len() > 3 && !segment[3..].starts_with(field)) {
        return Err(Error::invalid(format!("{}: a line break parts the segment's name from its fields", &broken[..3])));
    }
    let holds_prose = |segment: &str| ["OBX", "NTE", "Z"].iter().any(|name| segment.starts_with(name));
    match segments.iter().find(|segment| segment.len() > SEGMENT_BYTES && !holds_prose(segment)) {
        Some(long) => Err(Error::invalid(format!("{}: longer than the limit of {SEGMENT_BYTES} bytes", &long[..3]))),
        None => Ok(segments),
    }
}
