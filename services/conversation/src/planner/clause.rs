//! One clause: which records it selects. What it wants of them is in `wanted`.

use anamnesis_memory::query::{
    Clock, Criterion, Demographic, End, Executor, Field, Fit, Naming, Pick, Query, Reduce, Relation, Selection, Topic,
};
use itertools::Itertools;

use super::bounds::{bound_at, intersection, settle_unit, times_at};
use super::lexicon::{Act, Ask, Edge, Meaning, Tense};
use super::pieces::{Name, Piece, Pieces, at_most_one, take};
use super::visits;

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
    pub tenses: Vec<Tense>,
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
    pub has_noun: bool,
    /// Whether the noun was "prescription", which is counted by the order and not by the drug.
    pub names_orders: bool,
    pub excepted: Vec<Name>,
    pub is_off: bool,
    pub is_negated: bool,
    pub order: WordOrder,
}

/// What only the order of the words tells.
pub(super) struct WordOrder {
    /// "The first organism in the blood" or "the organism first found in it", as against "the organism in the first blood culture".
    pub ranks_organisms: bool,
    /// "Were the cultures negative?", as against "was there a negative culture?"
    pub says_of_all: bool,
    /// "Mean daily output", as against "daily mean output".
    pub ranks_periods: bool,
}

impl WordOrder {
    fn of(Pieces(pieces): &Pieces) -> Self {
        let flag = pieces.iter().position(|piece| matches!(piece, Piece::Word(Meaning::Flag(_))));
        let is_period = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Per(_)));
        let is_average = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Reduce(Reduce::Mean | Reduce::Median)));
        let before_period = pieces.iter().positions(is_period).exactly_one().map_or(&[][..], |at| &pieces[..at]);
        let is_organism = |piece: &Piece| piece.is(&Meaning::Topic(Topic::Organism));
        let is_when_found = |pair: &[Piece]| matches!(pair, [Piece::Pick(_), Piece::Word(Meaning::Act(Act::Found))]);
        Self {
            ranks_organisms: pieces.windows(2).any(|pair| matches!(pair, [Piece::Pick(_), noun] if is_organism(noun)))
                || pieces.iter().any(is_organism) && pieces.windows(2).any(is_when_found),
            says_of_all: flag.is_some_and(|at| pieces[..at].iter().any(Piece::is_subject)),
            ranks_periods: before_period.iter().any(is_average) || matches!(before_period.last(), Some(Piece::Pick(_))),
        }
    }
}

/// Whether the question opens as one that takes a yes or a no.
pub(super) fn is_yes_no(pieces: &Pieces) -> bool {
    let asks = |piece: &Piece| {
        matches!(
            piece,
            Piece::Word(
                Meaning::Ask(_)
                    | Meaning::Calculate
                    | Meaning::Per(_)
                    | Meaning::Field(Field::Name)
                    | Meaning::Demographic(Demographic::Age)
            )
        )
    };
    let opens = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Aux(_) | Meaning::Any));
    // "The first time the sodium was low".
    let asks_when = matches!(&pieces.0[..],
        [Piece::Word(Meaning::Occasion(_)), subject, ..] | [Piece::Pick(_), Piece::Word(Meaning::Field(Field::Time)), subject, ..]
            if subject.is_subject());
    // The verb of "drugs after it was stopped" opens nothing.
    let tie = pieces.0.iter().position(Piece::is_tie).filter(|_| pieces.0[0].is_subject());
    let main = &pieces.0[..tie.unwrap_or(pieces.0.len())];
    let first = main.iter().find(|piece| asks(piece) || opens(piece)).filter(|_| !asks_when);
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
        let excepted = take!(pieces, Piece::Except(names) => names.clone()).concat();
        let is_negated = pieces.take(&Meaning::NotOn);
        let is_off = pieces.take(&Meaning::Off) || is_negated;
        let order = WordOrder::of(&pieces);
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
        let mut acts = take!(pieces, Piece::Word(Meaning::Act(act)) => *act);
        acts.extend((is_on || is_off).then_some(Act::Taking));
        acts.extend(is_off.then_some(Act::Stopped));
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
            tenses,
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
            has_noun: false,
            names_orders: pieces.has(&Meaning::Topic(Topic::Prescription)) && !pieces.has(&Meaning::Topic(Topic::Drug)),
            excepted,
            is_off,
            is_negated,
            order,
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
            return (!(is_idle || self.has_or && self.has_and)).then(|| vec![query]);
        }
        let each = |name: &String| Query {
            select: Selection { names: vec![name.clone()], ..query.select.clone() },
            ..query.clone()
        };
        (!self.has_or && query.select.without.is_empty()).then(|| names.iter().map(each).collect())
    }

    /// The clause as the event that another is tied to.
    pub fn anchor(mut self) -> Option<Selection> {
        // In "drugs after the surgery other than insulin", the exception is not of the surgery.
        self.excepted.is_empty().then_some(())?;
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
        if let Some(visit) = visit.as_mut().filter(|visit| matches!(visit.topic, Topic::Visit | Topic::OutpatientVisit))
        {
            // "The last prenatal visit".
            let is_type = |name: &Name| {
                name.fit(Topic::Visit).is_some() && name.namings.iter().all(|(fit, _)| *fit == Fit::Loose)
            };
            visit
                .names
                .extend(at_most_one(take!(self.pieces, Piece::Name(name) if is_type(name) => name.text.clone()))?);
        }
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
            let is_any_unit = |visit: &Selection| {
                visit.topic == Topic::Unit && visit.names.is_empty() && visit.pick.is_empty() && visit.state.is_none()
            };
            let is_event = is_event || visit.as_ref().is_some_and(is_any_unit);
            select.during = visit.map(Box::new);
            select.stretch = at_most_one(take!(self.pieces, Piece::Stretch(stretch) => *stretch))?;
            if select.stretch.is_some() {
                let stay = select.during.as_mut().filter(|_| edge.is_none())?;
                stay.pick.extend((stay.pick.is_empty() && stay.state.is_none()).then_some(Pick::from(End::Last)));
            }
            if let (Some(edge), Some(visit)) = (edge, &mut select.during) {
                (select.topic.is_measured() && select.pick.is_empty()).then_some(())?;
                select.pick.push(if edge == Edge::Start { End::First } else { End::Last }.into());
                visit.pick.extend(visit.pick.is_empty().then_some(Pick::from(End::Last)));
            }
            (!is_event).then_some(())?;
        } else {
            let visit = visit.or_else(|| self.did(Act::Seen).then(|| Selection::of(Topic::Visit)))?;
            let is_of_visits = |act: &Act| {
                // "Placed in" and "assigned to" a ward.
                visit.topic == Topic::Unit && matches!(act, Act::Performed | Act::Ordered)
                    || !matches!(
                        act,
                        Act::Measured
                            | Act::Ordered
                            | Act::Dispensed
                            | Act::Treated
                            | Act::Found
                            | Act::Given
                            | Act::Performed
                            | Act::Reported
                    )
            };
            (self.acts.iter().all(is_of_visits)
                && self.excepted.is_empty()
                && select.side.is_none()
                && select.route.is_none()
                && !self.speaks_of_amount)
                .then_some(())?;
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
            // "Which unit was she discharged from?"
            if self.did(Act::Discharged) && select.topic == Topic::Unit && select.names.is_empty() {
                select.pick.extend(select.pick.is_empty().then_some(Pick::from(End::Last)));
            }
            if self.did(Act::Discharged) || edge == Some(Edge::End) {
                select.clock = Clock::End;
            }
        }
        self.take_recency(&mut select)?;
        self.read_sign(&mut select);
        self.settle_state(&mut select)?;
        self.settle_stage(&mut select);
        // "The last time that it was highest" ranks by value first, and "the highest of the last three" by time.
        select.pick.sort_by_key(|pick| (pick.take == 1, pick.from.is_by_time()));
        let is_sound = select.pick.len() <= 1
            || select.pick.len() == 2 && select.pick[0].from.is_by_time() != select.pick[1].from.is_by_time();
        // "More than five drugs" bounds no dose.
        let has_doses = select.topic.is_drug() && (!select.names.is_empty() || self.fields.contains(&Field::Dose));
        let has_values = select.value.is_none() || select.topic.is_measured() || has_doses;
        // "Above 5 twice" does not say whether three times would do.
        (select.times.is_none_or(|times| times.most.is_none()) || select.value.is_none()).then_some(())?;
        settle_unit(&mut select, self.executor)?;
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
        if self.did(Act::Referred) {
            return Some(());
        }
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
}

/// "What was the last time" asks when. Elsewhere "the last time" only says which.
fn read_occasions(pieces: &mut Pieces) {
    let is_asking = |piece: &Piece| matches!(piece, Piece::Word(Meaning::Ask(ask)) if *ask != Ask::Tell);
    let mut at = 0;
    while let Some(piece) = pieces.0.get(at) {
        let is_counted = pieces.0.get(at + 1).is_some_and(|next| next.is(&Meaning::Field(Field::Time)));
        let occasion = match *piece {
            Piece::Word(Meaning::Occasion(from)) => Some((from.into(), at + 1)),
            Piece::Pick(pick) if is_counted && pick.skip > 0 && pick.from.is_by_time() => Some((pick, at + 2)),
            _ => None,
        };
        if let Some((pick, end)) = occasion {
            let (before, after) = (&pieces.0[..at], &pieces.0[end..]);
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
            pieces.0.splice(at..end, [Piece::Pick(pick), Piece::Word(mark)]);
        }
        at += 1;
    }
}
