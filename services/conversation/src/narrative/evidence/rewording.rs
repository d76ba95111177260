//! Whether a line may answer a question in other words. It must still have every thing that the question names. Only
//! the verbs, and nouns such as "objection" that say what is wanted, are left for a model to judge.

use anamnesis_ontology::Ontology;
use itertools::Itertools;

use super::relevance;
use crate::narrative::reading::{Cause, Cue, Reading, Sense, Term, is_listed};
use crate::narrative::request::{Kind, Request, Scope, opens};

/// A question with more words that the line lacks has parts that the line does not speak to.
const MOST_UNMET: usize = 3;

pub enum Rewording {
    /// The line names what the question does.
    OfSubject,
    /// The question names only a visit or a time, so any line of it is a candidate.
    OfScope,
}

pub fn of(request: &Request, line: &Reading, source: &Reading, ontology: &Ontology) -> Option<Rewording> {
    let subject = &request.subject;
    let is_of_stay = matches!(request.scope, Some(Scope::Visit(_)));
    let asked = subject.terms.iter().filter(|term| !(is_of_stay && is_listed("stay", term)));
    let is_met = |asked: &Term| {
        relevance::meeting(asked, subject, line, ontology).any(|known| agrees(asked, known))
            || relevance::is_in_source(asked, source, ontology)
    };
    let (met, unmet): (Vec<&Term>, Vec<&Term>) = asked.partition(|term| is_met(term));
    let is_contradicted = |asked: &&Term| {
        let is_turned = relevance::meeting(asked, subject, line, ontology).next().is_some();
        is_turned || line.terms.iter().any(|known| known.bearing.cause < Cause::Perhaps && asked.is_rival_of(known))
    };
    if unmet.len() > MOST_UNMET || unmet.iter().any(|term| is_contradicted(term) || !is_wording(term, subject)) {
        return None;
    }
    let is_denied = line.has(Cue::Not) || line.terms.iter().any(is_forgoing);
    let asks_why_not = subject.has(Cue::Not) && !subject.terms.iter().any(is_forgoing);
    let is_new = |known: &Term| {
        !known.is_figure()
            && !matches!(known.sense, Sense::Act(_))
            && !subject.terms.iter().any(|asked| asked.is_meant_by(known, ontology, true))
    };
    let is_effect = |asked: &&Term| relevance::is_effect(asked, line, ontology);
    let things = met.iter().copied().filter(|term| !is_wording(term, subject)).collect_vec();
    let may_answer = (is_denied || !asks_why_not)
        && line.terms.iter().any(is_new)
        && !(unmet.is_empty() && relevance::is_of_other_act(subject, line))
        && (request.kind != Kind::Why || things.is_empty() || things.iter().any(is_effect));
    match things.is_empty() {
        _ if !may_answer => None,
        true => request.scope.is_some().then_some(Rewording::OfScope),
        false => Some(Rewording::OfSubject),
    }
}

fn is_forgoing(term: &Term) -> bool {
    is_listed("forgoing", term)
}

/// "Was not stopped" does not meet "stopped", nor her own fall her husband's.
fn agrees(asked: &Term, known: &Term) -> bool {
    let (said, stands) = (asked.bearing, known.bearing);
    // The word "postponed" itself counts as a denial, and "delayed" does not.
    let is_denial = asked.is(&["refuse", "defer", "cancel", "miss"]);
    (!matches!(asked.sense, Sense::Act(_)) || is_denial || said.is_negated == stands.is_negated)
        && (said.owner.is_none() || said.owner == stands.owner)
}

/// Whether the term only words the question, and names no thing.
fn is_wording(term: &Term, question: &Reading) -> bool {
    if is_listed("wording", term) {
        return true;
    }
    if !question.is_everyday(term) {
        return false;
    }
    // By its place it must be a verb: "she dodged the scan" or "was the scan dodged", but not "the swimming class".
    let run = question.run_of(term);
    let mut before = question.words_before(&run[0]);
    let is_among = |kind, word: Option<&str>| word.is_some_and(|word| opens(word, kind));
    let (lead, earlier) = (before.next(), before.next());
    let is_after_auxiliary =
        is_among("auxiliary", lead) || is_among("noun_mark", lead) && is_among("auxiliary", earlier);
    match run {
        [_] => !is_among("noun_mark", lead),
        [first, ..] if first.range == term.range => {
            lead.is_some() && !is_among("noun_mark", lead) && !is_after_auxiliary
        }
        [.., last] if last.range == term.range => is_after_auxiliary || question.written(term).ends_with("ed"),
        _ => false,
    }
}
