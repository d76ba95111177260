//! The project's own tables of names, pairs and retired codes.

use std::path::Path;

use anamnesis_core::{Error, Result, system};
use anamnesis_ontology::terms::release::{Class, Key, Rank, Release};
use anamnesis_ontology::terms::tables::{items, rows};

use crate::read;

pub fn add(folder: &Path, release: &mut Release) -> Result<()> {
    for [code, name, icd, names] in rows(&read(&folder.join("snomed.tsv"))?) {
        let target = (!icd.is_empty()).then(|| known_icd(icd, release)).transpose()?;
        let term = release.term(system::SNOMED, code);
        let (title, class) = Class::split_tag(name);
        if term.title.is_empty() {
            term.title = title.into();
            term.class = class.ok_or_else(|| Error::invalid(format!("snomed.tsv: {code} has no semantic tag")))?;
        } else if term.title != title {
            return Err(Error::invalid(format!("snomed.tsv: {code} is \"{}\", not \"{title}\"", term.title)));
        }
        term.maps.extend(target);
        term.names.extend(items(names).map(|name| (Rank::Listed, name.into())));
    }
    for [code, names] in rows(&read(&folder.join("icd10cm.tsv"))?) {
        known_icd(code, release)?;
        release.term(system::ICD10CM, code).names.extend(items(names).map(|name| (Rank::Listed, name.into())));
    }
    for [old, new] in rows(&read(&folder.join("icd9cm.tsv"))?) {
        let target = known_icd(new, release)?;
        release.map(Key::new(system::ICD9CM, old), target);
    }
    for [code, successor] in rows(&read(&folder.join("retired.tsv"))?) {
        let successor = known_icd(successor, release)?;
        known_icd(code, release)?;
        let term = release.term(system::ICD10CM, code);
        term.retired = true;
        term.maps.push(successor);
    }
    Ok(())
}

fn known_icd(code: &str, release: &Release) -> Result<Key> {
    let key = Key::new(system::ICD10CM, code);
    release.terms.contains_key(&key).then_some(key).ok_or_else(|| Error::invalid(format!("{code} is not in ICD-10-CM")))
}
