//! Numbers that count records, and bound no value.

use anamnesis_core::Comparator;
use anamnesis_memory::query::Topic;

use super::position;
use crate::planner::bounds::comparator_at;
use crate::planner::lexicon::{Ask, Meaning};
use crate::planner::pieces::{Name, Piece};

/// "When exactly?"
pub(super) fn idle_exactly(pieces: &mut [Piece]) {
    for at in 0..pieces.len() {
        if pieces[at].is(&Meaning::Exactly) && !matches!(pieces.get(at + 1), Some(Piece::Number(_))) {
            pieces[at] = Piece::Word(Meaning::Filler);
        }
    }
}

/// "At least two A1c above 8", "2 or more admissions", "exactly one colonoscopy".
pub(super) fn so_many(pieces: &mut Vec<Piece>) {
    count_before_noun(pieces);
    pieces.retain(|piece| !piece.is(&Meaning::Exactly));
}

fn count_before_noun(pieces: &mut Vec<Piece>) -> Option<()> {
    /// A larger number before a test may be a value after all.
    const MOST_COUNTED: u32 = 12;
    let (told, is, count) = (0..pieces.len()).find_map(|at| match (comparator_at(&pieces[at..]), &pieces[at..]) {
        (Some((is, used)), run) => Some((at..at + used + 1, Some(is), run.get(used)?.count()?)),
        (None, [number, Piece::Word(Meaning::OrMore), ..]) => {
            Some((at..at + 2, Some(Comparator::AtLeast), number.count()?))
        }
        (None, [Piece::Word(Meaning::Exactly), number, ..]) => Some((at..at + 2, None, number.count()?)),
        _ => None,
    })?;
    let noun = pieces[told.end..].iter().find(|piece| !matches!(piece, Piece::Word(Meaning::Flag(_))))?;
    let is_event = |name: &Name| {
        [Topic::Result, Topic::Procedure, Topic::Vaccine].into_iter().any(|topic| name.fit(topic).is_some())
    };
    if position(pieces, &Meaning::Ask(Ask::HowMany)).is_some() || pieces[..told.start].iter().any(Piece::is_subject) {
        return None;
    }
    if (is, count) == (Some(Comparator::AtLeast), 1) && noun.is_subject() {
        let is_measured = matches!(noun, Piece::Name(name) if name.fit(Topic::Result).is_some());
        pieces.splice(told, [Meaning::Any].into_iter().chain(is_measured.then_some(Meaning::Ever)).map(Piece::Word));
    } else if count <= MOST_COUNTED && (noun.is_visit() || matches!(noun, Piece::Name(name) if is_event(name))) {
        pieces.insert(told.end, Piece::Word(Meaning::Times));
    } else if noun.is_subject() {
        pieces.splice(told, [Piece::Word(Meaning::Qualifier)]);
    }
    Some(())
}
