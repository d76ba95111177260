//! The executor, with its index and its shortcuts, against a plain loop over random charts and plans.

use anamnesis_core::{AnswerValue, Comparator, DetailKind, FactKind, Role, Status};
use anamnesis_memory::Chart;
use anamnesis_memory::query::{
    Context, Criterion, End, Executor, Field, Period, Pick, Query, Reach, Reduce, Relation, Selection, Sequence, Topic,
    Window,
};
use itertools::Itertools;
use jiff::ToSpan;
use rand::prelude::*;

use crate::ONTOLOGY;
use crate::chart::{entry, records, result, time};

/// Each test's labels, its unit, and a second unit that is ten times as small.
const TESTS: [([&str; 2], &str, &str); 2] =
    [(["Hemoglobin", "Hgb"], "g/dL", "g/L"), (["Albumin", "albumin"], "g/dL", "g/L")];
const STAYS: [(&str, i64, i64); 3] = [("a", 10, 50), ("b", 80, 130), ("c", 170, 220)];
const HOURS: i64 = 240;

#[derive(Clone, Copy)]
struct Sample {
    test: usize,
    hour: i64,
    /// In the larger unit.
    value: f64,
    is_cancelled: bool,
}

fn at(hour: i64) -> String {
    (jiff::civil::date(2025, 1, 27).at(0, 0, 0, 0) + hour.hours()).to_string()
}

fn stay_of(hour: i64) -> Option<usize> {
    STAYS.iter().position(|(_, start, end)| (start..=end).contains(&&hour))
}

fn chart(samples: &[Sample], random: &mut StdRng) -> Chart {
    let stays = STAYS.map(|(id, start, end)| {
        entry(FactKind::Encounter, "Stay", &at(start)).id(id).until(&at(end)).with(DetailKind::Class, "IMP")
    });
    let results = samples.iter().map(|sample| {
        let (labels, large, small) = TESTS[sample.test];
        let (number, unit) = if random.random_bool(0.3) { (sample.value * 10.0, small) } else { (sample.value, large) };
        let status = if sample.is_cancelled { Status::Cancelled } else { Status::Completed };
        let result = result(labels.choose(random).unwrap(), &at(sample.hour), number, unit).status(status);
        match stay_of(sample.hour).filter(|_| random.random()) {
            Some(stay) => result.link(Role::Encounter, STAYS[stay].0),
            None => result,
        }
    });
    Chart::of(records(stays.into_iter().chain(results), &ONTOLOGY))
}

struct Case {
    test: usize,
    cut: Option<i64>,
    from: Option<i64>,
    to: Option<i64>,
    stay: Option<usize>,
    /// Within so many hours after the other test.
    after: Option<i64>,
    above: Option<f64>,
    pick: Option<Pick>,
    reduce: Reduce,
    is_daily: bool,
    overall: Option<Reduce>,
    /// Asks for all results but the other test's, in place of naming this one.
    is_by_exception: bool,
    /// Asks whether each is above this.
    all_above: Option<f64>,
}

impl Case {
    fn random(random: &mut StdRng) -> Self {
        use Reduce::*;
        let mut maybe = |below: i64| random.random_bool(0.3).then(|| random.random_range(0..below));
        let (cut, from, length, stay, after, above) =
            (maybe(HOURS), maybe(HOURS), maybe(HOURS), maybe(3), maybe(30), maybe(8));
        let from_end = *[End::First, End::Last, End::Highest, End::Lowest].choose(random).unwrap();
        let pick =
            Pick { from: from_end, skip: random.random_range(0..3), take: random.random_range(1..4), each: false };
        let reduce = *[List, Exists, Count, Sum, Mean, Median, Least, Most].choose(random).unwrap();
        let is_daily = !matches!(reduce, List | Exists) && random.random();
        Self {
            test: random.random_range(0..2),
            cut,
            from,
            to: length.map(|length| from.unwrap_or(0) + length),
            stay: stay.map(|stay| stay as usize),
            after,
            above: above.map(|bound| bound as f64 + 0.5),
            pick: random.random::<bool>().then_some(pick),
            reduce,
            is_daily,
            overall: [Count, Mean, Most].choose(random).copied().filter(|_| is_daily && random.random()),
            is_by_exception: random.random_bool(0.3),
            all_above: (reduce == Exists && random.random()).then(|| f64::from(random.random_range(0..4)) + 0.5),
        }
    }

    fn query(&self) -> Query {
        let named = |test: usize| Selection::named(Topic::Result, TESTS[test].0[0]);
        let stay =
            |skip: usize| Selection::of(Topic::Admission).picking(Pick { skip: skip as u32, ..End::First.into() });
        let after = |hours: i64| Relation {
            sequence: Some(Sequence::After),
            within: Some(Reach::Hours(hours as f64)),
            anchor: named(1 - self.test),
        };
        let above =
            |number| Criterion::Bound { is: Comparator::Above, number, diastolic: None, unit: Some("g/dL".into()) };
        let subject = match self.is_by_exception {
            true => Selection { without: named(1 - self.test).names, ..Selection::of(Topic::Result) },
            false => named(self.test),
        };
        let select = Selection {
            window: Window { from: self.from.map(|hour| time(&at(hour))), to: self.to.map(|hour| time(&at(hour))) },
            during: self.stay.map(stay).map(Box::new),
            relation: self.after.map(after).map(Box::new),
            value: self.above.map(above),
            pick: self.pick.into_iter().collect(),
            ..subject
        };
        Query {
            per: self.is_daily.then_some(Period::Day),
            overall: self.overall,
            test: self.all_above.map(above),
            every: self.all_above.is_some(),
            unit: Some("g/dL".into()),
            ..Query::new(select, Field::Value, self.reduce)
        }
    }

    fn expected(&self, samples: &[Sample]) -> Vec<f64> {
        let known = samples
            .iter()
            .filter(|sample| !sample.is_cancelled && self.cut.is_none_or(|cut| sample.hour <= cut))
            .collect_vec();
        let follows = |sample: &Sample, hours| {
            known.iter().any(|other| other.test != self.test && (1..=hours).contains(&(sample.hour - other.hour)))
        };
        let mut meant = known.clone();
        meant.retain(|sample| {
            sample.test == self.test
                && (self.from.unwrap_or(0)..=self.to.unwrap_or(HOURS)).contains(&sample.hour)
                && self.stay.is_none_or(|stay| stay_of(sample.hour) == Some(stay))
                && self.after.is_none_or(|hours| follows(sample, hours))
        });
        let measured = meant.len();
        meant.retain(|sample| self.above.is_none_or(|bound| sample.value > bound));
        let is_any_unmet = meant.len() < measured;
        if let Some(pick) = self.pick {
            let rank = |sample: &Sample| match pick.from {
                End::First => sample.hour,
                End::Last => -sample.hour,
                End::Lowest => sample.value as i64,
                _ => -sample.value as i64,
            };
            let ranks = meant
                .iter()
                .map(|sample| rank(sample))
                .sorted()
                .dedup()
                .skip(pick.skip as usize)
                .take(pick.take as usize)
                .collect_vec();
            meant.retain(|sample| ranks.contains(&rank(sample)));
        }
        if meant.is_empty() {
            let is_denied = is_any_unmet
                && matches!(self.reduce, Reduce::Exists | Reduce::Count)
                && !self.is_daily
                && self.all_above.is_none()
                || is_any_unmet && self.overall == Some(Reduce::Count);
            return Vec::from_iter(is_denied.then_some(0.0));
        }
        let periods = meant
            .iter()
            .map(|sample| (if self.is_daily { sample.hour / 24 } else { 0 }, sample.value))
            .into_group_map();
        let reduced = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            let (count, sum) = (values.len(), values.iter().sum::<f64>());
            match self.reduce {
                Reduce::Exists => vec![f64::from(self.all_above.is_none_or(|bound| values[0] > bound))],
                Reduce::Count => vec![count as f64],
                Reduce::Sum => vec![sum],
                Reduce::Mean => vec![sum / count as f64],
                Reduce::Median => vec![(values[count / 2] + values[(count - 1) / 2]) / 2.0],
                Reduce::Least => vec![values[0]],
                Reduce::Most => vec![values[count - 1]],
                _ if self.pick.is_some_and(|pick| pick.take == 1) => values.into_iter().dedup().collect(),
                _ => values,
            }
        };
        let each =
            periods.into_iter().sorted_by_key(|(day, _)| *day).flat_map(|(_, values)| reduced(values)).collect_vec();
        match self.overall {
            None => each,
            Some(Reduce::Count) => vec![each.len() as f64],
            Some(Reduce::Mean) => vec![each.iter().sum::<f64>() / each.len() as f64],
            Some(_) => vec![each.into_iter().fold(f64::MIN, f64::max)],
        }
    }
}

#[test]
fn the_executor_agrees_with_a_plain_loop() {
    let mut answered = 0;
    for seed in 0..30 {
        let mut random = StdRng::seed_from_u64(seed);
        let sample = |_| Sample {
            test: random.random_range(0..2),
            hour: random.random_range(0..HOURS / 2) * 2,
            value: random.random_range(1..9).into(),
            is_cancelled: random.random_bool(0.1),
        };
        let samples = (0..seed * 4).map(sample).collect_vec();
        let chart = chart(&samples, &mut random);
        for round in 0..100 {
            let case = Case::random(&mut random);
            let (query, context) =
                (case.query(), Context { as_of: case.cut.map(|hour| time(&at(hour))), ..crate::context() });
            let number = |value| match value {
                AnswerValue::Boolean(truth) => f64::from(u8::from(truth)),
                AnswerValue::Count(count) => count as f64,
                AnswerValue::Number(number) => number,
                AnswerValue::Text(_) => f64::NAN,
            };
            let mut got = Executor::new(&chart, &ONTOLOGY, &context)
                .run(&query)
                .values(&query)
                .into_iter()
                .map(number)
                .collect_vec();
            if case.reduce == Reduce::List {
                got.sort_by(f64::total_cmp);
            }
            let wanted = case.expected(&samples);
            let agrees =
                got.len() == wanted.len() && got.iter().zip(&wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-6);
            assert!(agrees, "seed {seed}, round {round}: {got:?}, wanted {wanted:?}, for {}", serde_json::json!(query));
            answered += usize::from(!got.is_empty());
        }
    }
    assert!(answered > 1000, "only {answered} cases had an answer");
}
