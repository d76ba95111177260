//! Other ways in which labels put a name.

use std::sync::LazyLock;

use itertools::Itertools;

use super::words;

static SYNONYMS: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
    words::rows(include_str!("synonyms.tsv")).map(|row| (row[0], row[1].split(", ").collect())).collect()
});

/// What a label must have, in the marks that `synonyms.tsv` explains.
pub(super) struct Wording(String);

impl Wording {
    /// The words that a label must have.
    pub fn phrase(&self) -> String {
        self.0.split(' ').filter(|term| !term.starts_with('!')).join(" ").replace('_', " ").replace('^', "")
    }

    /// Whether a label that has the words has them where they must be: "retinal detachment" is no "detachment at" a limb.
    pub fn allows(&self, label: &str) -> bool {
        self.0.split(' ').filter(|term| term.contains(['^', '_', '!'])).all(|term| {
            let run = term.trim_start_matches(['^', '!']).replace('_', " ");
            words::holds(label, &run) != term.starts_with('!') && (!term.starts_with('^') || label.starts_with(&run))
        })
    }
}

pub(super) fn knows(word: &str) -> bool {
    SYNONYMS.iter().any(|(known, _)| words::holds(known, word))
}

/// The key, and what it becomes with each synonym.
pub(super) fn wordings(key: &str) -> impl Iterator<Item = Wording> {
    let mut all = vec![key.to_owned()];
    for (word, others) in SYNONYMS.iter().filter(|(word, _)| words::holds(key, word)).take(4) {
        let swap =
            |wording: &String, other: &str| format!(" {wording} ").replace(&format!(" {word} "), &format!(" {other} "));
        let swapped =
            all.iter().cartesian_product(others).map(|(wording, other)| swap(wording, other).trim().to_owned());
        all = all.iter().cloned().chain(swapped).unique().collect();
    }
    all.into_iter().map(Wording)
}
