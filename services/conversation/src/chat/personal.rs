//! Answers from facts that have no code, and the guard that keeps one subject's value from answering for another.

use anamnesis_core::{
    Alert, AlertKind, Answer, AnswerStatus, AnswerValue, Concept, Fact, FactKind, Memory, Person, Result, Value,
};
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::query::{Field, Plan, Query, Reduce, Selection, Topic, words};
use anamnesis_ontology::prose::{self, PersonalQuestion};
use itertools::Itertools;

use super::told;
use crate::ask::Consultation;

const RESIDENCE: &str = "residence";

/// What was told of the matter, if anything. `recorded` is the planner's answer, which a message never overrides.
pub(crate) fn answer(consultation: &Consultation, question: &str, recorded: Option<&Answer>) -> Result<Option<Answer>> {
    let chart = &*consultation.chart;
    let known = PersonalFacts::of(chart, &consultation.context);
    let is_answered = recorded.is_some_and(|recorded| recorded.status == AnswerStatus::Answered);
    if is_answered && known.current.is_empty() {
        return Ok(None);
    }
    let Some(asked) = prose::personal_question(question) else { return Ok(None) };
    let former = known.former();
    let facts = fitting(&asked, known.current.iter().copied().chain(&former));
    let allergies = chart.facts.iter().filter(|fact| fact.kind == FactKind::Allergy);
    let answer = match (recorded, facts.is_empty()) {
        (_, true) if is_answered => return Ok(None),
        (None, true) if !fitting(&asked, allergies).is_empty() => consultation.run(&current_allergies())?,
        (_, true) => match registered_address(consultation, &asked) {
            Some(registered) => registered,
            None => return by_meaning(consultation, question, &known.current),
        },
        (Some(recorded), false) if is_answered => {
            let told = told_answer(consultation, &facts);
            let citations = [recorded.citations.clone(), told.citations].concat();
            Answer {
                text: format!("{}\nBeside the record:\n{}", recorded.text, told.text),
                citations,
                ..recorded.clone()
            }
        }
        (_, false) => told_answer(consultation, &facts),
    };
    Ok(Some(answer))
}

/// The last resort, for words that the tables do not know. It quotes, since the match is to a sentence and not a value.
fn by_meaning(consultation: &Consultation, question: &str, known: &[&Memory<Fact>]) -> Result<Option<Answer>> {
    let Consultation { platform, permit, chart, .. } = consultation;
    let embed = |texts: &[&str]| {
        let masker = platform.masker(permit, chart)?;
        let masked = texts.iter().map(|text| masker.gist(text)).collect_vec();
        platform.embed(permit, &masked.iter().collect_vec())
    };
    let bodies = known.iter().map(|fact| &fact.body).collect_vec();
    let facts =
        among(known.iter().copied(), &prose::personal_by_meaning(&platform.ontology, question, &bodies, &embed)?);
    let quoted = facts
        .iter()
        .filter_map(|fact| Some((fact.origin.quote()?, telling(consultation, fact))))
        .unique()
        .collect_vec();
    let text = quoted.iter().map(|(quote, telling)| format!("\"{quote}\" ({telling}).")).join("\n");
    Ok((!quoted.is_empty()).then(|| Answer {
        values: quoted.iter().map(|(quote, _)| AnswerValue::Text((*quote).into())).collect(),
        citations: facts.iter().flat_map(|fact| fact.citations()).collect(),
        understood: Some("what was told that is nearest in meaning".into()),
        ..Answer::new(AnswerStatus::Answered, text)
    }))
}

/// "told by dr.lee on 3 March 2026"
fn telling(consultation: &Consultation, fact: &Memory<Fact>) -> String {
    let by =
        told::teller(&consultation.chart, fact.id.record).map(|teller| format!(" by {teller}")).unwrap_or_default();
    format!("told{by} on {}", fact.documented.unwrap_or(fact.recorded.into()).day().spelled())
}

fn among<'a>(facts: impl Iterator<Item = &'a Memory<Fact>>, found: &[&Fact]) -> Vec<&'a Memory<Fact>> {
    facts.filter(|fact| found.iter().any(|found| std::ptr::eq(*found, &fact.body))).collect()
}

fn fitting<'a>(
    asked: &PersonalQuestion,
    facts: impl Iterator<Item = &'a Memory<Fact>> + Clone,
) -> Vec<&'a Memory<Fact>> {
    among(facts.clone(), &asked.answers(facts.map(|fact| &fact.body)))
}

fn told_answer(consultation: &Consultation, facts: &[&Memory<Fact>]) -> Answer {
    let chart = &*consultation.chart;
    let line = |fact: &&Memory<Fact>| {
        // The words show a misreading. A sentence of several facts would bring in other values.
        let (line, is_alone) =
            (told::line(fact), chart.facts.iter().filter(|other| other.id.record == fact.id.record).count() == 1);
        let quote =
            fact.origin.quote().filter(|quote| is_alone && *quote != line).map(|quote| format!(": \"{quote}\""));
        format!("{} ({}{}).", line.trim_end_matches('.'), telling(consultation, fact), quote.unwrap_or_default())
    };
    let is_elsewhere = |fact: &&&Memory<Fact>| {
        let value = words::key(prose::personal_value(fact).unwrap_or_default());
        let is_town = |part: &String| part.len() > 2 && words::holds(&value, &words::key(part));
        let is_own = fact.concept.label == RESIDENCE && told::owner(&fact.subject).is_none();
        is_own && chart.person.addresses.first().is_some_and(|address| !address.iter().any(is_town))
    };
    let conflict = facts.iter().find(is_elsewhere).and(address(&chart.person)).map(|address| Alert {
        kind: AlertKind::Conflict,
        text: format!("The registered address is {address}, which differs from what was told."),
    });
    Answer {
        values: facts.iter().filter_map(|fact| Some(AnswerValue::Text(prose::personal_value(fact)?.into()))).collect(),
        citations: facts.iter().flat_map(|fact| fact.citations()).collect(),
        alerts: conflict.into_iter().collect(),
        understood: Some(format!("what was told of {}", key(facts[0]))),
        ..Answer::new(AnswerStatus::Answered, facts.iter().map(line).join("\n"))
    }
}

fn key(fact: &Fact) -> String {
    format!("the {}'s {}", told::owner(&fact.subject).unwrap_or("patient"), fact.concept.label)
}

fn address(person: &Person) -> Option<String> {
    Some(person.addresses.first()?.join(", "))
}

pub(crate) fn current_allergies() -> Plan {
    Query::new(Selection::of(Topic::Allergy).current(), Field::Name, Reduce::List).into()
}

/// An address has no date, so it cannot be placed before a cut.
fn registered_address(consultation: &Consultation, asked: &PersonalQuestion) -> Option<Answer> {
    let chart = &*consultation.chart;
    let address = address(&chart.person).filter(|_| consultation.context.as_of.is_none() && !chart.incomplete)?;
    let residence =
        Fact { value: Some(Value::Text(address.clone())), ..Fact::new(FactKind::Personal, Concept::named(RESIDENCE)) };
    (!asked.answers([&residence]).is_empty()).then(|| Answer {
        citations: chart.person.citations().collect(),
        understood: Some("the registered address".into()),
        values: vec![AnswerValue::Text(address.clone())],
        ..Answer::new(AnswerStatus::Answered, format!("Registered address: {address}."))
    })
}

/// Holds a text that is offered for a question, quoted or generated, against the personal facts.
pub struct Guard {
    /// Whom the question is about, if not the patient.
    subject: Option<String>,
    /// The values that belong to other subjects, or to other attributes.
    foreign: Vec<String>,
}

impl Guard {
    pub fn new(consultation: &Consultation, question: &str) -> Self {
        let Some(asked) = prose::personal_question(question) else {
            return Self { subject: None, foreign: Vec::new() };
        };
        let known = PersonalFacts::of(&consultation.chart, &consultation.context);
        let value = |fact: &Memory<Fact>| prose::personal_value(fact).map(words::key);
        let own = fitting(&asked, known.current.iter().copied()).into_iter().filter_map(value).collect_vec();
        let question = words::key(question);
        let is_foreign = |value: &String| {
            !value.is_empty() && !words::holds(&question, value) && !own.iter().any(|own| words::holds(own, value))
        };
        let foreign = known.current.into_iter().chain(known.replaced).filter_map(value).filter(is_foreign).collect();
        Self { subject: told::owner(&asked.subject).map(Into::into), foreign }
    }

    /// Whether the text has a value that was told of something else: the dog's name, when the horse's was asked for.
    pub fn borrows(&self, text: &str) -> bool {
        let text = words::key(text);
        self.foreign.iter().any(|value| words::holds(&text, value))
    }

    /// Whether the question is about someone else than the patient, in a chart that has values to borrow.
    pub(crate) fn is_watching(&self) -> bool {
        self.subject.is_some() && !self.foreign.is_empty()
    }

    /// Whether a memory may be shown as evidence. What does not name the subject is about someone else.
    pub(crate) fn admits(&self, text: &str) -> bool {
        !self.is_watching()
            || self.subject.as_ref().is_some_and(|subject| words::holds(&words::key(text), &words::key(subject)))
    }

    /// What to say when no evidence is admitted.
    pub(crate) fn silence(&self) -> Option<String> {
        self.subject
            .as_ref()
            .filter(|_| self.is_watching())
            .map(|subject| format!("Nothing was found about the {subject}."))
    }
}
