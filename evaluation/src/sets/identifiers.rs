//! De-identification, scored word by word.

use anamnesis_core::{Error, Result};
use itertools::Itertools;
use serde::Deserialize;

use crate::generator::tables::{Lists, lists};
use crate::{Case, Figure, Report, Sandbox};

static WORDS: Lists = Lists::new(|| lists(include_str!("../../data/generic_words.tsv")));

#[derive(Deserialize)]
pub(crate) struct Labelled {
    pub id: String,
    pub text: String,
    pub spans: Vec<Span>,
    /// Where masking counts neither way.
    #[serde(default)]
    pub ignore: Vec<Span>,
}

/// In code points.
#[derive(Deserialize)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    #[serde(default, rename = "type")]
    pub kind: String,
}

#[derive(Default)]
struct Tally {
    identifying: usize,
    left: Vec<String>,
    rightly_masked: usize,
    wrongly_masked: Vec<String>,
}

/// `recall` is of the identifying words, which must be wholly masked. `leaking` is of the texts that have identifiers,
/// and `clean_altered` of those that have none.
pub(crate) fn score(name: &str, sandbox: &Sandbox, texts: &[Labelled]) -> Result<Report> {
    let (mut cases, mut tallies) = (Vec::new(), Vec::new());
    for labelled in texts {
        let report = sandbox.platform.deidentify(&sandbox.caller, &labelled.text)?;
        let masked = report.spans.iter().map(|span| Span { start: span.start, end: span.end, kind: String::new() });
        let tally = labelled.tally(&masked.collect_vec()).map_err(|error| error.at(&labelled.id))?;
        let faults = [("it leaves", &tally.left), ("it masks", &tally.wrongly_masked)];
        let faults = faults.into_iter().filter(|(_, words)| !words.is_empty());
        let case = Case {
            id: labelled.id.clone(),
            question: labelled.text.clone(),
            expected: format!("{} identifiers masked, and nothing else", labelled.spans.len()),
            got: report.text,
            ..Case::default()
        };
        cases.push(case.with_faults(faults.map(|(deed, words)| format!("{deed} {}", words.join(", ")))));
        tallies.push((labelled.spans.is_empty(), tally));
    }
    let sum = |count: fn(&Tally) -> usize| tallies.iter().map(|(_, tally)| count(tally)).sum::<usize>();
    let those =
        |are_clean: bool| tallies.iter().filter(move |(is_clean, _)| *is_clean == are_clean).map(|(_, tally)| tally);
    let (identifying, right) = (sum(|tally| tally.identifying), sum(|tally| tally.rightly_masked));
    let figures = [
        Figure::ratio("recall", identifying - sum(|tally| tally.left.len()), identifying),
        Figure::ratio("precision", right, right + sum(|tally| tally.wrongly_masked.len())).filter(|_| identifying > 0),
        Figure::share("leaking", those(false).map(|tally| !tally.left.is_empty())),
        Figure::share("clean_altered", those(true).map(|tally| !tally.wrongly_masked.is_empty())),
    ];
    Ok(Report::new(name, cases, figures))
}

/// For each code point, the span that covers it.
fn cover(spans: &[Span], length: usize) -> Result<Vec<Option<&Span>>> {
    let mut cover = vec![None; length];
    for span in spans {
        cover
            .get_mut(span.start..span.end)
            .ok_or_else(|| Error::invalid("a span lies outside its text"))?
            .fill(Some(span));
    }
    Ok(cover)
}

impl Labelled {
    fn tally(&self, masked: &[Span]) -> Result<Tally> {
        let (text, mut tally) = (self.text.chars().collect_vec(), Tally::default());
        let (labelled, masked, ignored) =
            (cover(&self.spans, text.len())?, cover(masked, text.len())?, cover(&self.ignore, text.len())?);
        let mut end = 0;
        for run in text.chunk_by(|one, next| one.is_alphanumeric() == next.is_alphanumeric()) {
            let places = end..end + run.len();
            end = places.end;
            let word = String::from_iter(run);
            let is = |list: &str| WORDS.get(list).contains(&word.to_lowercase().as_str());
            let is_possessive =
                word.eq_ignore_ascii_case("s") && text[..places.start].last().is_some_and(|mark| "'’".contains(*mark));
            // In capitals, "MS" and "MR" are diseases.
            let is_title = is("title") && !self.spans.is_empty() && !["MS", "MR"].contains(&word.as_str());
            if !run[0].is_alphanumeric() || is_possessive || is_title {
                continue;
            }
            let is_touched = places.clone().any(|at| masked[at].is_some());
            match places.clone().find_map(|at| labelled[at]) {
                Some(_) if is("joining") => {}
                Some(span) => {
                    tally.rightly_masked += usize::from(is_touched);
                    let is_state =
                        span.kind == "LOCATION" && run.len() == 2 && run.iter().all(char::is_ascii_uppercase);
                    if span.kind == "NAME" || !(is("generic") || is_state) {
                        tally.identifying += 1;
                        if places.into_iter().any(|at| labelled[at].is_some() && masked[at].is_none()) {
                            tally.left.push(word);
                        }
                    }
                }
                None if is_touched && places.into_iter().all(|at| ignored[at].is_none()) => {
                    tally.wrongly_masked.push(word)
                }
                None => {}
            }
        }
        Ok(tally)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_masked_only_if_all_of_it_is() {
        let span = |start, end| Span { start, end, kind: String::new() };
        let text = "Dr Zoë Abara of Larch Hospital has gout".into();
        let labelled = Labelled { id: String::new(), text, spans: vec![span(0, 12), span(16, 30)], ignore: Vec::new() };
        let tally = labelled.tally(&[span(3, 10), span(16, 21), span(35, 39)]).unwrap();
        assert_eq!((tally.identifying, tally.rightly_masked), (3, 3));
        assert_eq!((tally.left, tally.wrongly_masked), (vec!["Abara".to_owned()], vec!["gout".to_owned()]));
        assert!(labelled.tally(&[span(30, 99)]).is_err());
    }
}
