//! Words the questions about one generated chart.

use anamnesis_core::AnswerValue;
use itertools::Itertools;

use crate::generator::dice::Dice;
use crate::generator::tables::{DISEASES, Disease, Lists, MEASURES, MEDICINES, Measure, Medicine, Text, lists};
use crate::generator::{Charts, Drug, GeneratedChart, Measurement, NOW, Narrative, Problem, Slots, Truth, holds};
use crate::probe::Probe;

pub(super) static WORDINGS: Lists = Lists::new(|| lists(include_str!("../../data/questions.tsv")));

pub(super) struct Asker<'a> {
    pub chart: &'a GeneratedChart,
    pub truth: &'a Truth,
    pub dice: Dice,
    /// Of the cases that are added next, unless they have their own.
    pub kind: Text,
    pub probes: Vec<Probe>,
    topic: &'a str,
    source: Charts,
    index: usize,
}

impl<'a> Asker<'a> {
    pub fn new(topic: &'a str, chart: &'a GeneratedChart, source: Charts, index: usize) -> Self {
        let dice = Dice::new(&format!("{} {topic}", chart.id), source.split);
        Self { chart, truth: &chart.truth, dice, kind: "", probes: Vec::new(), topic, source, index }
    }

    pub fn word(&mut self, wording: &str, slots: Slots) -> String {
        self.chart.person.fill(self.dice.dealt(WORDINGS.get(wording)), slots)
    }

    pub fn add(&mut self, probe: Probe) {
        self.probes.push(Probe {
            id: format!("{}/{}-{}", self.chart.id, self.topic, self.probes.len() + 1),
            kind: if self.kind.is_empty() { probe.kind.clone() } else { self.kind.into() },
            patient: self.chart.id.clone(),
            now: NOW.parse().ok(),
            ..probe
        });
    }

    pub fn ask(&mut self, wording: &str, slots: Slots, probe: Probe) {
        let question = self.word(wording, slots);
        self.add(Probe { question, kind: wording.into(), ..probe });
    }

    pub fn ask_of_test(&mut self, wording: &str, measure: &Measure, probe: Probe) {
        let name = *self.dice.any(&measure.names);
        self.ask(wording, &[("test", name)], probe);
    }

    pub fn ask_last_value(&mut self, measure: &Measure) {
        let last = self.truth.results_of(measure).pop();
        self.ask_of_test("last value", measure, last.map_or(Probe::values([]), value_of));
    }

    /// Somebody else: the patient before, who is in the same store, or for the first the one after.
    pub fn stranger(&self) -> GeneratedChart {
        let others = (0..self.index).rev().chain(self.index + 1..).map(|index| self.source.patient(index));
        let is_apart = |other: &GeneratedChart| {
            other.person.family != self.chart.person.family && other.person.given != self.chart.person.given
        };
        others.into_iter().find(is_apart).expect("the patients never end")
    }

    /// Tests of one number, with at least two results, in a random order.
    pub fn series(&mut self) -> Vec<(&'static Measure, Vec<&'a Measurement>)> {
        let all = MEASURES.iter().map(|measure| (measure, self.truth.results_of(measure)));
        self.dice.shuffled(all.filter(|(_, results)| results.len() > 1 && results[0].diastolic.is_none()))
    }

    /// Those that no note disputes, in a random order.
    pub fn drugs(&mut self, is_current: bool) -> Vec<&'a Drug> {
        let truth = self.truth;
        let is_wanted = |drug: &&Drug| drug.stopped.is_none() == is_current && !truth.is_disputed(drug.medicine.name);
        self.dice.shuffled(truth.drugs.iter().filter(is_wanted))
    }

    pub fn problems(&mut self) -> Vec<&'a Problem> {
        let truth = self.truth;
        self.dice.shuffled(truth.problems.iter().filter(|problem| !truth.is_disputed(problem.disease.label)))
    }

    pub fn narratives(&mut self, is_wanted: impl Fn(&Narrative) -> bool) -> Vec<&'a Narrative> {
        self.dice.shuffled(self.truth.narratives.iter().filter(|narrative| is_wanted(narrative)))
    }

    /// Whether any note has these words.
    pub fn is_written(&self, words: &str) -> bool {
        self.truth.notes.iter().any(|note| holds(&note.text, words))
    }

    pub fn untaken_test(&mut self) -> Option<&'static Measure> {
        self.dice.one_of(MEASURES.iter().filter(|measure| self.truth.results_of(measure).is_empty()))
    }

    pub fn untaken_drugs(&mut self) -> Vec<&'static Medicine> {
        let untaken = MEDICINES.iter().filter(|medicine| !self.is_written(medicine.name)).collect_vec();
        self.dice.shuffled(untaken)
    }

    pub fn absent_disease(&mut self) -> Option<&'static Disease> {
        let is_had = |disease: &Disease| self.truth.problems.iter().any(|problem| problem.disease == disease);
        self.dice.one_of(DISEASES.iter().filter(|disease| !is_had(disease)))
    }
}

pub(super) fn value_of(result: &Measurement) -> Probe {
    let values = [result.value].into_iter().chain(result.diastolic).map(AnswerValue::Number);
    Probe { evidence: vec![result.source.to_string()], ..Probe::values(values) }
}

pub(super) fn time_of(result: &Measurement) -> Probe {
    Probe { evidence: vec![result.source.to_string()], ..text(format!("{}T10:00:00Z", result.date)) }
}

pub(super) fn dose_of(drug: &Drug) -> Probe {
    let order = drug.last_order();
    Probe { evidence: vec![order.source.to_string()], ..Probe::values([AnswerValue::Number(order.milligrams)]) }
}

pub(super) fn yes_or_no(is_so: bool) -> Probe {
    Probe::values([AnswerValue::Boolean(is_so)])
}

pub(super) fn text(value: impl ToString) -> Probe {
    Probe::values([AnswerValue::Text(value.to_string())])
}
