//! Turns of phrase that compare. Each is put into a form that `contrast` reads.

use anamnesis_core::{Comparator, Precision};
use anamnesis_memory::query::{Contrast, End, Field, Period, Reduce, Topic, Window};
use itertools::Itertools;

use super::position;
use crate::planner::lexicon::{Act, Meaning};
use crate::planner::pieces::Piece;

pub(super) fn read(pieces: &mut Vec<Piece>) {
    signed(pieces);
    totals_of_two_days(pieces);
    fronted_comparison(pieces);
    is_it_up(pieces);
    since_last_time(pieces);
    first_to_last(pieces);
}

/// "Last calcium up from prior?" asks whether, and not by how much.
fn is_it_up(pieces: &mut Vec<Piece>) {
    let asks = pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(_) | Meaning::Aux(_))));
    let is_predicate = |run: &[Piece]| {
        matches!(run, [Piece::Name(_), Piece::Word(Meaning::Rose | Meaning::Fell), Piece::Word(Meaning::From), _])
    };
    let is_of_last = pieces.first().is_some_and(|first| first.is(&Meaning::End(End::Last)));
    if !asks && is_of_last && pieces.windows(4).any(is_predicate) {
        pieces.insert(0, Piece::Word(Meaning::Whether));
    }
}

/// "Weight change first to last" has lost its "from".
fn first_to_last(pieces: &mut Vec<Piece>) {
    let run = [Meaning::Change, Meaning::End(End::First), Meaning::End(End::Last)].map(Piece::Word);
    if let Some(at) = pieces.windows(3).position(|own| own == run) {
        pieces.insert(at + 1, Piece::Word(Meaning::From));
    }
}

/// "Last glucose < previous?", "is the total in May above that in June?"
fn signed(pieces: &mut Vec<Piece>) {
    let is_order = |piece: &Piece| {
        matches!(piece, Piece::Word(Meaning::End(End::First | End::Last) | Meaning::Nth(_) | Meaning::Previous))
    };
    let is_time = |piece: &Piece| matches!(piece, Piece::Window(_));
    let found = (0..pieces.len()).find_map(|at| {
        let contrast = match pieces[at] {
            Piece::Word(Meaning::Comparator(Comparator::Above)) => Contrast::Greater,
            Piece::Word(Meaning::Comparator(Comparator::Below)) => Contrast::Less,
            _ => return None,
        };
        let is_lead = |piece: &&Piece| matches!(piece, Piece::Word(Meaning::During | Meaning::On | Meaning::Reduce(_)));
        let (left, right) = (&pieces[..at], pieces[at + 1..].iter().find(|piece| !is_lead(piece))?);
        let is_alike = is_order(right) && left.iter().any(is_order) || is_time(right) && left.iter().any(is_time);
        is_alike.then_some((at, contrast))
    });
    if let Some((at, contrast)) = found {
        pieces.splice(at..=at, [Meaning::Contrast(contrast), Meaning::Than].map(Piece::Word));
    }
}

/// "The change in the total from Monday to Wednesday" is of those two days, and not of what lies between.
fn totals_of_two_days(pieces: &mut Vec<Piece>) {
    let found = pieces.iter().enumerate().find_map(|(at, piece)| match piece {
        Piece::Window(Window { from: Some(from), to: Some(to) }) => Some((at, *from, *to)),
        _ => None,
    });
    let Some((at, from, to)) = found else { return };
    let is_of_days = from != to && from.precision == Precision::Day && to.precision == Precision::Day;
    if is_of_days && moves(pieces) && position(pieces, &Meaning::Reduce(Reduce::Sum)).is_some() {
        pieces[at] = Piece::Window(Window::covering(to));
        pieces.retain(|piece| !piece.is(&Meaning::Per(Period::Day)));
        pieces.extend([Piece::Word(Meaning::Versus), Piece::Window(Window::covering(from))]);
    }
}

fn moves(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Change | Meaning::Rose | Meaning::Fell)))
}

/// "Compared with yesterday, what is new?"
fn fronted_comparison(pieces: &mut [Piece]) {
    let resumes = pieces.iter().position(|piece| matches!(piece, Piece::Word(Meaning::Ask(_) | Meaning::Aux(_))));
    if let (Some(0), Some(resumes)) = (position(pieces, &Meaning::Versus), resumes) {
        pieces.rotate_left(resumes);
    }
}

/// "Has it risen since the last test?" holds the last value against the one before.
fn since_last_time(pieces: &mut Vec<Piece>) {
    let is_lead = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Since | Meaning::From | Meaning::Versus));
    let Some(at) = pieces.iter().rposition(is_lead).filter(|_| moves(pieces)) else { return };
    let is_noun = |piece: &Piece| {
        matches!(
            piece,
            Piece::Word(
                Meaning::Test
                    | Meaning::Field(Field::Value)
                    | Meaning::Topic(Topic::Result)
                    | Meaning::Act(Act::Measured)
            )
        )
    };
    let is_ordered = pieces[..at].iter().any(|piece| matches!(piece, Piece::Word(Meaning::End(_) | Meaning::Nth(_))));
    let earlier = match pieces[at + 1..].iter().filter(|piece| !is_noun(piece)).exactly_one().ok() {
        Some(Piece::Word(Meaning::End(End::First) | Meaning::Occasion(End::First))) => Meaning::End(End::First),
        Some(Piece::Word(Meaning::Previous)) => Meaning::Previous,
        Some(Piece::Word(Meaning::End(End::Last) | Meaning::Occasion(End::Last))) if !is_ordered => Meaning::Previous,
        _ => return,
    };
    pieces.splice(at.., [Meaning::Versus, earlier].map(Piece::Word));
}
