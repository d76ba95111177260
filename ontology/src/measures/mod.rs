//! Lab tests, vital signs and scores, and their units.

mod catalog;
pub mod specimens;
#[cfg(test)]
mod tests;
mod units;

use std::ops;
use std::path::Path;
use std::sync::LazyLock;

use anamnesis_core::{Coding, Concept, Found, Quantity, Range, Result, system};
use itertools::Itertools;

use crate::drugs::table;
use catalog::Catalog;

const IMPORTED: &str = "loinc-names.tsv";

static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::load);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Lab,
    Vital,
    Score,
    /// Tests that are ordered together.
    Panel,
    /// A name that may mean any of several tests: "troponin".
    Family,
}

#[derive(Debug, PartialEq)]
pub struct Measure {
    name: &'static str,
    kind: Kind,
    codes: &'static str,
    unit: &'static str,
    low: Option<f64>,
    high: Option<f64>,
    molar_mass: Option<f64>,
    charge: Option<f64>,
    parts: Vec<usize>,
}

impl Eq for Measure {}

impl Measure {
    /// Looking it up gives this measure again.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The unit in which it is usually reported in the United States.
    pub fn unit(&self) -> Option<&'static str> {
        Some(self.unit).filter(|unit| !unit.is_empty())
    }

    /// A typical range for adults. A result's own range is better.
    pub fn normal(&self) -> Option<Range> {
        let bound = |number: Option<f64>| number.map(|number| Quantity::new(number, self.unit));
        self.low.or(self.high).map(|_| Range { low: bound(self.low), high: bound(self.high) })
    }

    /// Its most used LOINC code.
    pub fn loinc(&self) -> Option<&'static str> {
        table::list(self.codes).next()
    }

    pub fn concept(&self) -> Concept {
        let coding = |code| Coding { found: Found::Matched, ..Coding::sent(system::LOINC, code, None) };
        Concept { label: self.name.into(), codings: self.loinc().map(coding).into_iter().collect() }
    }
}

/// A measure named in prose.
#[derive(Debug, Clone)]
pub struct Mention {
    /// In bytes.
    pub range: ops::Range<usize>,
    pub measure: &'static Measure,
}

pub struct Measures {
    /// A site's LOINC release: codes with their long names, sorted.
    imported: String,
}

/// Keeps a LOINC release's codes and long common names, in place of the earlier import.
pub fn save_import(folder: &Path, mut names: Vec<(String, String)>) -> Result<()> {
    names.sort();
    let lines = names.iter().map(|(code, name)| format!("{}\t{}\n", table::cell(code), table::cell(name))).join("");
    table::write_import(folder, IMPORTED, lines.as_bytes())
}

impl Measures {
    pub fn open(imports: Option<&Path>) -> Result<Self> {
        Ok(Self { imported: table::read_import(imports, IMPORTED)? })
    }

    /// The measure that the whole phrase names, with its words in any order.
    pub fn lookup(&self, phrase: &str) -> Option<&'static Measure> {
        CATALOG.named(phrase)
    }

    /// What a result measures. A LOINC code, a specimen or a long name decides before the label, which may leave out the specimen.
    pub fn identify(&self, test: &Concept) -> Option<&'static Measure> {
        let loinc = || test.codings.iter().filter(|coding| coding.system == system::LOINC);
        if let Some(measure) = loinc().find_map(|coding| CATALOG.coded(&coding.code)) {
            return Some(measure);
        }
        if let Some(specimen) = specimens::of(test) {
            return specimens::measured_in(test, specimen);
        }
        let long_name = loinc().find_map(|coding| {
            let sent = coding.display.as_deref().filter(|name| name.contains('['));
            table::bisect(&self.imported, &coding.code).or(sent)
        });
        match long_name {
            Some(name) => CATALOG.labelled(name),
            None => CATALOG.by_names(test),
        }
    }

    /// The members of a panel or family, and the components of blood pressure.
    pub fn parts(&self, measure: &Measure) -> Vec<&'static Measure> {
        measure.parts.iter().map(|part| &CATALOG.measures[*part]).collect()
    }

    /// Whether a result is of this measure, or of one of its parts.
    pub fn covers(&self, measure: &Measure, test: &Concept) -> bool {
        self.identify(test).is_some_and(|found| found == measure || self.parts(measure).contains(&found))
    }

    /// A short or everyday name ("K", "lead") counts only before a number.
    pub fn mentions(&self, text: &str) -> Vec<Mention> {
        CATALOG.mentions(text)
    }

    /// The quantity's number in another unit. Mass and amount convert only for a measure whose molar mass is known,
    /// and a number with no unit only where its size leaves no doubt of the unit.
    pub fn convert(&self, quantity: &Quantity, to_unit: &str, measure: Option<&Measure>) -> Option<f64> {
        let mut units = quantity.ucum.as_deref().into_iter().chain([self.unit_of(quantity, measure)]);
        units.find_map(|unit| units::convert(quantity.number, unit, to_unit, measure))
    }

    /// Its own unit, or for a bare number the one that its size makes plain.
    pub fn unit_of<'a>(&self, quantity: &'a Quantity, measure: Option<&Measure>) -> &'a str {
        let bare = measure.filter(|_| quantity.unit.is_empty());
        bare.and_then(|measure| units::of_bare_number(quantity.number, measure)).unwrap_or(&quantity.unit)
    }

    pub fn is_unit(&self, text: &str) -> bool {
        units::is_unit(text)
    }

    /// Whether a word is part of any name known here.
    pub fn is_word(&self, word: &str) -> bool {
        CATALOG.has_word(word)
    }
}
