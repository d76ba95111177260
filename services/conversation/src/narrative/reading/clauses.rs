//! Cuts a text into clauses, and marks each term with what its clause says of it.

use std::ops::Range;

use super::{Bearing, Cause, Cue, Piece, Sense, Term};

/// How many words a comma or "and" counts for, in the distance from a dose to its drug.
const JOINT: usize = 6;

impl Piece {
    fn has(&self, cues: &[Cue]) -> bool {
        self.cues.iter().any(|cue| cues.contains(cue))
    }

    /// A date may open any clause, so it does not count.
    fn says_something(&self) -> bool {
        self.term.as_ref().is_some_and(|term| !matches!(term.sense, Sense::Date(_)))
    }
}

pub(super) fn mark(pieces: &mut [Piece], text: &str) {
    let (mut claim, mut position) = (0, 0);
    for (clause, range) in clauses(pieces, text).into_iter().enumerate() {
        let pieces = &mut pieces[range];
        let is_tied = pieces.iter().take(2).any(|piece| piece.has(&[Cue::Because, Cue::So, Cue::After]));
        claim += usize::from(clause > 0 && !is_tied);
        let has = |cue| pieces.iter().any(|piece| piece.has(&[cue]));
        let shared = Bearing {
            is_negated: has(Cue::Not) && !is_doubly_denied(pieces, text),
            is_doubted: has(Cue::Maybe),
            is_planned: has(Cue::Planned),
            is_present: has(Cue::Present),
            is_ordered: pieces.iter().any(|piece| is_order(piece, text)),
            clause,
            claim,
            ..Bearing::default()
        };
        let (mut direction, mut is_change) = (None, false);
        let denial = pieces.iter().find(|piece| piece.has(&[Cue::Not])).map(|piece| piece.range.clone());
        // "Fever: no" denies what stands before it.
        let has_object =
            |no: &Range<usize>| pieces.iter().any(|piece| piece.says_something() && piece.range.start > no.start);
        let denial =
            denial.filter(|range| &text[range.clone()] == "no" && has_object(range)).map_or(0, |range| range.start);
        for piece in pieces {
            position += if piece.has(&[Cue::Comma, Cue::Stop, Cue::And, Cue::Turn, Cue::Because]) { JOINT } else { 1 };
            if let Some(term) = &mut piece.term {
                let precedes_denial = term.range.start < denial;
                term.bearing = Bearing { direction, is_change, position, precedes_denial, ..shared };
            }
            // By the last word, since "fell to" is one piece.
            let last = text[piece.range.clone()].rsplit(' ').next().unwrap_or_default().to_lowercase();
            direction = match &*last {
                _ if piece.has(&[Cue::Because, Cue::So]) => None,
                "from" => Some(Cue::From),
                "to" | "until" | "till" => Some(Cue::To),
                _ => None,
            };
            is_change = matches!(&*last, "by" | "up" | "down")
                || piece.term.as_ref().is_some_and(|term| term.is(&["lose", "gain"]));
        }
    }
    mark_causes(pieces, text);
    mark_owners(pieces, text);
    share_units(pieces);
}

/// "Was not denied" and "not told to avoid" deny nothing.
fn is_doubly_denied(pieces: &[Piece], text: &str) -> bool {
    let mut denials = pieces.iter().filter(|piece| piece.has(&[Cue::Not])).map(|piece| &text[piece.range.clone()]);
    matches!(denials.next(), Some("not" | "t" | "never"))
        && denials.next().is_some_and(|second| !matches!(second, "no" | "nor" | "not" | "t" | "never"))
}

fn is_order(piece: &Piece, text: &str) -> bool {
    let written = text[piece.range.clone()].to_lowercase();
    let is_bare = !written.contains(' ') && !["ed", "ing", "s"].iter().any(|ending| written.ends_with(ending));
    is_bare
        && piece
            .term
            .as_ref()
            .is_some_and(|term| term.is(&["start", "stop", "hold", "continue", "increase", "decrease", "refer"]))
}

fn clauses(pieces: &[Piece], text: &str) -> Vec<Range<usize>> {
    let (mut clauses, mut start) = (Vec::new(), 0);
    for (at, piece) in pieces.iter().enumerate() {
        let (before, after) = (&pieces[start..at], &pieces[at + 1..]);
        let is_break = piece.has(&[Cue::Stop, Cue::Turn, Cue::Because, Cue::So])
            || piece.has(&[Cue::Comma, Cue::And]) && !goes_on_listing(before, piece, after, text);
        let has_begun = before.iter().any(Piece::says_something) || piece.has(&[Cue::Stop]) && !before.is_empty();
        if is_break && has_begun {
            clauses.push(start..at);
            start = at;
        }
    }
    clauses.push(start..pieces.len());
    clauses
}

/// "No fever, chills or cough" and "aspirin and warfarin were stopped" are one clause; "no fever, eating well" is two.
fn goes_on_listing(before: &[Piece], joint: &Piece, after: &[Piece], text: &str) -> bool {
    let is_thing = |term: &Term| term.is_drug() || term.named.is_some() && !matches!(term.sense, Sense::Act(_));
    let is_article = |piece: &&Piece| matches!(&text[piece.range.clone()], "a" | "an" | "the" | "any" | "or");
    let Some(next) = after.iter().find(|piece| !is_article(piece)).and_then(|piece| piece.term.as_ref()) else {
        return false;
    };
    let rest = || after.iter().take_while(|piece| !piece.has(&[Cue::Stop, Cue::Turn, Cue::Because, Cue::So]));
    if before.iter().any(|piece| piece.has(&[Cue::Not, Cue::Planned, Cue::Maybe])) {
        let is_verb = matches!(next.sense, Sense::Act(_));
        let has_own_verb = rest().take_while(|piece| !piece.has(&[Cue::Comma, Cue::And])).any(|piece| {
            piece.has(&[Cue::Present]) || piece.term.as_ref().is_some_and(|term| matches!(term.sense, Sense::Act(_)))
        });
        return !is_verb && (is_thing(next) && !has_own_verb || rest().any(|piece| piece.has(&[Cue::Or])));
    }
    let is_bare = before.iter().all(|piece| piece.term.as_ref().map_or(is_article(&piece), is_thing));
    joint.has(&[Cue::And]) && is_bare && is_thing(next)
}

/// "Stopped because of a cough, and the rash has cleared" gives one reason.
fn opens_clause(after_comma: &[Piece], text: &str) -> bool {
    after_comma.first().is_some_and(|next| matches!(&text[next.range.clone()], "and" | "but" | "while" | "with"))
}

fn mark_causes(pieces: &mut [Piece], text: &str) {
    let (mut cause, mut sentence) = (Cause::No, 0);
    // "Because of a cough, it was stopped": the reason ends at the comma.
    let mut is_fronted = false;
    for at in 0..pieces.len() {
        let (before, rest) = pieces.split_at_mut(at);
        let (piece, after) = rest.split_first_mut().expect("it is within the list");
        let opens = !before[sentence..].iter().any(Piece::says_something);
        let next_acts = after
            .iter()
            .take_while(|next| !next.has(&[Cue::Comma, Cue::Stop, Cue::And]))
            .any(|next| next.term.as_ref().is_some_and(|term| matches!(term.sense, Sense::Act(_))));
        if let Some(term) = &mut piece.term {
            // "Declined, worried about sedation."
            if term.is(&["worry"]) && !opens {
                cause = cause.max(Cause::Perhaps);
            }
            term.bearing.cause = cause;
        }
        if piece.has(&[Cue::So]) && (cause < Cause::Perhaps || piece.range.len() == 2) {
            let reasons = before[if opens { 0 } else { sentence }..].iter_mut().filter_map(|piece| piece.term.as_mut());
            reasons.for_each(|term| term.bearing.cause = Cause::Stated);
            cause = Cause::No;
        } else if piece.has(&[Cue::Because]) {
            (cause, is_fronted) = (Cause::Stated, opens);
        } else if piece.has(&[Cue::After]) && cause < Cause::Perhaps {
            (cause, is_fronted) = (Cause::Perhaps, opens);
        } else if piece.has(&[Cue::Beside]) && cause == Cause::No {
            (cause, is_fronted) = (Cause::Beside, opens);
        } else if piece.has(&[Cue::Stop]) {
            (cause, sentence) = (Cause::No, at);
        } else if piece.has(&[Cue::Comma]) && (is_fronted || opens_clause(after, text))
            || piece.has(&[Cue::Comma, Cue::And]) && next_acts
        {
            cause = Cause::No;
        }
    }
}

/// "Her mother had a stroke" and "a stroke in her mother" are the mother's; "her mother says she fell" is not.
fn mark_owners(pieces: &mut [Piece], text: &str) {
    let mut owner = None;
    for at in 0..pieces.len() {
        let (before, rest) = pieces.split_at_mut(at);
        let piece = &mut rest[0];
        let is_kin = before.last().is_some_and(|last| last.has(&[Cue::Of]));
        if piece.has(&[Cue::Report, Cue::Stop]) || piece.has(&[Cue::Patient]) && !is_kin {
            owner = None;
        }
        // "She looks after her husband, who has dementia."
        let last = before.iter().rev().find(|piece| !piece.range.is_empty()).and_then(|piece| piece.term.as_ref());
        if let (Some(Term { sense: Sense::Person(person), .. }), "who") = (last, &text[piece.range.clone()]) {
            owner = Some(*person);
        }
        let Some(term) = &mut piece.term else { continue };
        let Sense::Person(person) = term.sense else {
            term.bearing.owner = owner;
            continue;
        };
        let in_clause = |other: &&mut Term| other.bearing.clause == term.bearing.clause;
        let is_determiner = |piece: &&Piece| {
            matches!(
                &*text[piece.range.clone()].to_lowercase(),
                "her" | "his" | "my" | "the" | "a" | "patient" | "the patient" | "s" | "maternal" | "paternal"
            )
        };
        let lead = before.iter().rev().find(|piece| !is_determiner(piece));
        let is_after_of = lead.is_some_and(|lead| lead.has(&[Cue::Of]));
        let is_object = lead.is_some_and(|lead| lead.has(&[Cue::Beside]) && !lead.range.is_empty());
        let earlier = before.iter_mut().filter_map(|piece| piece.term.as_mut()).filter(in_clause);
        let earlier: Vec<_> = earlier.filter(|term| !is_of_naming(term)).collect();
        if text[term.range.end..].starts_with(['\'', '’']) || earlier.is_empty() && !is_object {
            owner = Some(person);
        } else if is_after_of {
            earlier.into_iter().for_each(|term| term.bearing.owner = Some(person));
        }
    }
}

/// What may stand before a relative who is the subject: "in 2019 both maternal aunts".
fn is_of_naming(term: &Term) -> bool {
    matches!(term.sense, Sense::Date(_) | Sense::Person(_) | Sense::Side("both")) || term.is(&["matern", "patern"])
}

/// In "from 10 to 20 mg" both are milligrams.
fn share_units(pieces: &mut [Piece]) {
    for at in 2..pieces.len() {
        if let [Piece { term: Some(first), .. }, between, Piece { term: Some(second), .. }] = &mut pieces[at - 2..=at]
            && let (Sense::Number(first), Sense::Number(second)) = (&mut first.sense, &second.sense)
            && between.has(&[Cue::To])
            && first.unit.is_empty()
        {
            first.unit.clone_from(&second.unit);
        }
    }
}
