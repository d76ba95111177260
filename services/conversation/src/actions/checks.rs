//! Checks a proposal, step by step. The steps are never stored: each reader gets them from the chart as they may see it.

use anamnesis_core::{Alert, Citation, Digest, FactKind, Status};
use anamnesis_memory::query::{End, Executor, Selection, Topic};
use anamnesis_memory::recall;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::wanted::{Kind, Wanted};
use crate::ask::Consultation;
use crate::chat::told;
use crate::instructions::Rule;
use crate::safety;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = StepFinding)]
pub enum Finding {
    Passed,
    /// The order may be confirmed with a reason.
    Warning,
    Blocked,
}

#[derive(Serialize, ToSchema)]
pub struct Step {
    pub name: &'static str,
    pub finding: Finding,
    pub text: String,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Checks {
    pub steps: Vec<Step>,
    pub alerts: Vec<Alert>,
    pub citations: Vec<Citation>,
}

impl Checks {
    pub(super) fn run(consultation: &Consultation, wanted: &Wanted) -> Self {
        let mut checks = Self::default();
        checks.patient(consultation);
        checks.item(wanted);
        checks.safety(consultation, wanted);
        checks.repeats(consultation, wanted);
        checks.instructions(consultation, wanted);
        checks.citations = checks.citations.into_iter().unique().collect();
        checks
    }

    pub fn worst(&self) -> Finding {
        self.steps.iter().map(|step| step.finding).max().unwrap_or(Finding::Passed)
    }

    /// Differs once there is something else to beware of.
    pub(super) fn digest(&self) -> Digest {
        let steps = self.steps.iter().filter(|step| step.finding != Finding::Passed && step.name != "safety");
        Digest::of(steps.map(|step| &step.text).chain(self.alerts.iter().map(|alert| &alert.text)).join("\n"))
    }

    fn step(&mut self, name: &'static str, finding: Finding, text: impl Into<String>) {
        self.steps.push(Step { name, finding, text: text.into() });
    }

    fn patient(&mut self, consultation: &Consultation) {
        let person = &consultation.chart.person;
        if person.deceased || person.death.is_some() {
            self.step("patient", Finding::Blocked, "The patient is recorded as deceased.");
        } else {
            self.step("patient", Finding::Passed, "No death is recorded.");
        }
    }

    fn item(&mut self, wanted: &Wanted) {
        match (wanted.kind, wanted.what.codings.first()) {
            (Kind::Other, _) => self.step("item", Finding::Warning, "It is not known here, and would go as written."),
            (_, Some(coding)) => {
                self.step("item", Finding::Passed, format!("Coded as {} {}.", coding.system, coding.code))
            }
            (_, None) => self.step("item", Finding::Passed, "It has no code, and would go as written."),
        }
    }

    fn safety(&mut self, consultation: &Consultation, wanted: &Wanted) {
        let Consultation { chart, platform, context, .. } = consultation;
        let ontology = &platform.ontology;
        let verb = if wanted.kind == Kind::Change { "" } else { "start " };
        let proposal = safety::proposal(&format!("Can I {verb}{}?", wanted.what.label), ontology);
        let text = match (wanted.kind, proposal) {
            (Kind::Drug | Kind::Change, Some(proposal)) => {
                let answer = safety::can_start(chart, ontology, &proposal, context);
                (self.alerts, self.citations) = (answer.alerts, answer.citations);
                answer.text
            }
            (Kind::Drug, None) => return self.step("safety", Finding::Warning, "The safety rules could not read it."),
            _ => "No safety rule covers this kind of order.".into(),
        };
        // A second drug may stand further on: "... for a week and then ibuprofen". A test's name gives none.
        let checked = usize::from(matches!(wanted.kind, Kind::Drug | Kind::Change));
        if wanted.kind != Kind::Test && ontology.drugs.mentions(&wanted.words).len() > checked {
            let further = safety::named_in(&wanted.words, chart, ontology, context);
            self.alerts = self.alerts.drain(..).chain(further).unique_by(|alert| alert.text.clone()).collect();
        }
        self.step("safety", if self.alerts.is_empty() { Finding::Passed } else { Finding::Warning }, text);
    }

    fn repeats(&mut self, consultation: &Consultation, wanted: &Wanted) {
        let (chart, ontology) = (&*consultation.chart, &consultation.platform.ontology);
        let (label, today) = (&wanted.what.label, consultation.context.now.day());
        let measure = ontology.measures.lookup(label).filter(|_| wanted.kind == Kind::Test);
        let is_open = |fact: &anamnesis_core::Fact| {
            let is_same = fact.concept.label.eq_ignore_ascii_case(label)
                || measure.is_some_and(|measure| ontology.measures.identify(&fact.concept) == Some(measure));
            is_same && fact.status == Status::Active && fact.time.is_none_or(|due| due.end() > today.start)
        };
        if let Some(request) = chart.facts.iter().rfind(|fact| fact.kind == FactKind::Request && is_open(fact)) {
            self.citations.extend(request.citations());
            return self.step("repeat", Finding::Warning, format!("Already requested: {}.", recall::line(request)));
        }
        let last = measure.and_then(|_| {
            let executor = Executor::new(chart, ontology, &consultation.context);
            executor.select(&Selection::named(Topic::Result, label).picking(End::Last)).rows.pop()
        });
        self.citations.extend(last.iter().flat_map(|row| row.citations()));
        let last = last.map(|row| format!(" The last result: {}.", recall::line(row.fact))).unwrap_or_default();
        self.step("repeat", Finding::Passed, format!("No open request for it is recorded.{last}"));
    }

    fn instructions(&mut self, consultation: &Consultation, wanted: &Wanted) {
        let (ontology, before) = (&consultation.platform.ontology, self.steps.len());
        let is_broken = |rule: &Rule| match rule {
            Rule::Avoid(name) if !matches!(wanted.kind, Kind::Test | Kind::Change) => {
                ontology.drugs.lookup(name).is_some_and(|set| ontology.drugs.covers(&set, &wanted.what))
            }
            Rule::OrderReason => wanted.reason.is_none(),
            _ => false,
        };
        for rule in consultation.instructions.iter().filter(|rule| is_broken(rule)) {
            self.step("instructions", Finding::Blocked, format!("A standing instruction says: {rule}."));
        }
        for passage in told::passages(&consultation.chart).filter(|_| wanted.kind == Kind::Drug) {
            let text = passage.text.restore();
            let forbids = |(rule, is_for): &(Rule, bool)| *is_for && matches!(rule, Rule::Avoid(_)) && is_broken(rule);
            if Rule::read(&text, ontology).iter().any(forbids) {
                self.citations.extend(passage.citations());
                self.step("instructions", Finding::Warning, format!("It was said of this patient: \"{text}\""));
            }
        }
        if self.steps.len() == before {
            self.step("instructions", Finding::Passed, "No standing instruction is against it.");
        }
    }
}
