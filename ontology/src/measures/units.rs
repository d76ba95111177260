//! Units, as UCUM and as people write them.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Measure;
use crate::drugs::table::{list, rows};

const UNITS: &str = include_str!("../../data/measures/units.tsv");
const SPELLINGS: &str = include_str!("../../data/measures/spellings.tsv");

static ATOMS: LazyLock<FxHashMap<&str, (&str, f64)>> = LazyLock::new(|| {
    let atoms = rows(UNITS).flat_map(|[dimension, size, names]| {
        list(names).map(move |name| (name, (dimension, size.parse().expect("a unit's size is a number"))))
    });
    atoms.collect()
});

static WHOLE: LazyLock<FxHashMap<&str, &str>> =
    LazyLock::new(|| rows(SPELLINGS).flat_map(|[unit, names]| list(names).map(move |name| (name, unit))).collect());

type Bounded = (&'static str, RangeInclusive<f64>);

static BARE: LazyLock<FxHashMap<&str, Vec<Bounded>>> = LazyLock::new(|| {
    let mut known = FxHashMap::<_, Vec<_>>::default();
    for [unit, least, most, measures] in rows(include_str!("../../data/measures/bare.tsv")) {
        let within = least.parse().unwrap_or(f64::MIN)..=most.parse().unwrap_or(f64::MAX);
        list(measures).for_each(|measure| known.entry(measure).or_default().push((unit, within.clone())));
    }
    known
});

pub(super) fn of_bare_number(number: f64, measure: &Measure) -> Option<&'static str> {
    BARE.get(measure.name)?.iter().find(|(_, within)| within.contains(&number)).map(|(unit, _)| *unit)
}

/// Dimensions never cancel, so that mg/g is not taken for mmol/mol or a percentage.
struct Unit {
    size: f64,
    above: &'static str,
    below: Vec<&'static str>,
}

pub(super) fn is_unit(text: &str) -> bool {
    let text = tidy(text);
    let is_number = text.parse::<f64>().is_ok();
    !text.is_empty() && !is_number && (celsius_scale(&text).is_some() || parse(&text).is_some())
}

pub(super) fn convert(number: f64, from: &str, to: &str, measure: Option<&Measure>) -> Option<f64> {
    let (from, to) = (tidy(from), tidy(to));
    if from == to {
        return Some(number);
    }
    if let (Some((zero, degree)), Some((to_zero, to_degree))) = (celsius_scale(&from), celsius_scale(&to)) {
        return Some(rounded((number - zero) * degree / to_degree + to_zero));
    }
    let name = measure.map_or("", Measure::name);
    let converted = match (name, from.to_lowercase().as_str(), to.to_lowercase().as_str()) {
        // The NGSP's master equation.
        ("hemoglobin A1c", "%", "mmol/mol") => (number - 2.152) / 0.09148,
        ("hemoglobin A1c", "mmol/mol", "%") => number * 0.09148 + 2.152,
        ("hematocrit", "l/l", "%") => number * 100.0,
        ("hematocrit", "%", "l/l") => number / 100.0,
        ("urine albumin/creatinine ratio" | "urine protein/creatinine ratio", "mg/mmol", "mg/g") => number * 8.84,
        ("urine albumin/creatinine ratio" | "urine protein/creatinine ratio", "mg/g", "mg/mmol") => number / 8.84,
        // Laboratories often leave the body surface out of the unit.
        ("eGFR", "ml/min", "ml/min/1.73m2") | ("eGFR", "ml/min/1.73m2", "ml/min") => number,
        _ => number * factor(&parse(&from)?, &parse(&to)?, measure)?,
    };
    Some(rounded(converted))
}

fn factor(from: &Unit, to: &Unit, measure: Option<&Measure>) -> Option<f64> {
    let moles = |dimension| match dimension {
        "amount" => Some(1.0),
        "mass" => Some(1.0 / measure?.molar_mass?),
        "charge" => Some(1.0 / measure?.charge?),
        _ => None,
    };
    let bridge = if from.above == to.above { 1.0 } else { moles(from.above)? / moles(to.above)? };
    (from.below == to.below).then_some(from.size / to.size * bridge)
}

/// Drops binary noise, so that 1.1 g/L equals 110 mg/dL.
fn rounded(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}

/// The reading at 0 °C, and the size of a degree.
fn celsius_scale(unit: &str) -> Option<(f64, f64)> {
    match unit {
        "Cel" => Some((0.0, 1.0)),
        "degF" => Some((32.0, 5.0 / 9.0)),
        _ => None,
    }
}

/// Without spaces, brackets and annotations, and in one spelling.
fn tidy(unit: &str) -> String {
    let unit = unit.replace(" per ", "/").replace("{1.73_m2}", "1.73m2");
    let mut in_annotation = false;
    let kept = unit.chars().filter(|c| {
        in_annotation |= *c == '{';
        let is_kept = !in_annotation && !c.is_whitespace() && !"[]()".contains(*c);
        in_annotation &= *c != '}';
        is_kept
    });
    let unit: String = kept.collect::<String>().replace(['µ', 'μ'], "u").replace('²', "2").replace('³', "3");
    let whole = WHOLE.get(unit.as_str()).or_else(|| WHOLE.get(unit.to_lowercase().as_str()));
    whole.map_or(unit, |whole| (*whole).into())
}

fn parse(unit: &str) -> Option<Unit> {
    let mut terms = unit.split('/');
    let (above, mut size) = match terms.next()? {
        "" if unit.is_empty() => return None,
        "" => ("count", 1.0),
        first => term(first)?,
    };
    let mut below = Vec::new();
    for (dimension, divisor) in terms.map(term).collect::<Option<Vec<_>>>()? {
        size /= divisor;
        below.push(dimension);
    }
    below.sort_unstable();
    Some(Unit { size, above, below })
}

/// A unit with any multiplier: "mL", "100mL", "x10^9", "10*3cells".
fn term(text: &str) -> Option<(&'static str, f64)> {
    let atom =
        |name: &str| ATOMS.get(name).or_else(|| ATOMS.get(name.to_lowercase().replace('^', "").as_str())).copied();
    atom(text).or_else(|| {
        let text = text.trim_start_matches(['x', 'X', '×', '*']);
        let power = ["10*", "10^", "10e", "10E"].iter().find_map(|ten| text.strip_prefix(ten));
        let digits = power.unwrap_or(text);
        let name = digits.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number: f64 = digits[..digits.len() - name.len()].parse().ok().filter(|number| *number > 0.0)?;
        let (dimension, size) = if name.is_empty() { ("count", 1.0) } else { atom(name.trim_start_matches('_'))? };
        Some((dimension, size * if power.is_some() { 10f64.powf(number) } else { number }))
    })
}
