//! What is set for one patient: who may open the chart, a legal hold, an opt-out from research.

use std::collections::BTreeMap;

use anamnesis_core::{Code, Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Item, Owner, Patient, Transaction};

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Safeguards {
    /// The care team, by user.
    pub grants: BTreeMap<String, Grant>,
    /// Those who broke the glass, and until when that lasts.
    #[schema(value_type = BTreeMap<String, String>)]
    pub broken_glass: BTreeMap<String, Timestamp>,
    pub hold: Option<Hold>,
    pub research_opt_out: bool,
}

impl Item for Safeguards {
    const KIND: &'static str = "safeguards";
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grant {
    /// Whether it extends to restricted records.
    pub restricted: bool,
    #[schema(value_type = Option<String>)]
    pub until: Option<Timestamp>,
}

/// While it stands, nothing of the patient's is erased or forgotten.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Hold {
    pub reason: String,
    #[schema(value_type = String)]
    pub since: Timestamp,
}

impl Safeguards {
    fn grant(&self, subject: &str) -> Option<&Grant> {
        self.grants.get(subject).filter(|grant| grant.until.is_none_or(|until| Timestamp::now() < until))
    }

    pub(super) fn is_glass_broken_by(&self, subject: &str) -> bool {
        self.broken_glass.get(subject).is_some_and(|until| Timestamp::now() < *until)
    }

    pub(super) fn admits(&self, subject: &str) -> bool {
        self.grant(subject).is_some() || self.is_glass_broken_by(subject)
    }

    pub(super) fn clears(&self, subject: &str) -> bool {
        self.grant(subject).is_some_and(|grant| grant.restricted) || self.is_glass_broken_by(subject)
    }
}

impl Transaction<'_> {
    pub fn safeguards(&mut self, patient: &Patient) -> Result<Safeguards> {
        Ok(self.get(Owner::Patient(patient), Safeguards::KIND)?.unwrap_or_default())
    }

    /// A hold or an opt-out of anyone who was merged into a chart covers all of it.
    pub fn safeguards_in_force(&mut self, chart: &Patient) -> Result<Safeguards> {
        let mut in_force = self.safeguards(chart)?;
        for member in self.members_of(chart)?.iter().skip(1) {
            let Safeguards { hold, research_opt_out, .. } = self.safeguards(member)?;
            in_force.hold = in_force.hold.or(hold);
            in_force.research_opt_out |= research_opt_out;
        }
        Ok(in_force)
    }

    pub fn has_opted_out(&mut self, chart: &Patient) -> Result<bool> {
        Ok(self.safeguards_in_force(chart)?.research_opt_out)
    }

    pub fn check_no_hold(&mut self, chart: &Patient) -> Result<()> {
        match self.safeguards_in_force(chart)?.hold {
            Some(_) => Err(Error::new(Code::Conflict, format!("the patient {} is under a legal hold", chart.id))),
            None => Ok(()),
        }
    }
}
