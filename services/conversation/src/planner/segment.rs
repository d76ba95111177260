//! The ways to cut a question into pieces that cover every word, the likeliest first.

use anamnesis_memory::query::words::{self, Word};
use anamnesis_memory::query::{Executor, Fit, Naming, Topic};
use itertools::Itertools;

use super::dates::Cursor;
use super::lexicon::{Ask, LEXICON, Meaning};
use super::pieces::{Name, Piece, Pieces};
use super::{NotUnderstood, spelling};

const LONGEST_QUESTION: usize = 600;
const LONGEST_LABEL: usize = 40;
const LONGEST_NAME: usize = 8;
const LONGEST_UNIT: usize = 5;
const READINGS: usize = 24;
/// A sentence that opens with one of these, and has no question mark, tells and does not ask.
const SUBJECTS: [&str; 4] = ["he", "she", "they", "we"];
/// "Stop metformin" is an order, and "stop date of metformin" a question.
const COMMANDS: [&str; 10] =
    ["administer", "admit", "begin", "discontinue", "dispense", "order", "prescribe", "refer", "start", "stop"];

// The cheapest reading wins, so a long phrase beats its parts and the lexicon beats a name of the same words.
const PHRASE: u32 = 10;
const NAME: u32 = 11;
const LOOSE_NAME: u32 = 16;
const UNKNOWN: u32 = 10_000;

struct Span {
    end: usize,
    cost: u32,
    /// `None` for a word that is not understood.
    piece: Option<Piece>,
}

/// A span, and which of the paths from its end follows it.
struct Path {
    cost: u32,
    span: usize,
    rest: usize,
}

pub(super) fn readings(question: &str, executor: Executor) -> Result<Vec<Pieces>, NotUnderstood> {
    if question.len() > LONGEST_QUESTION {
        return Err(NotUnderstood::default());
    }
    // "# flu shots" counts them, and "chest tube #1" is a name.
    let counted = question.trim_start().strip_prefix("# ").filter(|rest| !rest.starts_with("of "));
    let question = &counted.map_or_else(|| question.replace("# of", "number of"), |rest| format!("number of {rest}"));
    let is_problem = |key: &str| {
        executor.labelled(key).contains(&Naming::Topic(Topic::Problem)) || executor.ontology.terms.lookup(key).is_some()
    };
    let typed = spelling::reworded(&words::split(question), is_problem);
    let opens_with = |words: &[&str]| typed.first().is_some_and(|first| words.contains(&first.text.as_str()));
    let is_field = |key: &str| matches!(LEXICON.meanings(key), [Meaning::Field(_), ..]);
    let names_field = matches!(&typed[..], [first, second, ..]
        if is_field(&second.text) || is_field(&format!("{} {}", first.text, second.text)));
    if opens_with(&SUBJECTS) && !question.contains('?') || opens_with(&COMMANDS) && !names_field {
        return Err(NotUnderstood::default());
    }
    let own = own_words(executor);
    let mend = |word: &Word| {
        spelling::mend(&word.text, executor).filter(|_| !own.iter().any(|key| words::holds(key, &word.text)))
    };
    let words = typed
        .iter()
        .map(|word| Word { text: mend(word).unwrap_or_else(|| word.text.clone()), range: word.range.clone() })
        .collect_vec();
    let cutter = Cutter { text: question, words: &words, own, executor };
    let spans = (0..words.len()).map(|at| cutter.spans_from(at)).collect_vec();

    let mut paths: Vec<Vec<Path>> = (0..=words.len()).map(|_| Vec::new()).collect();
    paths[words.len()].push(Path { cost: 0, span: 0, rest: 0 });
    for at in (0..words.len()).rev() {
        let onwards = |(span, first): (usize, &Span)| {
            let cost = first.cost;
            paths[first.end].iter().enumerate().map(move |(rest, path)| Path { cost: cost + path.cost, span, rest })
        };
        paths[at] =
            spans[at].iter().enumerate().flat_map(onwards).sorted_by_key(|path| path.cost).take(READINGS).collect();
    }
    let walk = |first: usize| {
        let steps = std::iter::successors(Some((0, first)), |&(at, path): &(usize, usize)| {
            let path = &paths[at][path];
            Some((spans.get(at)?[path.span].end, path.rest))
        });
        steps.filter_map(|(at, path)| Some((at, &spans.get(at)?[paths[at][path].span])))
    };
    if paths[0][0].cost >= UNKNOWN {
        let unknown = walk(0)
            .filter(|(_, span)| span.piece.is_none())
            .map(|(at, _)| question[words[at].range.clone()].to_owned());
        return Err(NotUnderstood { words: unknown.unique().collect() });
    }
    let whole = (0..paths[0].len()).filter(|&path| paths[0][path].cost < UNKNOWN);
    Ok(whole.map(|path| Pieces::new(walk(path).filter_map(|(_, span)| span.piece.clone()).collect())).collect())
}

/// The keys of this patient's names and numbers. Anyone else's are not understood, and so never answered for.
fn own_words(executor: Executor) -> Vec<String> {
    let person = &executor.chart.person;
    let names = person.names.iter().flat_map(|name| name.given.iter().chain([&name.family]));
    names.chain(person.identifiers.iter().map(|identifier| &identifier.value)).map(|text| words::key(text)).collect()
}

struct Cutter<'a> {
    text: &'a str,
    words: &'a [Word],
    own: Vec<String>,
    executor: Executor<'a>,
}

impl Cutter<'_> {
    fn spans_from(&self, start: usize) -> Vec<Span> {
        let mut spans = self.figures(start);
        let mut key = String::new();
        for end in start + 1..=self.words.len().min(start + LONGEST_LABEL) {
            key.extend([if key.is_empty() { "" } else { " " }, &self.words[end - 1].text]);
            let meanings = if end - start <= LEXICON.longest { LEXICON.meanings(&key) } else { &[] };
            for meaning in meanings.iter().filter(|meaning| !meaning.is_name()) {
                let piece = if *meaning == Meaning::Relative {
                    Piece::Relative(key.clone())
                } else {
                    Piece::Word(meaning.clone())
                };
                spans.push(Span { end, cost: PHRASE, piece: Some(piece) });
            }
            spans.extend(self.name(start, end, &key, meanings));
            if end - start <= LONGEST_UNIT {
                spans.extend(self.unit(start, end));
            }
            // A patient may be called Iron or April, so the name comes last of what the word can be.
            if self.own.contains(&key)
                && spans.iter().all(|span| span.end != end || matches!(span.piece, Some(Piece::Number(_))))
            {
                spans.push(Span { end, cost: PHRASE, piece: Some(Piece::Word(Meaning::Filler)) });
            }
        }
        spans.push(Span { end: start + 1, cost: UNKNOWN, piece: None });
        spans
    }

    fn figures(&self, at: usize) -> Vec<Span> {
        let readers: [fn(&mut Cursor) -> Option<Piece>; 6] = [
            |cursor| cursor.stretch().map(Piece::Stretch),
            |cursor| cursor.window().map(Piece::Window),
            |cursor| cursor.reach().map(Piece::Reach),
            |cursor| cursor.pressure().map(|(systolic, diastolic)| Piece::Pressure(systolic, diastolic)),
            |cursor| cursor.ordinal().map(|place| Piece::Word(Meaning::Nth(place))),
            |cursor| cursor.number().map(Piece::Number),
        ];
        let read = |read: fn(&mut Cursor) -> Option<Piece>| {
            let mut cursor = Cursor { text: self.text, words: self.words, at, context: self.executor.context };
            let piece = read(&mut cursor)?;
            Some(Span {
                end: cursor.at,
                cost: match piece {
                    // "In the last 24 hours of the stay" does not count back from now.
                    Piece::Stretch(_) => PHRASE - 1,
                    Piece::Window(_) => PHRASE,
                    _ => NAME,
                },
                piece: Some(piece),
            })
        };
        readers.into_iter().filter_map(read).collect()
    }

    fn as_typed(&self, start: usize, end: usize) -> &str {
        &self.text[self.words[start].range.start..self.words[end - 1].range.end]
    }

    /// A unit follows a number or "in".
    fn unit(&self, start: usize, end: usize) -> Option<Span> {
        let before = &self.words[start.checked_sub(1)?].text;
        let from = self.words[start].range.start;
        let lead = self.text[..from].chars().next_back().filter(|mark| "°/".contains(*mark)).map_or(0, char::len_utf8);
        let unit = &self.text[from - lead..self.words[end - 1].range.end];
        let is_unit = (before == "in" || before == "many" || before.ends_with(|c: char| c.is_ascii_digit()))
            && self.words[end - 1].text != "in"
            && (self.words[start].text == "10" || !unit.starts_with(|c: char| c.is_ascii_digit()))
            // "/11/2024" is the rest of a date.
            && !unit.chars().all(|letter| letter.is_ascii_digit() || letter == '/')
            && self.executor.ontology.measures.is_unit(unit);
        is_unit.then(|| Span { end, cost: NAME, piece: Some(Piece::Unit(unit.into())) })
    }

    fn name(&self, start: usize, end: usize, key: &str, meanings: &[Meaning]) -> Option<Span> {
        let words = &self.words[start..end];
        let own_meaning = |word: &Word| LEXICON.meanings(&word.text).iter().find(|meaning| !meaning.is_name());
        let meaningful = words.iter().filter_map(own_meaning).count() as u32;
        let is_edge = |word: &Word| {
            word.text.len() == 1
                || !own_meaning(word)
                    .is_some_and(|meaning| meaning.is_glue() || matches!(meaning, Meaning::And | Meaning::Or))
        };
        let ends_in_unit = words.len() > 2 && words[words.len() - 2].text == "in" && self.unit(end - 1, end).is_some();
        let is_shaped = words.len() <= LONGEST_NAME
            && !ends_in_unit
            && own_meaning(&words[0]) != Some(&Meaning::Ask(Ask::HowMany))
            && is_edge(&words[0])
            && is_edge(&words[words.len() - 1]);
        let has_content =
            words.iter().any(|word| own_meaning(word).is_none() && word.text.contains(char::is_alphabetic));
        let is_mended = words::key(self.as_typed(start, end)) != key;
        let mut text = if is_mended { key.to_owned() } else { closed(self.as_typed(start, end)) };

        let mut labelled = self.executor.labelled(key);
        // "Wound cultures" are the tests of that name, whatever specimen each was filed under.
        if let Some(one) = key.strip_suffix('s').filter(|one| labelled.is_empty() && one.ends_with(" culture")) {
            labelled = self.executor.labelled(one);
            text = if labelled.is_empty() { text } else { one.into() };
        }
        let mut namings = labelled.into_iter().map(|naming| (Fit::Exact, naming)).collect_vec();
        namings.extend(meanings.iter().filter_map(listed).map(|naming| (Fit::Known, naming)));
        let mut is_term_only = false;
        if is_shaped {
            let mut known = self.known(&text, has_content);
            if let Some(singular) =
                text.strip_suffix('s').filter(|singular| known.is_empty() && namings.is_empty() && singular.len() > 1)
            {
                known = self.known(singular, has_content);
                text = if known.is_empty() { text } else { singular.into() };
            }
            is_term_only = namings.is_empty()
                && known.iter().all(|naming| matches!(naming, Naming::Topic(Topic::Problem | Topic::Procedure)));
            namings.extend(known.into_iter().map(|naming| (Fit::Known, naming)));
        }
        let is_loose = namings.is_empty();
        if is_shaped && has_content && key.len() > 1 {
            namings.extend(self.executor.partly_labelled(key).into_iter().map(|naming| (Fit::Loose, naming)));
        }
        // A disease names a vaccine only beside the word "vaccine".
        let is_vaccine = is_shaped && has_content && self.executor.ontology.drugs.vaccine(&text).is_some();
        namings.extend(is_vaccine.then_some((Fit::Loose, Naming::Topic(Topic::Vaccine))));
        // "Family history of stroke" is also a title, but its parts say more.
        let names_output =
            words.iter().filter_map(own_meaning).any(|meaning| *meaning == Meaning::Topic(Topic::Output));
        let is_drug = namings.iter().any(|(_, naming)| *naming == Naming::Topic(Topic::Drug));
        let has_route = is_drug && self.executor.ontology.drugs.route(&words[0].text).is_some();
        // Cells have a count; "creatinine count" asks how many results there are.
        let is_weighed = |unit: &str| unit.starts_with("mg") || unit.starts_with("g/") || unit.contains("mol");
        let is_tally = key.ends_with(" count")
            && self.executor.ontology.measures.lookup(key).and_then(|measure| measure.unit()).is_some_and(is_weighed);
        let is_padding = |word: &Word| {
            matches!(
                own_meaning(word),
                Some(Meaning::Act(_) | Meaning::Test | Meaning::Field(_) | Meaning::Topic(Topic::Result))
            )
        };
        let is_padded = words.len() > 1
            && meanings.is_empty()
            && (has_route || is_tally || is_padding(&words[0]) || is_padding(&words[words.len() - 1]));
        let is_exact = namings.first().is_some_and(|(fit, _)| *fit == Fit::Exact);
        let swallowed = if is_loose || is_term_only || is_padded && !is_exact || names_output && !is_exact {
            (meaningful + u32::from(has_route && !is_loose)) * (PHRASE + 2)
        } else {
            0
        };
        let cost = swallowed + if is_loose { LOOSE_NAME } else { NAME };
        (!namings.is_empty()).then_some(Span { end, cost, piece: Some(Piece::Name(Name { text, namings })) })
    }

    /// What the ontology takes the phrase for. Words of the lexicon alone are no disease or drug: "all", "as".
    fn known(&self, phrase: &str, has_content: bool) -> Vec<Naming> {
        let ontology = self.executor.ontology;
        let mut topics = Vec::new();
        if has_content || phrase.contains(' ') {
            topics.extend(ontology.measures.lookup(phrase).map(|_| Topic::Result));
        }
        if has_content {
            topics.extend(
                ontology.drugs.lookup(phrase).map(|set| if set.is_vaccine() { Topic::Vaccine } else { Topic::Drug }),
            );
            topics.extend(
                ontology
                    .terms
                    .lookup(phrase)
                    .map(|set| if set.is_procedure() { Topic::Procedure } else { Topic::Problem }),
            );
        }
        let is_bare = !phrase.ends_with("route");
        topics
            .into_iter()
            .map(Naming::Topic)
            .chain(ontology.drugs.route(phrase).filter(|_| is_bare).map(|_| Naming::Route))
            .collect()
    }
}

fn listed(meaning: &Meaning) -> Option<Naming> {
    match meaning {
        Meaning::Listed(topic) => Some(Naming::Topic(*topic)),
        Meaning::Habit(_) => Some(Naming::Topic(Topic::Social)),
        Meaning::Specimen => Some(Naming::Specimen),
        Meaning::AdmitSource => Some(Naming::AdmitSource),
        _ => None,
    }
}

/// Puts back the bracket that the last word left open.
fn closed(text: &str) -> String {
    let is_open = text.rfind('(') > text.rfind(')');
    format!("{text}{}", if is_open { ")" } else { "" })
}
