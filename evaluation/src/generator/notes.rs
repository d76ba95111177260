//! Writing a patient's history up as notes.

use anamnesis_core::{Assertion, SourceId};
use itertools::Itertools;
use jiff::civil::Date;

use super::dice::Dice;
use super::page::{Page, Slots};
use super::tables::{PEOPLE, SENTENCES, STORIES, SYMPTOMS, Story, Taken, Text};
use super::{Contradiction, Drug, Evidence, GeneratedChart, Mention, Narrative, Note, Size, Visit};

const STORIES_TOLD: usize = 6;
const STORIES_UNTOLD: usize = 2;
const DATE_FORMATS: [&str; 3] = ["%m/%d/%Y", "%B %-d, %Y", "%Y-%m-%d"];

/// Writes one note after another, and gathers what can be asked of them.
pub(super) struct Writer<'a> {
    pub chart: &'a GeneratedChart,
    pub dice: &'a mut Dice,
    pub page: Page,
    /// Of the note that is being written.
    pub source: SourceId,
    pub narratives: Vec<Narrative>,
    notes: Vec<Note>,
    contradictions: Vec<Contradiction>,
}

pub(super) fn write(chart: &mut GeneratedChart, dice: &mut Dice, size: Size) {
    let mut writer = Writer {
        chart,
        dice,
        page: Page::default(),
        source: SourceId::default(),
        narratives: Vec::new(),
        notes: Vec::new(),
        contradictions: Vec::new(),
    };
    if size == Size::Small {
        writer.short_note();
    } else {
        writer.all_notes();
    }
    let Writer { mut notes, narratives, contradictions, .. } = writer;
    notes.sort_by_key(|note| note.date);
    (chart.truth.notes, chart.truth.narratives, chart.truth.contradictions) = (notes, narratives, contradictions);
}

impl Writer<'_> {
    fn short_note(&mut self) {
        let chart = self.chart;
        let Some(drug) = chart.truth.drugs.iter().find(|drug| drug.stopped.is_some()) else { return };
        let Some(visit) = chart.truth.visits.iter().find(|visit| Some(visit.date) == drug.stopped) else { return };
        self.source = chart.source("DocumentReference", 0);
        self.tell_of_drug("why_stopped", drug, "");
        self.file("Progress note", visit.date, &visit.source);
    }

    fn all_notes(&mut self) {
        let (chart, visits) = (self.chart, &self.chart.truth.visits);
        let stories = self.dice.shuffled(STORIES.iter().filter(|story| story.is_told_at_any_visit));
        let told = stories[..STORIES_TOLD].iter().map(|story| (self.dice.within(0..visits.len()), *story));
        let told = told.into_group_map();
        let background = self.background();
        for (number, visit) in visits.iter().enumerate() {
            self.source = chart.source("DocumentReference", number);
            self.heading("heading", visit.date);
            if number == 0 || self.dice.chance(70) {
                self.page.paste(&background);
            }
            self.interval(visit, told.get(&number).map_or(&[], Vec::as_slice));
            if number + 1 == visits.len() {
                self.contradict();
            } else if self.dice.chance(40) {
                self.drug_list(visit.date);
            }
            self.plan(visit.date);
            self.heading("signature", visit.date);
            self.file("Progress note", visit.date, &visit.source);
        }
        for (number, stay) in chart.truth.admissions.iter().enumerate() {
            self.source = chart.source("DocumentReference", visits.len() + number);
            self.heading("discharge heading", stay.end);
            self.tell_of_stay(stay, number + 1 == chart.truth.admissions.len());
            self.page.end_paragraph();
            self.heading("signature", stay.end);
            self.file("Discharge summary", stay.end, &stay.source);
        }
        for story in &stories[STORIES_TOLD..][..STORIES_UNTOLD] {
            let subject = self.dice.any(&story.subjects).0;
            self.ask_in_vain(story, &[("subject", subject)]);
        }
    }

    fn file(&mut self, title: Text, date: Date, encounter: &SourceId) {
        let Page { text, identifiers, mentions } = std::mem::take(&mut self.page);
        let (source, encounter, text) = (self.source.clone(), encounter.clone(), text.trim_end().to_owned());
        self.notes.push(Note { source, title, date, encounter, text, identifiers, mentions });
    }

    fn say(&mut self, sentence: &str, slots: Slots) -> Evidence {
        let wording = self.dice.dealt(SENTENCES.get(sentence));
        Evidence { source: self.source.clone(), sentence: self.page.say(&self.chart.person, wording, slots).0 }
    }

    fn mention(&mut self, sentence: &str, icd10: Text, names: &[Text], assertion: Assertion) {
        let (wording, relative) = (self.dice.dealt(SENTENCES.get(sentence)), self.dice.dealt(PEOPLE.get("relative")));
        let kin = self.dice.dealt(PEOPLE.get("family"));
        let slots = [("problem", *self.dice.any(names)), ("relative", relative), ("kin", kin)];
        let (_, range) = self.page.say(&self.chart.person, wording, &slots);
        self.page.mentions.push(Mention { range, icd10, assertion, is_of_relative: sentence == "family" });
    }

    fn heading(&mut self, sentence: &str, date: Date) {
        let date = date.strftime(self.dice.any(&DATE_FORMATS)).to_string();
        let hospital = self.dice.dealt(PEOPLE.get("hospital"));
        self.say(sentence, &[("date", &date), ("hospital", hospital)]);
        self.page.end_paragraph();
    }

    /// Written at the first visit and copied forward for years, with a result that it still calls the latest.
    fn background(&mut self) -> Page {
        let truth = &self.chart.truth;
        for problem in truth.problems.iter().filter(|problem| problem.onset == truth.visits[0].date) {
            self.mention("history", problem.disease.icd10, &problem.disease.names, Assertion::Present);
        }
        if let Some(result) = truth.results.iter().find(|result| result.measure.taken == Taken::Routinely) {
            let value = format!("{} {}", result.value, result.measure.unit);
            self.say("old result", &[("test", result.measure.names[0]), ("value", &value)]);
        }
        for disease in &truth.family_problems {
            self.mention("family", disease.icd10, &disease.names, Assertion::Present);
        }
        std::mem::take(&mut self.page)
    }

    fn interval(&mut self, visit: &Visit, stories: &[&'static Story]) {
        let symptoms = self.dice.shuffled(SYMPTOMS.iter());
        self.mention("denied", symptoms[0].icd10, &symptoms[0].names, Assertion::Absent);
        for story in stories {
            self.tell_of_visit(story);
        }
        if self.dice.chance(15) {
            self.mention("suspected", symptoms[1].icd10, &symptoms[1].names, Assertion::Possible);
        }
        for allergy in self.chart.truth.allergies.iter().filter(|allergy| allergy.date == visit.date) {
            self.say("allergy", &[("drug", allergy.allergen.name), ("reaction", allergy.reaction)]);
        }
        self.page.end_paragraph();
    }

    fn drug_list(&mut self, date: Date) {
        let line = |drug: &Drug| {
            let (medicine, order) = (drug.medicine, drug.order_on(date).filter(|order| order.start < date)?);
            Some(format!("\n- {} {} mg {}", medicine.name, order.milligrams, medicine.frequency))
        };
        let lines: String = self.chart.truth.drugs.iter().filter_map(line).collect();
        if !lines.is_empty() {
            self.say("drug list", &[]);
            self.page.text.push_str(&lines);
            self.page.end_paragraph();
        }
    }

    fn prescribe(&mut self, sentence: &str, drug: &Drug, milligrams: f64) -> Evidence {
        let dose = format!("{milligrams} mg");
        self.say(sentence, &[("drug", drug.medicine.name), ("dose", &dose), ("frequency", drug.medicine.frequency)])
    }

    fn plan(&mut self, date: Date) {
        for drug in &self.chart.truth.drugs {
            if drug.stopped == Some(date) && self.dice.chance(80) {
                self.tell_of_drug("why_stopped", drug, "");
            } else if drug.stopped == Some(date) {
                self.say("stopped", &[("drug", drug.medicine.name)]);
                self.ask_in_vain(super::tables::story("why_stopped"), &[("subject", drug.medicine.name)]);
            }
            let Some((step, order)) = drug.orders.iter().find_position(|order| order.start == date) else { continue };
            if step == 0 {
                self.prescribe("started", drug, order.milligrams);
                if self.dice.chance(25) {
                    self.tell_of_drug("why_started", drug, "");
                }
            } else if self.dice.chance(70) {
                self.tell_of_drug("why_changed", drug, &format!("{} mg", order.milligrams));
            } else {
                self.prescribe("changed", drug, order.milligrams);
                self.ask_in_vain(super::tables::story("why_changed"), &[("subject", drug.medicine.name)]);
            }
        }
        if self.dice.chance(30) {
            let symptom = self.dice.any(&SYMPTOMS);
            self.mention("warned", symptom.icd10, &symptom.names, Assertion::Hypothetical);
        }
        self.page.end_paragraph();
    }

    /// Up to two disagreements with the structured record.
    fn contradict(&mut self) {
        let truth = &self.chart.truth;
        let mut current = self.dice.shuffled(truth.current_drugs());
        let kinds = self.dice.shuffled(["not_taking", "still_taking", "other_dose", "no_allergies", "problem_denied"]);
        for kind in kinds.into_iter().take(2) {
            let told = match kind {
                "no_allergies" => truth.allergies.first().map(|allergy| (allergy.allergen.name, self.say(kind, &[]))),
                "problem_denied" => truth
                    .problems
                    .last()
                    .map(|problem| (problem.disease.label, self.say(kind, &[("problem", problem.disease.names[0])]))),
                _ => {
                    let stopped = truth.drugs.iter().find(|drug| drug.stopped.is_some());
                    let drug = if kind == "still_taking" { stopped } else { current.pop() };
                    drug.map(|drug| {
                        (drug.medicine.name, self.prescribe(kind, drug, drug.last_order().milligrams / 2.0))
                    })
                }
            };
            self.contradictions.extend(told.map(|(about, evidence)| Contradiction { kind, about, evidence }));
        }
        self.page.end_paragraph();
    }
}
