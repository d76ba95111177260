//! Two queries held against each other.

use anamnesis_core::{AnswerValue, Quantity};
use itertools::Itertools;

use super::fields::length_of_time;
use super::reduce::without_float_noise;
use super::window::Moment;
use super::{Comparison, Contrast, Datum, Executor, Outcome, Row};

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
        let difference = last(&left).zip(last(&right)).and_then(|(one, other): (Row, Row)| {
            let mut difference = match (only(&left)?, only(&right)?) {
                (Datum::Time(left), Datum::Time(right)) => {
                    length_of_time(Moment::from(left).since(right.into()), comparison.left.unit.as_deref())?
                }
                (Datum::Number(left), Datum::Number(right)) if left.comparator.or(right.comparator).is_none() => {
                    let converted = without_float_noise(self.number_in(other, &right, &left.unit)?);
                    Quantity::new(without_float_noise(left.number - converted), &*left.unit)
                }
                _ => return None,
            };
            let is_reversed = if comparison.left.field == super::Field::Time {
                difference.number < 0.0
            } else {
                one.instant() < other.instant()
            };
            if comparison.contrast == Contrast::Change && is_reversed {
                difference.number = 0.0 - difference.number;
            }
            Some(difference)
        });
        Compared { left, right, difference }
    }
}

fn only<'a>(outcome: &Outcome<'a>) -> Option<Datum<'a>> {
    let figures = outcome.figures.iter().map(|figure| Datum::Number(std::borrow::Cow::Owned(figure.quantity.clone())));
    outcome.readings.iter().flat_map(|reading| reading.data.clone()).chain(figures).all_equal_value().ok()
}
