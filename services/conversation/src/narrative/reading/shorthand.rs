//! Spells out a line's shorthand as the sentence or question beside it does.

use std::sync::LazyLock;

use anamnesis_memory::query::words;
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::table::{list, rows};
use itertools::Itertools;
use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon;

static LONG_FORMS: LazyLock<FxHashMap<&str, &str>> =
    LazyLock::new(|| rows(include_str!("../../../data/narrative/shorthand.tsv")).map(<(_, _)>::from).collect());

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[A-Za-z0-9]+(?:[/&-][A-Za-z0-9]+)*").expect("the pattern is valid"));

static FIGURES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rows = rows(include_str!("../../../data/narrative/shorthand_figures.tsv"));
    rows.map(|[pattern, long]| (Regex::new(pattern).expect("the table's patterns are valid"), long)).collect()
});

/// What each word of substance is known by.
fn keys(text: &str) -> Vec<String> {
    let words = words::split(text).into_iter().map(|word| word.text);
    let words = words.filter(|word| word.len() > 3 || lexicon::cues(std::slice::from_ref(word)).is_none());
    words.map(|word| lexicon::key_of(&word)).collect()
}

pub fn spelt_out(line: &str, beside: &str, ontology: &Ontology) -> String {
    let (used, written): (FxHashSet<_>, FxHashSet<_>) = (
        keys(beside).into_iter().collect(),
        WORD.find_iter(beside).flat_map(|word| word.as_str().split('-').chain([word.as_str()])).collect(),
    );
    let long_form = |short: &str| {
        // "Bx" opens a sentence, and "DVTs" are several.
        let lowered = short[..1].to_lowercase() + &short[1..];
        let forms = [short, &lowered, short.strip_suffix('s').unwrap_or(short)]
            .into_iter()
            .find_map(|it| LONG_FORMS.get(it))?;
        let fit = |form: &'static str| {
            let keys = keys(form);
            let found = keys.iter().filter(|key| used.contains(*key)).count();
            (found * 2 > keys.len()).then_some((found, std::cmp::Reverse(keys.len()), form))
        };
        list(forms).filter_map(fit).max().map(|(.., form)| form.to_owned()).filter(|_| !written.contains(short))
    };
    // "Atorva" and "pembro".
    let unclipped = |short: &str| {
        let short = Some(short.to_lowercase())
            .filter(|short| short.len() >= 4 && short.bytes().all(|c| c.is_ascii_alphabetic()))?;
        let long = written.iter().filter(|long| long.to_lowercase().starts_with(&short)).exactly_one().ok()?;
        let is_clipped = long.len() > short.len() + 2
            && !anamnesis_deid::is_english_word(&short)
            && ontology.drugs.lookup(&short).is_none();
        is_clipped.then(|| (*long).to_owned())
    };
    let spell = |found: &Captures| {
        let part = |short: &str| long_form(short).or_else(|| unclipped(short)).unwrap_or_else(|| short.into());
        let parts = || found[0].split('/').map(|joined| joined.split('-').map(part).join("-")).join("/");
        long_form(&found[0]).unwrap_or_else(parts)
    };
    let figures = FIGURES.iter().filter(|(short, long)| {
        let mut units =
            ["second", "met", "day", "week", "month", "year"].into_iter().filter(|unit| long.contains(unit));
        short.is_match(line)
            && !short.is_match(beside)
            && units.all(|unit| beside.contains(unit) || beside.contains("daily"))
    });
    let line = figures.fold(line.to_owned(), |line, (short, long)| short.replace_all(&line, *long).into_owned());
    WORD.replace_all(&line, spell).into_owned()
}
