//! Lessons from generated charts.

use std::iter::repeat_n;
use std::sync::LazyLock;

use anamnesis_conversation::ask::Consultation;
use anamnesis_conversation::narrative::{self, prompt::MOST_SENTENCES};
use anamnesis_core::{ClinicalTime, Precision, Result};
use anamnesis_evaluation::Sandbox;
use anamnesis_evaluation::generator::{GeneratedChart, NOW, Narrative, holds};
use anamnesis_memory::Platform;
use anamnesis_model::train::Example;
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::table;
use anamnesis_store::Action;
use itertools::Itertools;
use jiff::civil::{Date, date};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::lesson::{self, OwnedLine};
use crate::patterns::{Expander, capitalised, rows};

const MOST_LINES: usize = 5;

/// The prompts that the product builds for these charts' questions, with what it retrieves.
pub fn retrieved(platform: &Platform, charts: &[GeneratedChart]) -> Result<Vec<Example>> {
    let (sandbox, mut examples) = (Sandbox::beside(platform)?, Vec::new());
    for (chart, patient) in charts.iter().zip(sandbox.admit(charts)?) {
        let permit = sandbox.platform.store.chart_permit(&sandbox.caller, Action::Ask, patient)?;
        let consultation = Consultation::open(&sandbox.platform, &permit, Some(NOW.parse()?), None)?;
        for Narrative { question, evidence, .. } in &chart.truth.narratives {
            let Some(brief) = narrative::brief(&consultation, question)? else { continue };
            let tells = |at: &usize| evidence.iter().any(|told| holds(&brief.evidence[*at].text, &told.sentence));
            // Where retrieval missed a sentence, another line may answer in part, and no label is sure.
            if (0..brief.lines.len()).filter(tells).count() != evidence.len() {
                continue;
            }
            // It does not drop what retrieval found beside the answer: a model of this size judges that worse.
            let bears = |at: &usize| brief.evidence[*at].bears && !evidence.is_empty();
            let bearing = (0..brief.lines.len()).filter(bears).collect_vec();
            // Answers of several lines are few and harder, so they count more.
            let times = bearing.len().clamp(1, 3);
            let answer = lesson::quoting(&brief.lines, &bearing, MOST_SENTENCES);
            examples.extend(repeat_n(lesson::example(brief.prompt, &answer, &platform.ontology), times));
        }
    }
    Ok(examples)
}

/// A question with the lines that answer it.
#[derive(Clone)]
pub struct Telling {
    pub question: String,
    pub lines: Vec<OwnedLine>,
}

impl Telling {
    /// The longest word that its question and its lines share.
    fn subject(&self) -> Option<&str> {
        let words = self.question.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3);
        words.filter(|word| self.mentions(word)).max_by_key(|word| word.len())
    }

    fn mentions(&self, word: &str) -> bool {
        self.lines.iter().any(|(_, line)| holds(line, word))
    }

    /// Whether one's lines might answer the other's question.
    fn overlaps(&self, other: &Self) -> bool {
        match (self.subject(), other.subject()) {
            (None, None) => true,
            (own, others) => {
                own.is_some_and(|word| other.mentions(word)) || others.is_some_and(|word| self.mentions(word))
            }
        }
    }
}

fn day(date: Date) -> Option<ClinicalTime> {
    Some(ClinicalTime::new(date.into(), Precision::Day, None))
}

pub fn told_in(chart: &GeneratedChart) -> Vec<Telling> {
    let dated = |source| chart.truth.notes.iter().find(|note| note.source == source).and_then(|note| day(note.date));
    let telling = |Narrative { question, evidence, .. }: &Narrative| Telling {
        question: question.clone(),
        lines: evidence.iter().map(|told| (dated(told.source.clone()), told.sentence.clone())).collect(),
    };
    chart.truth.narratives.iter().map(telling).filter(|telling| !telling.lines.is_empty()).collect()
}

pub fn patterned(expander: &mut Expander) -> Telling {
    let pattern = *expander.pick(&Vec::from_iter(rows(include_str!("../../data/domain/tellings.tsv"))));
    let (row, time) = (expander.expand(pattern), any_day(expander));
    let mut cells = row.split('\t').map(capitalised);
    Telling { question: cells.next().unwrap_or_default(), lines: cells.map(|line| (time, line)).collect() }
}

/// A sentence as notes have them, from those on which the relevance model learnt.
pub fn written(expander: &mut Expander) -> Telling {
    static ANSWERING: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
        let rows = table::rows(include_str!("../../../conversation/data/relevance/lessons.tsv"));
        rows.filter(|[_, _, asked]| !asked.is_empty())
            .map(|[_, line, asked]| (line, asked.split(" | ").collect()))
            .collect()
    });
    let (line, questions) = expander.pick(&ANSWERING);
    Telling { question: (*expander.pick(questions)).into(), lines: vec![(any_day(expander), (*line).into())] }
}

fn any_day(Expander { random, .. }: &mut Expander) -> Option<ClinicalTime> {
    day(date(random.random_range(2015..2026), random.random_range(1..=12), random.random_range(1..=28)))
}

/// The line answers, although it may share no word with its question.
pub fn alone(telling: &Telling, ontology: &Ontology) -> Vec<Example> {
    vec![lesson::asking(&telling.question, &telling.lines, &[0], false, ontology)]
}

/// Several questions of one block of evidence, which the model then reads only once. Each has to pick its own lines
/// from among the others', and now and then one has none.
pub fn mixed(mut offered: Vec<Telling>, expander: &mut Expander, ontology: &Ontology) -> Vec<Example> {
    offered.shuffle(&mut expander.random);
    let (room, mut taken, mut absent) = (expander.random.random_range(2..=MOST_LINES), Vec::<Telling>::new(), None);
    for telling in offered {
        if taken.iter().chain(&absent).any(|other| telling.overlaps(other)) {
            continue;
        }
        if taken.is_empty() || taken.iter().chain([&telling]).map(|one| one.lines.len()).sum::<usize>() <= room {
            taken.push(telling);
        } else if telling.subject().is_some() {
            absent.get_or_insert(telling);
        }
    }
    let lines = taken.iter().flat_map(|telling| telling.lines.clone()).collect_vec();
    let (mut examples, mut first) = (Vec::new(), 0);
    for Telling { question, lines: own } in &taken {
        let bearing = Vec::from_iter(first..first + own.len());
        examples.push(lesson::asking(question, &lines, &bearing, expander.chance(0.08), ontology));
        first += own.len();
    }
    let absent = absent.filter(|_| expander.chance(0.2));
    examples.extend(absent.map(|absent| lesson::asking(&absent.question, &lines, &[], false, ontology)));
    examples
}
