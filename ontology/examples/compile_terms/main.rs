//! Compiles `data/terms/starter.pack.zst` from the publishers' files and the tables beside it.
//!
//! `cargo run --release -p anamnesis-ontology --example compile_terms -- TABULAR_XML GPS_JSON HP_OBO SCOWL_FOLDER`

mod hpo;
mod listed;

use std::path::{Path, PathBuf};

use anamnesis_core::{Error, Result, system};
use anamnesis_ontology::import;
use anamnesis_ontology::terms::release::{Class, Release};
use anamnesis_ontology::terms::{starter, words};

/// SCOWL's levels up to a small dictionary's.
const EVERYDAY_LISTS: [&str; 6] = [
    "american-words.10",
    "american-words.20",
    "american-words.35",
    "english-words.10",
    "english-words.20",
    "english-words.35",
];

fn main() -> Result<()> {
    let Ok([tabular, gps, hpo, scowl]) =
        <[PathBuf; 4]>::try_from(std::env::args_os().skip(1).map(Into::into).collect::<Vec<_>>())
    else {
        return Err(Error::invalid("expected four paths: TABULAR_XML GPS_JSON HP_OBO SCOWL_FOLDER"));
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/terms");
    let mut release = import::read(&[tabular, gps])?.release;
    release.terms.retain(|key, term| key.system != system::SNOMED || term.class != Class::Other);
    add_english(&scowl, &mut release)?;
    listed::add(&folder, &mut release)?;
    hpo::add(&read(&hpo)?, &mut release);
    let pack = starter::compile_starter(&release)?;
    println!("{} codes, {} bytes", release.terms.len(), pack.len());
    Ok(std::fs::write(folder.join("starter.pack.zst"), pack)?)
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).map_err(|error| Error::invalid(error).at(path.display()))
}

fn add_english(scowl: &Path, release: &mut Release) -> Result<()> {
    for list in EVERYDAY_LISTS {
        release
            .english
            .extend(read(&scowl.join(list))?.lines().map(words::spelling).filter(|word| !word.contains(' ')));
    }
    release.english.remove("");
    Ok(())
}
