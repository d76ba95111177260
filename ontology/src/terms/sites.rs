//! The last resort for a phrase such as "atrophy of the spleen": the code under which ICD-10-CM files such things.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::tables::{self, items, rows};
use super::words;

/// The roles of the words that choose each column of `sites.tsv`.
const COLUMNS: [&str; 7] =
    ["of cancer", "of benign tumor", "of tumor", "of birth defect", "of injury", "of infection", "of other disorder"];
/// The first columns hold whatever the tumor's histology, so a phrase may have further words.
const TUMOR_COLUMNS: usize = 3;

static SITES: LazyLock<Vec<(Vec<String>, [&str; 8])>> = LazyLock::new(|| {
    rows(tables::SITES).flat_map(|row: [&str; 8]| items(row[0]).map(move |site| (words::meaning(site), row))).collect()
});
static CUES: LazyLock<[FxHashSet<String>; 7]> = LazyLock::new(|| COLUMNS.map(words::with_role));

pub fn file(meaning: &[String]) -> Option<&'static str> {
    let named = SITES.iter().filter(|(site, _)| site.iter().all(|word| meaning.contains(word)));
    let (site, row) = named.max_set_by_key(|(site, _)| site.len()).into_iter().exactly_one().ok()?;
    let rest = meaning.iter().filter(|word| !site.contains(word)).collect_vec();
    let column = CUES.iter().position(|cues| rest.iter().any(|&word| cues.contains(word)))?;
    let is_understood = |word: &&String| match column {
        ..TUMOR_COLUMNS => !words::is_decisive(word) && !word.starts_with(words::DENIED),
        _ => words::is_light(word) || CUES[column..].iter().any(|cues| cues.contains(*word)),
    };
    Some(row[column + 1]).filter(|code| !code.is_empty() && rest.iter().all(is_understood))
}
