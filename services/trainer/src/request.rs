//! What may be asked of the trainer.

use anamnesis_conversation::narrative::Generation;
use anamnesis_core::{Error, Result};
use anamnesis_memory::adapters::Kind;
use anamnesis_store::{Item, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MOST_STEPS: usize = 5000;

/// A tenant's setting.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Training {
    /// Whether its de-identified memories may teach its domain adapter.
    pub memories: bool,
}

impl Item for Training {
    const KIND: &'static str = "training";
}

/// To train a shared adapter.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = TrainingRequest)]
pub struct Request {
    /// `domain` or `gate`.
    pub kind: Kind,
    #[serde(default)]
    pub seed: u64,
    /// Each takes new examples.
    pub steps: Option<usize>,
    /// Go on from the shipped domain adapter with the tenant's own memories. The tenant must have opted in.
    #[serde(default)]
    pub memories: bool,
    /// Have the tenant's generator profile write half of the gate's examples.
    #[serde(default)]
    pub from_model: bool,
    /// Then put it to the checks, and make it live if it passes. This needs the role admin too.
    #[serde(default)]
    pub promote: bool,
}

impl Request {
    pub(crate) fn check(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        check_shared(self.kind)?;
        if self.steps.is_some_and(|steps| !(1..=MOST_STEPS).contains(&steps)) {
            return Err(Error::invalid(format!("must lie between 1 and {MOST_STEPS}")).at("steps"));
        }
        if self.memories && self.kind != Kind::Domain {
            return Err(Error::invalid("only the domain adapter learns from them").at("memories"));
        }
        if self.memories && !transaction.setting::<Training>()?.memories {
            return Err(Error::forbidden(
                r#"the tenant has not opted in: an admin sets training to {"memories": true}"#,
            ));
        }
        if self.from_model && self.kind != Kind::Gate {
            return Err(Error::invalid("only the gate's examples can be written by a model").at("from_model"));
        }
        self.from_model.then(|| chosen_profile(transaction)).transpose().map(drop)
    }
}

pub(crate) fn chosen_profile(transaction: &mut Transaction<'_>) -> Result<String> {
    let problem = r#"the tenant has chosen no model: an admin sets generation to {"profile": NAME}"#;
    transaction.setting::<Generation>()?.profile.ok_or_else(|| Error::invalid(problem).at("from_model"))
}

pub(crate) fn check_shared(kind: Kind) -> Result<()> {
    match kind {
        Kind::Domain | Kind::Gate => Ok(()),
        Kind::Sleep | Kind::Nap => {
            Err(Error::invalid("sleep and nap are a patient's own: name the patient").at("kind"))
        }
    }
}
