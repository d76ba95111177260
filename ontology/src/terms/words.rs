//! How a name becomes a key. Its *spelling* keeps the words in order and evens out case, accents, plurals and British
//! forms. Its *meaning* is a sorted bag of stems with synonyms merged: "renal calculi" and "stone in the kidney" share one.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tables::{self, rows};

/// Marks a word of a meaning that its name denies, as "coma" in "without coma".
pub const DENIED: char = '-';

/// Each ending with what replaces it; the first that fits is taken.
#[rustfmt::skip]
const ENDINGS: &[(&str, &str)] = &[
    ("itis", "itis"), ("itic", "itis"), ("osis", "os"), ("otic", "os"), ("ation", ""), ("ative", ""), ("ativa", ""),
    ("ating", ""), ("ated", ""), ("ical", ""), ("ious", ""), ("ary", ""), ("ate", ""), ("eal", ""), ("ial", ""),
    ("ing", ""), ("ion", ""), ("ium", ""), ("ive", ""), ("ous", ""), ("al", ""), ("ar", ""), ("ed", ""), ("ia", ""),
    ("ic", ""), ("um", ""), ("us", ""), ("a", ""), ("e", ""), ("y", ""),
];
const SHORTEST_STEM: usize = 4;
const LONGEST_SYNONYM: usize = 5;
/// No real word is longer; past this, splitting into roots is not tried.
const LONGEST_WORD: usize = 45;

static SPELLINGS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    rows(tables::SPELLINGS).flat_map(|[word, forms]| forms.split('|').map(move |form| (form, word))).collect()
});
static PREFIXES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| tables::role("prefix").collect());
static UNSTEMMED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| tables::role("unstemmed").collect());
static LIGHT: LazyLock<FxHashSet<String>> = LazyLock::new(|| with_role("light"));
static DECISIVE: LazyLock<FxHashSet<String>> = LazyLock::new(|| &with_role("distancing") | &with_role("decisive"));
static SITES: LazyLock<FxHashSet<String>> = LazyLock::new(|| with_role("site"));
static PROCESSES: LazyLock<FxHashSet<String>> = LazyLock::new(|| with_role("process"));
static VAGUE: LazyLock<FxHashSet<String>> = LazyLock::new(|| with_role("vague"));
static DRUG_CONTEXT: LazyLock<FxHashSet<String>> = LazyLock::new(|| with_role("drug context"));
static SYNONYMS: LazyLock<Synonyms> = LazyLock::new(Synonyms::read);

/// The runs of letters and digits, less each possessive "s".
pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find(char::is_alphanumeric)?;
            at = text[start..].find(|c: char| !c.is_alphanumeric()).map_or(text.len(), |length| start + length);
            if !(text[start..at].eq_ignore_ascii_case("s") && text[..start].ends_with(['\'', '’'])) {
                return Some(start..at);
            }
        }
    })
}

/// Writes one token's spelling over `word`.
pub fn spell(token: &str, word: &mut String) {
    word.clear();
    if token.is_ascii() {
        word.push_str(token);
    } else {
        word.extend(deunicode::deunicode(token).chars().filter(char::is_ascii_alphanumeric));
    }
    word.make_ascii_lowercase();
    if let Some(regular) = SPELLINGS.get(word.as_str()) {
        return word.replace_range(.., regular);
    }
    if word.len() > 3 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end)) {
        word.pop();
        if word.len() > 4 && word.ends_with("ie") {
            word.replace_range(word.len() - 2.., "y");
        } else if ["sse", "she", "tche", "xe"].iter().any(|end| word.ends_with(end)) {
            word.pop();
        }
    }
    if word.len() > 4 {
        while let Some(at) = word.as_bytes().windows(2).position(|pair| matches!(pair, b"ae" | b"oe")) {
            word.remove(at);
        }
        if word.len() > 5 && word.ends_with("our") {
            word.remove(word.len() - 2);
        }
    }
}

/// Whether a word is written with or without a break before the next, as in "pre-eclampsia".
pub fn is_prefix(word: &str) -> bool {
    PREFIXES.contains(word)
}

fn spelled(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut word = String::new();
    for token in tokens(text) {
        spell(&text[token], &mut word);
        match words.last_mut() {
            _ if word == "the" || word.is_empty() => {}
            Some(last) if is_prefix(last) => last.push_str(&word),
            _ => words.push(word.clone()),
        }
    }
    words
}

pub fn spelling(text: &str) -> String {
    spelled(text).join(" ")
}

fn stem(word: &str) -> String {
    let shortened = ENDINGS.iter().find_map(|(ending, instead)| {
        let rest = word.strip_suffix(ending).filter(|rest| rest.len() + instead.len() >= SHORTEST_STEM)?;
        Some([rest, instead].concat())
    });
    shortened.filter(|_| !UNSTEMMED.contains(word)).unwrap_or_else(|| word.to_owned())
}

/// Sorted and distinct.
pub fn meaning(text: &str) -> Vec<String> {
    let stems = spelled(text).iter().map(|word| stem(word)).collect_vec();
    let (mut bag, mut rest, mut denying) = (Vec::new(), stems.as_slice(), false);
    while !rest.is_empty() {
        let (length, words) = SYNONYMS.leading(rest);
        match rest[0].as_str() {
            "without" | "no" | "not" if length == 1 => denying = true,
            "with" if length == 1 => denying = false,
            _ => bag.extend(words.into_iter().map(|word| if denying { format!("{DENIED}{word}") } else { word })),
        }
        rest = &rest[length..];
    }
    bag.sort();
    bag.dedup();
    bag
}

/// The meanings of the words that have one role in `word_roles.tsv`.
pub fn with_role(role: &'static str) -> FxHashSet<String> {
    tables::role(role).flat_map(meaning).collect()
}

/// Whether a word of a meaning says little, as "disease" does.
pub fn is_light(word: &str) -> bool {
    LIGHT.contains(word)
}

/// Whether a word makes a name that of something else, as "screening" or "history" does.
pub fn is_decisive(word: &str) -> bool {
    DECISIVE.contains(word)
}

/// Whether a word stands beside the name of a drug, in which one letter matters.
pub fn is_beside_drug(word: &str) -> bool {
    DRUG_CONTEXT.contains(word)
}

/// Whether a word is filed in many places, as "pain" or "effusion" is, by the words beside it.
pub fn is_vague(word: &str) -> bool {
    VAGUE.contains(word)
}

pub fn is_site(word: &str) -> bool {
    SITES.contains(word)
}

/// Whether a word says what is wrong, as "fracture" or "ulcer" does.
pub fn is_process(word: &str) -> bool {
    PROCESSES.contains(word)
}

#[derive(Default)]
struct Synonyms {
    phrases: FxHashMap<String, Vec<String>>,
    /// The first words of the phrases that have several.
    openers: FxHashSet<String>,
    /// "nephr", of "nephritis".
    roots: FxHashMap<&'static str, Vec<String>>,
    /// "itis".
    endings: FxHashMap<String, Vec<String>>,
}

impl Synonyms {
    fn read() -> Self {
        let mut table = Self::default();
        let stems = |text: &str| spelled(text).iter().map(|word| stem(word)).collect_vec();
        for form in tables::role("ignored") {
            table.add(stems(form), Vec::new());
        }
        for [words, forms] in rows(tables::WORD_SYNONYMS) {
            let words = stems(words);
            if words.len() == 1 {
                table.phrases.entry(words[0].clone()).or_insert_with(|| words.clone());
            }
            for form in forms.split('|') {
                if let Some(root) = form.strip_suffix('-') {
                    table.roots.insert(root, words.clone());
                } else if let Some(ending) = form.strip_prefix('-') {
                    // Padded, so that it is stemmed as it would be at the end of a word.
                    table.endings.insert(stem(&format!("____{ending}")).split_off(4), words.clone());
                } else {
                    table.add(stems(form), words.clone());
                }
            }
        }
        table
    }

    fn add(&mut self, phrase: Vec<String>, words: Vec<String>) {
        if phrase.len() > 1 {
            self.openers.insert(phrase[0].clone());
        }
        self.phrases.insert(phrase.join(" "), words);
    }

    /// How many of the stems the first word or phrase takes, and what it means.
    fn leading(&self, stems: &[String]) -> (usize, Vec<String>) {
        let longest = if self.openers.contains(&stems[0]) { stems.len().min(LONGEST_SYNONYM) } else { 1 };
        let listed = (1..=longest).rev().find_map(|n| Some((n, self.phrases.get(&stems[..n].join(" "))?.clone())));
        listed.unwrap_or_else(|| (1, self.compound(&stems[0]).unwrap_or_else(|| vec![stems[0].clone()])))
    }

    /// The meaning of a word made wholly of known parts, such as "hepato-spleno-megaly".
    fn compound(&self, stem: &str) -> Option<Vec<String>> {
        // The first half of "gastro-esophageal".
        if let Some(root) = stem.strip_suffix('o').and_then(|root| self.roots.get(root)).filter(|_| stem.len() > 4) {
            return Some(root.clone());
        }
        let cuts = if stem.len() <= LONGEST_WORD { 2..stem.len() } else { 0..0 };
        cuts.rev().find_map(|cut| {
            let (root, rest) = (self.roots.get(&stem[..cut])?, &stem[cut..]);
            let tail = std::iter::once(rest).chain(rest.strip_prefix(['o', 'i'])).find_map(|rest| {
                let whole = || self.phrases.get(rest).filter(|words| rest.len() > 4 && !words.is_empty());
                self.endings.get(rest).or_else(whole).cloned().or_else(|| self.compound(rest))
            })?;
            Some([root.clone(), tail].concat())
        })
    }
}
