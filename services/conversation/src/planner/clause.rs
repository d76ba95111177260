//! One clause: which records it selects. What it wants of them is in `wanted`.

use anamnesis_core::Comparator;
use anamnesis_memory::query::{
    Clock, Contrast, Criterion, End, Executor, Field, Fit, Naming, Pick, Query, Relation, Selection, State, Times,
    Topic, Window, words,
};

use super::lexicon::{Act, Ask, Edge, LEXICON, Meaning, Tense};
use super::pieces::{Piece, Pieces, at_most_one, take};
use super::{subject, visits};

pub(super) struct Clause<'a> {
    pub executor: Executor<'a>,
    pub pieces: Pieces,
    pub acts: Vec<Act>,
    pub asks: Vec<Ask>,
    pub fields: Vec<Field>,
    pub is_yes_no: bool,
    /// Nothing puts it in the past: "is she on", or no verb at all.
    pub is_present: bool,
    pub is_terse: bool,
    pub is_current: bool,
    pub is_ever: bool,
    pub wants_all: bool,
    pub has_and: bool,
    pub has_or: bool,
    pub gives_reason: bool,
    pub asks_history: bool,
    pub counts_doses: bool,
    pub speaks_of_amount: bool,
    pub rates_antibiotics: bool,
    pub names_a_test: bool,
    pub ends_with_for: bool,
    /// Whether the noun was "prescription", which is counted by the order and not by the drug.
    pub names_orders: bool,
}

/// Whether the question opens as one that takes a yes or a no.
pub(super) fn is_yes_no(pieces: &Pieces) -> bool {
    let asks = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Ask(_) | Meaning::Calculate));
    let opens = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Aux(_) | Meaning::Any));
    let first = pieces.0.iter().find(|piece| asks(piece) || opens(piece));
    let asks_later = pieces
        .0
        .iter()
        .any(|piece| matches!(piece, Piece::Word(Meaning::Ask(ask)) if !matches!(ask, Ask::Tell | Ask::What)));
    pieces.has(&Meaning::Whether) && !asks_later
        || first.is_some_and(opens) && !asks_later && !pieces.has(&Meaning::Ask(Ask::What))
}

impl<'a> Clause<'a> {
    pub fn new(mut pieces: Pieces, is_yes_no: bool, executor: Executor<'a>) -> Self {
        read_occasions(&mut pieces);
        let is_drug = |piece: &Piece| match piece {
            Piece::Name(name) => name.fit(Topic::Drug).is_some_and(|fit| fit != Fit::Loose),
            piece => piece.is(&Meaning::Topic(Topic::Drug)),
        };
        let mut meant = pieces
            .0
            .iter()
            .filter(|piece| !matches!(piece, Piece::Word(Meaning::Any | Meaning::Current | Meaning::Ever)));
        let is_on = meant.any(|piece| piece.is(&Meaning::On))
            && meant.next().is_none_or(|next| is_drug(next) || next.is(&Meaning::For));
        let ends_with_for = pieces.0.last().is_some_and(|last| last.is(&Meaning::For));
        let mut acts = take!(pieces, Piece::Word(Meaning::Act(act)) => *act);
        acts.extend(is_on.then_some(Act::Taking));
        let tenses = take!(pieces, Piece::Word(Meaning::Aux(tense)) => *tense);
        let asks_history = pieces.take(&Meaning::PastHistory);
        Self {
            executor,
            acts,
            asks: take!(pieces, Piece::Word(Meaning::Ask(ask)) => *ask),
            fields: Vec::new(),
            is_yes_no,
            is_present: !tenses.contains(&Tense::Past) && tenses.first() != Some(&Tense::Have),
            is_terse: tenses.is_empty(),
            is_current: false,
            is_ever: pieces.take(&Meaning::Ever) || asks_history,
            wants_all: pieces.has(&Meaning::All),
            has_and: false,
            has_or: false,
            gives_reason: pieces.has(&Meaning::For) || pieces.has(&Meaning::Act(Act::Treated)),
            asks_history,
            counts_doses: pieces.take(&Meaning::Doses),
            speaks_of_amount: pieces.take(&Meaning::Amount),
            rates_antibiotics: false,
            names_a_test: false,
            ends_with_for,
            names_orders: pieces.has(&Meaning::Topic(Topic::Prescription)) && !pieces.has(&Meaning::Topic(Topic::Drug)),
            pieces,
        }
    }

    pub fn did(&self, act: Act) -> bool {
        self.acts.contains(&act)
    }

    /// One query, or one for each of the names that "and" joins.
    pub fn queries(mut self, relation: Option<Relation>) -> Option<Vec<Query>> {
        let select = self.selection(relation)?;
        let query = self.wanted(select)?;
        self.pieces.spent()?;
        let names = &query.select.names;
        if names.len() <= 1 || self.has_or && !query.select.topic.is_measured() {
            let is_idle = names.len() <= 1 && (self.has_or || self.has_and);
            return (!is_idle && !(self.has_or && self.has_and)).then(|| vec![query]);
        }
        let each = |name: &String| Query {
            select: Selection { names: vec![name.clone()], ..query.select.clone() },
            ..query.clone()
        };
        (!self.has_or).then(|| names.iter().map(each).collect())
    }

    /// The clause as the event that another is tied to.
    pub fn anchor(mut self) -> Option<Selection> {
        self.is_present = false;
        let mut select = self.selection(None)?;
        self.pieces.spent().filter(|()| {
            self.fields.iter().all(|field| matches!(field, Field::Time | Field::Value | Field::Dose)) && !self.has_and
        })?;
        if select.pick.is_empty() && (select.topic.is_visit() || self.did(Act::Stopped) || self.did(Act::Started)) {
            select.pick.push(if self.did(Act::Started) { End::First } else { End::Last }.into());
        }
        Some(select)
    }

    pub fn selection(&mut self, relation: Option<Relation>) -> Option<Selection> {
        let mut select = Selection { relation: relation.map(Box::new), ..Selection::default() };
        select.window = intersection(take!(self.pieces, Piece::Window(window) => *window))?;
        select.times = self.pieces.take_run(times_at);
        select.value = self.take_criterion()?;
        self.take_channel(&mut select);
        self.has_and = self.pieces.take(&Meaning::And);
        self.has_or = self.pieces.take(&Meaning::Or);
        self.fields = take!(self.pieces, Piece::Word(Meaning::Field(field)) => *field);

        let is_stay_length = self.pieces.take(&Meaning::LengthOfStay);
        self.fields.extend(is_stay_length.then_some(Field::Duration));
        let edge = at_most_one(take!(self.pieces, Piece::Word(Meaning::At(edge)) => *edge))?;
        let of_admissions =
            self.fields.iter().any(|field| matches!(field, Field::Priority | Field::AdmitSource | Field::Disposition));
        let is_admission = is_stay_length
            || of_admissions
            || edge.is_some()
            || select.admitted_from.is_some()
            || self.did(Act::Admitted)
            || self.did(Act::Discharged);
        let mut visit = visits::take(&mut self.pieces, is_admission.then_some(Topic::Admission))?;
        self.take_unit(&mut visit)?;
        self.is_current = self.pieces.take(&Meaning::Current);
        select.pick = take!(self.pieces, Piece::Pick(pick) => *pick);

        if visit.is_some()
            && self.gives_reason
            && !self.pieces.0.iter().any(|piece| matches!(piece, Piece::Word(Meaning::Topic(_) | Meaning::Test)))
            && !self.did(Act::Diagnosed)
            && !self.did(Act::Treated)
        {
            select.reason = at_most_one(
                take!(self.pieces, Piece::Name(name) if name.topics().next() == Some(Topic::Problem) => name.text.clone()),
            )?;
        }
        if self.take_subject(&mut select)? {
            let is_event =
                self.did(Act::Discharged) || select.admitted_from.is_some() || of_admissions || is_stay_length;
            select.during = visit.map(Box::new);
            if let (Some(edge), Some(visit)) = (edge, &mut select.during) {
                (select.topic.is_measured() && select.pick.is_empty()).then_some(())?;
                select.pick.push(if edge == Edge::Start { End::First } else { End::Last }.into());
                visit.pick.extend(visit.pick.is_empty().then_some(Pick::from(End::Last)));
            }
            (!is_event).then_some(())?;
        } else {
            let visit = visit.or_else(|| self.did(Act::Seen).then(|| Selection::of(Topic::Visit)))?;
            let pick = if select.pick.is_empty() || select.pick == visit.pick {
                visit.pick.clone()
            } else {
                visit.pick.is_empty().then(|| select.pick.clone())?
            };
            select = Selection {
                topic: visit.topic,
                names: visit.names,
                state: visit.state,
                during: visit.during,
                pick,
                ..select
            };
            if self.did(Act::Discharged) || edge == Some(Edge::End) {
                select.clock = Clock::End;
            }
        }
        self.take_recency(&mut select)?;
        self.read_sign(&mut select);
        self.settle_state(&mut select)?;
        self.settle_stage(&mut select);
        // "The last time that it was highest" ranks by value first.
        select.pick.sort_by_key(|pick| pick.from.is_by_time());
        let is_sound = select.pick.len() <= 1
            || select.pick.len() == 2 && !select.pick[0].from.is_by_time() && select.pick[1].from.is_by_time();
        let has_values = select.value.is_none() || select.topic.is_measured() || select.topic.is_drug();
        (is_sound && has_values).then_some(select)
    }

    fn take_criterion(&mut self) -> Option<Option<Criterion>> {
        let mut found = take!(self.pieces, Piece::Word(Meaning::Flag(flag)) => flag.clone());
        while let Some(bound) = self.pieces.take_run(bound_at) {
            found.push(bound);
        }
        self.rates_antibiotics = found.iter().any(|flag| matches!(flag, Criterion::Susceptible | Criterion::Resistant));
        if found == [Criterion::High] && self.asks == [Ask::How] {
            return None;
        }
        at_most_one(found)
    }

    /// "Via the IV route", "through the emergency room".
    fn take_channel(&mut self, select: &mut Selection) {
        let is_admitted =
            self.did(Act::Admitted) || self.did(Act::Seen) || self.pieces.has(&Meaning::Topic(Topic::Admission));
        let leads = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Via | Meaning::Through | Meaning::From));
        let is_route_word = |piece: &Piece| piece.is(&Meaning::Field(Field::Route));
        select.route = self.pieces.take_run(|run| match run {
            [lead, Piece::Name(name), rest @ ..] if leads(lead) && name.may_be(Naming::Route) => {
                Some((name.text.clone(), 2 + rest.iter().take(1).filter(|next| is_route_word(next)).count()))
            }
            [lead, word, Piece::Name(name), ..] if leads(lead) && is_route_word(word) && name.may_be(Naming::Route) => {
                Some((name.text.clone(), 3))
            }
            [Piece::Name(name), word, ..] if is_route_word(word) && name.may_be(Naming::Route) => {
                Some((name.text.clone(), 2))
            }
            _ => None,
        });
        select.admitted_from = self.pieces.take_run(|run| match run {
            [lead, Piece::Name(name), ..] if is_admitted && leads(lead) && name.may_be(Naming::AdmitSource) => {
                Some((name.text.clone(), 2))
            }
            [Piece::Name(name), ..]
                if is_admitted && name.may_be(Naming::AdmitSource) && name.text.contains(' ') && run.len() == 1 =>
            {
                Some((name.text.clone(), 1))
            }
            [lead, Piece::Word(Meaning::Topic(Topic::EmergencyVisit)), ..] if is_admitted && leads(lead) => {
                Some(("emergency".into(), 2))
            }
            _ => None,
        });
        if select.route.is_some() {
            // "Administered via" names the route, and not the giving.
            self.acts.retain(|act| *act != Act::Given || !self.pieces.has(&Meaning::Topic(Topic::Prescription)));
        }
    }

    /// A ward by name: "in the MICU", "care unit neurology".
    fn take_unit(&mut self, visit: &mut Option<Selection>) -> Option<()> {
        let is_told = visit.as_ref().is_some_and(|visit| visit.topic == Topic::Unit) || self.did(Act::Stayed);
        let names = take!(self.pieces, Piece::Name(name) if name.fit(Topic::Unit).is_some() && (is_told || name.topics().all(|topic| topic == Topic::Unit)) => name.text.clone());
        if names.is_empty() {
            return Some(());
        }
        *visit = Some(match visit.take() {
            Some(unit) if unit.topic == Topic::Unit => Selection { names, ..unit },
            outer => {
                let is_placed = |outer: &Selection| !outer.pick.is_empty() || outer.state.is_some();
                Selection { names, during: outer.filter(is_placed).map(Box::new), ..Selection::of(Topic::Unit) }
            }
        });
        visit.as_ref().filter(|unit| unit.names.len() == 1).map(|_| ())
    }

    /// "Previous" and "recent" say different things of a test and of a history.
    fn take_recency(&mut self, select: &mut Selection) -> Option<()> {
        const RECENT: u32 = 3;
        if self.pieces.take(&Meaning::Previous) {
            if select.topic.is_measured() {
                select.pick.push(Pick { skip: 1, ..End::Last.into() });
            } else if select.topic.is_drug() && !self.is_yes_no {
                select.state = Some(State::Ended);
            } else {
                self.is_ever = true;
            }
        }
        if self.pieces.take(&Meaning::Recent) && select.window.is_open() {
            // How recent is recent enough is the asker's judgement, so a yes or no is not given.
            (!self.is_yes_no && select.pick.is_empty()).then_some(())?;
            let is_whole_kind = select.names.is_empty() && select.topic.is_measured();
            select.pick.push(Pick { take: if is_whole_kind { 1 } else { RECENT }, ..End::Last.into() });
        }
        Some(())
    }

    /// "Fever in the last day" is answered from the temperatures, unless a record of that time names it.
    fn read_sign(&self, select: &mut Selection) {
        let [name] = select.names.as_slice() else { return };
        let Some(sign) = LEXICON.sign(&words::key(name)).filter(|_| select.topic == Topic::Problem) else { return };
        select.names = vec![sign.problem.into()];
        let is_of_a_time =
            !select.window.is_open() || select.during.is_some() || select.relation.is_some() || !select.pick.is_empty();
        let named = self.executor.select(select);
        let is_named = !named.rows.is_empty() || !is_of_a_time && !named.unaffirmed.is_empty();
        if !self.did(Act::Diagnosed) && !is_named && (is_of_a_time || self.executor.holds(Topic::Result, sign.measure))
        {
            (select.topic, select.names, select.value) =
                (Topic::Result, vec![sign.measure.into()], Some(sign.criterion.clone()));
        }
    }

    fn settle_state(&mut self, select: &mut Selection) -> Option<()> {
        let topic = select.topic;
        let is_placed = !select.window.is_open()
            || select.during.is_some()
            || select.relation.is_some()
            || !select.pick.is_empty()
            || select.times.is_some();
        let lasts =
            topic.is_drug() || matches!(topic, Topic::Problem | Topic::Allergy | Topic::CarePlan | Topic::Device);
        let asks_of_past =
            self.asks.iter().any(|ask| matches!(ask, Ask::When | Ask::HowLong)) || self.fields.contains(&Field::Time);
        let is_habit = self.acts.iter().all(|act| match act {
            Act::Taking | Act::Treated | Act::Reported => true,
            Act::Ordered | Act::Received | Act::Diagnosed => !self.is_terse && !self.asks.contains(&Ask::HowMany),
            _ => false,
        });
        let is_bare_name = self.is_terse
            && self.acts.is_empty()
            && !select.names.is_empty()
            && self.fields.is_empty()
            && topic != Topic::Allergy;
        let adds_up = self.pieces.0.iter().any(|piece| {
            matches!(
                piece,
                Piece::Word(Meaning::Reduce(_) | Meaning::Times | Meaning::Distinct | Meaning::Elapsed | Meaning::Ago)
            )
        });
        let is_implied = lasts
            && self.is_present
            && is_habit
            && !is_bare_name
            && !is_placed
            && !self.is_ever
            && !asks_of_past
            && !adds_up
            && !(self.wants_all && topic == Topic::Problem);
        if self.did(Act::Stopped) {
            (lasts || topic.is_visit() || topic == Topic::Procedure).then_some(())?;
            if self.asks.contains(&Ask::Why) || self.fields.contains(&Field::Reason) {
                return Some(());
            }
            select.state = Some(State::Ended);
            if is_placed || asks_of_past {
                select.clock = Clock::End;
            }
        } else if self.is_current && topic.is_measured() {
            select.pick.extend(select.pick.is_empty().then_some(Pick::from(End::Last)));
        } else if self.is_current
            || is_implied
            || topic.is_visit() && self.is_yes_no && self.is_present && !self.is_terse && !is_placed && !self.is_ever
        {
            (lasts || topic.is_visit() || topic == Topic::Request).then_some(())?;
            select.state = Some(State::Current);
        }
        let is_going_on = topic.is_drug() && self.did(Act::Taking)
            || topic == Topic::Problem && self.acts.is_empty() && !select.names.is_empty() && self.is_yes_no;
        if is_going_on
            && !select.window.is_open()
            && !self.did(Act::Started)
            && !self.did(Act::Stopped)
            && select.pick.is_empty()
        {
            select.clock = Clock::Span;
        }
        if topic.is_visit()
            && self.is_yes_no
            && self.acts.is_empty()
            && select.window.from.is_some_and(|from| from.precision >= anamnesis_core::Precision::Day)
            && select.window.from == select.window.to
        {
            select.clock = Clock::Span;
        }
        Some(())
    }

    /// Ordered, given, dispensed or reported.
    fn settle_stage(&self, select: &mut Selection) {
        if select.topic != Topic::Drug {
            let is_requested =
                |name: &String| self.executor.holds(Topic::Request, name) && !self.executor.holds(select.topic, name);
            if self.did(Act::Ordered)
                && !select.topic.is_drug()
                && !select.names.is_empty()
                && select.names.iter().all(is_requested)
            {
                select.topic = Topic::Request;
            }
            return;
        }
        let is_dosed = self.did(Act::Given)
            || self.counts_doses
            || self.did(Act::Received) && !self.is_yes_no && select.state.is_none();
        if self.did(Act::Ordered) {
            select.topic = Topic::Prescription;
        } else if self.did(Act::Dispensed) {
            select.topic = Topic::Dispense;
        } else if self.did(Act::Reported) && self.executor.has_any(Topic::ReportedDrug) {
            select.topic = Topic::ReportedDrug;
        } else if is_dosed
            && (self.counts_doses && self.asks.contains(&Ask::HowMany) || subject::charts_doses(self.executor, select))
        {
            select.topic = Topic::Administration;
        }
    }
}

/// "What was the last time" asks when. Elsewhere "the last time" only says which.
fn read_occasions(pieces: &mut Pieces) {
    let is_asking = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Ask(ask)) if *ask != Ask::Tell);
    let mut at = 0;
    while let Some(piece) = pieces.0.get(at) {
        if let Piece::Word(Meaning::Occasion(from)) = *piece {
            let (before, after) = (&pieces.0[..at], &pieces.0[at + 1..]);
            let is_adverb = before.last().is_some_and(|last| last.is(&Meaning::For));
            let opens = before.iter().all(|piece| piece.is_glue() || matches!(piece, Piece::Window(_)))
                || before
                    .iter()
                    .rev()
                    .find(|piece| !matches!(piece, Piece::Word(Meaning::Aux(_))))
                    .is_some_and(is_asking);
            let asks_when = !is_adverb
                && opens
                && !after.iter().any(is_asking)
                && !before.iter().any(|piece| is_asking(piece) && !piece.is_glue());
            // The mark between keeps it from being read as "the last visit".
            let mark = if asks_when { Meaning::Field(Field::Time) } else { Meaning::During };
            pieces.0.splice(at..=at, [Piece::Pick(from.into()), Piece::Word(mark)]);
        }
        at += 1;
    }
}

/// "Since 2020 and before March".
fn intersection(windows: Vec<Window>) -> Option<Window> {
    match windows.as_slice() {
        [] => Some(Window::default()),
        [only] => Some(*only),
        [start, end] if start.from.is_some() && end.from.is_none() => Some(Window { from: start.from, to: end.to }),
        _ => None,
    }
}

/// The comparison at the start of the run, and how many pieces it takes.
fn comparator_at(run: &[Piece]) -> Option<(Comparator, usize)> {
    match run {
        [Piece::Word(Meaning::Comparator(is)), ..] => Some((*is, 1)),
        [Piece::Word(Meaning::Contrast(Contrast::Greater)), Piece::Word(Meaning::Than), ..] => {
            Some((Comparator::Above, 2))
        }
        [Piece::Word(Meaning::Contrast(Contrast::Less)), Piece::Word(Meaning::Than), ..] => {
            Some((Comparator::Below, 2))
        }
        _ => None,
    }
}

fn bound_at(run: &[Piece]) -> Option<(Criterion, usize)> {
    let unit_at = |at: usize| if let Some(Piece::Unit(unit)) = run.get(at) { Some(unit.clone()) } else { None };
    if let [Piece::Word(Meaning::Between), Piece::Number(low), Piece::Word(Meaning::And), Piece::Number(high), ..] = run
    {
        return Some((
            Criterion::Between { low: *low, high: *high, unit: unit_at(4) },
            4 + usize::from(unit_at(4).is_some()),
        ));
    }
    if let [Piece::Number(number), Piece::Word(Meaning::OrMore), ..] = run {
        return Some((Criterion::Bound { is: Comparator::AtLeast, number: *number, diastolic: None, unit: None }, 2));
    }
    let (is, used) = comparator_at(run)?;
    let (number, diastolic) = match run.get(used)? {
        Piece::Number(number) => (*number, None),
        Piece::Pressure(systolic, diastolic) => (*systolic, Some(*diastolic)),
        _ => return None,
    };
    let unit = unit_at(used + 1);
    let used = used + 1 + usize::from(unit.is_some());
    Some((Criterion::Bound { is, number, diastolic, unit }, used))
}

/// "Two times", "two or more times", "more than twice".
fn times_at(run: &[Piece]) -> Option<(Times, usize)> {
    let (is, lead) = comparator_at(run).map_or((None, 0), |(is, used)| (Some(is), used));
    let (count, is, used) = match &run[lead..] {
        [Piece::Word(Meaning::Repeated(count)), Piece::Word(Meaning::OrMore), ..] => {
            (*count, Some(Comparator::AtLeast), 2)
        }
        [Piece::Word(Meaning::Repeated(count)), ..] => (*count, is, 1),
        [number, Piece::Word(Meaning::OrMore), Piece::Word(Meaning::Times), ..]
        | [number, Piece::Word(Meaning::Times), Piece::Word(Meaning::OrMore), ..] => {
            (number.count()?, Some(Comparator::AtLeast), 3)
        }
        [number, Piece::Word(Meaning::Times), ..] => (number.count()?, is, 2),
        _ => return None,
    };
    let (least, most) = match is {
        None => (count, Some(count)),
        Some(Comparator::AtLeast) => (count, None),
        Some(Comparator::Above) => (count + 1, None),
        Some(Comparator::AtMost) => (1, Some(count)),
        Some(Comparator::Below) => (1, Some(count - 1)),
    };
    Some((Times { least, most }, lead + used))
}
