//! Columns that change what the rest of a row means.

use anamnesis_core::{ClinicalTime, Fact, FactKind, Label, Part, Result, Status, Value};
use jiff::ToSpan;

use super::layout::plain;
use super::row::Cells;
use crate::readers::draft::Draft;
use crate::readers::{look_up, measure};

/// The words of a confidentiality column that restrict nothing. Any other word does.
const OPEN: &[&str] = &[
    "0",
    "f",
    "false",
    "l",
    "low",
    "m",
    "moderate",
    "n",
    "no",
    "none",
    "normal",
    "notrestricted",
    "public",
    "standard",
    "u",
    "unrestricted",
];
const DECEASED: &[(&str, bool)] =
    &[("1 d dead deceased died expired t true y yes", true), ("0 a alive f false living n no u unknown", false)];
/// The actions that are done to a dose, and not to an order.
const DOSE_ACTIONS: &[&str] = &["administered", "given", "missed", "notadministered", "notgiven", "refused"];
const COMPARATORS: &[(&str, &str)] = &[("ge gte", ">="), ("gt", ">"), ("le lte", "<="), ("lt", "<"), ("eq", "=")];
const OLDEST_AGE: i16 = 110;

impl Cells<'_> {
    pub fn label(&self, draft: &mut Draft) {
        let words: Vec<_> = self.all("confidentiality").map(plain).collect();
        match words.iter().find(|word| !OPEN.contains(&word.as_str())).map(String::as_str) {
            Some("v" | "veryrestricted") => draft.labels.push(Label("V".into())),
            Some(_) => draft.labels.push(Label("R".into())),
            None => draft.effect.cleared.extend((!words.is_empty()).then_some(Part::Labels)),
        }
    }

    pub fn kind(&self, of_table: FactKind) -> FactKind {
        let is_dose = self.get("action").is_some_and(|action| DOSE_ACTIONS.contains(&plain(action).as_str()));
        if of_table == FactKind::DrugOrder && is_dose { FactKind::DrugGiven } else { of_table }
    }

    /// The time of a dose may be whole, or the hour of the row's date.
    pub fn clinical_time(&self) -> Result<Option<ClinicalTime>> {
        let own = self.time(if self.table.layout.has("date") { "date" } else { "time" })?;
        match (self.time("administered"), own.zip(self.get("administered"))) {
            (Err(fault), Some((day, clock))) => {
                super::dates::read(&format!("{} {clock}", day.day())).month_first.map(Some).ok_or(fault)
            }
            (given, _) => Ok(given?.or(own)),
        }
    }

    pub fn add_comparator(&self, fact: &mut Fact) -> Result<()> {
        let Some(sign) = self.get("comparator") else { return Ok(()) };
        let sign = look_up(COMPARATORS, sign).unwrap_or(sign);
        match (&mut fact.value, measure::quantity(&format!("{sign}0"), "")) {
            (Some(Value::Quantity(value)), Some(signed)) => value.comparator = signed.comparator.or(value.comparator),
            (Some(Value::Text(text)), Some(signed)) if signed.comparator.is_some() => text.insert_str(0, sign),
            // The column may as well name who ran the test.
            (_, None) if !sign.contains(char::is_alphanumeric) => {
                return Err(self.fault("comparator", "not one of <, <=, =, >= and >"));
            }
            _ => {}
        }
        Ok(())
    }

    /// An order that has been discontinued is stopped, whatever its status still says.
    pub fn discontinue(&self, fact: &mut Fact) -> Result<()> {
        let Some(stop) = self.time("discontinued")? else { return Ok(()) };
        fact.end = fact.end.filter(|end| end.instant() < stop.instant()).or(Some(stop));
        let is_past = stop.instant() <= jiff::Timestamp::now().as_millisecond();
        if is_past && matches!(fact.status, Status::Active | Status::OnHold | Status::Unknown) {
            fact.status = Status::Stopped;
        }
        Ok(())
    }

    /// Whether the patient has died, and when.
    pub fn death(&self) -> Result<(bool, Option<ClinicalTime>)> {
        let death = self.time("death")?;
        match self.get("deceased").map(|word| look_up(DECEASED, &plain(word))) {
            Some(None) => {
                let day = self.time("deceased").map_err(|_| self.fault("deceased", "not yes, no or a date"))?;
                Ok((true, death.or(day)))
            }
            stated => Ok((death.is_some() || stated == Some(Some(true)), death)),
        }
    }

    /// A year of two digits must fit just one lifetime.
    pub fn birth(&self, death: Option<ClinicalTime>) -> Result<Option<ClinicalTime>> {
        let Some(birth) = self.time("birth")?.map(|time| time.day()) else { return Ok(None) };
        let cell = self.get("birth").unwrap_or_default();
        if cell.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 4) {
            return Ok(Some(birth));
        }
        let until = death.unwrap_or(jiff::Timestamp::now().into()).start;
        let starts = [birth.start, birth.start.saturating_sub(100.years())];
        match starts.map(|start| (start <= until && until.year() - start.year() <= OLDEST_AGE).then_some(start)) {
            [Some(start), None] | [None, Some(start)] => Ok(Some(ClinicalTime { start, ..birth })),
            _ => Err(self.fault("birth", "the year could be in either century; write it with four digits")),
        }
    }
}
