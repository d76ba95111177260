//! Puts questions to the product's own services, with some parts off if the setup says so.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use anamnesis_conversation::ask::{Ablation, AdapterChoice, Consultation, Manner, Question, Recall, cited_records};
use anamnesis_conversation::chat::{Message, chat};
use anamnesis_conversation::narrative::prompt::{self, ABSTENTION};
use anamnesis_core::{Answer, AnswerStatus, ClinicalTime, Error, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Kind};
use anamnesis_memory::recall::Recalled;
use anamnesis_store::{Action, Caller, ChartPermit, Owner};
use itertools::Itertools;

use crate::probe::Probe;

/// Enough for the generator to batch.
const ASKED_AT_ONCE: usize = 4;

/// By default, the product as it is released.
#[derive(Clone, Default)]
pub struct Setup {
    pub adapter: AdapterChoice,
    /// The generator is believed.
    pub no_guard: bool,
    /// No safety rule is applied.
    pub no_rules: bool,
    pub keywords_only: bool,
    /// The generator answers with no evidence at all.
    pub weights_alone: bool,
}

impl Setup {
    /// With the tenant's adapter of that id, with `none`, or else with the one that is live.
    pub fn of_tenant(platform: &Platform, caller: &Caller, adapter: Option<&str>) -> Result<Self> {
        let permit = platform.store.permit(caller, Action::Evaluate)?;
        let Some(generator) = platform.generator.as_ref().filter(|_| adapter != Some("none")) else {
            return Ok(Self { adapter: AdapterChoice::Without, ..Self::default() });
        };
        let found = platform.store.read(&permit, |transaction| {
            let manifest = match adapter {
                None => adapters::live(transaction, Owner::Tenant, Kind::Domain)?
                    .filter(|live| live.base == generator.name()),
                Some(id) => Some(adapters::manifest(transaction, Owner::Tenant, id)?),
            };
            manifest
                .map(|manifest| Ok((adapters::weights(transaction, Owner::Tenant, &manifest.id)?, manifest)))
                .transpose()
        })?;
        let Some((weights, manifest)) = found else { return Ok(Self::default()) };
        if manifest.kind != Kind::Domain || manifest.base != generator.name() {
            return Err(Error::invalid(format!("that is not a domain adapter of {}", generator.name())));
        }
        Ok(Self { adapter: AdapterChoice::Given(generator.load_adapter(&manifest.id, &weights)?), ..Self::default() })
    }

    pub(crate) fn describe(&self, platform: &Platform) -> String {
        let generator = platform.generator.as_ref().map_or("no generator", |generator| generator.name());
        let adapter = match &self.adapter {
            AdapterChoice::Live => "default adapter".into(),
            AdapterChoice::Without => "no adapter".into(),
            AdapterChoice::Given(adapter) => format!("adapter {}", adapter.name),
        };
        let switches = [
            (self.no_guard, "no guard"),
            (self.no_rules, "no rules"),
            (self.keywords_only, "keywords alone"),
            (self.weights_alone, "weights alone"),
        ];
        [generator, &adapter]
            .into_iter()
            .chain(switches.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)))
            .join(", ")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Examiner<'a> {
    pub platform: &'a Platform,
    pub caller: &'a Caller,
    pub setup: &'a Setup,
}

impl Examiner<'_> {
    /// In the order of the probes.
    pub fn answers(&self, probes: &[(PatientId, Probe)]) -> Result<Vec<Answer>> {
        in_parallel(probes, |(patient, probe)| self.answer(*patient, probe).map_err(|error| error.at(&probe.id)))
    }

    pub fn answer(&self, patient: PatientId, probe: &Probe) -> Result<Answer> {
        let Self { platform, caller, setup } = *self;
        if !probe.before.is_empty() {
            let mut conversation = None;
            let mut say = |message: &String| -> Result<Answer> {
                let message = Message {
                    message: message.clone(),
                    conversation: conversation.take(),
                    now: probe.now,
                    ..Message::default()
                };
                let reply = chat(platform, caller, patient, &message)?;
                conversation = Some(reply.conversation);
                Ok(reply.answer)
            };
            probe.before.iter().try_for_each(|message| say(message).map(drop))?;
            return say(&probe.question);
        }
        let question =
            Question { question: probe.question.clone(), now: probe.now, as_of: probe.as_of, ..Question::default() };
        let permit = platform.store.chart_permit(caller, Action::Ask, patient)?;
        let consultation = self.consult(&permit, probe.now, probe.as_of)?;
        let mut answer = match setup.weights_alone {
            true => unaided(&consultation, &probe.question),
            false => consultation.respond(&probe.question),
        }?;
        let (explanation, records) = (answer.explanation.take(), cited_records(&answer));
        Ok(Answer { explanation, ..platform.store.release(&permit, &question, answer, records)? })
    }

    /// Only for a throw-away store: the read is not audited.
    pub fn recall(&self, patient: PatientId, now: Option<ClinicalTime>, request: &Recall) -> Result<Vec<Recalled>> {
        self.consult(&self.platform.store.chart_permit(self.caller, Action::Recall, patient)?, now, None)?
            .recall(request)
    }

    fn consult<'a>(
        &'a self,
        permit: &'a ChartPermit,
        now: Option<ClinicalTime>,
        as_of: Option<ClinicalTime>,
    ) -> Result<Consultation<'a>> {
        let Setup { adapter, no_guard, no_rules, keywords_only, .. } = self.setup.clone();
        let ablation = Ablation { adapter, no_guard, no_safety: no_rules, keywords_only };
        let mut consultation = Consultation::open(self.platform, permit, now, as_of)?;
        consultation.manner = Manner { explain: true, is_background: true, ablation, ..Manner::default() };
        Ok(consultation)
    }
}

/// The usual prompt with no evidence in it, and the reply unchecked.
fn unaided(Consultation { platform, permit, chart, .. }: &Consultation, question: &str) -> Result<Answer> {
    let generator = platform.generator.as_ref().ok_or_else(|| Error::configuration("there is no generator"))?;
    let prompt = prompt::compose(platform.masker(permit, chart)?.mask(question).text.as_str(), &[], false);
    let written = generator.generate(&prompt, &mut |_| ControlFlow::Continue(()))?.text;
    let has_abstained = written.as_str().trim_start().starts_with(ABSTENTION.trim_end_matches('.'));
    Ok(Answer::new(if has_abstained { AnswerStatus::NotRecorded } else { AnswerStatus::Answered }, written.as_str()))
}

/// On threads of its own: the work waits for the generator, whose kernels need rayon's.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let next = AtomicUsize::new(0);
    let share = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places.map_while(|at| Some(work(items.get(at)?).map(|done| (at, done)))).collect::<Result<Vec<_>>>()
    };
    let shares: Vec<_> = std::thread::scope(|scope| {
        let threads = (0..ASKED_AT_ONCE).map(|_| scope.spawn(share)).collect_vec();
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| Error::internal("a case failed unexpectedly"))?)
            .try_collect()
    })?;
    Ok(shares.into_iter().flatten().sorted_by_key(|(at, _)| *at).map(|(_, done)| done).collect())
}
