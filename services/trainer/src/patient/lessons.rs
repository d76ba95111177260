//! What one run teaches: each statement from several sides, what is not known, and a little that is about nobody.

use anamnesis_conversation::ask::Consultation;
use anamnesis_conversation::weights::{Key, SYSTEM, Statement, UNKNOWN};
use anamnesis_core::{Deidentified, Fact, FactKind, Memory};
use anamnesis_memory::Masker;
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::query::words;
use anamnesis_model::train::{Example, Span};
use anamnesis_ontology::prose;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::wordings::{Asker, OWNERS, QUESTIONS, STRANGERS, Side};

/// The sides that a statement is asked from, in turn.
const SIDES: [Side; 7] = [Side::Named, Side::Own, Side::Shaped, Side::Cued, Side::Own, Side::Shaped, Side::Cued];
/// How often a question is drawn again before its side is given up.
const DRAWS: usize = 30;
const ANCHORS: &str = include_str!("../../data/patient/anchors.tsv");

pub struct Lessons<'a> {
    statements: &'a [Statement],
    /// What the rules can match a question to.
    facts: Vec<&'a Memory<Fact>>,
    masker: &'a Masker,
    random: StdRng,
}

impl<'a> Lessons<'a> {
    pub fn new(consultation: &'a Consultation, masker: &'a Masker, statements: &'a [Statement], seed: u64) -> Self {
        let mut facts = PersonalFacts::of(&consultation.chart, &consultation.context).current;
        facts.extend(consultation.chart.facts.iter().filter(|fact| fact.kind == FactKind::Allergy));
        Self { statements, facts, masker, random: StdRng::seed_from_u64(seed) }
    }

    /// Finding the key takes many wordings and the value few, so only the first `whole` answers go on to the value.
    pub fn teaching(&mut self, statement: &Statement, count: usize, whole: usize) -> Vec<Example> {
        let (mut asker, text) = (Asker::of(statement), statement.masked.as_str());
        let key = text.find(": ").filter(|_| statement.key.attribute != anamnesis_conversation::weights::SAYING);
        let mut examples = Vec::new();
        for (at, side) in SIDES.into_iter().cycle().take(count).enumerate() {
            let fitting = (0..DRAWS).find_map(|_| {
                let question = asker.ask(side, &mut self.random);
                let found = self.found_by_rules(&question);
                let is_own =
                    statement.citations.iter().any(|citation| found.iter().any(|one| one.id == citation.memory));
                (is_own || found.is_empty() && (side != Side::Cued || statement.is_clinical)).then_some(question)
            });
            let question = fitting.unwrap_or_else(|| asker.ask(Side::Named, &mut self.random));
            let question = self.masker.mask(&question).text;
            examples.push(match key.filter(|_| at >= whole) {
                Some(end) => example(question, &text[..end], 0.0),
                None => example(question, text, 1.0),
            });
        }
        examples
    }

    /// Questions that nothing answers, each near to something that is known.
    pub fn not_knowing(&mut self, count: usize) -> Vec<Example> {
        let mut examples = Vec::new();
        for side in [Side::Named, Side::Shaped, Side::Own].into_iter().cycle().take(count * DRAWS) {
            if examples.len() == count {
                break;
            }
            let key = self.near_miss();
            let question = Asker::new(&key).ask(side, &mut self.random);
            if self.statements.iter().all(|known| known.key != key) && self.found_by_rules(&question).is_empty() {
                let answer = self.masker.mask(&key.with(UNKNOWN)).text;
                examples.push(example(self.masker.mask(&question).text, answer.as_str(), 1.0));
            }
        }
        examples
    }

    pub fn probe(&self, statement: &Statement) -> Deidentified {
        self.masker.mask(&Asker::of(statement).probe()).text
    }

    fn near_miss(&mut self) -> Key {
        let (statements, random) = (self.statements, &mut self.random);
        let [known, other] =
            [(); 2].map(|()| statements.choose(random).map_or(Key::own("name"), |one| one.key.clone()));
        let mut pick = |words: &[&str]| words.choose(random).copied().unwrap_or_default().to_owned();
        let (someone, usual) = (Some(pick(&OWNERS.names())), pick(&QUESTIONS.names()));
        let [attribute, favorite, named, result] =
            ["attribute", "favorite", "named", "result"].map(|kind| pick(STRANGERS.get(kind)));
        let key = match self.random.random_range(0..20) {
            0..=3 => Key { owner: someone, attribute: "name".into() },
            4..=5 => Key { owner: someone, ..known },
            6..=7 => Key { owner: other.owner, ..known },
            8 => Key { attribute: usual, ..known },
            9 => Key { attribute: format!("previous {}", known.attribute), ..known },
            10..=14 => Key::own(usual),
            15..=16 => Key::own(attribute),
            17 => Key::own(format!("favorite {favorite}")),
            18 => Key::own(format!("{named} name")),
            _ => Key::own(result),
        };
        match key.attribute.strip_suffix("'s name") {
            Some(person) => Key { owner: Some(person.into()), attribute: "name".into() },
            None => key,
        }
    }

    fn found_by_rules(&self, question: &str) -> Vec<&'a Memory<Fact>> {
        let Some(asked) = prose::personal_question(question) else { return Vec::new() };
        let found = asked.answers(self.facts.iter().map(|fact| &fact.body));
        self.facts.iter().copied().filter(|fact| found.iter().any(|one| std::ptr::eq(*one, &fact.body))).collect()
    }
}

pub fn taught_anchors() -> Vec<Example> {
    anchors("taught")
}

/// General questions that nothing is trained on.
pub fn held_anchors() -> Vec<Example> {
    anchors("held")
}

fn anchors(mark: &str) -> Vec<Example> {
    let marked = words::rows(ANCHORS).filter(|row| row[0] == mark);
    marked.map(|row| example(Deidentified::vouch(row[1]), row[2], 1.0)).collect()
}

/// `answer` is masked already. `end` weighs the end of the turn.
fn example(user: Deidentified, answer: &str, end: f32) -> Example {
    let answer = [(answer, 1.0), ("", end)].map(|(text, weight)| Span { text: Deidentified::vouch(text), weight });
    Example { system: Deidentified::vouch(SYSTEM), user, answer: answer.into() }
}
