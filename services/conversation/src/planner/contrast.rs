//! Questions that hold one thing against another: a change, a difference, "higher than", "new since yesterday".

use anamnesis_memory::query::{
    Comparison, Contrast, End, Executor, Field, Pick, Plan, Query, Reduce, Selection, Topic,
};

use super::clause::is_yes_no;
use super::lexicon::{Act, Ask, Meaning};
use super::pieces::{Piece, Pieces, at_most_one, take};
use super::question::queries;

pub(super) fn compose(mut pieces: Pieces, executor: Executor) -> Option<Plan> {
    let is_yes_no = is_yes_no(&pieces);
    // An exception may be meant for one side or for both.
    (!pieces.0.iter().any(|piece| matches!(piece, Piece::Except(_)))).then_some(())?;
    if pieces.take(&Meaning::Balance) {
        let side = |topic| {
            Pieces(
                [pieces.0.as_slice(), &[Piece::Word(Meaning::Topic(topic)), Piece::Word(Meaning::Reduce(Reduce::Sum))]]
                    .concat(),
            )
        };
        return compared(one(side(Topic::Intake), executor)?, Contrast::Minus, one(side(Topic::Output), executor)?)
            .filter(|_| !is_yes_no);
    }
    let mut is_new = pieces.take(&Meaning::New);
    let mut is_difference = pieces.take(&Meaning::Change);
    for (word, flag) in [(Meaning::ButNot, &mut is_new), (Meaning::Minus, &mut is_difference)] {
        if let Some(at) = pieces.find(&word) {
            (pieces.0[at], *flag) = (Piece::Word(Meaning::Versus), true);
        }
    }
    let direction = at_most_one(pieces.take_each(|piece| match piece {
        Piece::Word(Meaning::Rose) => Some(Contrast::Greater),
        Piece::Word(Meaning::Fell) => Some(Contrast::Less),
        _ => None,
    }))?;
    let Some((mut left, mut right, runs_forward)) = sides(pieces.clone(), is_difference) else {
        return moved(pieces, direction, is_difference, is_yes_no, executor).filter(|_| !is_new);
    };
    // "More than a year ago" compares nothing.
    let is_time = |piece: &Piece| matches!(piece, Piece::Window(_));
    let is_of_age = right.0.first().is_some_and(is_time) && !left.0.iter().any(is_time);
    (is_yes_no || !pieces.has(&Meaning::Than) || !is_of_age).then_some(())?;
    let told = at_most_one(take!(left, Piece::Word(Meaning::Contrast(contrast)) => *contrast))?;
    // "Sodium lower than before?"
    let is_yes_no = is_yes_no
        || told.is_some()
            && !is_difference
            && !pieces.0.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(_) | Meaning::Calculate)));
    let is_interval =
        left.0.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(Ask::HowLong) | Meaning::TimeUnit(_))))
            && pieces.has(&Meaning::Between);
    (is_difference || is_interval || told.or(direction).is_some() || !pieces.has(&Meaning::Between) && !runs_forward)
        .then_some(())?;
    let unit = take!(left, Piece::Word(Meaning::TimeUnit(unit)) if is_interval => unit.clone()).pop();
    for side in [&mut left, &mut right] {
        take!(side, Piece::Word(Meaning::Ask(Ask::How | Ask::HowMuch)) => ());
        if is_interval {
            take!(side, Piece::Word(Meaning::Ask(_) | Meaning::Elapsed) => ());
            side.0.push(Piece::Word(Meaning::Ask(Ask::When)));
        }
    }
    previous_visit(&mut left, &right, executor);
    previous_visit(&mut right, &left, executor);
    let (left, right) = (borrowing(left.clone(), &right), borrowing(right, &left));
    let (mut left, mut right) = (one(left, executor)?, one(right, executor)?);
    if is_new {
        if left.select.topic == Topic::Drug && right.select.topic == Topic::Prescription {
            left.select.topic = Topic::Prescription;
        }
        (left.field == Field::Name
            && left.select.topic == right.select.topic
            && right.select.names.is_empty()
            && right.select.value == left.select.value
            && !is_yes_no)
            .then_some(())?;
        left.select.except = Some(Box::new(right.select));
        return Some(left.into());
    }
    for side in
        [&mut left, &mut right].into_iter().filter(|side| side.reduce == Reduce::List && side.select.pick.is_empty())
    {
        // The last of several admissions and the last of several ICU stays may be years apart.
        (!is_interval || !side.select.topic.is_visit() || executor.select(&side.select).rows.len() <= 1)
            .then_some(())?;
        side.select.pick.push(End::Last.into());
    }
    left.unit = unit.or(left.unit);
    let is_ranked = |side: &Query| side.select.pick.iter().any(|pick| matches!(pick.from, End::Highest | End::Lowest));
    let is_one_thing = (left.select.topic, &left.select.names) == (right.select.topic, &right.select.names)
        && !(is_ranked(&left) && is_ranked(&right));
    // A rise "between the first and the second" runs from the earlier.
    if runs_forward || direction.is_some() && pieces.has(&Meaning::Between) && is_earlier(&left, &right) {
        std::mem::swap(&mut left.select, &mut right.select);
    }
    let contrast = match (is_yes_no, told.or(direction)) {
        (true, contrast) => contrast?,
        (false, Some(Contrast::Less)) => return compared(right, Contrast::Minus, left),
        (false, Some(Contrast::Greater)) => Contrast::Minus,
        (false, _) if is_interval || is_one_thing && left.reduce == Reduce::List => Contrast::Change,
        (false, _) => Contrast::Minus,
    };
    compared(left, contrast, right)
}

fn is_earlier(one: &Query, other: &Query) -> bool {
    let order = |query: &Query| {
        let visit = query.select.during.as_ref().and_then(|visit| visit.pick.first());
        let place = |pick: &Pick| match pick.from {
            End::First => i64::from(pick.skip),
            _ => i64::MAX - i64::from(pick.skip),
        };
        (query.select.window.from.map(|from| from.start), visit.map(place), query.select.pick.first().map(place))
    };
    order(one) < order(other)
}

/// Beside "the last admission", the previous one is the one before it, and not the last that has ended.
fn previous_visit(side: &mut Pieces, other: &Pieces, executor: Executor) {
    let is_of_last = other.0.windows(2).any(|pair| {
        pair[0] == Piece::Pick(End::Last.into()) && (pair[1].is_visit() || pair[1].is(&Meaning::Act(Act::Admitted)))
    });
    let is_admitted = || !executor.select(&Selection::of(Topic::Admission).current()).rows.is_empty();
    let is_of_end = side.has(&Meaning::Act(Act::Discharged));
    if let Some(at) = side.find(&Meaning::Previous).filter(|_| is_of_last && !(is_of_end && is_admitted())) {
        side.0[at] = Piece::Pick(Pick { skip: 1, ..End::Last.into() });
    } else if let Some(at) = side.find(&Meaning::Previous).filter(|_| is_of_last && !has_visit(side)) {
        side.0[at] = Piece::Pick(End::Last.into());
    }
}

/// The two sides, and whether the first is the starting point, as in "from the first to the last".
fn sides(mut pieces: Pieces, is_difference: bool) -> Option<(Pieces, Pieces, bool)> {
    // "Between the last two".
    if let Some(at) = pieces.find(&Meaning::Between).filter(|_| !pieces.has(&Meaning::And))
        && let Some(&Piece::Pick(pick @ Pick { take: 2, skip: 0, .. })) = pieces.0.get(at + 1)
    {
        let nth = |skip| Piece::Pick(Pick { skip, take: 1, ..pick });
        pieces.0.splice(at + 1..=at + 1, [nth(0), Piece::Word(Meaning::And), nth(1)]);
    }
    // "The difference of the first and the last".
    let is_pair = |run: &[Piece]| matches!(run, [Piece::Pick(_), Piece::Word(Meaning::And), Piece::Pick(_)]);
    if let Some(at) = pieces.0.windows(3).position(is_pair).filter(|_| is_difference && !pieces.has(&Meaning::Between))
    {
        pieces.0.insert(at, Piece::Word(Meaning::Between));
    }
    let is_bound = |at: &usize| {
        matches!(pieces.0.get(at + 1), Some(Piece::Number(_) | Piece::Pressure(..) | Piece::Word(Meaning::Repeated(_))))
    };
    let equal = pieces.find(&Meaning::Contrast(Contrast::Equal)).filter(|at| at + 1 < pieces.0.len());
    if let Some(at) = equal {
        pieces.0.insert(at + 1, Piece::Word(Meaning::Than));
        return sides_at(pieces, at + 1, false);
    }
    if let Some(at) = pieces.find(&Meaning::Versus).or(pieces.find(&Meaning::Than).filter(|at| !is_bound(at))) {
        return sides_at(pieces, at, false);
    }
    if let Some(between) = pieces.find(&Meaning::Between).filter(|at| !is_bound(at)) {
        pieces.0.remove(between);
        let at = between + pieces.0[between..].iter().position(|piece| piece.is(&Meaning::And))?;
        return sides_at(pieces, at, false);
    }
    // "To" is filler, so the second side starts at the second word of order.
    let from = pieces.find(&Meaning::From)?;
    let mut picks = (from..pieces.0.len()).filter(|&at| matches!(pieces.0[at], Piece::Pick(_)));
    let at = picks.next().filter(|first| *first == from + 1).and(picks.next())?;
    pieces.0.insert(at, Piece::Word(Meaning::Versus));
    let is_of_visit = pieces.0[from..at].iter().any(Piece::is_visit);
    sides_at(pieces, at, true).filter(|(_, right, _)| !is_of_visit || has_visit(right))
}

fn sides_at(mut pieces: Pieces, at: usize, runs_forward: bool) -> Option<(Pieces, Pieces, bool)> {
    let right = pieces.split_off(at);
    Some((pieces, right, runs_forward))
}

fn has_visit(side: &Pieces) -> bool {
    side.0.iter().any(Piece::is_visit)
}

/// A side takes from the other what it leaves unsaid: the subject, the reduction, and the time.
fn borrowing(mut side: Pieces, other: &Pieces) -> Pieces {
    // "Than before", "than the one before".
    if side.0.iter().all(|piece| piece.is_glue() || piece.is(&Meaning::Before)) && side.take(&Meaning::Before) {
        side.0.push(Piece::Word(Meaning::Previous));
    }
    let kinds: [fn(&Piece) -> bool; 5] = [
        |piece| matches!(piece, Piece::Name(_)),
        |piece| matches!(piece, Piece::Word(Meaning::Topic(topic)) if !topic.is_visit()),
        |piece| matches!(piece, Piece::Word(Meaning::Reduce(_) | Meaning::Ask(Ask::HowMany))),
        |piece| {
            matches!(
                piece,
                Piece::Word(Meaning::Field(Field::Dose | Field::Duration) | Meaning::LengthOfStay | Meaning::Amount)
            )
        },
        |piece| matches!(piece, Piece::Word(Meaning::Act(Act::Ordered | Act::Given))),
    ];
    let has_subject = side.0.iter().any(|piece| kinds[0](piece) || kinds[1](piece));
    let is_interval = side.has(&Meaning::Ask(Ask::When));
    let mut lead = side.0.iter().take_while(|piece| !piece.is_visit());
    // "Between the first admission and the first dose": the admission is an event, and no place for another.
    if is_interval
        && !has_subject
        && has_visit(&side)
        && !lead.any(|piece| piece.is(&Meaning::During) || piece.is(&Meaning::On))
    {
        return side;
    }
    let lacking = kinds.iter().skip(if has_subject { 2 } else { 0 }).filter(|is_kind| !side.0.iter().any(is_kind));
    let borrowed: Vec<Piece> =
        lacking.flat_map(|is_kind| other.0.iter().filter(move |piece| is_kind(piece))).cloned().collect();
    let is_placed = |side: &Pieces| {
        side.0.iter().any(|piece| piece.is_visit() || matches!(piece, Piece::Window(_) | Piece::Word(Meaning::At(_))))
    };
    let has_order = side.0.iter().any(|piece| matches!(piece, Piece::Pick(_) | Piece::Word(Meaning::Previous)));
    let subject =
        |side: &Pieces| side.0.iter().filter(|piece| kinds[0](piece) || kinds[1](piece)).cloned().collect::<Vec<_>>();
    let (own, others) = (subject(&side), subject(other));
    let has_verb = side.0.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Act(_))));
    let mut picks = (0..other.0.len()).filter(|&at| matches!(other.0[at], Piece::Pick(_))).peekable();
    let ranks_visits = picks.peek().is_some() && picks.all(|at| other.0.get(at + 1).is_some_and(Piece::is_visit));
    let ranks_visits = ranks_visits && !other.has(&Meaning::Previous);
    // "Than the first", or "... in the last".
    let is_bare = !has_visit(&side)
        && (own.is_empty() && (others.is_empty() || ranks_visits) && !has_verb
            || ranks_visits && matches!(side.0[..], [.., Piece::Word(Meaning::During | Meaning::On), Piece::Pick(_)]));
    // "Was output greater than intake yesterday?" is of one day; "is weight higher than in 2020?" is of two times.
    let is_other_thing = has_subject && (!borrowed.is_empty() || !others.is_empty() && own != others);
    if let Some(at) = side.0.iter().rposition(|piece| matches!(piece, Piece::Pick(_))).filter(|_| is_bare) {
        // "The first and the second admission".
        let nouns = other.0.iter().skip_while(|piece| !piece.is_visit()).take_while(|piece| piece.is_visit());
        side.0.splice(at + 1..at + 1, nouns.cloned());
    }
    if !is_placed(&side)
        && (has_order || is_other_thing || side.0.iter().any(kinds[2]))
        && (!is_interval || !has_subject && !others.is_empty() && !has_verb)
    {
        let is_order = |piece: &Piece| matches!(piece, Piece::Pick(_) | Piece::Word(Meaning::This | Meaning::Current));
        let leads_visit = |at: usize| is_order(&other.0[at]) && other.0.get(at + 1).is_some_and(Piece::is_visit);
        let place = (0..other.0.len())
            .filter(|&at| leads_visit(at) || other.0[at].is_visit() || matches!(other.0[at], Piece::Window(_)));
        side.0.push(Piece::Word(Meaning::During));
        side.0.extend(place.map(|at| other.0[at].clone()));
    }
    side.0.push(Piece::Word(Meaning::During));
    side.0.extend(borrowed);
    side
}

/// "Has her weight gone up?", "how much did it fall this year?": the last value against the first of the time, or else
/// against the one before.
fn moved(
    mut pieces: Pieces,
    direction: Option<Contrast>,
    is_change: bool,
    is_yes_no: bool,
    executor: Executor,
) -> Option<Plan> {
    (direction.is_some() || is_change && is_yes_no).then_some(())?;
    // "Did it ever fall?" is not settled by two values.
    (!is_yes_no || !pieces.has(&Meaning::Ever)).then_some(())?;
    pieces.0.insert(0, Piece::Word(Meaning::Change));
    let mut query = one(pieces, executor).filter(|query| query.field == Field::Value && query.per.is_none())?;
    let Some(direction) = direction else { return Some(query.into()) };
    let earlier = match query.select.pick.as_slice() {
        [] => End::First.into(),
        [Pick { from: End::Last, skip: 0, take, .. }] => Pick { skip: take.max(&2) - 1, ..End::Last.into() },
        _ => return None,
    };
    query.reduce = Reduce::List;
    let side = |pick: Pick| Query { select: query.select.clone().picking(pick), ..query.clone() };
    let (later, earlier) = (side(End::Last.into()), side(earlier));
    match (is_yes_no, direction) {
        (true, _) => compared(later, direction, earlier),
        (false, Contrast::Less) => compared(earlier, Contrast::Minus, later),
        (false, _) => compared(later, Contrast::Minus, earlier),
    }
}

fn one(pieces: Pieces, executor: Executor) -> Option<Query> {
    let [query] = queries(pieces, false, executor)?.try_into().ok()?;
    Some(query)
}

fn compared(left: Query, contrast: Contrast, right: Query) -> Option<Plan> {
    let gives_one = |query: &Query| {
        let is_single = query.select.pick.iter().all(|pick| !pick.each && pick.take == 1) && query.per.is_none();
        is_single
            && (query.field.is_numeric()
                || query.field == Field::Time
                || matches!(query.reduce, Reduce::Count | Reduce::Distinct))
    };
    let is_alike =
        left.field == right.field && left != right && (left.field != Field::Time || contrast == Contrast::Change);
    (gives_one(&left) && gives_one(&right) && is_alike)
        .then(|| Plan::Compare(Box::new(Comparison { left, contrast, right })))
}
