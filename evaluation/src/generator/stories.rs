//! What notes tell in prose, with the question that each telling answers.

use super::notes::Writer;
use super::page::Slots;
use super::tables::{Story, Text, story};
use super::{Admission, Drug, Evidence, Narrative, holds};

impl Writer<'_> {
    pub fn tell_of_drug(&mut self, kind: &str, drug: &Drug, dose: &str) {
        let story = story(kind);
        let of_class = story.details(drug.medicine.class).filter(|_| self.dice.chance(75));
        let detail = self.dice.dealt(of_class.or(story.details("any")).unwrap_or_default());
        self.tell_and_ask(story, &[("subject", drug.medicine.name), ("detail", detail), ("dose", dose)]);
    }

    /// Now and then with a near miss: the same question about something that was never told.
    pub fn tell_of_visit(&mut self, story: &Story) {
        let subjects = self.dice.shuffled(&story.subjects);
        let detail = self.dice.dealt(&subjects[0].1);
        self.tell_and_ask(story, &[("subject", subjects[0].0), ("detail", detail)]);
        if self.dice.chance(30) {
            self.ask_in_vain(story, &[("subject", subjects[1].0)]);
        }
    }

    pub fn tell_of_stay(&mut self, admission: &Admission, is_last: bool) {
        let dated = admission.start.strftime("the admission in %B %Y").to_string();
        let (subject, stay) =
            (format!("*{}*", admission.diagnosis), if is_last { "the last admission" } else { &dated });
        let (reason, treatment) = (story("admission_reason"), story("admission_treatment"));
        let mut slots = |story: &Story, subject| {
            let detail = self.dice.dealt(story.details(subject).unwrap_or_default());
            [("subject", subject), ("detail", detail), ("stay", stay)]
        };
        let complication = story("complication");
        let (of_reason, of_treatment, of_complication) =
            (slots(reason, &subject), slots(treatment, &subject), slots(complication, "any"));
        let evidence = vec![self.tell_and_ask(reason, &of_reason), self.tell_and_ask(treatment, &of_treatment)];
        if is_last {
            self.ask(story("admission_course"), &of_treatment, evidence);
        }
        if self.dice.chance(65) {
            self.tell_and_ask(complication, &of_complication);
        } else {
            self.ask_in_vain(complication, &of_complication);
        }
    }

    fn tell_and_ask(&mut self, story: &Story, slots: Slots) -> Evidence {
        let (sentence, _) = self.page.say(&self.chart.person, self.dice.worded(story, |own| &own.told), slots);
        let evidence = Evidence { source: self.source.clone(), sentence };
        self.ask(story, slots, vec![evidence.clone()]);
        evidence
    }

    pub fn ask_in_vain(&mut self, story: &Story, slots: Slots) {
        self.ask(story, slots, Vec::new());
    }

    fn ask(&mut self, story: &Story, slots: Slots, evidence: Vec<Evidence>) {
        let person = &self.chart.person;
        let question = person.fill(self.dice.worded(story, |own| &own.asked), slots);
        let answer = (!evidence.is_empty()).then(|| person.fill(story.answer, slots));
        let starred = slots.iter().flat_map(|(_, value)| value.split('*').skip(1).step_by(2));
        let keys = starred.filter(|phrase| answer.is_some() && !holds(&question, phrase));
        let key_phrases = keys.map(|phrase| vec![phrase.to_owned()]).collect();
        self.narratives.push(Narrative { kind: story.kind.into(), question, evidence, answer, key_phrases });
    }
}

impl Story {
    fn details(&self, subject: &str) -> Option<&[Text]> {
        self.subjects.iter().find(|(of, _)| *of == subject).map(|(_, details)| details.as_slice())
    }
}
