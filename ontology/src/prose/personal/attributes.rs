//! Statements that name their attribute: "my X is Y" and "Y is my X".

use anamnesis_core::Subject;

use super::notions::{self, Trait};
use super::owner;
use super::telling::{LONGEST_ATTRIBUTE, Reader, Told, VERBS};
use crate::prose::context::Span;
use crate::prose::dates;
use crate::prose::grammar::{Class, WordSet};

impl Reader<'_> {
    /// "Ana is my sister", "teal is my favourite colour".
    pub fn inverted(&mut self, clause: Span) -> bool {
        let context = self.context;
        let is_turn =
            |&index: &usize| context.word(index) == "is" && context.class(index + 1) == Some(Class::Possessive);
        let Some(copula) =
            clause.clone().take(LONGEST_ATTRIBUTE).find(is_turn).filter(|copula| copula + 2 < clause.end)
        else {
            return false;
        };
        let (subject, attribute) = self.key(&Subject::Patient, copula + 2..clause.end);
        self.told.push(Told::new(
            &subject,
            if attribute.is_empty() { "name".into() } else { attribute },
            clause.start..copula,
        ));
        true
    }

    /// The subject and attribute of "sister's favourite colour" or "name of my dog".
    pub fn key(&self, possessor: &Subject, phrase: Span) -> (Subject, String) {
        let words = &self.context.words[..phrase.end];
        let of = phrase.clone().find(|&index| {
            matches!(self.context.word(index), "of" | "for")
                && matches!(self.context.class(index + 1), Some(Class::Possessive | Class::Article))
        });
        let (start, inner) = of.map_or((phrase.start, 0..0), |of| (of + 2, phrase.start..of));
        let terms = notions::of_words(words, start.min(phrase.end)..phrase.end, false);
        // "Mother tongue" is no relative.
        let person = owner::at(words, start)
            .filter(|person| terms.first().is_none_or(|term| term.span.start > start || term.span.end <= person.end));
        // "My dentist's appointment" is the patient's own.
        let is_appointment = terms.last().is_some_and(|term| term.name == "appointment");
        let person = person.filter(|person| !is_appointment || !owner::is_professional(words, person.start));
        let (subject, start) =
            person.map_or((possessor.clone(), start), |person| (owner::of(possessor, person.meaning), person.end));
        let mut terms = notions::of_words(words, start.min(phrase.end)..phrase.end, false);
        terms.extend(notions::of_words(words, inner, false));
        (subject, notions::label(&terms))
    }

    /// What follows "my": a person and a verb, or an attribute and its value.
    pub fn possessed(&mut self, possessor: &Subject, phrase: Span) {
        let context = self.context;
        if let Some(person) = owner::at(&context.words[..phrase.end], phrase.start) {
            let name_start = person.end + usize::from(context.word(person.end) == ",");
            let name = name_start
                ..(name_start..phrase.end)
                    .find(|&index| !context.is_capitalised(index) && context.word(index) != ".")
                    .unwrap_or(phrase.end);
            let verb = name.end + usize::from(context.word(name.end) == "," && !name.is_empty());
            let is_short_is =
                context.word(verb) == "'s" && matches!(context.word(verb + 1), "a" | "an" | "called" | "named");
            let has_verb = matches!(context.class(verb), Some(Class::Auxiliary | Class::Adverb))
                || VERBS.at(&context.words, verb).is_some()
                || !(verb..phrase.end).any(|index| matches!(context.word(index), "is" | "are" | "was" | "'s" | ":"));
            if has_verb || is_short_is {
                let subject = owner::of(possessor, person.meaning);
                self.told.push(Told::new(&subject, "name", name.clone()));
                if context.word_before(phrase.start) == "my" {
                    self.antecedent = Some(subject.clone());
                }
                // "Her daughter Maria is her emergency contact."
                if context.word(verb) == "is"
                    && context.class(verb + 1) == Some(Class::Possessive)
                    && verb + 2 < phrase.end
                {
                    let (owner, attribute) = self.key(&Subject::Patient, verb + 2..phrase.end);
                    return self.told.push(Told::new(&owner, attribute, phrase.start..name.end));
                }
                return self.predicate(&subject, verb..phrase.end);
            }
        }
        let is_copula = |&index: &usize| index > phrase.start && context.is(index, WordSet::Copula);
        // "My choir meets on Mondays."
        let is_other_verb = |&index: &usize| {
            let word = context.word(index);
            index > phrase.start
                && word.len() > 3
                && word.ends_with('s')
                && context.class(index + 1) == Some(Class::Preposition)
        };
        let candidates = phrase.clone().take(LONGEST_ATTRIBUTE + 1);
        let copula = candidates
            .clone()
            .find(is_copula)
            .or_else(|| candidates.clone().find(is_other_verb))
            .or_else(|| candidates.filter(|&index| context.word(index) == "'s").last());
        let Some(copula) = copula.filter(|&copula| copula > phrase.start) else { return };
        let (subject, attribute) = self.key(possessor, phrase.start..copula);
        let (value, is_denied) = self.after_copula(copula..phrase.end);
        if context.word(copula) == "has" && value.start == copula + 1 {
            return self.told.push(Told {
                is_many: true,
                is_denied,
                ..Told::new(&subject, format!("{attribute} description"), value)
            });
        }
        let (facet, value) = self.facet(&attribute, copula, value);
        let previous = if context.word(copula) == "used" { "previous" } else { "" };
        let attribute = itertools::join([previous, &attribute, facet].into_iter().filter(|part| !part.is_empty()), " ");
        self.told.push(Told { is_denied, ..Told::new(&subject, attribute, self.trimmed(value)) });
    }

    /// The words after "is", "is now", "has changed to" or "is no longer", and whether they are denied.
    fn after_copula(&self, phrase: Span) -> (Span, bool) {
        let context = self.context;
        let (mut next, mut is_denied) = (phrase.start + 1, false);
        while next < phrase.end {
            match context.word(next) {
                "not" | "no" | "never" => is_denied = true,
                _ if context.is(next, WordSet::Rescheduling) => {}
                "to" | "for" if context.is(next - 1, WordSet::Rescheduling) => {}
                _ if matches!(context.class(next), Some(Class::Adverb | Class::Auxiliary))
                    && !context.is_capitalised(next) => {}
                _ => break,
            }
            next += 1;
        }
        (next.min(phrase.end)..phrase.end, is_denied)
    }

    /// Which side of a thing the value tells: a meeting has a date and a place, and one does not replace the other.
    pub fn facet(&self, attribute: &str, copula: usize, value: Span) -> (&'static str, Span) {
        let context = self.context;
        let terms = notions::of_label(attribute);
        let has = |wanted| terms.last().is_some_and(|head| head.has(wanted));
        let is_placed = context.class(value.start) == Some(Class::Preposition)
            && !context.is_capitalised(value.start)
            && !matches!(context.word(value.start), "to" | "with")
            && (context.word(value.start) != "by"
                || context.class(value.start + 1).is_some()
                || self.is_time(value.start + 1))
            || context.is(value.start, WordSet::Place);
        let after = |words: &[&str]| {
            let skipped = value
                .clone()
                .take_while(|&index| words.contains(&context.word(index)) && index + 1 < value.end)
                .count();
            value.start + skipped..value.end
        };
        let when = after(&["due", "on", "by", "in", "at"]);
        match context.word(value.start) {
            "called" | "named" | "nicknamed" if attribute.ends_with("name") => ("", value.start + 1..value.end),
            "called" | "named" | "nicknamed" => ("name", value.start + 1..value.end),
            _ if has(Trait::Date) || has(Trait::Place) => ("", when),
            "due" => ("deadline", when),
            _ if context.word(copula) == "expires" => ("expiry", when),
            _ if context.word(copula) == "ends" => ("end date", when),
            _ if attribute.starts_with("favorite") => ("", value),
            _ if self.is_time(when.start)
                && (is_placed
                    || context.word(when.start).starts_with(char::is_alphabetic)
                        && !context.is_capitalised(when.start + 1)) =>
            {
                ("date", when)
            }
            _ if is_placed => ("location", value),
            _ if !attribute.ends_with("color")
                && !attribute.ends_with("name")
                && self.implied(&value) == Some("color") =>
            {
                ("color", value)
            }
            _ => ("", value),
        }
    }

    pub fn is_time(&self, start: usize) -> bool {
        let context = self.context;
        dates::is_clock(&context.words, start)
            || dates::is_weekday(&context.words, start)
            || context.date_at(start).is_some()
            || context.date_at(start.wrapping_sub(1)).is_some_and(|date| date.end > start)
            || context.word(start) == "the" && self.is_time(start + 1)
    }

    pub fn implied(&self, value: &Span) -> Option<&'static str> {
        notions::class_of_value(self.context.words.get(value.clone())?)
    }
}
