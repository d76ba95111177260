//! Each test's results over time, in one unit and with their reference ranges.

use std::cmp::Reverse;

use anamnesis_core::{Citation, PatientId, Quantity, Range, Result, Value};
use anamnesis_memory::Platform;
use anamnesis_memory::query::{Executor, Row, Selection, Topic};
use anamnesis_store::Caller;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{read_page, records_of};
use crate::reply::Flag;

const MOST_OF_EACH: usize = 12;
const MOST_OF_ONE: usize = 500;

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ResultsRequest)]
pub struct Test {
    /// The `test` of a series, for its last 500 results. Left out, every test gives its last 12.
    pub test: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ResultsOverTime)]
pub struct Results {
    /// The one that was measured last comes first.
    pub series: Vec<Series>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ResultSeries)]
pub struct Series {
    pub test: String,
    pub label: String,
    /// That of the last result.
    pub unit: String,
    pub is_vital: bool,
    /// How many dated, numeric results there are.
    pub total: usize,
    /// Oldest first.
    pub points: Vec<Point>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ResultPoint)]
pub struct Point {
    pub time: String,
    /// As the source gave it.
    pub shown: String,
    /// In the series' unit, as are `low` and `high`. Absent where it does not convert.
    pub value: Option<f64>,
    /// Beside a systolic `value`.
    pub diastolic: Option<f64>,
    /// Whether `value` is only a bound, as in "<0.04".
    pub is_bound: bool,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// For a blood pressure, whose `low` and `high` are the systolic's.
    pub diastolic_range: Option<Limits>,
    /// Whether the range is the usual one for adults, the source having given none.
    pub is_usual_range: bool,
    pub flag: Option<Flag>,
    pub citations: Vec<Citation>,
}

#[derive(Default, Serialize, ToSchema)]
#[schema(as = ResultLimits)]
pub struct Limits {
    pub low: Option<f64>,
    pub high: Option<f64>,
}

pub fn results(platform: &Platform, caller: &Caller, patient: PatientId, wanted: &Test) -> Result<Results> {
    read_page(platform, caller, patient, "results", |_, executor| {
        let most = if wanted.test.is_some() { MOST_OF_ONE } else { MOST_OF_EACH };
        let rows = executor.select(&Selection::of(Topic::Result)).rows.into_iter();
        let rows = rows.filter(|row| wanted.test.as_deref().is_none_or(|test| test == row.identity()));
        let by_test =
            rows.filter(|row| row.quantity().is_some() && row.time().is_some()).into_group_map_by(Row::identity);
        let last_day = |rows: &[Row]| rows.last()?.time().map(|time| time.start.date());
        let by_test =
            by_test.into_iter().sorted_by_cached_key(|(test, rows)| (Reverse(last_day(rows)), test.to_lowercase()));
        let series = by_test.filter_map(|(_, rows)| series(executor, &rows, most)).collect_vec();
        let records = records_of(series.iter().flat_map(|series| &series.points).flat_map(|point| &point.citations));
        Ok((Results { series }, records))
    })
}

fn series<'a>(executor: Executor<'a>, rows: &[Row<'a>], most: usize) -> Option<Series> {
    let last = rows.last()?;
    let unit = &last.quantity()?.unit;
    Some(Series {
        test: last.identity().into(),
        label: last.label().into(),
        unit: unit.clone(),
        is_vital: last.is(Topic::Vital),
        total: rows.len(),
        points: rows[rows.len().saturating_sub(most)..].iter().filter_map(|row| point(executor, *row, unit)).collect(),
    })
}

fn point<'a>(executor: Executor<'a>, row: Row<'a>, unit: &str) -> Option<Point> {
    let own = row.quantity()?;
    let number = |quantity: &Quantity| match quantity.unit.as_str() {
        // A limit without a unit is in that of its result.
        "" => executor.number_in(row, &Quantity { number: quantity.number, ..own.clone() }, unit),
        _ => executor.number_in(row, quantity, unit),
    };
    let limits =
        |range: Range| Limits { low: range.low.as_ref().and_then(number), high: range.high.as_ref().and_then(number) };
    let (systolic, diastolic) = row.pressures().map(<(_, _)>::from).unzip();
    let range = systolic.map_or_else(|| executor.range(row), |part| executor.range_of_part(part));
    let Limits { low, high } = range.map(limits).unwrap_or_default();
    Some(Point {
        time: row.time()?.to_string(),
        shown: row.shown_value()?,
        value: number(own),
        diastolic: diastolic
            .and_then(|part| if let Some(Value::Quantity(value)) = &part.value { number(value) } else { None }),
        is_bound: own.comparator.is_some(),
        low,
        high,
        diastolic_range: diastolic.and_then(|part| executor.range_of_part(part)).map(limits),
        is_usual_range: systolic.map_or(row.normal(), |part| part.normal.as_ref()).is_none(),
        flag: Flag::of(executor, row),
        citations: row.citations().collect(),
    })
}
