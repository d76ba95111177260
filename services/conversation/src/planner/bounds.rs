//! Limits that a clause sets: on time, on a value, and on how often.

use anamnesis_core::Comparator;
use anamnesis_memory::query::{Contrast, Criterion, End, Executor, Pick, Selection, Times, Topic, Window};
use itertools::Itertools;

use super::lexicon::Meaning;
use super::pieces::Piece;

/// "Since 2020 and before March".
pub(super) fn intersection(windows: Vec<Window>) -> Option<Window> {
    match windows.as_slice() {
        [] => Some(Window::default()),
        [only] => Some(*only),
        [start, end] if start.from.is_some() && end.from.is_none() => Some(Window { from: start.from, to: end.to }),
        _ => None,
    }
}

/// The comparison at the start of the run, and how many pieces it takes.
pub(super) fn comparator_at(run: &[Piece]) -> Option<(Comparator, usize)> {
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

pub(super) fn bound_at(run: &[Piece]) -> Option<(Criterion, usize)> {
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
pub(super) fn times_at(run: &[Piece]) -> Option<(Times, usize)> {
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

/// Gives a bare bound the unit in which its number is plausible: "creatinine above 2" is not in umol/L, nor "temperature
/// above 101" in Celsius. `None` if it is far from every value in every unit, as 12,000 is from a count in thousands.
pub(super) fn settle_unit(select: &mut Selection, executor: Executor) -> Option<()> {
    const SAMPLE: u32 = 50;
    const IMPLAUSIBLE: f64 = 200.0;
    let (number, unit) = match &mut select.value {
        Some(
            Criterion::Bound { number, unit: unit @ None, .. }
            | Criterion::Between { high: number, unit: unit @ None, .. },
        ) => (*number, unit),
        _ => return Some(()),
    };
    if select.topic != Topic::Result || select.names.len() != 1 || number <= 0.0 {
        return Some(());
    }
    let rows = executor
        .select(&Selection::named(Topic::Result, &select.names[0]).picking(Pick { take: SAMPLE, ..End::Last.into() }))
        .rows;
    // How many times too large or too small the number is, beside the nearest value or limit of a range.
    let distance = |unit: &str| {
        let value =
            |row| executor.converted(row, unit).or_else(|| row.quantity().filter(|own| own.unit == unit).cloned());
        let limits =
            rows.iter().filter_map(|row| executor.range(*row)).flat_map(|range| [range.low, range.high]).flatten();
        let numbers = rows
            .iter()
            .copied()
            .filter_map(value)
            .chain(limits.filter(|limit| limit.unit == unit))
            .map(|known| known.number);
        numbers.filter(|known| *known > 0.0).map(|known| (known / number).max(number / known)).reduce(f64::min)
    };
    let nearest = |units: Vec<&str>| {
        units
            .into_iter()
            .filter_map(|unit| Some((distance(unit)?, unit.to_owned())))
            .min_by(|one, other| one.0.total_cmp(&other.0))
    };
    let charted = rows.iter().rev().filter_map(|row| Some(row.quantity()?.unit.as_str())).unique().collect();
    let Some(own) = nearest(charted) else { return Some(()) };
    let other = nearest(executor.usual_units(*rows.last()?).into_iter().flatten().collect());
    let is_likelier = |other: &(f64, String)| own.0 > 2.0 && other.0 < 1.2 || own.0 > 25.0 && other.0 < 5.0;
    let (distance, likeliest) = other.filter(is_likelier).unwrap_or(own);
    *unit = Some(likeliest).filter(|unit| !unit.is_empty());
    (distance < IMPLAUSIBLE).then_some(())
}
