//! Gathers the lines that bear on a narrative question. Everything comes from the reader's own view of the chart.

mod facts;
pub(super) mod quotes;
mod relevance;
mod rewording;
mod sifting;

use anamnesis_core::{Citation, ClinicalTime, FactKind, Memory, MemoryId, Passage, Result};
use anamnesis_memory::profiles::Portrait;
use anamnesis_memory::query::{Clock, End, Executor, Row, Selection, Topic, Window};
use anamnesis_ontology::prose::{self, Span};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::names::Names;
use super::reading::{Cue, Reading};
use super::request::{Kind, Request, Scope};
use crate::ask::{Consultation, MOST_RECALLED, Recall};
use crate::chat::Guard;

/// How many recalled memories are read, sentence by sentence.
const MOST_READ: usize = 40;
const MOST_VISITS: usize = 3;
/// How many sentences of a visit's notes come before its lists.
const LEADING_QUOTES: usize = 4;

/// A sentence of a note, or a fact in words.
#[derive(Clone, Default, Serialize)]
pub struct Evidence {
    /// What `[n]` means in the answer.
    pub number: usize,
    pub text: String,
    pub time: Option<ClinicalTime>,
    /// That of its memory in recall; 0 for what was found by its visit or profile.
    pub score: f32,
    /// Whether it answers the question, rather than gives background.
    pub bears: bool,
    /// Whether these are the source's own words.
    pub is_quote: bool,
    /// Whether it is from the knowledge base, and about nobody.
    pub is_general: bool,
    pub citations: Vec<Citation>,
    /// Where it stands in its note.
    pub span: Option<Span>,
    #[serde(skip)]
    pub(super) masked: String,
}

anamnesis_core::opaque_debug!(Evidence);

pub(super) struct Gatherer<'a> {
    pub consultation: &'a Consultation<'a>,
    pub executor: Executor<'a>,
    pub names: Names,
    stays: Vec<Window>,
}

#[derive(Default)]
pub(super) struct Gathered {
    /// The best first.
    pub lines: Vec<Evidence>,
    /// What the reader must know of how the question was narrowed.
    pub remark: Option<String>,
}

impl<'a> Gatherer<'a> {
    pub fn new(consultation: &'a Consultation<'a>, executor: Executor<'a>) -> Self {
        let stays = executor.select(&Selection::of(Topic::Admission)).rows;
        let stays = stays.into_iter().filter_map(|row| days_of(executor, row)).collect();
        Self { consultation, executor, names: Names::default(), stays }
    }

    pub fn gather(&mut self, question: &str, request: &Request) -> Result<Gathered> {
        let (mut gathered, mut window) = (Gathered::default(), None);
        if let Some(scope) = &request.scope {
            let Some(within) = self.narrow(scope, request, &mut gathered) else { return Ok(Gathered::default()) };
            window = Some(within);
        }
        if let Some(category) = request.profile {
            let profiles =
                Portrait::of(self.executor).profiles.into_iter().filter(|profile| profile.category == category);
            let cited = profiles
                .flat_map(|profile| profile.lines)
                .filter_map(|line| Some((line.citations.first()?.memory, 0.0)));
            let lines = self.lines_of(&cited.collect_vec()).into_iter().map(|(line, _)| line);
            gathered.lines.extend(lines.filter(|line| is_within(line, window)));
        }
        let told = match window.filter(|_| request.is_of_scope()) {
            Some(window) => self.notes_within(window, gathered.lines.first()),
            None => self.recalled(question, request, window)?,
        };
        // The visit, then what its notes tell, then its lists.
        let after_visits = gathered.lines.len().min(1);
        let (first, rest) = told.split_at(told.len().min(if after_visits == 0 { usize::MAX } else { LEADING_QUOTES }));
        gathered.lines.splice(after_visits..after_visits, first.iter().cloned());
        gathered.lines.extend_from_slice(rest);

        let guard = Guard::new(self.consultation, question);
        let lines =
            gathered.lines.into_iter().filter(|line| guard.admits(&line.text) && !quotes::is_instruction(&line.text));
        gathered.lines =
            lines.unique_by(|line| line.text.clone()).map(|line| Evidence { bears: true, ..line }).collect();
        let days = gathered.lines.iter().filter_map(|line| line.time).map(|time| time.start.date());
        if let Some(day) = request.end.and_then(|end| if end == End::Last { days.max() } else { days.min() }) {
            gathered.lines.retain(|line| line.time.is_some_and(|time| time.start.date() == day));
        }
        Ok(gathered)
    }

    /// The stretch of time that the scope means, if the chart has it. An account of it begins with its coded facts.
    fn narrow(&self, scope: &Scope, request: &Request, gathered: &mut Gathered) -> Option<Window> {
        let executor = self.executor;
        let (visits, within, window) = match scope {
            Scope::Time(window) => {
                let visits = Selection { window: *window, clock: Clock::Span, ..Selection::of(Topic::Visit) };
                (executor.select(&visits).rows, Selection { window: *window, ..Selection::default() }, *window)
            }
            Scope::Visit(visit) => {
                let (all, last) = (executor.select(visit).rows.len(), (**visit).clone().picking(End::Last));
                let row = executor.select(&last).rows.pop()?;
                gathered.remark = (all > 1).then(|| format!("{all} visits fit; this is the last of them."));
                let window = days_of(executor, row)?;
                (vec![row], Selection { during: Some(last.into()), ..Selection::default() }, window)
            }
        };
        if request.is_of_scope() {
            if visits.len() > MOST_VISITS {
                gathered.remark =
                    Some(format!("Of {} visits in that time, the last {MOST_VISITS} are named.", visits.len()));
            }
            gathered.lines.extend(visits.iter().rev().take(MOST_VISITS).map(|row| facts::visit(executor, *row)));
            gathered.lines.extend(facts::lists(executor, &within));
        }
        Some(window)
    }

    fn is_known(&self, time: Option<ClinicalTime>) -> bool {
        let context = self.executor.context;
        context.as_of.is_none() || time.is_some_and(|time| !context.hides(time))
    }

    /// The sentences that tell most, from the latest notes of the time. Whatever names the visit's own reason tells.
    fn notes_within(&mut self, window: Window, visit: Option<&Evidence>) -> Vec<Evidence> {
        let Executor { chart, ontology, .. } = self.executor;
        let mut reasons = Reading::of(visit.map_or("", |visit| &visit.text), ontology).terms;
        reasons.retain(|term| term.named.is_some());
        let substance = |line: &Evidence| {
            let reading = Reading::of(&line.text, ontology);
            let mut pairs = reasons.iter().cartesian_product(&reading.terms);
            let is_of_reason = pairs.any(|(reason, known)| reason.is_meant_by(known, ontology, true));
            relevance::substance(&reading) + 2 * usize::from(is_of_reason)
        };
        let passages =
            chart.passages.iter().rev().filter(|passage| passage.time.is_some_and(|time| covers(window, time)));
        let passages = passages.take(4 * MOST_READ).map(|passage| (passage.id, 0.0)).collect_vec();
        let lines = self.lines_of(&passages).into_iter();
        let weighed = lines.map(|(line, _)| (substance(&line), line));
        let is_header = |line: &Evidence| ["[MRN_", "[DOB_"].iter().any(|kind| line.masked.contains(kind));
        let weighed = weighed.filter(|(substance, line)| *substance > 1 && !is_header(line));
        weighed.sorted_by_key(|(substance, _)| std::cmp::Reverse(*substance)).map(|(_, line)| line).collect()
    }

    fn recalled(&mut self, question: &str, request: &Request, window: Option<Window>) -> Result<Vec<Evidence>> {
        let Executor { chart, ontology, context, .. } = self.executor;
        let is_narrowed = window.is_some() || context.as_of.is_some();
        let limit = Some(if is_narrowed { MOST_RECALLED } else { MOST_READ });
        let recalled = self.consultation.recall(&Recall { query: question.into(), limit, ..Recall::default() })?;
        let is_near = |rank: usize, time: Option<ClinicalTime>| {
            rank < MOST_READ || window.is_none_or(|window| time.is_some_and(|time| covers(window, time)))
        };
        let recalled = recalled.into_iter().filter(|memory| !memory.is_passage || self.is_known(memory.time));
        let recalled = recalled.enumerate().filter(|(rank, memory)| is_near(*rank, memory.time));
        let mut memories = recalled.take(2 * MOST_READ).map(|(_, memory)| (memory.id, memory.score)).collect_vec();
        if self.consultation.manner.ablation.no_guard {
            return Ok(self.lines_of(&memories).into_iter().map(|(line, _)| line).collect());
        }

        // Recall does not read titles, and "Cardiology consultation" may be all that names the cardiologist.
        let mut sources: FxHashMap<String, Reading> = FxHashMap::default();
        for source in chart.passages.iter().map(|passage| self.source(passage)).chain([String::new()]).unique() {
            sources.insert(source.clone(), Reading::of(&source, ontology));
        }
        let is_named = |passage: &&Memory<Passage>| {
            let terms = &sources[&self.source(passage)].terms;
            request.subject.terms.iter().all(|asked| terms.iter().any(|known| asked.is_meant_by(known, ontology, true)))
        };
        if request.kind != Kind::Why && !request.subject.terms.is_empty() {
            memories
                .extend(chart.passages.iter().rev().filter(is_named).take(MOST_READ).map(|passage| (passage.id, 0.0)));
        }
        let lines = self.lines_of(&memories).into_iter().filter(|(line, _)| is_within(line, window));
        let lines = self.sift(request, lines.map(|(line, source)| (line, &sources[&source])).collect())?;
        let (told, mut coded): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.is_quote);
        if request.kind == Kind::Why && request.subject.terms.iter().any(|term| term.is(&relevance::CHANGES)) {
            // What an order was for is not why it was stopped.
            coded.retain(|line| Reading::of(&line.text, ontology).has(Cue::Because));
        }
        if request.kind == Kind::Open {
            // What was told in chat has been asked already, by rules that know one pet's name from another's.
            return Ok(told
                .into_iter()
                .filter(|line| line.citations.iter().all(|cited| cited.source.kind() != "Chat"))
                .collect());
        }
        // That a test was done or a drug ordered says little where a note has words for it.
        Ok(if told.is_empty() || request.kind == Kind::Why { [told, coded].concat() } else { told })
    }

    /// The lines of these memories, each with its note's title and author.
    fn lines_of(&mut self, memories: &[(MemoryId, f32)]) -> Vec<(Evidence, String)> {
        let Executor { chart, ontology, .. } = self.executor;
        let ranks: FxHashMap<_, _> =
            memories.iter().enumerate().rev().map(|(rank, (id, score))| (*id, (rank, *score))).collect();
        let mut lines = Vec::new();
        for passage in &chart.passages {
            let Some(&(rank, score)) = ranks.get(&passage.id).filter(|_| self.is_known(passage.time)) else { continue };
            let speaker = passage.author.as_ref().filter(|_| passage.is_message && passage.sources[0].kind() != "Chat");
            for mut line in quotes::of(passage, score, &mut self.names, ontology) {
                if let Some(speaker) = speaker {
                    line.masked = format!("{} wrote: {}", self.names.alias(speaker), line.masked);
                    (line.text, line.is_quote) = (format!("{speaker} wrote: {}", line.text), true);
                }
                lines.push((rank, line, self.source(passage)));
            }
        }
        for (at, fact) in chart.facts.iter().enumerate() {
            let Some(&(rank, score)) = ranks.get(&fact.id) else { continue };
            let Some(line) = facts::fact(self.executor, at) else { continue };
            let line = match fact.origin.quote().filter(|_| fact.kind == FactKind::Personal) {
                Some(quote) => Evidence { text: quote.into(), is_quote: true, ..line },
                None => line,
            };
            lines.push((rank, Evidence { score, ..line }, String::new()));
        }
        lines.into_iter().sorted_by_key(|(rank, ..)| *rank).map(|(_, line, source)| (line, source)).collect()
    }

    /// A note's title and author, and whether it is of a stay in hospital.
    fn source(&self, passage: &Passage) -> String {
        let is_of_stay = passage.time.is_some_and(|time| self.stays.iter().any(|stay| covers(*stay, time)));
        let told = passage.title.iter().chain(&passage.author).map(String::as_str);
        told.chain(is_of_stay.then_some("inpatient")).join("; ")
    }

    /// Who the patient is, and what the site's guidelines say of the matter.
    pub fn background(&self, question: &str) -> Result<Vec<Evidence>> {
        let ontology = self.executor.ontology;
        let biography = Portrait::of(self.executor).biography;
        let biography = Evidence { text: biography.text, citations: biography.citations, ..Evidence::default() };
        let known = ontology.knowledge.as_ref().map(|base| base.answer(question, ontology)).transpose()?.flatten();
        let known = known.map(|known| Evidence {
            text: known.text,
            citations: known.citations,
            is_general: true,
            ..Evidence::default()
        });
        Ok(std::iter::once(biography).chain(known).filter(|line| !quotes::is_instruction(&line.text)).collect())
    }
}

fn days_of(executor: Executor, visit: Row) -> Option<Window> {
    let start = visit.time()?;
    let goes_on = visit.is(Topic::Admission) && executor.status(visit) == anamnesis_core::Status::Active;
    let end = executor.end(visit).or(Some(start).filter(|_| !goes_on));
    Some(Window { from: Some(start.day()), to: end.map(|end| end.day()) })
}

fn covers(window: Window, time: ClinicalTime) -> bool {
    window.from.is_none_or(|from| time.end() > from.start) && window.to.is_none_or(|to| time.start < to.end())
}

/// By the date of its note, or by one that it gives.
fn is_within(line: &Evidence, window: Option<Window>) -> bool {
    window.is_none_or(|window| {
        let mut times = line.time.into_iter().chain(prose::dates_in(&line.text, line.time).into_iter().flatten());
        times.any(|time| covers(window, time))
    })
}
