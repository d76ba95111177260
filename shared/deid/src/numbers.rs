//! Identifiers that their shape gives away: contact details, network addresses and long codes.

use std::ops::Range;

use crate::cues::Cue;
use crate::pattern::{Pattern, has_digit, has_unit, is_cue, is_fragment, words_before};
use crate::span::merge;
use crate::{Kind, Span, labels};

static ONLINE: [(Kind, Pattern); 5] = [
    (Kind::Email, Pattern::new(r"(?u:[-+.%'_0-9a-zA-ZÀ-ɏ])+@(?u:[-0-9a-zA-ZÀ-ɏ])+(?:\.[a-z0-9-]+)*\.[a-z]{2,}")),
    (
        Kind::Url,
        Pattern::new(
            r#"\b(?:(?:https?|ftp)://|www\.) (?u:[^\s<>"]*[^\s<>".,;:!?)\]'])
            | \b[a-z0-9][a-z0-9.-]* (?-i:\.(?:com|org|net|edu|gov|io|co\.uk|nhs\.uk))\b
              (?:/[\w/%?=&\#~+-]*(?:\.\w+)?)?"#,
        ),
    ),
    (Kind::Url, Pattern::new(r"(?:^|\s)(?P<it>@[a-z]\w{4,})")),
    (
        Kind::Email,
        Pattern::new(r"\b[\w.-]+ (?:\ (?:dot|underscore)\ \w+){0,3} \ at\ \w+\ dot\ (?:com|org|net|edu|gov)\b"),
    ),
    (Kind::Photo, Pattern::new(r"\b[\w-]+\.(?:jpe?g|png|gif|heic|tiff?|bmp|dcm|mp4|mov)\b")),
];

static NUMBERED: [(Kind, Pattern); 9] = [
    (
        Kind::Ssn,
        Pattern::new(r"\b\d{3} (?:<dash>\d\d<dash> | \ \d\d\  | \.\d\d\.) \d{4}\b | (?:\bxxx-xx|\*\*\*-\*\*)-\d{4}\b"),
    ),
    // The last digits of a number whose others are hidden or left out.
    (
        Kind::OtherId,
        Pattern::new(r"(?: (?:\bx{3,}|\*{3,})-? | \blast\ (?:4|four)(?:\ digits)?(?::|\ is|\ are)?\ ) (?P<it>\d{4})\b"),
    ),
    // An extension, but not a magnification.
    (Kind::Phone, Pattern::new(r"\bx\d{2,3}(?:[1-9]\d|0[1-9])\b")),
    (
        Kind::Phone,
        Pattern::new(
            r"(?: (?:\+1[-.\ ]? | \b1[-.\ ])? (?:\(\ ?\d{3}\ ?\)[-\ ]? | \b\d{3}(?:[./]|<dash>|<space>))
                  \d{3} (?:\.|<dash>|<space>)? \d{4}      # North America
                | \+\d{1,3} (?:[-.\ ]?\(?\d\)?){7,12}     # with a country code
                | \b0\d{2,4}\ \d{3,4}\ ?\d{3,4} )         # with a trunk prefix
            (?:,?\ ?(?:x|ext\.?|extension)\ ?\d{1,5})?\b",
        ),
    ),
    (
        Kind::IpAddress,
        Pattern::new(
            r"\b(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3} (?:25[0-5]|2[0-4]\d|1?\d?\d)\b
            | \b(?:[0-9a-f]{1,4}:){7} [0-9a-f]{1,4}\b
            | \b[0-9a-f]{4} (?::[0-9a-f]{1,4}){0,5} : (?::[0-9a-f]{1,4}){1,6}\b",
        ),
    ),
    // A MAC address, or a GS1 device identifier.
    (Kind::Device, Pattern::new(r"\b(?:[0-9a-f]{2}:){5}[0-9a-f]{2}\b | \(01\)\d{14}(?:\(\d\d\)\w+)*")),
    // A payment card.
    (Kind::Account, Pattern::new(r"\b[3-6]\d{3} (?:\ \d{4}\ \d{4}\ \d{4} | \ \d{6}\ \d{5})\b")),
    (Kind::OtherId, Pattern::new(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")),
    (
        Kind::Location,
        Pattern::new(
            r"-?\b\d\d\.\d{4,},\ ?-?\d{1,3}\.\d{4,}\b                  # latitude and longitude
            | \b(?: p\.?\ ?o\.? | (?:rr|hc|rural\ route)\ ?\d+,? )\ box\ \#?\d+
            | (?-i:\b[A-Z]{1,2}\d[A-Z\d]?\ \d[ABD-HJLNP-UW-Z]{2}\b)    # a British postcode
            | (?-i:\b[A-Z]\d[A-Z]\ \d[A-Z]\d\b)                        # a Canadian one",
        ),
    ),
];

/// Letters and digits, perhaps in groups, with at least three digits in a row.
static CODE: Pattern = Pattern::new(r"\b(?:[a-z0-9]+[-_])*[a-z0-9]*\d{3}[a-z0-9]*(?:[-_][a-z0-9]+)*\b");

static IMPERSONAL: Pattern = Pattern::new(
    r"^(?: \d{1,5}-\d                                               # LOINC
    | (?:a?nda|bla|nct|rs|pmc|isrctn|nm_|np_|enst|ensg)-?\d+        # drugs, trials and genes
    | \d+(?:_\d+)?(?:del|ins|dup)\w*                                # a variant
    | g\d+p\d+                                                      # pregnancies
    | \d+000 | \d+-\d*00 | \d*0-\d*0 | \d{1,3}(?:-\d{1,3})?         # round numbers and ranges
    | (?:19|20)\d\d-(?:19|20)?\d\d                                  # years
    | [012]\d[0-5][05](?:-[012]\d[0-5][05])+                        # hours
    | \d+(?:-\d+)?-?(?:mg|mcg|iu|u|units?|ml|g|k|cgy|hz|kcal|cc) | \d+x\d+\w*
    )$",
);

/// Adds to `spans`. A number that is one of `dates` stays a date unless a label says otherwise.
pub(crate) fn find(text: &str, dates: &[Span], spans: &mut Vec<Span>) {
    for (kind, pattern) in &ONLINE {
        spans.extend(pattern.find(text).map(|bytes| Span::new(bytes, *kind)));
    }
    if !has_digit(text) {
        return;
    }
    for (kind, pattern) in &NUMBERED {
        for bytes in pattern.find(text).filter(|bytes| !is_fragment(text, bytes, b".")) {
            let written = &text[bytes.clone()];
            let is_dose_list = !written.contains(['-', '(', '+']) && has_unit(text, bytes.end);
            let mut leads = words_before(text, bytes.start).take(3).take_while(|word| !has_digit(word));
            let is_fax = *kind == Kind::Phone && leads.any(|word| word.eq_ignore_ascii_case("fax"));
            spans.extend((!is_dose_list).then(|| Span::new(bytes, if is_fax { Kind::Fax } else { *kind })));
        }
    }
    labels::find(text, dates, spans);

    let explained = merge(spans.clone());
    let codes =
        CODE.find(text).filter(|bytes| is_personal_code(text, bytes)).map(|bytes| Span::new(bytes, Kind::OtherId));
    spans.extend(codes.filter(|code| !code.is_within(&explained) && !is_dates(text, code, dates)));
}

pub(crate) fn count_digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether the code is about medicine, not about a person.
pub(crate) fn is_impersonal(code: &str) -> bool {
    code.len() < 14 && IMPERSONAL.regex().is_match(code)
}

/// Whether all its digits belong to dates, but for an hour.
pub(crate) fn is_dates(text: &str, code: &Span, dates: &[Span]) -> bool {
    let is_dated = |offset: usize| Span::new(offset..offset + 1, Kind::Date).is_within(dates);
    let digits = (code.start..code.end).filter(|&offset| text.as_bytes()[offset].is_ascii_digit());
    is_dated(code.start) && digits.filter(|&offset| !is_dated(offset)).count() <= 2
}

/// Whether a code with no label is long and irregular enough to be somebody's.
fn is_personal_code(text: &str, bytes: &Range<usize>) -> bool {
    let (code, before) = (&text[bytes.clone()], &text[..bytes.start]);
    let is_marked = before.ends_with('#');
    let has_letters = code.contains(|letter: char| letter.is_ascii_alphabetic());
    let fewest_digits = if is_marked { 4 } else { 6 - usize::from(has_letters) };
    if count_digits(code) < fewest_digits || (!is_marked && is_impersonal(code)) {
        return false;
    }
    let lead = words_before(text, bytes.start).find(|word| !is_cue(word, Cue::Function));
    let is_measured =
        lead.is_some_and(|word| is_cue(word, Cue::Measure)) || before.ends_with(['$', '£', '€', '<', '>']);
    let is_quantity = is_measured || has_unit(text, bytes.end) || is_fragment(text, bytes, b".");
    let is_coded = words_before(text, bytes.start).take(3).any(|word| is_cue(word, Cue::CodeSystem));
    (has_letters || !is_quantity) && !is_coded
}
