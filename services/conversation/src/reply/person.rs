//! Who the patient is, and the scores that are computed for them.

use anamnesis_core::{AnswerValue, ClinicalTime, Sex};
use anamnesis_memory::query::{Computed, Demographic, Input, Score, Threshold};
use itertools::Itertools;

use super::draft::Draft;
use super::lines::{self, capitalised};
use super::understood;

/// HL7's codes, for a source that sends no word.
const MARITAL_CODES: [(&str, &str); 5] =
    [("D", "divorced"), ("L", "separated"), ("M", "married"), ("S", "single"), ("W", "widowed")];

impl Draft<'_> {
    fn death(&self) -> Option<ClinicalTime> {
        self.executor.chart.person.death.filter(|death| !self.executor.context.hides(*death))
    }

    /// An undated death may lie past the cut, and so is not told under one.
    pub(super) fn is_dead(&self) -> bool {
        self.death().is_some() || self.executor.chart.person.deceased && self.executor.context.as_of.is_none()
    }

    pub(super) fn demographic(&mut self, asked: Demographic) {
        let name = understood::demographic(asked);
        let Some((text, value)) = self.personal(asked) else {
            let is_of_death =
                matches!(asked, Demographic::Alive | Demographic::Deceased | Demographic::Death) && !self.is_dead();
            return self.say(if is_of_death {
                "No death is recorded.".into()
            } else {
                format!("Not recorded: {name}.")
            });
        };
        self.say(format!("{}: {text}.", capitalised(name)));
        self.values.push(value);
        self.citations.extend(self.executor.chart.person.citations());
        self.is_answered = true;
    }

    pub(super) fn personal(&self, asked: Demographic) -> Option<(String, AnswerValue)> {
        let person = &self.executor.chart.person;
        let text = |text: String| (text.clone(), AnswerValue::Text(text));
        let time = |time: ClinicalTime| (time.spelled(), AnswerValue::Text(time.to_string()));
        match asked {
            Demographic::Name => person.names.first().map(ToString::to_string).map(text),
            Demographic::Age => {
                let age = self.executor.age_at(self.executor.context.present())?;
                let said = format!(
                    "{age} years{} (born {})",
                    if self.death().is_some() { " at death" } else { "" },
                    person.birth?.spelled()
                );
                Some((said, AnswerValue::Count(age.unsigned_abs().into())))
            }
            Demographic::Sex => person.sex.map(|sex| match sex {
                Sex::Female => text("female".into()),
                Sex::Male => text("male".into()),
                Sex::Other => text("other".into()),
            }),
            Demographic::Birth => person.birth.map(time),
            Demographic::Alive | Demographic::Deceased => {
                let said = format!(
                    "the patient has died{}",
                    self.death().map(|death| format!(" ({})", death.spelled())).unwrap_or_default()
                );
                self.is_dead().then_some((said, AnswerValue::Boolean(asked == Demographic::Deceased)))
            }
            Demographic::Death => self.death().map(time),
            Demographic::MaritalStatus => person.marital_status.as_deref().map(|status| {
                let spelt = MARITAL_CODES.iter().find(|(code, _)| *code == status);
                text(spelt.map_or(status, |(_, word)| word).into())
            }),
            Demographic::Race => person.race.clone().map(text),
            Demographic::Ethnicity => person.ethnicity.clone().map(text),
            Demographic::Language => person.language.clone().map(text),
            Demographic::RecordNumber => {
                person.identifiers.iter().find(|id| id.is_record_number).map(|id| text(id.value.clone()))
            }
        }
    }

    pub(super) fn score(&mut self, score: Score) {
        let number = self.computed(score);
        self.is_answered = number.is_some();
        self.values.extend(number.map(AnswerValue::Number));
    }

    pub(super) fn threshold(&mut self, threshold: Threshold) {
        if let Some(score) = self.executor.score(threshold.score).value {
            let holds = threshold.is_met_by(score.number);
            self.say(format!("{} ({}).", if holds { "Yes" } else { "No" }, understood::bound(threshold)));
            self.values.push(AnswerValue::Boolean(holds));
            self.is_answered = true;
        }
        self.computed(threshold.score);
    }

    pub(super) fn computed(&mut self, score: Score) -> Option<f64> {
        let (executor, name) = (self.executor, capitalised(understood::score(score)));
        let computed = executor.score(score);
        let dated = |input: &Input| {
            let Some(row) = input.row else { return input.text.clone() };
            let about = [lines::when(executor, row)].into_iter().chain(lines::source(row)).join("; ");
            format!("{} ({about})", input.text)
        };
        let inputs = computed.inputs.iter().map(dated).join(", ");
        self.say(match &computed.value {
            Some(value) => format!("{name}: {value}, computed from {inputs}."),
            None if inputs.is_empty() => {
                format!("{name} cannot be computed. Missing: {}.", computed.missing.join(", "))
            }
            None => format!("{name} cannot be computed. Missing: {}. Recorded: {inputs}.", computed.missing.join(", ")),
        });
        if let Some(Computed { value: Some(value), inputs, .. }) = executor.score_without_notes(score, &computed) {
            self.say(format!(
                "By the last structured results it is {value}, from {}.",
                inputs.iter().map(dated).join(", ")
            ));
            self.cite(&inputs.iter().filter_map(|input| input.row).collect_vec());
        }
        if !computed.unrecorded.is_empty() {
            self.say(format!("Not recorded, and so not scored: {}.", computed.unrecorded.join(", ")));
        }
        self.cite(&computed.inputs.iter().filter_map(|input| input.row).collect_vec());
        if computed.inputs.iter().any(|input| input.row.is_none()) {
            self.citations.extend(executor.chart.person.citations());
        }
        computed.value.map(|value| value.number)
    }
}
