//! Reads personal facts from a statement: "my X is Y", "X is my Y", and "she works at Y".

use anamnesis_core::{Concept, Detail, DetailKind, Fact, FactKind, Origin, Subject, Value};

use super::notions::{self, Trait};
use super::{MULTI_VALUED, owner};
use crate::prose::assertion::{self, Stance};
use crate::prose::context::{Context, Span};
use crate::prose::grammar::{self, Class};
use crate::prose::phrases::{Table, table};
use crate::prose::timing;

/// Each meaning is the attribute that the verb gives a value to.
static VERBS: Table<&str> = table!("personal/verbs.tsv");

/// The meaning of a verb that states nothing lasting.
const IDLE: &str = "-";
/// In words.
const LONGEST_ATTRIBUTE: usize = 7;

struct Told {
    subject: Subject,
    attribute: String,
    value: Span,
    is_denied: bool,
    is_many: bool,
}

impl Told {
    fn new(subject: &Subject, attribute: impl Into<String>, value: Span) -> Self {
        Self { subject: subject.clone(), attribute: attribute.into(), value, is_denied: false, is_many: false }
    }
}

struct Reader<'a> {
    context: &'a Context<'a>,
    told: Vec<Told>,
    /// The subject of the last clause, for a clause that has none.
    subject: Option<Subject>,
    /// Whom "she" and "he" mean, if not the patient.
    antecedent: Option<Subject>,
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
        let is_measured = facts[..clinical]
            .iter()
            .any(|fact| fact.kind == FactKind::Result && fact.concept.label.to_lowercase().contains(&told.attribute));
        if !terms.iter().any(|term| term.has(Trait::Secret)) && !is_measured {
            let is_many = told.is_many || terms.last().is_some_and(|term| term.has(Trait::Many) && terms.len() == 1);
            facts.push(fact(context, Told { is_many, ..told }));
        }
    }
    let mut misread = misread.into_iter();
    facts.retain(|_| misread.next() != Some(true));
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
fn clauses(context: &Context, mut start: usize) -> Vec<Span> {
    let end = context.words.iter().rposition(|word| !matches!(word.text, "." | "!")).map_or(0, |last| last + 1);
    let is_copula = |index| matches!(context.word(index), "is" | "are" | "was" | "am" | "'s" | "has" | "have");
    let mut clauses = Vec::new();
    for index in start..end {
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

    /// "Ana is my sister", "teal is my favourite colour".
    fn inverted(&mut self, clause: Span) -> bool {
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
    fn key(&self, possessor: &Subject, phrase: Span) -> (Subject, String) {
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
    fn possessed(&mut self, possessor: &Subject, phrase: Span) {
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
                self.told.push(Told::new(&subject, "name", name));
                if context.word_before(phrase.start) == "my" {
                    self.antecedent = Some(subject.clone());
                }
                return self.predicate(&subject, verb..phrase.end);
            }
        }
        let is_copula = |&index: &usize| {
            matches!(
                context.word(index),
                "is" | "are" | "was" | "were" | ":" | "=" | "has" | "will" | "changed" | "moved" | "used"
            ) || index > phrase.start
                && matches!(
                    context.word(index),
                    "starts" | "ends" | "expires" | "leaves" | "departs" | "opens" | "renews" | "falls"
                )
        };
        let candidates = phrase.clone().take(LONGEST_ATTRIBUTE + 1);
        let copula = candidates
            .clone()
            .find(is_copula)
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
                "longer" | "changed" | "moved" | "rescheduled" | "scheduled" | "set" | "booked" => {}
                "to" | "for"
                    if matches!(
                        context.word_before(next),
                        "changed" | "moved" | "rescheduled" | "scheduled" | "set" | "booked" | "used"
                    ) => {}
                _ if matches!(context.class(next), Some(Class::Adverb | Class::Auxiliary))
                    && !context.is_capitalised(next) => {}
                _ => break,
            }
            next += 1;
        }
        (next.min(phrase.end)..phrase.end, is_denied)
    }

    /// Which side of a thing the value tells: a meeting has a date and a place, and one does not replace the other.
    fn facet(&self, attribute: &str, copula: usize, value: Span) -> (&'static str, Span) {
        let context = self.context;
        let terms = notions::of_label(attribute);
        let has = |wanted| terms.last().is_some_and(|head| head.has(wanted));
        let is_placed = context.class(value.start) == Some(Class::Preposition)
            && !context.is_capitalised(value.start)
            && context.word(value.start) != "to"
            || matches!(
                context.word(value.start),
                "near" | "behind" | "next" | "beside" | "inside" | "parked" | "located"
            ) && !self.is_time(value.start);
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
                    || context.words[when.start].is_alphabetic() && !context.is_capitalised(when.start + 1)) =>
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

    fn is_time(&self, start: usize) -> bool {
        let context = self.context;
        let is_clock = context.words.get(start).is_some_and(|word| word.number().is_some())
            && matches!(context.word(start + 1), ":" | "am" | "pm" | "o" | "th" | "st" | "nd" | "rd");
        is_clock
            || context.date_at(start).is_some()
            || context.date_at(start.wrapping_sub(1)).is_some_and(|date| date.end > start)
            || context.word(start) == "the" && self.is_time(start + 1)
    }

    fn implied(&self, value: &Span) -> Option<&'static str> {
        notions::class_of_value(self.context.words.get(value.clone())?)
    }

    /// What is said of a person or pet.
    fn predicate(&mut self, subject: &Subject, phrase: Span) {
        let context = self.context;
        self.subject = Some(subject.clone());
        let (mut verb, mut is_denied, mut is_past, mut is_unreal) = (phrase.start, false, false, false);
        while verb < phrase.end && VERBS.at(&context.words, verb).is_none() {
            match context.word(verb) {
                "not" | "no" | "never" => is_denied = true,
                "used" | "previously" | "formerly" | "once" => is_past = true,
                "would" | "could" | "should" | "might" | "may" | "will" | "must" => is_unreal = true,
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
        let told = match VERBS.at(&context.words[..phrase.end], verb) {
            Some(cue) if cue.meaning == IDLE => None,
            Some(cue) => self.with_verb(subject, cue.meaning, cue.end..phrase.end),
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
            let date = context.dates().iter().find(|date| date.start > value.start && date.start < value.end);
            value.end = date
                .map_or(value.end, |date| context.skip_back(date.start, &[Class::Preposition]).max(value.start + 1));
        }
        let is_idiom = matches!(context.word(value.start), "pain" | "fear" | "it" | "this" | "that" | "you" | "them");
        match attribute.split_once("'s ") {
            _ if is_idiom => None,
            Some((relation, attribute)) => {
                Some(Told::new(&owner::of(subject, Subject::Other(relation.into())), attribute, value))
            }
            None => Some(Told::new(subject, attribute, value)),
        }
    }

    /// "Has a dog called Biscuit", "has two children", "has a flight on Friday".
    fn having(&mut self, subject: &Subject, phrase: Span) -> Option<Told> {
        let context = self.context;
        let start = context.skip(phrase.start, &[Class::Article]).min(phrase.end);
        let is_turn = |&index: &usize| {
            matches!(context.word(index), "called" | "named" | "," | "due") || context.date_at(index).is_some()
        };
        let Some(turn) = (start + 1..phrase.end).find(is_turn) else {
            let count = crate::prose::numbers::at(&context.words, start);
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
        let is_number = crate::prose::numbers::at(&context.words, value.start).is_some();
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

    /// Without "now", "these days" and what follows a dash or ", not".
    fn trimmed(&self, mut value: Span) -> Span {
        let context = self.context;
        let is_aside = |&index: &usize| {
            context.word(index) == ","
                && !context.is_capitalised(index + 1)
                && matches!(
                    context.word(index + 1),
                    "not" | "which" | "by" | "thanks" | "please" | "actually" | "remember"
                )
        };
        value.end = value.clone().find(is_aside).unwrap_or(value.end);
        if (context.word_before(value.end), context.word_before(value.end.wrapping_sub(1))) == ("days", "these") {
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
