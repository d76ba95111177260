//! CSV and xlsx: Synthea's tables, and flat tables whose columns are known by name or given by a map.

mod dates;
mod layout;
mod modifiers;
mod numbers;
mod row;
mod sheet;

use std::fmt;

use anamnesis_core::{Error, FactKind, Precision, Reach, Result, Role, SourceId, Standing, Value, Version};
use anamnesis_ontology::measures::specimens;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::draft::{self, Draft, Ids, Patient};
use super::format::Format;
use super::limits::{DOCUMENT_BYTES, HEADING_BYTES, read_all, too_many};
use super::original::Context;
use super::{Input, Options, Read, Sink, in_batches};
use layout::{Column, Layout, Rows, plain};
use numbers::Written;
use row::Cells;
use sheet::{Row, Sheet};

pub const MEDIA_TYPE: &str = "text/csv";
const DATE_FIELDS: &[&str] = &["administered", "birth", "date", "death", "discontinued", "end", "reported", "time"];
const NUMBER_FIELDS: &[&str] = &["dose", "high", "low", "range", "value"];

/// How a table would be read.
#[derive(Debug, Serialize)]
pub struct TableDescription {
    pub sheet: Option<usize>,
    pub separator: Option<char>,
    pub heading_line: u64,
    /// The type of record that each row gives.
    pub rows: &'static str,
    /// Each heading, with its field if it is read.
    pub columns: Vec<(String, Option<&'static str>)>,
    pub day_first: Option<bool>,
    pub decimal_comma: Option<bool>,
}

struct Table<'a> {
    /// What messages call it.
    name: String,
    sheet: &'a Sheet,
    layout: Layout,
    /// The user's, and what the table settles about itself.
    options: Options,
}

pub fn read(input: Input, format: Format, sink: &mut Sink) -> Result<()> {
    let bytes = read_all(input.bytes, DOCUMENT_BYTES).map_err(|error| error.at(input.name))?;
    let sheets = sheets(&bytes, input.name, format, input.options)?;
    let (tables, others) = tables(&sheets, input.name, input.options)?;
    in_batches(tables.iter().flat_map(|table| table.reads().chain(table.unread())).chain(others), sink)
}

pub fn describe(bytes: &[u8], name: &str, format: Format, options: &Options) -> Result<Vec<TableDescription>> {
    let sheets = sheets(bytes, name, format, options)?;
    Ok(tables(&sheets, name, options)?.0.iter().map(Table::describe).collect())
}

fn sheets(bytes: &[u8], name: &str, format: Format, options: &Options) -> Result<Vec<Sheet>> {
    let sheets = if format == Format::Csv {
        sheet::from_csv(bytes, options).map(|one| vec![one])
    } else {
        sheet::from_workbook(bytes)
    };
    sheets.map_err(|error| error.at(name))
}

/// The sheets that are tables, patients first, and a word on each of the others, such as a cover sheet.
fn tables<'a>(sheets: &'a [Sheet], name: &str, options: &Options) -> Result<(Vec<Table<'a>>, Vec<Read>)> {
    let (mut tables, mut others) = (Vec::new(), Vec::new());
    for sheet in sheets {
        let name = sheet.number.map_or_else(|| name.into(), |number| format!("{name} sheet {number}"));
        match Layout::of(&sheet.rows, &options.columns) {
            Ok(layout) => {
                let mut table = Table { name, sheet, layout, options: options.clone() };
                table.settle().map_err(|error| error.at(&table.name))?;
                tables.push(table);
            }
            Err(error) => others.push((name, error)),
        }
    }
    if tables.is_empty() {
        let (name, error) = others.into_iter().next().unwrap_or((name.into(), Error::invalid("it is empty")));
        return Err(error.at(name));
    }
    tables.sort_by_key(|table| table.layout.rows != Rows::Patients);
    Ok((tables, others.into_iter().map(|(source, error)| Read::Unread { source, reason: error.message }).collect()))
}

impl Table<'_> {
    fn headings(&self) -> &Row {
        &self.sheet.rows[self.layout.at]
    }

    /// Reports repeat their headings on each page.
    fn body(&self) -> impl Iterator<Item = &Row> {
        self.sheet.rows[self.layout.at + 1..].iter().filter(|row| row.cells != self.headings().cells)
    }

    fn cells(&self, fields: &'static [&str]) -> impl Iterator<Item = (&Row, usize)> {
        let columns = self.layout.columns.iter().filter(|column| fields.contains(&column.field));
        self.body().cartesian_product(columns.map(|column| column.at))
    }

    /// Finds the order of its dates and its decimal mark from the cells that can be read only one way.
    fn settle(&mut self) -> Result<()> {
        if matches!(self.layout.rows, Rows::Skipped(_)) {
            return Ok(());
        }
        if self.headings().cells.as_slice().len() > HEADING_BYTES {
            return Err(too_many("bytes of headings", HEADING_BYTES));
        }
        if self.layout.rows != Rows::Patients && !self.layout.has("patient") && self.options.patient.is_none() {
            return Err(Error::invalid(
                "no column holds a record number; map it (--column patient=HEADING) or name the patient (--patient)",
            ));
        }
        // An "action" that no row gives as a status is something else, such as what the drug does.
        let has_actions = self.cells(&["action"]).any(|(row, at)| row::status_of(row.cell(at)).is_some());
        let is_read = |column: &Column| {
            self.layout.reads(column)
                && (column.field != "action" || has_actions || self.layout.rows == Rows::Facts(FactKind::DrugGiven))
        };
        // A date of death shows the order of a table's dates, whatever its rows are.
        let unread = self.layout.columns.iter().filter(|column| !is_read(column) && column.field != "death");
        let unread = unread.map(|column| column.at).collect_vec();
        self.layout.columns.retain(|column| !unread.contains(&column.at));
        if self.options.day_first.is_none() {
            self.options.day_first = self.date_order()?;
        }
        if self.options.decimal_comma.is_none() {
            let convention = |(row, at): (&Row, usize)| Written::of(row.cell(at))?.convention();
            let by_cells = self.cells(NUMBER_FIELDS).filter_map(convention).all_equal_value().ok();
            // A table that uses commas between its cells, and never in a number, was saved with decimal points.
            let has_comma = self.cells(NUMBER_FIELDS).any(|(row, at)| row.cell(at).contains(','));
            let by_separator = (self.sheet.separator == Some(',') && !has_comma).then_some(false);
            self.options.decimal_comma = by_cells.or(by_separator);
        }
        Ok(())
    }

    fn date_order(&self) -> Result<Option<bool>> {
        let (mut orders, mut ambiguous) = (FxHashSet::default(), None);
        for (row, at) in self.cells(DATE_FIELDS) {
            let readings = dates::read(row.cell(at));
            match (readings.day_first, readings.month_first) {
                (one, other) if one == other => {}
                (Some(_), Some(_)) => ambiguous = ambiguous.or(Some((row.line, at))),
                (day_first, _) => _ = orders.insert(day_first.is_some()),
            }
        }
        let advice = "say which (--day-first or --month-first), or write dates as 2024-03-14";
        match (orders.into_iter().at_most_one(), ambiguous) {
            (Ok(None), Some((line, at))) => Err(Error::invalid(format!(
                "line {line}, column {} ({}): the date could be day-first or month-first; {advice}",
                at + 1,
                self.headings().cell(at)
            ))),
            (Ok(order), _) => Ok(order),
            (Err(_), _) => Err(Error::invalid(format!("some dates are day-first and others month-first; {advice}"))),
        }
    }

    fn reads(&self) -> impl Iterator<Item = Read> {
        let (mut ids, mut seen) = (Ids::default(), FxHashSet::default());
        let headings = csv_line(self.headings().cells.iter());
        let distinct = self
            .body()
            .filter(move |row| seen.insert((row.cells.as_slice(), row.cells.iter().map(str::len).collect_vec())));
        distinct.map(move |row| {
            let place = || format!("{} line {}", self.name, row.line);
            let mut filled = row.cells.iter().filter(|cell| !cell.trim().is_empty());
            let is_total = filled.next().is_some_and(|first| matches!(plain(first).as_str(), "total" | "totals"));
            let is_remark = self.layout.has("patient") && (is_total || filled.next().is_none());
            match self.layout.rows {
                Rows::Skipped(kind) => Read::skipped(kind),
                _ if is_remark => Read::Unread {
                    source: place(),
                    reason: "a total, or a row with one cell, is taken as a remark".into(),
                },
                _ => {
                    let text = headings.clone() + &csv_line(row.cells.iter().take(self.width(row)));
                    let options = Options { encoding: None, ..self.options.clone() };
                    match self.draft(row, &mut ids) {
                        Ok(draft) => draft.finish(MEDIA_TYPE, text, options).into(),
                        Err(error) => {
                            let original = Some(Context { options, ..Context::default() }.original(MEDIA_TYPE, text));
                            Read::Rejected { source: place(), reason: error.message, original }
                        }
                    }
                }
            }
        })
    }

    fn field(&self, at: usize) -> Option<&'static str> {
        self.layout
            .columns
            .iter()
            .find(|column| column.at == at && self.layout.reads(column))
            .map(|column| column.field)
    }

    /// Names the columns that hold something and are not read, since one of them may change what a row means.
    fn unread(&self) -> Option<Read> {
        let is_lost = |at: &usize| self.field(*at).is_none() && self.body().any(|row| !row.cell(*at).is_empty());
        let lost = (0..self.headings().cells.len()).filter(is_lost);
        let lost = lost.map(|at| format!("{} ({})", at + 1, self.headings().cell(at))).collect_vec();
        let reason =
            format!("columns that were not read: {}; map any that matter (--column FIELD=HEADING)", lost.join(", "));
        let is_skipped = matches!(self.layout.rows, Rows::Skipped(_));
        (!lost.is_empty() && !is_skipped).then(|| Read::Unread { source: self.name.clone(), reason })
    }

    /// Cells beyond the headings are a workbook's margin notes, and a CSV file's fault.
    fn width(&self, row: &Row) -> usize {
        if self.sheet.separator.is_some() { row.cells.len() } else { self.headings().cells.len() }
    }

    fn draft(&self, row: &Row, ids: &mut Ids) -> Result<Draft> {
        // A separator that was not quoted, as in 4,7, shifts every later cell; a quote left open swallows rows.
        if (self.headings().cells.len()..self.width(row)).any(|at| !row.cell(at).is_empty()) {
            return Err(Error::invalid("more cells than headings; put quotes around cells that hold the separator"));
        }
        let is_broken = |at: usize| row.cell(at).contains('\n');
        if self
            .layout
            .columns
            .iter()
            .any(|column| matches!(column.field, "patient" | "date" | "unit") && is_broken(column.at))
        {
            return Err(Error::invalid("a cell runs over several lines; is a quote left open?"));
        }
        let cells = Cells { table: self, row };
        let mut draft = match self.layout.rows {
            Rows::Facts(kind) => self.fact(&cells, cells.kind(kind), ids),
            _ => self.patient(&cells),
        }?;
        cells.label(&mut draft);
        Ok(draft)
    }

    fn patient(&self, cells: &Cells) -> Result<Draft> {
        let person = cells.person()?;
        let patient =
            Patient::known_by(&person.identifiers).ok_or_else(|| Error::invalid("the record number is missing"))?;
        let id = self.layout.is_synthea.then(|| SourceId::new("Patient", &person.identifiers[0].value));
        let draft = patient.draft(person, Version::default());
        Ok(Draft { source: id.unwrap_or(patient.source), ..draft })
    }

    fn fact(&self, cells: &Cells, kind: FactKind, ids: &mut Ids) -> Result<Draft> {
        let (patient, (mut fact, standing)) = (cells.patient()?, cells.fact(kind)?);
        let order = cells.get("order").unwrap_or_default();
        let is_pinned = !order.is_empty() || fact.time.is_some_and(|time| time.precision > Precision::Day);
        // Blood and urine that were taken together give two results of one name.
        let specimen = fact.links(Role::Specimen).find_map(|link| specimens::named(link.name.as_deref()?));
        let specimen = specimen.filter(|specimen| *specimen != specimens::BLOOD).unwrap_or_default();
        let test = plain(draft::key_of(&fact.concept)) + specimen;
        let key = |value: Option<&Value>| serde_json::to_string(&(&patient, order, &test, fact.time, value));
        let (bare, valued) = (key(None).map_err(Error::internal)?, key(fact.value.as_ref()).map_err(Error::internal)?);
        // Two results of one day are two results, unless a time, an order number or a status shows a correction.
        let by_value = !is_pinned && fact.value.is_some() && matches!(standing, Standing::Final | Standing::Withdrawn);
        let (name, what) = (draft::type_of(kind), if by_value { &valued } else { &bare });
        let source = match cells.get("id").filter(|_| self.layout.is_synthea) {
            Some(id) => SourceId::new(name, id),
            None if standing == Standing::Final => ids.next(name, &[what]),
            // A correction or a withdrawal is a version of the row that it repeats, also within one file.
            None => draft::source_id(name, &[what]),
        };
        let of_anyone = serde_json::to_string(&(order, &test, fact.time, fact.value.as_ref().filter(|_| by_value)));
        let of_anyone = of_anyone.map_err(Error::internal)?;
        // After its id is made: a row is the same row whether or not this column is read.
        cells.add_comparator(&mut fact)?;
        let day = serde_json::to_string(&(&test, fact.time)).map_err(Error::internal)?;
        let content = draft::clinical(&patient, Some(fact), None);
        let mut draft = Draft::new(source, Version { standing, ..Version::default() }, content);
        draft.claimed = cells.claimed();
        if !self.layout.is_synthea {
            draft.known_by(&[&of_anyone]);
        }
        if kind == FactKind::Result && !is_pinned && cells.get("status").is_some() {
            let [preliminary, finished, with_value] = [("preliminary", &bare), ("final", &bare), ("value", &valued)]
                .map(|(state, key)| draft::alias(name, &[state, key]));
            let [any_preliminary, any_finished] =
                ["preliminary", "final"].map(|state| draft::alias(name, &[state, &day]));
            match standing {
                Standing::Preliminary => {
                    draft.aliases.extend([preliminary, with_value]);
                    draft.effect.names.push(any_preliminary);
                }
                Standing::Final if by_value => {
                    // A correction is taken for one of the day's first result in a file.
                    if !Ids::is_repeat(&ids.next("Day", &[&bare])) {
                        draft.aliases.push(finished);
                        draft.effect.names.push(any_finished);
                    }
                    draft.replace([preliminary]);
                    draft.reach(Reach::Replaces, [any_preliminary]);
                }
                Standing::Withdrawn if by_value => draft.replace([with_value]),
                _ => {
                    draft.aliases.push(with_value);
                    draft.replace([finished]);
                    draft.reach(Reach::Replaces, [any_finished]);
                }
            }
        }
        Ok(draft)
    }

    fn describe(&self) -> TableDescription {
        TableDescription {
            sheet: self.sheet.number,
            separator: self.sheet.separator,
            heading_line: self.headings().line,
            rows: match self.layout.rows {
                Rows::Patients => "Patient",
                Rows::Facts(kind) => draft::type_of(kind),
                Rows::Skipped(kind) => kind,
            },
            columns: self
                .headings()
                .cells
                .iter()
                .enumerate()
                .map(|(at, heading)| (heading.trim().into(), self.field(at)))
                .collect(),
            day_first: self.options.day_first,
            decimal_comma: self.options.decimal_comma,
        }
    }
}

fn csv_line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    cells.map(|cell| format!("\"{}\"", cell.trim().replace('"', "\"\""))).join(",") + "\n"
}

impl fmt::Display for TableDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sheet = self.sheet.map(|number| format!("sheet {number}, ")).unwrap_or_default();
        write!(f, "  {sheet}headings on line {}, rows of {}", self.heading_line, self.rows)?;
        let conventions = [
            self.separator.map(|separator| format!("separator {separator:?}")),
            self.day_first.map(|is| if is { "day first" } else { "month first" }.into()),
            self.decimal_comma.map(|is| if is { "decimal comma" } else { "decimal point" }.into()),
        ];
        conventions.iter().flatten().try_for_each(|convention| write!(f, ", {convention}"))?;
        self.columns
            .iter()
            .try_for_each(|(heading, field)| write!(f, "\n    {heading} -> {}", field.unwrap_or("(not read)")))
    }
}
