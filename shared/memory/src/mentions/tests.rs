use std::collections::BTreeMap;

use anamnesis_model::Models;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Caller, Database, Role, Store};

use super::*;

fn with_site(test: impl Fn(&Platform, &Permit)) {
    let (folder, models) =
        (tempfile::tempdir().unwrap(), Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into)));
    let store = Store::open(&Database::Sqlite(folder.path().join("data")), &folder.path().join("key")).unwrap();
    let caller = Caller { tenant: "default".into(), roles: vec![Role::Researcher], ..Caller::default() };
    let permit = store.permit(&caller, Action::Cohort).unwrap();
    test(&Platform::new(store, Ontology::open(None).unwrap(), models.embedder(), models.reranker()), &permit);
}

/// For each kind of case: how many were taken for mentions, and how many there are.
fn tally<'a>(platform: &Platform, permit: &Permit, cases: &'a str) -> BTreeMap<&'a str, (usize, usize)> {
    let mut tally = BTreeMap::<_, (usize, usize)>::new();
    for row in crate::recall::words::rows(cases) {
        let (phrase, kind, text) = row.split('\t').collect_tuple().unwrap();
        let phrase = Phrase::new(platform, permit, phrase).unwrap();
        let is_told = !phrase.told_in(platform, permit, &Deidentified::vouch(text), true).unwrap().is_empty();
        if is_told != matches!(kind, "same" | "reworded") {
            println!("wrong: {row}");
        }
        let (told, all) = tally.entry(kind).or_default();
        (*told, *all) = (*told + usize::from(is_told), *all + 1);
    }
    println!("{tally:?}");
    tally
}

#[test]
fn mentions_are_told_from_denials_and_near_misses() {
    with_site(|platform, permit| {
        for cases in [include_str!("tuning.tsv"), include_str!("held_out.tsv")] {
            let tally = tally(platform, permit, cases);
            let share = |kind| tally[kind].0 as f32 / tally[kind].1 as f32;
            assert!(share("same") >= 0.9 && share("reworded") >= 0.5, "{tally:?}");
            assert!(share("denied") <= 0.1 && share("other") <= 0.2, "{tally:?}");
        }
    });
}

#[test]
fn a_phrase_must_say_something_and_name_nobody() {
    with_site(|platform, permit| {
        let (long, wordy) = ("é".repeat(LONGEST + 1), "ache ".repeat(MOST_PARTS + 1));
        for phrase in ["", " \n", "of the", "?!", &long, &wordy, "called 413-555-0177"] {
            let refusal = Phrase::new(platform, permit, phrase).unwrap_err();
            assert_eq!(refusal.code, anamnesis_core::Code::Invalid, "{phrase}");
        }
        let phrase = Phrase::new(platform, permit, "ménière’s disease — à gauche").unwrap();
        for text in ["", "…", "İ ménière’s disease — à gauche ß", &"ménière’s, ".repeat(50)] {
            let told = phrase.told_in(platform, permit, &Deidentified::vouch(text), true).unwrap();
            assert_eq!(told.len(), usize::from(text.contains("gauche")), "{text}");
        }
    });
}
