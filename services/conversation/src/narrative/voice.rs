//! Which generator writes for a tenant, and what must be done to text before it may leave the machine.

use std::sync::Arc;

use anamnesis_core::{Adapter, Deidentified, Error, Generated, Generator, Listener, Prompt, RecordId, Result};
use anamnesis_deid::{Deidentifier, Kind, Policy, date_offset, shift_dates};
use anamnesis_memory::Masker;
use anamnesis_store::Item;
use anamnesis_store::audit::{Disclosure, Note};
use serde::{Deserialize, Serialize};

use super::names::Names;
use crate::ask::{AdapterChoice, Consultation};

pub const USUAL_BUDGET: usize = 250;
const BUDGETS: std::ops::RangeInclusive<usize> = 100..=32_000;

/// A tenant's setting.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Generation {
    /// One of the operator's profiles. Without one, the built-in generator writes and nothing leaves the machine.
    pub profile: Option<String>,
    /// The most tokens of a prompt. Without it, the profile's own.
    pub budget: Option<usize>,
    /// Whether the profile may plan questions that the planner does not understand.
    pub planning: bool,
    /// Whether it may restate what is told in chat, where the rules read no fact.
    pub extraction: bool,
}

impl Item for Generation {
    const KIND: &'static str = "generation";
}

impl Generation {
    pub fn check(&self) -> Result<()> {
        if self.profile.as_deref().is_some_and(|name| !super::profiles::is_name(name)) {
            return Err(Error::invalid(
                "generation: `profile` is the name of one of the operator's profiles, not an address",
            ));
        }
        self.budget.map_or(Ok(()), check_budget).map_err(|error| error.at(Self::KIND))?;
        if self.profile.is_none() && (self.planning || self.extraction) {
            return Err(Error::invalid(
                "generation: planning and extraction need a `profile`; the built-in model is too small",
            ));
        }
        Ok(())
    }

    pub(super) fn of(consultation: &Consultation) -> Result<Self> {
        consultation.platform.store.read(consultation.permit, |transaction| transaction.setting())
    }
}

pub(super) fn check_budget(budget: usize) -> Result<()> {
    let problem = || Error::invalid(format!("`budget` is {} to {} tokens", BUDGETS.start(), BUDGETS.end()));
    BUDGETS.contains(&budget).then_some(()).ok_or_else(problem)
}

pub(super) struct Voice<'a> {
    consultation: &'a Consultation<'a>,
    /// Or why there is none.
    pub generator: Result<Arc<dyn Generator>>,
    pub budget: usize,
    abroad: Option<Abroad>,
}

/// A server that is not this program.
struct Abroad {
    recipient: String,
    /// It masks every kind of identifier, whatever the tenant keeps for its own use.
    masker: Masker,
    offset: i32,
}

impl<'a> Voice<'a> {
    pub fn of(consultation: &'a Consultation, setting: &Generation) -> Result<Self> {
        let Consultation { platform, permit, chart, .. } = consultation;
        let profile = setting.profile.as_ref().and_then(|name| platform.generator_profiles.get(name));
        let generator = match &setting.profile {
            Some(name) => profile
                .map(|profile| profile.generator.clone())
                .ok_or_else(|| Error::configuration(format!("the operator has no generator profile `{name}`"))),
            None => platform.generator.clone().ok_or_else(|| Error::configuration("no generator is configured")),
        };
        let abroad = |recipient: &String| -> Result<Abroad> {
            let policy = Policy { actions: [(Kind::Date, anamnesis_deid::Action::Keep)].into(), ..Policy::default() };
            let masker = Masker::new(Deidentifier::new(&policy)?.into(), permit.patient(), &[&chart.person], &[]);
            Ok(Abroad {
                recipient: recipient.clone(),
                masker,
                offset: date_offset(&permit.patient().secret("remote dates")),
            })
        };
        Ok(Self {
            consultation,
            generator,
            budget: setting.budget.or(profile.and_then(|profile| profile.budget)).unwrap_or(USUAL_BUDGET),
            abroad: profile.and_then(|profile| profile.recipient.as_ref()).map(abroad).transpose()?,
        })
    }

    /// From text with stored placeholders to what a prompt may hold.
    pub fn veil(&self, masked: &str, names: &mut Names) -> String {
        let Some(abroad) = &self.abroad else { return names.shorten(masked) };
        let text = names.learn(&abroad.masker.mask(masked)).to_owned();
        names.shorten(&text)
    }

    /// Without a generator nothing is sent, and four characters a token only bound what is quoted.
    pub fn tokens(&self, text: &Deidentified) -> usize {
        let counted = self.generator.as_ref().ok().and_then(|generator| generator.count_tokens(text).ok());
        counted.unwrap_or(text.as_str().len().div_ceil(4))
    }

    /// The prompt as it is sent.
    pub fn outgoing(&self, prompt: &Prompt) -> Result<Prompt> {
        let user = match &self.abroad {
            Some(abroad) => Deidentified::vouch(shift_dates(prompt.user.as_str(), abroad.offset)),
            None => prompt.user.clone(),
        };
        let is_background = self.consultation.manner.is_background;
        Ok(Prompt { user, adapters: self.adapter()?.into_iter().collect(), is_background, ..prompt.clone() })
    }

    /// What the generator wrote, with true dates.
    pub fn incoming(&self, text: &str) -> String {
        self.abroad.as_ref().map_or_else(|| text.into(), |abroad| shift_dates(text, -abroad.offset))
    }

    fn adapter(&self) -> Result<Option<Adapter>> {
        let Consultation { platform, permit, manner, .. } = self.consultation;
        match (&manner.ablation.adapter, &self.generator) {
            (AdapterChoice::Given(adapter), _) => Ok(Some(adapter.clone())),
            (AdapterChoice::Live, Ok(generator)) if self.abroad.is_none() => {
                platform.domain_adapter(permit, &**generator)
            }
            _ => Ok(None),
        }
    }

    /// A disclosure is on record before anything is sent.
    pub fn generate(&self, outgoing: &Prompt, records: Vec<RecordId>, listener: Listener) -> Result<Generated> {
        let Consultation { platform, permit, .. } = self.consultation;
        let generator = self.generator.as_ref().map_err(Clone::clone)?;
        permit.used_model(generator.name());
        outgoing.adapters.iter().for_each(|adapter| permit.used_model(&adapter.name));
        if let Some(abroad) = &self.abroad {
            let disclosure = Disclosure {
                recipient: abroad.recipient.clone(),
                description: "A question or message, with excerpts of the chart; identifiers masked and dates shifted"
                    .into(),
                purpose: "Wording an answer with a language model".into(),
            };
            let note = Note::disclosure(permit.patient(), &disclosure)?.records(records);
            platform.store.write(permit, |transaction| {
                transaction.note(note);
                Ok(())
            })?;
        }
        generator.generate(outgoing, listener)
    }
}
