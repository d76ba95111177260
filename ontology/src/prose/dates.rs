//! Finds dates, and counts those like "last week" from the day of the note. A date keeps the precision of its words.

use anamnesis_core::{ClinicalTime, Precision};
use jiff::Span;
use jiff::civil::{Date, Weekday};
use serde::Deserialize;

use super::grammar::{WordSet, is_in};
use super::numbers;
use super::phrases::{Cue, Table, table};
use super::words::{Word, text_at, text_before};

static UNITS: Table<Unit> = table!("time_units.tsv");
static MONTHS: Table<&str> = table!("months.tsv");
static WEEKDAYS: Table<&str> = table!("weekdays.tsv");
/// Each meaning is an ISO 8601 duration to add to the day of the note.
static RELATIVE: Table<&str> = table!("relative_dates.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Year,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tense {
    Past,
    Today,
    Future,
    /// "For three days": the time is when it began.
    Duration,
}

#[derive(Clone, Copy)]
pub struct When {
    /// `None` for "some years ago", and for "yesterday" in a note without a date.
    pub time: Option<ClinicalTime>,
    pub tense: Tense,
}

pub fn unit_at(words: &[Word], index: usize) -> Option<Unit> {
    UNITS.at(words, index).map(|cue| cue.meaning)
}

pub fn is_weekday(words: &[Word], index: usize) -> bool {
    WEEKDAYS.at(words, index).is_some()
        || text_at(words, index)
            .strip_suffix('s')
            .is_some_and(|day| WEEKDAYS.whole(&super::words::split(day, 0..day.len())).is_some())
}

/// "9:30", "4 pm".
pub fn is_clock(words: &[Word], index: usize) -> bool {
    numbers::at(words, index).is_some() && matches!(text_at(words, index + 1), ":" | "am" | "pm")
}

/// Whether the words hold a date, a month, a weekday or a time of day.
pub fn is_mentioned(words: &[Word]) -> bool {
    let is_time = |index| MONTHS.at(words, index).is_some() || is_weekday(words, index) || is_clock(words, index);
    (0..words.len()).any(is_time) || !find(words, None).is_empty()
}

pub fn find(words: &[Word], written: Option<ClinicalTime>) -> Vec<Cue<When>> {
    let today = written.filter(|time| time.precision >= Precision::Day).map(|time| time.start.date());
    let reader = Reader { words, today };
    let (mut dates, mut next) = (Vec::new(), 0);
    while next < words.len() {
        let found =
            [Reader::digits, Reader::named_month, Reader::counted, Reader::relative, Reader::weekday, Reader::year]
                .into_iter()
                .find_map(|read| read(&reader, next));
        dates.extend(found.map(|(meaning, end)| Cue { meaning, start: next, end }));
        next = found.map_or(next + 1, |(_, end)| end);
    }
    dates
}

/// Each method reads one form of date at a word, and gives the word after it.
struct Reader<'a> {
    words: &'a [Word<'a>],
    today: Option<Date>,
}

impl Reader<'_> {
    fn text(&self, index: usize) -> &str {
        text_at(self.words, index)
    }

    fn integer(&self, index: usize) -> Option<i16> {
        self.text(index).parse().ok()
    }

    fn full_year(&self, index: usize) -> Option<i16> {
        self.integer(index).filter(|year| (1900..2300).contains(year))
    }

    fn dated(&self, date: Date, precision: Precision) -> When {
        let tense = match self.today {
            Some(today) if date > today => Tense::Future,
            Some(today) if date == today && precision == Precision::Day => Tense::Today,
            _ => Tense::Past,
        };
        When { time: Some(ClinicalTime::new(date.into(), precision, None)), tense }
    }

    /// 2024-03-14, 3/14/24 or 3/2024. The month comes first unless it cannot.
    fn digits(&self, at: usize) -> Option<(When, usize)> {
        let (first, mark, second) = (self.integer(at)?, self.text(at + 1), self.integer(at + 2)?);
        if !matches!(mark, "/" | "-")
            || text_before(self.words, at) == mark && self.integer(at.wrapping_sub(2)).is_some()
        {
            return None;
        }
        let Some(third) = self.integer(at + 4).filter(|_| self.text(at + 3) == mark) else {
            if let Some(day) = self.without_year(at, first, second).filter(|_| mark == "/") {
                return Some((self.dated(day, Precision::Day), at + 3));
            }
            let (year, month) =
                if mark == "/" { (self.full_year(at + 2)?, first) } else { (self.full_year(at)?, second) };
            let is_dose = super::units::at(self.words, at + 3).is_some();
            return Some((self.dated(date(year, month, 1).filter(|_| !is_dose)?, Precision::Month), at + 3));
        };
        let day = if let Some(year) = self.full_year(at) {
            date(year, second, third)?
        } else {
            let year = match self.text(at + 4).len() {
                2 if super::units::at(self.words, at + 5).is_none() => latest_year_ending(third, self.today?),
                _ => self.full_year(at + 4)?,
            };
            date(year, first, second).or_else(|| date(year, second, first))?
        };
        Some((self.dated(day, Precision::Day), at + 5))
    }

    /// "On 3/2", but not "on 1/2 tablet" or "on 2/3 occasions".
    fn without_year(&self, at: usize, month: i16, day: i16) -> Option<Date> {
        let is_last = self.words.get(at + 3).is_none_or(Word::is_mark)
            || super::grammar::is_function_word(self.words, at + 3) && !matches!(self.text(at + 3), "of" | "a" | "the");
        let is_label = at == 0 && self.text(at + 3) == ":";
        let today = self.today.filter(|_| {
            is_last
                && (is_label
                    || text_before(self.words, at) == "on"
                    || (1..3).any(|back| is_in(self.words, at.wrapping_sub(back), WordSet::LastDay)))
        })?;
        // A note dates what is near it, before or after.
        let years = (today.year() - 1..=today.year() + 1).filter_map(|year| date(year, month, day));
        let limit = today.checked_add(Span::new().months(if self.looks_ahead(at) { 11 } else { 2 })).ok()?;
        years.rev().find(|day| *day <= limit)
    }

    /// A day of the month, and the word after it and its "th".
    fn day_of_month(&self, at: usize) -> Option<(i16, usize)> {
        let day = self.integer(at).filter(|day| (1..=31).contains(day))?;
        let end = at + 1 + usize::from(matches!(self.text(at + 1), "st" | "nd" | "rd" | "th"));
        (unit_at(self.words, end).is_none() && super::units::at(self.words, end).is_none()).then_some((day, end))
    }

    /// 14 March 2024, March 14th, March of 2024, last March.
    fn named_month(&self, at: usize) -> Option<(When, usize)> {
        let skip = |index: usize, marks: &[&str]| index + usize::from(marks.contains(&self.text(index)));
        let direction = Some(self.text(at)).filter(|word| matches!(*word, "last" | "next" | "this"));
        let leading_day = self.day_of_month(at);
        let name = leading_day.map_or(at + usize::from(direction.is_some()), |(_, end)| skip(end, &["of", "-"]));
        let month: i16 = MONTHS.at(self.words, name)?.meaning.parse().ok()?;
        let day = leading_day.map(|(day, _)| (day, name + 1)).or_else(|| self.day_of_month(skip(name + 1, &["."])));
        let end = day.map_or(name + 1, |(_, end)| end);
        let (day, precision) = day.map_or((1, Precision::Month), |(day, _)| (day, Precision::Day));
        let year_at = skip(end, &[",", "of", "-", "."]);
        if let Some(year) = self.full_year(year_at) {
            return Some((self.dated(date(year, month, day)?, precision), year_at + 1));
        }
        // "May" and "march" are verbs too.
        let is_introduced =
            is_in(self.words, at.wrapping_sub(1), WordSet::DateOpener) || text_before(self.words, at) == "is";
        if !is_introduced && direction.is_none() && (precision == Precision::Month || self.text(name) == "may") {
            return None;
        }
        let Some(today) = self.today else { return Some((When { time: None, tense: Tense::Past }, end)) };
        if let ("of", "last") | ("last", "year") = (self.text(end), self.text(end + 1)) {
            let end = end + 2 + usize::from(self.text(end) == "of");
            return Some((self.dated(date(today.year() - 1, month, day)?, precision), end));
        }
        let this_year = date(today.year(), month, day)?;
        let is_this_month = this_year.month() == today.month();
        let years = match direction {
            Some("this") => 0,
            Some("last") => -i16::from(this_year > today || is_this_month),
            Some(_) => i16::from(this_year <= today),
            None if self.looks_ahead(at) => i16::from(this_year < today && !is_this_month),
            None => -i16::from(this_year > today),
        };
        Some((self.dated(date(today.year() + years, month, day)?, precision), end))
    }

    fn looks_ahead(&self, at: usize) -> bool {
        let verb = text_before(self.words, at - usize::from(text_before(self.words, at) == "on"));
        let has = |wanted: &[&str]| self.words[..at].iter().any(|word| wanted.contains(&word.text));
        (0..at).any(|index| is_in(self.words, index, WordSet::Ahead))
            || verb == "is"
            || has(&["appointment", "deadline"]) && !has(&["was", "had", "missed"])
    }

    /// Three days ago, in two weeks, for a month, x5 days, a 3-day history.
    fn counted(&self, at: usize) -> Option<(When, usize)> {
        let opening = self.text(at);
        let mut next = at + usize::from(matches!(opening, "for" | "in" | "x"));
        if opening == "for" {
            next = (next..).find(|&index| !is_in(self.words, index, WordSet::Roughly))?;
        }
        let glued = opening.strip_prefix('x').and_then(|count| count.parse::<u16>().ok()).map(f64::from);
        let (count, mut next) = match (self.text(next), self.text(next + 1)) {
            _ if glued.is_some() => (glued, at + 1),
            ("a", "few" | "couple") => (None, next + 2 + usize::from(self.text(next + 2) == "of")),
            ("few" | "several" | "many" | "some", _) => (None, next + 1),
            ("a" | "an", _) => (Some(1.0), next + 1),
            _ => match numbers::at(self.words, next) {
                Some(number) => (Some(number.meaning), number.end),
                None if matches!(text_before(self.words, next), "past" | "last") && next > at => (Some(1.0), next),
                None => (None, next),
            },
        };
        next += usize::from(self.text(next) == "-");
        // "2-3 weeks ago" is no one day.
        let upper = numbers::at(self.words, next + usize::from(matches!(self.text(next), "to" | "or")));
        let (count, next) = upper.map_or((count, next), |upper| (None, upper.end));
        let unit = unit_at(self.words, next)?;
        let (tense, end) = match (opening, self.text(next + 1)) {
            (_, "old") => return None,
            (_, "-") if self.text(next + 2) == "old" => return None,
            (_, "ago" | "back") => (Tense::Past, next + 2),
            (_, "history") => (Tense::Duration, next + 2),
            ("in", _) => (Tense::Future, next + 1),
            _ if matches!(opening, "for" | "x") || glued.is_some() => (Tense::Duration, next + 1),
            _ => return None,
        };
        let count = count.filter(|count| count.fract() == 0.0 && *count < 1000.0).map(|count| count as i64);
        let count = count.map(|count| if tense == Tense::Future { count } else { -count });
        let span = count.and_then(|count| match unit {
            Unit::Minute | Unit::Hour => None,
            Unit::Day => Some(Span::new().days(count)),
            Unit::Week => Some(Span::new().weeks(count)),
            Unit::Month => Some(Span::new().months(count)),
            Unit::Year => Some(Span::new().years(count)),
        });
        Some((When { time: span.and_then(|span| self.moved(span)), tense }, end))
    }

    /// The note's day, moved, and no finer than the step that moved it.
    fn moved(&self, span: Span) -> Option<ClinicalTime> {
        let precision = match (span.get_years(), span.get_months()) {
            (0, 0) => Precision::Day,
            (0, _) => Precision::Month,
            _ => Precision::Year,
        };
        Some(ClinicalTime::new(self.today?.checked_add(span).ok()?.into(), precision, None))
    }

    fn relative(&self, at: usize) -> Option<(When, usize)> {
        let cue = RELATIVE.at(self.words, at)?;
        let Ok(span) = cue.meaning.parse::<Span>() else {
            return Some((When { time: None, tense: Tense::Past }, cue.end));
        };
        // "Over the last week" is a stretch of time.
        if text_before(self.words, at) == "the" && matches!(self.text(at), "last" | "next") {
            return None;
        }
        let tense = [Tense::Past, Tense::Today, Tense::Future][(span.signum() + 1) as usize];
        Some((When { time: self.moved(span), tense }, cue.end))
    }

    fn weekday(&self, at: usize) -> Option<(When, usize)> {
        let direction = Some(self.text(at)).filter(|word| matches!(*word, "last" | "next"));
        let cue = WEEKDAYS.at(self.words, at + usize::from(direction.is_some()))?;
        if matches!(text_before(self.words, at), "every" | "each" | "and" | "," | "/") || self.text(cue.end) == "," {
            return None;
        }
        let weekday = Weekday::from_monday_one_offset(cue.meaning.parse().ok()?).ok()?;
        let is_ahead = direction.map_or_else(|| self.looks_ahead(at), |word| word == "next");
        let day = self.today?.nth_weekday(if is_ahead { 1 } else { -1 }, weekday).ok()?;
        Some((self.dated(day, Precision::Day), cue.end))
    }

    /// A year on its own. "2000 mg" and "WBC 2010" are none, but the caller links only what it has named.
    fn year(&self, at: usize) -> Option<(When, usize)> {
        let year = self.full_year(at)?;
        let is_near = self.today.is_none_or(|today| (today.year() - 110..=today.year() + 10).contains(&year));
        let is_glued = self.words.get(at + 1).is_some_and(|next| next.start == self.words[at].end && !next.is_mark());
        let is_amount = is_glued || super::units::at(self.words, at + 1).is_some();
        (is_near && !is_amount).then_some((self.dated(date(year, 1, 1)?, Precision::Year), at + 1))
    }
}

fn date(year: i16, month: i16, day: i16) -> Option<Date> {
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// The year with these last two digits that is at most one after the note's.
fn latest_year_ending(digits: i16, today: Date) -> i16 {
    let limit = today.year() + 1;
    limit - (limit - digits).rem_euclid(100)
}
