//! Dates in their many spellings. A year alone identifies nobody, and "3/7" is a date only where the words say so.

mod yearless;

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::Offset;
use regex::Captures;

use crate::cues::Cue;
use crate::pattern::{Pattern, has_digit, has_unit, is_cue, is_fragment, subject, words_before};
use crate::span::merge;
use crate::{Kind, Known, Span};

pub(crate) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// What must hold before a match counts as a date.
#[derive(Clone, Copy)]
enum Evidence {
    Shape,
    /// Not a series of doses or scores, such as "5-10-20 mg".
    NoMeasure,
    /// "may", "march" and "dec" are also words.
    MonthWord,
    /// Not a score, a count or a strength.
    NoRatio,
}

/// The fullest spellings come first.
static SPELLINGS: [(Evidence, Pattern); 11] = [
    // 2024-03-14
    (
        Evidence::Shape,
        Pattern::new(
            r"(?:\b|_) (?P<it> (?P<y><yyyy>) (?:[/.]|<dash>) (?P<m>\d\d?) (?:[/.]|<dash>) (?P<d>\d\d?) )
            (?:\b|[t_])",
        ),
    ),
    // 3/14/2024, 14.03.2024
    (
        Evidence::Shape,
        Pattern::new(
            r"(?:\b|[a-z_]) (?P<it> (?P<m>\d\d?) (?:\ ?/\ ?|[.\ ]|<dash>) (?P<d>\d\d?)
            (?:\ ?/\ ?|[.\ ]|<dash>) (?P<y><yyyy>) ) (?:\b|_)",
        ),
    ),
    // 3/14/24
    (Evidence::NoMeasure, Pattern::new(r"\b(?P<m>\d\d?) [-/.] (?P<d>\d\d?) [-/.] (?P<y>\d\d)\b")),
    // 2024 Mar 14
    (Evidence::Shape, Pattern::new(r"\b(?P<y><yyyy>) [-/\ ] (?P<name><month>) [-/\ ] (?P<d>\d\d?)\b")),
    // March 14th, 2024
    (
        Evidence::MonthWord,
        Pattern::new(
            r"\b(?P<name><month>) (?:\ ?\.)? (?:\s{0,2}|<space>|[-/]|\ the\ ) (?P<d>\d\d?) (?P<nd><th>)?
            (?: (?:\ ?,\s{0,2}|,?<space>|\s{1,2}|[-/]|\ of\ ) (?P<y><yyyy>) | (?:,?\ <quote>|/) (?P<yy>\d\d) )?\b",
        ),
    ),
    // 14th of March 2024, 14-MAR-24
    (
        Evidence::MonthWord,
        Pattern::new(
            r"\b(?P<d>\d\d?) (?P<nd><th>)? (?:\ (?:day\ )?of\ |[-/]|\.?<space>)? (?P<name><month>)
            (?: (?:\.?\ ?,?\s?|<space>|[-/]) (?P<y><yyyy>) | (?:\ <quote>|[-/])? (?P<yy>\d\d) )?\b",
        ),
    ),
    // March 2024
    (
        Evidence::Shape,
        Pattern::new(
            r"\b(?P<name><month>)
            (?: (?:\.?\ ?,?\s?|<space>|[-/]|\ of\ ) (?P<y><yyyy>) | \.?\ ?<quote> (?P<yy>\d\d) )\b",
        ),
    ),
    // 20240314, perhaps with a time
    (
        Evidence::NoMeasure,
        Pattern::new(r"\b(?P<it> (?P<y><yyyy>) (?P<m>[01]\d) (?P<d>[0-3]\d) ) (?:t?\d{4}(?:\d\d)?)?\b"),
    ),
    // 03/2024, 2024-03
    (
        Evidence::NoMeasure,
        Pattern::new(r"\b(?: (?P<m>\d\d?) [-/] (?P<y><yyyy>) | (?P<year><yyyy>) [-/] (?P<mm>[01]\d) )\b"),
    ),
    // 3/14
    (Evidence::NoRatio, Pattern::new(r"\b(?P<m>\d\d?) / (?P<d>\d\d?)\b")),
    // 3-14
    (Evidence::NoRatio, Pattern::new(r"\b(?P<m>\d\d?) - (?P<d>1[3-9]|2\d|3[01])\b")),
];

/// Dates that can be masked but not moved: spoken ones, ranges of days, holidays.
static SPOKEN: Pattern = Pattern::new(
    r"\b(?: <month>\ (?:the\ )?<nth> | <nth>\ of\ <month> )
        (?:\ ?,?\ (?:of\ )? (?: <yyyy> | (?:nineteen|twenty|two\ thousand(?:\ and)?)
            (?:[\ -] (?: oh|one|two|three|five|ten|eleven|twelve
                       | (?:twen|thir|for|four|fif|six|seven|eight?|nine)(?:teen|ty)? )){1,2} ))?\b
    | \b<month>\.?\ \d\d?<th>? (?:<dash>|\ (?:to|and|through)\ ) \d\d?<th>? ,?\ <yyyy>\b
    | \b<month>\.?\ \d\d?<th>? <dash> \d\d?<th>?\b
    | \b(?:last|this\ past)\ (?:mon|tues|wednes|thurs|fri|satur|sun)day\b
    | \b(?:christmas|new\ year<quote>?s)\ (?:eve|day)\b | \b(?:thanksgiving|labor|memorial|independence)\ day\b",
);

static DAY_ALONE: Pattern =
    Pattern::new(r"\b(?:on|since|until)\ the\ (?P<it>[123]?\d<th>) (?:\ ?[.,;] | $ | \ (?:and|at|for|with)\b)");

static MONTH_ALONE: Pattern = Pattern::new(
    r"\b(?:in|since|last|next|this|past|until|till|early|late|mid|during|through|(?:end|beginning|middle|month|as)\ of)
    [\ -] (?P<it><month>)\b",
);

#[derive(Clone, Copy)]
pub(crate) enum Part {
    Year,
    Month,
    MonthName,
    Day,
    Ordinal,
}

pub(crate) struct WrittenDate {
    pub year: Option<i16>,
    pub month: i8,
    pub day: Option<i8>,
    /// Where each part is written, in the order of the text.
    pub parts: Vec<(Part, Range<usize>)>,
}

/// Reads a text that is one date and nothing else.
pub(crate) fn parse(written: &str) -> Option<WrittenDate> {
    let matches = SPELLINGS.iter().filter_map(|(_, pattern)| pattern.regex().captures(written));
    matches.filter(|found| subject(found).len() == written.len()).find_map(|found| read(&found))
}

/// Whether someone born in `year` could be over 89.
pub(crate) fn shows_great_age(year: i16) -> bool {
    this_year() - year > 89
}

fn this_year() -> i16 {
    Offset::UTC.to_datetime(Timestamp::now()).year()
}

pub(crate) fn find(text: &str, known: &Known) -> Vec<Span> {
    let spoken = SPOKEN.find(text).filter(|bytes| {
        // "may first try", "may 1-2 tablets"
        let is_verb = text[bytes.clone()].starts_with("may")
            && words_before(text, bytes.start).next().is_some_and(|word| !is_cue(word, Cue::DateLead));
        !is_verb && !has_unit(text, bytes.end)
    });
    let months = MONTH_ALONE.find(text).filter(|bytes| {
        let month = &text[bytes.clone()];
        let is_word = ["may", "MAY", "MAR", "mar", "dec", "OCT"].contains(&month);
        let lead = words_before(text, bytes.start).next().unwrap_or_default();
        !is_word || (month == "may" && ["in", "since", "last", "of", "until"].contains(&lead))
    });
    let mut spans: Vec<Span> =
        spoken.chain(months).chain(DAY_ALONE.find(text)).map(|bytes| Span::new(bytes, Kind::Date)).collect();
    if !has_digit(text) {
        return spans;
    }
    for (evidence, pattern) in &SPELLINGS {
        let fuller = merge(spans.clone());
        for found in pattern.regex().captures_iter(text) {
            let span = Span::new(subject(&found), Kind::Date);
            let Some(date) = (!span.is_within(&fuller)).then(|| read(&found)).flatten() else { continue };
            let is_birth = known.is_birth_date(&date) || is_labelled_birth(text, span.start);
            if is_birth || evidence.holds(text, &found, &date) {
                spans.push(Span { kind: if is_birth { Kind::BirthDate } else { Kind::Date }, ..span });
            }
        }
    }
    spans
}

fn is_labelled_birth(text: &str, start: usize) -> bool {
    let before: Vec<String> = words_before(text, start).take(3).map(str::to_ascii_lowercase).collect();
    let before: Vec<&str> =
        before.iter().map(String::as_str).skip_while(|word| ["is", "on", "was"].contains(word)).collect();
    matches!(
        before[..],
        ["dob" | "born" | "birthdate" | "birthday", ..] | ["birth", "of", ..] | ["date", "birth", ..] | ["b", "o", "d"]
    )
}

impl Evidence {
    fn holds(self, text: &str, found: &Captures, date: &WrittenDate) -> bool {
        let bytes = subject(found);
        let written = &text[bytes.clone()];
        let lead = words_before(text, bytes.start).next().unwrap_or_default();
        let is_measured = || has_unit(text, bytes.end) || is_cue(lead, Cue::Measure);
        match self {
            Self::Shape => true,
            Self::NoMeasure => {
                let is_dilution = written.starts_with("1/") && written.len() == 6 && written.ends_with("00");
                let is_section = written.contains('.') && written.len() < 8 && !is_cue(lead, Cue::DateLead);
                let is_mixed = ['.', '-', '/'].into_iter().filter(|&mark| written.contains(mark)).count() > 1;
                let joints: &[u8] = if written.contains('/') { b"/." } else { b"/.-" };
                !(is_measured() || is_dilution || is_section || is_mixed || is_fragment(text, &bytes, joints))
            }
            Self::MonthWord if date.year.is_some() || found.name("nd").is_some() => true,
            Self::MonthWord => {
                let is_word = ["may", "mar", "dec", "MAR", "OCT", "aug", "sep"].contains(&&found["name"]);
                let is_time = text[bytes.end..].starts_with(':') && is_fragment(text, &bytes, b":");
                !has_unit(text, bytes.end)
                    && !is_time
                    && !is_fragment(text, &bytes, b"./")
                    && (!is_word || is_cue(lead, Cue::DateLead))
            }
            Self::NoRatio => date.day.is_some_and(|day| yearless::is_date(text, &bytes, date.month, day)),
        }
    }
}

fn read(found: &Captures) -> Option<WrittenDate> {
    let group = |names: &[&str]| names.iter().find_map(|name| found.name(name));
    let (year, name) = (group(&["y", "yy", "year"]), found.name("name"));
    let (mut month, mut day) = (group(&["m", "mm"]), found.name("d"));
    let number = |digits: Option<regex::Match>| digits?.as_str().parse::<i8>().ok();
    let is_year_first = year.zip(month).is_some_and(|(year, month)| year.start() < month.start());
    if number(month) > Some(12) && !is_year_first {
        (month, day) = (day, month);
    }

    let named =
        name.and_then(|name| MONTHS.iter().position(|month| month[..3].eq_ignore_ascii_case(&name.as_str()[..3])));
    let groups = [
        (Part::Year, year),
        (Part::Month, month),
        (Part::MonthName, name),
        (Part::Day, day),
        (Part::Ordinal, found.name("nd")),
    ];
    let mut parts: Vec<_> = groups.into_iter().filter_map(|(part, found)| Some((part, found?.range()))).collect();
    parts.sort_by_key(|(_, bytes)| bytes.start);
    let date = WrittenDate {
        year: year.and_then(|year| year.as_str().parse().ok()).map(|year| match year {
            100.. => year,
            // A two-digit year is past, or within ten years.
            _ if 2000 + year <= this_year() + 10 => 2000 + year,
            _ => 1900 + year,
        }),
        month: named.map(|index| index as i8 + 1).or(number(month))?,
        day: number(day),
        parts,
    };
    ((1..=12).contains(&date.month) && date.day.is_none_or(|day| (1..=31).contains(&day))).then_some(date)
}
