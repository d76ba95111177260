//! Reads a question, a line of evidence or a generated sentence into the same terms, so that they can be compared.
//!
//! The reader of notes keeps only what it can code. This one must account for every word.

mod clauses;
mod figures;
mod lexicon;
mod shorthand;

use std::ops::Range;
use std::rc::Rc;

use anamnesis_core::{Concept, Quantity};
use anamnesis_memory::query::words;
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::{self, DrugSet};
use anamnesis_ontology::measures::Measure;
use anamnesis_ontology::terms::ConceptSet;
use itertools::Itertools;

pub use figures::Day;
use lexicon::Kind;
pub use lexicon::{Cue, bears_out};
pub use shorthand::spelt_out;

#[derive(Clone)]
pub enum Sense {
    /// A stem, or the name of the words that mean the same.
    Word(String),
    Act(&'static str),
    Person(&'static str),
    Side(&'static str),
    Drug(DrugSet),
    Number(Quantity),
    /// Times a day.
    Frequency(f64),
    Date(Day),
}

/// The problem, procedure or test whose name a word is part of.
#[expect(clippy::large_enum_variant, reason = "a sentence has few, and most are findings")]
pub enum Named {
    Test(&'static Measure),
    Finding(Concept, Option<ConceptSet>),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    #[default]
    No,
    /// It follows "for", "with" or the like.
    Beside,
    /// It follows "after", "given" or the like.
    Perhaps,
    Stated,
}

/// What the words around a term say of it.
#[derive(Clone, Copy, Default)]
pub struct Bearing {
    pub is_negated: bool,
    /// It stands before "no", as the wound in "the wound shows no infection", and is not itself denied.
    pub precedes_denial: bool,
    pub is_doubted: bool,
    pub is_planned: bool,
    pub is_present: bool,
    /// "Start metformin" may be told as done or as planned.
    pub is_ordered: bool,
    /// Whom it is said of, if not the patient.
    pub owner: Option<&'static str>,
    pub cause: Cause,
    /// [`Cue::From`] or [`Cue::To`].
    pub direction: Option<Cue>,
    /// A figure by which something rose or fell.
    pub is_change: bool,
    pub clause: usize,
    /// Clauses that a cause or a time ties together are one claim.
    pub claim: usize,
    /// Its place among the words, where a comma or "and" counts for several.
    pub position: usize,
}

#[derive(Clone)]
pub struct Term {
    pub sense: Sense,
    pub named: Option<Rc<Named>>,
    pub range: Range<usize>,
    pub bearing: Bearing,
}

#[derive(Clone)]
pub struct Reading {
    text: Rc<str>,
    pub terms: Vec<Term>,
    cues: Vec<Cue>,
    opening: &'static [Cue],
}

/// A phrase or a punctuation mark.
struct Piece {
    cues: &'static [Cue],
    term: Option<Term>,
    range: Range<usize>,
}

impl Reading {
    pub fn of(text: &str, ontology: &Ontology) -> Self {
        let mut pieces = pieces(text, ontology);
        name(&mut pieces, text, ontology);
        clauses::mark(&mut pieces, text);
        let cues = pieces.iter().flat_map(|piece| piece.cues).copied().collect();
        let opening = pieces.first().map_or(&[][..], |piece| piece.cues);
        Self { text: text.into(), terms: pieces.into_iter().filter_map(|piece| piece.term).collect(), cues, opening }
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.cues.contains(&cue)
    }

    pub fn written(&self, term: &Term) -> &str {
        &self.text[term.range.clone()]
    }

    /// Without "on 14 March 2024": a line is dated apart from its words.
    pub fn undated(&self) -> String {
        let mut text = self.text.to_string();
        for date in self
            .terms
            .iter()
            .rev()
            .filter(|term| matches!(term.sense, Sense::Date(day) if day.has_year() && term.range.len() > 4))
        {
            let before = text[..date.range.start].trim_end();
            let is_lead = |lead: &&str| format!(" {}", before.to_ascii_lowercase()).ends_with(&format!(" {lead}"));
            let lead = ["as of", "on", "in"].into_iter().find(is_lead).map_or(0, str::len);
            text.replace_range(before.len() - lead..date.range.end, "");
        }
        text.trim_start_matches([',', ' ']).to_owned()
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.terms.iter().any(|term| self.written(term).eq_ignore_ascii_case(word))
    }

    pub fn opens_with(&self, cue: Cue) -> bool {
        self.opening.contains(&cue)
    }

    pub fn clause_of<'a>(&'a self, term: &'a Term) -> impl Iterator<Item = &'a Term> + Clone {
        self.terms.iter().filter(|other| other.bearing.clause == term.bearing.clause)
    }

    /// The terms that stand side by side with this one, with no other word between.
    pub fn run_of(&self, term: &Term) -> &[Term] {
        let are_joined = |one: &Term, next: &Term| {
            self.text.get(one.range.end..next.range.start).is_some_and(|gap| gap.chars().all(|c| " -".contains(c)))
        };
        let mut runs = self.terms.chunk_by(are_joined);
        runs.find(|run| run.iter().any(|other| other.range == term.range)).unwrap_or_default()
    }

    /// The nearest first.
    pub fn words_before(&self, term: &Term) -> impl Iterator<Item = &str> {
        self.text[..term.range.start].rsplit(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
    }

    /// Whether it is a plain English word, which names nothing clinical and nobody.
    pub fn is_everyday(&self, term: &Term) -> bool {
        let (Sense::Word(key), written) = (&term.sense, self.written(term)) else { return false };
        let is_plain = written.chars().all(|c| c.is_lowercase() || c == ' ')
            || term.range.start == 0 && written.chars().skip(1).all(char::is_lowercase);
        let is_english = || written.to_lowercase().split(' ').all(anamnesis_deid::is_english_word);
        is_plain && term.named.is_none() && !lexicon::is_exact(key) && is_english()
    }
}

/// Whether `parts.tsv` gives the term this part.
pub fn is_listed(part: &str, term: &Term) -> bool {
    term.key().is_some_and(|key| lexicon::is_among(part, &[key]))
}

impl Term {
    pub fn key(&self) -> Option<&str> {
        match &self.sense {
            Sense::Word(key) => Some(key),
            Sense::Act(key) | Sense::Person(key) => Some(key),
            _ => None,
        }
    }

    pub fn is(&self, keys: &[&str]) -> bool {
        self.key().is_some_and(|key| keys.contains(&key))
    }

    /// "Stopped" and "increased".
    pub fn is_rival_of(&self, other: &Self) -> bool {
        self.key()
            .zip(other.key())
            .is_some_and(|(one, other)| one != other && lexicon::is_among("rivals", &[one, other]))
    }

    pub fn is_drug(&self) -> bool {
        matches!(self.sense, Sense::Drug(_))
    }

    pub fn is_test(&self) -> bool {
        matches!((&self.sense, self.named.as_deref()), (Sense::Word(_), Some(Named::Test(_))))
    }

    /// Whether it stands where a reason does.
    pub fn is_reason(&self) -> bool {
        self.bearing.cause > Cause::Beside || self.bearing.cause == Cause::Beside && self.named.is_some()
    }

    pub fn is_figure(&self) -> bool {
        matches!(self.sense, Sense::Number(_) | Sense::Frequency(_) | Sense::Date(_))
    }

    /// Whether `known` says this, or something narrower. A question may be vaguer than a sentence.
    pub fn is_meant_by(&self, known: &Self, ontology: &Ontology, is_asked: bool) -> bool {
        let is_same = match (&self.sense, &known.sense) {
            (Sense::Drug(drug), Sense::Drug(known)) => {
                let is_within = |part: &DrugSet, whole: &DrugSet| part.members().iter().all(|one| whole.contains(one));
                match (drug.is_class(), known.is_class()) {
                    (true, false) => drug.matches(known.members()),
                    (true, true) => is_within(known, drug),
                    (false, is_class) => !is_class && is_within(drug, known),
                }
            }
            (Sense::Number(amount), Sense::Number(known)) => {
                let is_same_unit = amount.unit.is_empty() || amount.unit.eq_ignore_ascii_case(&known.unit);
                is_same_unit && amount.number == known.number
                    || !known.unit.is_empty()
                        && ontology.measures.convert(known, &amount.unit, None) == Some(amount.number)
            }
            (Sense::Word(word), Sense::Number(known)) => *word == known.unit && known.number == 1.0,
            (Sense::Frequency(times), Sense::Frequency(known)) => times == known,
            (Sense::Date(day), Sense::Date(known)) => day.is_within(*known),
            (Sense::Side(side), known) => return matches!(known, Sense::Side(known) if side == known),
            _ => self.key().zip(known.key()).is_some_and(|(key, known)| bears_out(key, known, is_asked)),
        };
        is_same
            || match (self.named.as_deref(), known.named.as_deref()) {
                (Some(Named::Test(test)), Some(Named::Test(known))) => test == known,
                (Some(Named::Finding(finding, set)), Some(Named::Finding(known, _))) => {
                    let code = |concept: &Concept| concept.codings.first().map(|coding| coding.code.clone());
                    code(finding).is_some() && code(finding) == code(known)
                        || set.as_ref().is_some_and(|set| ontology.terms.covers(set, known))
                }
                _ => false,
            }
    }
}

fn piece(range: Range<usize>, cues: &'static [Cue], sense: Option<Sense>) -> Piece {
    let term = sense.map(|sense| Term { sense, named: None, range: range.clone(), bearing: Bearing::default() });
    Piece { cues, term, range }
}

/// Dates, drugs and figures, in order and without overlaps.
fn exact(text: &str, ontology: &Ontology) -> Vec<Piece> {
    let dates = figures::dates(text, ontology).into_iter().map(|(range, day)| (range, Sense::Date(day)));
    let drugs = ontology.drugs.mentions(text).into_iter().map(|drug| (drug.range, Sense::Drug(drug.set)));
    // "For a week" is no frequency.
    let frequencies = drugs::frequencies(text).into_iter().filter(|(range, _)| {
        let before = text[..range.start].split_whitespace().rev().take(2);
        let mut before = before.take_while(|word| !["in", "for", "within", "over", "after"].contains(word));
        !text[range.clone()].starts_with("a ") || before.any(|word| word.starts_with(|c: char| c.is_ascii_digit()))
    });
    let frequencies = frequencies.map(|(range, times)| (range, Sense::Frequency(times)));
    let numbers = figures::quantities(text, ontology).into_iter().map(|(range, amount)| (range, Sense::Number(amount)));
    let mut pieces: Vec<Piece> = Vec::new();
    for (range, sense) in dates.chain(drugs).chain(frequencies).chain(numbers) {
        if !pieces.iter().any(|taken| overlaps(&taken.range, &range)) {
            pieces.push(piece(range, &[], Some(sense)));
        }
    }
    pieces.sort_by_key(|piece| piece.range.start);
    pieces
}

fn overlaps(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

fn pieces(text: &str, ontology: &Ontology) -> Vec<Piece> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for next in exact(text, ontology).into_iter().map(Some).chain([None]) {
        let end = next.as_ref().map_or(text.len(), |next| next.range.start);
        for run in text[done..end].split_inclusive([',', ';', '.', '!', '?', ':', '(', ')', '—']) {
            phrases(text, done..done + run.len(), ontology, &mut pieces);
            done += run.len();
            let cues: &[Cue] = match run.chars().next_back() {
                Some(',' | ')') => &[Cue::Comma],
                // "?TIA".
                Some('?') if text[done..].starts_with(char::is_alphabetic) => &[Cue::Maybe],
                Some(';' | '.' | '!' | '?') => &[Cue::Stop],
                Some(':' | '(' | '—') => &[Cue::Beside],
                _ => continue,
            };
            pieces.push(piece(done..done, cues, None));
        }
        done = next.as_ref().map_or(done, |next| next.range.end);
        pieces.extend(next);
    }
    pieces
}

fn phrases(text: &str, run: Range<usize>, ontology: &Ontology, pieces: &mut Vec<Piece>) {
    let words = words::split(&text[run.clone()]);
    let texts = words.iter().map(|word| word.text.clone()).collect_vec();
    let stems = texts.iter().map(|word| lexicon::stem(word)).collect_vec();
    let mut at = 0;
    while at < words.len() {
        let (cues, meaning) = (lexicon::cues(&texts[at..]), lexicon::meaning(&stems[at..]));
        let mut length = cues.map_or(1, |cues| cues.0).max(meaning.map_or(1, |meaning| meaning.0));
        let cues = cues.filter(|cues| cues.0 == length || cues.1 == [Cue::Present]).map_or(&[][..], |cues| cues.1);
        // "Given" and "thought to" are grammar here, whatever their stems mean elsewhere.
        let is_grammar = cues.iter().any(|cue| matches!(cue, Cue::Empty | Cue::Frame | Cue::Maybe | Cue::Planned));
        let written = &text[run.clone()][words[at].range.clone()];
        let is_suffix = text[..run.start + words[at].range.start].ends_with('-');
        let cues = if texts[at] == "free" && is_suffix { &[Cue::Not][..] } else { cues };
        let is_verb = texts.get(at + 1).is_some_and(|next| {
            [
                "the",
                "a",
                "her",
                "his",
                "him",
                "home",
                "work",
                "in",
                "without",
                "unchanged",
                "untreated",
                "school",
                "university",
            ]
            .contains(&next.as_str())
        });
        let sense = match meaning.filter(|meaning| meaning.0 == length && !is_grammar) {
            Some((_, Kind::Act, name)) => Some(Sense::Act(name)),
            Some((_, Kind::Person, name)) => Some(Sense::Person(name)),
            Some((_, Kind::Side, "left")) if is_verb => Some(Sense::Word(lexicon::stem("leave"))),
            Some((_, Kind::Side, name)) => Some(Sense::Side(name)),
            Some((_, Kind::Word | Kind::Unit, name)) => Some(Sense::Word(name.into())),
            Some((_, Kind::Number, name)) => {
                let unit = figures::unit(&text[run.start + words[at].range.end..run.end], ontology);
                length += usize::from(unit.is_some());
                Some(Sense::Number(Quantity::new(name.parse().unwrap_or_default(), unit.unwrap_or_default().1)))
            }
            None if texts[at] == "non" && at + 1 < words.len() => {
                length = 2;
                Some(Sense::Word(lexicon::stem(&format!("non{}", texts[at + 1]))))
            }
            None if matches!(written, "L" | "R") => Some(Sense::Side(if written == "L" { "left" } else { "right" })),
            None if written == "US" => Some(Sense::Word("ultrasound".into())),
            None if written == "PT" => Some(Sense::Word("physiotherapy".into())),
            None => cues.is_empty().then(|| Sense::Word(stems[at].clone())),
        };
        let last = (at + length).min(words.len()) - 1;
        pieces.push(piece(run.start + words[at].range.start..run.start + words[last].range.end, cues, sense));
        at += length;
    }
}

/// Ties the words of a clinical name to it, so that "heart attack" meets "myocardial infarction".
fn name(pieces: &mut [Piece], text: &str, ontology: &Ontology) {
    let findings = ontology.terms.mentions(text).into_iter().map(|mention| {
        let label = &text[mention.range.clone()];
        let concept = Concept { label: label.into(), codings: mention.codings };
        (mention.range, Named::Finding(concept, ontology.terms.lookup(label)))
    });
    // In American spelling, and with every word in its place.
    let american = text.replace("haem", " hem").replace("Haem", " Hem");
    let tests = ontology.measures.mentions(&american).into_iter().map(|test| (test.range, Named::Test(test.measure)));
    // The dictionaries do not trust "AF" or "K" within a sentence. Here they need only meet their long form.
    let is_short = |written: &str| {
        written.len() <= 5
            && written.starts_with(char::is_uppercase)
            && (written.len() <= 3 || !written.contains(char::is_lowercase))
    };
    let words =
        pieces.iter().filter(|piece| piece.term.as_ref().is_some_and(|term| matches!(term.sense, Sense::Word(_))));
    let short = words.filter(|piece| is_short(&text[piece.range.clone()])).filter_map(|piece| {
        let label = &text[piece.range.clone()];
        let finding = || {
            let set = ontology.terms.lookup(label)?;
            Some(Named::Finding(
                Concept { label: set.name().into(), codings: ontology.terms.link(set.name()) },
                Some(set),
            ))
        };
        Some((piece.range.clone(), ontology.measures.lookup(label).map(Named::Test).or_else(finding)?))
    });
    for (range, named) in findings.chain(tests).chain(short.collect_vec()) {
        let named = Rc::new(named);
        let terms = pieces.iter_mut().filter_map(|piece| piece.term.as_mut());
        for term in terms.filter(|term| overlaps(&term.range, &range) && !term.is_drug()) {
            term.named.get_or_insert_with(|| named.clone());
        }
    }
}
