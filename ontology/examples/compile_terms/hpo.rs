//! The Human Phenotype Ontology's names, unaltered, as further names of the codes that it shares a name or an id with.

use std::collections::HashMap;

use anamnesis_core::system;
use anamnesis_ontology::terms::release::{Class, Key, Rank, Release};
use anamnesis_ontology::terms::words;
use itertools::Itertools;

pub fn add(obo: &str, release: &mut Release) {
    let by_meaning = by_meaning(release);
    for stanza in obo.split("\n[Term]\n").skip(1).filter(|stanza| !stanza.contains("\nis_obsolete: true")) {
        let values = |tag: &'static str| stanza.lines().filter_map(move |line| line.strip_prefix(tag));
        let exact = values("synonym: \"").filter_map(|line| line.split_once("\" EXACT"));
        let exact = exact.filter(|(_, kind)| !kind.starts_with(" abbreviation") && !kind.starts_with(" obsolete"));
        let names = values("name: ").chain(exact.map(|(name, _)| name)).collect_vec();
        let same_name =
            |system: &'static str| names.iter().find_map(|name| by_meaning.get(&(system, words::meaning(name))));
        let referenced = values("xref: SNOMEDCT_US:").map(|code| Key::new(system::SNOMED, code));
        let referenced = referenced.filter(|key| release.terms.contains_key(key)).exactly_one().ok();
        let snomed = same_name(system::SNOMED).cloned().or(referenced);
        for key in snomed.into_iter().chain(same_name(system::ICD10CM).cloned()) {
            release.terms.entry(key).or_default().names.extend(names.iter().map(|&name| (Rank::Related, name.into())));
        }
    }
}

/// The best-named problem of each system, by the meaning of each name.
fn by_meaning(release: &Release) -> HashMap<(&'static str, Vec<String>), Key> {
    let mut named = Vec::new();
    for (key, term) in release.terms.iter().filter(|(_, term)| matches!(term.class, Class::Disorder | Class::Finding)) {
        let system = if key.system == system::SNOMED { system::SNOMED } else { system::ICD10CM };
        let names = term.names.iter().map(|(rank, name)| (*rank, name)).chain([(Rank::Title, &term.title)]);
        named.extend(
            names
                .filter(|(rank, _)| *rank < Rank::Related)
                .map(|(rank, name)| (rank, key, system, words::meaning(name))),
        );
    }
    // Later entries replace earlier ones.
    named.into_iter().sorted().rev().map(|(_, key, system, meaning)| ((system, meaning), key.clone())).collect()
}
