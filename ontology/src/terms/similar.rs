//! Names whose meaning is close to a phrase's. Rare words count for more than common ones.

use std::sync::LazyLock;

use fst::Streamer;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::pack::{Pack, Section};
use super::tables;
use super::words::{self, DENIED};

/// Words that say little, such as "disease", keep this share of their weight.
const LIGHT: f32 = 0.2;
/// What a name denies and the phrase does not mention: "without complication" is the default.
const UNMENTIONED_DENIAL: f32 = 0.1;
/// A name that says more than the phrase claims what nobody said, which is worse than one that says less.
const CLAIM_PENALTY: f32 = 1.5;
const NEAR_WORD: f32 = 0.85;
const BROADER_WORD: f32 = 0.45;
const IN_OTHER_NAME: f32 = 0.7;

static OPPOSITES: LazyLock<Vec<Vec<String>>> =
    LazyLock::new(|| tables::role("opposites").map(words::meaning).collect());

type WordId = u32;

struct Word {
    text: String,
    weight: f32,
    decisive: bool,
    /// The names that hold it.
    names: Vec<u32>,
}

pub struct SimilarNames {
    ids: FxHashMap<String, WordId>,
    words: Vec<Word>,
    /// Each name's words, and where its hits are.
    names: Vec<(Box<[WordId]>, u64)>,
}

pub struct Similar {
    shared: f32,
    claimed: f32,
    /// The words of the phrase that the name lacks, each by its place in the meaning and with its weight.
    pub missed: Vec<(usize, f32)>,
    /// Whether the phrase holds all that the name says.
    pub implied: bool,
    pub hits: u64,
}

impl Similar {
    /// 1 where the meanings are the same. `is_elsewhere` tells whether another name of the concept has a missed word.
    pub fn score(&self, is_elsewhere: impl Fn(usize) -> bool) -> f32 {
        let missed: f32 = self.missed.iter().map(|(_, weight)| weight).sum();
        let found: f32 = self.missed.iter().filter(|(word, _)| is_elsewhere(*word)).map(|(_, weight)| weight).sum();
        (self.shared + IN_OTHER_NAME * found) / (self.shared + missed + self.claimed)
    }
}

/// A word of the phrase, with the known words that may stand for it and how well.
struct Sought {
    weight: f32,
    decisive: bool,
    forms: Vec<(WordId, f32)>,
    /// Words that contradict it.
    opposites: Vec<WordId>,
}

impl SimilarNames {
    pub fn new(pack: &Pack) -> Self {
        let mut index = Self { ids: FxHashMap::default(), words: Vec::new(), names: Vec::new() };
        let meanings = pack.map(Section::Meanings);
        let mut stream = meanings.stream();
        while let Some((meaning, hits)) = stream.next() {
            let words = str::from_utf8(meaning).unwrap_or_default().split(' ').map(|word| index.add(word)).collect();
            index.names.push((words, hits));
        }
        for word in &mut index.words {
            word.weight = weight(&word.text, word.names.len(), index.names.len());
        }
        index
    }

    fn add(&mut self, text: &str) -> WordId {
        let id = self.ids.get(text).copied().unwrap_or_else(|| {
            self.ids.insert(text.into(), self.words.len() as WordId);
            self.words.push(Word {
                text: text.into(),
                weight: 0.0,
                decisive: words::is_decisive(text),
                names: Vec::new(),
            });
            self.words.len() as WordId - 1
        });
        self.words[id as usize].names.push(self.names.len() as u32);
        id
    }

    /// The names that score `floor` or more, best first.
    pub fn find(&self, meaning: &[String], floor: f32) -> Vec<Similar> {
        let exact_only = meaning.iter().any(|word| words::is_beside_drug(word));
        let sought = meaning.iter().map(|word| self.sought(word, meaning, exact_only)).collect_vec();
        let total: f32 = sought.iter().map(|word| word.weight).sum();
        let mut shared: FxHashMap<u32, f32> = FxHashMap::default();
        for word in &sought {
            for &name in word.forms.iter().flat_map(|&(id, _)| &self.words[id as usize].names) {
                *shared.entry(name).or_default() += word.weight;
            }
        }
        let candidates = shared.into_iter().filter(|&(_, weight)| weight >= floor * total);
        let compared = candidates.filter_map(|(name, _)| self.compare(&sought, name));
        let scored = compared.map(|name| (name.score(|_| false), name)).filter(|(score, _)| *score >= floor);
        scored.sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.hits.cmp(&b.1.hits))).map(|(_, name)| name).collect()
    }

    /// Where the hits are of the names that hold every word, shortest name first.
    pub fn holding(&self, meaning: &[String]) -> Vec<u64> {
        let wanted: Vec<_> = meaning.iter().map(|word| self.ids.get(word)).collect::<Option<_>>().unwrap_or_default();
        let rarest = wanted.iter().map(|&&id| &self.words[id as usize].names).min_by_key(|names| names.len());
        let names = rarest.into_iter().flatten().map(|&name| &self.names[name as usize]);
        let names = names.filter(|(words, _)| wanted.iter().all(|id| words.contains(id)));
        names.sorted_by_key(|(words, _)| words.len()).map(|(_, hits)| *hits).collect()
    }

    fn sought(&self, text: &str, meaning: &[String], exact_only: bool) -> Sought {
        let same = self.ids.get(text).copied();
        let mut forms = same.map(|id| (id, 1.0)).into_iter().collect_vec();
        if !exact_only && text.len() > 5 {
            let near = (0..).zip(&self.words).filter(|(_, word)| is_near(text, &word.text));
            forms.extend(near.map(|(id, _)| (id, NEAR_WORD)));
            if forms.is_empty() {
                forms.extend(self.broader_word(text).map(|id| (id, BROADER_WORD)));
            }
        }
        let uses = forms.first().map_or(0, |&(id, _)| self.words[id as usize].names.len());
        let denial = text.strip_prefix(DENIED).map_or_else(|| format!("{DENIED}{text}"), Into::into);
        let negation = text.strip_prefix("non").map_or_else(|| format!("non{text}"), Into::into);
        let listed = OPPOSITES.iter().filter(|set| set.iter().any(|word| word == text)).flatten();
        let opposites = listed.chain([&denial, &negation]).filter(|word| !meaning.contains(word));
        Sought {
            weight: weight(text, uses, self.names.len()),
            decisive: words::is_decisive(text),
            forms,
            opposites: opposites.filter_map(|word| self.ids.get(word).copied()).collect(),
        }
    }

    /// The known word that an unknown compound ends in: a "fibrochondrosarcoma" is a chondrosarcoma.
    fn broader_word(&self, text: &str) -> Option<WordId> {
        let cuts = (4..text.len().saturating_sub(5)).filter_map(|cut| text.split_at_checked(cut));
        let mut compounds = cuts.filter(|(first, _)| first.ends_with('o') && !words::is_prefix(first));
        compounds.find_map(|(_, last)| self.ids.get(last).copied())
    }

    fn compare(&self, sought: &[Sought], name: u32) -> Option<Similar> {
        let (words, hits) = &self.names[name as usize];
        let (mut shared, mut missed, mut claimed, mut implied) = (0.0, Vec::new(), 0.0, true);
        for (place, word) in sought.iter().enumerate() {
            let likeness = word.forms.iter().find(|(id, _)| words.contains(id)).map_or(0.0, |form| form.1);
            if likeness == 0.0 && (word.decisive || word.opposites.iter().any(|id| words.contains(id))) {
                return None;
            }
            shared += likeness * word.weight;
            missed.extend((likeness < 1.0).then_some((place, (1.0 - likeness) * word.weight)));
        }
        for id in words.iter().filter(|&id| !sought.iter().flat_map(|word| &word.forms).any(|form| form.0 == *id)) {
            let word = &self.words[*id as usize];
            if word.decisive || words::is_site(&word.text) || words::is_process(&word.text) {
                return None;
            }
            let denied = word.text.starts_with(DENIED);
            claimed += word.weight * if denied { UNMENTIONED_DENIAL } else { CLAIM_PENALTY };
            implied &= denied || words::is_light(&word.text);
        }
        Some(Similar { shared, claimed, missed, implied, hits: *hits })
    }
}

fn weight(word: &str, uses: usize, names: usize) -> f32 {
    let rarity = (1.0 + names as f32 / (uses as f32 + 5.0)).ln();
    if words::is_light(word) { LIGHT * rarity } else { rarity }
}

/// Two forms of one word: one is the other with a letter or two more.
fn is_near(word: &str, known: &str) -> bool {
    let (shorter, longer) = if word.len() < known.len() { (word, known) } else { (known, word) };
    shorter.len() >= 6 && longer.strip_prefix(shorter).is_some_and(|rest| (1..=2).contains(&rest.len()))
}
