//! Finds the personal facts that answer a question.
//!
//! A fact answers only if the question names its key and asks for nothing beyond it. So the dog never answers for the
//! horse, nor a favourite colour for a favourite drink.

use anamnesis_core::{Fact, FactKind, Subject};

use super::notions::{self, Term, Trait};
use super::question::{Asked, PersonalQuestion, Role, Wanted};
use super::{is_stated, owner, personal_value};
use crate::prose::words::{self, Word};
use crate::prose::{dates, numbers};

/// How many words of a question may go unexplained, as turns of phrase.
const MOST_LOOSE_WORDS: usize = 3;

/// A fact, as a question is held against it.
struct Candidate<'a> {
    subject: &'a Subject,
    qualifiers: &'a [Term],
    /// The last term of its attribute.
    head: &'a Term,
    value: &'a str,
    value_words: &'a [Word<'a>],
}

impl Candidate<'_> {
    fn key(&self) -> impl Iterator<Item = &Term> {
        self.qualifiers.iter().chain([self.head])
    }
}

impl PersonalQuestion {
    /// Those of `facts` that answer it best, in their order; none if no fact fits. Give it current facts only.
    pub fn answers<'a>(&self, facts: impl IntoIterator<Item = &'a Fact>) -> Vec<&'a Fact> {
        let facts: Vec<_> = facts.into_iter().filter(|fact| is_stated(fact)).collect();
        let readings = [Some(self.with_names_resolved(&facts)), self.about_an_appointment()];
        let best_fit = |fact: &Fact| readings.iter().flatten().filter_map(|reading| reading.fit(fact)).max();
        let fitting: Vec<_> = facts.iter().filter_map(|fact| Some((best_fit(fact)?, *fact))).collect();
        let best = fitting.iter().map(|(fit, _)| *fit).max();
        fitting.into_iter().filter(|(fit, _)| Some(*fit) == best).map(|(_, fact)| fact).collect()
    }

    /// "Where does Ana live?" is about the sister whose name is Ana.
    pub(super) fn with_names_resolved(&self, facts: &[&Fact]) -> Self {
        let mut question = self.clone();
        let names = facts.iter().filter(|fact| fact.concept.label == "name");
        for fact in names.filter(|fact| self.subject == Subject::Patient || self.subject == fact.subject) {
            let name = personal_value(fact).unwrap_or_default().to_ascii_lowercase();
            let is_name = |asked: &Asked| !asked.term.is_known && name.split(' ').any(|part| part == asked.term.name);
            if question.terms.iter().any(is_name) {
                question.terms.retain(|asked| !is_name(asked));
                question.subject = fact.subject.clone();
                break;
            }
        }
        question
    }

    /// "When do I see the dentist?" asks for the patient's appointment, not the dentist's.
    fn about_an_appointment(&self) -> Option<Self> {
        let is_meant = |asked: &Asked| asked.term.name == "appointment" || asked.term.hints.contains(&"appointment");
        let Subject::Other(clinician) = &self.subject else { return None };
        let mut question = Self { subject: Subject::Patient, ..self.clone() };
        let terms = notions::of_label(clinician).into_iter();
        question.terms.extend(terms.map(|term| Asked { term, role: Role::Owned, is_noun: true, is_head: false }));
        self.terms.iter().any(is_meant).then_some(question)
    }

    /// A question about her care is one for the chart, unless the fact is in its very words, or it asks what she must
    /// avoid or where she gets it.
    pub(super) fn is_for_the_chart(&self, fact: &Fact) -> bool {
        let topics = || self.terms.iter().filter(|asked| !asked.term.is_idle());
        let is_clinical = |asked: &&Asked| notions::has_trait(&asked.term.text, Trait::Clinical);
        let quote = fact.origin.quote().unwrap_or_default().to_ascii_lowercase();
        let is_bare_taking =
            topics().count() == 1 && topics().all(|asked| matches!(&*asked.term.text, "take" | "taking"));
        let is_avoided =
            |asked: &Asked| !is_clinical(&asked) && (asked.term.name == "allergy" || asked.hints("allergy"));
        match fact.kind {
            FactKind::Allergy => topics().any(|asked| is_clinical(&asked)) && !self.terms.iter().any(is_avoided),
            _ if fact.concept.label == "pharmacy" && self.wanted == Wanted::Where => false,
            _ => is_bare_taking || topics().filter(is_clinical).any(|asked| !quote.contains(&asked.term.text)),
        }
    }

    /// How well the fact answers, if it does.
    fn fit(&self, fact: &Fact) -> Option<isize> {
        if self.is_for_the_chart(fact) {
            return None;
        }
        let label = if fact.kind == FactKind::Allergy { "allergy" } else { &fact.concept.label };
        if let Some(counted) = label.strip_suffix(" count") {
            let is_asked = self.wanted == Wanted::Number && self.terms.iter().all(|asked| asked.term.is_idle());
            let is_same =
                fact.subject == Subject::Patient && owner::includes(&self.subject, &Subject::Other(counted.into()));
            return (is_asked && is_same).then_some(1);
        }
        if !owner::includes(&self.subject, &fact.subject) {
            return None;
        }
        let (key, value) = (notions::of_label(label), personal_value(fact)?);
        let (head, qualifiers) = key.split_last()?;
        let lower = value.to_ascii_lowercase();
        let value_words = &words::split(&lower, 0..lower.len());
        let candidate = Candidate { subject: &fact.subject, qualifiers, head, value, value_words };
        let loose = self.loose_words(&candidate)?;
        let omitted = self.omitted_parts(&candidate, loose)?;
        let exact = key.iter().filter(|part| self.terms.iter().any(|asked| asked.term.is_same(part))).count();
        self.suits(&candidate, loose).then_some(exact as isize - (omitted + loose) as isize)
    }

    /// How many of the question's words the fact does not account for; `None` if one of them asks for something else.
    fn loose_words(&self, fact: &Candidate) -> Option<usize> {
        let in_value = notions::of_words(fact.value_words, 0..fact.value_words.len(), false);
        let value_class = notions::class_of_value(fact.value_words);
        let is_explained = |asked: &&Asked| match asked.term.name.as_str() {
            _ if asked.term.is_idle() || fact.key().any(|part| asked.names(part)) => true,
            "name" => {
                fact.value.starts_with(char::is_uppercase) && fact.head.name != "car"
                    || fact.head.name == "occupation" && asked.term.text == "called"
                    || fact.head.name.ends_with("name")
            }
            _ if self.wanted == Wanted::When && asked.term.hints.contains(&"date") => true,
            "date" | "time" => self.wanted == Wanted::When,
            "location" => fact.head.has(Trait::Place) || !asked.is_head && fact.value.starts_with(char::is_uppercase),
            "type" | "brand" | "title" => {
                !fact.qualifiers.iter().any(|part| part.name == "favorite") || asked.term.name == "title"
            }
            name => value_class == Some(name) || in_value.iter().any(|part| asked.term.is_same(part)),
        };
        let loose: Vec<_> = self.terms.iter().filter(|asked| !is_explained(asked)).collect();
        let is_exact =
            fact.key().any(|part| !part.has(Trait::Facet) && self.terms.iter().any(|asked| asked.term.is_same(part)));
        // "Which city do I work in?" names the residence by no more than "city".
        let has_verb = self.terms.iter().any(|asked| !asked.is_noun && fact.key().any(|part| asked.names(part)));
        let is_other = |asked: &&Asked| {
            asked.is_noun
                || asked.term.is_known
                || !is_exact && (!has_verb || self.is_episodic || !asked.term.hints.is_empty())
        };
        (loose.len() <= MOST_LOOSE_WORDS && !loose.iter().any(is_other)).then_some(loose.len())
    }

    /// How many parts of the fact's key the question leaves out; `None` if it leaves out one that it needs.
    fn omitted_parts(&self, fact: &Candidate, loose: usize) -> Option<usize> {
        let is_named = |part: &Term| self.terms.iter().any(|asked| asked.names(part));
        let is_implied = match fact.head.name.as_str() {
            "name" if loose > 0 => false,
            "name" if fact.qualifiers.is_empty() => {
                let is_someone = self.subject != Subject::Patient && !owner::is_animal(fact.subject);
                self.wanted == Wanted::Who
                    || is_someone && !self.is_past && matches!(self.wanted, Wanted::Anything | Wanted::Which)
            }
            "name" => matches!(self.wanted, Wanted::Who | Wanted::Which),
            "date" | "deadline" | "time" => self.wanted == Wanted::When && (loose == 0 || !fact.qualifiers.is_empty()),
            "location" | "destination" => {
                // "Which floor" asks for "on the third floor".
                let is_in_value =
                    |asked: &Asked| asked.is_noun && fact.value_words.iter().any(|word| word.text == asked.term.name);
                matches!(self.wanted, Wanted::Where | Wanted::Whereabouts) || self.terms.iter().any(is_in_value)
            }
            _ => {
                fact.head.has(Trait::Facet)
                    && fact.head.name != "color"
                    && fact.qualifiers.iter().any(|part| part.name != "favorite")
            }
        };
        // In "report deadline" the thing is the deadline; in "flight date", the flight.
        let is_facet = fact.head.has(Trait::Facet) && !(fact.head.has(Trait::Standalone) && is_named(fact.head));
        let thing = if is_facet { fact.qualifiers.last().unwrap_or(fact.head) } else { fact.head };
        let is_thing_exact = self.terms.iter().any(|asked| asked.term.is_same(thing));
        // "Which city do I live in?" is about no favourite city.
        let points_elsewhere = |asked: &Asked| {
            !asked.term.hints.is_empty() && !asked.term.is_idle() && !fact.key().any(|part| asked.names(part))
        };
        // "When is piano?" names enough of "piano lesson date".
        let has_distinct_part = fact
            .qualifiers
            .iter()
            .any(|part| !part.has(Trait::Vague) && self.terms.iter().any(|asked| asked.term.is_same(part)))
            && fact.head.has(Trait::Date);
        let may_omit = |part: &Term| match part.name.as_str() {
            "previous" => false,
            "favorite" if self.is_episodic || self.terms.iter().any(points_elsewhere) => false,
            "favorite" => {
                is_thing_exact && (!is_facet || fact.qualifiers.len() > 1) || is_named(thing) && thing.name == "team"
            }
            "next" => true,
            _ => is_named(thing) && thing.has(Trait::Standalone) || is_facet && has_distinct_part,
        };
        let omitted: Vec<_> = fact.qualifiers.iter().filter(|part| !is_named(part)).collect();
        ((is_named(fact.head) || is_implied) && omitted.iter().all(|part| may_omit(part))).then_some(omitted.len())
    }

    /// Whether the value is of the kind that the question wants.
    fn suits(&self, fact: &Candidate, loose: usize) -> bool {
        let (head, words) = (fact.head, fact.value_words);
        let has_number = (0..words.len()).any(|index| numbers::at(words, index).is_some());
        let has_capital = fact.value.contains(char::is_uppercase);
        let is_time = head.has(Trait::Date) || dates::is_mentioned(words);
        let is_place = head.has(Trait::Place)
            || !is_time && words.iter().any(|word| matches!(word.text, "in" | "at" | "to" | "on"));
        // A town is where she lives, but is no address.
        if head.name == "residence"
            && !has_number
            && self.terms.iter().any(|asked| asked.term.hints.contains(&"street"))
        {
            return false;
        }
        match self.wanted {
            // "What did I study?" is not answered by where.
            Wanted::Anything if head.has(Trait::Venue) => {
                self.terms.iter().any(|asked| asked.is_noun || asked.term.is_same(head))
            }
            Wanted::Anything | Wanted::Which => true,
            Wanted::Who => head.has(Trait::Agent) || !head.is_known && has_capital && loose == 0,
            Wanted::When => is_time,
            Wanted::Where => is_place || head.has(Trait::Venue) || !head.is_known && has_capital,
            Wanted::Whereabouts => is_place,
            Wanted::Number => has_number && !head.has(Trait::Date),
        }
    }
}
