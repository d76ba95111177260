//! The many ways to ask for one thing, made from tables of frames and the ontology's own words.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anamnesis_conversation::weights::{Key, SAYING, Statement};
use anamnesis_memory::query::words;
use itertools::Itertools;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// Lines of a name, a tab, and phrases between bars.
pub struct Table(BTreeMap<&'static str, Vec<&'static str>>);

macro_rules! table {
    ($($path:literal),+) => {
        LazyLock::new(|| Table::read(&[$(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path))),+]))
    };
}

static FRAMES: LazyLock<Table> = table!("data/patient/frames.tsv");
pub static QUESTIONS: LazyLock<Table> = table!("data/patient/questions.tsv");
pub static STRANGERS: LazyLock<Table> = table!("data/patient/strangers.tsv");
static SYNONYMS: LazyLock<Table> = table!("../../ontology/data/prose/personal/synonyms.tsv");
static CUES: LazyLock<Table> = table!("../../ontology/data/prose/personal/hints.tsv");
pub static OWNERS: LazyLock<Table> = table!(
    "../../ontology/data/prose/relatives.tsv",
    "../../ontology/data/prose/companions.tsv",
    "../../ontology/data/prose/personal/acquaintances.tsv"
);

/// How a clinician may speak of the patient, as subject, object and possessive.
const THIRD_PERSONS: [[&str; 3]; 3] =
    [["she", "her", "her"], ["he", "him", "his"], ["the patient", "the patient", "the patient's"]];

impl Table {
    fn read(files: &[&'static str]) -> Self {
        let mut table: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let lines = files.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with('#'));
        for (name, phrases) in lines.filter_map(|line| line.split_once('\t')) {
            table.entry(name).or_default().extend(phrases.split(" | "));
        }
        Self(table)
    }

    pub fn get(&self, name: &str) -> &[&'static str] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.0.keys().copied().collect()
    }

    /// Half the time, another phrase for `name`.
    fn vary<'a>(&self, name: &'a str, random: &mut StdRng) -> &'a str {
        self.get(name).choose(random).copied().filter(|_| random.random_bool(0.5)).unwrap_or(name)
    }
}

/// Where a question comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// It names the attribute, or a synonym.
    Named,
    /// It is put as such attributes are: "when" for a date, "like best" for a favourite.
    Shaped,
    /// It is one of the attribute's own.
    Own,
    /// It is strung together from words that point to the attribute, and may mean something else or nothing.
    Cued,
}

/// Deals out questions for one key, and repeats a wording only when the others have had their turn.
pub struct Asker {
    /// Whose attribute it is, unless what is asked for is that person's name.
    owner: Option<String>,
    /// Its notions, in order.
    it: Vec<String>,
    thing: Vec<String>,
    shape: &'static str,
    own: Vec<&'static str>,
    cues: Vec<String>,
    decks: [Vec<&'static str>; 4],
}

impl Asker {
    pub fn new(key: &Key) -> Self {
        let (owner, it, name) = match (&key.owner, key.attribute.as_str()) {
            (Some(person), "name") => (None, vec![person.clone()], format!("{person}'s name")),
            _ => (key.owner.clone(), notions(&key.attribute), key.attribute.clone()),
        };
        let (shape, thing) = match &it[..] {
            _ if name != key.attribute => ("person", it.clone()),
            [first, rest @ ..] if first == "favorite" && !rest.is_empty() => ("favorite", rest.to_vec()),
            [rest @ .., last] if !rest.is_empty() => {
                let shape = FRAMES.names().into_iter().find(|shape| last.ends_with(shape)).unwrap_or("any");
                (shape, rest.to_vec())
            }
            _ => ("any", it.clone()),
        };
        // A running goal is asked for as any goal is.
        let is_kind_of = |last: &&String| QUESTIONS.get(&name).is_empty() && shape == "any" && **last != name;
        let own = QUESTIONS.get(it.last().filter(is_kind_of).unwrap_or(&name)).to_vec();
        let notion = |word: &str| SYNONYMS.names().into_iter().find(|notion| SYNONYMS.get(notion).contains(&word));
        let pointed = it.iter().map(|word| notion(word).unwrap_or(word)).chain([name.as_str()]).unique();
        let cues = pointed.flat_map(|notion| CUES.get(notion)).map(ToString::to_string).collect();
        Self { owner, it, thing, shape, own, cues, decks: Default::default() }
    }

    /// A saying has no attribute, so it is asked for by its longer words.
    pub fn of(statement: &Statement) -> Self {
        if statement.key.attribute != SAYING {
            return Self::new(&statement.key);
        }
        let said = words::split(&statement.text).into_iter().skip(1).map(|word| word.text).collect_vec();
        let longest = said.iter().map(String::len).max().unwrap_or_default();
        let cues = said.into_iter().filter(|word| word.len() >= longest.min(4)).collect_vec();
        let it = cues.iter().take(3).cloned().collect_vec();
        Self { owner: None, thing: it.clone(), it, shape: SAYING, own: Vec::new(), cues, decks: Default::default() }
    }

    pub fn ask(&mut self, side: Side, random: &mut StdRng) -> String {
        let side = match side {
            Side::Own if self.own.is_empty() => Side::Shaped,
            Side::Cued if self.cues.is_empty() || self.shape == SAYING => Side::Shaped,
            Side::Shaped if self.shape == "any" && !self.own.is_empty() => Side::Own,
            side => side,
        };
        let deck = &mut self.decks[side as usize];
        if deck.is_empty() {
            deck.extend(match side {
                Side::Named => FRAMES.get("any"),
                Side::Shaped => FRAMES.get(self.shape),
                Side::Own => &self.own,
                Side::Cued => FRAMES.get("cue"),
            });
            deck.shuffle(random);
        }
        let mut question = deck.pop().unwrap_or_default().to_owned();
        for (slot, notions) in [("{it}", &self.it), ("{thing}", &self.thing)] {
            let table = if self.shape == "person" { &OWNERS } else { &SYNONYMS };
            question = question.replace(slot, &notions.iter().map(|notion| table.vary(notion, random)).join(" "));
        }
        for _ in 0..question.matches("{cue}").count() {
            question = question.replacen("{cue}", self.cues.choose(random).map_or("", String::as_str), 1);
        }
        let owner = self.owner.as_ref().map(|owner| OWNERS.vary(owner, random));
        let question = of_owner(&question, owner);
        THIRD_PERSONS
            .choose(random)
            .filter(|_| random.random_bool(0.2))
            .map_or(question.clone(), |&who| said_of(&question, who))
    }

    /// In a wording that is never taught.
    pub fn probe(&self) -> String {
        of_owner(&FRAMES.get("probe")[0].replace("{it}", &self.it.join(" ")), self.owner.as_deref())
    }
}

/// "favorite ice cream" is two notions.
fn notions(attribute: &str) -> Vec<String> {
    let join = |one: String, next: String| match format!("{one} {next}") {
        both if SYNONYMS.get(&both).is_empty() => Err((one, next)),
        both => Ok(both),
    };
    attribute.split(' ').map(String::from).coalesce(join).collect()
}

fn of_owner(question: &str, owner: Option<&str>) -> String {
    let Some(owner) = owner else { return question.into() };
    let owner = format!("my {owner}");
    let possessive = format!("{owner}'s");
    let turned = said_of(question, [&owner, &owner, &possessive]);
    if turned == question { question.replacen("the ", &format!("{possessive} "), 1) } else { turned }
}

/// Turns a question in the first person into one about someone else.
fn said_of(question: &str, [subject, object, possessive]: [&str; 3]) -> String {
    let (words, mut turned, mut copied) = (words::split(question), String::new(), 0);
    for (at, word) in words.iter().enumerate() {
        let is_before_i = words.get(at + 1).is_some_and(|next| next.text == "i");
        let other = match word.text.as_str() {
            "i" => subject,
            "me" if at > 1 => object,
            "my" | "mine" => possessive,
            "do" if is_before_i => "does",
            "have" if is_before_i => "has",
            "am" => "is",
            _ => continue,
        };
        turned.extend([&question[copied..word.range.start], other]);
        copied = word.range.end;
    }
    turned + &question[copied..]
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    const SIDES: [Side; 4] = [Side::Named, Side::Shaped, Side::Own, Side::Cued];

    #[test]
    fn every_slot_is_filled_and_no_taught_wording_is_the_probe() {
        let mut random = StdRng::seed_from_u64(1);
        for attribute in QUESTIONS.names().into_iter().chain(["kayak name", "favorite", "{cue}", ""]) {
            let mut asker = Asker::new(&Key::own(attribute));
            for side in SIDES.into_iter().cycle().take(40) {
                let question = asker.ask(side, &mut random);
                assert!(question != asker.probe() && (!question.contains('{') || attribute == "{cue}"), "{question}");
            }
        }
    }

    #[test]
    fn a_question_about_a_relative_speaks_of_them() {
        assert_eq!(of_owner("Where do I keep my key?", Some("niece")), "Where does my niece keep my niece's key?");
        assert_eq!(of_owner("Tell me the size.", Some("niece")), "Tell me my niece's size.");
        assert_eq!(said_of("Who am I seeing?", THIRD_PERSONS[0]), "Who is she seeing?");
    }
}
