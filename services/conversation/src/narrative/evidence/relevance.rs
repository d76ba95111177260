//! Whether a line answers the question. Likeness is not enough: "why was metformin stopped" is very like the reason
//! for stopping lisinopril. Every term of the question must be met, and the line must add what was asked for.

use anamnesis_ontology::Ontology;

use crate::narrative::checker::support::Support;
use crate::narrative::reading::{Cause, Cue, Reading, Sense, Term};
use crate::narrative::request::{Kind, Request};

pub const CHANGES: [&str; 9] = ["stop", "hold", "increase", "decrease", "drop", "double", "halve", "change", "refuse"];

/// `source` is the title and the author of the line's note.
pub fn bears(request: &Request, line: &Reading, source: &Reading, ontology: &Ontology) -> bool {
    let subject = &request.subject;
    let means = |asked: &Term, known: &Term| asked.is_meant_by(known, ontology, true);
    let is_met = |asked: &Term| meeting(asked, subject, line, ontology).next().is_some();
    let names_source = |asked: &Term| is_in_source(asked, source, ontology);
    let mut news = line.terms.iter().filter(|known| !subject.terms.iter().any(|asked| means(asked, known)));
    let is_all_met = subject.terms.iter().all(|asked| is_met(asked) || names_source(asked));
    let is_by_source = !subject.terms.iter().any(is_met);
    match request.kind {
        _ if subject.terms.is_empty() => false,
        Kind::Why => {
            let own: Vec<_> =
                subject.terms.iter().filter(|asked| is_met(asked) || !names_source(asked)).cloned().collect();
            let is_told = |known: &Term| {
                let is_thing = !known.is_figure() && !matches!(known.sense, Sense::Act(_));
                known.is_reason() && (is_thing || known.bearing.cause == Cause::Stated)
            };
            !is_of_other_act(subject, line)
                && own.iter().any(|asked| is_effect(asked, line, ontology))
                && Support::of_question(ontology, subject, line).bears(&own).is_ok()
                && news.any(is_told)
        }
        _ if is_by_source => is_all_met && substance(line) > 0,
        Kind::Said => {
            let tells =
                [Cue::Report, Cue::Frame, Cue::Planned, Cue::Maybe, Cue::Beside].into_iter().any(|cue| line.has(cue));
            // A referral or an order names the specialist or the study, and comes before they have said anything.
            let is_request = |known: &Term| {
                subject.terms.iter().any(|asked| means(asked, known))
                    && !known.is_drug()
                    && line.clause_of(known).any(|other| other.is(&["refer"]))
            };
            is_all_met
                && tells
                && !line.terms.iter().any(is_request)
                && news.any(|known| !known.is_figure() && !known.is(&["give"]))
        }
        Kind::Open => {
            is_all_met
                && Support::of_question(ontology, subject, line).bears(&subject.terms).is_ok()
                && news.next().is_some()
        }
        Kind::Account | Kind::Course => is_all_met && line.terms.len() > 1,
    }
}

/// The terms of the line that say what is asked, of the same person.
pub fn meeting<'a>(
    asked: &'a Term,
    subject: &'a Reading,
    line: &'a Reading,
    ontology: &'a Ontology,
) -> impl Iterator<Item = &'a Term> {
    let is_of_same = move |known: &&Term| asked.bearing.owner.is_some() || is_own(known, subject);
    line.terms.iter().filter(move |known| asked.is_meant_by(known, ontology, true)).filter(is_of_same)
}

pub fn is_in_source(asked: &Term, source: &Reading, ontology: &Ontology) -> bool {
    !asked.is_drug() && source.terms.iter().any(|known| asked.is_meant_by(known, ontology, true))
}

/// "Stopped because of a cough" does not tell why she coughs.
pub fn is_effect(asked: &Term, line: &Reading, ontology: &Ontology) -> bool {
    line.terms.iter().any(|known| asked.is_meant_by(known, ontology, true) && known.bearing.cause != Cause::Stated)
}

/// Why it was stopped is not why it was taken.
pub fn is_of_other_act(subject: &Reading, line: &Reading) -> bool {
    let is_change = |term: &Term| term.is(&CHANGES) && term.bearing.cause < Cause::Perhaps;
    subject.terms.iter().any(Term::is_drug)
        && !subject.has(Cue::Not)
        && !subject.terms.iter().any(is_change)
        && line.terms.iter().any(is_change)
        && !line.terms.iter().any(|term| term.is(&["start"]))
}

fn is_own(known: &Term, subject: &Reading) -> bool {
    known.bearing.owner.is_none_or(|owner| subject.terms.iter().any(|asked| asked.is(&[owner])))
}

/// How much a sentence tells of what happened, rather than of what was already known or was not found.
pub fn substance(line: &Reading) -> usize {
    let affirmed = || line.terms.iter().filter(|term| !term.bearing.is_negated && term.bearing.owner.is_none());
    let acts = affirmed()
        .filter(|term| {
            matches!(term.sense, Sense::Act(_)) && !term.is(&["take", "continue"]) || term.is(&["complication"])
        })
        .count();
    // A note's header tells no more than the visit's own line.
    let is_heading = |term: &Term| {
        term.is_figure()
            || term.is(&["admit", "discharge"])
            || matches!(term.sense, Sense::Word(_))
                && !term.is(&["complication"])
                && term.named.is_none()
                && !term.is_reason()
    };
    if line.terms.iter().all(is_heading) {
        return 0;
    }
    let has_finding = affirmed().any(|term| term.named.is_some() && !term.is_test());
    let is_told = [Cue::Frame, Cue::Report, Cue::Planned].into_iter().any(|cue| line.has(cue));
    2 * acts.min(2)
        + usize::from(has_finding && (acts > 0 || is_told))
        + usize::from(has_finding && affirmed().any(Term::is_reason))
}
