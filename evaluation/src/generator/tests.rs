use std::collections::BTreeSet;

use itertools::Itertools;

use super::*;

const SPLITS: [Split; 3] = [Split::Train, Split::Development, Split::Test];

fn charts(split: Split, size: Size, count: usize) -> impl Iterator<Item = GeneratedChart> {
    (0..count).map(move |index| Charts { seed: 7, split, size }.patient(index))
}

#[test]
fn a_patient_depends_on_the_seed_and_the_index_alone() {
    let ndjson = |seed, index| Charts { seed, ..Charts::default() }.patient(index).ndjson();
    assert_eq!(ndjson(1, 5000), ndjson(1, 5000));
    let results = |seed, index| {
        Charts { seed, ..Charts::default() }.patient(index).truth.results.iter().map(|one| one.value).collect_vec()
    };
    assert_ne!(results(1, 0), results(2, 0));
    assert_ne!(results(1, 0), results(1, 1));
}

#[test]
fn the_truth_is_in_the_notes() {
    let sizes = [(Size::Small, 60), (Size::Usual, 60), (Size::Large, 2)];
    let all = SPLITS.into_iter().cartesian_product(sizes).flat_map(|(split, (size, count))| charts(split, size, count));
    for GeneratedChart { id, truth, .. } in all {
        assert!(truth.notes.iter().all(|note| note.text.is_ascii() && !note.text.contains(['{', '*'])), "{id}");
        for narrative in &truth.narratives {
            let told = narrative.evidence.iter().map(|evidence| &evidence.sentence).join(" ");
            for Evidence { source, sentence } in &narrative.evidence {
                assert!(truth.notes.iter().any(|note| note.source == *source && note.text.contains(sentence)), "{id}");
            }
            match &narrative.answer {
                Some(answer) => {
                    assert!(narrative.is_met_by(answer) && narrative.is_met_by(&told), "{answer}");
                    assert!(!narrative.is_met_by(&narrative.question), "{}", narrative.question);
                }
                None => assert!(told.is_empty() && narrative.key_phrases.is_empty()),
            }
        }
        assert!(truth.narratives.iter().map(|narrative| &narrative.question).all_unique(), "{id}");
    }
}

#[test]
fn the_splits_share_no_name_question_or_sentence() {
    let words = SPLITS.map(|split| {
        let of_chart = |chart: GeneratedChart| {
            let told = chart.truth.narratives.into_iter().flat_map(|narrative| {
                let sentences = narrative.evidence.into_iter().map(|evidence| evidence.sentence);
                sentences.chain([narrative.question]).chain(narrative.answer)
            });
            told.chain([chart.person.family.to_owned(), chart.person.record_number])
        };
        charts(split, Size::Usual, 60).flat_map(of_chart).collect::<BTreeSet<_>>()
    });
    for [one, other] in words.iter().array_combinations() {
        assert_eq!(one.intersection(other).next(), None);
    }
}

#[test]
fn a_phrase_is_held_only_as_whole_words() {
    assert!(holds("Stopped: a DRY-cough.", "dry cough") && holds("It was 1.5.", "1.5"));
    assert!(!holds("coughing", "cough") && !holds("It was 11.5", "1.5") && !holds("1.5", "5") && !holds("a", ""));
}
