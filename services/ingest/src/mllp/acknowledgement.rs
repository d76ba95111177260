//! The ACK. It is built from the message's own bytes, so it is in the message's delimiters and character set.

use std::sync::atomic::{AtomicU32, Ordering};

use jiff::Timestamp;

use crate::readers::hl7::message::{self, Delimiters};

/// What MSA-3 may hold; ERR-8 holds more.
const SHORT_CAUSE: usize = 80;
const LONG_CAUSE: usize = 250;

pub enum Verdict {
    Accepted,
    /// The same message would fail again.
    Error(String),
    Refused(String),
}

/// The MSH segment of the message that is answered.
pub struct Header<'a> {
    fields: Vec<&'a [u8]>,
    delimiters: Delimiters,
}

impl Default for Header<'_> {
    fn default() -> Self {
        Self::of(b"MSH|^~\\&|||||||||P|2.5.1").expect("this header is well formed")
    }
}

impl<'a> Header<'a> {
    pub fn of(frame: &'a [u8]) -> Option<Self> {
        let first = *message::split(frame).first()?;
        Some(Self { fields: message::header_fields(first), delimiters: Delimiters::of(first).ok()? })
    }

    fn field(&self, number: usize) -> &[u8] {
        self.fields.get(number - 1).copied().unwrap_or_default()
    }

    pub fn acknowledge(&self, verdict: &Verdict) -> Vec<u8> {
        static SENT: AtomicU32 = AtomicU32::new(0);
        let (separator, component) = (self.delimiters.field as u8, self.delimiters.component as u8);
        let segment = |fields: &[&[u8]]| [fields.join(&separator), vec![b'\r']].concat();
        let now = Timestamp::now();
        let time = now.strftime("%Y%m%d%H%M%S+0000").to_string();
        let id = format!("{}{:08}", now.as_second(), SENT.fetch_add(1, Ordering::Relaxed) % 100_000_000);
        let event = self.field(9).split(|byte| *byte == component).nth(1).unwrap_or_default();
        let kind = [b"ACK", event, b"ACK"].join(&component);

        let mut msh: Vec<&[u8]> = vec![b"MSH"];
        msh.extend([2, 5, 6, 3, 4].map(|number| self.field(number)));
        msh.extend([time.as_bytes(), b"", &kind, id.as_bytes(), self.field(11), self.field(12)]);
        if !self.field(18).is_empty() {
            msh.resize(17, b"");
            msh.push(self.field(18));
        }
        let (code, cause) = match verdict {
            Verdict::Accepted => return [segment(&msh), segment(&[b"MSA", b"AA", self.field(10)])].concat(),
            Verdict::Error(cause) => (b"AE", cause),
            Verdict::Refused(cause) => (b"AR", cause),
        };
        let msa = segment(&[b"MSA", code, self.field(10), self.escaped(cause, SHORT_CAUSE).as_bytes()]);
        let condition = [&b"207"[..], b"Application error", b"HL70357"].join(&component);
        let err =
            segment(&[b"ERR", b"", b"", &condition, b"E", b"", b"", b"", self.escaped(cause, LONG_CAUSE).as_bytes()]);
        [segment(&msh), msa, err].concat()
    }

    fn escaped(&self, cause: &str, length: usize) -> String {
        let Delimiters { field, component, repeat, escape, subcomponent } = self.delimiters;
        let names = [(field, 'F'), (component, 'S'), (repeat, 'R'), (escape, 'E'), (subcomponent, 'T')];
        let written = |character: char| match names.iter().find(|(mark, _)| *mark == character) {
            Some((_, name)) => format!("{escape}{name}{escape}"),
            None => if character.is_ascii_graphic() { character } else { ' ' }.to_string(),
        };
        cause.chars().take(length).map(written).collect()
    }
}
