//! "Forget that", "wrong patient", "forget what I said about her sister". It reaches only what was told in conversation.

use anamnesis_core::{Code, Result};
use anamnesis_ontology::prose;
use anamnesis_privacy::What;

use super::cues::{Cue, Wording};
use super::history::{self, Logged};
use super::sentence::Sentence;
use super::working::Recent;
use super::{Operation, Remembered};
use crate::ask::Consultation;

const REASON: &str = "it was asked to be forgotten";
const NOTHING: &str = "Nothing was forgotten: nothing told in conversation fits.";

pub(super) fn read(consultation: &Consultation, sentence: &Sentence, earlier: &Recent) -> Option<What> {
    let mut what = What { told_only: true, ..What::default() };
    let (body, whole) = (Wording::new(&sentence.body), sentence.wording());
    let is_misfiled = !sentence.is_asking
        && whole.has(Cue::WrongChart)
        && whole.is_only(&[Cue::WrongChart, Cue::Correction, Cue::Amending, Cue::Article]);
    let rest = body.skipping(Cue::Polite).after(Cue::Forget);
    if is_misfiled || rest.as_ref()?.is_only(&[Cue::LastSaid]) {
        what.memories = earlier.last().map(|turn| turn.written.clone()).unwrap_or_default();
        return Some(what);
    }
    let rest = rest?;
    // "Forget it" means "never mind", and forgetting cannot be undone.
    if rest.is_only(&[Cue::Assent, Cue::SmallTalk]) {
        return None;
    }
    let told = rest.text.trim_end_matches(['.', '!', '?']);
    let facts = prose::statement(&consultation.platform.ontology, told, consultation.context.now);
    what.topic = Some(match &facts[..] {
        [fact] if !prose::is_remark(fact) => prose::personal_value(fact).unwrap_or(&fact.concept.label).into(),
        _ => Wording::new(told).skipping(Cue::Patient).skipping(Cue::Article).text.into(),
    });
    Some(what)
}

/// What to say, which repeats nothing of what is gone, and the change if there was one.
pub(super) fn forget(consultation: &Consultation, what: &What) -> Result<(String, Option<Remembered>)> {
    let (platform, permit) = (consultation.platform, consultation.permit);
    let forgotten = match anamnesis_privacy::forget(platform, permit.caller(), permit.patient().id, what) {
        Err(error) if error.code == Code::Invalid => return Ok((NOTHING.into(), None)),
        forgotten => forgotten?,
    };
    let mut text = match forgotten.records {
        0 => NOTHING.into(),
        1 => "Forgot one thing that was told.".into(),
        count => format!("Forgot {count} things that were told."),
    };
    if forgotten.kept > 0 {
        text.push_str(" Records from a feed speak of it too, and they stay.");
    }
    let Some(&memory) = forgotten.memories.first() else { return Ok((text, None)) };
    let (operation, reason) = (Operation::Delete, String::from(REASON));
    history::log(platform, permit, vec![Logged { operation, reason: reason.clone(), memory, earlier: None }])?;
    Ok((text.clone(), Some(Remembered { id: None, source: None, operation, text, reason, before: None })))
}
