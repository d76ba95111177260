//! Ages over 89, which are rare enough to identify.

use crate::pattern::{Pattern, has_digit, has_unit, is_fragment, word_after};
use crate::{Kind, Span, dates};

static IN_YEARS: Pattern = Pattern::new(
    r"\b(?P<it> 9\d | 1[01]\d
        | <ninety>
        | (?:one\ )? hundred (?:\ and\ [a-z]+)? )
    (?: (?:\ |<dash>){0,2} (?:years?|yrs?\.?|y) (?:\ |<dash>){0,2} (?:old|of\ age)\b
      | (?:\ |<dash>){0,2} y[/.]?o[mf]?\b
      | <th>\ birthday )",
);

static ANNOUNCED: Pattern = Pattern::new(
    r"\b(?: aged?(?:\ of|\ is)?:? | turn(?:s|ed|ing) | s?he(?:\ is|<quote>s|\ will\ be)(?:\ now)? | (?:died|passed\ away)\ at )
    \ ?(?P<it>9\d | 1[01]\d | <ninety>)\b",
);

/// "94F" and "94 M" where a presentation begins; elsewhere they are degrees and metres.
static WITH_SEX: Pattern = Pattern::new(
    r"(?m:^|\b(?:a|is|pt|patient|hpi):?\ ) (?P<it>9\d|10\d)\ ?(?-i:[MF])
    ,?\ (?:with|w/|who|p/w|presents|s/p|c/o|admitted|h/o|hx|pmh|from|brought|biba)",
);

static BIRTH_YEAR: Pattern = Pattern::new(r"\b(?:born(?:\ in)?|dob|yob|birth(?:\ year)?):?\ (?P<it>19\d\d)\b");

pub(crate) fn find(text: &str, spans: &mut Vec<Span>) {
    let mut ages: Vec<_> = IN_YEARS.find(text).collect();
    if has_digit(text) || text.contains("ninety") {
        // "he is 95 kg"
        let is_years = |end: usize| !has_unit(text, end) || word_after(text, end).starts_with(['y', 'Y']);
        ages.extend(ANNOUNCED.find(text).filter(|age| is_years(age.end)).chain(WITH_SEX.find(text)));
        let births = BIRTH_YEAR.find(text).filter(|year| text[year.clone()].parse().is_ok_and(dates::shows_great_age));
        spans.extend(births.map(|year| Span::new(year, Kind::BirthDate)));
    }
    ages.retain(|age| !is_fragment(text, age, b"./"));
    spans.extend(ages.into_iter().map(|age| Span::new(age, Kind::Age)));
}
