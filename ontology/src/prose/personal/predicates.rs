//! Statements whose verb or value implies their attribute: "she works at Y", "he is a welder".

use anamnesis_core::Subject;

use super::notions::{self, Trait};
use super::owner;
use super::telling::{Reader, Told, VERBS};
use crate::prose::context::Span;
use crate::prose::grammar::{self, Class, WordSet};
use crate::prose::numbers;

/// The meaning of a verb that states nothing lasting.
const IDLE: &str = "-";

impl Reader<'_> {
    /// What is said of a person or pet.
    pub fn predicate(&mut self, subject: &Subject, phrase: Span) {
        let context = self.context;
        self.subject = Some(subject.clone());
        let (mut verb, mut is_denied, mut is_past, mut is_unreal) = (phrase.start, false, false, false);
        while verb < phrase.end && VERBS.at(&context.words, verb).is_none() {
            match context.word(verb) {
                "not" | "no" | "never" => is_denied = true,
                "used" | "previously" | "formerly" | "once" => is_past = true,
                _ if context.is(verb, WordSet::Modal) && !context.is_capitalised(verb) => is_unreal = true,
                "longer" | "'s" => {}
                "to" if is_past => {}
                _ if matches!(context.class(verb), Some(Class::Adverb | Class::Auxiliary))
                    && !context.is_capitalised(verb) => {}
                _ => break,
            }
            verb += 1;
        }
        if verb >= phrase.end || is_unreal {
            return;
        }
        let before = context.word_before(
            context.skip_back(verb - usize::from(matches!(context.word_before(verb), "not" | "no")), &[Class::Adverb]),
        );
        let rest = verb..phrase.end;
        let event = self.without_date(self.trimmed(rest.clone()));
        let state = self.implied(&event).filter(|class| notions::has_trait(class, Trait::Event));
        let told = match VERBS.at(&context.words[..phrase.end], verb) {
            Some(cue) if cue.meaning == IDLE => None,
            Some(cue) => self.with_verb(subject, cue.meaning, cue.end..phrase.end),
            None if state.is_some() => state.map(|class| Told::new(subject, class, event)),
            None if matches!(before, "has" | "have") && !context.word(verb).ends_with("ed") => {
                self.having(subject, rest)
            }
            None if matches!(before, "am" | "is" | "are" | "'s" | "was" | "longer")
                && !context.word(verb).ends_with("ing") =>
            {
                is_past |= before == "was";
                self.being(subject, rest)
            }
            None if grammar::is_function_word(&context.words, verb) || !context.words[verb].is_alphabetic() => None,
            // Any other verb is its own attribute: "she collects stamps".
            None => Some(Told {
                is_many: true,
                ..Told::new(subject, context.word(verb), self.trimmed(verb + 1..phrase.end))
            }),
        };
        if let Some(mut told) = told {
            if is_past && told.attribute != "name" {
                (told.attribute, told.is_many) = (format!("previous {}", told.attribute), true);
            }
            self.told.push(Told { is_denied, ..told });
        }
    }

    fn with_verb(&mut self, subject: &Subject, attribute: &'static str, value: Span) -> Option<Told> {
        let context = self.context;
        // "As a nurse at St Mary's" and "from Dayton to Toledo" give two values.
        let second = value.clone().skip(1).find_map(|index| match (attribute, context.word(index)) {
            ("occupation", "at" | "for") => Some((index, "employer")),
            ("employer", "as") => Some((index, "occupation")),
            ("previous residence", "to") => Some((index, "residence")),
            ("residence", "with") => Some((index, "household")),
            ("residence", "from") => Some((index, "previous residence")),
            ("birthplace", "on") => Some((index, "birthday")),
            ("birthday", "in") | ("household", "in") if context.is_capitalised(index + 1) => {
                Some((index, if attribute == "birthday" { "birthplace" } else { "residence" }))
            }
            ("study", "at") => Some((index, "school")),
            _ => None,
        });
        let second = second.filter(|(index, attribute)| *attribute == "birthday" || context.date_at(*index).is_none());
        if let Some((index, attribute)) = second {
            let told = self.with_verb(subject, attribute, index + 1..value.end);
            self.told.extend(told);
        }
        let mut value = self.trimmed(value.start..second.map_or(value.end, |(index, _)| index));
        let attribute = match attribute {
            "birthplace" if self.is_time(value.start) => "birthday",
            "game" => {
                self.implied(&value).filter(|class| matches!(*class, "instrument" | "sport")).unwrap_or(attribute)
            }
            _ => attribute,
        };
        if !notions::has_trait(attribute, Trait::Date) && !attribute.ends_with("goal") {
            value = self.without_date(value);
        }
        let is_idiom = context.class(value.start) == Some(Class::Pronoun)
            || matches!(context.word(value.start), "pain" | "fear")
            || context.word(value.start) == "her" && context.class(value.start + 1) == Some(Class::Preposition);
        match attribute.split_once("'s ") {
            _ if is_idiom => None,
            Some((relation, attribute)) => {
                Some(Told::new(&owner::of(subject, Subject::Other(relation.into())), attribute, value))
            }
            None => Some(Told::new(subject, attribute, value)),
        }
    }

    fn without_date(&self, value: Span) -> Span {
        let date = self.context.dates().iter().find(|date| date.start > value.start && date.start < value.end);
        let end = date.map(|date| self.context.skip_back(date.start, &[Class::Preposition]).max(value.start + 1));
        value.start..end.unwrap_or(value.end)
    }

    /// "Has a dog called Biscuit", "has two children", "has a flight on Friday".
    fn having(&mut self, subject: &Subject, phrase: Span) -> Option<Told> {
        let context = self.context;
        let start = context.skip(phrase.start, &[Class::Article]).min(phrase.end);
        let is_turn = |&index: &usize| {
            matches!(context.word(index), "called" | "named" | "," | "due") || context.date_at(index).is_some()
        };
        let Some(turn) = (start + 1..phrase.end).find(is_turn) else {
            let count = numbers::at(&context.words, start);
            let person = owner::at(&context.words, count.map_or(start, |count| count.end))
                .filter(|person| person.end == phrase.end);
            return Some(match person {
                Some(person) => Told::new(subject, format!("{} count", owner::relation(&person.meaning)), phrase),
                None => Told { is_many: true, ..Told::new(subject, "possession", self.trimmed(phrase)) },
            });
        };
        let end = context.skip_back(turn, &[Class::Preposition]).max(start + 1);
        let person = (start..end).find_map(|index| owner::at(&context.words, index).filter(|person| person.end == end));
        let (owner, attribute) = self.key(subject, person.map_or(start, |person| person.start)..end);
        if context.word(turn) == "," {
            return (attribute.is_empty() && context.is_capitalised(turn + 1))
                .then(|| Told::new(&owner, "name", turn + 1..phrase.end));
        }
        let (facet, value) = self.facet(&attribute, turn, turn..phrase.end);
        let facet = if facet.is_empty() && !notions::has_trait(&attribute, Trait::Date) { "date" } else { facet };
        Some(Told::new(&owner, format!("{attribute} {facet}").trim(), self.trimmed(value)))
    }

    /// "Is a welder", "is 54 years old", "is Ana".
    fn being(&mut self, subject: &Subject, phrase: Span) -> Option<Told> {
        let context = self.context;
        let value = self.trimmed(phrase.clone());
        let last = context.word_before(value.end);
        let is_number = numbers::at(&context.words, value.start).is_some();
        let head =
            value.start..value.clone().find(|&index| matches!(context.word(index), "at" | "for")).unwrap_or(value.end);
        let has_article = matches!(context.word(value.start), "a" | "an");
        let attribute = match self.implied(&head) {
            _ if is_number && (last == "old" || value.len() == 1) => "age",
            _ if is_number
                && (last == "tall"
                    || value.clone().any(|index| matches!(context.word(index), "cm" | "feet" | "foot" | "ft"))) =>
            {
                "height"
            }
            _ if has_article && owner::is_animal(subject) => "breed",
            Some("occupation") => return self.with_verb(subject, "occupation", phrase),
            Some(attribute)
                if *subject == Subject::Patient || !context.is_capitalised(value.start) || attribute != "color" =>
            {
                attribute
            }
            _ if context.is_capitalised(value.start)
                && (*subject != Subject::Patient || context.word_before(value.start) == "am") =>
            {
                "name"
            }
            _ if has_article => "description",
            _ => return None,
        };
        Some(Told::new(subject, attribute, value))
    }
}
