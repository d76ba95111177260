//! Decides what is worth remembering.

use anamnesis_core::{Assertion, Error, Fact, FactKind, Result, Subject};
use anamnesis_ontology::prose;
use anamnesis_store::Item;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::cues::{Cue, Wording};
use super::sentence::Sentence;
use crate::ask::Consultation;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// A sentence that scores at least this is remembered.
    pub threshold: f64,
}

impl Default for Gate {
    fn default() -> Self {
        Self { threshold: 0.6 }
    }
}

impl Item for Gate {
    const KIND: &'static str = "gate";
}

impl Gate {
    pub fn check(&self) -> Result<()> {
        let is_fraction = (0.0..=1.0).contains(&self.threshold);
        is_fraction.then_some(()).ok_or_else(|| Error::invalid("must lie between 0 and 1").at("gate.threshold"))
    }

    /// No threshold lets a credential or a question through.
    pub fn keeps(&self, worth: Worth, score: f64) -> bool {
        !matches!(worth, Worth::Credential | Worth::Question) && score >= self.threshold
    }
}

/// A promoted classifier scores what the rules only guess at. It never sees a credential, and cannot drop a clinical
/// fact, or what was asked to be kept.
pub(super) fn score(consultation: &Consultation, sentence: &Sentence, worth: Worth) -> Result<f64> {
    use Worth::{ClinicalFact, Credential, Directive, Question, Requested, SmallTalk};
    if matches!(worth, Credential | Question | SmallTalk | Requested | ClinicalFact | Directive) {
        return Ok(worth.score());
    }
    let (platform, permit) = (consultation.platform, consultation.permit);
    let Some(classifier) = platform.gate_classifier(permit)? else { return Ok(worth.score()) };
    let text = platform.masker(permit, &consultation.chart)?.gist(&sentence.text);
    Ok(classifier.chances(&[&text])?.first().map_or(0.0, |&chance| chance.into()))
}

/// What the gate takes a sentence for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Worth {
    /// "Remember that ..."
    Requested,
    ClinicalFact,
    Directive,
    PersonalFact,
    LifeEvent,
    Deadline,
    /// A need or a wish that bears on care: transport, an interpreter, a refusal.
    Circumstance,
    /// A fact about the patient or their circle, with an attribute that the tables do not know.
    Detail,
    Supposition,
    Trivia,
    SmallTalk,
    Question,
    Credential,
}

impl Worth {
    pub fn score(self) -> f64 {
        match self {
            Self::Requested => 1.0,
            Self::ClinicalFact => 0.95,
            Self::Directive => 0.85,
            Self::PersonalFact => 0.8,
            Self::LifeEvent | Self::Deadline | Self::Circumstance => 0.75,
            Self::Detail => 0.6,
            Self::Supposition => 0.4,
            Self::Trivia => 0.2,
            Self::SmallTalk => 0.05,
            Self::Question | Self::Credential => 0.0,
        }
    }
}

pub fn worth(sentence: &Sentence) -> Worth {
    let (wording, body) = (sentence.wording(), Wording::new(&sentence.body));
    let has_fact = |test: fn(&Fact) -> bool| sentence.facts.iter().any(test);
    let is_personal = wording.has(Cue::Patient);
    let (is_reminder, is_about_patient) = (body.opens_with(Cue::Reminder), wording.has(Cue::ThirdPerson));
    let is_directive = wording.has(Cue::Standing) || body.opens_with(Cue::Command);
    // "She has gout, hasn't she"; but "the pain is worse on the left, not the right" asks nothing.
    let is_tagged = sentence.text.rsplit_once(',').is_some_and(|(_, end)| {
        let end = Wording::new(end);
        end.has(Cue::Tag) && end.is_only(&[Cue::Tag]) && !sentence.text.ends_with('.')
    });
    let is_question = is_tagged || sentence.text.contains('?') || sentence.is_asking && !is_directive && !is_reminder;
    // Only at the opening: "she is allergic to latex, so we should warn the ward" states a fact.
    let is_musing =
        body.find(Cue::Musing).is_some_and(|cue| Wording::new(&body.text[..cue.start]).is_only(&[Cue::Clause]));
    // "My computer is slow today", as against "she moved to Bath today".
    let is_lasting = !wording.has(Cue::Passing) || is_about_patient;
    let tests = [
        (sentence.is_credential(), Worth::Credential),
        (wording.is_only(&[Cue::SmallTalk]), Worth::SmallTalk),
        (is_question, Worth::Question),
        (wording.opens_with(Cue::Keep) || is_reminder, Worth::Requested),
        (
            wording.has(Cue::General)
                && !is_about_patient
                && !is_directive
                && !wording.has(Cue::Deadline)
                && sentence.is_clinical,
            Worth::Trivia,
        ),
        (is_musing, Worth::Supposition),
        (
            has_fact(|fact| fact.kind != FactKind::Personal && fact.assertion != Assertion::Hypothetical),
            Worth::ClinicalFact,
        ),
        (is_directive && (is_personal || !sentence.facts.is_empty()), Worth::Directive),
        (
            is_lasting && has_fact(|fact| fact.kind == FactKind::Personal && prose::is_familiar(fact)),
            Worth::PersonalFact,
        ),
        (has_fact(|fact| fact.assertion == Assertion::Hypothetical), Worth::Supposition),
        (is_personal && wording.has(Cue::LifeEvent), Worth::LifeEvent),
        (wording.has(Cue::Deadline), Worth::Deadline),
        (wording.has(Cue::Care) || sentence.is_clinical && is_personal, Worth::Circumstance),
        (is_lasting && has_fact(|fact| fact.subject != Subject::Patient), Worth::Detail),
        (is_lasting && !sentence.facts.is_empty() && body.opens_with(Cue::ThirdPerson), Worth::Detail),
    ];
    tests.into_iter().find_map(|(holds, worth)| holds.then_some(worth)).unwrap_or(Worth::Trivia)
}
