//! Mends a slip of the fingers. A real word is never changed, so no drug is ever taken for another.

use std::sync::LazyLock;

use anamnesis_memory::query::Executor;
use anamnesis_memory::query::words::{self, Word};
use itertools::Itertools;

use super::lexicon::LEXICON;

const SHORTEST: usize = 3;
const LONGEST: usize = 30;
/// Shorter words have too many neighbours among clinical names.
const SHORTEST_NAME: usize = 5;
const SHORTEST_DRUG: usize = 7;
/// From this length, two slips are forgiven in the words of the lexicon, the chart's tests and its problems.
const TWO_SLIPS: usize = 9;

/// Puts each shorthand of the table into the words that it stands for, all at the shorthand's place in the text.
/// A word that begins a longer name stays: "septic" is sepsis, but "septic arthritis" is not.
pub(super) fn reworded(typed: &[Word], is_name: impl Fn(&str) -> bool) -> Vec<Word> {
    static TABLE: LazyLock<Vec<Vec<&str>>> =
        LazyLock::new(|| words::rows(include_str!("../../data/rewordings.tsv")).collect());
    let (mut all, mut rest) = (Vec::new(), typed);
    while let Some(first) = rest.first() {
        let length = |row: &Vec<&str>| row[0].split(' ').count();
        let row = TABLE
            .iter()
            .rfind(|row| rest.iter().take(length(row)).map(|word| word.text.as_str()).eq(row[0].split(' ')));
        let starts_name = |words: &[Word]| is_name(&words.iter().map(|word| &word.text).join(" "));
        let row = row.filter(|row| length(row) > 1 || !(2..=3).filter_map(|end| rest.get(..end)).any(starts_name));
        let used = row.map_or(1, length);
        let range = first.range.start..rest[used - 1].range.end;
        all.extend(
            row.map_or(first.text.as_str(), |row| row[1])
                .split(' ')
                .map(|text| Word { text: text.into(), range: range.clone() }),
        );
        rest = &rest[used..];
    }
    all
}

fn is_known(word: &str, executor: Executor) -> bool {
    let ontology = executor.ontology;
    LEXICON.words.contains(word)
        || executor.is_label_word(word)
        || ontology.measures.is_word(word)
        || ontology.terms.is_word(word)
        || ontology.drugs.is_word(word)
        || anamnesis_deid::is_english_word(word)
}

/// The one word that was meant, if there is just one.
pub(super) fn mend(word: &str, executor: Executor) -> Option<String> {
    if !(SHORTEST..=LONGEST).contains(&word.len())
        || !word.bytes().all(|byte| byte.is_ascii_lowercase())
        || is_known(word, executor)
    {
        return None;
    }
    let ontology = executor.ontology;
    let near = slips(word);
    let is_drug = |other: &&String| ontology.drugs.lookup(other).is_some() && ontology.measures.lookup(other).is_none();
    let names = near.iter().filter(|other| word.len() >= SHORTEST_NAME && is_known(other, executor)).collect_vec();
    if names.iter().any(is_drug) {
        // "Statins" beside "statin" is no second drug.
        let sets = names.iter().map(|name| ontology.drugs.lookup(name)).all_equal();
        return Some(names[0].clone()).filter(|_| sets && word.len() >= SHORTEST_DRUG);
    }
    let tiers: [&dyn Fn(&str) -> bool; 4] = [
        &|other| LEXICON.words.contains(other) && other.len() >= SHORTEST,
        &|other| word.len() >= SHORTEST_NAME && executor.is_label_word(other),
        &|other| word.len() >= SHORTEST_NAME && ontology.measures.lookup(other).is_some(),
        &|other| {
            word.len() >= SHORTEST_NAME && (ontology.measures.is_word(other) || ontology.terms.lookup(other).is_some())
        },
    ];
    for is_in_tier in tiers {
        let found = near.iter().filter(|other| is_in_tier(other)).collect_vec();
        // Two forms of one word, or two words of one meaning, are one reading.
        let agree = |one: &str, other: &str| {
            let meanings = LEXICON.meanings(one);
            one.trim_end_matches('s') == other.trim_end_matches('s')
                || !meanings.is_empty() && meanings == LEXICON.meanings(other)
        };
        if let Some(first) = found.first() {
            return found.iter().all(|other| agree(first, other)).then(|| (*first).clone());
        }
    }
    let is_close = |other: &&str| {
        other.get(..3) == word.get(..3) && !word.starts_with("hyp") && strsim::damerau_levenshtein(word, other) == 2
    };
    let known = LEXICON.words.iter().map(String::as_str).chain(executor.label_words());
    let close = known.filter(|_| word.len() >= TWO_SLIPS).filter(is_close).unique().exactly_one().ok()?.to_owned();
    (!is_drug(&&close)).then_some(close)
}

/// Every word that is one dropped, added, changed or swapped letter away.
fn slips(word: &str) -> Vec<String> {
    let mut all = Vec::new();
    for at in 0..=word.len() {
        let (before, rest) = word.split_at(at);
        let after = rest.get(1..);
        all.extend(after.map(|after| format!("{before}{after}")));
        all.extend(rest.get(2..).map(|after| format!("{before}{}{}{after}", &rest[1..2], &rest[..1])));
        for letter in 'a'..='z' {
            all.push(format!("{before}{letter}{rest}"));
            all.extend(after.map(|after| format!("{before}{letter}{after}")));
        }
    }
    all.into_iter().sorted().dedup().collect()
}
