//! Which personal facts hold, against holding each fact up to every later one.

use anamnesis_core::{Assertion, DetailKind, Fact, FactKind, Filed, Memory, SourceId, Subject, Value};
use anamnesis_memory::Chart;
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_ontology::prose;
use itertools::Itertools;
use rand::prelude::*;

use crate::chart::entry;

fn told(day: usize, random: &mut StdRng) -> Fact {
    let label = *["occupation", "employer", "employment status", "hobby"].choose(random).unwrap();
    let value = *["retired", "Retired", "unemployed", "baker", "chess"].choose(random).unwrap();
    let mut fact = entry(FactKind::Personal, label, "").in_note(&format!("2025-01-{day:02}"), value);
    if label == "hobby" {
        fact = fact.with(DetailKind::Category, "multi-valued");
    }
    Fact {
        value: Some(Value::Text(value.into())),
        assertion: if random.random_bool(0.2) { Assertion::Absent } else { Assertion::Present },
        subject: if random.random_bool(0.2) { Subject::Relative("son".into()) } else { Subject::Patient },
        ..fact.1
    }
}

#[test]
fn a_fact_is_replaced_just_where_a_later_one_replaces_it() {
    let mut across_attributes = 0;
    for seed in 0..200 {
        let mut random = StdRng::seed_from_u64(seed);
        let chart = Chart::of((1..=12).map(|day| Filed {
            source: SourceId::new("Record", &day.to_string()),
            facts: (0..random.random_range(1..4)).map(|_| told(day, &mut random)).collect(),
            ..Filed::default()
        }));
        let day = |fact: &Memory<Fact>| fact.documented.map(|time| time.instant());
        let replaced = PersonalFacts::of(&chart, &crate::context()).replaced;
        for old in &chart.facts {
            let later = chart.facts.iter().filter(|new| day(new) > day(old) && prose::replaces(new, old)).collect_vec();
            assert_eq!(replaced.iter().any(|fact| fact.id == old.id), !later.is_empty(), "seed {seed}");
            across_attributes += later.iter().filter(|new| new.concept.label != old.concept.label).count();
        }
    }
    assert!(across_attributes > 0);
}
