//! Reading one field of one record.

use std::borrow::Cow;

use anamnesis_core::{
    AnswerValue, Assertion, ClinicalTime, DetailKind, Fact, FactKind, Quantity, Role, Status, Subject, Value,
};
use itertools::Itertools;

use super::window::{DAY_MS, HOUR_MS, Moment, is_after};
use super::{Clock, Dated, Executor, Field, Query, Row, State, Topic};

/// Lengths of time in milliseconds. Months and years are their average lengths.
const TIME_UNITS: [(&str, f64); 6] = [
    ("minutes", 60_000.0),
    ("hours", HOUR_MS as f64),
    ("days", DAY_MS as f64),
    ("weeks", 7.0 * DAY_MS as f64),
    ("months", 365.25 / 12.0 * DAY_MS as f64),
    ("years", 365.25 * DAY_MS as f64),
];

#[derive(Clone, PartialEq)]
pub enum Datum<'a> {
    Number(Cow<'a, Quantity>),
    Text(Cow<'a, str>),
    Time(ClinicalTime),
    Truth(bool),
}

impl<'a> Datum<'a> {
    fn of(value: &'a Value) -> Self {
        match value {
            Value::Quantity(quantity) => Self::Number(Cow::Borrowed(quantity)),
            Value::Concept(concept) => Self::text(&concept.label),
            Value::Text(text) => Self::text(text),
            Value::Boolean(truth) => Self::Truth(*truth),
            Value::Time(time) => Self::Time(*time),
            Value::Range(_) | Value::Ratio(..) => Self::Text(value.to_string().into()),
        }
    }

    fn text(text: &'a str) -> Self {
        Self::Text(text.trim().into())
    }

    /// As an answer's `values` holds it.
    pub fn value(&self) -> AnswerValue {
        match self {
            Self::Number(quantity) => match quantity.comparator {
                Some(comparator) => AnswerValue::Text(format!("{}{}", comparator.sign(), quantity.number)),
                None => AnswerValue::Number(quantity.number),
            },
            Self::Text(text) => AnswerValue::Text(text.to_string()),
            Self::Time(time) => AnswerValue::Text(time.to_string()),
            Self::Truth(truth) => AnswerValue::Boolean(*truth),
        }
    }
}

fn tells_of_stop(fact: &Fact) -> bool {
    match fact.assertion {
        Assertion::Present | Assertion::Possible => fact.status != Status::Active,
        Assertion::Absent => true,
        Assertion::Hypothetical => false,
    }
}

fn restated(quantity: &Quantity, number: f64, unit: &str) -> Quantity {
    Quantity { comparator: quantity.comparator, ..Quantity::new(super::reduce::without_float_noise(number), unit) }
}

/// In days unless told otherwise. `None` for a unit that is not one of time, and for an end before the start.
pub(super) fn length_of_time(start: ClinicalTime, end: ClinicalTime, unit: Option<&str>) -> Option<Quantity> {
    let (unit, length) = TIME_UNITS.iter().find(|(name, _)| *name == unit.unwrap_or("days"))?;
    let since = if *length < DAY_MS as f64 { Moment::since } else { Moment::calendar_since };
    Some(Quantity::new(since(end.into(), start.into()) as f64 / length, *unit)).filter(|length| length.number >= 0.0)
}

impl<'a> Row<'a> {
    /// "4.2 mmol/L", "142/88 mm[Hg]", or each part by name.
    pub fn shown_value(&self) -> Option<String> {
        if let Some([Some(Value::Quantity(systolic)), Some(diastolic)]) =
            self.pressures().map(|parts| parts.map(|part| part.value.as_ref()))
        {
            return Some(format!("{}/{diastolic}", systolic.number));
        }
        let mut parts = self
            .components()
            .iter()
            .filter_map(|part| Some(format!("{} {}", part.concept.label, part.value.as_ref()?)));
        self.value().map(Value::to_string).or_else(|| Some(parts.join(", ")).filter(|parts| !parts.is_empty()))
    }
}

impl<'a> Executor<'a> {
    /// Empty where the record does not have the field.
    pub(super) fn read(&self, row: Row<'a>, query: &Query) -> Vec<Datum<'a>> {
        let fact = &row.fact.body;
        let details = |kind| fact.details(kind).map(|detail| Datum::text(&detail.label)).collect_vec();
        let names =
            |role| fact.links(role).filter_map(|link| link.name.as_deref()).unique().map(Datum::text).collect_vec();
        let dosage = fact.dosage.as_deref();
        // A problem may give its onset as an age, or in words, in place of a date.
        let tells_onset =
            |kind| fact.kind == FactKind::Problem && fact.time.is_none() && fact.details(kind).next().is_some();
        let is_of_onset = query.select.clock != Clock::End && row.dated() != Dated::Documented;
        match query.field {
            Field::Time | Field::Age if query.select.clock != Clock::End && tells_onset(DetailKind::OnsetAge) => {
                details(DetailKind::OnsetAge)
            }
            Field::Time | Field::Elapsed | Field::Age | Field::Duration
                if is_of_onset && (tells_onset(DetailKind::Comment) || tells_onset(DetailKind::OnsetAge)) =>
            {
                Vec::new()
            }
            Field::Time | Field::Elapsed | Field::Age | Field::Duration
                if row.is_dated_by_note() && row.end().is_none() =>
            {
                Vec::new()
            }
            Field::Name => vec![Datum::text(&row.concept().label)],
            Field::Time => self.time_by(row, query.select.clock).map(Datum::Time).into_iter().collect(),
            Field::Value | Field::Dose => {
                let parts = row.pressures().map_or_else(|| row.components().iter().collect(), Vec::from);
                let own = if query.field == Field::Dose { row.dose() } else { row.value() };
                let values = own.into_iter().chain(parts.into_iter().filter_map(|part| part.value.as_ref()));
                let stated = values.map(|value| self.in_unit(row, value, query.unit.as_deref())).collect_vec();
                let organisms =
                    self.below(row, Topic::Organism).into_iter().map(|found| Datum::text(&found.concept().label));
                if stated.is_empty() { organisms.collect() } else { stated }
            }
            Field::Duration | Field::Elapsed | Field::Age => {
                self.amount(row, query).map(Datum::Number).into_iter().collect()
            }
            Field::Route => self.route(row).map(Datum::text).into_iter().collect(),
            Field::Frequency => dosage
                .and_then(|dosage| dosage.frequency.as_deref().or(dosage.text.as_deref()))
                .map(Datum::text)
                .into_iter()
                .collect(),
            Field::Reason => {
                let labels = self.reasons(row).map(|reason| reason.label.as_str());
                labels
                    .chain(fact.links(Role::Reason).filter_map(|link| link.name.as_deref()))
                    .unique()
                    .map(Datum::text)
                    .collect()
            }
            Field::StopReason
                if row.end().is_some_and(|end| self.context.hides(end)) || self.context.doubts(row.fact) =>
            {
                Vec::new()
            }
            // A note gives the reason for a change of dose, or for a stop that is only supposed, in the same way.
            Field::StopReason if row.item.is_prose && !tells_of_stop(fact) => Vec::new(),
            Field::StopReason => details(DetailKind::StatusReason),
            Field::Performer => names(Role::Performer),
            Field::Requester => names(Role::Requester),
            Field::Place if row.is(Topic::Unit) => vec![Datum::text(row.label())],
            Field::Place => {
                let visited =
                    fact.links(Role::Place).filter(|link| !link.start.is_some_and(|start| self.context.hides(start)));
                visited.filter_map(|link| link.name.as_deref()).unique().map(Datum::text).collect()
            }
            Field::Specimen => self.specimen(row).map(Datum::text).into_iter().collect(),
            Field::Organism => self.organisms(row).into_iter().map(Datum::text).collect(),
            Field::Priority => details(DetailKind::Priority),
            Field::AdmitSource => details(DetailKind::AdmitSource),
            Field::Disposition if row.end().is_some_and(|end| self.context.hides(end)) => Vec::new(),
            Field::Disposition => details(DetailKind::Disposition),
            Field::Service => details(DetailKind::Service),
            Field::Reaction => details(DetailKind::Reaction),
            Field::Severity => details(DetailKind::Severity),
            Field::Relative => match &fact.subject {
                Subject::Relative(relation) => vec![Datum::text(relation)],
                _ => Vec::new(),
            },
        }
    }

    /// A value that does not convert stays in its own unit, which the answer shows.
    fn in_unit(&self, row: Row<'a>, value: &'a Value, unit: Option<&str>) -> Datum<'a> {
        let (Value::Quantity(quantity), Some(unit)) = (value, unit) else { return Datum::of(value) };
        let converted = self.ontology.measures.convert(quantity, unit, row.group.measure);
        converted.map_or(Datum::of(value), |number| Datum::Number(Cow::Owned(restated(quantity, number, unit))))
    }

    /// The record's number in a unit other than its own.
    pub fn converted(&self, row: Row<'a>, unit: &str) -> Option<Quantity> {
        let quantity = row.quantity().filter(|quantity| quantity.unit != unit)?;
        Some(restated(quantity, self.number_in(row, quantity, unit)?, unit))
    }

    /// The field as one number.
    pub(super) fn amount(&self, row: Row<'a>, query: &Query) -> Option<Cow<'a, Quantity>> {
        let time = || self.time_by(row, query.select.clock);
        let unit = query.unit.as_deref();
        match query.field {
            Field::Value | Field::Dose => row.quantity().map(Cow::Borrowed),
            // A stay that goes on has lasted until now, whatever end the chart foresees for it.
            Field::Duration if query.select.state == Some(State::Current) && query.select.topic.is_visit() => {
                length_of_time(row.time()?, self.context.present(), unit).map(Cow::Owned)
            }
            Field::Duration => self.duration(row, unit).map(Cow::Owned),
            Field::Elapsed => length_of_time(time()?, self.context.present(), unit).map(Cow::Owned),
            Field::Age => Some(Cow::Owned(Quantity::new(self.age_at(time()?)?.into(), "years"))),
            _ => None,
        }
    }

    /// From its start to its end, or to the present if it goes on.
    pub(super) fn duration(&self, row: Row<'a>, unit: Option<&str>) -> Option<Quantity> {
        let end = self.end(row).or_else(|| self.is_ongoing(row).then(|| self.context.present()));
        length_of_time(row.time()?, end?, unit)
    }

    /// In whole years. The dead do not age.
    pub fn age_at(&self, time: ClinicalTime) -> Option<i16> {
        let person = &self.chart.person;
        let time = person.death.filter(|death| is_after(time, *death)).unwrap_or(time);
        let (birth, day) = (person.birth?.start.date(), time.start.date());
        let is_before_birthday = (day.month(), day.day()) < (birth.month(), birth.day());
        Some(day.year() - birth.year() - i16::from(is_before_birthday)).filter(|age| *age >= 0)
    }

    pub fn number_in(&self, row: Row<'a>, quantity: &Quantity, unit: &str) -> Option<f64> {
        if quantity.unit == unit {
            return Some(quantity.number);
        }
        self.ontology.measures.convert(quantity, unit, row.group.measure)
    }

    /// The commonest unit; among equals, the latest.
    pub(super) fn usual_unit<'q>(quantities: impl Iterator<Item = &'q Quantity>) -> Option<&'q str> {
        let runs = quantities.map(|quantity| quantity.unit.as_str()).dedup_with_count().enumerate();
        let tally = runs
            .map(|(at, (count, unit))| (unit, (count, at)))
            .into_grouping_map()
            .reduce(|all, _, next| (all.0 + next.0, next.1));
        tally.into_iter().max_by_key(|(_, rank)| *rank).map(|(unit, _)| unit)
    }
}
