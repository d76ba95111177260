//! One sentence, ready to be read: its words, its cues, and what it takes over from the sentences before it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use anamnesis_core::{ClinicalTime, Concept, Fact, FactKind, Origin, Subject};

use super::assertion::{self, Sign, Stance};
use super::dates::{self, When};
use super::drug_lists::List;
use super::grammar::{self, Class, WordSet};
use super::lists::Place;
use super::phrases::Cue;
use super::pronouns::Cast;
use super::sections::Section;
use super::sentences;
use super::subject;
use super::words::{self, Word};

/// How many words of a list's announcement its items take over.
const LONGEST_LEAD: usize = 40;
/// A longer sentence is quoted in part. In bytes.
const LONGEST_QUOTE: usize = 480;

/// Word numbers within a [`Context`].
pub type Span = Range<usize>;

pub struct Context<'a> {
    text: &'a str,
    /// The sentence with its bullet and heading, in bytes.
    pub range: Range<usize>,
    /// The sentence without them, in bytes.
    body: Range<usize>,
    unwrapped: Cow<'a, str>,
    /// The code points before `range`.
    offset: usize,
    /// The words of the lead, if it is an item of a list ("Return if you have:"), and then its own.
    pub words: Vec<Word<'a>>,
    /// The first word of its own.
    pub first: usize,
    pub section: Section,
    pub list: Option<List>,
    /// An earlier sentence told of a birth, so "the baby" is not the patient.
    pub follows_birth: bool,
    pub written: Option<ClinicalTime>,
    /// Whom its opening pronoun means, if not the patient.
    pub antecedent: Option<Subject>,
    signs: OnceCell<Vec<Cue<Sign>>>,
    dates: OnceCell<Vec<Cue<When>>>,
    owners: OnceCell<Vec<subject::Owner>>,
}

/// The sentences of `text`. `lower` is `text` in ASCII lower case.
pub fn contexts<'a>(text: &'a str, lower: &'a str, written: Option<ClinicalTime>) -> impl Iterator<Item = Context<'a>> {
    let (mut lead, mut cast) = (Vec::new(), Cast::default());
    let (mut counted, mut offset) = (0, 0);
    sentences::split(text).map(move |sentence| {
        let body = sentence.body..sentence.range.end;
        let mut words = words::split(lower, body.clone());
        if sentence.place == Place::Item {
            words.splice(..0, lead.iter().copied());
        } else if sentence.place == Place::Outside {
            lead.clear();
            lead.extend(words.iter().take(LONGEST_LEAD));
        }
        offset += text[counted..sentence.range.start].chars().count();
        counted = sentence.range.start;
        let mut context = Context {
            text,
            range: sentence.range,
            unwrapped: unwrapped(&text[body.clone()]),
            body,
            offset,
            words,
            first: if sentence.place == Place::Item { lead.len() } else { 0 },
            section: sentence.section,
            list: sentence.list,
            follows_birth: false,
            written,
            antecedent: None,
            signs: OnceCell::new(),
            dates: OnceCell::new(),
            owners: OnceCell::new(),
        };
        cast.follow(&mut context, sentence.opens_line);
        context
    })
}

fn unwrapped(text: &str) -> Cow<'_, str> {
    if text.contains(['\n', '\r']) { text.replace(['\n', '\r'], " ").into() } else { text.into() }
}

impl<'a> Context<'a> {
    /// The sentence's own words as written, with a space for each line break, which here only wraps a line.
    pub fn body(&self) -> &str {
        &self.unwrapped
    }

    /// Whether it starts with its section's heading.
    pub fn has_heading(&self) -> bool {
        self.text[self.range.start..self.body.start].contains(char::is_alphabetic)
    }

    /// The words that bytes `range` of the note touch.
    pub fn span(&self, range: &Range<usize>) -> Span {
        let start = self.words.partition_point(|word| word.end <= range.start);
        start..self.words.partition_point(|word| word.start < range.end).max(start)
    }

    /// The words that bytes `range` of [`Self::body`] touch.
    pub fn span_in_body(&self, range: &Range<usize>) -> Span {
        self.span(&(self.body.start + range.start..self.body.start + range.end))
    }

    fn bytes(&self, span: &Span) -> Range<usize> {
        self.words[span.start].start..self.words[span.end - 1].end
    }

    /// As [`Self::bytes`], leaving out the lead.
    fn own_bytes(&self, span: &Span) -> Range<usize> {
        let bytes = self.bytes(span);
        bytes.start.max(self.body.start)..bytes.end.max(self.body.start)
    }

    /// Where the words stand in the note, in code points.
    pub fn code_points(&self, span: &Span) -> Range<usize> {
        let bytes = self.own_bytes(span);
        let start = self.offset + self.text[self.range.start..bytes.start].chars().count();
        start..start + self.text[bytes].chars().count()
    }

    /// The words as written, on one line.
    pub fn phrase(&self, span: &Span) -> String {
        let mut phrase = String::new();
        for index in span.clone() {
            if index > span.start && !self.touches_previous(index) {
                phrase.push(' ');
            }
            phrase.push_str(self.original(index));
        }
        phrase
    }

    /// The word in lower case, or nothing past the end.
    pub fn word(&self, index: usize) -> &'a str {
        words::text_at(&self.words, index)
    }

    pub fn word_before(&self, index: usize) -> &'a str {
        words::text_before(&self.words, index)
    }

    pub fn original(&self, index: usize) -> &'a str {
        self.words.get(index).map_or("", |word| &self.text[word.start..word.end])
    }

    pub fn is_capitalised(&self, index: usize) -> bool {
        self.original(index).starts_with(char::is_uppercase)
    }

    /// Whether no space comes before the word.
    pub fn touches_previous(&self, index: usize) -> bool {
        index > 0 && self.words.get(index).is_some_and(|word| word.start == self.words[index - 1].end)
    }

    pub fn class(&self, index: usize) -> Option<Class> {
        grammar::class(&self.words, index)
    }

    pub fn is(&self, index: usize, set: WordSet) -> bool {
        grammar::is_in(&self.words, index, set)
    }

    /// The first word from `start` on that is of none of these classes.
    pub fn skip(&self, start: usize, classes: &[Class]) -> usize {
        (start..).find(|&index| !self.class(index).is_some_and(|class| classes.contains(&class))).unwrap_or(start)
    }

    /// Where the run of words of these classes starts that ends before `end`.
    pub fn skip_back(&self, end: usize, classes: &[Class]) -> usize {
        let other = (0..end).rfind(|&index| !self.class(index).is_some_and(|class| classes.contains(&class)));
        other.map_or(0, |index| index + 1)
    }

    /// Whether a phrase ends before the word: it is a mark, "and" or the like, or past the end.
    pub fn is_border(&self, index: usize) -> bool {
        self.words.get(index).is_none_or(Word::is_mark) || self.class(index) == Some(Class::Conjunction)
    }

    /// Whether no new clause starts within `span`.
    pub fn is_one_clause(&self, span: &Span) -> bool {
        !self.signs().iter().any(|cue| matches!(cue.meaning, Sign::Turn | Sign::Clause) && cue.overlaps(span))
    }

    pub fn signs(&self) -> &[Cue<Sign>] {
        self.signs.get_or_init(|| assertion::SIGNS.find(&self.words))
    }

    /// Keeps the "no" of "concussion with no loss of consciousness" from denying what follows the name.
    /// Call it before anything has asked for [`Self::signs`].
    pub fn hide_signs_within(&self, names: &[&Span]) {
        self.signs.get_or_init(|| {
            let mut signs = assertion::SIGNS.find(&self.words);
            signs.retain(|cue| !names.iter().any(|name| name.start < cue.start && cue.end < name.end));
            signs
        });
    }

    pub fn dates(&self) -> &[Cue<When>] {
        self.dates.get_or_init(|| dates::find(&self.words, self.written))
    }

    pub fn date_at(&self, start: usize) -> Option<Cue<When>> {
        self.dates().iter().find(|date| date.start == start).copied()
    }

    pub fn owners(&self) -> &[subject::Owner] {
        self.owners.get_or_init(|| subject::owners(self))
    }

    /// A fact about the words of `span`, with its subject and its place in the note.
    pub fn fact(&self, kind: FactKind, concept: Concept, span: &Span, stance: Stance) -> Fact {
        let Range { start, end } = self.code_points(span);
        Fact {
            assertion: stance.assertion(),
            subject: subject::of(self, span),
            documented: self.written,
            origin: Origin::Note { start: start as u32, end: end as u32, quote: self.quote(&self.own_bytes(span)) },
            ..Fact::new(kind, concept)
        }
    }

    /// The sentence after its lead, or the part around `mention` if it is very long.
    fn quote(&self, mention: &Range<usize>) -> String {
        let mut whole = self.range.clone();
        if !self.has_heading() {
            // Lists are renumbered when they are copied forward.
            whole.start = self.body.start;
        }
        let mut part = whole.clone();
        if whole.len() > LONGEST_QUOTE {
            let reach = LONGEST_QUOTE / 2;
            let around = self.span(&(mention.start.saturating_sub(reach).max(self.body.start)..mention.end + reach));
            part = self.bytes(&around);
        }
        let lead = self.phrase(&(0..self.first));
        let (opening, closing) = (part.start > self.body.start + 1, part.end < whole.end);
        let mut quote = String::with_capacity(lead.len() + part.len() + 8);
        let own = self.text[part].split_whitespace();
        let pieces = lead.split_whitespace().chain(opening.then_some("…")).chain(own).chain(closing.then_some("…"));
        quote.extend(itertools::intersperse(pieces, " "));
        quote
    }
}
