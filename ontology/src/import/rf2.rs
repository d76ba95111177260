//! SNOMED CT in Release Format 2: concepts, descriptions, the hierarchy, successors and the ICD-10 maps.

use std::hash::Hash;

use anamnesis_core::{Error, Result, system};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::source::{Format, Source, fields, number};
use crate::terms::icd;
use crate::terms::release::{Class, Key, Rank, Release};

const FULLY_SPECIFIED_NAME: &str = "900000000000003001";
const SYNONYM: &str = "900000000000013009";
const IS_A: &str = "116680003";
const INFERRED: &str = "900000000000011006";
/// The reference sets "replaced by" and "same as".
const SUCCESSORS: [&str; 2] = ["900000000000526001", "900000000000527005"];
/// The map reference sets, with the system that each maps to.
const MAPS: [(&str, &str); 2] = [("6011000124106", system::ICD10CM), ("447562003", icd::WHO)];

#[derive(Clone, Copy)]
enum Table {
    Concepts,
    Descriptions,
    Relationships,
    Associations,
    Maps,
}

fn table(header: &str) -> Option<Table> {
    let columns = header.strip_prefix("id\teffectiveTime\tactive\tmoduleId\t")?;
    let tables = [
        ("definitionStatusId", Table::Concepts),
        ("conceptId\tlanguageCode\ttypeId\tterm", Table::Descriptions),
        ("sourceId\tdestinationId\trelationshipGroup\ttypeId\tcharacteristicTypeId", Table::Relationships),
        ("refsetId\treferencedComponentId\ttargetComponent", Table::Associations),
        ("refsetId\treferencedComponentId\tmapGroup\tmapPriority\tmapRule\tmapAdvice\tmapTarget", Table::Maps),
    ];
    tables.into_iter().find(|(start, _)| columns.starts_with(start)).map(|(_, table)| table)
}

pub fn recognises(header: &str) -> bool {
    table(header).is_some()
}

/// A release holds its content three times. Takes out and returns the Full and Delta files that a Snapshot repeats.
pub fn drop_repeats(sources: &mut Vec<Source>) -> Result<Vec<Source>> {
    let is = |source: &Source, kind| {
        source.format == Format::SnomedRf2
            && source.path.file_name().is_some_and(|name| name.to_string_lossy().contains(kind))
    };
    let has = |kind| sources.iter().any(|source| is(source, kind));
    let (has_snapshot, has_full) = (has("Snapshot"), has("Full"));
    if let Some(delta) = sources.iter().find(|source| is(source, "Delta") && !has_snapshot && !has_full) {
        return Err(
            Error::invalid("a Delta lists only changes; import the release's Snapshot").at(delta.path.display())
        );
    }
    Ok(sources.extract_if(.., |source| has_snapshot && (is(source, "Full") || is(source, "Delta"))).collect())
}

/// The newest state of each row; `None` where that is inactive.
struct Newest<K, V>(FxHashMap<K, (u32, Option<V>)>);

impl<K, V> Default for Newest<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V> Newest<K, V> {
    fn note(&mut self, id: K, (time, active): (u32, bool), value: V) {
        let state = self.0.entry(id).or_insert((0, None));
        if time >= state.0 {
            *state = (time, active.then_some(value));
        }
    }

    /// Sorted, so that the same files give the same pack.
    fn active(self) -> impl Iterator<Item = V>
    where
        V: Ord,
    {
        self.0.into_values().filter_map(|(_, value)| value).sorted_unstable()
    }
}

#[derive(Default)]
pub struct Rf2 {
    concepts: Newest<u64, ()>,
    /// Concept, rank, whether it is in another language than English, and text.
    descriptions: Newest<u64, (u64, Rank, bool, Box<str>)>,
    parents: Newest<u64, (u64, u64)>,
    /// Concept, map group and target.
    maps: Newest<Box<str>, (u64, u64, Option<Key>)>,
}

impl Rf2 {
    pub fn read(&mut self, source: &Source) -> Result<()> {
        let mut known = None;
        source.each_line(|line| match known {
            Some(table) => self.read_row(table, line),
            None => {
                known = table(line.trim_start());
                Ok(())
            }
        })
    }

    fn read_row(&mut self, table: Table, line: &str) -> Result<()> {
        let [id, time, active] = fields(line, '\t')?;
        // A row that is not yet published has no time, and is the newest.
        let time = if time.is_empty() { u32::MAX } else { number(time, "effectiveTime")? as u32 };
        let state = (time, number(active, "active")? == 1);
        match table {
            Table::Concepts => self.concepts.note(number(fields::<5>(line, '\t')?[0], "id")?, state, ()),
            Table::Descriptions => {
                let [.., concept, language, kind, text, _] = fields::<9>(line, '\t')?;
                let ranks = [(FULLY_SPECIFIED_NAME, Rank::Title), (SYNONYM, Rank::Synonym)];
                if let Some((_, rank)) = ranks.into_iter().find(|&(id, _)| id == kind) {
                    let description = (number(concept, "conceptId")?, rank, language != "en", text.into());
                    self.descriptions.note(number(id, "id")?, state, description);
                }
            }
            Table::Relationships => {
                let [.., child, parent, _, kind, characteristic] = fields::<9>(line, '\t')?;
                if kind == IS_A && characteristic == INFERRED {
                    let pair = (number(child, "sourceId")?, number(parent, "destinationId")?);
                    self.parents.note(number(id, "id")?, state, pair);
                }
            }
            Table::Associations => {
                let [.., set, concept, successor] = fields::<7>(line, '\t')?;
                if SUCCESSORS.contains(&set) {
                    let successor = Some(Key::new(system::SNOMED, successor));
                    self.maps.note(id.into(), state, (number(concept, "referencedComponentId")?, 0, successor));
                }
            }
            Table::Maps => {
                let [.., set, concept, group, _, rule, _, target] = fields::<11>(line, '\t')?;
                if let Some((_, system)) = MAPS.iter().find(|(id, _)| *id == set) {
                    // The other rules depend on the patient's age, sex or other problems. "?" is a seventh character.
                    let holds = matches!(rule, "TRUE" | "OTHERWISE TRUE") && !target.is_empty();
                    let target = holds.then(|| Key::new(system, target.trim_end_matches('?')));
                    let map = (number(concept, "referencedComponentId")?, number(group, "mapGroup")?, target);
                    self.maps.note(id.into(), state, map);
                }
            }
        }
        Ok(())
    }

    pub fn finish(self, release: &mut Release) {
        for (concept, rank, _, text) in self.descriptions.active() {
            let term = release.term(system::SNOMED, &concept.to_string());
            let (name, class) = Class::split_tag(&text);
            if term.title.is_empty() {
                term.title = name.into();
                term.class = class.unwrap_or_default();
            } else if rank == Rank::Synonym && term.class != Class::Other && name != term.title {
                term.names.push((rank, text.into()));
            }
        }
        for (concept, (_, active)) in self.concepts.0 {
            release.term(system::SNOMED, &concept.to_string()).retired = active.is_none();
        }
        for (child, parent) in self.parents.active() {
            release
                .term(system::SNOMED, &child.to_string())
                .parents
                .push(Key::new(system::SNOMED, &parent.to_string()));
        }
        for (concept, _, target) in self.maps.active() {
            if let Some(target) = target {
                release.map(Key::new(system::SNOMED, &concept.to_string()), target);
            }
        }
    }
}
