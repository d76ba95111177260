//! A question that leans on the one before: "and the one before that?", "what about potassium?", "when was that?".

use anamnesis_memory::Chart;
use anamnesis_memory::query::{
    Clock, Context, End, Executor, Field, Pick, Plan, Query, Reduce, Selection, State, Topic, words,
};
use anamnesis_ontology::Ontology;

use super::lexicon::{Act, Ask, LEXICON, Meaning};
use super::pieces::{Piece, Pieces, at_most_one, take};
use super::{question, segment, visits};

/// The earlier plan with what the question changes in it. `None` if the question stands on its own or is not
/// understood, so try this first and [`super::plan`] second.
pub fn follow_up(
    question: &str,
    previous: &Plan,
    chart: &Chart,
    ontology: &Ontology,
    context: &Context,
) -> Option<Plan> {
    let executor = Executor::new(chart, ontology, context);
    let earlier = match previous {
        Plan::Query(query) => std::slice::from_ref(&**query),
        Plan::Each(queries) => queries,
        _ => return None,
    };
    let amended = |pieces: Pieces| {
        let mut queries =
            earlier.iter().map(|query| amend(pieces.clone(), query.clone(), executor)).collect::<Option<Vec<_>>>()?;
        queries.dedup();
        Some(question::plan_of(queries, executor)).filter(|plan| plan != previous && plan.validate().is_ok())
    };
    segment::readings(question, executor).ok()?.into_iter().find_map(amended)
}

/// Whether any word of a message could be about a chart. One that is no everyday word may be an unknown test or drug.
pub(crate) fn may_be_clinical(message: &str, ontology: &Ontology) -> bool {
    let is_of_charts = |meaning: &Meaning| {
        use Meaning::*;
        meaning.is_name()
            || matches!(
                meaning,
                Topic(_) | Field(_) | Test | Flag(_) | Reduce(_) | Score(_) | Demographic(_) | Relative
            )
            || matches!(meaning, End(_) | Previous | Next | Before | After | Since | Except | Act(_))
    };
    let is_telling = |word: &words::Word| {
        let word = word.text.as_str();
        LEXICON.meanings(word).iter().any(is_of_charts)
            || word.len() > 2 && !anamnesis_deid::is_english_word(word)
            || word.len() > 1 && ontology.measures.lookup(word).is_some()
    };
    words::split(message).iter().any(is_telling)
        || !ontology.drugs.mentions(message).is_empty()
        || !ontology.terms.mentions(message).is_empty()
}

fn amend(mut pieces: Pieces, mut query: Query, executor: Executor) -> Option<Query> {
    let continues = pieces.take(&Meaning::About) | (pieces.0.first()?.is(&Meaning::And) && pieces.take(&Meaning::And));
    let select = &mut query.select;
    if let Some(name) = at_most_one(take!(pieces, Piece::Name(name) => name.clone()))? {
        let family = match select.topic {
            topic if topic.is_drug() || topic == Topic::Allergy => Topic::Drug,
            Topic::Lab | Topic::Vital => Topic::Result,
            Topic::FamilyHistory => Topic::Problem,
            topic => topic,
        };
        (continues && (name.fit(family).is_some() || name.fit(select.topic).is_some())).then_some(())?;
        // A bound belongs to the test that it was given for.
        (select.value.is_none() && query.test.is_none()).then_some(())?;
        select.without.clear();
        (select.names, query.unit) = (vec![name.text], query.unit.filter(|_| query.field != Field::Value));
        select.topic = if family == Topic::Result { family } else { select.topic };
        select.pick.iter_mut().for_each(|pick| pick.each = false);
    }
    let is_scope = pieces.has(&Meaning::During) || pieces.has(&Meaning::On);
    if let Some(visit) = visits::take(&mut pieces, None)? {
        (is_scope && !select.topic.is_visit() && (continues || pieces.0.len() == 1)).then_some(())?;
        (select.during, select.window, select.state) = (Some(Box::new(visit)), Default::default(), None);
    }
    if let Some(window) = at_most_one(take!(pieces, Piece::Window(window) => *window))? {
        (select.window, select.during, select.state) = (window, None, None);
    }
    step(&mut pieces, select)?;
    let is_of_time = pieces.0.iter().any(|piece| matches!(piece, Piece::Word(Meaning::TimeUnit(_))));
    if let Some(unit) =
        at_most_one(take!(pieces, Piece::Unit(unit) | Piece::Word(Meaning::TimeUnit(unit)) => unit.clone()))?
    {
        query.unit = Some(unit);
    }
    ask_anew(&mut pieces, &mut query, executor)?;
    let is_length = matches!(query.field, Field::Duration | Field::Elapsed);
    (is_length || !is_of_time).then_some(())?;
    pieces.spent().map(|()| query)
}

/// "The one before", "the one after", "the first".
fn step(pieces: &mut Pieces, select: &mut Selection) -> Option<()> {
    let back = pieces.take(&Meaning::Before) | pieces.take(&Meaning::Previous);
    let forward = pieces.take(&Meaning::After) | pieces.take(&Meaning::Next);
    if back || forward {
        let [pick] = select.pick.as_mut_slice() else { return None };
        (pick.from.is_by_time() && back != forward).then_some(())?;
        pick.skip = if back == (pick.from == End::Last) {
            pick.skip.checked_add(pick.take)?
        } else {
            pick.skip.checked_sub(pick.take)?
        };
    }
    if let Some(pick) = at_most_one(take!(pieces, Piece::Pick(pick) => *pick))? {
        let each = select.pick.iter().any(|pick| pick.each);
        select.pick = vec![Pick { each, ..pick }];
    }
    Some(())
}

/// Another field, or another reduction, of the same records.
fn ask_anew(pieces: &mut Pieces, query: &mut Query, executor: Executor) -> Option<()> {
    let is_stop = pieces.take(&Meaning::Act(Act::Stopped));
    let is_start = pieces.take(&Meaning::Act(Act::Started)) | pieces.take(&Meaning::Act(Act::Diagnosed));
    let is_order = pieces.take(&Meaning::Act(Act::Ordered)) && query.select.topic.is_drug();
    take!(pieces, Piece::Word(Meaning::Act(Act::Measured | Act::Performed | Act::Taking)) => ());
    let select = &mut query.select;
    let field = at_most_one(pieces.take_each(|piece| match piece {
        Piece::Word(Meaning::Ask(Ask::When)) => Some(Field::Time),
        Piece::Word(Meaning::Ask(Ask::Why)) => Some(if is_stop { Field::StopReason } else { Field::Reason }),
        Piece::Word(Meaning::Ask(Ask::Who)) => Some(if is_order { Field::Requester } else { Field::Performer }),
        Piece::Word(Meaning::Ask(Ask::Where)) => Some(Field::Place),
        Piece::Word(Meaning::Ask(Ask::HowLong)) if select.topic.is_visit() => Some(Field::Duration),
        Piece::Word(Meaning::Ask(Ask::HowOften)) if select.topic.is_drug() => Some(Field::Frequency),
        Piece::Word(Meaning::Ask(Ask::HowMuch)) => {
            Some(if select.topic.is_drug() { Field::Dose } else { Field::Value })
        }
        Piece::Word(Meaning::Field(Field::Dose | Field::Route | Field::Frequency)) if !select.topic.is_drug() => None,
        Piece::Word(Meaning::Field(Field::Value)) if !select.topic.is_measured() => None,
        Piece::Word(Meaning::Field(field)) if *field != Field::Name => Some(*field),
        _ => None,
    }))?;
    let reduce = at_most_one(take!(pieces, Piece::Word(Meaning::Reduce(reduce)) => *reduce))?;
    let test = at_most_one(take!(pieces, Piece::Word(Meaning::Flag(flag)) => flag.clone()))?;
    (!(is_stop || is_start) || matches!(field, Some(Field::Time | Field::Reason | Field::StopReason))).then_some(())?;
    if let Some(field) = field {
        (query.field, query.reduce, query.per, query.overall) = (field, Reduce::List, None, None);
        query.every = false;
        (query.test, query.unit) = (None, query.unit.take().filter(|_| field.is_numeric()));
        if is_stop {
            select.state = (field == Field::Time).then_some(State::Ended);
            select.clock = Clock::End;
        } else if is_start && field == Field::Time {
            select.clock = Clock::Start;
            (select.state, select.pick) = (None, vec![Pick { each: select.names.is_empty(), ..End::First.into() }]);
        }
    }
    if let Some(reduce) = reduce {
        // "And the highest?" after a mean of daily totals may be of the totals or of the single values.
        query.overall.is_none().then_some(())?;
        (query.reduce, query.field) = (reduce, select.topic.is_measured().then_some(Field::Value)?);
        select.pick.iter().all(|pick| !pick.each).then_some(())?;
        select.pick.retain(|pick| pick.take > 1);
    }
    if test.is_some() {
        (select.topic.is_measured() && executor.select(select).rows.len() == 1).then_some(())?;
        (query.test, query.reduce, query.field, query.unit) = (test, Reduce::Exists, Field::Name, None);
    }
    Some(())
}
