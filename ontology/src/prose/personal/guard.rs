//! Withholds a statement that is like the question, but about another subject, time or thing.

use anamnesis_core::{Result, Subject};
use itertools::Itertools;

use super::meaning::{Embed, likeness};
use super::notions::{self, Term, Trait};
use super::owner;
use super::question::{self, Asked, PersonalQuestion, Role, Wanted};
use super::stated::Statement;
use crate::Ontology;
use crate::prose::words::{self, Word};
use crate::prose::{dates, numbers};

/// The least cosine between two words for one thing ("headset", "headphones"). Two things of a kind ("wine", "cheese")
/// mostly stay below it.
const SYNONYM: f32 = 0.64;
/// The same, if the tables lack the question's word.
const RARE_SYNONYM: f32 = 0.42;
/// The same for two words for one person, as all callings are somewhat alike.
const SAME_PERSON: f32 = 0.68;
/// The least between a kind and a thing of that kind ("timepiece", "watch").
const KIND: f32 = 0.31;
/// As [`KIND`], where the kind might well be an attribute of its own.
const CLOSE_KIND: f32 = 0.51;
/// The least between two words of one topic ("taxes", "accountant").
const RELATED: f32 = 0.35;
/// The least between two phrases for one thing that have no word in common.
const REWORDING: f32 = 0.5;

pub(super) struct Guard<'a> {
    question: &'a PersonalQuestion,
    /// The diseases, drugs and tests that the question names, in lower case.
    clinical: Vec<String>,
    /// "What is my X?": it names its attribute, and does not describe it.
    is_direct: bool,
}

impl<'a> Guard<'a> {
    pub fn new(ontology: &Ontology, text: &str, question: &'a PersonalQuestion) -> Self {
        let terms = ontology.terms.mentions(text).into_iter().map(|mention| mention.range);
        let drugs = ontology.drugs.mentions(text).into_iter().map(|mention| mention.range);
        let tests = ontology.measures.mentions(text).into_iter().map(|mention| mention.range);
        let clinical = terms.chain(drugs).chain(tests).map(|range| text[range].to_lowercase()).collect();
        let is_plain =
            |asked: &Asked| asked.role == Role::Owned || asked.term.is_idle() || asked.term.has(Trait::Facet);
        let is_direct = question.terms.iter().all(is_plain) && question.terms.iter().any(|one| one.role == Role::Owned);
        Self { question, clinical, is_direct }
    }

    /// The checks that need no embedder.
    pub fn admits(&self, statement: &Statement) -> bool {
        let quote = statement.quote.to_lowercase();
        self.clinical.iter().all(|name| quote.contains(name))
            && self.question.terms.iter().all(|asked| !asked.term.has(Trait::Secret))
            && (!self.is_direct
                || self.question.subject != Subject::Patient
                || self.topics().any(|asked| !asked.term.has(Trait::Facet)))
            && !self.question.is_for_the_chart(statement.fact)
            && self.is_same_subject(statement)
            && self.is_same_occasion(statement)
            && self.is_wanted_kind(statement)
            && !self.asks_beyond(statement)
    }

    /// Whether a word of the question is in the statement, or points to it.
    pub fn is_linked(&self, statement: &Statement) -> bool {
        let telling = || statement.terms.iter().filter(|own| is_telling(own));
        self.topics().any(|asked| telling().any(|own| asked.names(own)))
    }

    /// How many words of the question name its attribute, or point to it.
    pub fn links(&self, statement: &Statement) -> usize {
        self.topics().filter(|asked| statement.things().any(|part| asked.names(part))).count()
    }

    /// The words that tell what the question is about.
    fn topics(&self) -> impl Iterator<Item = &Asked> {
        self.question.terms.iter().filter(|asked| !asked.term.is_idle() && asked.term.name != "favorite")
    }

    fn is_same_subject(&self, statement: &Statement) -> bool {
        let (asked, known) = (&self.question.subject, &statement.fact.subject);
        match asked {
            _ if owner::includes(asked, known) => true,
            // "Who does my taxes?" describes the person whom it asks for.
            Subject::Patient if statement.is_someones_name() => {
                let is_provider = self.question.wanted == Wanted::Where && matches!(known, Subject::Other(_));
                // "Who is my physio?" has a word that the tables lack, which must then mean the subject.
                let is_renamed =
                    matches!(known, Subject::Other(_)) && self.topics().any(|asked| !asked.term.is_distinct());
                if self.is_direct {
                    return is_renamed;
                }
                !owner::is_animal(known) && (self.question.wanted == Wanted::Who || is_provider)
            }
            Subject::Patient => false,
            _ => {
                // "When do I see my piano teacher?" asks for the patient's lesson.
                let calling = owner::relation(asked);
                let is_visit = self.is_same_event(statement)
                    && statement.key_has("date")
                    && owner::is_professional(&words::split(calling, 0..calling.len()), 0);
                *known == Subject::Patient && (is_visit || statement.mentions(calling)) && self.is_linked(statement)
            }
        }
    }

    /// "My first car" is not "my car", nor Monday Friday; and what happened once is no habit.
    fn is_same_occasion(&self, statement: &Statement) -> bool {
        let question = self.question;
        let quote = statement.quote.to_ascii_lowercase();
        let weekdays = question::weekdays(&words::split(&quote, 0..quote.len()));
        // "What do I reach for first?" asks for a favourite.
        let is_ordinal = |asked: &&Asked| {
            asked.term.has(Trait::Occasion)
                && (asked.is_noun || asked.term.name != "first" || !statement.key_has("favorite"))
        };
        let is_favored = question.terms.iter().any(|asked| asked.term.name == "favorite" || asked.hints("favorite"));
        // "Which city do I work in?" is about no favourite city.
        let points_elsewhere = self.topics().any(|asked| {
            asked.role == Role::Other
                && !asked.term.hints.is_empty()
                && !statement.explains(asked)
                && !asked.term.has(Trait::Occasion)
        });
        let is_described = self.links(statement) > 1;
        let is_meant = |part: &Term| match &*part.name {
            "next" | "spare" => true,
            "previous" if !self.is_linked(statement) => false,
            "previous" => question.is_past || question.terms.iter().any(|asked| asked.names(part)),
            _ => question.terms.iter().any(|asked| asked.names(part)),
        };
        question.terms.iter().filter(is_ordinal).all(|asked| statement.explains(asked))
            && question.dates.iter().all(|date| quote.contains(date))
            && (weekdays.is_empty() || question.weekdays.iter().all(|day| weekdays.contains(day)))
            && statement.key.iter().filter(|part| part.has(Trait::Occasion)).all(is_meant)
            && (!question.is_past
                || self.is_linked(statement)
                || statement.is_past()
                || statement.key.iter().any(|part| part.has(Trait::Origin)))
            && (is_favored
                || !statement.key_has("favorite")
                || !question.is_episodic && !self.is_direct && (!points_elsewhere || is_described))
    }

    fn is_wanted_kind(&self, statement: &Statement) -> bool {
        let lower = statement.value.to_ascii_lowercase();
        let words: &[Word] = &words::split(&lower, 0..lower.len());
        let has = |wanted| statement.key.last().is_some_and(|head| head.has(wanted));
        let is_time = has(Trait::Date) || dates::is_mentioned(words);
        let is_proper = statement.value.contains(char::is_uppercase) && !has(Trait::Date);
        let is_placed = has(Trait::Place)
            || has(Trait::Venue) && statement.key_has("favorite")
            || words.iter().any(|word| matches!(word.text, "in" | "at" | "to" | "on"));
        let has_person = (0..words.len()).any(|index| owner::at(words, index).is_some());
        let is_named = statement.key_has("name") && self.question.subject != Subject::Patient;
        // "Which university?" is not answered by what was studied there, nor "which game?" by an instrument.
        let class = notions::class_of_value(words).filter(|_| has(Trait::Many));
        let is_other_kind = |asked: &Asked| {
            let is_unplaced = asked.term.has(Trait::Venue) && !is_placed && !is_proper && !has(Trait::Venue);
            let is_misfiled = class.is_some_and(|class| {
                asked.term.is_known && !asked.term.has(Trait::Broad) && asked.term.name != class && !asked.hints(class)
            });
            asked.role == Role::Kind && (is_unplaced || is_misfiled)
        };
        if self.question.terms.iter().any(is_other_kind) {
            return false;
        }
        match self.question.wanted {
            // "What did I study?" is not answered by where.
            Wanted::Anything if has(Trait::Venue) && self.topics().all(|asked| !asked.is_noun) => false,
            Wanted::Anything | Wanted::Which if statement.key_has("date") && !self.is_linked(statement) => false,
            Wanted::Anything | Wanted::Which => !self.asks_for_qualifier(statement),
            Wanted::Who => has(Trait::Agent) || has_person || is_proper && !has(Trait::Place) && !has(Trait::Venue),
            Wanted::When => is_time,
            Wanted::Where => !has(Trait::Date) && !is_named && (is_placed || is_proper || has(Trait::Venue)),
            Wanted::Whereabouts => !has(Trait::Date) && is_placed,
            Wanted::Number if !self.is_linked(statement) => false,
            Wanted::Number => !has(Trait::Date) && (0..words.len()).any(|index| numbers::at(words, index).is_some()),
        }
    }

    /// "Which team?" does not ask for "the team offsite".
    fn asks_for_qualifier(&self, statement: &Statement) -> bool {
        let terms = &self.question.terms;
        let Some(kind) = terms.iter().rfind(|asked| asked.role == Role::Kind) else { return false };
        if statement.key_has("date") && kind.term.is_distinct() {
            return true;
        }
        let mut after = statement.key.iter().skip_while(|part| !kind.names(part) || part.name == "favorite").skip(1);
        after.any(|part| part.is_distinct() && !part.has(Trait::Facet) && !terms.iter().any(|asked| asked.names(part)))
    }

    /// "Who wrote my favourite book?" and "what does my parrot eat?" take the fact as given, and ask for more.
    fn asks_beyond(&self, statement: &Statement) -> bool {
        let terms = &self.question.terms;
        let is_given = |part: &Term| terms.iter().any(|asked| asked.role == Role::Owned && asked.term.is_same(part));
        let is_named = if statement.is_someones_name() {
            self.question.subject != Subject::Patient
                && (self.question.wanted != Wanted::Which || terms.iter().any(|asked| asked.role == Role::Kind))
        } else {
            statement.has_attribute && statement.key.iter().all(|part| is_given(part) || part.name == "name")
        };
        let is_further =
            |asked: &Asked| asked.role != Role::Owned && !statement.explains(asked) && !asked.term.has(Trait::Broad);
        // The day of an appointment is all that "when" can ask of it, and a supplier's name all that "who" can.
        let is_agent = self.question.wanted == Wanted::Who
            && statement.key.last().is_some_and(|head| head.has(Trait::Agent) && head.name != "name");
        is_named && !is_agent && self.question.wanted != Wanted::When && terms.iter().any(is_further)
    }

    /// Whether each thing that the question names is in the statement, in some wording, and the two have a topic in
    /// common.
    pub fn accounts_for_words(&self, statement: &Statement, is_near: bool, embed: Embed) -> Result<bool> {
        let terms = &self.question.terms;
        let bars = terms.iter().filter_map(|asked| Some((&asked.term, self.least_likeness(asked, statement)?)));
        let own = statement.terms.iter().unique_by(|term| &term.text).collect_vec();
        let asked = terms.iter().map(|asked| &asked.term).collect_vec();
        // "My car" does not ask for "my car insurance".
        let is_asked = |part: &Term| terms.iter().any(|asked| asked.names(part));
        let is_called = statement.key_has("name") && statement.things().any(is_asked) || self.is_same_event(statement);
        let thing = statement.things().last().filter(|_| self.is_direct && statement.has_attribute && !is_called);
        let left_out = thing.filter(|thing| !is_asked(thing)).map(|thing| (thing, CLOSE_KIND)).into_iter();
        if !is_near && !self.is_linked(statement) && !self.is_related(statement, embed)? {
            return Ok(false);
        }
        if self.rewords_key(statement, embed)? {
            return Ok(true);
        }
        Ok(are_among(&bars.collect_vec(), &own, embed)? && are_among(&left_out.collect_vec(), &asked, embed)?)
    }

    /// "My reading group" for "my book club". A near miss would keep one of the words.
    fn rewords_key(&self, statement: &Statement, embed: Embed) -> Result<bool> {
        let owned = self.topics().filter(|asked| asked.role == Role::Owned).map(|asked| &asked.term).collect_vec();
        let key =
            statement.key.iter().filter(|part| !matches!(&*part.name, "date" | "location" | "name")).collect_vec();
        if owned.len() < 2 || key.len() < 2 || owned.iter().any(|term| statement.has(term)) {
            return Ok(false);
        }
        let phrase = |terms: &[&Term]| [terms.iter().map(|term| &term.text).join(" ")];
        Ok(likeness(embed, &phrase(&owned), &phrase(&key))?[0][0] >= REWORDING)
    }

    fn is_related(&self, statement: &Statement, embed: Embed) -> Result<bool> {
        let telling = |term: &&Term| is_telling(term);
        let topics = self.topics().map(|asked| &asked.term).filter(telling).map(|term| term.text.clone()).collect_vec();
        if topics.is_empty() {
            return Ok(!self.is_direct && self.topics().next().is_none());
        }
        let phrase = (topics.len() > 1).then(|| topics.join(" "));
        let own = statement.terms.iter().filter(telling).map(|term| term.text.clone()).unique().collect_vec();
        let likeness = likeness(embed, &topics.into_iter().chain(phrase).collect_vec(), &own)?;
        Ok(likeness.iter().flatten().any(|likeness| *likeness >= RELATED))
    }

    /// The day or the place of "my piano class" is that of "my piano lesson".
    fn is_same_event(&self, statement: &Statement) -> bool {
        matches!(self.question.wanted, Wanted::When | Wanted::Whereabouts)
            && statement.key.last().is_some_and(|head| head.has(Trait::Facet))
            && statement.things().next().is_some_and(|part| self.topics().any(|asked| asked.term.is_same(part)))
    }

    /// How like a word of the statement the question's word must be. `None` if it needs no counterpart.
    ///
    /// A near miss names an everyday thing that nobody has told of, so a word that the tables know is held to a high
    /// bar, and a rare one gets the benefit of the doubt.
    fn least_likeness(&self, asked: &Asked, statement: &Statement) -> Option<f32> {
        let (term, terms) = (&asked.term, &self.question.terms);
        let is_time = self.question.wanted == Wanted::When && matches!(&*term.name, "date" | "time");
        // The statement's own words may point to it, as a cafe does to coffee.
        let is_loose = term.has(Trait::Broad) || statement.hints.contains(&&*term.name) || term.name == "favorite";
        if is_time || statement.explains(asked) || is_loose && !(self.is_direct && asked.role == Role::Owned) {
            return None;
        }
        // "When does my visa expire?" is the statement about the passport, with one word changed.
        let is_swap = terms.iter().all(|other| match other.role {
            Role::Owned => true,
            Role::Kind => other.term.has(Trait::Facet),
            _ => statement.explains(other),
        });
        let is_last = terms.iter().all(|other| other.role != Role::Kind || other.term.span.start <= term.span.start);
        match asked.role {
            Role::Owned if !self.is_direct && !is_swap => None,
            Role::Owned if self.is_same_event(statement) => Some(KIND),
            Role::Owned if statement.is_someones_name() => Some(SAME_PERSON),
            Role::Owned if term.is_distinct() => Some(SYNONYM),
            Role::Owned => Some(RARE_SYNONYM),
            Role::Kind
                if !is_last || statement.key.iter().any(|part| part.name.ends_with(&format!(" {}", term.name))) =>
            {
                None
            }
            Role::Kind if term.is_distinct() && statement.has_attribute => Some(CLOSE_KIND),
            Role::Kind if statement.key_has("favorite") => Some(KIND),
            Role::Kind => term.is_distinct().then_some(KIND),
            Role::Setting | Role::Other => None,
        }
    }
}

/// "Name", "favourite" and "previous" are said of too many things to link two of them.
fn is_telling(term: &Term) -> bool {
    !term.has(Trait::Facet) && !term.has(Trait::Occasion) && term.name != "favorite"
}

/// Whether each of `sought` is as like one of `others` as it must be. Two notions that the tables tell apart are never
/// synonyms.
fn are_among(sought: &[(&Term, f32)], others: &[&Term], embed: Embed) -> Result<bool> {
    if sought.is_empty() {
        return Ok(true);
    }
    let rows = sought.iter().map(|(term, _)| term.text.clone()).collect_vec();
    let likeness = likeness(embed, &rows, &others.iter().map(|term| term.text.clone()).collect_vec())?;
    Ok(sought.iter().zip(likeness).all(|(&(term, least), row)| {
        let are_apart =
            |other: &Term| least > KIND && term.is_distinct() && other.is_distinct() && !other.has(Trait::Facet);
        others.iter().zip(row).any(|(other, likeness)| likeness >= least && !are_apart(other))
    }))
}
