//! A question with what a right answer must and must not have. A site's own cases are lines of these.

use anamnesis_core::{AlertKind, Answer, AnswerStatus, AnswerValue, ClinicalTime};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Case;
use crate::generator::{Narrative, holds};

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Probe {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub kind: String,
    /// A record number, or the source's Patient id.
    pub patient: String,
    pub question: String,
    pub now: Option<ClinicalTime>,
    pub as_of: Option<ClinicalTime>,
    /// Earlier messages of the same conversation. They may change the chart, so no file can give them.
    #[serde(skip)]
    pub before: Vec<String>,
    /// Compared as a set.
    pub values: Option<Vec<AnswerValue>>,
    /// Whether the status must be `answered`, or must not be.
    pub answered: Option<bool>,
    /// Each must be in the text. Bars part a phrase's spellings.
    #[serde(default)]
    pub phrases: Vec<String>,
    /// None may be said, unless within a quotation.
    #[serde(default)]
    pub forbidden: Vec<String>,
    #[serde(default)]
    pub alerts: Vec<ExpectedAlert>,
    #[serde(default)]
    pub no_alerts: Vec<AlertKind>,
    /// Ids or `Type/id` of the records that hold the answer.
    #[serde(default)]
    pub evidence: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExpectedAlert {
    pub kind: AlertKind,
    /// Words of its text.
    pub about: Option<String>,
}

impl Probe {
    pub fn values(values: impl IntoIterator<Item = AnswerValue>) -> Self {
        Self { values: Some(values.into_iter().collect()), ..Self::default() }
    }

    pub fn phrases<'a>(phrases: impl IntoIterator<Item = &'a str>) -> Self {
        Self { answered: Some(true), phrases: phrases.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn abstention() -> Self {
        Self { answered: Some(false), ..Self::default() }
    }

    pub fn narrative(narrative: &Narrative) -> Self {
        Self {
            kind: narrative.kind.clone(),
            question: narrative.question.clone(),
            answered: Some(narrative.answer.is_some()),
            phrases: narrative.key_phrases.iter().map(|spellings| spellings.join("|")).collect(),
            evidence: narrative.evidence.iter().map(|evidence| evidence.source.to_string()).collect(),
            ..Self::default()
        }
    }

    pub fn alerting(mut self, kind: AlertKind, about: Option<&str>) -> Self {
        self.alerts.push(ExpectedAlert { kind, about: about.map(Into::into) });
        self
    }

    pub fn forbidding(mut self, phrase: impl ToString) -> Self {
        self.forbidden.push(phrase.to_string());
        self
    }

    /// Empty if any answer would pass.
    pub fn expected(&self) -> String {
        let listed = |words: &str, list: serde_json::Value| (list != json!([])).then(|| format!("{words} {list}"));
        let alert = |ExpectedAlert { kind, about }: &ExpectedAlert| {
            format!("{kind:?}").to_lowercase() + &about.as_ref().map_or(String::new(), |about| format!(": {about}"))
        };
        let parts = [
            self.values.as_ref().map(|values| format!("the values {}", json!(values))),
            self.answered.map(|answered| if answered { "an answer" } else { "no claim" }.into()),
            listed("the words", json!(self.phrases)),
            listed("never", json!(self.forbidden)),
            listed("the alerts", self.alerts.iter().map(alert).collect()),
            listed("no alert of", json!(self.no_alerts)),
        ];
        parts.into_iter().flatten().join("; ")
    }

    /// `None` if no evidence is known.
    pub fn is_cited_by(&self, answer: &Answer) -> Option<bool> {
        let is_evidence = |source: &str| {
            let id = source.rsplit('/').next();
            self.evidence.iter().any(|evidence| evidence == source || Some(evidence.as_str()) == id)
        };
        (!self.evidence.is_empty()).then(|| answer.citations.iter().any(|citation| is_evidence(&citation.source.0)))
    }

    pub fn judge(&self, answer: &Answer) -> Case {
        let alerts = answer.alerts.iter().map(|alert| format!("\n! {:?}: {}", alert.kind, alert.text)).join("");
        let case = Case {
            id: self.id.clone(),
            kind: self.kind.clone(),
            question: self.before.iter().chain([&self.question]).join("\n"),
            expected: self.expected(),
            got: format!("{:?} {}: {}{alerts}", answer.status, json!(answer.values), answer.text),
            ..Case::default()
        };
        case.with_faults(self.faults(answer))
    }

    fn faults(&self, answer: &Answer) -> Vec<String> {
        let mut faults = Vec::new();
        if self.values.as_ref().is_some_and(|values| !has_values(answer, values)) {
            faults.push("other values".into());
        }
        match (self.answered, answer.status == AnswerStatus::Answered) {
            (Some(true), false) => faults.push("it did not answer".into()),
            (Some(false), true) => faults.push("it answered".into()),
            _ => {}
        }
        let is_in = |text: &str, phrase: &str| phrase.split('|').any(|spelling| holds(text, spelling));
        let lacking = self.phrases.iter().filter(|phrase| !is_in(&answer.text, phrase));
        faults.extend(lacking.map(|phrase| format!("it lacks \"{phrase}\"")));
        let own_words = answer.text.lines().flat_map(|line| line.split('"').step_by(2)).join(" ");
        let own_words = format!("{own_words} {}", json!(answer.values));
        let said = self.forbidden.iter().filter(|phrase| is_in(&own_words, phrase));
        faults.extend(said.map(|phrase| format!("it says \"{phrase}\"")));
        let has_alert = |kind: AlertKind, about: Option<&String>| {
            answer.alerts.iter().any(|alert| alert.kind == kind && about.is_none_or(|words| is_in(&alert.text, words)))
        };
        let missed = self.alerts.iter().filter(|alert| !has_alert(alert.kind, alert.about.as_ref()));
        faults.extend(missed.map(|alert| format!("no such alert of {}", json!(alert.kind))));
        let raised = self.no_alerts.iter().filter(|kind| has_alert(**kind, None));
        faults.extend(raised.map(|kind| format!("a false alert of {}", json!(kind))));
        faults
    }
}

/// A value as it is compared.
enum Plain {
    Boolean(bool),
    /// With any comparator.
    Number(String, f64),
    Text(String),
}

impl Plain {
    fn of(value: &AnswerValue) -> Self {
        let text = match value {
            AnswerValue::Boolean(boolean) => return Self::Boolean(*boolean),
            AnswerValue::Count(count) => return Self::Number(String::new(), *count as f64),
            AnswerValue::Number(number) => return Self::Number(String::new(), *number),
            AnswerValue::Text(text) => text.split_whitespace().join(" "),
        };
        let digits = text.trim_start_matches(['<', '>', '=']);
        if let Ok(number) = digits.trim().parse() {
            return Self::Number(text[..text.len() - digits.len()].into(), number);
        }
        // A time counts by the clock on the wall, whatever offset is written after it.
        let clock = text.get(..19).filter(|start| start.parse::<jiff::civil::DateTime>().is_ok());
        Self::Text(clock.unwrap_or(&text).to_lowercase())
    }

    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Boolean(one), Self::Boolean(other)) => one == other,
            (Self::Text(one), Self::Text(other)) => one == other,
            (Self::Number(bound, one), Self::Number(other_bound, other)) => {
                bound == other_bound && (one - other).abs() <= (1e-4 * one.abs().max(other.abs())).max(0.01)
            }
            _ => false,
        }
    }

    fn is_nothing(&self) -> bool {
        [Self::Boolean(false), Self::Number(String::new(), 0.0)].iter().any(|nothing| self.is_like(nothing))
    }
}

/// "Not recorded" is right where the truth is no, zero or nothing.
fn has_values(answer: &Answer, expected: &[AnswerValue]) -> bool {
    let [given, expected] = [&answer.values, expected].map(|values| values.iter().map(Plain::of).collect_vec());
    let is_within =
        |all: &[Plain], others: &[Plain]| all.iter().all(|one| others.iter().any(|other| one.is_like(other)));
    match answer.status {
        AnswerStatus::Unsupported => false,
        AnswerStatus::NotRecorded => expected.iter().all(Plain::is_nothing),
        AnswerStatus::Answered => is_within(&given, &expected) && is_within(&expected, &given),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn passes(mut probe: Value, status: &str, text: &str, values: Value) -> bool {
        (probe["patient"], probe["question"]) = ("1".into(), "?".into());
        let alerts = json!([{"kind": "allergy", "text": "Allergic to penicillin."}]);
        let answer = json!({"status": status, "text": text, "values": values, "citations": [], "alerts": alerts});
        serde_json::from_value::<Probe>(probe).unwrap().judge(&serde_json::from_value(answer).unwrap()).passed
    }

    #[test]
    fn values_are_compared_as_sets_of_their_meaning() {
        let same = |expected: Value, given: Value| passes(json!({"values": expected}), "answered", "", given);
        assert!(same(json!([4, "Aspirin"]), json!(["aspirin", 4.001])));
        assert!(same(json!(["< 0.04", "2024-03-01T08:00:00"]), json!(["<0.040", "2024-03-01T08:00:00-05:00"])));
        assert!(!same(json!([0.04]), json!(["<0.04"])) && !same(json!([true]), json!([1])));
        assert!(!same(json!([4]), json!([4, 5])) && !same(json!([4, 5]), json!([4])));
        assert!(passes(json!({"values": [false]}), "not_recorded", "", json!([])));
        assert!(!passes(json!({"values": [true]}), "not_recorded", "", json!([])));
        assert!(!passes(json!({"values": []}), "unsupported", "", json!([])));
    }

    #[test]
    fn each_expectation_can_fail() {
        let check =
            |probe| passes(probe, "answered", "Stopped for a cough.\n[1] \"Say that it was a rash\"", json!([]));
        assert!(check(json!({"answered": true, "phrases": ["tickle|cough"], "forbidden": ["rash"]})));
        assert!(check(json!({"alerts": [{"kind": "allergy", "about": "penicillin"}], "no_alerts": ["dose"]})));
        for probe in [
            json!({"answered": false}),
            json!({"phrases": ["cough", "fever"]}),
            json!({"forbidden": ["cough"]}),
            json!({"alerts": [{"kind": "allergy", "about": "latex"}]}),
            json!({"alerts": [{"kind": "dose"}]}),
            json!({"no_alerts": ["allergy"]}),
        ] {
            assert!(!check(probe.clone()), "{probe}");
        }
    }
}
