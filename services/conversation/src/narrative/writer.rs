//! Runs the generator, and checks each sentence as soon as it is whole.

use std::ops::ControlFlow;

use anamnesis_core::{Error, Generated, Prompt, Result};
use itertools::Itertools;
use serde::Serialize;

use super::checker::{self, Checker, Fault, MARKS};
use super::prompt::{self, ABSTENTION, Line, MOST_SENTENCES};
use super::voice::Voice;
use super::watch::{Event, Witness};
use super::{Brief, records};
use crate::ask::Consultation;
use crate::chat::Guard;
use crate::instructions::Rule;

#[derive(Serialize)]
pub(super) struct Sentence {
    /// With its identifiers and true dates.
    pub text: String,
    /// The numbers of the lines that bear it out.
    pub evidence: Vec<usize>,
    pub fault: Option<Fault>,
}

#[derive(Default)]
pub(super) struct Written {
    pub sentences: Vec<Sentence>,
    pub has_abstained: bool,
    pub sent: Prompt,
    pub generated: Generated,
    /// Why the generator did not finish.
    pub failure: Option<Error>,
}

impl Written {
    pub fn accepted(&self) -> impl Iterator<Item = &Sentence> {
        self.sentences.iter().filter(|sentence| sentence.fault.is_none())
    }
}

pub(super) struct Writer<'a> {
    pub consultation: &'a Consultation<'a>,
    pub voice: &'a Voice<'a>,
    pub brief: &'a Brief,
    pub checker: Checker<'a>,
    pub guard: Guard,
    pub witness: &'a Witness<'a>,
}

impl Writer<'_> {
    pub fn write(&self) -> Result<Written> {
        let mut written = Written::default();
        let (mut pending, mut flow) = (String::new(), Ok(ControlFlow::Continue(())));
        let generated = self.voice.outgoing(&self.brief.prompt).and_then(|sent| {
            written.sent = sent.clone();
            self.voice.generate(&sent, records(&self.brief.evidence[..self.brief.lines.len()]), &mut |piece| {
                pending.push_str(piece);
                while let (Ok(ControlFlow::Continue(())), Some(end)) = (&flow, prompt::first_sentence(&pending)) {
                    flow = self.take(pending.drain(..end).as_str().trim(), true, &mut written);
                }
                if self.witness.has_left() {
                    flow = Ok(ControlFlow::Break(()));
                }
                flow.clone().unwrap_or(ControlFlow::Break(()))
            })
        });
        let is_listening = flow?.is_continue();
        match generated {
            Ok(generated) => {
                if is_listening && !pending.trim().is_empty() {
                    let _ = self.take(pending.trim(), generated.is_complete, &mut written)?;
                }
                written.generated = generated;
            }
            Err(failure) => written.failure = Some(failure),
        }
        Ok(written)
    }

    fn take(&self, text: &str, is_whole: bool, written: &mut Written) -> Result<ControlFlow<()>> {
        let text = self.voice.incoming(text.trim_start_matches(['-', '*', ' ']));
        if text.to_lowercase().starts_with(&ABSTENTION.trim_end_matches('.').to_lowercase()) {
            written.has_abstained = written.sentences.iter().all(|sentence| sentence.fault.is_some());
            return Ok(ControlFlow::Break(()));
        }
        let verdict = if is_whole { self.judge(&text, written) } else { Err(Fault::Malformed) };
        let sentence = match verdict {
            Ok(lines) => {
                let evidence = lines.into_iter().map(|at| at + 1).collect_vec();
                let words = self.brief.names.restore(MARKS.replace_all(&text, "").trim().trim_end_matches('.'));
                let marks = evidence.iter().map(|number| format!("[{number}]")).join("");
                Sentence { text: format!("{}.", format!("{words} {marks}").trim_end()), evidence, fault: None }
            }
            Err(fault) => Sentence { text: self.brief.names.restore(&text), evidence: Vec::new(), fault: Some(fault) },
        };
        if sentence.fault.is_none() {
            let cited = sentence.evidence.iter().map(|number| &self.brief.evidence[number - 1]);
            self.witness
                .show(&Event::Sentence { text: &sentence.text, evidence: &sentence.evidence }, records(cited))?;
        }
        written.sentences.push(sentence);
        let is_brief = self.consultation.instructions.contains(&Rule::Brief) && written.accepted().next().is_some();
        Ok(if is_brief || written.sentences.len() >= MOST_SENTENCES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }

    fn judge(&self, text: &str, written: &Written) -> Result<Vec<usize>, Fault> {
        let lines: Vec<Line> = self.brief.lines.iter().map(|(time, text)| (*time, text.as_str())).collect();
        if self.consultation.manner.ablation.no_guard {
            return Ok(checker::cited(text, lines.len()).unwrap_or_default());
        }
        // A model that forgets its citations is held against every line, and gets those that bear it out.
        let all = (1..=lines.len()).map(|number| format!("[{number}]")).filter(|_| !MARKS.is_match(text)).join("");
        let used = self.checker.check(&format!("{text}{all}"), &lines)?;
        let restored = self.brief.names.restore(MARKS.replace_all(text, "").trim().trim_end_matches('.'));
        let is_quoted = |at: &usize| self.guard.borrows(&self.brief.evidence[*at].text);
        if self.guard.borrows(&restored) && !used.iter().any(is_quoted) {
            return Err(Fault::Person);
        }
        let is_repeated = written.accepted().any(|earlier| earlier.text.starts_with(&restored));
        let is_answer = used.iter().any(|at| self.brief.evidence[*at].bears);
        // Guidance may follow an answer. The biography only tells the generator who is meant.
        let is_guidance =
            written.accepted().next().is_some() && used.iter().all(|at| self.brief.evidence[*at].is_general);
        if is_repeated || !(is_answer || is_guidance) { Err(Fault::Irrelevant) } else { Ok(used) }
    }
}
