//! RxNorm in Rich Release Format: RXNCONSO for the names, RXNREL for each drug's ingredients.

use std::collections::{BTreeMap, BTreeSet};

use anamnesis_core::{Error, Result, system};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::source::{Source, fields, number};
use crate::drugs::ImportedDrug;
use crate::terms::release::Release;

const NAME_FIELDS: usize = 18;
const RELATION_FIELDS: usize = 16;
/// Term types that are further names of a concept.
const SYNONYMS: [&str; 4] = ["ET", "PSN", "SY", "TMSY"];
/// Term types that people say: brands and ingredients.
const SPOKEN: [&str; 4] = ["BN", "IN", "MIN", "PIN"];
/// The relations that lead from a product towards its ingredients.
const MADE_OF: [&str; 6] = ["consists_of", "contains", "form_of", "has_ingredient", "has_part", "tradename_of"];

pub fn recognises(line: &str) -> bool {
    let cells = line.split('|').collect_vec();
    match cells.len() - 1 {
        NAME_FIELDS => cells[0].parse::<u64>().is_ok() && cells[1] == "ENG",
        RELATION_FIELDS => matches!(cells[2], "CUI" | "AUI" | "SCUI" | "SDUI"),
        _ => false,
    }
}

struct Drug {
    term_type: String,
    name: String,
    obsolete: bool,
}

#[derive(Default)]
pub struct RxNorm {
    drugs: BTreeMap<u64, Drug>,
    parts: FxHashMap<u64, Vec<u64>>,
}

impl RxNorm {
    pub fn read(&mut self, source: &Source) -> Result<()> {
        let mut has_names = None;
        source.each_line(|line| {
            if *has_names.get_or_insert_with(|| line.matches('|').count() == NAME_FIELDS) {
                let [id, .., vocabulary, term_type, _, name, _, suppress, _] = fields::<NAME_FIELDS>(line, '|')?;
                if vocabulary == "RXNORM" && !SYNONYMS.contains(&term_type) {
                    let drug = Drug { term_type: term_type.into(), name: name.into(), obsolete: suppress == "O" };
                    self.drugs.insert(number(id, "RXCUI")?, drug);
                }
            } else {
                // The relation is the second concept's to the first.
                let [part, _, level, _, whole, _, _, relation, _, _, vocabulary, ..] =
                    fields::<RELATION_FIELDS>(line, '|')?;
                if vocabulary == "RXNORM" && level == "CUI" && MADE_OF.contains(&relation) {
                    self.parts.entry(number(whole, "RXCUI2")?).or_default().push(number(part, "RXCUI1")?);
                }
            }
            Ok(())
        })
    }

    pub fn finish(self, release: &mut Release) -> Result<Vec<ImportedDrug>> {
        if self.drugs.is_empty() != self.parts.is_empty() {
            return Err(Error::invalid(
                "RxNorm needs both RXNCONSO.RRF and RXNREL.RRF; import the folder that holds them",
            ));
        }
        let mut drugs = Vec::new();
        for (id, Drug { term_type, name, obsolete }) in &self.drugs {
            let term = release.term(system::RXNORM, &id.to_string());
            (term.title, term.retired) = (name.clone(), *obsolete);
            let ingredients = self.ingredients(*id).into_iter().map(Into::into).collect();
            let is_name = SPOKEN.contains(&term_type.as_str());
            drugs.push(ImportedDrug { rxcui: id.to_string(), name: name.clone(), ingredients, is_name });
        }
        Ok(drugs)
    }

    fn ingredients(&self, id: u64) -> BTreeSet<&str> {
        let (mut ingredients, mut seen, mut waiting) = (BTreeSet::new(), BTreeSet::new(), vec![id]);
        while let Some(id) = waiting.pop() {
            match self.drugs.get(&id) {
                Some(drug) if drug.term_type == "IN" => ingredients.extend([drug.name.as_str()]),
                _ => waiting.extend(self.parts.get(&id).into_iter().flatten().filter(|&&part| seen.insert(part))),
            }
        }
        ingredients
    }
}
