//! CSV that a spreadsheet opens as text.

use std::io::Write;

use anamnesis_core::Result;

/// Users choose their names and words, and a spreadsheet must not run one as a formula.
fn as_text(cell: String) -> String {
    let cell = cell.replace(char::is_control, " ");
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && !cell.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{cell}") } else { cell }
}

pub fn write_row<const N: usize>(out: &mut dyn Write, cells: [String; N]) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(512).from_writer(Vec::new());
    writer.write_record(cells.map(as_text)).map_err(std::io::Error::from)?;
    Ok(out.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)?)
}
