//! Turns of phrase that tie one event to another. Each is put into the plain form: the question, the tie, the other event.

use anamnesis_memory::query::{Field, Reach};
use itertools::Itertools;

use crate::planner::lexicon::{Ask, Meaning};
use crate::planner::pieces::Piece;

/// "The visit in which it was diagnosed" and "the last time at which" ask nothing. It needs the filler still in place.
pub(super) fn in_which(pieces: &mut Vec<Piece>) {
    use Meaning::{Ask as Asks, During, Filler, On};
    for at in 0..pieces.len() {
        let length = match pieces.get(at + 1..).unwrap_or_default() {
            [Piece::Word(During | On), Piece::Word(Asks(Ask::What)), Piece::Word(Filler) | Piece::Name(_), ..] => 2,
            [Piece::Word(Asks(Ask::When | Ask::Where)), Piece::Word(Filler) | Piece::Name(_), ..] => 1,
            _ => continue,
        };
        let is_any_visit =
            pieces[at].is_visit() && matches!(pieces[..at], [.., Piece::Word(During), Piece::Word(Filler)]);
        if is_any_visit {
            pieces[at] = Piece::Word(Meaning::Same(Reach::SameVisit));
        }
        if matches!(pieces[at], Piece::Word(Meaning::Same(_) | Meaning::Occasion(_) | Meaning::Field(Field::Time))) {
            pieces.drain(at + 1..=at + length);
        }
    }
}

pub(super) fn read(pieces: &mut Vec<Piece>) {
    how_long_after(pieces);
    until_now(pieces);
    fronted(pieces);
    others(pieces);
}

fn is_verb(piece: &Piece) -> bool {
    matches!(piece, Piece::Word(Meaning::Aux(_)))
}

/// "After the surgery was done, what followed?"
fn fronted(pieces: &mut Vec<Piece>) {
    let first = pieces.iter().find(|piece| !piece.is(&Meaning::During) && !piece.is(&Meaning::On));
    if !first.is_some_and(Piece::is_tie) {
        return;
    }
    let is_passive = |at: &usize| matches!(pieces.get(at + 1), Some(Piece::Word(Meaning::Act(_))));
    let asking = pieces.iter().position(|piece| matches!(piece, Piece::Word(Meaning::Ask(_))));
    if let Some(resumes) = asking.or_else(|| pieces.iter().positions(is_verb).find_or_last(|at| !is_passive(at))) {
        let tie = pieces.drain(..resumes).collect_vec();
        if tie.iter().any(|piece| piece.is(&Meaning::After))
            && !pieces.iter().skip_while(|piece| !piece.is(&Meaning::After)).any(Piece::is_subject)
        {
            pieces.retain(|piece| !piece.is(&Meaning::After));
        }
        pieces.extend(tie);
    }
}

/// "What else was ordered at the same time as the heparin?" leaves out the heparin.
fn others(pieces: &mut [Piece]) {
    let tied = pieces.iter().skip_while(|piece| !matches!(piece, Piece::Word(Meaning::Same(_))));
    let names = tied.filter_map(|piece| if let Piece::Name(name) = piece { Some(name.clone()) } else { None });
    if let Some((name, other)) = names.exactly_one().ok().zip(pieces.iter().position(|piece| piece.is(&Meaning::Other)))
    {
        pieces[other] = Piece::Except(vec![name]);
    }
}

/// "How long after the admission was it given?" is the time between them.
fn how_long_after(pieces: &mut [Piece]) {
    let is_tie =
        |pair: &[Piece]| pair[0].is_of_length() && matches!(pair[1], Piece::Word(Meaning::After | Meaning::Before));
    let Some(tie) = pieces.windows(2).position(is_tie).map(|at| at + 1) else { return };
    let asks =
        pieces[..tie].iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(Ask::HowLong | Ask::HowMany))));
    let resumes = pieces[tie..].iter().rposition(is_verb);
    if let Some(resumes) = resumes.filter(|_| asks && !pieces[..tie].iter().any(Piece::is_subject)) {
        (pieces[tie], pieces[tie + resumes]) = (Piece::Word(Meaning::Between), Piece::Word(Meaning::And));
    }
}

/// "The days between the discharge and now".
fn until_now(pieces: &mut Vec<Piece>) {
    if let Some(between) = pieces.iter().position(|piece| piece.is(&Meaning::Between))
        && matches!(pieces[..], [.., Piece::Word(Meaning::And), Piece::Word(Meaning::Current)])
        && pieces[..between].iter().any(Piece::is_of_length)
    {
        pieces.truncate(pieces.len() - 2);
        pieces[between] = Piece::Word(Meaning::Since);
    }
}
