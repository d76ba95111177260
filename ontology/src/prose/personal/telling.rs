//! Reads personal facts from a statement, clause by clause.

use anamnesis_core::{Concept, Detail, DetailKind, Fact, FactKind, Origin, Subject, Value};

use super::notions::{self, Trait};
use super::{MULTI_VALUED, REMARK, owner};
use crate::prose::assertion::{self, Stance};
use crate::prose::context::{Context, Span};
use crate::prose::grammar::{Class, WordSet};
use crate::prose::phrases::{Table, table};
use crate::prose::timing;

/// Each meaning is the attribute that the verb gives a value to.
pub(super) static VERBS: Table<&str> = table!("personal/verbs.tsv");

/// In words.
pub(super) const LONGEST_ATTRIBUTE: usize = 7;
const LONGEST_REMARK: usize = 60;

/// One value of one attribute, before it is made a fact.
pub(super) struct Told {
    pub subject: Subject,
    pub attribute: String,
    pub value: Span,
    pub is_denied: bool,
    pub is_many: bool,
}

impl Told {
    pub fn new(subject: &Subject, attribute: impl Into<String>, value: Span) -> Self {
        Self { subject: subject.clone(), attribute: attribute.into(), value, is_denied: false, is_many: false }
    }
}

/// Its methods for "my X is Y" are in `attributes`, and those for "she works at Y" in `predicates`.
pub(super) struct Reader<'a> {
    pub context: &'a Context<'a>,
    pub told: Vec<Told>,
    /// The subject of the last clause, for a clause that has none.
    pub subject: Option<Subject>,
    /// Whom "she" and "he" mean, if not the patient.
    pub antecedent: Option<Subject>,
}

/// Adds the personal facts from word `start` on to `facts`, the sentence's clinical facts.
pub fn read(context: &Context, start: usize, facts: &mut Vec<Fact>) {
    let mut reader = Reader { context, told: Vec::new(), subject: None, antecedent: context.antecedent.clone() };
    for clause in clauses(context, start) {
        if !assertion::is_conditional(context, &(clause.end - 1..clause.end)) {
            reader.clause(clause);
        }
    }
    let clinical = facts.len();
    if clinical == 0 && reader.told.iter().all(|told| told.value.is_empty() || told.attribute.is_empty()) {
        reader.told.extend(remark(context, start));
    }
    let mut misread = vec![false; clinical];
    for told in reader.told.into_iter().filter(|told| !told.value.is_empty() && !told.attribute.is_empty()) {
        let terms = notions::of_label(&told.attribute);
        let value = context.code_points(&told.value);
        let is_within =
            |fact: &Fact| matches!(fact.origin, Origin::Note { start, .. } if value.contains(&(start as usize)));
        let is_familiar = terms.iter().any(|term| term.is_known && !term.has(Trait::Vague));
        // A dog called Allegra is no drug, and the sign of Cancer no disease.
        if terms.iter().any(|term| matches!(term.name.as_str(), "name" | "favorite" | "star sign")) {
            misread.iter_mut().zip(&*facts).for_each(|(misread, fact)| *misread |= is_within(fact));
        } else if clinical > 0 && !is_familiar
            || facts[..clinical].iter().any(|fact| is_within(fact) && !is_own_matter(&told))
        {
            continue;
        }
        let is_measured = facts[..clinical].iter().any(|fact| {
            fact.kind == FactKind::Result
                && terms.last().is_some_and(|head| fact.concept.label.to_lowercase().contains(&head.name))
        });
        let in_sentence = notions::of_words(&context.words, 0..context.words.len(), false);
        if !in_sentence.iter().any(|term| term.has(Trait::Secret)) && !is_measured {
            let is_many = told.is_many || terms.last().is_some_and(|term| term.has(Trait::Many) && terms.len() == 1);
            facts.push(fact(context, Told { is_many, ..told }));
        }
    }
    let mut misread = misread.into_iter();
    facts.retain(|_| misread.next() != Some(true));
}

/// A sentence that no rule has read is kept whole, unless it is a condition, talk about the talk, or says too little.
fn remark(context: &Context, start: usize) -> Option<Told> {
    let sentence = start..clauses(context, start).last()?.end;
    let is_talk = matches!(context.word(start), "it" | "this" | "that" | "you" | "your")
        || matches!(context.word(start), "i" | "we") && context.is(start + 1, WordSet::Opinion);
    let is_telling = notions::of_words(&context.words, sentence.clone(), false).len() >= 2
        && !assertion::is_conditional(context, &(sentence.end - 1..sentence.end));
    let subject = context.antecedent.clone().unwrap_or_default();
    (is_telling && !is_talk && sentence.len() <= LONGEST_REMARK)
        .then(|| Told { is_many: true, ..Told::new(&subject, REMARK, sentence) })
}

/// A goal or a workplace may name a disease and still be worth keeping.
fn is_own_matter(told: &Told) -> bool {
    ["goal", "employer", "date", "deadline", "wish"].iter().any(|head| told.attribute.ends_with(head))
}

fn fact(context: &Context, told: Told) -> Fact {
    let stance = if told.is_denied { Stance::Absent } else { Stance::Present };
    let mut fact = context.fact(FactKind::Personal, Concept::named(told.attribute), &told.value, stance);
    let date = context.dates().iter().find(|date| date.overlaps(&told.value)).copied();
    // A birthday without a year is no day of this year.
    let is_recurring = matches!(fact.concept.label.rsplit(' ').next(), Some("birthday" | "anniversary"));
    fact.time = date
        .or_else(|| timing::trailing(context, told.value.end))
        .and_then(|date| date.meaning.time)
        .filter(|_| !is_recurring);
    fact.subject = told.subject;
    fact.value = Some(Value::Text(context.phrase(&told.value)));
    if told.is_many {
        fact.details.push(Detail { kind: DetailKind::Category, value: Concept::named(MULTI_VALUED) });
    }
    fact
}

/// A sentence parts where a new subject or a new verb follows "and", "but" or a comma.
fn clauses(context: &Context, first: usize) -> Vec<Span> {
    let end = context.words.iter().rposition(|word| !matches!(word.text, "." | "!")).map_or(0, |last| last + 1);
    let is_copula = |index| context.is(index, WordSet::Copula) || context.word(index) == "'s";
    let (mut clauses, mut start) = (Vec::new(), first);
    for index in first..end {
        let next = context.skip(index + 1, &[Class::Adverb, Class::Conjunction]);
        let has_verb = |from: usize| {
            (from..end.min(from + LONGEST_ATTRIBUTE)).any(|at| is_copula(at) || VERBS.at(&context.words, at).is_some())
        };
        let opens = matches!(context.word(next), "i" | "she" | "he" | "we" | "it" | "they" | "who")
            || context.class(next) == Some(Class::Possessive) && has_verb(next + 1)
            || is_copula(next)
            || VERBS.at(&context.words, next).is_some() && !context.is_capitalised(next);
        let is_joint = matches!(context.word(index), "and" | "," | "so");
        if index > start
            && has_verb(start)
            && (is_joint && opens || matches!(context.word(index), ";" | "but" | "because"))
        {
            clauses.push(start..index);
            start = next;
        }
    }
    clauses.extend((start < end).then_some(start..end));
    clauses
}

impl Reader<'_> {
    fn clause(&mut self, clause: Span) {
        let context = self.context;
        let start = timing::trailing(context, clause.start)
            .map_or(clause.start, |date| date.end + usize::from(context.word(date.end) == ","));
        let start = context.skip(start, &[Class::Adverb]);
        let rest = start + 1..clause.end;
        let third = self.antecedent.clone().unwrap_or_default();
        match context.word(start) {
            _ if rest.is_empty() => {}
            "i" | "we" => self.predicate(&Subject::Patient, rest),
            "she" | "he" | "they" => self.predicate(&third, rest),
            "patient" | "pt" if context.word(start + 1) != "'s" => self.predicate(&Subject::Patient, rest),
            "patient" | "pt" => self.possessed(&Subject::Patient, start + 2..clause.end),
            "the" if context.word(start + 1) == "patient" => self.clause(rest),
            "my" | "our" | "the" => self.possessed(&Subject::Patient, rest),
            "her" | "his" | "their" => self.possessed(&third, rest),
            "it" | "this" | "that" | "there" | "you" | "your" | "who" => {}
            _ if self.inverted(start..clause.end) => {}
            _ if owner::at(&context.words, start).is_some() => self.possessed(&Subject::Patient, start..clause.end),
            _ => {
                let has_verb =
                    context.class(start) == Some(Class::Auxiliary) || VERBS.at(&context.words, start).is_some();
                let is_labelled = (start..clause.end).any(|index| matches!(context.word(index), ":" | "is"));
                match self.subject.clone() {
                    Some(subject) if has_verb => self.predicate(&subject, start..clause.end),
                    None if VERBS.at(&context.words, start).is_some() && context.word(start).ends_with(['s', 'd']) => {
                        self.predicate(&Subject::Patient, start..clause.end);
                    }
                    _ if is_labelled
                        && notions::of_words(&context.words, start..clause.end, false)
                            .first()
                            .is_some_and(|term| term.is_known) =>
                    {
                        self.possessed(&Subject::Patient, start..clause.end);
                    }
                    _ => {}
                }
            }
        }
    }

    /// Without "now", "these days" and afterthoughts such as ", by the way".
    pub fn trimmed(&self, mut value: Span) -> Span {
        let context = self.context;
        let is_aside = |&index: &usize| context.word(index) == "," && context.is(index + 1, WordSet::Afterthought);
        value.end = value.clone().find(is_aside).unwrap_or(value.end);
        if value.len() > 2
            && (context.word_before(value.end), context.word_before(value.end.wrapping_sub(1))) == ("days", "these")
        {
            value.end -= 2;
        }
        let is_idle = |index| {
            !context.is_capitalised(index)
                && (context.class(index) == Some(Class::Adverb) || matches!(context.word(index), "," | "anymore"))
        };
        while value.len() > 1 && is_idle(value.end - 1) {
            value.end -= 1;
        }
        value
    }
}
