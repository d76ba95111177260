//! Numbers that a label announces: "MRN: 4471", "policy no. HP 9981".

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::cues::Cue;
use crate::numbers::{count_digits, is_dates, is_impersonal};
use crate::pattern::{compile, has_digit, has_unit, is_cue, subject};
use crate::{Kind, Span};

/// A row of `data/labels.tsv`.
struct Label {
    phrase: &'static str,
    kind: Kind,
    /// The fewest digits that a value has. A label that needs over three is also an everyday word, such as "plan".
    digits: usize,
}

/// The longest first.
static LABELS: LazyLock<Vec<Label>> = LazyLock::new(|| {
    let read = |row: &'static str| {
        let [kind, digits, phrase] = row.split('\t').collect::<Vec<_>>()[..] else { return None };
        Some(Label { phrase, kind: serde_json::from_value(kind.into()).ok()?, digits: digits.parse().ok()? })
    };
    let rows = include_str!("../data/labels.tsv").lines().filter(|line| !line.starts_with('#'));
    let mut labels: Vec<Label> = rows.map(|row| read(row).expect("labels.tsv is well formed")).collect();
    labels.sort_by_key(|label| std::cmp::Reverse(label.phrase.len()));
    labels
});

static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let phrases: Vec<String> = LABELS.iter().map(|label| regex::escape(label.phrase).replace(' ', r"\ ")).collect();
    compile(&format!(
        r"\b(?P<label>{})
        (?: [\s:=\#.()*-] | last\ (?:4|four)(?:\ digits)?
          | \b(?:number|num|nbr|no|id|identifier|code|is|was|of|at|in|end(?:s|ing)(?:\ with)?)\b ){{0,10}}
        (?P<it> (?:(?-i:[A-Z]{{1,4}})\ )? [a-z0-9]+ (?:(?:[./_]|<dash>)[a-z0-9]+)* (?:\ \d{{2,}}\b(?:-\d+)*)* )",
        phrases.join("|")
    ))
});

pub(crate) fn find(text: &str, dates: &[Span], spans: &mut Vec<Span>) {
    let mut from = 0;
    while let Some(found) = LABELLED.captures_at(text, from) {
        let (mut value, phrase) = (subject(&found), found.name("label").expect("the pattern has a label"));
        // What was taken for the value may be the next label, as in "insurance policy 12345".
        from = if value.len() < 24 { phrase.end() } else { value.end };
        // The last group may open something else: "MRN 4471 55-year-old".
        let runs_on = has_unit(text, value.end) || text[value.end..].starts_with(['/', '-']);
        if let Some(space) = text[value.clone()].rfind(' ').filter(|_| runs_on) {
            value.end = value.start + space;
        }
        let label = LABELS.iter().find(|label| label.phrase.eq_ignore_ascii_case(phrase.as_str()));
        let Some(label) = label.filter(|label| label.announces(text, phrase.range(), value.clone())) else { continue };
        let span = Span::new(value, label.kind);
        if !is_dates(text, &span, dates) || count_digits(span.of(text)) == span.of(text).len() {
            spans.push(span);
            from = span.end;
        }
    }
}

impl Label {
    fn announces(&self, text: &str, phrase: Range<usize>, value: Range<usize>) -> bool {
        let (written, lead) = (&text[value.clone()], text[phrase.start..value.start].to_ascii_lowercase());
        let (digits, first) = (count_digits(written), written.split(' ').next().unwrap_or_default());
        // A policy "ends in 2027", but an account or a phone ends in its last digits.
        let is_tail = lead.contains("last")
            || lead.contains(" end") && self.kind != Kind::HealthPlan && self.kind != Kind::OtherId;
        let is_numbered = is_tail || ["#", "no", "num", "id"].iter().any(|sign| lead.contains(sign));
        if written.len() < 3 || digits < if is_numbered { self.digits.min(4) } else { self.digits } {
            return false;
        }
        let is_one_word = phrase.end == value.start && !written.starts_with(|first: char| first.is_ascii_digit());
        let is_prose = !has_digit(first) && (is_cue(first, Cue::Function) || is_cue(first, Cue::Measure));
        let is_year = written.len() == 4 && matches!(written.parse(), Ok(1900..2100));
        let is_doubtful =
            self.digits > 3 && !is_numbered && (is_year || written.contains('.') || is_impersonal(written));
        let is_quantity = digits < 7 && has_unit(text, value.end);
        !(is_one_word || is_prose || is_doubtful || is_quantity)
    }
}
