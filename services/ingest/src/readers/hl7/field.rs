//! HL7's data types.

use std::cell::RefCell;

use anamnesis_core::{ClinicalTime, Coding, Concept, Name, Part};
use itertools::Itertools;
use jiff::tz::Offset;

use super::message::Delimiters;
use crate::readers::{compact_time, systems};

/// One message while it is being read.
pub struct Reading {
    pub delimiters: Delimiters,
    /// That of MSH-7, which holds for every time that names none.
    pub zone: Option<Offset>,
    pub unread: RefCell<Vec<String>>,
}

#[derive(Clone, Copy)]
pub struct Segment<'a> {
    /// Empty for a segment that the message lacks.
    pub text: &'a str,
    pub reading: &'a Reading,
}

impl<'a> Segment<'a> {
    pub fn name(self) -> &'a str {
        self.text.get(..3).unwrap_or_default()
    }

    pub fn is_present(self) -> bool {
        !self.text.is_empty()
    }

    /// Whether the field is deleted in so many words. One that is only empty has not changed.
    pub fn is_null(self, number: usize) -> bool {
        let sent = self.text.split(self.reading.delimiters.field).nth(number).unwrap_or_default();
        sent.starts_with("\"\"") && sent.bytes().all(|byte| byte.is_ascii_punctuation())
    }

    /// The parts whose fields it deletes.
    pub fn cleared(self, fields: &[(usize, Part)]) -> impl Iterator<Item = Part> {
        fields.iter().filter(move |(number, _)| self.is_null(*number)).map(|(_, part)| *part)
    }

    pub fn field(self, number: usize) -> Field<'a> {
        // MSH-1 is the separator itself.
        let at = number - usize::from(self.name() == "MSH");
        Field { raw: nth(self.text, self.reading.delimiters.field, at), segment: self, number }
    }
}

/// Two double quotes are HL7's null.
fn nth(text: &str, delimiter: char, at: usize) -> &str {
    text.split(delimiter).nth(at).filter(|part| *part != "\"\"").unwrap_or_default()
}

/// A field, or a repetition or component of one.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    raw: &'a str,
    segment: Segment<'a>,
    number: usize,
}

impl<'a> Field<'a> {
    fn delimiters(self) -> &'a Delimiters {
        &self.segment.reading.delimiters
    }

    pub fn raw(self) -> &'a str {
        self.raw.trim()
    }

    pub fn is_empty(self) -> bool {
        let Delimiters { component, repeat, subcomponent, .. } = *self.delimiters();
        self.raw.trim_matches([component, repeat, subcomponent, ' ']).is_empty()
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_empty() { other } else { self }
    }

    pub fn repeats(self) -> impl Iterator<Item = Self> {
        self.raw.split(self.delimiters().repeat).map(move |raw| Self { raw, ..self }).filter(|field| !field.is_empty())
    }

    /// Of the first repetition, counted from 1.
    pub fn component(self, number: usize) -> Self {
        let first = nth(self.raw, self.delimiters().repeat, 0);
        Self { raw: nth(first, self.delimiters().component, number - 1), ..self }
    }

    pub fn subcomponent(self, number: usize) -> Self {
        Self { raw: nth(self.raw, self.delimiters().subcomponent, number - 1), ..self }
    }

    /// The first component, as sent.
    pub fn code(self) -> &'a str {
        self.component(1).raw()
    }

    /// All of it, since senders leave `^` and `&` bare in text. Each repetition is a line.
    pub fn lines(self) -> String {
        let lines = self.raw.split(self.delimiters().repeat).map(|line| self.delimiters().unescape(line)).join("\n");
        lines.replace("\r\n", "\n").replace('\r', "\n")
    }

    pub fn text(self) -> Option<String> {
        (!self.is_empty()).then(|| self.lines().trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn report_unread(self, cause: impl std::fmt::Display) {
        self.segment.reading.unread.borrow_mut().push(format!("{}-{}: {cause}", self.segment.name(), self.number));
    }

    pub fn time(self) -> Option<ClinicalTime> {
        let stamp = Some(self.component(1).subcomponent(1).raw()).filter(|stamp| !stamp.is_empty())?;
        let time = compact_time::parse(stamp, self.segment.reading.zone);
        if time.is_none() {
            self.report_unread(compact_time::EXPECTED);
        }
        time
    }

    /// CE or CWE: a code, its text and its system, then the same again, and the original text.
    pub fn concept(self) -> Option<Concept> {
        let part = |number| self.component(number).text();
        let coding = |at: usize| {
            Some(Coding::sent(&systems::uri(self.component(at + 2).raw()), &part(at)?, part(at + 1).as_deref()))
        };
        let label = [2, 9, 5, 1, 4].into_iter().find_map(part)?;
        Some(Concept { label, codings: [1, 4].into_iter().filter_map(coding).collect() })
    }

    pub fn concepts(self) -> impl Iterator<Item = Concept> {
        self.repeats().filter_map(Self::concept)
    }

    /// Units are coded, but `10^9/L` is sent with its caret bare.
    pub fn unit(self) -> String {
        let has_exponent =
            self.code().ends_with("10") && self.component(2).raw().starts_with(|c: char| c.is_ascii_digit());
        if has_exponent {
            return format!("{}^{}", self.code(), self.component(2).lines());
        }
        let is_local_number = self.code().len() > 1 && self.code().bytes().all(|byte| byte.is_ascii_digit());
        let unit = if is_local_number { self.component(2) } else { self.component(1).or(self.component(2)) };
        unit.text().unwrap_or_default()
    }

    /// A name whose family name is component `at`: 1 in XPN, 2 in XCN.
    pub fn name(self, at: usize) -> Option<Name> {
        let given = [1, 2].into_iter().filter_map(|after| self.component(at + after).text()).collect();
        let family = self.component(at).subcomponent(1).text().unwrap_or_default();
        Some(Name { given, family }).filter(|name| *name != Name::default())
    }

    pub fn staff(self) -> impl Iterator<Item = String> {
        self.repeats().filter_map(|person| person.name(2)).map(|name| name.to_string())
    }
}
