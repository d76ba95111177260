//! Dates and quantities, with their places in a text.

use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_core::{ClinicalTime, Precision, Quantity};
use anamnesis_memory::query::words::MONTHS;
use anamnesis_ontology::Ontology;
use regex::{Captures, Regex};

use super::lexicon::{self, Kind};

/// The most exact forms first.
static DATES: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    let month = "(?<month>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?\
                 |Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)";
    let (day, year) = ("(?<day>[0-9]{1,2})(?:st|nd|rd|th)?", "(?<year>(?:19|2[0-3])[0-9]{2})");
    [
        format!("{year}-(?<month>[0-9]{{2}})-{day}"),
        format!("(?<month>[0-9]{{1,2}})/{day}/(?<year>[0-9]{{4}}|[0-9]{{2}})"),
        format!("{day} (?:of )?(?i-u:{month})(?:,? {year})?"),
        format!("{month} {day}(?:,? {year})?"),
        format!("{month}(?:,? (?:of )?{year})?"),
        year.to_owned(),
    ]
    .map(|form| Regex::new(&format!(r"(?-u:\b){form}(?-u:\b)")).expect("the patterns are valid"))
});

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|\.[0-9]+").expect("the pattern is valid")
});

/// As much of a date as its words give.
#[derive(Clone, Copy, PartialEq)]
pub struct Day([Option<i16>; 3]);

impl Day {
    /// Whether `known` has every part that this one has.
    pub fn is_within(self, known: Self) -> bool {
        self.0.iter().zip(known.0).all(|(part, known)| part.is_none() || *part == known)
    }

    pub fn has_year(self) -> bool {
        self.0[0].is_some()
    }

    #[must_use]
    pub fn in_year(self, year: i16) -> Self {
        Self([Some(year), self.0[1], self.0[2]])
    }

    fn read(found: &Captures) -> Self {
        let number = |name| found.name(name).and_then(|part| part.as_str().parse::<i16>().ok());
        let named = found.name("month").and_then(|month| {
            (1..).zip(MONTHS).find(|(_, name)| month.as_str().to_lowercase().starts_with(&name[..3])).map(|(at, _)| at)
        });
        let year = number("year").map(|year| if year < 100 { year + 2000 } else { year });
        match (named.or(number("month")), number("day")) {
            (Some(day @ 13..), month) => Self([year, month, Some(day)]),
            (month, day) => Self([year, month, day]),
        }
    }
}

impl From<ClinicalTime> for Day {
    fn from(ClinicalTime { start, precision, .. }: ClinicalTime) -> Self {
        let part = |least, part: i8| (precision >= least).then_some(part.into());
        Self([Some(start.year()), part(Precision::Month, start.month()), part(Precision::Day, start.day())])
    }
}

/// They may overlap: the earlier in the list is the better reading.
pub fn dates(text: &str, ontology: &Ontology) -> Vec<(Range<usize>, Day)> {
    let found = DATES.iter().flat_map(|form| form.captures_iter(text));
    let found = found.map(|found| (found.get_match().range(), Day::read(&found)));
    // "2000 mg" is no year, and "May cause" no month.
    let is_date = |range: &Range<usize>| match &text[range.clone()] {
        "May" => range.start > 0,
        written => !written.ends_with(|c: char| c.is_ascii_digit()) || unit(&text[range.end..], ontology).is_none(),
    };
    found.filter(|(range, _)| is_date(range)).collect()
}

/// A number within a word, as in "A1c" or "NAME1", is none.
pub fn quantities(text: &str, ontology: &Ontology) -> Vec<(Range<usize>, Quantity)> {
    // "x7 days" is seven days.
    let is_apart = |before: &str| !before.strip_suffix('x').unwrap_or(before).ends_with(char::is_alphanumeric);
    let numbers = NUMBER.find_iter(text).filter(|found| is_apart(&text[..found.start()]));
    let quantity = |found: regex::Match| {
        let (length, unit) = unit(&text[found.end()..], ontology).unwrap_or_default();
        Some((found.start()..found.end() + length, Quantity::new(found.as_str().replace(',', "").parse().ok()?, unit)))
    };
    numbers.filter_map(quantity).collect()
}

/// The unit that opens `rest`, with the bytes that it takes.
pub fn unit(rest: &str, ontology: &Ontology) -> Option<(usize, String)> {
    let from = rest.strip_prefix([' ', '-']).unwrap_or(rest);
    let length = from.find(|c: char| !c.is_alphanumeric() && !"%/°.".contains(c)).unwrap_or(from.len());
    let written = from[..length].trim_end_matches(['.', '/']);
    let lower = [written.to_lowercase()];
    let is_figure = written.trim_start_matches('/').starts_with(|c: char| c.is_ascii_digit());
    if is_figure || lexicon::cues(&lower).is_some() {
        return None;
    }
    let name = match lexicon::meaning(&[lexicon::stem(&lower[0])]) {
        Some((_, Kind::Unit, name)) => name,
        _ if ontology.measures.is_unit(written) => written,
        _ => return None,
    };
    Some((rest.len() - from.len() + written.len(), name.into()))
}
