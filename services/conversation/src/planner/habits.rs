//! Smoking, drinking and the social history, which a chart may hold as a status, as problems, or as both.

use anamnesis_memory::query::{Criterion, End, Executor, Field, Plan, Query, Reduce, Selection, Topic, words};

use super::clause::is_yes_no;
use super::lexicon::{Habit, LEXICON, Meaning, Tense};
use super::pieces::{Piece, Pieces, at_most_one, take};

pub(crate) const SMOKING_STATUS: &str = "smoking status";

/// Each habit, the words of the labels that tell of it, and those that put it in the past.
fn table() -> impl Iterator<Item = (&'static str, [Vec<String>; 2])> {
    let list = |words: &str| words.split(", ").map(String::from).collect();
    words::rows(include_str!("../../data/habits.tsv")).map(move |row| (row[0], [list(row[1]), list(row[2])]))
}

fn labels(habit: Habit) -> [Vec<String>; 2] {
    let name = if habit == Habit::Drinking { "drinking" } else { "smoking" };
    table().find(|(own, _)| *own == name).expect("each habit has a row").1
}

/// The problems that tell of smoking, now or in the past.
pub(crate) fn smoking() -> Selection {
    let [names, _] = labels(Habit::Smoking);
    Selection { names, ..Selection::of(Topic::Social) }
}

/// The one word for a selection that the table made.
pub(crate) fn in_a_word(select: &Selection) -> Option<&'static str> {
    (select.topic == Topic::Social).then_some(())?;
    let is_it = |[names, past]: &[Vec<String>; 2]| {
        select.names == *names && (select.without.is_empty() || select.without == *past)
    };
    table().find(|(_, labels)| is_it(labels)).map(|(habit, _)| habit)
}

pub(super) fn compose(mut pieces: Pieces, executor: Executor) -> Option<Plan> {
    let is_yes_no = is_yes_no(&pieces);
    let status = Selection::named(Topic::Result, SMOKING_STATUS);
    let last_status = Query::new(status.clone().picking(End::Last), Field::Value, Reduce::List);
    if pieces.take(&Meaning::Topic(Topic::Social)) {
        let findings = Query::new(Selection::of(Topic::Social).current(), Field::Name, Reduce::List);
        return pieces.spent().filter(|()| !is_yes_no).map(|()| Plan::Each(vec![last_status, findings]));
    }
    let habit = at_most_one(pieces.take_each(habit_in))??;
    let tense = take!(pieces, Piece::Word(Meaning::Aux(tense)) => *tense).first().copied();
    let is_of_now = !pieces.take(&Meaning::Ever) & (pieces.take(&Meaning::Current) || tense == Some(Tense::Present));
    pieces.spent()?;
    let has_status = habit != Habit::Drinking && executor.holds(Topic::Result, SMOKING_STATUS);
    let [named, past] = labels(habit);
    let problems = Selection { names: named, ..Selection::of(Topic::Social) };
    let any = |select| Query::new(select, Field::Name, Reduce::Exists);
    let query = match (is_yes_no, has_status, habit) {
        // "What does she drink?" asks for more than whether she does.
        (false, ..) if tense.is_some() && habit == Habit::Drinking => return None,
        (false, true, _) => last_status,
        (false, false, _) => Query::new(problems, Field::Name, Reduce::List),
        (true, true, Habit::PastSmoking) => Query { test: Some(Criterion::FormerSmoker), ..any(last_status.select) },
        (true, false, Habit::PastSmoking) => return None,
        (true, true, _) if is_of_now => Query { test: Some(Criterion::Smoker), ..any(last_status.select) },
        (true, true, _) => any(Selection { value: Some(Criterion::EverSmoker), ..status }),
        (true, false, _) if is_of_now => any(Selection { without: past, ..problems }.current()),
        (true, false, _) => any(problems),
    };
    Some(query.into())
}

fn habit_in(piece: &Piece) -> Option<Habit> {
    let Piece::Name(name) = piece else { return None };
    let meanings = LEXICON.meanings(&words::key(&name.text));
    meanings.iter().find_map(|meaning| if let Meaning::Habit(habit) = meaning { Some(*habit) } else { None })
}
