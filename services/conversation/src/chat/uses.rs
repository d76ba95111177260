//! How often each memory has answered in conversation. Recall weighs it.

use std::collections::HashMap;

use anamnesis_core::{Answer, AnswerStatus, MemoryId, Result};
use anamnesis_store::{Item, Owner, Patient, Transaction};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// An answer that cites more is a listing, and says nothing of any one memory.
const MOST_CITED: usize = 10;
const MOST_COUNTED: usize = 500;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Uses(pub HashMap<MemoryId, u32>);

impl Item for Uses {
    const KIND: &'static str = "uses";
}

impl Uses {
    pub fn load(transaction: &mut Transaction<'_>, patient: &Patient) -> Result<Self> {
        Ok(transaction.get(Owner::Patient(patient), Self::KIND)?.unwrap_or_default())
    }

    pub(super) fn count(transaction: &mut Transaction<'_>, patient: &Patient, answer: &Answer) -> Result<()> {
        let used = answer.citations.iter().map(|citation| citation.memory).unique().collect_vec();
        if answer.status != AnswerStatus::Answered || answer.values.is_empty() || used.len() > MOST_CITED {
            return Ok(());
        }
        let mut uses = Self::load(transaction, patient)?;
        while uses.0.len() > MOST_COUNTED {
            uses.0.values_mut().for_each(|count| *count /= 2);
            uses.0.retain(|_, count| *count > 0);
        }
        used.into_iter().for_each(|memory| *uses.0.entry(memory).or_default() += 1);
        transaction.put(Owner::Patient(patient), Self::KIND, &uses)
    }
}
