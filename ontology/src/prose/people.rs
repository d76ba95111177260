//! Clinicians: who saw, referred or treated the patient.

use anamnesis_core::{Concept, Detail, DetailKind, Fact, FactKind, Link, Role, Status};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::dates::Tense;
use super::grammar::{self, Class, WordSet};
use super::named::Names;
use super::phrases::{Cue, Table, table};
use super::{reasons, timing};

static WORDS: Table<Part> = table!("clinicians.tsv");
static VERBS: Table<Verb> = table!("visits.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Title,
    Courtesy,
    Credential,
    Service,
}

/// What a cue says. `visits.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Referred,
    Refer,
    Referrer,
    Seen,
    Saw,
    Sees,
    WillSee,
}

fn part_at(context: &Context, index: usize) -> Option<Cue<Part>> {
    WORDS.at(&context.words, index)
}

/// Whether words that a dictionary knows are here somebody's name: "Dr. Parkinson", "Ann Bell, RN".
pub fn is_surname(context: &Context, span: &Span) -> bool {
    let is_titled = |start: usize| {
        let has_title = part_at(context, start).is_some_and(|cue| matches!(cue.meaning, Part::Title | Part::Courtesy));
        // "MS" and "MR" in capitals are diseases.
        has_title
            && context.original(start).ends_with(char::is_lowercase)
            && name_from(context, after_title(context, start)) >= span.end
    };
    let credential = span.end + usize::from(context.word(span.end) == ",");
    let has_credential = part_at(context, credential).is_some_and(|cue| cue.meaning == Part::Credential)
        && context.is_capitalised(credential)
        && context.original(span.start).ends_with(char::is_lowercase)
        && span.start > 0
        && context.is_capitalised(span.start - 1);
    context.is_capitalised(span.start) && (has_credential || (span.start.saturating_sub(4)..span.start).any(is_titled))
}

fn after_title(context: &Context, title: usize) -> usize {
    title + 1 + usize::from(context.word(title + 1) == ".")
}

/// The word after the run of capitalised words from `start`.
fn name_from(context: &Context, start: usize) -> usize {
    let (mut next, mut end) = (start, start);
    while next < start + 7 {
        let word = context.word(next);
        let is_initial = word.len() == 1 && context.word(next + 1) == ".";
        let is_other = grammar::is_function_word(&context.words, next) && next > start && !is_initial
            || context.date_at(next).is_some() && next > start
            || part_at(context, next).is_some_and(|cue| cue.meaning != Part::Title) && next > start;
        if context.is_capitalised(next) && !is_other {
            next += 1 + usize::from(is_initial);
            end = next;
        } else if context.is(next, WordSet::NameParticle)
            || matches!(word, "-" | "'") && context.touches_previous(next) && context.touches_previous(next + 1)
        {
            next += 1;
        } else {
            break;
        }
    }
    end
}

/// The clinician named at word `start`: "Dr. Reyes", "Ann Bell, NP", "her cardiologist", "cardiology (Dr. Reyes)".
fn clinician_at(context: &Context, start: usize) -> Option<Span> {
    let start = context.skip(start, &[Class::Article, Class::Possessive]);
    match part_at(context, start) {
        Some(Cue { meaning: Part::Title, .. }) => {
            let name = after_title(context, start);
            // Dictated text has no capitals.
            let is_lower = !context.is_capitalised(start) && context.word(start) == "dr" && !context.is_border(name);
            let end = name_from(context, name).max(name + usize::from(is_lower));
            Some(start..end).filter(|_| end > name)
        }
        Some(Cue { meaning: Part::Service, end, .. }) => {
            let next = end + usize::from(matches!(context.word(end), "," | "("));
            let is_titled = part_at(context, next).is_some_and(|cue| cue.meaning == Part::Title);
            clinician_at(context, next).filter(|_| is_titled).or(Some(start..end))
        }
        _ => {
            let end = name_from(context, start);
            let credential = part_at(context, end + usize::from(context.word(end) == ","));
            credential.filter(|cue| cue.meaning == Part::Credential && end > start).map(|cue| start..cue.end)
        }
    }
}

pub fn link(context: &Context, role: Role, name: &Span) -> Link {
    Link::new(role, None, Some(context.phrase(name)))
}

/// The clinician after a "by" that follows word `end`, perhaps past a date.
pub fn agent(context: &Context, end: usize) -> Option<Span> {
    let after_date = timing::trailing(context, end).map_or(end, |date| date.end);
    let by = [end, end + 1, after_date].into_iter().find(|&index| context.word(index) == "by")?;
    clinician_at(context, by + 1)
}

/// The clinician who is the subject of the verb at word `verb`.
pub fn clinician_before(context: &Context, verb: usize) -> Option<Span> {
    let end = context.skip_back(verb, &[Class::Auxiliary, Class::Adverb]);
    let is_passive = (end..verb).any(|index| matches!(context.word(index), "was" | "is" | "been"));
    let end = end - usize::from(context.word_before(end) == "who");
    let end = end - usize::from(matches!(context.word_before(end), "," | ")"));
    let mut names = (end.saturating_sub(8)..end).filter_map(|start| clinician_at(context, start));
    names.find(|name| name.end == end && !is_passive)
}

/// Referrals and visits.
pub fn read(context: &Context, names: &Names, facts: &mut Vec<Fact>) {
    let verbs = VERBS.find(&context.words);
    for (index, verb) in verbs.iter().enumerate() {
        let limit = verbs.get(index + 1).map_or(context.words.len(), |next| next.start);
        let after = |marks: &[&str]| {
            let marked = (verb.end..limit.min(verb.end + 14)).filter(|&index| marks.contains(&context.word(index)));
            marked
                .take_while(|&index| {
                    !(verb.end..index).any(|at| matches!(context.word(at), ";" | "and" | "but" | "who"))
                })
                .find_map(|index| clinician_at(context, index + 1))
        };
        let direct = || clinician_at(context, verb.end + usize::from(context.word(verb.end) == ":"));
        let (requester, performer) = match verb.meaning {
            Verb::Referred | Verb::Refer => {
                (after(&["by", "from"]).or_else(|| clinician_before(context, verb.start)), after(&["to"]))
            }
            Verb::Referrer => (direct(), None),
            Verb::Seen => (None, after(&["by", "with"])),
            Verb::Saw | Verb::Sees | Verb::WillSee => (
                None,
                direct().or_else(|| {
                    clinician_before(context, verb.start)
                        .filter(|_| matches!(context.word(verb.end), "her" | "him" | "me" | "the"))
                }),
            ),
        };
        let Some(end) = requester.iter().chain(&performer).map(|name| name.end).max() else { continue };
        let span = verb.start..end.max(verb.end);
        let start = context.skip_back(verb.start, &[Class::Auxiliary, Class::Adverb, Class::Article]);
        // "No need to refer".
        let start = if matches!(context.word_before(start), "to" | "for") { start.saturating_sub(2) } else { start };
        let is_awaited = context.is(start.wrapping_sub(1), WordSet::Awaited);
        if context.is(start.wrapping_sub(1), WordSet::Refusal)
            || is_awaited
            || span.end <= context.first
            || assertion::is_conditional(context, &span)
        {
            continue;
        }
        let object = usize::from(matches!(context.word(span.end), "her" | "him" | "me"));
        let when = timing::occasion(context, names, &(span.start..span.end + object))
            .filter(|when| when.tense != Tense::Duration);
        let is_ahead = verb.meaning == Verb::WillSee
            || when.is_some_and(|when| when.tense == Tense::Future)
            || matches!(context.word_before(verb.start), "be" | "will");
        let (kind, label, status) = match verb.meaning {
            Verb::Referred | Verb::Refer | Verb::Referrer => (FactKind::Request, "Referral", Status::Unknown),
            _ if is_ahead => (FactKind::Request, "Visit", Status::Planned),
            Verb::Sees => (FactKind::Encounter, "Ongoing care", Status::Unknown),
            _ => (FactKind::Encounter, "Visit", Status::Completed),
        };
        let mut fact = Fact { status, ..context.fact(kind, Concept::named(label), &span, Stance::Present) };
        fact.time = when.and_then(|when| when.time);
        let service = (verb.end..span.end + 3)
            .filter_map(|index| part_at(context, index))
            .find(|cue| cue.meaning == Part::Service && requester.as_ref().is_none_or(|name| !cue.overlaps(name)));
        fact.details.extend(service.map(|cue| Detail {
            kind: DetailKind::Service,
            value: Concept::named(context.phrase(&(cue.start..cue.end))),
        }));
        fact.details.extend(reasons::indication(context, names, &(verb.end..span.end + object)));
        fact.links.extend(requester.map(|name| link(context, Role::Requester, &name)));
        fact.links.extend(performer.map(|name| link(context, Role::Performer, &name)));
        facts.push(fact);
    }
}
