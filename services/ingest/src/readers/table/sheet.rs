//! The rows of a CSV file or of a workbook's sheets, as text.

use std::io::Cursor;

use anamnesis_core::{Error, Result};
use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use csv::StringRecord;

use super::layout::{self, TITLE_ROWS};
use crate::readers::limits::{COLUMNS, DOCUMENT_BYTES, PARTS, too_large, too_many};
use crate::readers::{Options, text};

const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];

pub struct Sheet {
    /// Its number in its workbook.
    pub number: Option<usize>,
    pub separator: Option<char>,
    /// Empty rows are left out.
    pub rows: Vec<Row>,
}

pub struct Row {
    pub line: u64,
    pub cells: StringRecord,
}

impl Row {
    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).unwrap_or_default().trim()
    }

    fn is_filled(&self) -> bool {
        !self.cells.as_slice().trim().is_empty()
    }
}

/// The separator is the one under which most headings are known.
pub fn from_csv(bytes: &[u8], options: &Options) -> Result<Sheet> {
    let text = text::decode(bytes, options.encoding.as_deref())?;
    let known = |separator: &u8| {
        let top: Vec<_> =
            rows(&text, *separator).take(TITLE_ROWS).take_while(|row| row.cells.len() <= COLUMNS).collect();
        layout::headings(&top, &options.columns).map(|(_, count)| count)
    };
    let separator = SEPARATORS.into_iter().max_by_key(known).unwrap_or(b',');
    let within_limit = |row: Row| if row.cells.len() > COLUMNS { Err(too_wide(row.line)) } else { Ok(row) };
    let rows: Vec<_> = rows(&text, separator).take(PARTS + 1).map(within_limit).collect::<Result<_>>()?;
    if rows.len() > PARTS {
        return Err(too_many("rows", PARTS));
    }
    Ok(Sheet { number: None, separator: Some(separator.into()), rows })
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let row = |cells: StringRecord| {
        // A record's position lies before the blank lines, and the second half of a CRLF, that precede it.
        let (line, byte) = cells.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        let blanks = text.as_bytes()[byte..].iter().take_while(|byte| b"\r\n".contains(byte));
        Row { line: line + blanks.filter(|byte| **byte == b'\n').count() as u64, cells }
    };
    // Text in memory, read with any number of fields, gives no errors.
    reader.into_records().flatten().map(row).filter(Row::is_filled)
}

fn too_wide(line: u64) -> Error {
    too_many("columns", COLUMNS).at(format_args!("line {line}"))
}

pub fn from_workbook(bytes: &[u8]) -> Result<Vec<Sheet>> {
    text::guarded("workbook", || {
        if zip::ZipArchive::new(Cursor::new(bytes)).ok()?.decompressed_size()? > 4 * DOCUMENT_BYTES as u128 {
            return Some(Err(too_large(4 * DOCUMENT_BYTES).at("unzipped")));
        }
        let mut workbook = Xlsx::new(Cursor::new(bytes)).ok()?;
        let (mut sheets, mut room) = (Vec::new(), DOCUMENT_BYTES);
        let listed = workbook.sheets_metadata().to_vec().into_iter().enumerate();
        for (at, sheet) in listed
            .filter(|(_, sheet)| sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet)
        {
            // Cell by cell, since a range is as large as the distance between its corners.
            let (mut cells, mut rows) = (workbook.worksheet_cells_reader(&sheet.name).ok()?, Vec::<Row>::new());
            while let Some(cell) = cells.next_cell().ok()? {
                let (line, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
                let Some(text) = cell_text(cell.get_value()) else { continue };
                if column >= COLUMNS {
                    return Some(Err(too_wide(line)));
                }
                let Some(left) = room.checked_sub(text.len() + column + size_of::<Row>()) else {
                    return Some(Err(too_large(DOCUMENT_BYTES)));
                };
                room = left;
                if rows.last().is_none_or(|row| row.line != line) {
                    rows.push(Row { line, cells: StringRecord::new() });
                }
                let row = &mut rows.last_mut()?.cells;
                row.extend(std::iter::repeat_n("", column.checked_sub(row.len())?).chain([text.as_str()]));
            }
            rows.retain(Row::is_filled);
            sheets.extend((!rows.is_empty()).then_some(Sheet { number: Some(at + 1), separator: None, rows }));
        }
        Some(Ok(sheets))
    })?
}

fn cell_text(cell: &DataRef) -> Option<String> {
    Some(match cell {
        DataRef::Empty | DataRef::Error(_) => return None,
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Bool(yes) => yes.to_string(),
        DataRef::Int(number) => number.to_string(),
        // A fourth decimal keeps 1.025 from looking like a thousand and twenty-five.
        DataRef::Float(number) => match number.to_string() {
            text if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) => text + "0",
            text => text,
        },
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let (date, clock) =
                (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            match time.as_f64() {
                days if days < 1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date}T{clock}"),
            }
        }
    })
}
