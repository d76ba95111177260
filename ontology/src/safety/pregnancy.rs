//! Whether a problem tells of a current pregnancy. A denying word cancels only what it governs.

use std::sync::LazyLock;

use anamnesis_core::{Concept, Found};
use itertools::Itertools;

use crate::drugs::phrases::{Phrases, words};
use crate::drugs::table::{list, rows};

const TABLE: &str = include_str!("../../data/safety/pregnancy.tsv");

#[derive(Clone, Copy, PartialEq)]
enum Cue {
    /// A pregnancy, which may be an earlier one: "gestation". History reaches it only within one clause.
    Affirms,
    /// As `Affirms`, but it may go on a list of history: "history of asthma, preeclampsia".
    Complication,
    /// One that goes on, whatever history stands before it: "pregnant".
    Current,
    /// It is over, unless this stands behind a `Link` or `Past` and so is about another: "miscarriage".
    Ends,
    /// What follows is beside the pregnancy: "with".
    Link,
    /// Denies the next cue, across nothing but fillers.
    Negates,
    /// What follows is history. At the very end, all before it is.
    Past,
    /// Speaks of pregnancy, and tells nothing of a current one.
    Silent,
    /// Affirms only beside `Positive`.
    Test,
    Positive,
    Negative,
}

fn listed(kind: &str) -> impl Iterator<Item = &'static str> {
    rows(TABLE).filter(move |[of, _]| *of == kind).flat_map(|[_, phrases]| list(phrases))
}

static CUES: LazyLock<Phrases<Cue>> = LazyLock::new(|| {
    let mut cues = Phrases::default();
    for (kind, cue) in [
        ("affirms", Cue::Affirms),
        ("complication", Cue::Complication),
        ("current", Cue::Current),
        ("ends", Cue::Ends),
        ("link", Cue::Link),
        ("negates", Cue::Negates),
        ("negative", Cue::Negative),
        ("past", Cue::Past),
        ("positive", Cue::Positive),
        ("silent", Cue::Silent),
        ("test", Cue::Test),
    ] {
        for phrase in listed(kind) {
            cues.entry(phrase).or_insert(cue);
        }
    }
    cues
});

/// As [`tells_pregnancy`], but a code that was sent, and that only a pregnant patient has, stands over the words.
pub(super) fn of_problem(problem: &Concept) -> Option<bool> {
    let sent = problem.codings.iter().filter(|coding| coding.found == Found::Sent && coding.system.contains("icd-10"));
    let bare = |code: &str| code.replace('.', "").to_ascii_uppercase();
    let mut codes = sent.map(|coding| bare(&coding.code));
    let is_coded = codes.any(|code| listed("code").any(|start| code.starts_with(&bare(start))));
    if is_coded { Some(true) } else { tells_pregnancy(&problem.label) }
}

/// Whether the words affirm or deny a current pregnancy; `None` if they do not speak of one.
pub fn tells_pregnancy(text: &str) -> Option<bool> {
    let is = |kind, word: &str| listed(kind).any(|listed| listed.eq_ignore_ascii_case(word));
    // "Loss of early pregnancy" is "loss of pregnancy".
    let mut plain = text.to_owned();
    for (last, word) in words(text).tuple_windows() {
        if is("qualifier", &text[word.clone()])
            && (text[last.clone()].eq_ignore_ascii_case("of") || plain[last].trim().is_empty())
        {
            plain.replace_range(word.clone(), &" ".repeat(word.len()));
        }
    }
    let (text, cues) = (plain.as_str(), CUES.scan(&plain));
    let joins = |gap: &str| !gap.contains([',', ';', '.']) && words(gap).all(|word| is("filler", &gap[word]));
    let (mut told, mut is_beside, mut is_over, mut history) = (None, false, false, None::<usize>);
    for (at, (place, cue)) in cues.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| &cues[at]);
        let is_negated = before.is_some_and(|(last, cue)| **cue == Cue::Negates && joins(&text[last.end..place.start]));
        let is_positive = || before.into_iter().chain(cues.get(at + 1)).any(|(_, cue)| **cue == Cue::Positive);
        let is_new_clause = |gap: &str| gap.contains([',', ';']) || words(gap).any(|word| is("present", &gap[word]));
        let is_past =
            is_over || history.is_some_and(|from| **cue != Cue::Affirms || !is_new_clause(&text[from..place.start]));
        let mut hear = |affirms: bool| told = Some(affirms && !is_negated || told == Some(true));
        match cue {
            Cue::Current if !is_negated => return Some(true),
            Cue::Affirms | Cue::Complication => hear(!is_past),
            Cue::Test => hear(!is_past && is_positive()),
            Cue::Current | Cue::Silent => hear(false),
            Cue::Ends if is_negated => {}
            Cue::Ends => {
                (told, is_over) = (Some(told == Some(true) && (is_past || is_beside)), is_over || history.is_none())
            }
            Cue::Past if !is_beside && words(&text[place.end..]).next().is_none() => told = told.map(|_| false),
            Cue::Past => history = Some(place.end),
            Cue::Link => is_beside = true,
            Cue::Negates | Cue::Negative | Cue::Positive => {}
        }
    }
    told
}
