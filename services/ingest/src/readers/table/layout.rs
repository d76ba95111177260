//! Which row holds a table's headings, which field each column is, and what the rows are.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anamnesis_core::{Error, FactKind, Result, system};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sheet::Row;

/// Each field, and the headings that people give it.
const HEADINGS: &str = include_str!("headings.tsv");

static FIELDS: LazyLock<FxHashMap<String, &str>> = LazyLock::new(|| {
    let rows = HEADINGS.lines().filter_map(|line| line.split_once('\t'));
    rows.flat_map(|(field, headings)| headings.split(", ").map(move |heading| (plain(heading), field))).collect()
});

/// The fields that several columns may hold at once.
const REPEATABLE: &[&str] = &[
    "action",
    "address",
    "administered",
    "code",
    "comment",
    "comparator",
    "confidentiality",
    "deceased",
    "discontinued",
    "other_id",
    "panel",
    "phone",
    "reaction",
    "refills",
    "severity",
    "specimen",
    "state",
    "supply",
];

/// The headings of a date that make a table of drugs one of doses given.
const DOSE_DATES: &[&str] = &["administered", "administrationdate", "dategiven"];

const NO_KIND: &str = "no heading says what the rows are; map one to test, drug, problem, allergen, procedure or \
                       vaccine (--column drug=HEADING)";

/// How far down the headings are looked for.
pub const TITLE_ROWS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    Patients,
    Facts(FactKind),
    /// A table that is known and not read, by name.
    Skipped(&'static str),
}

/// Synthea's tables, by headings that tell each from those below it, with the system of its codes.
const SYNTHEA: &[(&str, Rows, &str)] = &[
    ("id birthdate healthcareexpenses", Rows::Patients, ""),
    ("patientid appointmentid", Rows::Skipped("claims"), ""),
    ("patient memberid payer", Rows::Skipped("payer transitions"), ""),
    ("id name amountcovered", Rows::Skipped("payers"), ""),
    ("id name revenue", Rows::Skipped("organizations"), ""),
    ("id name speciality", Rows::Skipped("providers"), ""),
    ("patient seriesuid", Rows::Skipped("imaging studies"), ""),
    ("patient encounter code description quantity", Rows::Skipped("supplies"), ""),
    ("patient encounterclass code description", Rows::Facts(FactKind::Encounter), system::SNOMED),
    ("patient encounter code description reaction1", Rows::Facts(FactKind::Allergy), system::SNOMED),
    ("patient encounter code description udi", Rows::Facts(FactKind::Device), system::SNOMED),
    ("patient encounter code description dispenses", Rows::Facts(FactKind::DrugOrder), system::RXNORM),
    ("patient encounter code description value units type", Rows::Facts(FactKind::Result), system::LOINC),
    ("patient encounter code description basecost reasoncode", Rows::Facts(FactKind::Procedure), system::SNOMED),
    ("patient encounter code description basecost", Rows::Facts(FactKind::Vaccine), system::CVX),
    ("patient encounter code description id reasoncode", Rows::Facts(FactKind::CarePlan), system::SNOMED),
    ("patient encounter code description start stop", Rows::Facts(FactKind::Problem), system::SNOMED),
];

/// The field that makes a flat table one of a kind, and the field that names each row's fact. The first to fit decides.
const KINDS: &[(&str, FactKind, &str)] = &[
    ("allergen", FactKind::Allergy, "allergen"),
    ("vaccine", FactKind::Vaccine, "vaccine"),
    ("drug", FactKind::DrugOrder, "drug"),
    ("test", FactKind::Result, "test"),
    ("procedure", FactKind::Procedure, "procedure"),
    ("value", FactKind::Result, "test"),
    ("problem", FactKind::Problem, "problem"),
    ("dose", FactKind::DrugOrder, "drug"),
];

/// A word in the heading of a code, and what it tells.
const CODE_HEADINGS: &[(&str, &str, FactKind)] = &[
    ("cpt", "CPT", FactKind::Procedure),
    ("cvx", system::CVX, FactKind::Vaccine),
    ("icd10", system::ICD10CM, FactKind::Problem),
    ("icd9", system::ICD9CM, FactKind::Problem),
    ("loinc", system::LOINC, FactKind::Result),
    ("ndc", system::NDC, FactKind::DrugOrder),
    ("rx", system::RXNORM, FactKind::DrugOrder),
    ("snomed", system::SNOMED, FactKind::Problem),
];

pub struct Column {
    pub at: usize,
    pub field: &'static str,
    /// For a code, the system that its heading or its table implies.
    pub system: &'static str,
}

pub struct Layout {
    /// The headings' place among the rows.
    pub at: usize,
    pub columns: Vec<Column>,
    pub rows: Rows,
    /// The field that names a row's fact.
    pub concept: &'static str,
    pub is_synthea: bool,
}

/// A heading without its capitals, spaces and punctuation.
pub fn plain(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn field_names() -> impl Iterator<Item = &'static str> {
    HEADINGS.lines().filter_map(|line| line.split('\t').next())
}

/// A user's map outranks the names that are known.
fn columns(row: &Row, map: &BTreeMap<String, String>) -> Vec<Column> {
    let column = |(at, heading): (usize, &str)| {
        let name = plain(heading);
        let mapped = map.iter().find(|(_, mapped)| plain(mapped) == name);
        let mapped = mapped.and_then(|(field, _)| field_names().find(|known| known == field));
        let field = mapped.or_else(|| FIELDS.get(&name).copied().filter(|field| !map.contains_key(*field)))?;
        let system = CODE_HEADINGS.iter().find(|(word, ..)| name.contains(word)).map_or("", |(_, system, _)| system);
        Some(Column { at, field, system })
    };
    row.cells.iter().enumerate().filter_map(column).collect()
}

/// The row near the top that has most known headings, and how many.
pub fn headings(rows: &[Row], map: &BTreeMap<String, String>) -> Option<(usize, usize)> {
    let known = |row| columns(row, map).iter().map(|column| column.field).unique().count();
    rows.iter().take(TITLE_ROWS).map(known).enumerate().rev().max_by_key(|(_, count)| *count)
}

impl Layout {
    pub fn of(rows: &[Row], map: &BTreeMap<String, String>) -> Result<Self> {
        if map.keys().any(|field| field_names().all(|known| known != field)) {
            return Err(Error::invalid(format!(
                "the column map names an unknown field; use {}",
                field_names().join(", ")
            )));
        }
        let unknown =
            "no row of known headings, such as MRN, Date, Test, Result, Unit; map them (--column value=HEADING)";
        let (at, known) = headings(rows, map).ok_or_else(|| Error::invalid(unknown))?;
        let names = rows[at].cells.iter().map(plain).collect_vec();
        let place = |error: String| Error::invalid(error).at(format_args!("line {}", rows[at].line));
        if let Some((field, _)) = map.iter().find(|(_, heading)| !names.contains(&plain(heading))) {
            return Err(place(format!("no column has the heading that the map gives for {field}")));
        }
        let mut layout = Self {
            at,
            columns: columns(&rows[at], map),
            rows: Rows::Patients,
            concept: "description",
            is_synthea: false,
        };

        let is_present = |heading: &str| names.iter().any(|name| name == heading);
        let names_a_kind = KINDS.iter().any(|(field, _, concept)| field == concept && layout.has(field));
        let synthea = SYNTHEA.iter().find(|(headings, ..)| !names_a_kind && headings.split(' ').all(is_present));
        if let Some((_, rows, system)) = synthea {
            layout.columns.iter_mut().for_each(|column| column.system = system);
            return Ok(Self { rows: *rows, is_synthea: true, ..layout });
        }
        if known < 2 {
            return Err(Error::invalid(unknown));
        }
        layout.prefer_number_to_name(&names);
        // Beside an admission, "DC" is the discharge.
        if !map.contains_key("discontinued")
            && names.iter().any(|name| name.contains("admit") || name.contains("admission"))
        {
            layout.columns.retain(|column| names[column.at] != "dcdate");
        }
        let single = layout.columns.iter().filter(|column| !REPEATABLE.contains(&column.field));
        if let Some(twin) = single.duplicates_by(|column| column.field).next() {
            let (field, number) = (twin.field, twin.at + 1);
            return Err(place(format!(
                "column {number} and an earlier one could both be the {field}; choose (--column {field}=HEADING)"
            )));
        }
        let missing = |field| place(format!("no column holds the {field}; map it (--column {field}=HEADING)"));
        let by_field = KINDS.iter().find(|(field, ..)| layout.has(field)).map(|(_, kind, concept)| (*kind, *concept));
        let by_code = CODE_HEADINGS.iter().find(|(_, system, _)| layout.all("code").any(|code| code.system == *system));
        match by_field.or(by_code.map(|(.., kind)| (*kind, "description"))) {
            Some((FactKind::Result, _)) if !layout.has("value") => Err(missing("value")),
            Some((_, concept)) if ![concept, "description", "code"].iter().any(|field| layout.has(field)) => {
                Err(missing(concept))
            }
            Some((FactKind::DrugOrder, concept)) if layout.lists_doses(&names) => {
                Ok(Self { rows: Rows::Facts(FactKind::DrugGiven), concept, ..layout })
            }
            Some((kind, concept)) => Ok(Self { rows: Rows::Facts(kind), concept, ..layout }),
            None if layout.has("birth") && !layout.has("description") && !layout.has("code") => Ok(layout),
            None => Err(place(NO_KIND.into())),
        }
    }

    /// A list of orders may have a column for the last dose, beside its own date.
    fn lists_doses(&self, names: &[String]) -> bool {
        let dates = || self.all("date").map(|column| names[column.at].as_str());
        let is_timed_by_dose = self.has("administered") && dates().all(|name| name == "date");
        is_timed_by_dose || dates().any(|name| DOSE_DATES.contains(&name))
    }

    /// Whether the rows make use of the column.
    pub fn reads(&self, column: &Column) -> bool {
        use FactKind::{DrugGiven, DrugOrder, Vaccine};
        match (column.field, self.rows) {
            ("death" | "deceased", rows) => rows == Rows::Patients,
            ("comparator", rows) => rows == Rows::Facts(FactKind::Result),
            ("discontinued", rows) => matches!(rows, Rows::Facts(DrugOrder | DrugGiven)),
            ("administered", rows) => rows == Rows::Facts(DrugGiven),
            ("action", rows) => matches!(rows, Rows::Facts(DrugOrder | DrugGiven | Vaccine)),
            _ => true,
        }
    }

    /// Beside a record number, "Patient" is the name.
    fn prefer_number_to_name(&mut self, names: &[String]) {
        if self.all("patient").count() > 1 {
            self.columns.retain(|column| names[column.at] != "patient");
        }
    }

    pub fn all(&self, field: &str) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(move |column| column.field == field)
    }

    pub fn has(&self, field: &str) -> bool {
        self.all(field).next().is_some()
    }
}
