//! Two queries held against each other.

use anamnesis_core::{AnswerValue, Quantity};
use itertools::Itertools;

use super::fields::length_of_time;
use super::reduce::without_float_noise;
use super::{Comparison, Contrast, Datum, Executor, Outcome};

pub struct Compared<'a> {
    pub left: Outcome<'a>,
    pub right: Outcome<'a>,
    /// `None` where a side does not give exactly one number, or their units do not meet.
    pub difference: Option<Quantity>,
}

impl Compared<'_> {
    pub fn value(&self, contrast: Contrast) -> Option<AnswerValue> {
        let difference = self.difference.as_ref()?.number;
        Some(match contrast {
            Contrast::Minus | Contrast::Change => AnswerValue::Number(difference),
            Contrast::Greater => AnswerValue::Boolean(difference > 0.0),
            Contrast::Less => AnswerValue::Boolean(difference < 0.0),
            Contrast::Equal => AnswerValue::Boolean(difference == 0.0),
        })
    }
}

impl<'a> Executor<'a> {
    pub fn compare(&self, comparison: &Comparison) -> Compared<'a> {
        let (left, right) = (self.run(&comparison.left), self.run(&comparison.right));
        let last = |outcome: &Outcome<'a>| outcome.selected.rows.last().copied();
        let is_change = comparison.contrast == Contrast::Change;
        let difference = last(&left).zip(last(&right)).and_then(|(one, other)| match (only(&left)?, only(&right)?) {
            (Datum::Time(left), Datum::Time(right)) => {
                let between = |start, end| length_of_time(start, end, comparison.left.unit.as_deref());
                let sign = if is_change { 1.0 } else { -1.0 };
                between(right, left)
                    .or_else(|| between(left, right).map(|length| Quantity::new(sign * length.number, length.unit)))
            }
            (Datum::Number(left), Datum::Number(right)) if left.comparator.or(right.comparator).is_none() => {
                let converted = without_float_noise(self.number_in(other, &right, &left.unit)?);
                let is_reversed = is_change && one.instant() < other.instant();
                let difference = if is_reversed { converted - left.number } else { left.number - converted };
                Some(Quantity::new(without_float_noise(difference), &*left.unit))
            }
            _ => None,
        });
        Compared { left, right, difference }
    }
}

fn only<'a>(outcome: &Outcome<'a>) -> Option<Datum<'a>> {
    let figures = outcome.figures.iter().map(|figure| Datum::Number(std::borrow::Cow::Owned(figure.quantity.clone())));
    outcome.readings.iter().flat_map(|reading| reading.data.clone()).chain(figures).all_equal_value().ok()
}
