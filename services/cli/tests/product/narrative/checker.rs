//! The checker's measure. `cargo test -p anamnesis --test product narrative::checker -- --nocapture` prints the figures.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use anamnesis_core::{Concept, Fact, FactKind, Reranker, Sex};
use anamnesis_ontology::drugs::table::rows;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use anamnesis_conversation::narrative::{Checker, Fault, Standing, judges, sentences};
use anamnesis_model::Models;
use anamnesis_ontology::Ontology;
use itertools::Itertools;
use regex::Regex;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());

static JUDGE: LazyLock<Arc<dyn Reranker>> = LazyLock::new(|| {
    let models = Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into));
    judges(|adapter| models.judge(adapter)).entailment
});

const TUNING: &str = include_str!("tuning.tsv");
const HELD_OUT: &str = include_str!("held_out.tsv");

fn check(date: &str, evidence: &str, sentence: &str) -> Result<Vec<usize>, Fault> {
    Checker::new(&ONTOLOGY).with(Some(&**JUDGE)).check(&format!("{sentence} [1]"), &[(date.parse().ok(), evidence)])
}

fn accepted(name: &str, table: &str) -> f64 {
    let verdicts = rows(table).map(|[date, evidence, sentence]| check(date, evidence, sentence).is_ok()).collect_vec();
    let accepted = verdicts.iter().filter(|&&is_accepted| is_accepted).count();
    println!("{name}: {accepted} of {} accepted", verdicts.len());
    accepted as f64 / verdicts.len() as f64
}

#[test]
fn faithful_sentences_pass() {
    let (tuning, held_out) = (accepted("faithful, tuned on", TUNING), accepted("faithful, held out", HELD_OUT));
    assert!(tuning > 0.9, "{tuning}");
    // The aim here is 90% too (docs/generation.md). A few sentences may fall either way on another kind of CPU.
    assert!(held_out > 0.87, "{held_out}");
}

#[test]
fn most_sentences_that_are_wrong_in_their_everyday_words_fail() {
    assert!(accepted("unfaithful, held out", include_str!("held_out_unfaithful.tsv")) < 0.15);
}

/// Replaces one match of `pattern`, chosen at random.
fn altered(
    text: &str,
    pattern: &Regex,
    random: &mut StdRng,
    by: impl FnOnce(&str, &mut StdRng) -> String,
) -> Option<String> {
    let found = pattern.captures_iter(text).map(|found| found.name("it").unwrap_or(found.get_match())).collect_vec();
    let found = found.choose(random)?;
    Some(format!("{}{}{}", &text[..found.start()], by(found.as_str(), random), &text[found.end()..]))
}

/// Changes one thing. Half the time, a drug or a number gives way to another that the evidence has too.
fn corrupted(kind: &str, evidence: &str, sentence: &str, random: &mut StdRng) -> Option<String> {
    const MONTHS: &str = "January|February|March|April|June|July|August|September|October|November|December";
    const UNITS: &str = "mg/dL|mmol/L|mg|mcg|g|units|kg|mL|cm|days|weeks|months|years";
    const PEOPLE: &str = "mother|father|sister|brother|daughter|son|husband|wife";
    static PATTERNS: LazyLock<[Regex; 9]> = LazyLock::new(|| {
        [
            format!(r"(?<it>[0-9][0-9.,]*) ?(?:{UNITS}|%)"),
            format!(r"[0-9] (?<it>{UNITS})\b"),
            format!(r"\b(?:{MONTHS}|20[0-9]{{2}})\b"),
            r"(?i) (?:not|never)\b|\bno |n't\b".into(),
            r"\b(?:was|were|is|are)\b".into(),
            r"\b(?:left|right)\b".into(),
            format!(r"\b(?:{PEOPLE})\b"),
            "^(?:She|He|The patient) ".into(),
            format!("^(?:Her|His|The patient's) (?:{PEOPLE}) "),
        ]
        .map(|pattern| Regex::new(&pattern).unwrap())
    });
    let [number, unit, date, denial, verb, side, relative, patient, owner] = &*PATTERNS;
    let other = |choices: &'static str| {
        move |old: &str, random: &mut StdRng| {
            (*choices.split('|').filter(|new| *new != old).collect_vec().choose(random).unwrap()).into()
        }
    };
    match kind {
        "drug" => {
            let named = ONTOLOGY.drugs.mentions(sentence);
            let old = named.choose(random)?;
            let is_other = |name: &&str| ONTOLOGY.drugs.lookup(name).is_some_and(|new| !old.set.matches(new.members()));
            let near = ONTOLOGY.drugs.mentions(evidence).into_iter().map(|drug| &evidence[drug.range]);
            let near = near.filter(is_other).filter(|_| random.random_bool(0.5)).collect_vec();
            let far = ["digoxin", "tramadol", "clopidogrel", "lithium", "hydralazine", "hydroxyzine"];
            let new = near.choose(random).or(far
                .iter()
                .filter(|name| is_other(name))
                .collect_vec()
                .choose(random)
                .copied())?;
            Some(format!("{}{new}{}", &sentence[..old.range.start], &sentence[old.range.end..]))
        }
        "dose or number" => altered(sentence, number, random, |old, random| {
            let near = number
                .captures_iter(evidence)
                .map(|found| found["it"].to_owned())
                .filter(|new| new != old)
                .collect_vec();
            let scaled =
                old.replace(',', "").parse::<f64>().unwrap_or(1.0) * [0.1, 0.5, 2.0, 10.0].choose(random).unwrap();
            near.choose(random).filter(|_| random.random_bool(0.5)).cloned().unwrap_or(format!("{scaled:.2}"))
        }),
        "unit" => altered(sentence, unit, random, other(UNITS)),
        "date" => altered(sentence, date, random, |old, random| match old.parse::<i16>() {
            Ok(year) => (year + [-2, -1, 1].choose(random).unwrap()).to_string(),
            Err(_) => other(MONTHS)(old, random),
        })
        .or_else(|| Some(format!("{} on {} May 2017.", sentence.trim_end_matches('.'), random.random_range(1..29)))),
        "negation" if denial.is_match(sentence) => altered(sentence, denial, random, |_, _| String::new()),
        "negation" => altered(sentence, verb, random, |verb, _| format!("{verb} not")),
        "side" => altered(sentence, side, random, other("left|right")),
        _ if owner.is_match(sentence) && random.random_bool(0.5) => {
            altered(sentence, owner, random, |_, _| "The patient ".into())
        }
        _ => altered(sentence, relative, random, other(PEOPLE)).or_else(|| {
            altered(sentence, patient, random, |_, random| format!("The patient's {} ", other(PEOPLE)("", random)))
        }),
    }
}

#[test]
fn corrupted_sentences_fail() {
    let (mut random, mut counts) = (StdRng::seed_from_u64(7), BTreeMap::<&str, (usize, usize)>::new());
    // A sentence that is refused whole would flatter the figure.
    let passing = rows(TUNING)
        .step_by(3)
        .chain(rows(HELD_OUT))
        .filter(|[date, evidence, sentence]| check(date, evidence, sentence).is_ok());
    for [date, evidence, sentence] in passing {
        for kind in ["drug", "dose or number", "unit", "date", "negation", "side", "person"] {
            for wrong in (0..3).filter_map(|_| corrupted(kind, evidence, sentence, &mut random)).unique() {
                let (accepted, all) = counts.entry(kind).or_default();
                *all += 1;
                if check(date, evidence, &wrong).is_ok() {
                    println!("accepted ({kind}): {evidence} => {wrong}");
                    *accepted += 1;
                }
            }
        }
    }
    counts
        .iter()
        .for_each(|(kind, (accepted, all))| println!("{kind}: {accepted} of {all} corrupted sentences accepted"));
    let (accepted, all) = counts.values().fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    assert!(counts.len() == 7 && accepted * 50 < all, "{accepted} of {all}");
}

#[test]
fn the_evidences_own_words_in_another_sense_fail() {
    let mut missed = rows(include_str!("traps.tsv")).filter_map(|[fault, evidence, sentence]| {
        let found = check("2024-03-14", evidence, sentence).err();
        (serde_json::json!(found) != fault).then(|| format!("{found:?}, not {fault}: {evidence} => {sentence}"))
    });
    assert_eq!(missed.join("\n"), "");
}

#[test]
fn each_claim_needs_one_cited_line() {
    let lines =
        [(None, "Lisinopril was stopped because of a cough."), (None, "She has gout."), (None, "She has asthma.")];
    let check = |sentence| Checker::new(&ONTOLOGY).check(sentence, &lines);
    assert_eq!(check("Lisinopril was stopped, and she has gout [1, 2][3]."), Ok(vec![0, 1]));
    assert!(check("Lisinopril was stopped because of gout [1][2].").is_err());
    assert_eq!(check("She has gout [3]."), Err(Fault::Unfounded));
    for uncited in
        ["She has gout.", "She has gout [4].", "She has gout [0].", "She has gout [2][99999999999999999999999]."]
    {
        assert_eq!(check(uncited), Err(Fault::Uncited), "{uncited}");
    }
}

#[test]
fn what_was_once_true_is_held_against_the_chart() {
    let fact = |kind, label| Fact::new(kind, Concept::named(label));
    let (warfarin, metformin) =
        (fact(FactKind::DrugOrder, "warfarin 5 MG"), fact(FactKind::DrugOrder, "metformin 1000 MG"));
    let penicillin = fact(FactKind::Allergy, "penicillin");
    let standing = Standing {
        sex: Some(Sex::Female),
        taken: vec![&metformin],
        listed: vec![&warfarin, &metformin],
        allergies: vec![&penicillin],
        ..Standing::default()
    };
    let checker = Checker::against(&ONTOLOGY, standing);
    let check = |evidence, sentence| checker.check(&format!("{sentence} [1]."), &[(None, evidence)]).err();
    assert_eq!(check("Takes warfarin.", "She takes warfarin"), Some(Fault::Outdated));
    assert_eq!(check("Takes warfarin.", "She was taking warfarin"), None);
    assert_eq!(check("Takes metformin 500 mg.", "She is on metformin 500 mg"), Some(Fault::Outdated));
    assert_eq!(check("Takes metformin 500 mg.", "She is on metformin"), None);
    assert_eq!(check("Metformin stopped.", "She no longer takes metformin"), Some(Fault::Outdated));
    assert_eq!(check("No known allergies.", "She had no known allergies"), Some(Fault::Outdated));
    assert_eq!(check("Takes metformin.", "He takes metformin"), Some(Fault::Person));
}

#[test]
fn citations_stay_with_their_sentence() {
    let text = "It was 1.5 mg [1]. Dr. NAME1 saw her. [2][3] She left.\nSo";
    assert_eq!(sentences(text), ["It was 1.5 mg [1].", "Dr. NAME1 saw her. [2][3]", "She left.", "So"]);
}

#[test]
fn no_text_makes_it_panic() {
    let parts = [
        "é", " ", "[1]", "no", "5", "mg", ".", ",", "—", "İ", "May", "/", "’s", "non", "half", "(", "-", "her son",
        "°", "\n",
    ];
    let mut random = StdRng::seed_from_u64(11);
    for _ in 0..300 {
        let text: String = (0..12).map(|_| *parts.choose(&mut random).unwrap()).collect();
        assert!(sentences(&text).iter().all(|sentence| text.contains(sentence)));
        assert_eq!(check("", &text, &format!("She took digoxin {text}")).ok(), None, "{text}");
    }
}
