//! What a narrative question asks: its kind, the visit or time that it is about, and the words that evidence must meet.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_memory::profiles::Category;
use anamnesis_memory::query::{End, Executor, Field, Plan, Reduce, Selection, Topic, Window, words};
use anamnesis_ontology::drugs::table;
use itertools::Itertools;

use super::reading::{Cue, Reading, Term, is_listed};
use crate::planner;

const WORDING: &str = include_str!("../../data/narrative/questions.tsv");
/// In words. A longer question has parts that no one sentence of a note will meet.
const LONGEST: usize = 40;
const LONGEST_SCOPE: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Why,
    /// What happened.
    Account,
    /// How something has gone.
    Course,
    /// What a person said, or a study showed.
    Said,
    /// Any other "what" that a sentence may answer: "what helped her back?"
    Open,
}

pub enum Scope {
    Visit(Box<Selection>),
    Time(Window),
}

pub struct Request {
    pub kind: Kind,
    /// The question without its time or its choice of visit, which the rules have seen to.
    pub gist: String,
    pub scope: Option<Scope>,
    /// "The last CT".
    pub end: Option<End>,
    /// The rest of the question. No thing that it names may be dropped.
    pub subject: Reading,
    /// The profile that the subject names, if that is all it does.
    pub profile: Option<Category>,
    pub understood: String,
}

static PHRASES: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    table::rows(WORDING)
        .flat_map(|[kind, phrases]| table::list(phrases).map(move |phrase| (kind, phrase)))
        .into_group_map()
});

/// The bytes of the longest phrase of a kind.
pub fn find(text: &str, kind: &str) -> Option<Range<usize>> {
    let words = words::split(text);
    PHRASES.get(kind)?.iter().filter_map(|phrase| place(&words, phrase)).max_by_key(Range::len)
}

pub fn opens(text: &str, kind: &str) -> bool {
    let words = words::split(text);
    PHRASES[kind].iter().any(|phrase| place(&words, phrase).is_some_and(|range| range.start == 0))
}

pub fn place(words: &[words::Word], phrase: &str) -> Option<Range<usize>> {
    let is_it = |run: &&[words::Word]| run.iter().map(|word| &word.text).eq(phrase.split(' '));
    let run = words.windows(phrase.split(' ').count()).find(is_it)?;
    Some(run[0].range.start..run[run.len() - 1].range.end)
}

/// Whether the text had the phrase.
pub fn remove(text: &mut String, phrase: &str) -> bool {
    place(&words::split(text), phrase).map(|range| text.replace_range(range, "")).is_some()
}

fn take(text: &mut String, kind: &str) -> bool {
    find(text, kind).map(|range| text.replace_range(range, "")).is_some()
}

/// "What kept her from the class" is "why not the class": the reason for going to it is no answer.
fn take_hindrance(text: &mut String) -> bool {
    let is_kept = find(text, "kept").is_some() && find(text, "kept_from").is_some();
    let is_hindered = take(text, if is_kept { "kept" } else { "prevented" });
    if is_hindered {
        take(text, "kept_from");
        text.insert_str(0, "not ");
    }
    is_hindered
}

impl Scope {
    fn is_admission(&self) -> bool {
        matches!(self, Self::Visit(visit) if visit.topic == Topic::Admission)
    }

    /// "Help with getting to appointments" is not about one of them.
    fn is_any_visit(&self) -> bool {
        let Self::Visit(visit) = self else { return false };
        matches!(visit.topic, Topic::Visit | Topic::OutpatientVisit) && visit.pick.is_empty() && visit.window.is_open()
    }
}

impl Request {
    /// Whether any line on its subject bears on it, as in "tell me about her knee".
    pub fn is_broad(&self) -> bool {
        matches!(self.kind, Kind::Account | Kind::Course)
    }

    /// Whether it is about all of the visit or the time.
    pub fn is_of_scope(&self) -> bool {
        self.subject.terms.is_empty() && self.is_broad()
    }

    /// `None` for a question that is not narrative.
    pub fn read(question: &str, executor: Executor) -> Option<Self> {
        let mut rest = question.trim().trim_end_matches(['?', '.', '!']).to_owned();
        (words::split(&rest).len() <= LONGEST).then_some(())?;
        while take(&mut rest, "polite") {}
        rest = rest.trim_start_matches([' ', ',']).into();
        find(&rest, "second").is_none().then_some(())?;
        let kind = if take_hindrance(&mut rest) || take(&mut rest, "why") {
            Kind::Why
        } else if take(&mut rest, "account") {
            Kind::Account
        } else if opens(&rest, "course") && take(&mut rest, "course") {
            Kind::Course
        } else if opens(&rest, "opening") && take(&mut rest, "said") {
            Kind::Said
        } else if is_open(&rest, executor) {
            Kind::Open
        } else {
            return None;
        };
        // "How is her diabetes care going" is about diabetes, but "why was care withdrawn" is about care.
        while take(&mut rest, "filler") || kind != Kind::Why && take(&mut rest, "vague") {}
        (find(&rest, "advice").is_none() || find(&rest, "wish").is_some()).then_some(())?;
        let scope = take_scope(&mut rest, kind, executor);
        let end = [("latest", End::Last), ("earliest", End::First)].into_iter().find(|(kind, _)| take(&mut rest, kind));
        let mut subject = Reading::of(&rest, executor.ontology);
        if kind == Kind::Account && subject.terms.iter().all(|term| is_listed("manner", term)) {
            subject.terms.clear();
        }
        if kind == Kind::Why && scope.is_some() && subject.terms.is_empty() && !subject.has(Cue::Not) {
            rest = "admitted".into();
            subject = Reading::of(&rest, executor.ontology);
        }
        let is_of_drugs = !subject.terms.is_empty() && subject.terms.iter().all(|term| term.is(&["take", "give"]));
        (kind != Kind::Open || !is_of_drugs).then_some(())?;
        (kind != Kind::Open || !subject.terms.iter().any(Term::is_figure)).then_some(())?;
        let profile = profile(&rest, executor).filter(|_| matches!(kind, Kind::Account | Kind::Course));
        (!subject.terms.is_empty() || scope.is_some()).then_some(())?;
        // "Or" would need only one of the terms.
        (!subject.has(Cue::Or)).then_some(())?;

        let lead = match kind {
            Kind::Why => "the recorded reason",
            Kind::Account => "what happened",
            Kind::Course => "what is recorded over time",
            Kind::Said => "what was said or found",
            Kind::Open => "what the notes tell",
        };
        let about = subject.terms.first().zip(subject.terms.last());
        let about = about.map(|(first, last)| rest[first.range.start..last.range.end].split_whitespace().join(" "));
        let parts = about.into_iter().chain(end.map(|(word, _)| format!("the {word}")));
        let understood = format!("{lead}: {}", parts.chain(scope.iter().map(|(_, words)| words.clone())).join(", "));
        Some(Self {
            kind,
            gist: gist(question, scope.as_ref()),
            scope: scope.map(|(scope, _)| scope),
            end: end.map(|(_, end)| end),
            subject,
            profile,
            understood,
        })
    }
}

/// "What helped", "who drives her" and "goals for work?", but not "what was the dose" or "what drugs": one sentence
/// would pass for the whole list.
fn is_open(question: &str, executor: Executor) -> bool {
    let has_noun = find(question, "open_noun").is_some();
    let is_asked = opens(question, "open") || has_noun && !opens(question, "not_open");
    // A value is asked of the coded results, where "last" and "highest" can be promised.
    let is_of_value = || !has_noun && !executor.ontology.measures.mentions(question).is_empty();
    is_asked && find(question, "typed").is_none() && !is_of_value()
}

fn gist(question: &str, scope: Option<&(Scope, String)>) -> String {
    match scope {
        Some((Scope::Time(_), words)) => question.replacen(words, "", 1),
        Some((scope, words)) if scope.is_admission() => {
            let lead =
                words.split(' ').next().filter(|lead| opens(lead, "setting") || ["for", "of", "to"].contains(lead));
            question.replacen(words, &lead.into_iter().chain(["the admission"]).join(" "), 1)
        }
        _ => question.into(),
    }
}

fn profile(rest: &str, executor: Executor) -> Option<Category> {
    let category = |[name, _]: [&str; 2]| {
        let (category, mut rest) = (serde_json::from_value(name.into()).ok()?, rest.to_owned());
        (take(&mut rest, name) && Reading::of(&rest, executor.ontology).terms.is_empty()).then_some(category)
    };
    table::rows(WORDING).find_map(category)
}

/// The longest end of the question, its start up to a comma, or a stay in its middle, that the planner reads as a visit or a time.
fn take_scope(rest: &mut String, kind: Kind, executor: Executor) -> Option<(Scope, String)> {
    let words = words::split(rest);
    let is_missed = kind == Kind::Why && names_what_was_missed(rest, executor);
    let ends = words.iter().skip(words.len().saturating_sub(LONGEST_SCOPE)).map(|word| word.range.start..rest.len());
    let stays = words.iter().positions(|word| opens(&word.text, "stay")).flat_map(|at| {
        let starts = &words[at.saturating_sub(3)..at];
        let ends = words[at..].iter().take(4).rev();
        starts.iter().cartesian_product(ends).map(|(first, last)| first.range.start..last.range.end)
    });
    let (range, scope) =
        rest.find(',').map(|comma| 0..comma).into_iter().chain(ends).chain(stays).find_map(|range| {
            let has_subject =
                || !Reading::of(&rest.replace(&rest[range.clone()], ""), executor.ontology).terms.is_empty();
            let scope = scope(&rest[range.clone()], executor)?;
            (!is_missed || matches!(scope, Scope::Time(_))).then_some(())?;
            (!scope.is_any_visit() || !has_subject()).then_some(())?;
            (kind != Kind::Why || scope.is_admission() || has_subject()).then_some((range, scope))
        })?;
    let words = rest[range.clone()].split_whitespace().join(" ");
    rest.replace_range(range, "");
    Some((scope, words))
}

/// A visit that was missed or refused is not among the chart's visits, so it is the subject and no scope.
fn names_what_was_missed(rest: &str, executor: Executor) -> bool {
    let reading = Reading::of(rest, executor.ontology);
    reading.has(Cue::Not)
        && reading.terms.iter().any(|term| !term.is(&["miss", "refuse", "cancel", "defer"]))
        && ["setting", "latest", "earliest"].into_iter().all(|kind| find(rest, kind).is_none())
}

fn scope(phrase: &str, executor: Executor) -> Option<Scope> {
    let visits = |text: &str| match planner::plan(text, executor.chart, executor.ontology, executor.context).ok()? {
        Plan::Query(query) if query.select.topic.is_visit() && matches!(query.field, Field::Name | Field::Time) => {
            matches!(query.reduce, Reduce::List | Reduce::Exists).then_some(query.select)
        }
        _ => None,
    };
    if let Some(select) = visits(&format!("visits {phrase}"))
        && !select.window.is_open()
        && select == (Selection { window: select.window, clock: select.clock, ..Selection::of(Topic::Visit) })
    {
        return Some(Scope::Time(select.window));
    }
    visits(phrase).map(|select| Scope::Visit(select.into()))
}
