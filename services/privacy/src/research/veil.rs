//! How one patient's texts and times are changed on their way out.

use std::collections::HashMap;

use anamnesis_core::{ClinicalTime, Precision, Result, Role};
use anamnesis_deid::{Action, Deidentifier, Kind, Known, Policy, date_offset, shift_dates};
use anamnesis_memory::Chart;
use anamnesis_store::Patient;
use itertools::Itertools;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use super::Method;

/// Whatever the tenant keeps for care is masked here. Dates are left for the veil to shift.
pub fn deidentifier(always_mask: Vec<String>) -> Result<Deidentifier> {
    Deidentifier::new(&Policy { actions: [(Kind::Date, Action::Keep)].into(), always_mask, ..Policy::default() })
}

pub struct Veil<'a> {
    deidentifier: &'a Deidentifier,
    method: Method,
    known: Known,
    /// Fresh, so that placeholders do not link two exports.
    salt: [u8; 32],
    /// The patient's own, so that the offsets of many exports cannot be averaged away.
    days: i32,
    /// Anything in this year or before would show an age over 89.
    distant_year: i16,
    pub is_over_89: bool,
    done: HashMap<String, String>,
}

impl<'a> Veil<'a> {
    pub fn new(deidentifier: &'a Deidentifier, method: Method, patient: &Patient, chart: &Chart) -> Self {
        let staff = chart.facts.iter().flat_map(|fact| fact.links(Role::Performer).chain(fact.links(Role::Requester)));
        let authors = chart.passages.iter().filter_map(|passage| passage.author.as_deref());
        let staff = staff.filter_map(|link| link.name.as_deref()).chain(authors).unique().collect_vec();
        let latest =
            chart.facts.iter().filter_map(|fact| fact.time).chain(chart.person.death).map(|time| time.start.year());
        let distant_year = latest.fold(Offset::UTC.to_datetime(Timestamp::now()).year(), i16::max) - 90;
        Self {
            deidentifier,
            method,
            known: Known::new(&[&chart.person], &staff),
            salt: rand::random(),
            days: date_offset(&patient.secret("date offset")),
            distant_year,
            is_over_89: chart.person.birth.is_some_and(|birth| birth.start.year() <= distant_year),
            done: HashMap::new(),
        }
    }

    pub fn time(&self, time: Option<ClinicalTime>) -> Option<ClinicalTime> {
        let time = time.filter(|time| time.start.year() > self.distant_year)?;
        Some(match self.method {
            Method::SafeHarbor => ClinicalTime::new(time.start, Precision::Year, None),
            Method::Shifted => {
                // A year or a month moves as its middle does. The offset from UTC would give the season away.
                let is_vague = time.precision < Precision::Day;
                let middle = if is_vague {
                    time.start.saturating_add(time.end().duration_since(time.start) / 2)
                } else {
                    time.start
                };
                ClinicalTime::new(middle.saturating_add(self.days.days()), time.precision, None)
            }
        })
    }

    pub fn text(&mut self, text: &str) -> String {
        let Self { deidentifier, known, salt, days, .. } = self;
        let veiled = self.done.entry(text.into()).or_insert_with(|| match self.method {
            Method::SafeHarbor => deidentifier.safe_harbor(text, known, salt).as_str().into(),
            Method::Shifted => shift_dates(deidentifier.mask(text, known, salt).text.as_str(), *days),
        });
        veiled.clone()
    }

    /// A value is read after its label, as on a form.
    pub fn labelled_text(&mut self, label: &str, text: &str) -> String {
        let (lead, whole) = (self.text(&format!("{label}: ")), self.text(&format!("{label}: {text}")));
        whole.strip_prefix(&lead).unwrap_or(&whole).into()
    }

    pub fn spares(&mut self, label: &str, text: &str) -> bool {
        self.labelled_text(label, text) == text
    }
}
