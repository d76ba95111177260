//! Turns of phrase about a stay in hospital.

use anamnesis_core::Comparator;
use anamnesis_memory::query::{End, Field, Topic};

use super::position;
use crate::planner::lexicon::{Act, Ask, Edge, Meaning};
use crate::planner::pieces::Piece;

/// "Admission creatinine", "discharge weight".
pub(super) fn at_admission(pieces: &mut [Piece]) {
    for at in 1..pieces.len() {
        // What "came out of the" drain was not measured at discharge.
        let is_test = matches!(&pieces[at], Piece::Name(name)
            if name.fit(Topic::Result).is_some() && name.topics().next() != Some(Topic::Output));
        let is_ordered = pieces[..at].iter().any(|piece| {
            matches!(
                piece,
                Piece::Word(Meaning::End(_) | Meaning::Nth(_) | Meaning::This | Meaning::Current | Meaning::During)
            )
        });
        match pieces[at - 1] {
            Piece::Word(Meaning::Topic(Topic::Admission)) if is_test && !is_ordered => {
                pieces[at - 1] = Piece::Word(Meaning::At(Edge::Start))
            }
            Piece::Word(Meaning::Act(Act::Discharged)) if is_test && !is_ordered => {
                pieces[at - 1] = Piece::Word(Meaning::At(Edge::End))
            }
            _ => {}
        }
    }
}

/// "Which service was she under?" sets no bound.
pub(super) fn under_service(pieces: &mut Vec<Piece>) {
    let is_heading = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Field(Field::Service | Field::Priority)));
    if pieces.iter().any(is_heading) && !pieces.iter().any(|piece| matches!(piece, Piece::Number(_))) {
        pieces.retain(|piece| !piece.is(&Meaning::Comparator(Comparator::Below)));
    }
}

/// "Last admission, admitted from?"
pub(super) fn admitted_from(pieces: &mut [Piece]) {
    let asks = pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(_))));
    if let (false, [.., Piece::Word(Meaning::Act(Act::Admitted)), from @ Piece::Word(Meaning::From)]) = (asks, pieces) {
        *from = Piece::Word(Meaning::Field(Field::AdmitSource));
    }
}

/// Where a stay was, under whom, and where it led.
pub(super) fn place_of_stay(pieces: &mut [Piece]) {
    if pieces.iter().any(|piece| piece.is_subject() && !piece.is_visit()) {
        return;
    }
    let is_asked = |at: &usize| *at == 0 || pieces[at - 1].is(&Meaning::Ask(Ask::What));
    let unit = position(pieces, &Meaning::Topic(Topic::Unit)).filter(is_asked);
    let is_assigned =
        unit.is_some() || position(pieces, &Meaning::Field(Field::Service)).is_some_and(|at| is_asked(&at));
    let is_icu_stay = |pair: &[Piece]| pair[0].is(&Meaning::Topic(Topic::IcuStay)) && pair[1].is_visit();
    if let Some(at) = unit.filter(|_| pieces.windows(2).any(is_icu_stay)) {
        pieces[at] = Piece::Word(Meaning::Field(Field::Place));
    }
    let asks_where = pieces.iter().any(|piece| {
        matches!(piece, Piece::Word(Meaning::Ask(Ask::Where) | Meaning::Field(Field::Place | Field::Disposition)))
    });
    let is_of_admission = pieces.iter().all(|piece| {
        !matches!(piece, Piece::Word(Meaning::Topic(Topic::IcuStay | Topic::Unit | Topic::EmergencyVisit)))
    });
    let leads_on = asks_where && is_of_admission && position(pieces, &Meaning::After).is_some();
    for piece in pieces {
        match piece {
            Piece::Word(Meaning::Act(act @ (Act::Ordered | Act::Treated))) if is_assigned => *act = Act::Stayed,
            Piece::Word(Meaning::Act(act @ Act::Seen)) if leads_on => *act = Act::Discharged,
            Piece::Word(after @ Meaning::After) if leads_on => *after = Meaning::During,
            _ => {}
        }
    }
}

/// "How long did the first stay last?"
pub(super) fn lasted(pieces: &mut Vec<Piece>) {
    if let [rest @ .., noun, Piece::Word(Meaning::End(End::Last) | Meaning::Act(Act::Taking))] = pieces.as_slice()
        && noun.is_visit()
        && rest.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(Ask::HowLong) | Meaning::TimeUnit(_))))
        && rest.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Aux(_))))
        && rest.iter().any(|piece| matches!(piece, Piece::Word(Meaning::End(_) | Meaning::Nth(_) | Meaning::Reduce(_))))
        && !rest.iter().any(|piece| matches!(piece, Piece::Word(Meaning::During | Meaning::On | Meaning::Since)))
    {
        pieces.pop();
    }
}
