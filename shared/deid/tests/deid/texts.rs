//! Runs the marked-up texts in `texts/`: one a line, with `{kind identifier}` around all that must go.

use anamnesis_deid::{Deidentifier, Known};

/// The text as the de-identifier would mark it up.
fn marked(text: &str, known: &Known) -> String {
    let mut marked = text.to_owned();
    for span in Deidentifier::default().find(text, known).iter().rev() {
        let kind = serde_json::json!(span.kind);
        marked.replace_range(span.start..span.end, &format!("{{{} {}}}", kind.as_str().unwrap(), span.of(text)));
    }
    marked
}

pub fn unmarked(line: &str) -> String {
    let mut pieces = line.split('{');
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |text, piece| text + &piece.split_once(' ').unwrap().1.replace('}', ""))
}

pub fn lines(texts: &str) -> impl Iterator<Item = String> {
    texts.lines().filter(|line| !line.starts_with('#')).map(|line| line.replace("\\n", "\n"))
}

pub fn check(texts: &str, known: &Known) {
    // An initial's last stop may fall on either side.
    let settled = |line: &str| line.replace(".}", "}.");
    let wrong: Vec<String> = lines(texts)
        .map(|expected| (marked(&unmarked(&expected), known), expected))
        .filter(|(found, expected)| settled(found) != settled(expected))
        .map(|(found, _)| found)
        .collect();
    assert!(wrong.is_empty(), "marked otherwise than expected:\n{}", wrong.join("\n"));
}

#[test]
fn names_go_in_any_case() {
    check(include_str!("texts/names.txt"), &Known::default());
}

#[test]
fn places_go() {
    check(include_str!("texts/places.txt"), &Known::default());
}

#[test]
fn numbers_dates_and_secrets_go() {
    check(include_str!("texts/numbers.txt"), &Known::default());
}

#[test]
fn the_forms_of_real_notes_give_nothing_away() {
    check(include_str!("texts/notes.txt"), &Known::default());
}

#[test]
fn what_only_looks_like_those_forms_stays() {
    check(include_str!("texts/lookalikes.txt"), &Known::default());
}

#[test]
fn medicine_stays() {
    check(include_str!("texts/clinical.txt"), &Known::default());
}
