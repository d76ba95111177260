//! What was measured or observed.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ClinicalTime, Concept, is_default};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Quantity(Quantity),
    Range(Range),
    Ratio(Quantity, Quantity),
    Concept(Concept),
    Text(String),
    Boolean(bool),
    Time(ClinicalTime),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantity(quantity) => quantity.fmt(f),
            Self::Range(range) => range.fmt(f),
            Self::Ratio(numerator, denominator) => write!(f, "{numerator}:{denominator}"),
            Self::Concept(concept) => f.write_str(&concept.label),
            Self::Text(text) => f.write_str(text),
            Self::Boolean(yes) => f.write_str(if *yes { "yes" } else { "no" }),
            Self::Time(time) => f.write_str(&time.spelled()),
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quantity {
    pub number: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub comparator: Option<Comparator>,
    /// As the source shows it to people.
    #[serde(skip_serializing_if = "is_default")]
    pub unit: String,
    /// The unit's code, where the source sent one that differs from `unit`.
    #[serde(skip_serializing_if = "is_default")]
    pub ucum: Option<String>,
}

impl Quantity {
    pub fn new(number: f64, unit: impl Into<String>) -> Self {
        Self { number, unit: unit.into(), ..Self::default() }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.comparator.map_or("", Comparator::sign), self.number)?;
        // "1" is UCUM's way to say that there is no unit.
        if matches!(&*self.unit, "" | "1") { Ok(()) } else { write!(f, " {}", self.unit) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Comparator {
    Below,
    AtMost,
    AtLeast,
    Above,
}

impl Comparator {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Below => "<",
            Self::AtMost => "<=",
            Self::AtLeast => ">=",
            Self::Above => ">",
        }
    }

    pub fn from_sign(sign: &str) -> Option<Self> {
        [Self::Below, Self::AtMost, Self::AtLeast, Self::Above].into_iter().find(|known| known.sign() == sign)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Range {
    #[serde(skip_serializing_if = "is_default")]
    pub low: Option<Quantity>,
    #[serde(skip_serializing_if = "is_default")]
    pub high: Option<Quantity>,
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.low, &self.high) {
            (Some(low), Some(high)) if low.unit == high.unit => write!(f, "{}-{high}", low.number),
            (Some(low), Some(high)) => write!(f, "{low}-{high}"),
            (Some(low), None) => write!(f, ">={low}"),
            (None, Some(high)) => write!(f, "<={high}"),
            (None, None) => Ok(()),
        }
    }
}

crate::opaque_debug!(Value, Quantity, Range);
