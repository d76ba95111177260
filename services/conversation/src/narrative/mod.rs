//! Narrative answers: retrieve, then generate, then check.
//!
//! `request` reads the question, `evidence` finds the lines that bear on it, [`prompt`] numbers them within a budget,
//! `writer` has the generator word them under the eye of the [`Checker`], and `release` adds what it may not leave out.

mod checker;
mod evidence;
pub(crate) mod extraction;
pub(crate) mod matters;
mod names;
pub(crate) mod planning;
pub mod profiles;
pub mod prompt;
mod reading;
mod release;
mod remote;
mod request;
mod voice;
mod watch;
mod writer;

use std::sync::Arc;

use anamnesis_core::{Answer, ClinicalTime, Prompt, RecordId, Reranker, Result};
use anamnesis_memory::Judges;
use anamnesis_memory::query::Executor;
use itertools::Itertools;
use regex::RegexBuilder;

pub use checker::{Checker, Fault, Standing};
pub use evidence::Evidence;
pub use prompt::sentences;
pub use voice::{Generation, USUAL_BUDGET};
pub use watch::{Event, Watcher};

use crate::ask::Consultation;
use crate::chat::Guard;
use crate::instructions::Rule;
use crate::planner;
use evidence::Gatherer;
use names::Names;
use request::{Kind, Request};
use voice::Voice;
use watch::Witness;
use writer::{Writer, Written};

/// How many lines an answer shows: one for each 40 tokens of the budget, within these bounds.
const LINES: std::ops::RangeInclusive<usize> = 8..=12;

/// What the generator is given.
pub struct Brief {
    pub prompt: Prompt,
    /// Those in the prompt come first. The rest did not fit, and can only be quoted.
    pub evidence: Vec<Evidence>,
    /// As the prompt has them.
    pub lines: Vec<(Option<ClinicalTime>, String)>,
    names: Names,
    understood: String,
    remarks: Vec<String>,
    /// Whether it is about all of a visit or a time.
    is_of_scope: bool,
}

/// `adapted` gives the judging model under an adapter.
pub fn judges(adapted: impl Fn(&'static [u8]) -> Arc<dyn Reranker>) -> Judges {
    Judges {
        relevance: adapted(include_bytes!("../../data/relevance/adapter.safetensors")),
        entailment: adapted(include_bytes!("../../data/entailment/adapter.safetensors")),
    }
}

/// `None` if the question is not narrative, or nothing in the chart bears on it.
pub fn brief(consultation: &Consultation, question: &str) -> Result<Option<Brief>> {
    Ok(prepare(consultation, question, false)?.map(|(brief, _)| brief))
}

/// Whether the generator is likely to answer it.
pub(crate) fn is_asked_for(question: &str, executor: Executor) -> bool {
    let is_typed = || planner::plan(question, executor.chart, executor.ontology, executor.context).is_ok();
    Request::read(question, executor).is_some_and(|request| request.kind != Kind::Open || !is_typed())
}

/// Whether the notes are worth reading for a question that a plan has understood. Most typed questions are open ones
/// too, and must stay quick, so for those a note must have one of their words.
fn may_tell_more(consultation: &Consultation, request: &Request) -> bool {
    let (passages, subject) = (&consultation.chart.passages, &request.subject);
    let is_in_notes = || {
        let things = subject.terms.iter().filter(|term| !reading::is_listed("wording", term));
        let words = things.map(|term| regex::escape(subject.written(term))).join("|");
        let any = RegexBuilder::new(&words).case_insensitive(true).unicode(!words.is_ascii()).build();
        !words.is_empty()
            && any.is_ok_and(|any| passages.iter().any(|passage| any.is_match(passage.text.text.as_str())))
    };
    request.kind != Kind::Open || !passages.is_empty() && (request.scope.is_some() || is_in_notes())
}

pub(crate) fn asks_for_account(question: &str) -> bool {
    request::find(question, "account").is_some()
}

pub(crate) fn answer(consultation: &Consultation, question: &str, is_planned: bool) -> Result<Option<Answer>> {
    let Some((brief, voice)) = prepare(consultation, question, is_planned)? else { return Ok(None) };
    let witness = Witness { consultation, question };
    witness.show(&Event::Evidence { evidence: &brief.evidence }, records(&brief.evidence))?;
    let (ontology, standing) = (&consultation.platform.ontology, Standing::of(executor(consultation)));
    let writer = Writer {
        consultation,
        voice: &voice,
        brief: &brief,
        checker: Checker::against(ontology, standing.clone())
            .with(consultation.platform.judges.as_ref().map(|judges| &*judges.entailment)),
        guard: Guard::new(consultation, question),
        witness: &witness,
    };
    let written = if brief.lines.is_empty() || witness.has_left() { Written::default() } else { writer.write()? };
    let generator = voice.generator.as_ref().ok().filter(|_| written.accepted().next().is_some());
    Ok(Some(Answer {
        generator: generator.map(|generator| generator.name().into()),
        explanation: consultation
            .manner
            .explain
            .then(|| release::explanation(consultation, &brief, &written))
            .transpose()?,
        ..release::answer(consultation, &brief, &written, &standing)?
    }))
}

fn executor<'a>(consultation: &'a Consultation) -> Executor<'a> {
    Executor::new(&consultation.chart, &consultation.platform.ontology, &consultation.context)
}

fn records<'a>(evidence: impl IntoIterator<Item = &'a Evidence>) -> Vec<RecordId> {
    evidence.into_iter().flat_map(|line| &line.citations).map(|citation| citation.memory.record).collect()
}

fn prepare<'a>(consultation: &'a Consultation, question: &str, is_planned: bool) -> Result<Option<(Brief, Voice<'a>)>> {
    let executor = executor(consultation);
    let request = Request::read(question, executor);
    let Some(request) = request.filter(|request| !is_planned || may_tell_more(consultation, request)) else {
        return Ok(None);
    };
    let mut gatherer = Gatherer::new(consultation, executor);
    let gathered = gatherer.gather(question, &request)?;
    if gathered.lines.is_empty() {
        return Ok(None);
    }
    let voice = Voice::of(consultation, &Generation::of(consultation)?)?;
    let most = (voice.budget / 40).clamp(*LINES.start(), *LINES.end());
    let (mut lines, mut remarks) = (gathered.lines, Vec::from_iter(gathered.remark));
    if lines.len() > most {
        remarks.push(format!("Left out: {} more that may bear on it; recall shows them.", lines.drain(most..).count()));
    }
    if request.kind == Kind::Course {
        lines.sort_by_key(|line| line.time.map(|time| time.instant()));
    }
    lines.extend(gatherer.background(question)?);

    let (masker, mut names) = (consultation.platform.masker(consultation.permit, &consultation.chart)?, gatherer.names);
    let mut veil = |text: &str, masked: &str| {
        let masked = if masked.is_empty() { names.learn(&masker.mask(text)).to_owned() } else { masked.to_owned() };
        prompt::plain(&voice.veil(&masked, &mut names))
    };
    let asked = veil(question, "");
    let compose = |lines: &[(Option<ClinicalTime>, String)]| {
        let lines = lines.iter().map(|(time, text)| (*time, text.as_str())).collect_vec();
        prompt::compose(&asked, &lines, consultation.instructions.contains(&Rule::Brief))
    };
    let (mut fitted, mut given, mut spare) = (Vec::new(), Vec::new(), Vec::new());
    let room = voice.budget.saturating_sub(voice.tokens(&compose(&[]).system));
    for line in lines {
        given.push((line.time, veil(&line.text, &line.masked)));
        if voice.tokens(&compose(&given).user) <= room && (line.bears || !fitted.is_empty()) {
            fitted.push(line);
        } else {
            given.pop();
            spare.extend(line.bears.then_some(line));
        }
    }
    let evidence =
        (1..).zip(fitted.into_iter().chain(spare)).map(|(number, line)| Evidence { number, ..line }).collect();
    let (prompt, is_of_scope) = (compose(&given), request.is_of_scope());
    Ok(Some((
        Brief { prompt, evidence, lines: given, names, understood: request.understood, remarks, is_of_scope },
        voice,
    )))
}
