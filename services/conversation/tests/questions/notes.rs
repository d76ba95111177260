//! From the text of a note to the answer.

use anamnesis_memory::Chart;
use anamnesis_ontology::prose;

use crate::ONTOLOGY;
use crate::chart::{entry, time};
use crate::replies::{chart, expect};

/// Each note is its day and its text.
fn noted(notes: &[(&str, &str)]) -> Chart {
    let facts = notes.iter().flat_map(|(day, text)| prose::read(&ONTOLOGY, text, Some(time(day))));
    chart(facts.map(|read| entry(read.kind, "", "").set(|fact| *fact = read)))
}

#[test]
fn the_end_of_a_series_is_the_last_value() {
    let chart = noted(&[("2026-01-10T10:00", "Hgb 6.4 -> 7.7 -> 9.3. K 5.8 on admission, 4.1 today. Urine Cr 70.")]);
    expect(&chart, "last hemoglobin", "9.3", &[]);
    expect(&chart, "first hemoglobin", "6.4", &[]);
    expect(&chart, "lowest hemoglobin", "6.4", &[]);
    expect(&chart, "last potassium", "4.1", &[]);
    expect(&chart, "last creatinine", "-", &[]);
    let chart = noted(&[("2026-01-10T10:00", "BP 176/98, repeat 134/80. Na 131 -> 127 -> 131.")]);
    expect(&chart, "last bp", "134; 80", &[]);
    expect(&chart, "last sodium", "131", &[]);
}

#[test]
fn a_course_and_a_hold_of_stated_length_run_out() {
    let text = "Prednisone 20 mg daily x 5 days. Hold warfarin for 3 days. Hold digoxin for HR < 50.";
    let (then, now) = (noted(&[("2025-10-01", text)]), noted(&[("2026-01-15", text)]));
    for (drug, answers) in [("prednisone", ["no", "yes"]), ("warfarin", ["yes", "no"]), ("digoxin", ["yes", "yes"])] {
        expect(&then, &format!("is she on {drug}"), answers[0], &[]);
        expect(&now, &format!("is she on {drug}"), answers[1], &[]);
    }
}

#[test]
fn an_old_reaction_neither_starts_nor_ends_a_drug() {
    let bleed = ("2025-12-01", "Had a GI bleed on warfarin in 2018.");
    expect(&noted(&[bleed]), "is she on warfarin", "-", &[]);
    expect(&noted(&[("2025-06-01", "Takes warfarin."), bleed]), "is she on warfarin", "yes", &[]);
}

#[test]
fn the_latest_word_on_a_habit_answers() {
    let (first, second) = (
        ("2024-01-01", "Quit smoking in 2015. Drinks 3 beers nightly."),
        ("2025-01-01", "Smoking again. No longer drinks."),
    );
    expect(&noted(&[first]), "does she smoke", "no", &[]);
    expect(&noted(&[first]), "does she drink", "yes", &[]);
    expect(&noted(&[first]), "active problems", "-", &[]);
    expect(&noted(&[first, second]), "does she smoke", "yes", &[]);
    expect(&noted(&[first, second]), "does she drink", "no", &[]);
}

#[test]
fn a_trait_or_a_forerunner_is_not_the_disease() {
    let chart =
        noted(&[("2025-01-01", "Sickle cell trait. Cystic fibrosis carrier. Pre-eclampsia in 2019. Pre-diabetes.")]);
    for disease in ["sickle cell", "sickle cell disease", "cystic fibrosis", "eclampsia", "diabetes"] {
        expect(&chart, &format!("has she ever had {disease}"), "-", &[]);
    }
    expect(&chart, "does she have sickle cell trait", "yes", &[]);
}
