//! Times questions, from their text to their answer, on a chart of 100,000 facts.

use std::time::Instant;

use anamnesis_conversation::{planner, reply};
use anamnesis_core::{
    AnswerStatus, ClinicalTime, Concept, Detail, DetailKind, Dosage, Fact, FactKind, Filed, Link, Precision, Quantity,
    Reference, Role, SourceId, Status, Value,
};
use anamnesis_memory::Chart;
use anamnesis_memory::query::Context;
use anamnesis_ontology::Ontology;
use jiff::ToSpan;

const FACTS: i64 = 100_000;
const FACTS_PER_STAY: i64 = 2_000;
const ROUNDS: usize = 15;
const TESTS: [(&str, &str); 6] = [
    ("Heart rate", "/min"),
    ("Creatinine", "mg/dL"),
    ("Glucose", "mg/dL"),
    ("Potassium", "mmol/L"),
    ("Sodium", "mmol/L"),
    ("Body weight", "kg"),
];
const DRUGS: [&str; 6] = ["Furosemide", "Heparin", "Atorvastatin", "Vancomycin", "Insulin glargine", "Metoprolol"];
const QUESTIONS: [&str; 14] = [
    "last creatinine",
    "highest heart rate ever",
    "average glucose in mmol/L",
    "daily maximum heart rate in the last 3 months",
    "how many times was potassium above 140",
    "lowest sodium during the first admission",
    "how many lab tests has she had",
    "last labs",
    "current medications",
    "ever on a statin?",
    "total furosemide given",
    "how many distinct drugs were prescribed",
    "what was prescribed within 2 days after the highest potassium",
    "summary",
];

fn fact(at: i64) -> Fact {
    let time = |at: i64| {
        Some(ClinicalTime::new(
            jiff::civil::date(2016, 1, 1).at(0, 0, 0, 0) + (at * 50).minutes(),
            Precision::Minute,
            None,
        ))
    };
    if at % FACTS_PER_STAY == 0 {
        let details = vec![Detail { kind: DetailKind::Class, value: Concept::named("IMP") }];
        return Fact {
            time: time(at),
            end: time(at + FACTS_PER_STAY - 1),
            details,
            ..Fact::new(FactKind::Encounter, Concept::named("Stay"))
        };
    }
    let (which, number) = ((at / 10 % 6) as usize, (60 + at * 37 % 90) as f64);
    let dosed = |kind| {
        let dosage = Dosage { dose: Some(Value::Quantity(Quantity::new(number, "mg"))), ..Dosage::default() };
        let status = if at > FACTS - 60 { Status::Active } else { Status::Completed };
        Fact { status, dosage: Some(Box::new(dosage)), ..Fact::new(kind, Concept::named(DRUGS[which])) }
    };
    let measured = |label: &str, unit| Fact {
        value: Some(Value::Quantity(Quantity::new(number, unit))),
        ..Fact::new(FactKind::Result, Concept::named(label))
    };
    let fact = match at % 10 {
        0 => dosed(FactKind::DrugOrder),
        1 | 2 => dosed(FactKind::DrugGiven),
        3 => measured(&format!("Local assay {}", at % 4999), "U"),
        _ => measured(TESTS[which].0, TESTS[which].1),
    };
    let stay = Reference::Id(format!("Record/{}", at - at % FACTS_PER_STAY));
    Fact { time: time(at), links: vec![Link::new(Role::Encounter, Some(stay), None)], ..fact }
}

fn main() -> anamnesis_core::Result<()> {
    let ontology = Ontology::open(None)?;
    let chart = Chart::of((0..FACTS).map(|at| Filed {
        source: SourceId::new("Record", &at.to_string()),
        facts: vec![fact(at)],
        ..Filed::default()
    }));
    let context = Context::at("2025-07-05T00:00:00".parse()?);
    let milliseconds = |question| {
        let started = Instant::now();
        let plan = planner::plan(question, &chart, &ontology, &context).expect(question);
        assert!(
            reply::answer(&plan, &chart, &ontology, &context)
                .is_ok_and(|answer| answer.status == AnswerStatus::Answered),
            "{question}"
        );
        started.elapsed().as_secs_f64() * 1000.0
    };
    println!(
        "{} facts; the first question, which builds the index: {:.0} ms",
        chart.facts.len(),
        milliseconds(QUESTIONS[0])
    );
    println!("{:>9} {:>9}", "least ms", "median ms");
    for question in QUESTIONS {
        let mut times: Vec<f64> = (0..ROUNDS).map(|_| milliseconds(question)).collect();
        times.sort_by(f64::total_cmp);
        println!("{:>9.2} {:>9.2}  {question}", times[0], times[ROUNDS / 2]);
    }
    Ok(())
}
