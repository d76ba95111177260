//! Dates and stretches of time, as people write them.

use anamnesis_core::{ClinicalTime, Precision};
use anamnesis_memory::query::words::{MONTHS, Word};
use anamnesis_memory::query::{Context, Stretch, Window};
use jiff::civil::{Date, DateTime};
use jiff::{Span, ToSpan, Unit};

use super::lexicon::{LEXICON, Meaning};
use super::pieces::Piece;

const NUMBERS: [&str; 12] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const UNITS: [(Unit, &[&str]); 6] = [
    (Unit::Minute, &["minute", "minutes", "min", "mins"]),
    (Unit::Hour, &["hour", "hours", "hr", "hrs", "h"]),
    (Unit::Day, &["day", "days", "d"]),
    (Unit::Week, &["week", "weeks", "wk", "wks", "w"]),
    (Unit::Month, &["month", "months", "mo", "mos"]),
    (Unit::Year, &["year", "years", "yr", "yrs", "y"]),
];
const AFTER: [&str; 3] = ["after", "afterwards", "following"];
const YEARS: std::ops::RangeInclusive<i16> = 1850..=2399;
/// "Overnight" runs from this hour of yesterday to [`MORNING`] today.
const EVENING: i8 = 18;
const MORNING: i8 = 8;

pub(super) fn vocabulary<'a>() -> impl Iterator<Item = &'a str> {
    let others = [
        "today",
        "yesterday",
        "overnight",
        "night",
        "morning",
        "until",
        "till",
        "beginning",
        "sept",
        "asof",
        "starting",
        "onward",
        "onwards",
    ];
    MONTHS
        .into_iter()
        .flat_map(|month| [month, &month[..3]])
        .chain(NUMBERS)
        .chain(UNITS.iter().flat_map(|(_, names)| names.iter().copied()))
        .chain(others)
}

/// A place in a question. Each reading method moves past what it reads, or returns `None`.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub words: &'a [Word],
    pub at: usize,
    pub context: &'a Context,
}

/// A named time, and the moment from which "since" counts it.
struct Point {
    window: Window,
    since: Option<ClinicalTime>,
}

impl From<Window> for Point {
    fn from(window: Window) -> Self {
        Self { window, since: window.from }
    }
}

impl<'a> Cursor<'a> {
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    fn word<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let found = read(&self.words.get(self.at)?.text)?;
        self.at += 1;
        Some(found)
    }

    fn one_of(&mut self, choices: &[&str]) -> Option<&'a str> {
        self.word(|word| choices.contains(&word).then_some(word))
    }

    /// What stands between the last word and the next.
    fn gap(&self) -> &'a str {
        let next = self.words.get(self.at).zip(self.at.checked_sub(1));
        next.and_then(|(next, last)| self.text.get(self.words[last].range.end..next.range.start)).unwrap_or_default()
    }

    fn joined_by(&self, marks: &[&str]) -> Option<()> {
        marks.contains(&self.gap()).then_some(())
    }

    fn digits<T: std::str::FromStr>(&mut self, most: usize) -> Option<T> {
        self.word(|word| word.parse().ok().filter(|_| word.len() <= most))
    }

    /// "3", "3.5", "1,000" or "three".
    pub fn number(&mut self) -> Option<f64> {
        // "The one before" holds no number.
        if self
            .words
            .get(self.at.wrapping_sub(1)..=self.at)
            .is_some_and(|pair| pair[0].text == "the" && pair[1].text == "one")
        {
            return None;
        }
        if let Some(spelt) = self.word(|word| NUMBERS.iter().position(|number| *number == word)) {
            return Some(spelt as f64 + 1.0);
        }
        let is_negative = self.text[..self.words.get(self.at)?.range.start].ends_with(" -");
        let mut number: f64 = self.word(|word| word.parse().ok().filter(|_| !word.starts_with(char::is_alphabetic)))?;
        while let Some(group) =
            self.joined_by(&[","]).and_then(|()| self.word(|word| word.parse::<u16>().ok().filter(|_| word.len() == 3)))
        {
            number = number * 1000.0 + f64::from(group);
        }
        Some(if is_negative { -number } else { number })
    }

    /// "140/90".
    pub fn pressure(&mut self) -> Option<(f64, f64)> {
        let systolic = self.digits(3).filter(|systolic| *systolic > 31.0)?;
        self.joined_by(&["/"])?;
        Some((systolic, self.digits(3)?))
    }

    /// "4th".
    pub fn ordinal(&mut self) -> Option<u32> {
        let place = self.digits(3).filter(|place| *place > 0)?;
        self.one_of(&["st", "nd", "rd", "th"]).map(|_| place)
    }

    fn unit(&mut self) -> Option<Unit> {
        self.word(|word| UNITS.iter().find(|(_, names)| names.contains(&word)).map(|(unit, _)| *unit))
    }

    /// "Six months", "a year".
    fn length(&mut self) -> Option<(i64, Unit)> {
        self.attempt(|cursor| {
            let count = cursor.one_of(&["a", "an"]).map(|_| 1.0).or_else(|| cursor.number())?;
            (count.fract() == 0.0 && count >= 0.0).then_some((count as i64, cursor.unit()?))
        })
    }

    /// "Within two days", in hours.
    pub fn reach(&mut self) -> Option<f64> {
        self.one_of(&["within", "in", "during", "over"])?;
        self.one_of(&["the"]);
        if self.words.iter().any(|word| AFTER.contains(&word.text.as_str())) {
            self.one_of(&["next", "following", "subsequent"]);
        }
        self.length().map(hours)
    }

    /// A part of a stay: "day 2", "in the first 48 hours", "the last two days of".
    pub fn stretch(&mut self) -> Option<Stretch> {
        self.one_of(&["in", "during", "within", "over", "on"]);
        self.one_of(&["the"]);
        let day = |cursor: &mut Self| cursor.one_of(&["day"]).and_then(|_| cursor.number());
        if let Some(day) = self.attempt(day) {
            return (day.fract() == 0.0).then_some(Stretch::Day(day as u16));
        }
        if self.one_of(&["first"]).is_none() {
            self.one_of(&["last", "final"])?;
            let length = self.length()?;
            return self.one_of(&["of"]).map(|_| Stretch::LastHours(hours(length)));
        }
        let stretch = self.one_of(&["day"]).map(|_| Stretch::Day(1));
        let stretch = stretch.or_else(|| self.length().map(hours).map(Stretch::FirstHours))?;
        if self.words.get(self.at + 1).is_some_and(|word| word.text == "admission") && stretch != Stretch::Day(1) {
            self.one_of(&["after"]);
        }
        Some(stretch)
    }

    pub fn window(&mut self) -> Option<Window> {
        let readers: [fn(&mut Self) -> Option<Window>; 5] =
            [Self::bounded, Self::open_ended, Self::rolling, Self::announced, |cursor| Some(cursor.point()?.window)];
        readers.into_iter().find_map(|read| self.attempt(read))
    }

    fn bounded(&mut self) -> Option<Window> {
        let lead = self.one_of(&["between", "from"]);
        let from = self.point()?.since;
        if lead == Some("from") && self.one_of(&["onward", "onwards"]).is_some() {
            return Some(Window { from, to: None });
        }
        let is_joined = self.joined_by(&[" - ", " – ", "–"]).is_some()
            || self.one_of(&["to", "through", "thru", "until", "till"]).is_some()
            || lead.and_then(|_| self.one_of(&["and"])).is_some();
        is_joined.then_some(())?;
        let to = self.one_of(&["now"]).map(|_| Some(self.context.now)).or_else(|| Some(self.point()?.window.to))?;
        Some(Window { from, to }).filter(|window| lead.is_some() || !window.is_backwards())
    }

    /// "On the date of 3/14", "in the year 2024".
    fn announced(&mut self) -> Option<Window> {
        self.one_of(&["on", "in", "during"])?;
        self.one_of(&["the"])?;
        let precision = match self.word(Some)? {
            "date" | "day" => Precision::Day,
            "month" => Precision::Month,
            "year" => Precision::Year,
            _ => return None,
        };
        self.one_of(&["of"]);
        Some(self.point()?.window).filter(|window| window.from.is_some_and(|from| from.precision == precision))
    }

    fn open_ended(&mut self) -> Option<Window> {
        let lead =
            self.one_of(&["since", "starting", "beginning", "after", "before", "prior", "until", "till", "up", "by"])?;
        self.one_of(&["to", "until", "from", "in", "on"]);
        let Point { window, since } = self.point()?;
        let step = |time: ClinicalTime, wall: DateTime| ClinicalTime::new(wall, time.precision, time.offset);
        Some(match lead {
            // What began in the past runs up to now. If it has not begun, "now" is no guide.
            "since" => Some(Window { from: since, to: Some(self.context.now) })
                .filter(|window| !window.is_backwards())
                .unwrap_or(Window { from: since, to: None }),
            "starting" | "beginning" => Window { from: since, to: None },
            "after" => Window { from: window.to.map(|to| step(to, to.end())), to: None },
            "before" | "prior" => {
                Window { from: None, to: since.map(|from| step(from, from.start.saturating_sub(1.second()))) }
            }
            _ => Window { from: None, to: window.to },
        })
    }

    /// "In the past 6 months", "over two years", "in the last year": counted back from now.
    fn rolling(&mut self) -> Option<Window> {
        // "A stay over ten days" and "for over a year" are lengths.
        let before = self.at.checked_sub(1).map_or(&[][..], |at| LEXICON.meanings(&self.words[at].text));
        let has_length =
            before.iter().any(|meaning| *meaning == Meaning::For || Piece::Word(meaning.clone()).is_visit());
        let lead = self.one_of(&["in", "during", "throughout", "within", "over", "for"]);
        let is_definite = self.one_of(&["the", "this"]).is_some();
        let back = self.one_of(&["last", "past", "previous", "prior", "preceding"]);
        let (count, unit) = match (self.length(), back) {
            (Some(length), Some(_)) => length,
            (Some(length), None) if matches!(lead, Some("within" | "in")) || lead == Some("over") && !has_length => {
                // "Within two days of surgery" does not count from now, nor "after surgery, within two days".
                let is_tied =
                    self.words.iter().any(|word| AFTER.contains(&word.text.as_str()) || word.text == "before");
                (!is_tied && self.one_of(&["from", "of", "post", "prior"]).is_none()).then_some(length)?
            }
            (None, Some("past")) => (1, self.unit()?),
            // "The last day of the stay" is not the past day.
            (None, Some("last")) if is_definite || lead == Some("within") => {
                let unit = self.unit().filter(|unit| lead.is_some() || *unit != Unit::Day)?;
                self.one_of(&["of"]).is_none().then_some((1, unit))?
            }
            _ => return None,
        };
        Some(Window { from: Some(self.back(count, unit)?), to: Some(self.context.now) })
    }

    fn back(&self, count: i64, unit: Unit) -> Option<ClinicalTime> {
        let span = Span::new();
        let span = match unit {
            Unit::Minute => span.try_minutes(count),
            Unit::Hour => span.try_hours(count),
            Unit::Day => span.try_days(count),
            Unit::Week => span.try_weeks(count),
            Unit::Month => span.try_months(count),
            _ => span.try_years(count),
        };
        let now = self.context.now;
        let wall = now.start.checked_sub(span.ok()?).ok().filter(|wall| wall.year() >= 1000)?;
        Some(ClinicalTime::new(wall, now.precision.clamp(Precision::Day, Precision::Minute), now.offset))
    }

    /// The calendar day, week, month or year that lies so many back.
    fn calendar(&self, unit: Unit, count: i64) -> Option<Window> {
        let then = self.back(count, unit)?;
        let whole = |precision| Some(Window::covering(ClinicalTime::new(then.start, precision, None)));
        match unit {
            Unit::Year => whole(Precision::Year),
            Unit::Month => whole(Precision::Month),
            Unit::Day => whole(Precision::Day),
            Unit::Week => {
                let monday = then.start.saturating_sub(i64::from(then.start.weekday().to_monday_zero_offset()).days());
                let day = |wall| Some(ClinicalTime::new(wall, Precision::Day, None));
                Some(Window { from: day(monday), to: day(monday.saturating_add(6.days())) })
            }
            _ => {
                let around =
                    |minutes: i64| Some(ClinicalTime { start: then.start.saturating_add(minutes.minutes()), ..then });
                Some(Window { from: around(-30), to: around(30) })
            }
        }
    }

    fn point(&mut self) -> Option<Point> {
        self.one_of(&["the"]);
        let ago = self.attempt(|cursor| {
            let (count, unit) = cursor.length()?;
            cursor.one_of(&["ago", "back"])?;
            Some(Point { window: cursor.calendar(unit, count)?, since: cursor.back(count, unit) })
        });
        let readers: [fn(&mut Self) -> Option<ClinicalTime>; 4] =
            [Self::year_first, Self::slashed, Self::with_month_name, Self::day_of_month];
        let date = |cursor: &mut Self| {
            readers
                .into_iter()
                .find_map(|read| cursor.attempt(read))
                .map(|date| cursor.attempt(|cursor| cursor.clock(date)).unwrap_or(date))
        };
        ago.or_else(|| date(self).map(Window::covering).or_else(|| self.attempt(Self::named)).map(Point::from))
    }

    fn named(&mut self) -> Option<Window> {
        let today = self.context.now.start.date();
        let hours = |from: DateTime, to: DateTime| {
            let minute = |wall| Some(ClinicalTime::new(wall, Precision::Minute, None));
            Some(Window { from: minute(from), to: minute(to) })
        };
        let night = || hours(today.yesterday().ok()?.at(EVENING, 0, 0, 0), today.at(MORNING, 0, 0, 0));
        match self.word(Some)? {
            "today" => self.calendar(Unit::Day, 0),
            "yesterday" => self.calendar(Unit::Day, 1),
            "overnight" => night(),
            "last" if self.one_of(&["night"]).is_some() => night(),
            "this" if self.one_of(&["morning", "am"]).is_some() => hours(today.at(0, 0, 0, 0), today.at(11, 59, 0, 0)),
            word => {
                let count = periods_back(word)?;
                self.one_of(&["calendar"]);
                let unit = self.unit().filter(|unit| *unit > Unit::Day || *unit == Unit::Day && word != "last")?;
                self.calendar(unit, count).filter(|_| self.one_of(&["of"]).is_none())
            }
        }
    }

    /// "2024", "this year" or "last year".
    fn year(&mut self) -> Option<i16> {
        let relative = |cursor: &mut Self| {
            cursor.one_of(&["the"]);
            let count = cursor.word(periods_back)?;
            cursor.one_of(&["year"]).map(|_| cursor.context.now.start.year() - count as i16)
        };
        self.word(|word| word.parse().ok().filter(|year| YEARS.contains(year))).or_else(|| self.attempt(relative))
    }

    /// What follows a day or a month: "of last year", "in 2024".
    fn year_in_words(&mut self) -> Option<i16> {
        self.attempt(|cursor| {
            cursor.one_of(&["of", "in"]);
            cursor.year()
        })
    }

    /// "2024", "2024-03", "2024-03-14".
    fn year_first(&mut self) -> Option<ClinicalTime> {
        let year = self.word(|word| word.parse().ok().filter(|year| YEARS.contains(year)))?;
        let mut next = || self.joined_by(&["-", "/"]).and_then(|()| self.digits(2));
        let month = next();
        date(year, month, month.and_then(|_| next()))
    }

    /// "03/2024", "03/14/2024", "3/14/24", "03/this year", "3/14".
    fn slashed(&mut self) -> Option<ClinicalTime> {
        let first: i8 = self.digits(2)?;
        let mark = self.gap();
        self.joined_by(&["/", "-"])?;
        if let Some(year) = self.year() {
            return date(year, Some(first), None);
        }
        let second: i8 = self.digits(2)?;
        // Only a number that cannot be a month overrules the site's order.
        let (month, day) =
            if first > 12 || self.context.day_first && second <= 12 { (second, first) } else { (first, second) };
        if self.gap() != mark {
            let told = self.year_in_words().map(|year| date(year, Some(month), Some(day)));
            return told.unwrap_or_else(|| self.latest(month, Some(day))).filter(|_| mark == "/");
        }
        let this_year = self.context.now.start.year();
        let year =
            self.year().or_else(|| self.digits(2).map(|short: i16| this_year - (this_year - short).rem_euclid(100)))?;
        date(year, Some(month), Some(day))
    }

    /// "March", "last March", "March 2024", "March 14, 2024", "14th of March last year".
    fn with_month_name(&mut self) -> Option<ClinicalTime> {
        let is_last = self.one_of(&["last"]).is_some();
        let day_before = self.day();
        if day_before.is_some() {
            self.one_of(&["of"]);
        }
        let is_named =
            |month: &&str, word: &str| *month == word || (word.len() == 3 || word == "sept") && month.starts_with(word);
        let month = self.word(|word| MONTHS.iter().position(|month| is_named(month, word)))? as i8 + 1;
        let day = day_before.or_else(|| self.day());
        let year = self.year_in_words();
        let today = self.context.now.start.date();
        match year {
            Some(year) => date(year, Some(month), day),
            None if is_last && month == today.month() => date(today.year() - 1, Some(month), day),
            None => self.latest(month, day),
        }
    }

    /// "This month/14", "the 14th of last month".
    fn day_of_month(&mut self) -> Option<ClinicalTime> {
        let day_before = self.attempt(|cursor| {
            cursor.one_of(&["day"]);
            let day = cursor.day()?;
            cursor.one_of(&["day"]);
            cursor.one_of(&["of"])?;
            cursor.one_of(&["the"]);
            Some(day)
        });
        let count = self.word(periods_back)?;
        self.one_of(&["month"])?;
        let day = day_before.or_else(|| self.joined_by(&["/"]).and_then(|()| self.day()))?;
        let month = self.back(count, Unit::Month)?.start;
        date(month.year(), Some(month.month()), Some(day))
    }

    fn day(&mut self) -> Option<i8> {
        let day = self.digits(2)?;
        self.one_of(&["st", "nd", "rd", "th"]);
        Some(day)
    }

    /// The last such date that has begun.
    fn latest(&self, month: i8, day: Option<i8>) -> Option<ClinicalTime> {
        let now = self.context.now.start;
        (0..8).filter_map(|back| date(now.year() - back, Some(month), day)).find(|date| date.start <= now)
    }

    fn clock(&mut self, day: ClinicalTime) -> Option<ClinicalTime> {
        self.one_of(&["at"]);
        let hour: i8 = self.word(|word| word.trim_start_matches('t').parse().ok())?;
        let minute = self.joined_by(&[":"]).and_then(|()| self.digits(2))?;
        let second = self.joined_by(&[":"]).and_then(|()| self.digits(2));
        let hour = self.one_of(&["am", "pm"]).map_or(hour, |half| hour % 12 + if half == "pm" { 12 } else { 0 });
        let time = jiff::civil::Time::new(hour, minute, second.unwrap_or(0), 0)
            .ok()
            .filter(|_| day.precision == Precision::Day)?;
        Some(ClinicalTime::new(
            day.start.date().to_datetime(time),
            second.map_or(Precision::Minute, |_| Precision::Second),
            None,
        ))
    }
}

fn hours((count, unit): (i64, Unit)) -> f64 {
    let each = match unit {
        Unit::Minute => 1.0 / 60.0,
        Unit::Hour => 1.0,
        Unit::Day => 24.0,
        Unit::Week => 7.0 * 24.0,
        Unit::Month => 365.25 * 2.0,
        _ => 365.25 * 24.0,
    };
    count as f64 * each
}

fn periods_back(word: &str) -> Option<i64> {
    match word {
        "this" | "current" | "present" => Some(0),
        "last" | "previous" | "prior" | "preceding" => Some(1),
        _ => None,
    }
}

fn date(year: i16, month: Option<i8>, day: Option<i8>) -> Option<ClinicalTime> {
    let precision = day.map(|_| Precision::Day).or(month.map(|_| Precision::Month)).unwrap_or(Precision::Year);
    Some(ClinicalTime::new(Date::new(year, month.unwrap_or(1), day.unwrap_or(1)).ok()?.into(), precision, None))
}
