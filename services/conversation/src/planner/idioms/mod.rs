//! Turns of phrase in which a word means something else by where it stands.

mod comparisons;
mod counts;
mod stays;
mod ties;

use anamnesis_memory::query::{Demographic, End, Field, Fit, Topic};

use super::lexicon::{Act, Ask, Meaning, Tense};
use super::pieces::Piece;

/// Puts each into plain pieces, and drops filler.
pub(super) fn read(pieces: &mut Vec<Piece>) {
    counts::idle_exactly(pieces);
    gave(pieces);
    ties::in_which(pieces);
    those_that(pieces);
    what_for(pieces);
    referred_to(pieces);
    which_one(pieces);
    ever_before(pieces);
    stays::at_admission(pieces);
    inner_when(pieces);
    from_one_to_another(pieces);
    pieces.retain(|piece| !piece.is(&Meaning::Filler) && !piece.is(&Meaning::To));
    is_it_current(pieces);
    nth_time(pieces);
    counts::so_many(pieces);
    age_of_result(pieces);
    stays::under_service(pieces);
    ties::read(pieces);
    stays::place_of_stay(pieces);
    stays::admitted_from(pieces);
    late_question(pieces);
    exceptions(pieces);
    comparisons::read(pieces);
    stayed_so(pieces);
    took_in(pieces);
    stays::lasted(pieces);
}

/// After "did", to give is to give a dose.
fn gave(pieces: &mut [Piece]) {
    while let Some(at) = position(pieces, &Meaning::Give) {
        let is_past = position(&pieces[..at], &Meaning::Aux(Tense::Past)).is_some_and(|did| {
            !pieces[did..at].iter().any(|piece| piece.is_subject() || matches!(piece, Piece::Word(Meaning::Act(_))))
        });
        pieces[at] = Piece::Word(if is_past { Meaning::Act(Act::Given) } else { Meaning::Ask(Ask::Tell) });
    }
}

/// "Warfarin active?"
fn is_it_current(pieces: &mut Vec<Piece>) {
    if matches!(&pieces[..], [Piece::Name(name), Piece::Word(Meaning::Current)] if name.topics().next() == Some(Topic::Drug))
    {
        pieces.insert(0, Piece::Word(Meaning::Whether));
    }
}

/// "The second to last time" keeps its "time", which may be what is asked.
fn nth_time(pieces: &mut Vec<Piece>) {
    let found = pieces.windows(2).enumerate().find_map(|(at, pair)| match pair {
        [Piece::Word(Meaning::Nth(_)), Piece::Word(Meaning::Occasion(end))] => Some((at + 1, *end)),
        _ => None,
    });
    if let Some((at, end)) = found {
        pieces.splice(at..=at, [Meaning::End(end), Meaning::Field(Field::Time)].map(Piece::Word));
    }
}

/// "How old is the last A1c?"
fn age_of_result(pieces: &mut Vec<Piece>) {
    use Meaning::{Aux, Demographic as Person, End as From};
    if let [Piece::Word(Person(Demographic::Age)), Piece::Word(Aux(Tense::Present)), Piece::Word(From(End::Last)), ..] =
        pieces[..]
    {
        pieces.splice(..1, [Meaning::Ask(Ask::HowLong), Meaning::Elapsed].map(Piece::Word));
    }
}

/// "Labs that were abnormal" and "drugs she was given" ask which, and not whether.
fn those_that(pieces: &mut Vec<Piece>) {
    let is_verb = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Aux(_)));
    let Some(verb) = pieces.iter().position(is_verb) else { return };
    let is_part = |piece: &Piece| {
        piece.is_subject() || matches!(piece, Piece::Word(Meaning::Filler | Meaning::Field(Field::Value)))
    };
    let (noun, rest) = pieces.split_at(verb);
    let has_more_verbs = rest.iter().skip_while(|piece| is_verb(piece)).any(is_verb);
    let asks = pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(_))));
    let is_relative = noun.last().is_some_and(|last| last.is(&Meaning::Filler)) && noun.iter().any(Piece::is_subject);
    if is_relative && noun.iter().all(is_part) && !has_more_verbs && !asks {
        pieces.insert(0, Piece::Word(Meaning::Ask(Ask::What)));
    }
}

/// Keeps apart what a question word parts: "in the last admission, which units?", "above 140, how many times?"
fn late_question(pieces: &mut Vec<Piece>) {
    let resumes = |pair: &[Piece]| {
        (pair[0].is_visit() || matches!(pair[0], Piece::Number(_))) && matches!(pair[1], Piece::Word(Meaning::Ask(_)))
    };
    if let Some(at) = pieces.windows(2).position(resumes) {
        pieces.insert(at + 1, Piece::Word(Meaning::During));
    }
}

/// "What is the metformin for?", "what was she admitted for in March?"
fn what_for(pieces: &mut Vec<Piece>) {
    let is_circumstance = |piece: &Piece| matches!(piece, Piece::Window(_) | Piece::Word(Meaning::During));
    let closing = pieces.iter().rposition(|piece| !is_circumstance(piece));
    let asks_what = pieces.iter().any(|piece| piece.is(&Meaning::Ask(Ask::What)));
    let ends_so =
        closing.is_some_and(|at| pieces[at].is(&Meaning::For) && !matches!(pieces.get(at + 1), Some(Piece::Window(_))));
    // "What did she come in for at the last admission?"
    let dangles = |run: &[Piece]| {
        matches!(
            run,
            [
                Piece::Word(Meaning::Act(Act::Admitted)),
                Piece::Word(Meaning::For),
                Piece::Word(Meaning::During | Meaning::On)
            ]
        )
    };
    let asked = pieces.windows(2).enumerate().find_map(|(at, pair)| match pair {
        [Piece::Word(Meaning::Ask(Ask::What)), Piece::Word(Meaning::Topic(topic))] => Some((at + 1, *topic)),
        _ => None,
    });
    let is_of_drug = pieces
        .iter()
        .any(|piece| matches!(piece, Piece::Name(name) if name.fit(Topic::Drug).is_some_and(|fit| fit != Fit::Loose)));
    match asked {
        // "For what condition was it ordered?"
        Some((at, Topic::Problem)) if is_of_drug && (ends_so || pieces[0].is(&Meaning::For)) => {
            pieces[at] = Piece::Word(Meaning::Field(Field::Reason));
        }
        // "Which drug did she get a prescription for?"
        Some((_, Topic::Drug)) => {}
        _ if asks_what && (ends_so || pieces.windows(3).any(dangles)) => {
            pieces.push(Piece::Word(Meaning::Field(Field::Reason)));
        }
        _ => {}
    }
}

fn referred_to(pieces: &mut Vec<Piece>) {
    if let Some(at) = pieces.iter().position(|piece| piece.is(&Meaning::ReferredTo)) {
        pieces[at] = Piece::Word(Meaning::Act(Act::Referred));
        if at + 1 == pieces.len() {
            pieces.push(Piece::Word(Meaning::Field(Field::Performer)));
        }
    }
}

/// "Which labs" asks for their names, and "which ICU" for its place.
fn which_one(pieces: &mut Vec<Piece>) {
    let which = pieces.windows(2).enumerate().find_map(|(at, pair)| match pair {
        [Piece::Word(Meaning::Ask(Ask::What)), Piece::Word(Meaning::Topic(topic))] => {
            match (topic, pieces.get(at + 2)) {
                (Topic::Lab | Topic::Output | Topic::Intake, Some(Piece::Word(Meaning::Aux(_)))) => Some(Field::Name),
                (
                    Topic::IcuStay,
                    Some(Piece::Word(Meaning::Aux(_) | Meaning::Act(_) | Meaning::Occasion(_))) | None,
                ) => Some(Field::Place),
                _ => None,
            }
        }
        _ => None,
    });
    if let Some(field) = which {
        pieces.insert(0, Piece::Word(Meaning::Field(field)));
    }
}

/// "Has she been on it before?"
fn ever_before(pieces: &mut [Piece]) {
    let compares =
        pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Than | Meaning::Versus | Meaning::Contrast(_))));
    if let (false, [Piece::Word(Meaning::Aux(_)), .., last @ Piece::Word(Meaning::Before)]) = (compares, pieces) {
        *last = Piece::Word(Meaning::Ever);
    }
}

fn position(pieces: &[Piece], meaning: &Meaning) -> Option<usize> {
    pieces.iter().position(|piece| piece.is(meaning))
}

/// "What was the sodium when it was first measured?" asks for no time.
fn inner_when(pieces: &mut [Piece]) {
    let Some(at) = position(pieces, &Meaning::Ask(Ask::When)) else { return };
    let is_named = |piece: &Piece| matches!(piece, Piece::Name(_));
    // "The pulse when she was last weighed" speaks of two things, and "when was she" would have the verb first.
    if pieces[..at].iter().any(is_named)
        && pieces[at..].iter().any(is_named)
        && pieces.get(at + 1).is_some_and(|next| next.is(&Meaning::Filler))
    {
        pieces[at] = Piece::Word(Meaning::Qualifier);
        return;
    }
    let asks_otherwise =
        pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Ask(Ask::What | Ask::HowMuch))));
    let speaks_of_time =
        pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Field(Field::Time) | Meaning::And)));
    let is_inverted = matches!(pieces.get(at + 1), Some(Piece::Word(Meaning::Aux(_))));
    let is_one_thing = pieces.iter().filter(|piece| matches!(piece, Piece::Name(_))).count() == 1;
    let tells_of_it = pieces[at..].iter().any(|piece| {
        matches!(piece, Piece::Word(Meaning::Act(Act::Measured | Act::Taking | Act::Ordered | Act::Given)))
    });
    // "What was prescribed when heparin was first given?" tells of two events.
    let events = pieces.iter().filter(|piece| match piece {
        Piece::Word(Meaning::Topic(topic)) => !topic.is_visit(),
        piece => matches!(piece, Piece::Word(Meaning::Act(_))),
    });
    let is_one_event = events.count() == 1;
    let has_object = pieces[..at].iter().any(Piece::is_subject)
        || pieces.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Field(Field::Value | Field::Dose))));
    let says_which = pieces[at..].iter().any(|piece| matches!(piece, Piece::Word(Meaning::End(_) | Meaning::Nth(_))));
    // "When first recorded".
    let is_clipped = matches!(pieces[at + 1..], [Piece::Word(Meaning::End(_)), Piece::Word(Meaning::Filler), ..]);
    if asks_otherwise
        && !speaks_of_time
        && !is_inverted
        && is_one_thing
        && has_object
        && (is_clipped || is_one_event && tells_of_it && says_which)
    {
        pieces[at] = Piece::Word(Meaning::During);
    }
}

/// "The time from admission to surgery" is the time between them, and "how does it differ from ..." a comparison.
fn from_one_to_another(pieces: &mut [Piece]) {
    if let Some(from) = position(pieces, &Meaning::From) {
        let to = position(&pieces[from..], &Meaning::To).map(|to| from + to);
        // "From admission to the hospital" is one event.
        let is_other_event = |piece: &Piece| {
            piece.is_subject() && !piece.is(&Meaning::Topic(Topic::Admission))
                || matches!(piece, Piece::Word(Meaning::Act(Act::Discharged) | Meaning::End(_) | Meaning::Nth(_)))
        };
        let is_interval =
            |to: &usize| pieces[..from].iter().any(Piece::is_of_length) && pieces[*to..].iter().any(is_other_event);
        if let Some(to) = to.filter(is_interval) {
            (pieces[from], pieces[to]) = (Piece::Word(Meaning::Between), Piece::Word(Meaning::And));
        } else if to.is_none() && pieces[..from].last().is_some_and(|last| last.is(&Meaning::Change)) {
            pieces[from] = Piece::Word(Meaning::Versus);
        }
    }
    let is_time_between = |pair: &[Piece]| pair[0].is(&Meaning::Field(Field::Time)) && pair[1].is(&Meaning::Between);
    if let Some(at) = pieces.windows(2).position(is_time_between) {
        pieces[at] = Piece::Word(Meaning::Ask(Ask::HowLong));
    }
}

/// Makes one piece of "other than" and its names, so that none of them is taken for the subject.
fn exceptions(pieces: &mut Vec<Piece>) {
    let Some(at) = position(pieces, &Meaning::Except) else { return };
    let (mut names, mut end) = (Vec::new(), at + 1);
    loop {
        match &pieces[end..] {
            [Piece::Name(name), ..] => names.push(name.clone()),
            [Piece::Word(Meaning::And | Meaning::Or), Piece::Name(_), ..] if !names.is_empty() => {}
            _ => break,
        }
        end += 1;
    }
    if !names.is_empty() {
        pieces.splice(at..end, [Piece::Except(names)]);
    }
}

/// "Has it stayed below 2?"
fn stayed_so(pieces: &mut [Piece]) {
    for at in 1..pieces.len() {
        if let [
            Piece::Word(Meaning::Act(Act::Stayed) | Meaning::Stay),
            Piece::Word(Meaning::Comparator(_) | Meaning::Flag(_)),
        ] = pieces[at - 1..=at]
            && matches!(
                pieces[..at - 1].last(),
                Some(Piece::Name(_) | Piece::Word(Meaning::Topic(Topic::Lab | Topic::Vital)))
            )
        {
            pieces[at - 1] = Piece::Word(Meaning::All);
        }
    }
}

/// An "in" that leads nowhere belongs to its verb: "how much did she take in during the stay?"
fn took_in(pieces: &mut Vec<Piece>) {
    let is_verb = |pair: &[Piece]| pair[0].is(&Meaning::Act(Act::Taking)) && pair[1].is(&Meaning::During);
    let Some(at) = pieces.windows(2).position(is_verb) else { return };
    let dangles =
        matches!(pieces.get(at + 2), None | Some(Piece::Word(Meaning::During | Meaning::On | Meaning::Reduce(_))));
    let is_of_drugs = |piece: &Piece| match piece {
        Piece::Name(name) => name.fit(Topic::Intake) != Some(Fit::Exact),
        piece => piece.is(&Meaning::Topic(Topic::Drug)),
    };
    if dangles && !pieces.iter().any(is_of_drugs) {
        pieces.splice(at..at + 2, [Piece::Word(Meaning::Topic(Topic::Intake))]);
    }
}
