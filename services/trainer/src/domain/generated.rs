//! Lessons from generated charts.

use std::iter::repeat_n;

use anamnesis_conversation::ask::Consultation;
use anamnesis_conversation::narrative;
use anamnesis_core::{ClinicalTime, Precision, Result};
use anamnesis_evaluation::Sandbox;
use anamnesis_evaluation::generator::{Evidence, GeneratedChart, NOW, Narrative, holds};
use anamnesis_memory::Platform;
use anamnesis_model::train::Example;
use anamnesis_ontology::Ontology;
use anamnesis_store::Action;
use itertools::Itertools;
use jiff::civil::{Date, date};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::lesson::{self, MOST_SENTENCES, OwnedLine};
use crate::patterns::{Expander, capitalised, rows};

const MOST_LINES: usize = 5;

/// The prompts that the product builds for these charts' questions, with what it retrieves.
pub fn retrieved(platform: &Platform, charts: &[GeneratedChart]) -> Result<Vec<Example>> {
    let (sandbox, mut examples) = (Sandbox::beside(platform)?, Vec::new());
    for (chart, patient) in charts.iter().zip(sandbox.admit(charts)?) {
        let permit = sandbox.platform.store.chart_permit(&sandbox.caller, Action::Ask, patient)?;
        let consultation = Consultation::open(&sandbox.platform, &permit, Some(NOW.parse()?), None)?;
        let all_told = chart.truth.narratives.iter().flat_map(|narrative| narrative.evidence.clone()).collect_vec();
        for Narrative { question, evidence, .. } in &chart.truth.narratives {
            let Some(brief) = narrative::brief(&consultation, question)? else { continue };
            let lines_of = |told: &[Evidence]| {
                let tells = |at: &usize| told.iter().any(|told| holds(&brief.evidence[*at].text, &told.sentence));
                (0..brief.lines.len()).filter(tells).collect_vec()
            };
            // Where retrieval missed a sentence, another line may answer in part, and no label is sure.
            if lines_of(evidence).len() != evidence.len() {
                continue;
            }
            // An account of a stay takes in all that its notes tell. Accounts are few and harder, so they count more.
            let (bearing, times) = if evidence.len() > 1 { (lines_of(&all_told), 3) } else { (lines_of(evidence), 1) };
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
    let (row, random) = (expander.expand(pattern), &mut expander.random);
    let time = day(date(random.random_range(2015..2026), random.random_range(1..=12), random.random_range(1..=28)));
    let mut cells = row.split('\t').map(capitalised);
    Telling { question: cells.next().unwrap_or_default(), lines: cells.map(|line| (time, line)).collect() }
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
