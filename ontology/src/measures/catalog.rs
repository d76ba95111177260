//! Every known measure, by code and by name.

use anamnesis_core::Concept;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Measure, Mention, units};
use crate::drugs::phrases::{Phrases, key};
use crate::drugs::table::{list, rows};

const MEASURES: &str = include_str!("../../data/measures/measures.tsv");
const GROUPS: &str = include_str!("../../data/measures/groups.tsv");
const WORDS: &str = include_str!("../../data/measures/words.tsv");

#[derive(Default)]
pub(super) struct Catalog {
    pub measures: Vec<Measure>,
    by_code: FxHashMap<&'static str, usize>,
    /// By a name's words, sorted.
    by_words: FxHashMap<Vec<String>, usize>,
    /// With whether the name needs a number after it.
    in_prose: Phrases<(usize, bool)>,
    vocabulary: FxHashSet<String>,
    joining: FxHashSet<&'static str>,
    adding_nothing: FxHashSet<&'static str>,
    everyday: FxHashSet<&'static str>,
}

pub(super) fn word_list(kind: &str) -> impl Iterator<Item = &'static str> {
    rows(WORDS).filter(move |[of, _]| *of == kind).flat_map(|[_, words]| list(words))
}

impl Catalog {
    pub fn load() -> Self {
        let mut catalog = Self {
            joining: word_list("joining").collect(),
            adding_nothing: word_list("adds nothing").collect(),
            everyday: word_list("everyday").collect(),
            ..Self::default()
        };
        for [name, kind, codes, unit, low, high, mass, names] in rows(MEASURES) {
            let (mass, charge) = mass.split_once('/').unwrap_or((mass, ""));
            let [low, high, molar_mass, charge] = [low, high, mass, charge].map(|number| number.parse().ok());
            catalog.add(Measure { unit, low, high, molar_mass, charge, ..bare(name, kind, codes) }, names);
        }
        for [name, kind, codes, parts, names] in rows(GROUPS) {
            let position = |name| catalog.measures.iter().position(|measure| measure.name == name);
            let parts = list(parts).map(|part| position(part).expect("a group's part is a measure")).collect();
            match position(name) {
                Some(at) => catalog.measures[at].parts = parts,
                None => catalog.add(Measure { parts, ..bare(name, kind, codes) }, names),
            }
        }
        catalog.vocabulary = catalog.in_prose.vocabulary();
        catalog
    }

    fn add(&mut self, measure: Measure, names: &'static str) {
        let at = self.measures.len();
        self.by_code.extend(list(measure.codes).map(|code| (code, at)));
        for name in list(names).chain([measure.name]) {
            let earlier = self.by_words.insert(self.bag(name), at);
            debug_assert!(earlier.is_none_or(|earlier| earlier == at), "two measures are named {name}");
            // The table writes in capitals the abbreviations that also mean other things.
            let is_ambiguous = name != measure.name && name.len() <= 3 && name.contains(char::is_uppercase);
            self.in_prose.entry(name).or_insert((at, is_ambiguous || self.everyday.contains(name)));
        }
        self.measures.push(measure);
    }

    /// A name's words, singular, in American spelling and sorted.
    fn bag(&self, name: &str) -> Vec<String> {
        let name = key(&name.replace('%', " percent ").replace('#', " absolute ")).replace("haem", "hem");
        let words = name.split(' ').filter(|word| !word.is_empty() && !self.joining.contains(word));
        let singular = |word: &str| word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned();
        words.map(singular).sorted_unstable().collect()
    }

    pub fn coded(&self, code: &str) -> Option<&Measure> {
        self.by_code.get(code).map(|at| &self.measures[*at])
    }

    /// Words such as "serum" and "level" are dropped, as few as will do; any other word must be part of the name.
    pub fn named(&self, phrase: &str) -> Option<&Measure> {
        let bag = self.bag(phrase);
        let spare = bag.iter().positions(|word| self.adding_nothing.contains(word.as_str())).take(6);
        let at = spare.powerset().find_map(|dropped| {
            let kept = bag.iter().enumerate().filter(|(at, _)| !dropped.contains(at));
            self.by_words.get(&kept.map(|(_, word)| word.clone()).collect_vec())
        });
        at.map(|at| &self.measures[*at])
    }

    /// As [`Self::named`], for a record's label, which may add LOINC's property and method, a unit or a second name.
    pub fn labelled(&self, label: &str) -> Option<&Measure> {
        self.named(label).or_else(|| {
            let label = without_property(label);
            let without_method = label.split_once(" by ").map(|(test, _)| test);
            let mut forms = [Some(label.as_str()), without_method].into_iter().flatten();
            forms.find_map(|form| self.named(form).or_else(|| self.named_with_aside(form)))
        })
    }

    pub fn by_names(&self, test: &Concept) -> Option<&Measure> {
        test.names().find_map(|label| self.labelled(label))
    }

    fn named_with_aside(&self, label: &str) -> Option<&Measure> {
        let (before, rest) = label.split_once('(')?;
        let (aside, after) = rest.split_once(')')?;
        let measure = self.named(&format!("{before} {after}"))?;
        let is_redundant = units::is_unit(aside) || aside == "observable entity" || self.named(aside) == Some(measure);
        is_redundant.then_some(measure)
    }

    pub fn mentions(&'static self, text: &str) -> Vec<Mention> {
        let found = self.in_prose.scan(text).into_iter().filter(|(range, (_, needs_number))| {
            let after = text[range.end..].trim_start_matches([' ', ':', '=', '+']);
            let after = ["of ", "is ", "was "].iter().find_map(|verb| after.strip_prefix(verb)).unwrap_or(after);
            let is_unit = text[..range.start].trim_end_matches(' ').ends_with(|c: char| c.is_ascii_digit() || c == '/')
                && !text[range.clone()].starts_with(char::is_uppercase);
            !needs_number || (after.starts_with(|c: char| c.is_ascii_digit() || c == '<' || c == '>') && !is_unit)
        });
        found.map(|(range, (at, _))| Mention { range, measure: &self.measures[*at] }).collect()
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.vocabulary.contains(&word.to_lowercase())
    }
}

fn bare(name: &'static str, kind: &str, codes: &'static str) -> Measure {
    let kind = match kind {
        "vital" => Kind::Vital,
        "score" => Kind::Score,
        "panel" => Kind::Panel,
        "family" => Kind::Family,
        _ => Kind::Lab,
    };
    Measure { name, kind, codes, unit: "", low: None, high: None, molar_mass: None, charge: None, parts: Vec::new() }
}

/// Drops "[Mass/volume]" and its like, but keeps a property that makes it another test, such as "[Percentile]".
fn without_property(label: &str) -> String {
    let Some((before, (property, after))) = label.split_once('[').and_then(|(a, b)| Some((a, b.split_once(']')?)))
    else {
        return label.into();
    };
    let changes_test = word_list("changes the test").any(|word| property.to_lowercase().contains(word));
    if changes_test {
        label.into()
    } else {
        format!("{before}{}{after}", if property.starts_with('#') { "absolute" } else { "" })
    }
}
