//! Reads an order from a sentence: "order a potassium for next week".

use anamnesis_core::{ClinicalTime, Concept, FactKind};
use anamnesis_ontology::terms::MentionKind;
use anamnesis_ontology::{Ontology, prose};
use itertools::Itertools;
use jiff::ToSpan;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ask::Consultation;
use crate::chat::cues::{Cue, Wording};

const MOST_ITEMS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = OrderKind)]
pub enum Kind {
    Test,
    Procedure,
    Drug,
    Referral,
    /// Stopping or holding a drug, or altering its dose.
    Change,
    /// Not known to the ontology. It goes as it was written.
    Other,
}

/// One thing that a clinician asks for.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Wanted {
    pub kind: Kind,
    pub what: Concept,
    #[schema(value_type = Option<String>)]
    pub due: Option<ClinicalTime>,
    pub is_urgent: bool,
    pub reason: Option<String>,
    /// The clinician's own words, which go with the order.
    pub words: String,
}

/// Nothing, unless the sentence is a command to order. "Can I order X?" asks; "can you order X?" commands.
pub(crate) fn read(sentence: &str, consultation: &Consultation) -> Vec<Wanted> {
    let wording = Wording::new(sentence);
    if sentence.contains('?') && !wording.opens_with(Cue::Polite) {
        return Vec::new();
    }
    let wording = wording.skipping(Cue::Polite);
    let opened = [Cue::Order, Cue::Refer, Cue::Change, Cue::WeakOrder]
        .into_iter()
        .find_map(|cue| Some((cue, wording.after(cue)?)));
    let Some((verb, rest)) = opened else { return Vec::new() };
    let rest = Wording::new(rest.text.trim_end_matches(['.', '?', '!', ' ']));
    let (ontology, now) = (&consultation.platform.ontology, consultation.context.now);
    let head = if verb == Cue::Refer { rest.text.strip_prefix("to ").unwrap_or(rest.text) } else { rest.text };
    let head = Wording::new(head).skipping(Cue::Article).skipping(Cue::Urgent);
    let tail = head.all(Cue::OrderTail).find(|tail| tail.start > 0).map_or(head.text.len(), |tail| tail.start);
    let (head, tail) = head.text.split_at(tail);
    // "Repeat potassium was 4.1" and "start date of metformin" order nothing.
    if head.trim().is_empty() || Wording::new(head).has(Cue::Clause) {
        return Vec::new();
    }
    let things = match verb {
        Cue::Refer => vec![(Kind::Referral, Concept::named(format!("referral to {}", head.trim())))],
        Cue::Change if !names_drug(head, ontology) => return Vec::new(),
        Cue::Change => vec![(Kind::Change, Concept::named(wording.text.trim_end_matches(['.', '?', '!'])))],
        _ => things(head, ontology),
    };
    if verb == Cue::WeakOrder && things.iter().any(|(kind, _)| *kind == Kind::Other) {
        return Vec::new();
    }
    let due = due(tail, now);
    let (is_urgent, reason) = (rest.has(Cue::Urgent), reason(tail, ontology));
    let wanted = |(kind, what)| Wanted { kind, what, due, is_urgent, reason: reason.clone(), words: sentence.into() };
    things.into_iter().map(wanted).collect()
}

/// "A CBC and a BMP" are two things; "TSH and the usual" stays one, as it was written.
fn things(head: &str, ontology: &Ontology) -> Vec<(Kind, Concept)> {
    let parts = head.split(',').flat_map(|part| part.split(" and ")).filter(|part| !part.trim().is_empty());
    let parts = parts.map(|part| thing(part, ontology)).collect_vec();
    let are_known = parts.len() <= MOST_ITEMS && parts.iter().all(|(kind, _)| *kind != Kind::Other);
    if are_known { parts } else { vec![thing(head, ontology)] }
}

fn thing(phrase: &str, ontology: &Ontology) -> (Kind, Concept) {
    let wording = Wording::new(phrase.trim_matches([' ', ','])).skipping(Cue::Article);
    let phrase = wording.text;
    let bare = wording.all(Cue::TestWord).find(|word| word.end == phrase.len()).map(|word| phrase[..word.start].trim());
    let measure = ontology.measures.lookup(phrase).or_else(|| ontology.measures.lookup(bare?));
    let mut concept = Concept::named(phrase);
    if let Some(measure) = measure {
        (Kind::Test, measure.concept())
    } else if bare.is_none() && names_drug(phrase, ontology) {
        ontology.drugs.code(&mut concept);
        (Kind::Drug, concept)
    } else if ontology.terms.mentions(phrase).iter().any(|mention| mention.kind == MentionKind::Procedure) {
        ontology.terms.code(&mut concept, FactKind::Procedure);
        // A guessed code must not reach a system that acts on it.
        concept.codings.retain(|coding| coding.found != anamnesis_core::Found::Inferred);
        (Kind::Procedure, concept)
    } else {
        (Kind::Other, concept)
    }
}

/// Whether a drug is what the phrase is about: in "CT with gadolinium" it is not, nor in "stop date of warfarin".
fn names_drug(phrase: &str, ontology: &Ontology) -> bool {
    let lead = ontology.drugs.mentions(phrase).first().map(|drug| &phrase[..drug.range.start]);
    lead.is_some_and(|lead| {
        let is_dose = lead.contains(char::is_numeric) || lead.contains("dose") || lead.contains("course");
        !lead.contains("with") && (is_dose || !lead.contains(" of "))
    })
}

fn due(tail: &str, now: ClinicalTime) -> Option<ClinicalTime> {
    // In a note "on Friday" is the last one. In an order it is the next.
    let coming = |time: ClinicalTime| {
        let is_past_weekday = time.end() <= now.start
            && tail.to_lowercase().contains(&time.start.strftime("on %A").to_string().to_lowercase());
        if is_past_weekday { ClinicalTime { start: time.start.saturating_add(7.days()), ..time } } else { time }
    };
    prose::dates_in(tail, Some(now)).into_iter().flatten().map(coming).find(|due| due.end() > now.start)
}

fn reason(tail: &str, ontology: &Ontology) -> Option<String> {
    let stated = Wording::new(tail).find(Cue::Reason).map(|cue| &tail[cue.start..]);
    let problem = || ontology.terms.mentions(tail).into_iter().find(|mention| mention.kind == MentionKind::Problem);
    stated.or_else(|| Some(&tail[problem()?.range])).map(Into::into)
}

/// A clinician's word on a proposal.
#[derive(Clone)]
pub enum Decision {
    /// With the reason for going ahead despite a warning.
    Confirm(Option<String>),
    Cancel,
}

impl Decision {
    /// Only a message that says nothing else decides: "confirm that she takes warfarin" does not, nor does a bare "yes".
    pub(crate) fn read(message: &str, is_awaited: bool) -> Option<Self> {
        let reason = Wording::new(message).find(Cue::Reason);
        let word = Wording::new(&message[..reason.as_ref().map_or(message.len(), |cue| cue.start)]);
        let says = |cue| word.has(cue) && word.is_only(&[cue, Cue::Assent]) && !message.contains('?');
        if says(Cue::Confirm) {
            let reason = reason.map(|cue| message[cue.end..].trim_matches([' ', ':', ',', '.']));
            Some(Self::Confirm(reason.filter(|reason| !reason.is_empty()).map(Into::into)))
        } else {
            (is_awaited && says(Cue::Cancel)).then_some(Self::Cancel)
        }
    }
}
