//! What a clause wants made of its records: a yes or no, a count, a pick or a reduction.

use anamnesis_core::Value;
use anamnesis_memory::query::{Clock, Criterion, End, Field, Period, Pick, Query, Reduce, Selection, Topic};
use anamnesis_ontology::measures::Kind;

use super::clause::Clause;
use super::field::has_schedule;
use super::lexicon::{Act, Ask, Meaning, Tense};
use super::pieces::{Piece, at_most_one, take};

/// Volumes and doses add up to a day's total.
fn adds_up_by_period(select: &Selection) -> bool {
    matches!(select.topic, Topic::Output | Topic::Intake | Topic::Administration)
}

fn ranks_values(select: &Selection) -> bool {
    select.pick.iter().any(|pick| matches!(pick.from, End::Highest | End::Lowest))
}

impl Clause<'_> {
    pub(super) fn wanted(&mut self, select: Selection) -> Option<Query> {
        let mut query = Query { select, ..Query::default() };
        query.per = at_most_one(take!(self.pieces, Piece::Word(Meaning::Per(period)) => *period))?;
        query.unit =
            at_most_one(take!(self.pieces, Piece::Unit(unit) | Piece::Word(Meaning::TimeUnit(unit)) => unit.clone()))?;
        let is_distinct = self.pieces.take(&Meaning::Distinct);
        let says_times = self.pieces.take(&Meaning::Times);
        let is_change = self.pieces.take(&Meaning::Change);
        let mut told = take!(self.pieces, Piece::Word(Meaning::Reduce(reduce)) => *reduce);
        // "The highest daily total" says no more than "the highest daily output".
        if self.order.ranks_periods
            && adds_up_by_period(&query.select)
            && (told.len() > 1 || ranks_values(&query.select))
        {
            told.retain(|reduce| *reduce != Reduce::Sum);
        }
        let told = at_most_one(told)?;
        // "Rose by more than 0.3" sets no bound on the values themselves.
        (!is_change || query.select.value.is_none()).then_some(())?;
        if self.counts_days(&query, is_distinct) && told.is_none() {
            return Some(Query {
                reduce: Reduce::Count,
                per: Some(Period::Day),
                overall: Some(Reduce::Count),
                unit: None,
                ..query
            });
        }
        if (query.select.topic.is_measured() || query.select.topic.is_visit()) && self.fields == [Field::Frequency] {
            self.fields.clear();
            self.asks.push(Ask::HowOften);
        }
        let told = if is_change {
            told.is_none_or(|told| told == Reduce::Trend).then_some(Some(told.unwrap_or(Reduce::Change)))?
        } else {
            told
        };

        let is_of_time = query.unit.as_deref().is_some_and(|unit| {
            super::lexicon::LEXICON.meanings(unit).iter().any(|meaning| matches!(meaning, Meaning::TimeUnit(_)))
        });
        let has_numbers = query.select.topic.is_measured()
            || query.select.topic.is_drug()
            || is_of_time
            || !self.fields.is_empty()
            || self.asks.contains(&Ask::HowLong);
        self.speaks_of_amount |= self.asks.contains(&Ask::HowMany) && query.unit.is_some() && !is_of_time;
        let counts = self.asks.contains(&Ask::HowMany) && query.unit.is_none()
            || (told == Some(Reduce::Sum) || told.is_none() && query.per.is_some()) && !has_numbers
            || is_distinct && self.speaks_of_amount && query.select.names.is_empty()
            || self.asks.contains(&Ask::HowOften) && !has_schedule(&query.select);
        if says_times && !counts {
            self.fields.push(Field::Time);
        }
        let field = self.asked_field(&query.select, is_of_time)?;
        let select = &query.select;
        (!self.may_ask_of_finding(select, field)).then_some(())?;
        if select.pick.iter().any(|pick| pick.from == End::Commonest) {
            let is_plain = !self.is_yes_no && !counts && told.is_none() && query.per.is_none() && query.unit.is_none();
            let is_of_names = field.is_none_or(|field| field == Field::Name)
                && !self.speaks_of_amount
                && (!select.topic.is_visit() || select.topic == Topic::Unit);
            return (is_plain && is_of_names && select.pick.len() == 1).then_some(query);
        }
        // The mean of one record is a misreading.
        let is_one = select.pick.iter().any(|pick| pick.take == 1 && pick.from.is_by_time());
        (!is_one || !matches!(told, Some(Reduce::Mean | Reduce::Median))).then_some(())?;
        let is_terse_check = self.is_terse
            && self.asks.is_empty()
            && field.is_none()
            && told.is_none()
            && select.pick.is_empty()
            && self.is_checkable(select);

        if self.is_yes_no || is_terse_check {
            (told.is_none() && query.per.is_none() && query.unit.is_none()).then_some(())?;
            return self.yes_or_no(query, field);
        }
        if counts {
            told.is_none_or(|told| told == Reduce::Sum).then_some(())?;
            return self.count(query, field, is_distinct, says_times);
        }
        let adds_up = select.topic.is_drug() || matches!(select.topic, Topic::Output | Topic::Intake);
        let wants_amount = self.speaks_of_amount || self.asks.contains(&Ask::HowMuch);
        let is_numeric = wants_amount
            || told.is_some()
            || ranks_values(select)
            || query.per.is_some()
            || query.unit.is_some()
            || self.counts_doses;
        query.field = match field {
            Some(field) => field,
            None if is_numeric && select.topic.is_drug() => Field::Dose,
            None if is_of_time && select.topic.is_visit() => Field::Duration,
            None if is_numeric => select.topic.is_measured().then_some(Field::Value)?,
            None => self.usual_field(select),
        };
        // In "creatinine on day 2", the word "day" is no unit of the answer.
        (!is_of_time
            || matches!(query.field, Field::Duration | Field::Elapsed)
            || query.field == Field::Age && query.unit.as_deref() == Some("years"))
        .then_some(())?;
        (!is_of_time || select.pick.iter().all(|pick| pick.take == 1) || select.topic.is_visit()).then_some(())?;
        let is_placed = !select.window.is_open() || select.during.is_some() || select.relation.is_some();
        let is_volume = query.field == Field::Value
            && adds_up
            && (is_placed || query.per.is_some())
            && !self.wants_all
            && !self.fields.contains(&Field::Value);
        let is_sum = adds_up
            && (wants_amount || is_volume)
            && select.pick.is_empty()
            && select.state.is_none()
            && select.value.is_none()
            && query.field.is_numeric();
        query.reduce = told.unwrap_or(if is_sum { Reduce::Sum } else { Reduce::List });
        (!self.is_general(&query)).then_some(())?;
        self.settle_span(&mut query)?;
        self.settle_period(&mut query)?;
        self.settle_pick(&mut query, is_placed)?;
        query.select.exact = query.select.topic.is_drug()
            && !query.select.names.is_empty()
            && query.select.state.is_none()
            && matches!(query.field, Field::Dose | Field::Time)
            && query.reduce != Reduce::Span;
        Some(query)
    }

    /// "Has she had legionella?" and "did she have ketones?" are not answered by a test that found none.
    fn may_ask_of_finding(&self, select: &Selection, field: Option<Field>) -> bool {
        let is_of_having = (self.is_yes_no || self.tenses.contains(&Tense::Have))
            && field.is_none_or(|field| field == Field::Time)
            && select.value.is_none();
        let is_of_testing = self.names_a_test
            || self.has_noun
            || [Act::Measured, Act::Performed, Act::Ordered, Act::Taking].into_iter().any(|act| self.did(act))
            || select.names.iter().all(|name| self.executor.names_a_method(name));
        let is_qualitative = || {
            let rows =
                self.executor.select(&Selection { names: select.names.clone(), ..Selection::of(select.topic) }).rows;
            rows.iter().any(|row| matches!(row.fact.value, Some(Value::Concept(_) | Value::Text(_))))
                && rows.iter().all(|row| row.quantity().is_none())
        };
        is_of_having
            && !is_of_testing
            && (select.topic == Topic::Microbiology || select.topic == Topic::Result && is_qualitative())
    }

    /// "On how many days was the glucose above 200?"
    fn counts_days(&self, query: &Query, is_distinct: bool) -> bool {
        let select = &query.select;
        self.asks.contains(&Ask::HowMany)
            && query.unit.as_deref() == Some("days")
            && select.topic.is_measured()
            && (select.value.is_some() || self.did(Act::Measured) || is_distinct)
            && (select.pick.is_empty() && select.relation.is_none() && query.per.is_none())
            && self.fields.iter().all(|field| *field == Field::Value)
            && self.pieces.spent().is_some()
    }

    /// Whether a few bare words are a yes-or-no question: "diabetes?", "on warfarin?", "potassium over 5?".
    fn is_checkable(&self, select: &Selection) -> bool {
        match select.topic {
            topic if topic.is_visit() && select.times.is_some() => true,
            _ if select.names.is_empty() => false,
            topic if topic.is_drug() => {
                (!self.is_current || self.did(Act::Taking))
                    && (!self.acts.is_empty() || !select.names.iter().all(|name| self.is_class(name)))
            }
            topic if topic.is_measured() => select.value.is_some() || self.did(Act::Performed),
            Topic::Allergy => !matches!(select.names[0].to_lowercase().as_str(), "medication" | "food"),
            Topic::Problem | Topic::FamilyHistory | Topic::Organism => true,
            _ => self.is_ever || self.did(Act::Performed),
        }
    }

    fn yes_or_no(&self, mut query: Query, field: Option<Field>) -> Option<Query> {
        let select = &mut query.select;
        query.reduce = Reduce::Exists;
        match field {
            Some(Field::Organism) => {
                // "Was the last culture positive for anything?" does not choose among the positive ones.
                select.value.take_if(|flag| *flag == Criterion::Positive);
                query.field = Field::Organism;
            }
            None | Some(Field::Name | Field::Value | Field::Dose | Field::Reaction) => {}
            Some(_) => return None,
        }
        // "Any susceptibility to ampicillin?" may ask for the test or for its result.
        (select.topic != Topic::Susceptibility
            || select.value.is_some()
            || select.names.is_empty()
            || self.names_a_test
            || self.did(Act::Measured))
        .then_some(())?;
        // "Does she have protein in the urine?" does not ask whether that was measured.
        let is_of_testing = self.names_a_test || self.has_noun || !self.acts.is_empty() || field.is_some();
        let is_of_presence =
            self.tenses.first() == Some(&Tense::Present) || select.names.iter().any(|name| name.contains(" in "));
        (select.topic != Topic::Result
            || select.value.is_some()
            || select.times.is_some()
            || is_of_testing
            || !is_of_presence)
            .then_some(())?;
        let is_of_now = self.is_present
            && !self.is_terse
            && !self.is_ever
            && select.window.is_open()
            && select.during.is_none()
            && select.times.is_none()
            && select.relation.is_none();
        let is_several = self.is_several_tests(select);
        let is_of_latest = is_of_now && (is_several || !self.wants_all) && select.topic != Topic::Susceptibility;
        if is_of_latest && select.value.is_some() && select.pick.is_empty() {
            select.pick.push(End::Last.into());
        }
        // "Was it given in every admission?" is not "was it given in any?".
        (!self.wants_all || select.value.is_some() || self.is_off || self.has_and).then_some(())?;
        // One normal test among several does not make them normal.
        let reassures = matches!(select.value, Some(Criterion::Normal | Criterion::Negative)) && self.order.says_of_all;
        let is_of_any = self.pieces.has(&Meaning::Any) || self.is_ever;
        let is_of_each = reassures || select.pick.iter().any(|pick| pick.take > 1);
        query.every = select.value.is_some() && (self.wants_all || is_of_each && !is_of_any);
        if query.field == Field::Organism {
            (!query.every && !self.wants_all).then_some(())?;
        } else if query.every || !select.pick.is_empty() {
            // "Was the last drug aspirin?" is not "was there a last aspirin?".
            query.test = Some(select.value.take()?);
            select.pick.iter_mut().for_each(|pick| pick.each = is_several);
        }
        Some(query)
    }

    fn count(&self, mut query: Query, field: Option<Field>, is_distinct: bool, says_times: bool) -> Option<Query> {
        let select = &mut query.select;
        // An order does not say how many doses it came to.
        (select.pick.is_empty() && query.unit.is_none() && !(self.counts_doses && select.topic == Topic::Prescription))
            .then_some(())?;
        // "The number of outputs" may be their count or their volume.
        (says_times
            || self.asks.contains(&Ask::HowOften)
            || is_distinct
            || !select.names.is_empty()
            || !matches!(select.topic, Topic::Output | Topic::Intake))
        .then_some(())?;
        let counts_names = match select.topic {
            topic if topic.is_drug() => !self.names_orders && !self.counts_doses,
            topic => matches!(topic, Topic::Problem | Topic::Allergy),
        };
        let is_occasions = says_times || self.asks.contains(&Ask::HowOften);
        query.reduce =
            if is_distinct || counts_names && !is_occasions && select.names.iter().all(|name| self.is_class(name)) {
                Reduce::Distinct
            } else {
                Reduce::Count
            };
        match field {
            Some(Field::Organism) => {
                (select.topic, query.reduce) = (select.names.is_empty().then_some(Topic::Organism)?, Reduce::Distinct)
            }
            Some(field) if is_distinct => query.field = field,
            None | Some(Field::Value | Field::Dose | Field::Name | Field::Specimen) => {}
            Some(_) => return None,
        }
        select.exact = select.topic.is_drug() && !select.names.is_empty() && query.reduce == Reduce::Count;
        Some(query)
    }

    /// "What is sepsis?" and "what is the maximum dose of metformin?" are not about this patient.
    fn is_general(&self, query: &Query) -> bool {
        let select = &query.select;
        let is_timeless =
            self.tenses == [Tense::Present] && !self.is_current && self.acts.is_empty() && self.asks == [Ask::What];
        let is_ranked = select.pick.iter().any(|pick| !pick.from.is_by_time());
        let is_defined = query.field == Field::Name && select.pick.is_empty() && !self.has_noun;
        is_timeless && !select.names.is_empty() && (is_defined || select.topic.is_drug() && is_ranked)
    }

    /// How long a drug or a problem has lasted is not the length of any one record of it.
    fn settle_span(&self, query: &mut Query) -> Option<()> {
        let select = &query.select;
        if query.field == Field::Duration
            && (select.topic.is_drug() || select.topic == Topic::Problem)
            && select.pick.is_empty()
        {
            (query.reduce == Reduce::List && select.names.len() == 1).then_some(())?;
            query.reduce = Reduce::Span;
        } else if query.field == Field::Duration
            && query.reduce == Reduce::List
            && self.asks.contains(&Ask::HowMany)
            && select.pick.is_empty()
            && select.state.is_none()
        {
            query.reduce = Reduce::Sum;
        }
        Some(())
    }

    fn settle_period(&mut self, query: &mut Query) -> Option<()> {
        if query.per.is_none() {
            return Some(());
        }
        // The orders of a day are not the doses of that day.
        (!query.select.topic.is_drug() || query.select.topic == Topic::Administration).then_some(())?;
        match (query.reduce, query.select.pick.as_slice()) {
            (Reduce::List, [Pick { from: from @ (End::Highest | End::Lowest), skip: 0, take: 1, .. }]) => {
                query.reduce = if *from == End::Highest { Reduce::Most } else { Reduce::Least };
                query.select.pick.clear();
            }
            (Reduce::List, []) => (query.per, self.wants_all) = (None, true),
            (_, picks) => picks.is_empty().then_some(())?,
        }
        // It is of the days' totals that the mean or the highest is meant.
        let is_statistic = matches!(query.reduce, Reduce::Mean | Reduce::Median | Reduce::Least | Reduce::Most);
        if adds_up_by_period(&query.select) && is_statistic && self.order.ranks_periods {
            query.overall = Some(std::mem::replace(&mut query.reduce, Reduce::Sum));
        }
        Some(())
    }

    /// Which record is meant where the question does not say, and whether the numbers are of one thing.
    fn settle_pick(&self, query: &mut Query, is_placed: bool) -> Option<()> {
        let select = &mut query.select;
        let is_several = self.is_several_tests(select);
        let is_unnamed_drug = select.topic.is_drug() && select.names.is_empty();
        let mixes = (query.reduce.needs_numbers() || ranks_values(select))
            && matches!(query.field, Field::Value | Field::Dose | Field::Time);
        (!(mixes && (is_several || is_unnamed_drug))).then_some(())?;
        (query.unit.is_none() || !is_several || query.field == Field::Elapsed).then_some(())?;
        for pick in select.pick.iter_mut().filter(|pick| query.field == Field::Duration && !pick.from.is_by_time()) {
            pick.from = if matches!(pick.from, End::Highest | End::Longest) { End::Longest } else { End::Shortest };
        }
        let is_one_answer = !self.wants_all && !self.is_ever && !is_placed && select.value.is_none();
        let is_onset = self.did(Act::Diagnosed) || self.did(Act::Started);
        let implied = match (query.field, query.reduce) {
            (Field::Value, Reduce::List)
                if select.topic != Topic::Susceptibility
                    && (is_one_answer || is_several && !self.wants_all && select.value.is_none()) =>
            {
                Some(End::Last.into())
            }
            (Field::Value, Reduce::Change) if !is_placed && !self.is_ever => Some(Pick { take: 2, ..End::Last.into() }),
            (Field::Time | Field::Age | Field::Elapsed, Reduce::List) if is_onset && !select.names.is_empty() => {
                Some(End::First.into())
            }
            (Field::Elapsed, Reduce::List) => Some(End::Last.into()),
            (Field::Time, Reduce::List)
                if select.clock == Clock::End && select.topic.is_drug() && !select.names.is_empty() =>
            {
                Some(End::Last.into())
            }
            _ => None,
        };
        if select.pick.is_empty() {
            select.pick.extend(implied);
        }
        if query.field == Field::Value && is_several {
            select.pick.iter_mut().for_each(|pick| pick.each = true);
        }
        Some(())
    }

    pub(super) fn is_class(&self, name: &str) -> bool {
        self.executor.ontology.drugs.lookup(name).is_some_and(|set| set.is_class())
    }

    /// "Labs", "vitals" or a panel: tests whose values make no one series.
    fn is_several_tests(&self, select: &Selection) -> bool {
        let is_panel = |name: &String| {
            self.executor.ontology.measures.lookup(name).is_some_and(|measure| measure.kind() == Kind::Panel)
        };
        matches!(select.topic, Topic::Result | Topic::Lab | Topic::Vital)
            && (select.names.is_empty() || select.names.iter().any(is_panel))
    }
}
