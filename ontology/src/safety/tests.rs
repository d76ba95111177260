use std::sync::LazyLock;

use anamnesis_core::{Coding, Comparator, Concept, system};

use super::*;
use crate::drugs::Ingredient;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());

fn drug(name: &str) -> Vec<Ingredient> {
    ONTOLOGY.drugs.identify(&Concept::named(name))
}

#[test]
fn every_starter_row_is_read_and_each_condition_covers_its_own_name() {
    let book = ONTOLOGY.rulebook();
    assert_eq!(book.unreadable, []);
    for rule in &book.conditions {
        for name in rule.conditions.iter().filter(|name| !name.starts_with('-')) {
            assert!(rule.covers(&ONTOLOGY.terms, &Concept::named(name)), "{name}");
            // The terms know few genes and enzymes.
            let is_known = |word: &str| {
                word.chars().filter(char::is_ascii_uppercase).count() > 2
                    || word.ends_with("ase")
                    || ["dihydropyrimidine", "metabolizer", "thiopurine", "ultra-rapid", "ultrarapid"].contains(&word)
                    || ONTOLOGY.terms.is_word(&word.to_lowercase())
            };
            assert!(ONTOLOGY.terms.lookup(name).is_some() || name.split(' ').all(is_known), "{name}");
        }
    }
}

#[test]
fn interactions_hold_both_ways_and_only_grave_ones_interrupt() {
    for (one, other, expected) in [
        ("Zocor", "Biaxin", Some(Level::Alert)),
        ("warfarin", "amiodarone", Some(Level::Alert)),
        ("Percocet", "Xanax", Some(Level::Alert)),
        ("Imdur", "Viagra", Some(Level::Alert)),
        ("lisinopril", "ibuprofen", Some(Level::Note)),
        ("pravastatin", "clarithromycin", None),
        ("lithium", "aspirin", None),
        ("sotalol", "sotalol", None),
    ] {
        for (a, b) in [(one, other), (other, one)] {
            let level = ONTOLOGY.rulebook().interaction(&drug(a), &drug(b)).map(|advice| advice.level);
            assert_eq!(level, expected, "{a} with {b}");
        }
    }
}

#[test]
fn a_value_with_a_comparator_meets_a_limit_only_for_certain() {
    let rules = ONTOLOGY.rulebook().results(&drug("metformin"));
    let below_30 = rules.iter().find(|rule| rule.advice.level == Level::Alert).unwrap();
    assert!(below_30.is_met_by(29.0, None) && below_30.is_met_by(30.0, Some(Comparator::Below)));
    assert!(!below_30.is_met_by(30.0, None) && !below_30.is_met_by(20.0, Some(Comparator::Above)));
}

#[test]
fn a_faulty_site_row_is_named_by_line_and_cause() {
    let header = "# ours\ndrugs\twith\tlevel\treason\tsource\n";
    for (row, cause) in [
        ("warfrin\taspirin\talert\tbleeding\tP&T", "line 3: \"warfrin\" is not a known drug"),
        ("warfarin\taspirin\tsevere\tbleeding\tP&T", "level must be"),
        ("warfarin\taspirin\talert\tbleeding", "no source"),
        ("warfarin\taspirin\talert\tbleeding\tP&T\textra", "more than 5 cells"),
    ] {
        let error = check_table(&ONTOLOGY, &format!("{header}{row}")).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_denying_word_cancels_only_the_pregnancy_that_it_governs() {
    let rules = ONTOLOGY.rulebook().conditions(&drug("lisinopril"));
    let rule = rules.iter().find(|rule| rule.is_about_pregnancy()).unwrap();
    let wrong = crate::drugs::table::rows(include_str!("pregnancies.tsv")).filter(|[expected, label, code]| {
        let mut problem = Concept::named(*label);
        problem.codings.extend((!code.is_empty()).then(|| Coding::sent(system::ICD10CM, code, None)));
        rule.covers(&ONTOLOGY.terms, &problem) != (*expected == "yes")
    });
    assert_eq!(Vec::from_iter(wrong), [[""; 3]; 0]);
}
