//! A site's RxNorm release, as the importer leaves it for [`super::Drugs`].

use std::path::Path;

use anamnesis_core::Result;
use itertools::Itertools;

use super::table::{cell, read_import, write_import};

const NAMES: &str = "drugs-names.tsv";
const CODES: &str = "drugs-codes.tsv";

pub struct ImportedDrug {
    pub rxcui: String,
    pub name: String,
    /// An ingredient lists itself.
    pub ingredients: Vec<String>,
    /// An ingredient or a brand, which people say; a product is found by its code alone.
    pub is_name: bool,
}

/// Replaces the earlier import.
pub fn save_import(folder: &Path, mut drugs: Vec<ImportedDrug>) -> Result<()> {
    drugs.retain(|drug| !drug.ingredients.is_empty());
    drugs.sort_by(|a, b| a.rxcui.cmp(&b.rxcui));
    let (mut names, mut codes) = (String::from("name\tingredients\trxcui\n"), String::new());
    for drug in &drugs {
        let ingredients = drug.ingredients.iter().map(|name| cell(name).replace(',', " ")).join(",");
        codes += &format!("{}\t{ingredients}\n", cell(&drug.rxcui));
        if drug.is_name {
            names += &format!("{}\t{ingredients}\t{}\n", cell(&drug.name), cell(&drug.rxcui));
        }
    }
    write_import(folder, NAMES, names.as_bytes())?;
    write_import(folder, CODES, codes.as_bytes())
}

pub(super) struct Imported {
    pub names: String,
    pub codes: String,
}

impl Imported {
    pub fn read(folder: Option<&Path>) -> Result<Self> {
        Ok(Self { names: read_import(folder, NAMES)?, codes: read_import(folder, CODES)? })
    }
}
