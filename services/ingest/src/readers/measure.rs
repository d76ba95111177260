//! Numbers and ranges that a source wrote as text.

use anamnesis_core::{Comparator, Quantity, Range, Value};

const SIGNS: &[(&str, Option<Comparator>)] = &[
    ("<=", Some(Comparator::AtMost)),
    (">=", Some(Comparator::AtLeast)),
    ("≤", Some(Comparator::AtMost)),
    ("≥", Some(Comparator::AtLeast)),
    ("<", Some(Comparator::Below)),
    (">", Some(Comparator::Above)),
    ("=", None),
];

pub fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().or_else(|| grouped(text.trim())).filter(|number: &f64| number.is_finite())
}

/// `45,210`. Not `1,020`, whose comma may be a decimal one; no laboratory gives five digits with three decimals.
fn grouped(text: &str) -> Option<f64> {
    let (first, rest) = text.split('.').next()?.split_once(',')?;
    let is_grouped = (1..=3).contains(&first.len())
        && first.starts_with(|c| matches!(c, '1'..='9'))
        && rest.split(',').all(|group| group.len() == 3);
    (is_grouped && text.len() > "1,020".len()).then(|| text.replace(',', "").parse().ok())?
}

/// `4.2` or `<0.04`.
pub fn quantity(text: &str, unit: &str) -> Option<Quantity> {
    let text = text.trim();
    let signed = SIGNS.iter().find_map(|(sign, comparator)| Some((*comparator, text.strip_prefix(sign)?)));
    let (comparator, digits) = signed.unwrap_or((None, text));
    Some(Quantity { comparator, ..Quantity::new(number(digits)?, unit) })
}

/// A quantity if the text is one, else the text.
pub fn value(text: &str, unit: &str) -> Option<Value> {
    let words = || (!text.trim().is_empty()).then(|| Value::Text(text.trim().into()));
    quantity(text, unit).map(Value::Quantity).or_else(words)
}

/// `3.5-5.1`, `-2 to 2` or `<200`.
pub fn range(text: &str, unit: &str) -> Option<Range> {
    let text = text.trim().strip_suffix(unit).unwrap_or(text).trim();
    let bound = |text| number(text).map(|number| Quantity::new(number, unit));
    if let Some(Quantity { number, comparator: Some(comparator), .. }) = quantity(text, unit) {
        let limit = Some(Quantity::new(number, unit));
        let is_ceiling = matches!(comparator, Comparator::Below | Comparator::AtMost);
        return Some(if is_ceiling { Range { low: None, high: limit } } else { Range { low: limit, high: None } });
    }
    let mut dividers = ["-", "–", "to"].into_iter().flat_map(|divider| text.match_indices(divider).take(2));
    dividers.find_map(|(at, divider)| {
        Some(Range { low: Some(bound(&text[..at])?), high: Some(bound(&text[at + divider.len()..])?) })
    })
}
