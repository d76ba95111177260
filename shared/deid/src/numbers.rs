//! Identifiers that have a shape or a label: contact details, record numbers, serial numbers, great ages.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::cues::Cue;
use crate::pattern::{Pattern, compile, has_digit, has_unit, is_cue, is_fragment, subject, words_before};
use crate::span::merge;
use crate::{Kind, Span, dates};

static ADDRESSES: [(Pattern, Kind); 3] = [
    (Pattern::new(r"(?u:[-+.%'_0-9a-zA-ZÀ-ɏ])+@(?u:[-0-9a-zA-ZÀ-ɏ])+(?:\.[a-z0-9-]+)*\.[a-z]{2,}"), Kind::Email),
    (
        Pattern::new(
            r#"\b(?:(?:https?|ftp)://|www\.)(?u:[^\s<>"]*[^\s<>".,;:!?)\]'])
            | \b[a-z0-9][a-z0-9.-]*(?-i:\.(?:com|org|net|edu|gov|io|co\.uk|nhs\.uk))\b(?:/[\w/%?=&\#~+-]*(?:\.\w+)?)?"#,
        ),
        Kind::Url,
    ),
    (Pattern::new(r"\b[\w-]+\.(?:jpe?g|png|gif|heic|tiff?|bmp|dcm|mp4|mov)\b"), Kind::Photo),
];

static SHAPES: [(Pattern, Kind); 7] = [
    (Pattern::new(r"\b\d{3}(?:<dash>\d\d<dash>|\ \d\d\ |\.\d\d\.)\d{4}\b|\bxxx-xx-\d{4}\b"), Kind::Ssn),
    (
        Pattern::new(
            r"(?:(?:\+1[-.\ ]?|\b1[-.\ ])?(?:\(\ ?\d{3}\ ?\)[-\ ]?|\b\d{3}(?:[./]|<dash>|<space>))\d{3}(?:\.|<dash>|<space>)?\d{4}
            | \+\d{1,3}(?:[-.\ ]?\(?\d\)?){7,12} | \b0\d{2,4}\ \d{3,4}\ ?\d{3,4})
            (?:,?\ ?(?:x|ext\.?|extension)\ ?\d{1,5})?\b",
        ),
        Kind::Phone,
    ),
    (
        Pattern::new(
            r"\b(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)\b
            | \b(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b | \b[0-9a-f]{4}(?::[0-9a-f]{1,4}){0,5}:(?::[0-9a-f]{1,4}){1,6}\b",
        ),
        Kind::IpAddress,
    ),
    (Pattern::new(r"\b(?:[0-9a-f]{2}:){5}[0-9a-f]{2}\b|\(01\)\d{14}(?:\(\d\d\)\w+)*"), Kind::Device),
    (Pattern::new(r"\b[3-6]\d{3}(?:\ \d{4}\ \d{4}\ \d{4}|\ \d{6}\ \d{5})\b"), Kind::Account),
    (Pattern::new(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"), Kind::OtherId),
    (
        Pattern::new(
            r"-?\b\d\d\.\d{4,},\ ?-?\d{1,3}\.\d{4,}\b | \bp\.?\ ?o\.?\ box\ \#?\d+ | (?-i:\b[A-Z]{1,2}\d[A-Z\d]?\ \d[ABD-HJLNP-UW-Z]{2}\b|\b[A-Z]\d[A-Z]\ \d[A-Z]\d\b)",
        ),
        Kind::Location,
    ),
];

static GREAT_AGES: [Pattern; 2] = [
    Pattern::new(
        r"\b(?P<it>9\d|1[01]\d|ninety(?:[\ -](?:one|two|three|four|five|six|seven|eight|nine))?|(?:one\ )?hundred(?:\ and\ [a-z]+)?)
        (?:(?:\ |<dash>){0,2}(?:(?:years?|yrs?\.?|y)(?:\ |<dash>){0,2}(?:old|of\ age)\b|y[/.]?o[mf]?\b)|(?:th|st|nd|rd)\ birthday)",
    ),
    Pattern::new(
        r"\b(?:aged?(?:\ of|\ is)?:?|turn(?:s|ed|ing)|(?:she|he)(?:\ is|<quote>s)(?:\ now)?|(?:died|passed\ away)\ at)\ ?(?P<it>9\d|1[01]\d)\b",
    ),
];

/// "94F" and "94 M" where a presentation begins; elsewhere they are degrees and metres.
static AGE_AND_SEX: Pattern = Pattern::new(
    r"(?m)(?:^|\b(?:a|is|pt|patient|hpi):?\ )(?P<it>9\d|10\d)\ ?(?-i:[MF])\ (?:with|w/|who|p/w|presents|s/p|c/o|admitted|h/o)",
);

static BIRTH_YEAR: Pattern = Pattern::new(r"\b(?:born(?:\ in)?|dob|yob|birth(?:\ year)?):?\ (?P<it>19\d\d)\b");

/// Letters and digits, perhaps in groups, with at least three digits in a row.
static CODE: Pattern = Pattern::new(r"\b(?:[a-z0-9]+[-_])*[a-z0-9]*\d{3}[a-z0-9]*(?:[-_][a-z0-9]+)*\b");

/// Long codes that are about medicine or money, not about a person.
static IMPERSONAL: Pattern = Pattern::new(
    r"^(?:\d{1,5}-\d | g\d+p\d+ | (?:a?nda|bla|nct|rs|pmc|isrctn|nm_|np_|enst|ensg)-?\d+ | \d+-\d*00 | \d{1,3}(?:-\d{1,3})? | (?:19|20)\d\d-(?:19|20)?\d\d
    | \d+000 | [012]\d[0-5][05](?:-[012]\d[0-5][05])+ | \d*0-\d*0 | \d+(?:-\d+)?-?(?:mg|mcg|iu|u|units?|ml|g|k|cgy|hz|kcal|cc) | \d+x\d+\w* | \d+(?:_\d+)?(?:del|ins|dup)\w*)$",
);

struct Label {
    phrase: &'static str,
    kind: Kind,
    /// The fewest digits that a value has.
    digits: usize,
}

static LABELS: LazyLock<(Vec<Label>, Regex)> = LazyLock::new(|| {
    let rows = include_str!("../data/labels.tsv").lines().filter(|line| !line.starts_with('#'));
    let label = |row: &'static str| {
        let [kind, digits, phrase] = row.split('\t').collect::<Vec<_>>()[..] else { return None };
        Some(Label { phrase, kind: serde_json::from_value(kind.into()).ok()?, digits: digits.parse().ok()? })
    };
    let mut labels: Vec<Label> = rows.map(|row| label(row).expect("labels.tsv is well formed")).collect();
    labels.sort_by_key(|label| std::cmp::Reverse(label.phrase.len()));
    let phrases: Vec<String> = labels.iter().map(|label| regex::escape(label.phrase).replace(' ', r"\ ")).collect();
    let regex = compile(&format!(
        r"\b(?P<label>{})(?:[\s:=\#.(*-]|\b(?:number|num|nbr|no|id|identifier|code|is|was|of|at|ending|in)\b){{0,10}}
        (?P<it>(?:(?-i:[A-Z]{{1,4}})\ )?[a-z0-9]+(?:(?:[./_]|<dash>)[a-z0-9]+)*(?:\ \d{{2,}}\b(?:-\d+)*)*)",
        phrases.join("|")
    ));
    (labels, regex)
});

/// Adds to `spans`. A number that is one of `dates` stays a date unless a label says otherwise.
pub(crate) fn find(text: &str, dates: &[Span], spans: &mut Vec<Span>) {
    if text.contains(['.', '/']) {
        for (pattern, kind) in &ADDRESSES {
            spans.extend(pattern.find(text).map(|bytes| Span::new(bytes, *kind)));
        }
    }
    let is_age = |bytes: &Range<usize>| !is_fragment(text, bytes, b"./");
    spans.extend(GREAT_AGES[0].find(text).filter(is_age).map(|bytes| Span::new(bytes, Kind::Age)));
    if !has_digit(text) {
        return;
    }
    let ages = GREAT_AGES[1].find(text).chain(AGE_AND_SEX.find(text)).filter(is_age).filter(|bytes| {
        !has_unit(text, bytes.end) || crate::pattern::word_after(text, bytes.end).starts_with(['y', 'Y', 'M'])
    });
    spans.extend(ages.map(|bytes| Span::new(bytes, Kind::Age)));
    let births = BIRTH_YEAR.find(text).filter(|year| text[year.clone()].parse().is_ok_and(dates::shows_great_age));
    spans.extend(births.map(|year| Span::new(year, Kind::BirthDate)));

    for (pattern, kind) in &SHAPES {
        let found = pattern.find(text).filter(|bytes| !is_fragment(text, bytes, b".") && !has_unit(text, bytes.end));
        spans.extend(found.map(|bytes| {
            let is_fax = || {
                words_before(text, bytes.start)
                    .take(3)
                    .take_while(|word| !has_digit(word))
                    .any(|word| word.eq_ignore_ascii_case("fax"))
            };
            let kind = if *kind == Kind::Phone && is_fax() { Kind::Fax } else { *kind };
            Span::new(bytes, kind)
        }));
    }
    labelled(text, dates, spans);
    let explained = merge(spans.clone());
    let codes = CODE.find(text).filter(|bytes| is_personal_code(text, bytes));
    spans.extend(
        codes
            .map(|bytes| Span::new(bytes, Kind::OtherId))
            .filter(|code| !code.is_within(&explained) && !is_dates(text, code, dates)),
    );
}

/// Whether all its digits belong to dates, but for a time of day.
fn is_dates(text: &str, code: &Span, dates: &[Span]) -> bool {
    let is_dated = |offset: usize| Span::new(offset..offset + 1, Kind::Date).is_within(dates);
    let digits = (code.start..code.end).filter(|&offset| text.as_bytes()[offset].is_ascii_digit());
    is_dated(code.start) && digits.filter(|&offset| !is_dated(offset)).count() <= 2
}

fn labelled(text: &str, dates: &[Span], spans: &mut Vec<Span>) {
    let (labels, regex) = &*LABELS;
    let mut from = 0;
    while let Some(found) = regex.captures_at(text, from) {
        let (mut bytes, phrase) = (subject(&found), found.name("label").expect("the pattern has a label"));
        // What was taken for the value may be the next label, as in "insurance policy 12345".
        from = if bytes.len() < 24 { phrase.end() } else { bytes.end };
        let Some(label) = labels.iter().find(|label| label.phrase.eq_ignore_ascii_case(phrase.as_str())) else {
            continue;
        };
        let is_glued =
            phrase.end() == bytes.start && !text[bytes.start..].starts_with(|first: char| first.is_ascii_digit());
        if let Some(space) = text[bytes.clone()]
            .rfind(' ')
            .filter(|_| has_unit(text, bytes.end) || text[bytes.end..].starts_with(['/', '-']))
        {
            bytes.end = bytes.start + space;
        }
        let (value, span) = (&text[bytes.clone()], Span::new(bytes.clone(), label.kind));
        let digits = value.bytes().filter(u8::is_ascii_digit).count();
        let first = value.split(' ').next().unwrap_or_default();
        let starts_with_word = !has_digit(first)
            && (first.contains(char::is_lowercase) || is_cue(first, Cue::Function) || is_cue(first, Cue::Measure));
        let is_numbered = ["#", "no", "num", "id"]
            .iter()
            .any(|sign| text[phrase.start()..bytes.start].to_ascii_lowercase().contains(sign));
        let is_year = value.len() == 4 && matches!(value.parse(), Ok(1900..2100));
        let is_doubtful =
            label.digits > 3 && !is_numbered && (is_year || value.contains('.') || IMPERSONAL.regex().is_match(value));
        let enough = if is_numbered { label.digits.min(4) } else { label.digits };
        let is_date = is_dates(text, &span, dates) && !value.bytes().all(|byte| byte.is_ascii_digit());
        if digits >= enough
            && value.len() >= 3
            && !(is_glued || starts_with_word || is_doubtful || is_date || has_unit(text, bytes.end))
        {
            spans.push(span);
            from = bytes.end;
        }
    }
}

/// Whether a code with no label is long and irregular enough to be somebody's.
fn is_personal_code(text: &str, bytes: &Range<usize>) -> bool {
    let code = &text[bytes.clone()];
    let digits = code.bytes().filter(u8::is_ascii_digit).count();
    let is_marked = text[..bytes.start].ends_with('#');
    let has_letters = code.contains(|letter: char| letter.is_ascii_alphabetic());
    if digits
        < if is_marked {
            4
        } else if has_letters {
            5
        } else {
            6
        }
    {
        return false;
    }
    let mut leads = words_before(text, bytes.start).filter(|word| !is_cue(word, Cue::Function));
    let is_measured = leads.next().is_some_and(|word| is_cue(word, Cue::Measure));
    let is_coded = words_before(text, bytes.start).take(3).any(|word| is_cue(word, Cue::CodeSystem));
    let is_money = text[..bytes.start].ends_with(['$', '£', '€', '<', '>']);
    let is_quantity =
        !has_letters && (is_measured || is_money || has_unit(text, bytes.end) || is_fragment(text, bytes, b"."));
    let is_impersonal = !is_marked && code.len() < 14 && IMPERSONAL.regex().is_match(code);
    !(is_quantity || is_coded || is_impersonal)
}
