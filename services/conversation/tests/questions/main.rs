//! Questions from end to end, on invented charts.

mod chart;
mod gaps;
mod naive;
mod notes;
mod personal;
mod replies;

use std::sync::LazyLock;

use anamnesis_conversation::{planner, reply};
use anamnesis_core::{Answer, AnswerStatus, AnswerValue};
use anamnesis_memory::Chart;
use anamnesis_memory::query::{Context, Plan, words};
use anamnesis_ontology::Ontology;
use itertools::Itertools;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());
static CHART: LazyLock<Chart> = LazyLock::new(|| chart::whole(&ONTOLOGY));

fn context() -> Context {
    Context::at(chart::time(chart::NOW))
}

fn ask_in(chart: &Chart, question: &str, context: &Context) -> Answer {
    match planner::plan(question, chart, &ONTOLOGY, context) {
        Ok(plan) => reply::answer(&plan, chart, &ONTOLOGY, context).unwrap(),
        Err(why) => Answer::new(AnswerStatus::Unsupported, why.to_string()),
    }
}

/// As the tables write it: `?` for unsupported, `-` for not recorded, `none` for an answer without values.
fn shown(answer: &Answer) -> String {
    let value = |value: &AnswerValue| match value {
        AnswerValue::Boolean(truth) => if *truth { "yes" } else { "no" }.into(),
        AnswerValue::Count(count) => count.to_string(),
        AnswerValue::Number(number) => ((number * 100.0).round() / 100.0).to_string(),
        AnswerValue::Text(text) => text.clone(),
    };
    match answer.status {
        AnswerStatus::Unsupported => "?".into(),
        AnswerStatus::NotRecorded => "-".into(),
        AnswerStatus::Answered if answer.values.is_empty() => "none".into(),
        AnswerStatus::Answered => answer.values.iter().map(value).join("; "),
    }
}

/// A row is an answer and the questions that have it. A name need only be given by a part of it.
fn check(table: &str) {
    let (mut faults, mut asked) = (Vec::new(), 0);
    for row in words::rows(table) {
        for question in row[1].split(" | ") {
            let answer = ask_in(&CHART, question, &context());
            let (got, wanted) = (shown(&answer), row[0]);
            let is_same = |(got, wanted): (&str, &str)| {
                got == wanted
                    || wanted.len() > 3
                        && wanted.starts_with(char::is_alphabetic)
                        && got.to_lowercase().contains(wanted)
            };
            let is_right = got.split("; ").count() == wanted.split("; ").count()
                && wanted.split("; ").all(|wanted| got.split("; ").any(|got| is_same((got, wanted))));
            if !is_right || answer.status == AnswerStatus::Answered && answer.citations.is_empty() {
                faults.push(format!(
                    "{question} => {got}, wanted {wanted} [{}]",
                    answer.understood.unwrap_or(answer.text)
                ));
            } else if let Some(plan) = answer.plan {
                let again =
                    reply::answer(&serde_json::from_value::<Plan>(plan).unwrap(), &CHART, &ONTOLOGY, &context())
                        .unwrap();
                assert_eq!(again.text, answer.text, "the plan that is shown gives the same answer");
            }
            asked += 1;
        }
    }
    assert!(faults.is_empty(), "{} of {asked}:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn results_and_vital_signs() {
    check(include_str!("results.tsv"));
}

#[test]
fn drugs_and_history() {
    check(include_str!("history.tsv"));
}

#[test]
fn visits_fluids_and_cultures() {
    check(include_str!("hospital.tsv"));
}

#[test]
fn other_wordings() {
    check(include_str!("wordings.tsv"));
}

#[test]
fn exceptions_intervals_and_inner_clauses() {
    check(include_str!("combinations.tsv"));
}

#[test]
fn no_part_of_a_question_is_dropped() {
    check(include_str!("unsupported.tsv"));
}
