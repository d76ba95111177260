//! Compiles `data/lexicon.fst` from the public files that `data/NOTICE.md` lists.
//!
//! `cargo run --release -p anamnesis-deid --example compile_lexicon -- SOURCES shared/deid/data/lexicon.fst`

#[path = "../src/entry.rs"]
mod entry;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use entry::{COMMON, Entry, FAMILIAR, LISTED, Level, TOP, Trait};
use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let [_, sources, target] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: compile_lexicon SOURCES_FOLDER TARGET_FILE".into());
    };
    let sources = Path::new(sources);
    let mut lexicon = Lexicon::default();
    lexicon.add_english(&sources.join("scowl"))?;
    lexicon.add_gazetteers(&read(&sources.join("lookups.jsonl"))?)?;
    lexicon.add_terms(&clinical_terms(sources)?);
    lexicon.add_drugs(&read(&sources.join("product.txt"))?);

    let entries = lexicon.0.iter().filter(|(key, entry)| !key.is_empty() && entry.0 != 0);
    let map = fst::Map::from_iter(entries.map(|(key, entry)| (key, u64::from(entry.0))))?;
    std::fs::write(target, map.as_fst().as_bytes())?;
    println!("{} entries, {} bytes", map.len(), map.as_fst().size());
    Ok(())
}

/// Only ASCII words are kept, so a file in Latin-1 loses nothing that is needed.
fn read(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn clinical_terms(sources: &Path) -> Result<Vec<String>> {
    let icd = read(&sources.join("icd10c-tabular-April-1-2026.xml"))?;
    let icd = roxmltree::Document::parse(&icd)?;
    let titles = icd.descendants().filter(|node| node.has_tag_name("desc") || node.has_tag_name("note"));
    let mut terms: Vec<String> = titles.filter_map(|node| node.text()).map(Into::into).collect();

    let gps: serde_json::Value = serde_json::from_str(&read(&sources.join("ValueSet-snomed-intl-gps.json"))?)?;
    let concepts = gps["compose"]["include"][0]["concept"].as_array().ok_or("the value set lists no concepts")?;
    terms.extend(concepts.iter().filter_map(|concept| concept["display"].as_str()).map(Into::into));

    for line in read(&sources.join("hp.obo"))?.lines() {
        let synonym = || line.strip_prefix("synonym: \"")?.split('"').next();
        terms.extend(line.strip_prefix("name: ").or_else(synonym).map(Into::into));
    }
    Ok(terms)
}

/// The words as the de-identifier reads them, each with whether it was possessive.
fn words(text: &str) -> Vec<(String, bool)> {
    let plain = deunicode::deunicode(text);
    let written = plain.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '\'');
    let words = written.map(|word| {
        let stem = word.strip_suffix("'s").or(word.strip_suffix("'S"));
        (stem.unwrap_or(word).replace('\'', ""), stem.is_some())
    });
    words.filter(|(word, _)| !word.is_empty()).collect()
}

fn keys(text: &str) -> Vec<String> {
    words(text).into_iter().map(|(word, _)| word.to_ascii_lowercase()).collect()
}

#[derive(Deserialize)]
struct Row {
    category: String,
    value: String,
    source_ids: Vec<String>,
    #[serde(default)]
    attributes: Attributes,
}

#[derive(Default, Deserialize)]
struct Attributes {
    count: Option<u64>,
    rank: Option<u64>,
    city: Option<serde_json::Value>,
    postal_abbreviation: Option<String>,
}

#[derive(Default)]
struct Lexicon(BTreeMap<String, Entry>);

impl Lexicon {
    fn get(&self, key: &str) -> Entry {
        self.0.get(key).copied().unwrap_or_default()
    }

    fn mark(&mut self, key: &str, feature: Trait) {
        self.0.entry(key.into()).or_default().0 |= feature.bit();
    }

    fn raise(&mut self, key: &str, level: Level, to: u32) {
        let entry = self.0.entry(key.into()).or_default();
        entry.0 += to.saturating_sub(entry.level(level)) << level.shift();
    }

    fn mark_place(&mut self, name: &str, feature: Trait) {
        let keys = keys(name);
        (1..keys.len()).for_each(|count| self.mark(&keys[..count].join(" "), Trait::Continues));
        self.mark(&keys.join(" "), feature);
    }

    fn add_english(&mut self, folder: &Path) -> Result<()> {
        for (size, level) in [(10, TOP), (20, COMMON), (35, FAMILIAR), (40, LISTED), (50, LISTED), (55, 1), (60, 1)] {
            for list in ["english-words", "american-words", "british-words", "english-upper", "english-proper-names"] {
                let path = folder.join(format!("{list}.{size}"));
                if !path.exists() && list != "english-words" {
                    continue;
                }
                for word in read(&path)?.lines().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic())) {
                    if list.ends_with("words") {
                        self.raise(word, Level::English, level);
                    } else {
                        self.mark(&word.to_ascii_lowercase(), Trait::Proper);
                    }
                }
            }
        }
        Ok(())
    }

    fn add_gazetteers(&mut self, rows: &str) -> Result<()> {
        for line in rows.lines() {
            let Row { category, value, source_ids, attributes } = serde_json::from_str(line)?;
            let is_public = |source: &String| ["census-", "ssa-", "cms-"].iter().any(|body| source.starts_with(body));
            if !source_ids.iter().any(is_public) {
                continue;
            }
            let key = keys(&value).join(" ");
            match category.as_str() {
                "family_names" => {
                    let rank = attributes.rank.unwrap_or(u64::MAX);
                    let level = [50_000, 15_000, 3_000, 500].iter().filter(|&&limit| rank <= limit).count();
                    self.raise(&key, Level::Surname, 1 + level as u32);
                }
                "first_names" => {
                    let births = attributes.count.unwrap_or_default();
                    let level = 1 + [20, 100, 300, 3_000].iter().filter(|&&limit| births >= limit).count() as u32;
                    // The counts are of recent births; a name that dictionaries list was common once.
                    let entry = self.get(&key);
                    let was_common = entry.has(Trait::Proper) && (entry.level(Level::English) < LISTED || level > 1);
                    let is_novelty =
                        !entry.has(Trait::Proper) && entry.level(Level::English) >= FAMILIAR && level == FAMILIAR;
                    let level = if was_common {
                        level.max(FAMILIAR)
                    } else if is_novelty {
                        LISTED
                    } else {
                        level
                    };
                    self.raise(&key, Level::Given, level);
                }
                "localities" => self.mark_place(&value, Trait::Town),
                "administrative_areas" => {
                    self.mark_place(&value, Trait::State);
                    self.mark(&attributes.postal_abbreviation.unwrap_or_default().to_lowercase(), Trait::StateCode);
                }
                "hospitals" => {
                    keys(&value).iter().for_each(|word| self.mark(word, Trait::Hospital));
                    let cities = match attributes.city {
                        Some(serde_json::Value::Array(cities)) => cities,
                        city => Vec::from_iter(city),
                    };
                    for city in cities.iter().filter_map(serde_json::Value::as_str) {
                        self.mark_place(city, Trait::Town);
                        self.mark_place(city, Trait::City);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A capital, where it is not merely the term's first letter, tells an eponym from a word.
    fn add_terms(&mut self, terms: &[String]) {
        for words in terms.iter().map(|term| words(term)) {
            for (index, (word, is_possessive)) in words.iter().enumerate() {
                let key = word.to_ascii_lowercase();
                let entry = self.get(&key);
                let is_title = word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
                let is_mostly_name = entry.level(Level::Given) >= FAMILIAR && entry.level(Level::English) < FAMILIAR;
                let is_word = entry.level(Level::English) > 0;
                let is_named = entry.level(Level::Surname) + entry.level(Level::Given) > 0
                    || [Trait::Proper, Trait::Town].into_iter().any(|feature| entry.has(feature));
                if *is_possessive && is_title || is_title && is_named && (!is_word || index > 0) {
                    self.mark(&key, Trait::Eponym);
                    let head = words.get(index + 1).map(|(head, _)| head).filter(|head| head.len() > 3);
                    if let Some(head) = head.filter(|head| !["with", "without", "from"].contains(&head.as_str())) {
                        self.mark(&format!("{key} {}", head.to_ascii_lowercase()), Trait::Eponym);
                    }
                } else if entry.level(Level::English) < COMMON
                    && !is_mostly_name
                    && key.starts_with(char::is_alphabetic)
                {
                    self.mark(&key, Trait::Clinical);
                }
            }
        }
    }

    /// Cosmetics and some contraceptives bear people's names, which must stay names.
    fn add_drugs(&mut self, products: &str) {
        for row in products.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>()) {
            let [_, _, kind, brand, _, generic, ..] = row[..] else { continue };
            let is_prescribed = kind != "HUMAN OTC DRUG";
            let brand = keys(brand).into_iter().take(1).map(|key| (key, is_prescribed));
            for (key, is_sure) in brand.chain(keys(generic).into_iter().map(|key| (key, false))) {
                let entry = self.get(&key);
                let commonness = entry.level(Level::Given).max(entry.level(Level::Surname));
                let is_place = [Trait::City, Trait::Hospital, Trait::State].into_iter().any(|place| entry.has(place));
                let is_name = commonness > if is_sure { LISTED } else { 0 };
                if !is_name
                    && !is_place
                    && entry.level(Level::English) < FAMILIAR
                    && key.starts_with(char::is_alphabetic)
                {
                    self.mark(&key, Trait::Drug);
                }
            }
        }
    }
}
