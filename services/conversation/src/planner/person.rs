//! Questions about who the patient is, and about the scores that are computed for them.

use anamnesis_memory::query::{
    Criterion, Demographic, End, Executor, Field, Plan, Score, Selection, Threshold, Topic, Window, words,
};

use super::bounds::bound_at;
use super::clause::is_yes_no;
use super::lexicon::{Ask, Meaning, Tense};
use super::pieces::{Piece, Pieces, at_most_one, take};
use super::visits;

pub(super) fn demographics(mut pieces: Pieces, executor: Executor) -> Option<Plan> {
    let (is_yes_no, asks_when) = (is_yes_no(&pieces), pieces.take(&Meaning::Ask(Ask::When)));
    let mut asked = take!(pieces, Piece::Word(Meaning::Demographic(asked)) => *asked);
    if asked.is_empty() && pieces.take(&Meaning::Field(Field::Name)) {
        asked.push(Demographic::Name);
    }
    if asks_when && asked == [Demographic::Deceased] {
        asked = vec![Demographic::Death];
    }
    // The record keeps one marital status, which is that of the latest visit.
    if let Some(visit) = visits::take(&mut pieces, None)? {
        let latest = Selection::of(visit.topic).picking(End::Last);
        let positions = |visit| executor.select(visit).rows.iter().map(|row| row.position()).collect::<Vec<_>>();
        let is_lifelong = |asked: &Demographic| {
            matches!(asked, Demographic::Sex | Demographic::Birth | Demographic::Race | Demographic::Ethnicity)
        };
        (asked.iter().all(is_lifelong)
            || asked == [Demographic::MaritalStatus] && positions(&visit) == positions(&latest))
        .then_some(())?;
    }
    // "What does he do for a living?"
    (asked != [Demographic::Alive] || !pieces.has(&Meaning::Ask(Ask::What))).then_some(())?;
    if matches!(asked[..], [Demographic::Sex | Demographic::MaritalStatus | Demographic::Race | Demographic::Ethnicity])
    {
        pieces.take(&Meaning::Ask(Ask::How));
    }
    if asked == [Demographic::Age] {
        pieces.take(&Meaning::TimeUnit("years".into()));
        let today = Window::covering(executor.context.now.day());
        take!(pieces, Piece::Window(window) if *window == today => ());
    }
    pieces.take(&Meaning::And);
    pieces.take(&Meaning::Current);
    let is_truth = |asked: &Demographic| matches!(asked, Demographic::Alive | Demographic::Deceased);
    let is_time = |asked: &Demographic| matches!(asked, Demographic::Birth | Demographic::Death);
    let fits = asked.iter().all(|asked| (!is_yes_no || is_truth(asked)) && (!asks_when || is_time(asked)));
    pieces.spent().filter(|()| fits && !asked.is_empty()).map(|()| Plan::Demographic(asked))
}

/// "eGFR?" is computed where none is recorded. "The last eGFR" asks for a record, and is a query.
pub(super) fn score(mut pieces: Pieces, executor: Executor) -> Option<Plan> {
    let is_told = pieces.take(&Meaning::Calculate);
    let mut scores = take!(pieces, Piece::Word(Meaning::Score(score)) => *score);
    if !scores.is_empty() {
        take!(pieces, Piece::Pick(pick) if *pick == End::Last.into() => ());
    }
    scores.extend(pieces.take_each(|piece| {
        let Piece::Name(name) = piece else { return None };
        Score::of_measure(&name.text, executor.ontology)
            .filter(|_| is_told || !executor.holds(Topic::Result, &name.text))
    }));
    pieces.take(&Meaning::Current);
    pieces.take(&Meaning::Field(Field::Value));
    let bound = pieces.take_run(bound_at);
    pieces.spent()?;
    let score = at_most_one(scores)??;
    let Some(bound) = bound else { return (!is_yes_no(&pieces)).then_some(Plan::Score(score)) };
    let Criterion::Bound { is, number, diastolic: None, unit } = bound else { return None };
    let is_own_unit = unit.is_none_or(|unit| words::key(score.unit()).starts_with(&words::key(&unit)));
    // It is computed from the latest inputs, and so says nothing of the past.
    let is_of_now =
        take!(pieces, Piece::Word(Meaning::Aux(tense)) => *tense).first().is_none_or(|tense| *tense == Tense::Present);
    (is_own_unit && is_of_now && !pieces.has(&Meaning::Ask(Ask::What))).then_some(Plan::Threshold(Threshold {
        score,
        is,
        number,
    }))
}
