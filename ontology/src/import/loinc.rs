//! LOINC's table, and the extracts that Regenstrief publishes beside it, in CSV.

use std::collections::BTreeMap;

use anamnesis_core::{Error, Result, system};

use super::source::Source;
use crate::terms::release::Release;

/// Each column by its headings, with all but letters left out.
const CODE: &[&str] = &["loincnum", "loinc"];
const LONG_NAME: &[&str] = &["longcommonname"];
const COLUMNS: [&[&str]; 3] = [CODE, LONG_NAME, &["status"]];

fn position<'a>(headings: impl IntoIterator<Item = &'a str>, column: &[&str]) -> Option<usize> {
    let letters = |heading: &str| heading.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    headings.into_iter().position(|heading| column.contains(&letters(heading).as_str()))
}

pub fn recognises(header: &str) -> bool {
    [CODE, LONG_NAME].iter().all(|column| position(header.split(','), column).is_some())
}

#[derive(Default)]
pub struct Loinc(BTreeMap<String, [String; 2]>);

impl Loinc {
    pub fn read(&mut self, source: &Source) -> Result<()> {
        let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(source.reader()?);
        let headings = reader.headers().map_err(Error::invalid)?.clone();
        let columns = COLUMNS.map(|column| position(&headings, column));
        for record in reader.records() {
            let record = record.map_err(Error::invalid)?;
            if record.iter().all(str::is_empty) {
                continue;
            }
            let [code, cells @ ..] = columns.map(|at| at.map_or("", |at| &record[at]).to_owned());
            if !code.split_once('-').is_some_and(|(number, check)| number.parse::<u32>().is_ok() && check.len() == 1) {
                let line = record.position().map_or(0, csv::Position::line);
                return Err(Error::invalid(format!("line {line}: the code is not a LOINC number, such as 2160-0")));
            }
            // Only the main table has a status. Its rows stand over those of extracts and translations.
            if !cells[1].is_empty() || !self.0.contains_key(&code) {
                self.0.insert(code, cells);
            }
        }
        Ok(())
    }

    /// Each code with its long name.
    pub fn finish(self, release: &mut Release) -> Vec<(String, String)> {
        let define = |(code, [name, status]): (String, [String; 2])| {
            let term = release.term(system::LOINC, &code);
            (term.title, term.retired) = (name.clone(), status == "DEPRECATED");
            (code, name)
        };
        self.0.into_iter().map(define).collect()
    }
}
