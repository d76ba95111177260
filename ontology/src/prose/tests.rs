//! Traps in notes. The sentences are invented, and the expected facts are model-labelled.

use std::sync::LazyLock;

use anamnesis_core::{Assertion, ClinicalTime, Origin};
use rand::prelude::*;

use super::brief::brief;
use super::*;
use crate::Ontology;

pub static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());

/// A Wednesday.
pub fn today() -> ClinicalTime {
    "2024-05-15T10:00:00Z".parse().unwrap()
}

/// `cases` holds pairs of lines: a text, with "\n" for a line break, and then its facts. Reports every miss at once.
pub fn check(cases: &str, facts_of: impl Fn(&str) -> Vec<anamnesis_core::Fact>) {
    let lines: Vec<_> = cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let mut misses = String::new();
    for case in lines.chunks(2) {
        let found = facts_of(&case[0].replace("\\n", "\n")).iter().map(brief).collect::<Vec<_>>().join(" | ");
        let wanted = case[1].trim().replace("(nothing)", "");
        if found != wanted {
            misses += &format!("{}\n  wanted {wanted}\n  found  {found}\n", case[0]);
        }
    }
    assert!(misses.is_empty(), "{misses}");
}

fn check_notes(cases: &str) {
    check(cases, |text| read(&ONTOLOGY, text, Some(today())));
}

#[test]
fn denial_doubt_and_precautions() {
    check_notes(include_str!("cases/assertion.txt"));
}

#[test]
fn relatives_and_clinicians() {
    check_notes(include_str!("cases/people.txt"));
}

#[test]
fn dates_sides_procedures_and_results() {
    check_notes(include_str!("cases/details.txt"));
}

#[test]
fn drugs() {
    check_notes(include_str!("cases/drugs.txt"));
}

#[test]
fn forms_general_talk_and_second_thoughts() {
    check_notes(include_str!("cases/forms.txt"));
}

#[test]
fn allergies() {
    check_notes(include_str!("cases/allergies.txt"));
}

#[test]
fn holds_courses_and_drugs_of_the_past() {
    check_notes(include_str!("cases/holds.txt"));
}

#[test]
fn lists_and_their_headings() {
    check_notes(include_str!("cases/lists.txt"));
}

#[test]
fn series_specimens_and_thresholds() {
    check_notes(include_str!("cases/values.txt"));
}

#[test]
fn other_people_habits_and_pregnancy() {
    check_notes(include_str!("cases/social.txt"));
}

#[test]
fn a_fact_points_at_its_words_in_code_points() {
    let note = "Zoë é bem. 💊\n2. Has asthma.";
    let facts = read(&ONTOLOGY, note, Some(today()));
    let Origin::Note { start, end, quote } = &facts[0].origin else { panic!("not from a note") };
    assert_eq!(note.chars().take(*end as usize).skip(*start as usize).collect::<String>(), "asthma");
    assert_eq!(quote, "Has asthma.");
    assert!(facts[0].documented == Some(today()) && facts[0].time.is_none());
    assert!(!facts[0].concept.codings.is_empty());
}

#[test]
fn copied_text_gives_the_same_quote_however_it_is_wrapped_and_numbered() {
    let quote = |note| read(&ONTOLOGY, note, None)[0].origin.quote().unwrap().to_owned();
    assert_eq!(quote("1. She has a history of\nasthma."), quote("Seen.\n4. She has a history of asthma."));
}

#[test]
fn a_relative_date_needs_the_day_of_the_note() {
    for written in [None, Some("2024".parse().unwrap())] {
        assert!(read(&ONTOLOGY, "She had a stroke yesterday.", written)[0].time.is_none());
    }
}

#[test]
fn a_denial_holds_over_a_list_too_long_for_one_sentence() {
    let facts = read(&ONTOLOGY, &format!("Denies {}asthma.", "fever, cough, ".repeat(300)), None);
    assert_eq!(facts.len(), 601);
    assert!(facts.iter().all(|fact| fact.assertion == Assertion::Absent && fact.origin.quote().unwrap().len() < 900));
}

#[test]
fn a_long_note_without_line_breaks_or_full_stops_is_read_to_its_end() {
    let facts = read(&ONTOLOGY, &format!("{}she has asthma", "seen again and doing well ".repeat(8000)), None);
    assert_eq!(facts.iter().map(brief).collect::<Vec<_>>(), ["Problem asthma"]);
}

#[test]
fn spans_are_judged_in_context_and_answered_in_their_order() {
    let text = "Née à Nice. No fever. Her mother has asthma.";
    let spans = [Span { start: 37, end: 43 }, Span { start: 15, end: 20 }];
    let mentions = code(&ONTOLOGY, text, Some(&spans)).unwrap();
    let judged: Vec<_> = mentions.iter().map(|one| (one.start, one.assertion, one.subject.as_str())).collect();
    assert_eq!(judged, [(37, Assertion::Present, "mother"), (15, Assertion::Absent, "patient")]);
    assert!(mentions[0].codes.iter().any(|coding| coding.code.starts_with("J45")));
    let found = code(&ONTOLOGY, text, None).unwrap();
    assert_eq!(found.iter().map(|one| (one.start, one.end)).collect::<Vec<_>>(), [(15, 20), (37, 43)]);
}

#[test]
fn a_bad_span_is_named() {
    let fault =
        |start, end| code(&ONTOLOGY, "é cough", Some(&[Span { start: 2, end: 7 }, Span { start, end }])).unwrap_err();
    assert_eq!(fault(2, 8).message, "spans[1]: end 8 is past the text, which has 7 code points");
    assert_eq!(fault(5, 2).message, "spans[1]: start 5 is not before end 2");
}

#[test]
fn no_jumble_of_cues_panics_or_points_outside_its_text() {
    let cases = [
        include_str!("cases/assertion.txt"),
        include_str!("cases/people.txt"),
        include_str!("cases/details.txt"),
        include_str!("cases/drugs.txt"),
        include_str!("cases/allergies.txt"),
        include_str!("cases/chat.txt"),
        include_str!("cases/forms.txt"),
        include_str!("cases/social.txt"),
        include_str!("cases/values.txt"),
        include_str!("cases/lists.txt"),
        include_str!("cases/holds.txt"),
    ];
    let sentences: Vec<_> =
        cases.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with([' ', '#'])).collect();
    let odd =
        ["\n", "\n- ", ":\n", "é", "’s", "(", ")", "💊", "\r\n\r\n", "99999999999", "1/1/", ".", "\u{a0}", "?", "İ"];
    let remembered = statement(&ONTOLOGY, "My boat is called Tern. On Fridays she plays bridge in Leeds.", today());
    let remembered: Vec<_> = remembered.iter().collect();
    let mut random = StdRng::seed_from_u64(5);
    for _ in 0..600 {
        let mut text = String::new();
        for _ in 0..random.random_range(1..4) {
            let words: Vec<_> = sentences.choose(&mut random).unwrap().split(' ').collect();
            let start = if random.random() { 0 } else { random.random_range(0..words.len()) };
            text += &words[start..random.random_range(start..=words.len())].join(" ");
            text += if random.random_ratio(1, 3) { odd.choose(&mut random).unwrap() } else { " " };
        }
        let survived = std::panic::catch_unwind(|| {
            let length = text.chars().count();
            for fact in read(&ONTOLOGY, &text, Some(today())) {
                assert!(
                    matches!(fact.origin, Origin::Note { start, end, .. } if start <= end && end as usize <= length)
                );
            }
            let told = statement(&ONTOLOGY, &text, today());
            let _ = personal_question(&text).map(|question| question.answers(&told).len());
            let alike = |texts: &[&str]| Ok(vec![[1.0].into(); texts.len()]);
            personal_by_meaning(&ONTOLOGY, &text, &remembered, &alike).unwrap();
            code(&ONTOLOGY, &text, None).unwrap();
            code(&ONTOLOGY, &text, Some(&[Span { start: length / 2, end: length }])).unwrap();
        });
        assert!(survived.is_ok(), "{text:?}");
    }
}
