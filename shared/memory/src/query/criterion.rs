//! Whether a result is high, positive or past a bound. `None` where the record cannot tell.

use anamnesis_core::{Comparator, Component, Concept, DetailKind, Quantity, Range, Value};
use anamnesis_ontology::measures::Measure;

use super::{Criterion, Executor, Row, Topic, markers, words};

impl<'a> Executor<'a> {
    /// The test for these rows, whose latest unit is that of a bound without one.
    pub(super) fn judge(&self, criterion: &Criterion, rows: &[Row<'a>]) -> impl Fn(Row<'a>) -> Option<bool> + use<'a> {
        let (executor, criterion) = (*self, criterion.clone());
        let latest = rows.iter().rev().find_map(Row::quantity).map(|quantity| quantity.unit.as_str());
        move |row| executor.meets(row, &criterion, latest)
    }

    pub fn meets(&self, row: Row<'a>, criterion: &Criterion, usual_unit: Option<&str>) -> Option<bool> {
        let flagged = |flag| {
            let valued =
                row.value().and_then(|value| if let Value::Concept(concept) = value { Some(concept) } else { None });
            row.fact
                .details(DetailKind::Interpretation)
                .chain(valued)
                .any(|concept: &Concept| markers::is(flag, concept))
        };
        let bounded = |quantity: &Quantity, is, bound, unit: &Option<String>| {
            let number = self.number_in(row, quantity, unit.as_deref().or(usual_unit).unwrap_or(&quantity.unit))?;
            passes(number, quantity.comparator, is, bound)
        };
        match criterion {
            Criterion::Bound { is, number, diastolic, unit } => {
                let first = bounded(row.quantity()?, *is, *number, unit);
                let Some(bound) = diastolic else { return first };
                let Some(Value::Quantity(lower)) = &row.pressures()?[1].value else { return None };
                let second = bounded(lower, *is, *bound, unit);
                // A pressure is over 140/90 if either number is, and under it only if both are.
                if matches!(is, Comparator::Above | Comparator::AtLeast) {
                    either(first, second)
                } else {
                    Some(first? && second?)
                }
            }
            Criterion::Between { low, high, unit } => {
                let quantity = row.quantity()?;
                Some(
                    bounded(quantity, Comparator::AtLeast, *low, unit)?
                        && bounded(quantity, Comparator::AtMost, *high, unit)?,
                )
            }
            Criterion::High | Criterion::Low => {
                let (flag, side) = if *criterion == Criterion::High {
                    ("flag high", Comparator::Above)
                } else {
                    ("flag low", Comparator::Below)
                };
                let is_rated = ["flag high", "flag low", "flag normal"].into_iter().any(flagged);
                if is_rated { Some(flagged(flag)) } else { self.is_out_of_range(row, side) }
            }
            Criterion::Abnormal if flagged("flag abnormal") => Some(true),
            Criterion::Abnormal if row.is(Topic::Microbiology) => self.is_positive(row),
            Criterion::Abnormal => {
                either(self.meets(row, &Criterion::High, None), self.meets(row, &Criterion::Low, None))
            }
            Criterion::Normal => self.meets(row, &Criterion::Abnormal, None).map(|abnormal| !abnormal),
            Criterion::Critical => {
                row.fact.details(DetailKind::Interpretation).next().map(|_| flagged("flag critical"))
            }
            Criterion::Positive => self.is_positive(row),
            Criterion::Negative => self.is_positive(row).map(|positive| !positive),
            Criterion::Susceptible => row.rating().map(|rating| rating == "susceptible"),
            Criterion::Resistant => row.rating().map(|rating| rating == "resistant"),
            Criterion::Smoker | Criterion::FormerSmoker | Criterion::EverSmoker => {
                let (now, ever) = smoking(&row.value()?.to_string());
                match criterion {
                    Criterion::Smoker => now,
                    Criterion::EverSmoker => ever,
                    _ => either(now, ever.map(|ever| !ever)).map(|is_other| !is_other),
                }
            }
        }
    }

    /// The source's range, or failing that the usual one for adults.
    pub fn range(&self, row: Row<'a>) -> Option<Range> {
        row.normal().cloned().or_else(|| self.usual_range(row.group.measure))
    }

    /// The same for one number of a blood pressure.
    pub fn range_of_part(&self, part: &Component) -> Option<Range> {
        part.normal.clone().or_else(|| self.usual_range(self.ontology.measures.identify(&part.concept)))
    }

    /// A row's range in the unit of its value. A usual range that does not convert says nothing of it.
    pub fn range_beside(&self, row: Row<'a>) -> Option<Range> {
        let (range, measures) = (self.range(row)?, &self.ontology.measures);
        let quantity = row.quantity().filter(|_| row.pressures().is_none())?;
        let unit = measures.unit_of(quantity, row.group.measure);
        let restated = |limit: &Option<Quantity>| match limit {
            Some(limit) if !limit.unit.is_empty() && !unit.is_empty() => {
                let number = self.number_in(row, limit, unit)?;
                let rounded = if number == limit.number { number } else { format!("{number:.2e}").parse().ok()? };
                Some(Some(Quantity::new(rounded, unit)))
            }
            _ => Some(limit.clone()),
        };
        let converted = restated(&range.low).zip(restated(&range.high)).map(|(low, high)| Range { low, high });
        converted.or_else(|| row.normal().cloned())
    }

    fn usual_range(&self, measure: Option<&Measure>) -> Option<Range> {
        const ADULT_YEARS: i16 = 18;
        measure?.normal().filter(|_| self.age_at(self.context.present()).is_none_or(|age| age >= ADULT_YEARS))
    }

    fn is_out_of_range(&self, row: Row<'a>, side: Comparator) -> Option<bool> {
        let beyond = |quantity: &Quantity, range: Range| {
            let Some(limit) = (if side == Comparator::Above { range.high } else { range.low }) else {
                return Some(false);
            };
            let unit = if limit.unit.is_empty() { &quantity.unit } else { &limit.unit };
            passes(self.number_in(row, quantity, unit)?, quantity.comparator, side, limit.number)
        };
        let Some(pressures) = row.pressures() else { return beyond(row.quantity()?, self.range(row)?) };
        let [systolic, diastolic] = pressures.map(|part| {
            let Some(Value::Quantity(quantity)) = &part.value else { return None };
            beyond(quantity, self.range_of_part(part)?)
        });
        either(systolic, diastolic)
    }

    fn is_positive(&self, row: Row<'a>) -> Option<bool> {
        if !self.organisms(row).is_empty() {
            return Some(true);
        }
        let stated = row.value().map(Value::to_string).into_iter();
        let mut readings = stated.chain(row.fact.details(DetailKind::Interpretation).map(|flag| flag.label.clone()));
        readings.find_map(|reading| polarity(&reading))
    }

    /// What a microbiology test found: the records below it, or the organism that is its value.
    pub fn organisms(&self, row: Row<'a>) -> Vec<&'a str> {
        let mut found: Vec<&str> =
            self.below(row, Topic::Organism).iter().map(|organism| organism.concept().label.as_str()).collect();
        if let (true, Some(Value::Concept(value))) = (row.is(Topic::Microbiology), row.value()) {
            let is_culture = markers::in_key("microbiology", &row.group.key);
            let is_named =
                is_culture && polarity(&value.label).is_none() && !markers::in_text("no organism", &value.label);
            found.extend(is_named.then_some(value.label.as_str()));
        }
        found
    }
}

impl Row<'_> {
    /// What the laboratory made of a susceptibility test.
    pub fn rating(&self) -> Option<&'static str> {
        let flags = ["flag resistant", "flag intermediate", "flag susceptible"];
        flags.into_iter().find(|flag| markers::flags(flag, self.fact))?.strip_prefix("flag ")
    }
}

/// By its first sentence, since what follows is often a caveat: "Positive. A negative result does not ...".
fn polarity(reading: &str) -> Option<bool> {
    let key = words::key(reading.split(". ").next()?);
    if markers::in_key("negative", &key) { Some(false) } else { markers::in_key("positive", &key).then_some(true) }
}

/// Whether a smoking status says that the patient smokes, and that they ever have.
fn smoking(status: &str) -> (Option<bool>, Option<bool>) {
    let readings = [
        ("smoking unknown", (None, None)),
        ("never smoked", (Some(false), Some(false))),
        ("has quit", (Some(false), Some(true))),
        ("does not smoke", (Some(false), None)),
        ("smokes", (Some(true), Some(true))),
    ];
    readings
        .into_iter()
        .find(|(marker, _)| markers::in_text(marker, status))
        .map_or((None, None), |(_, reading)| reading)
}

fn either(one: Option<bool>, other: Option<bool>) -> Option<bool> {
    if one == Some(true) || other == Some(true) { Some(true) } else { one.and(other) }
}

/// "<0.04" is not above 0.1, and cannot tell whether it is above 0.01.
pub(super) fn passes(number: f64, reported: Option<Comparator>, is: Comparator, bound: f64) -> Option<bool> {
    // Converting a unit must not push 100.4 °F across 38 °C.
    let number = if (number - bound).abs() <= 1e-9 * bound.abs() { bound } else { number };
    let wants_more = matches!(is, Comparator::Above | Comparator::AtLeast);
    match reported {
        Some(Comparator::Below) => (number <= bound).then_some(!wants_more),
        Some(Comparator::AtMost) => (number < bound).then_some(!wants_more),
        Some(Comparator::Above) => (number >= bound).then_some(wants_more),
        Some(Comparator::AtLeast) => (number > bound).then_some(wants_more),
        None => Some(match is {
            Comparator::Below => number < bound,
            Comparator::AtMost => number <= bound,
            Comparator::AtLeast => number >= bound,
            Comparator::Above => number > bound,
        }),
    }
}
