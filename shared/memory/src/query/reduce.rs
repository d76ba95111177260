//! From selected records to what was asked of them.

use std::borrow::Cow;

use anamnesis_core::{AnswerValue, ClinicalTime, Comparator, DetailKind, Precision, Quantity};
use itertools::Itertools;
use jiff::ToSpan;
use rustc_hash::FxHashSet;

use super::fields::length_of_time;
use super::{Datum, End, Executor, Field, Omission, Period, Query, Reduce, Row, Selected, Topic, doses};

#[derive(Default)]
pub struct Outcome<'a> {
    /// Its `rows` are the evidence.
    pub selected: Selected<'a>,
    /// For `exists`. `None` where the chart does not tell.
    pub verdict: Option<bool>,
    /// The records behind a verdict of no.
    pub denials: Vec<Row<'a>>,
    /// For `list` and `trend`.
    pub readings: Vec<Reading<'a>>,
    /// For the reductions that give a number: one, or one for each period.
    pub figures: Vec<Figure>,
    /// With `overall`: the numbers of the periods, which the one figure is made of.
    pub periods: Vec<Figure>,
}

pub struct Reading<'a> {
    pub row: Row<'a>,
    pub data: Vec<Datum<'a>>,
}

#[derive(Clone)]
pub struct Figure {
    /// The start of its period.
    pub period: Option<ClinicalTime>,
    pub quantity: Quantity,
    /// How many records it comes from.
    pub records: usize,
}

impl Outcome<'_> {
    pub fn is_empty(&self) -> bool {
        self.verdict.is_none() && self.readings.is_empty() && self.figures.is_empty()
    }

    /// The answer for programs.
    pub fn values(&self, query: &Query) -> Vec<AnswerValue> {
        if query.reduce == Reduce::Exists {
            return self.verdict.map(AnswerValue::Boolean).into_iter().collect();
        }
        if self.readings.is_empty() {
            let is_count = matches!(query.overall.unwrap_or(query.reduce), Reduce::Count | Reduce::Distinct);
            let value = |Figure { quantity, .. }: &Figure| match is_count {
                true => AnswerValue::Count(quantity.number as u64),
                false => Datum::Number(Cow::Borrowed(quantity)).value(),
            };
            return self.figures.iter().map(value).collect();
        }
        // A series keeps a value that recurs. A set of names or times does not, nor do ties.
        let is_tie = query.select.pick.last().is_some_and(|pick| pick.take == 1 && !pick.each);
        let is_series = query.field.is_numeric() && !is_tie;
        let mut seen = FxHashSet::default();
        let is_new = |reading: &&Reading| is_series || seen.insert(reading.data.iter().map(fingerprint).collect_vec());
        let values = self
            .readings
            .iter()
            .filter(is_new)
            .flat_map(|reading| &reading.data)
            .filter(|datum| **datum != Datum::Text("".into()));
        let mut seen = FxHashSet::default();
        values.filter(|datum| query.field.is_numeric() || seen.insert(fingerprint(datum))).map(Datum::value).collect()
    }
}

/// Equal for two data that a reader would call the same.
fn fingerprint(datum: &Datum) -> String {
    match datum {
        Datum::Number(quantity) => quantity.to_string(),
        Datum::Text(text) => text.to_lowercase(),
        Datum::Time(time) => time.to_string(),
        Datum::Truth(truth) => truth.to_string(),
    }
}

impl<'a> Executor<'a> {
    pub fn run(&self, query: &Query) -> Outcome<'a> {
        let selection = &query.select;
        let mut selected = self.gather(selection, query.reduce == Reduce::Exists);
        if (query.field == Field::Value || query.reduce == Reduce::Count && selection.topic.is_measured())
            && selection.topic != Topic::Microbiology
        {
            // "The last creatinine" is the last that has a value.
            selected.require(Omission::NoValue, |row| {
                row.value().is_some()
                    || row.components().iter().any(|part| part.value.is_some())
                    || row.is(Topic::Microbiology)
            });
        }
        if query.field == Field::Dose {
            doses::leave_out_the_withdrawn(&mut selected);
        }
        if query.field == Field::StopReason {
            let withheld =
                selected.unaffirmed.iter().filter(|row| row.fact.details(DetailKind::StatusReason).next().is_some());
            selected.rows.extend(withheld.chain(&selected.echoes).copied().collect_vec());
            selected.rows.sort_by_key(Row::instant);
        }
        self.pick(&mut selected, selection);
        let mut outcome = Outcome { selected, ..Outcome::default() };
        match query.reduce {
            Reduce::Exists => self.decide(&mut outcome, query),
            Reduce::List | Reduce::Trend => self.list(&mut outcome, query),
            Reduce::Span => outcome.figures.extend(self.span(&outcome.selected.rows, query)),
            _ => self.tally(&mut outcome, query),
        }
        outcome
    }

    fn list(&self, outcome: &mut Outcome<'a>, query: &Query) {
        let readings = &mut outcome.readings;
        outcome.selected.require(Omission::NoValue, |row| {
            let data = self.read(row, query);
            let has_data = !data.is_empty();
            readings.extend(has_data.then_some(Reading { row, data }));
            has_data
        });
        if query.select.topic == Topic::Allergy && outcome.readings.is_empty() {
            outcome.denials = self.none_known(&query.select);
        }
    }

    fn span(&self, rows: &[Row<'a>], query: &Query) -> Option<Figure> {
        let start = rows.iter().filter(|row| !row.is_dated_by_note()).find_map(Row::time)?;
        let end = if rows.iter().any(|row| self.is_ongoing(*row)) {
            self.context.present()
        } else {
            self.end(*rows.last()?)?;
            rows.iter().filter_map(|row| self.end(*row)).max_by_key(ClinicalTime::instant)?
        };
        Some(Figure { period: None, quantity: length_of_time(start, end, query.unit.as_deref())?, records: rows.len() })
    }

    fn tally(&self, outcome: &mut Outcome<'a>, query: &Query) {
        let selected = &mut outcome.selected;
        if query.reduce != Reduce::Distinct {
            // The drugs of a mixture are one order.
            selected.rows.dedup_by(|next, first| next.item.fact == first.item.fact && next.is_in_mixture());
        }
        if query.per.is_some() {
            selected.require(Omission::Undated, |row| self.time_by(row, query.select.clock).is_some());
        }
        let (numbers, unit) =
            if query.reduce.needs_numbers() { self.numbers(selected, query) } else { Default::default() };
        let rows = &selected.rows;
        let period_at = |row: Row| Some(period_of(self.time_by(row, query.select.clock)?, query.per?));
        // A total that lacks some of its doses is a lower bound.
        let is_total = query.reduce == Reduce::Sum && query.field == Field::Dose;
        let lacking =
            selected.omissions.iter().filter(|(why, _)| matches!(why, Omission::NoValue | Omission::NotComparable));
        let lacking: Vec<_> =
            lacking.flat_map(|(_, rows)| rows).filter(|_| is_total).map(|row| period_at(*row)).dedup().collect();
        let figure = |period, members: &[usize]| {
            let number = match query.reduce {
                Reduce::Count => members.len() as f64,
                Reduce::Distinct if query.field == Field::Name && query.select.topic.is_drug() => {
                    members.iter().map(|&at| rows[at].label()).unique().count() as f64
                }
                Reduce::Distinct if query.field == Field::Name => {
                    members.iter().map(|&at| rows[at].identity()).collect::<FxHashSet<_>>().len() as f64
                }
                Reduce::Distinct => members
                    .iter()
                    .flat_map(|&at| self.read(rows[at], query))
                    .map(|datum| fingerprint(&datum))
                    .unique()
                    .count() as f64,
                reduce => fold(reduce, members.iter().map(|&at| numbers[at]).collect())?,
            };
            let comparator = lacking.contains(&period).then_some(Comparator::AtLeast);
            Some(Figure {
                period,
                quantity: Quantity { comparator, ..Quantity::new(number, &*unit) },
                records: members.len(),
            })
        };
        let all = (0..rows.len()).collect_vec();
        if query.per.is_some() {
            let period = |at: &usize| period_at(rows[*at]);
            let periods = all
                .into_iter()
                .into_group_map_by(period)
                .into_iter()
                .sorted_by_key(|(period, _)| period.map(|time| time.start));
            outcome.figures = periods.filter_map(|(period, members)| figure(period, &members)).collect();
            if let Some(overall) = query.overall {
                outcome.periods = std::mem::take(&mut outcome.figures);
                let is_counted = !outcome.periods.is_empty() || !selected.unmet.is_empty();
                outcome.figures.extend(joined(&outcome.periods, overall).filter(|_| is_counted));
            }
        } else if !rows.is_empty() || !selected.unmet.is_empty() && !query.reduce.needs_numbers() {
            outcome.figures.extend(figure(None, &all));
        }
    }

    /// A number for each row that stays, all in one unit.
    fn numbers(&self, selected: &mut Selected<'a>, query: &Query) -> (Vec<f64>, String) {
        let mut amounts = Vec::with_capacity(selected.rows.len());
        selected.require(Omission::NoValue, |row| self.amount(row, query).map(|amount| amounts.push(amount)).is_some());
        let unit =
            query.unit.as_deref().or_else(|| Self::usual_unit(amounts.iter().map(AsRef::as_ref))).unwrap_or_default();
        let (mut numbers, mut each) = (Vec::with_capacity(amounts.len()), amounts.iter());
        selected.require(Omission::NotComparable, |row| {
            // "<0.04" is no number to add up.
            let exact = each.next().filter(|amount| amount.comparator.is_none());
            exact.and_then(|amount| self.number_in(row, amount, unit)).map(|number| numbers.push(number)).is_some()
        });
        (numbers, unit.into())
    }

    /// The record before the one that a query for the last value gave.
    pub fn previous(&self, outcome: &Outcome<'a>, query: &Query) -> Option<Row<'a>> {
        let ([pick], [reading]) = (query.select.pick.as_slice(), outcome.readings.as_slice()) else { return None };
        let is_before = |row: &&Row| {
            row.instant().is_some() && row.instant() < reading.row.instant() && row.identity() == reading.row.identity()
        };
        outcome.selected.unpicked.iter().rev().find(is_before).copied().filter(|_| pick.from == End::Last)
    }
}

fn joined(periods: &[Figure], overall: Reduce) -> Option<Figure> {
    let quantity = if overall == Reduce::Count {
        Quantity::new(periods.len() as f64, "")
    } else {
        let unit = &periods.first()?.quantity.unit;
        let number = fold(overall, periods.iter().map(|period| period.quantity.number).collect())?;
        // What is made of lower bounds is one too.
        let comparator = periods.iter().find_map(|period| period.quantity.comparator);
        Quantity { comparator, ..Quantity::new(number, &**unit) }
    };
    Some(Figure { period: None, quantity, records: periods.iter().map(|period| period.records).sum() })
}

fn fold(reduce: Reduce, mut numbers: Vec<f64>) -> Option<f64> {
    let (count, sum) = (numbers.len(), numbers.iter().sum::<f64>());
    let folded = match reduce {
        Reduce::Sum => sum,
        Reduce::Mean => sum / count as f64,
        Reduce::Least => numbers.into_iter().reduce(f64::min)?,
        Reduce::Most => numbers.into_iter().reduce(f64::max)?,
        Reduce::Change => numbers.get(1..)?.last()? - numbers[0],
        Reduce::Median => {
            numbers.sort_unstable_by(f64::total_cmp);
            (numbers.get(count / 2)? + numbers[(count - 1) / 2]) / 2.0
        }
        _ => return None,
    };
    Some(without_float_noise(folded))
}

/// 0.1 + 0.2 is 0.3 to a reader.
pub(super) fn without_float_noise(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}

fn period_of(time: ClinicalTime, per: Period) -> ClinicalTime {
    let wall = time.start;
    let (start, precision) = match per {
        Period::Hour => (wall.date().at(wall.hour(), 0, 0, 0), Precision::Minute),
        Period::Day => (wall, Precision::Day),
        Period::Week => (wall.saturating_sub(i64::from(wall.weekday().to_monday_zero_offset()).days()), Precision::Day),
        Period::Month => (wall, Precision::Month),
        Period::Year => (wall, Precision::Year),
    };
    ClinicalTime::new(start, precision.min(time.precision), None)
}
