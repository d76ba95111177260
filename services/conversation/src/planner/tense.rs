//! What the verbs of a clause imply: now or ever, started or stopped, ordered or given.

use anamnesis_memory::query::{Clock, End, Field, Period, Pick, Row, Selection, State, Topic, words};

use super::clause::Clause;
use super::lexicon::{Act, Ask, LEXICON, Meaning, Tense};
use super::pieces::Piece;

impl Clause<'_> {
    /// "Previous" and "recent" say different things of a test and of a history.
    pub(super) fn take_recency(&mut self, select: &mut Selection) -> Option<()> {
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
    pub(super) fn read_sign(&self, select: &mut Selection) {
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

    pub(super) fn settle_state(&mut self, select: &mut Selection) -> Option<()> {
        let topic = select.topic;
        let is_placed = !select.window.is_open()
            || select.during.is_some()
            || select.relation.is_some()
            || !select.pick.is_empty()
            || select.times.is_some();
        let lasts =
            topic.is_drug() || matches!(topic, Topic::Problem | Topic::Allergy | Topic::CarePlan | Topic::Device);
        let asks_of_past = self
            .asks
            .iter()
            .any(|ask| matches!(ask, Ask::When | Ask::HowLong) || *ask == Ask::Why && !select.names.is_empty())
            || self.fields.contains(&Field::Time);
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
            && !(self.wants_all && topic == Topic::Problem)
            && !(self.names_orders && self.is_terse && !select.names.is_empty());
        let asks_of_stop = self.asks.iter().any(|ask| matches!(ask, Ask::When | Ask::Why));
        if self.is_off && (self.is_negated || !asks_of_stop) {
            let is_yes_no = self.is_yes_no || self.is_terse && !select.names.is_empty();
            let is_of_now =
                (self.is_present || self.tenses.first() == Some(&Tense::Have)) && !is_placed && !self.is_ever;
            let asks_more = asks_of_stop || asks_of_past || adds_up || self.pieces.0.iter().any(Piece::is_of_length);
            (topic.is_drug() && is_of_now && !asks_more && !(self.is_negated && is_yes_no)).then_some(())?;
            select.state = Some(State::Off);
        } else if self.did(Act::Stopped) {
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
        // "How long has she been in hospital?" and "what ward is she on?" are about the stay that goes on.
        let is_so_far = self.tenses == [Tense::Have, Tense::Past]
            && (self.asks.contains(&Ask::HowLong)
                || self.pieces.0.iter().any(|piece| matches!(piece, Piece::Word(Meaning::TimeUnit(_)))));
        if topic.is_visit()
            && !is_placed
            && !self.is_ever
            && !adds_up
            && (is_so_far || topic == Topic::Unit && self.tenses == [Tense::Present])
        {
            select.state = Some(State::Current);
        }
        let is_going_on = topic.is_drug() && self.did(Act::Taking)
            || topic == Topic::Drug && self.acts.is_empty() && self.fields.contains(&Field::Dose) && !adds_up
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
    pub(super) fn settle_stage(&self, select: &mut Selection) {
        if select.topic != Topic::Drug {
            let is_requested =
                |name: &String| self.executor.holds(Topic::Request, name) && !self.executor.holds(select.topic, name);
            if self.did(Act::Ordered)
                && !self.did(Act::Performed)
                && !select.topic.is_drug()
                && !select.names.is_empty()
                && select.names.iter().all(is_requested)
            {
                select.topic = Topic::Request;
            }
            return;
        }
        let is_admitted = || !self.executor.select(&Selection::of(Topic::Admission).current()).rows.is_empty();
        let asks_when = self.asks.contains(&Ask::When)
            || self.fields.contains(&Field::Time)
            || self.pieces.has(&Meaning::Elapsed)
            || self.pieces.has(&Meaning::Ago);
        let is_asked_outright = self.is_yes_no && self.did(Act::Given) && !select.names.is_empty();
        let is_dosed = self.did(Act::Given)
            || asks_when && self.fields.contains(&Field::Dose)
            || self.counts_doses && select.state.is_none()
            || self.pieces.has(&Meaning::Per(Period::Day)) && select.during.is_some()
            || self.did(Act::Received) && !self.is_yes_no && select.state.is_none();
        if self.did(Act::Ordered) {
            select.topic = Topic::Prescription;
        } else if self.did(Act::Dispensed) {
            select.topic = Topic::Dispense;
        } else if self.did(Act::Reported) && (self.executor.has_any(Topic::ReportedDrug) || is_admitted()) {
            // What she says that she takes at home does not wait on the ward's orders.
            (select.topic, select.state) = (Topic::ReportedDrug, None);
        } else if is_dosed
            && (self.counts_doses && self.asks.contains(&Ask::HowMany)
                || is_asked_outright
                || self.charts_doses(select))
        {
            select.topic =
                if self.ends_off_the_dose_chart(select) { Topic::Prescription } else { Topic::Administration };
        }
    }

    /// Whether the chart has doses given in the time that the selection covers, so that silence about one drug means
    /// something. Doses that state no route cannot answer for one.
    fn charts_doses(&self, select: &Selection) -> bool {
        let any =
            Selection { window: select.window, during: select.during.clone(), ..Selection::of(Topic::Administration) };
        let is_of_route = select.route.is_some() || self.fields.contains(&Field::Route) || self.asks == [Ask::How];
        self.executor.select(&any).rows.iter().any(|dose| !is_of_route || self.executor.route(*dose).is_some())
    }

    /// The last dose in intensive care is not the last drug given, if orders went on in a ward that charts no doses.
    fn ends_off_the_dose_chart(&self, select: &Selection) -> bool {
        let [pick] = select.pick.as_slice() else { return false };
        if !self.executor.lacks_ward_doses() || !select.names.is_empty() || !pick.from.is_by_time() {
            return false;
        }
        let picked = |topic| self.executor.select(&Selection { topic, ..select.clone() }).rows.pop();
        let Some(order) = picked(Topic::Prescription).filter(|order| self.executor.is_off_the_dose_chart(*order))
        else {
            return false;
        };
        let instant = |row: Row| row.time().map(|time| time.instant());
        let is_beyond = |dose| (instant(order) > instant(dose)) == (pick.from == End::Last);
        let asks_which = self.fields.iter().all(|field| *field == Field::Name) && !self.asks.contains(&Ask::When);
        asks_which && picked(Topic::Administration).is_none_or(is_beyond)
    }
}
