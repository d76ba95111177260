//! Columns that change what the rest of a row means.

use std::sync::LazyLock;

use anamnesis_core::{ClinicalTime, Concept, Fact, FactKind, Label, Part, Precision, Result, Status, Value};
use anamnesis_ontology::drugs::Drugs;
use jiff::ToSpan;

use super::layout::{Column, Rows, plain};
use super::row::{Cells, status_of};
use crate::readers::draft::Draft;
use crate::readers::{look_up, measure};

/// The words of a confidentiality column that restrict nothing. Any other word does.
const OPEN: &str = "0 f false general l low m moderate n no nonconfidential none nonrestricted nonsensitive normal \
                    notconfidential notrestricted notsensitive open public regular routine standard u unrestricted usual";
const DECEASED: &[(&str, bool)] =
    &[("1 d dead deceased died expired t true y yes", true), ("0 a alive f false living n no u unknown", false)];
/// The actions that are done to a dose, and not to an order.
const DOSE_ACTIONS: &[&str] = &["administered", "given", "missed", "notadministered", "notgiven", "refused"];
const COMPARATORS: &[(&str, &str)] = &[("ge gte", ">="), ("gt", ">"), ("le lte", "<="), ("lt", "<"), ("eq", "=")];
const OLDEST_AGE: i16 = 110;

fn names_antimicrobial(cell: &str) -> bool {
    static DRUGS: LazyLock<Option<Drugs>> = LazyLock::new(|| Drugs::open(None).ok());
    let names = |drugs: &Drugs, class| drugs.lookup(class).is_some_and(|set| drugs.covers(&set, &Concept::named(cell)));
    DRUGS.as_ref().is_some_and(|drugs| names(drugs, "antibiotic") || names(drugs, "antifungal"))
}

fn is_open(word: &str) -> bool {
    OPEN.split(' ').any(|open| open == word)
}

impl Cells<'_> {
    fn heading(&self, column: &Column) -> String {
        plain(self.table.headings().cell(column.at))
    }

    pub fn label(&self, draft: &mut Draft) {
        // "Restricted" is also said of a formulary, and "sensitive" of an organism.
        let layout = &self.table.layout;
        let may_list_drugs = layout.rows == Rows::Facts(FactKind::Result)
            && layout.all("confidentiality").any(|column| self.heading(column) == "sensitive");
        let is_other = |cell: &str| plain(cell).contains("formulary") || may_list_drugs && names_antimicrobial(cell);
        let words: Vec<_> = self.all("confidentiality").filter(|cell| !is_other(cell)).map(plain).collect();
        match words.iter().find(|word| !is_open(word)).map(String::as_str) {
            Some("v" | "veryrestricted") => draft.labels.push(Label("V".into())),
            Some(_) => draft.labels.push(Label("R".into())),
            None => draft.effect.cleared.extend((!words.is_empty()).then_some(Part::Labels)),
        }
    }

    /// A list of orders may tell of their last dose, or of the hours at which they are due.
    pub fn kind(&self, of_table: FactKind) -> FactKind {
        let (status, action) = (self.get("status").and_then(status_of), self.get("action"));
        let has_order_status = matches!(status, Some(Status::Active | Status::Stopped | Status::Resolved));
        let is_dose = |word: Option<&str>| word.is_some_and(|word| DOSE_ACTIONS.contains(&plain(word).as_str()));
        match of_table {
            FactKind::DrugOrder if is_dose(action) => {
                let mut dates = self.table.layout.all("date").map(|date| self.heading(date));
                let is_orders = dates.all(|date| ["order", "prescri", "start"].iter().any(|word| date.contains(word)));
                if has_order_status && is_orders { of_table } else { FactKind::DrugGiven }
            }
            FactKind::DrugGiven if self.table.layout.has("administered") && action.is_none() => {
                // "2100" reads as a year.
                let is_dated = matches!(self.time("administered"), Ok(Some(time)) if time.precision >= Precision::Day);
                let is_schedule = self.get("date").is_none() && self.get("frequency").is_some();
                let is_order = has_order_status || is_schedule && !is_dose(self.get("status"));
                if is_order && !is_dated { FactKind::DrugOrder } else { of_table }
            }
            _ => of_table,
        }
    }

    /// A date that a database may fill with its zero for "never".
    pub fn ending(&self, field: &'static str) -> Result<Option<ClinicalTime>> {
        if self.get(field).is_some_and(|cell| cell.chars().all(|c| c == '0' || !c.is_alphanumeric())) {
            return Ok(None);
        }
        let is_zero =
            |time: &ClinicalTime| time.start.year() <= 1900 || time.start.date() == jiff::civil::date(1970, 1, 1);
        Ok(self.time(field)?.filter(|time| !is_zero(time)))
    }

    /// The time of a dose may be whole, or the hour of the row's date.
    pub fn clinical_time(&self, kind: FactKind) -> Result<Option<ClinicalTime>> {
        let own = self.time(if self.table.layout.has("date") { "date" } else { "time" })?;
        if kind != FactKind::DrugGiven {
            return Ok(own);
        }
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
        if fact.kind == FactKind::DrugGiven && self.table.layout.rows == Rows::Facts(fact.kind) {
            return Ok(());
        }
        let Some(stop) = self.ending("discontinued")? else { return Ok(()) };
        fact.end = fact.end.filter(|end| end.instant() < stop.instant()).or(Some(stop));
        let is_past = stop.instant() <= jiff::Timestamp::now().as_millisecond();
        if is_past && matches!(fact.status, Status::Active | Status::OnHold | Status::Unknown) {
            fact.status = Status::Stopped;
        }
        Ok(())
    }

    /// Whether the patient has died, and when.
    pub fn death(&self) -> Result<(bool, Option<ClinicalTime>)> {
        let death = self.ending("death")?;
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
