//! A whole question: one clause, or several that are tied, compared or simply listed.

use anamnesis_memory::query::{Executor, Field, Plan, Query, Reach, Reduce, Relation, Selection, Sequence, Topic};

use super::clause::{Clause, is_yes_no};
use super::lexicon::{Act, Ask, Meaning};
use super::pieces::{Piece, Pieces};
use super::{contrast, habits, person};

const PRESSURES: [&str; 2] = ["systolic blood pressure", "diastolic blood pressure"];

pub(super) fn compose(mut pieces: Pieces, executor: Executor) -> Option<Plan> {
    if pieces.0.first().is_some_and(|first| first.is(&Meaning::And) || first.is(&Meaning::About)) {
        pieces.0.remove(0);
    }
    // "Creatinine when the potassium peaked" ties two things together, and asks for no time.
    let is_tie = |pair: (usize, &Piece)| {
        let (before, after) = (&pieces.0[..pair.0], pieces.0.get(pair.0 + 1));
        let has = |meaning| before.iter().any(|piece| piece.is(&meaning));
        let has_verb = before.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Act(_))));
        let is_asked = has_verb && has(Meaning::Ask(Ask::What)) && !has(Meaning::Field(Field::Time));
        pair.1.is(&Meaning::Ask(Ask::When))
            && (is_asked || before.iter().any(|piece| matches!(piece, Piece::Name(_))))
            && after.is_some_and(|next| !matches!(next, Piece::Word(Meaning::Aux(_))))
    };
    (!pieces.0.iter().enumerate().any(is_tie)).then_some(())?;
    summary(pieces.clone())
        .or_else(|| person::demographics(pieces.clone(), executor))
        .or_else(|| person::score(pieces.clone(), executor))
        .or_else(|| habits::compose(pieces.clone(), executor))
        .or_else(|| contrast::compose(pieces.clone(), executor))
        .or_else(|| queries(pieces.clone(), is_yes_no(&pieces), executor).map(|queries| plan_of(queries, executor)))
        .or_else(|| paired(&pieces, executor))
        .or_else(|| listed(pieces, executor))
}

pub(super) fn plan_of(queries: Vec<Query>, executor: Executor) -> Plan {
    let measures = &executor.ontology.measures;
    // A blood pressure is two series, each with its own mean.
    let parted = |query: Query| match query.select.names.as_slice() {
        [name]
            if query.reduce.needs_numbers()
                && query.reduce != Reduce::Trend
                && measures.lookup(name).is_some_and(|measure| Some(measure) == measures.lookup("blood pressure")) =>
        {
            PRESSURES
                .map(|part| Query {
                    select: Selection { names: vec![part.into()], ..query.select.clone() },
                    ..query.clone()
                })
                .into()
        }
        _ => vec![query],
    };
    match <[Query; 1]>::try_from(queries.into_iter().flat_map(parted).collect::<Vec<_>>()) {
        Ok([only]) => only.into(),
        Err(several) => Plan::Each(several),
    }
}

fn summary(mut pieces: Pieces) -> Option<Plan> {
    pieces.take(&Meaning::Summary).then_some(())?;
    for harmless in [Meaning::Ever, Meaning::PastHistory, Meaning::Current] {
        pieces.take(&harmless);
    }
    pieces.spent().map(|()| Plan::Summary)
}

/// One clause, with the clause that it is tied to in time.
pub(super) fn queries(mut pieces: Pieces, is_yes_no: bool, executor: Executor) -> Option<Vec<Query>> {
    // "How many days since the last dose?" has no second clause.
    let is_of_another = |piece: &Piece| piece.is_subject() && !piece.is_visit();
    let has_subject = |before: &[Piece]| {
        let asked = before.iter().position(|piece| matches!(piece, Piece::Word(Meaning::Ask(_)))).unwrap_or(0);
        before.iter().any(is_of_another) || before[asked..].iter().any(Piece::is_subject)
    };
    if let Some(at) = pieces.find(&Meaning::Since).filter(|&at| !has_subject(&pieces.0[..at])) {
        // "Since her admission, how many days have passed?"
        let is_asking = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Ask(Ask::HowLong | Ask::HowMany)));
        let closing = pieces.0.iter().position(is_asking).map_or(&[][..], |ask| &pieces.0[ask..]);
        let is_fronted =
            closing.iter().any(|piece| piece.is(&Meaning::Elapsed)) && !closing.iter().any(Piece::is_subject);
        if pieces.0[..at].iter().any(Piece::is_of_length) || is_fronted {
            pieces.0[at] = Piece::Word(Meaning::Elapsed);
        } else if pieces.0.get(at + 1).is_some_and(|next| next.is(&Meaning::Ask(Ask::When))) {
            pieces.0[at] = Piece::Word(Meaning::Act(Act::Started));
        }
    }
    if let Some(at) = pieces.find(&Meaning::While) {
        // Whatever follows the drug belongs to the question again: "creatinine while on lisinopril in 2024".
        let [_, drug @ Piece::Name(_), ..] = &pieces.0[at..] else { return None };
        let drug = Pieces(vec![Piece::Word(Meaning::Act(Act::Taking)), drug.clone()]);
        pieces.0.splice(at..at + 2, [Piece::Word(Meaning::During)]);
        let anchor = Clause::new(drug, false, executor).anchor().filter(|anchor| anchor.topic.is_drug())?;
        let relation = Relation { sequence: Some(Sequence::While), within: None, anchor };
        return Clause::new(pieces, is_yes_no, executor).queries(Some(relation));
    }
    let reach_at = pieces.0.iter().position(|piece| matches!(piece, Piece::Reach(_) | Piece::Word(Meaning::Same(_))));
    let sequence_at = pieces
        .0
        .iter()
        .position(|piece| matches!(piece, Piece::Word(Meaning::Before | Meaning::After | Meaning::Since)));
    let within = reach_at.map(|at| match pieces.0[at] {
        Piece::Word(Meaning::Same(reach)) => reach,
        Piece::Reach(hours) => Reach::Hours(hours),
        _ => Reach::SameTime,
    });
    let sequence =
        sequence_at.map(|at| if pieces.0[at].is(&Meaning::Before) { Sequence::Before } else { Sequence::After });
    if let Some(at) = reach_at {
        pieces.0[at] = Piece::Word(Meaning::During);
    }
    // "Within three days of the surgery, afterwards".
    let sequence_at = match sequence_at {
        Some(at) if at + 1 == pieces.0.len() && reach_at.is_some_and(|reach| reach + 1 < at) => {
            pieces.0.pop().and(None)
        }
        _ => sequence_at,
    };
    let anchor = match (sequence_at, reach_at) {
        (None, None) => return Clause::new(pieces, is_yes_no, executor).queries(None),
        // "Aspirin and heparin at the same time."
        (None, Some(at))
            if !pieces.0[at..].iter().any(|piece| piece.is_subject() || piece.is(&Meaning::Act(Act::Discharged))) =>
        {
            let second = pieces.take_run(|run| match run {
                [Piece::Word(Meaning::And), name @ Piece::Name(_), ..] => Some((name.clone(), 2)),
                _ => None,
            })?;
            let acts = pieces
                .0
                .iter()
                .filter(|piece| matches!(piece, Piece::Word(Meaning::Act(_) | Meaning::Topic(Topic::Prescription))))
                .cloned();
            Pieces(acts.chain([second]).collect())
        }
        (Some(at), _) | (None, Some(at)) => {
            let mut anchor = pieces.split_off(at);
            // "Since the surgery, what was ordered?"
            if !pieces.0.iter().any(|piece| piece.is_subject() || matches!(piece, Piece::Word(Meaning::Act(_)))) {
                let opens = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Ask(_) | Meaning::Aux(_)));
                pieces.0.extend(anchor.0.split_off(anchor.0.iter().position(opens)?));
            }
            anchor
        }
    };
    let anchor = Clause::new(anchor, false, executor);
    anchor.asks.is_empty().then_some(())?;
    let relation = Relation { sequence, within, anchor: anchor.anchor()? };
    Clause::new(pieces, is_yes_no, executor).queries(Some(relation))
}

/// "The first and the last weight", "mean and highest glucose".
fn paired(pieces: &Pieces, executor: Executor) -> Option<Plan> {
    let is_half = |piece: &Piece| matches!(piece, Piece::Pick(_) | Piece::Word(Meaning::Reduce(_)));
    let at = pieces.0.windows(3).position(|run| is_half(&run[0]) && run[1].is(&Meaning::And) && is_half(&run[2]))?;
    // "The last and highest" may be one value that is both.
    let is_by_time = |piece: &Piece| matches!(piece, Piece::Pick(pick) if pick.from.is_by_time());
    let is_alike = is_by_time(&pieces.0[at]) == is_by_time(&pieces.0[at + 2]);
    (is_alike && !is_yes_no(pieces) && !pieces.has(&Meaning::Change)).then_some(())?;
    let half = |kept: usize| {
        queries(Pieces([&pieces.0[..at], &pieces.0[kept..=kept], &pieces.0[at + 3..]].concat()), false, executor)
    };
    Some(plan_of([half(at)?, half(at + 2)?].concat(), executor))
}

/// "Medications and allergies". Words that one part might share with the other are not guessed at.
fn listed(mut pieces: Pieces, executor: Executor) -> Option<Plan> {
    let is_shared = |piece: &Piece| {
        matches!(
            piece,
            Piece::Window(_) | Piece::Word(Meaning::Before | Meaning::After | Meaning::Since | Meaning::Stay)
        )
    };
    (!is_yes_no(&pieces) && !pieces.0.iter().any(is_shared)).then_some(())?;
    let second = pieces.split_off(pieces.find(&Meaning::And)?);
    let parts = [queries(pieces, false, executor)?, queries(second, false, executor)?].concat();
    let is_plain = |query: &Query| {
        query.reduce == Reduce::List
            && query.select.during.is_none()
            && matches!(query.field, Field::Name | Field::Value)
    };
    parts.iter().all(is_plain).then_some(Plan::Each(parts))
}
