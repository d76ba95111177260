//! Counts that can be published: no cell of 1 to 10 is shown, or can be worked out from the others.

use std::collections::BTreeMap;
use std::ops::Range;

use anamnesis_core::{AnswerStatus, AnswerValue, Error, JobId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::{Job, State};
use anamnesis_store::{Action, Caller, Owner};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::definition::{Definition, Tally};
use super::noise::{PrivateCounts, Spending};
use super::results::each_row;
use super::stored;

pub(super) const SMALL: Range<usize> = 1..11;

#[derive(Serialize, ToSchema)]
pub struct Counts {
    #[serde(flatten)]
    pub cells: Cells,
    pub definition: Definition,
    /// Present if the counts are differentially private.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub privacy: Option<Spending>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Cells {
    /// The size of the cohort. `null` if it is 1 to 10.
    pub patients: Option<usize>,
    pub groups: Vec<Group>,
    /// The groups that are not shown, together. `null` where `patients` is, and with private counts.
    pub others: Option<usize>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Group {
    /// `null` for patients who have an error instead of an answer.
    pub status: Option<AnswerStatus>,
    pub values: Vec<AnswerValue>,
    pub patients: usize,
}

pub fn counts(platform: &Platform, caller: &Caller, id: JobId) -> Result<Counts> {
    let (store, permit) = (&platform.store, platform.store.permit(caller, Action::Cohort)?);
    let (job, cohort, tally, privacy) = store.read(&permit, |transaction| {
        let job = Job::own(transaction, caller, id)?;
        let tally: Tally = transaction.get(Owner::Tenant, &id.to_string())?.unwrap_or_default();
        Ok((job, stored(transaction, id)?, tally, transaction.setting::<PrivateCounts>()?))
    })?;
    if privacy.enabled && job.status.state != State::Succeeded {
        return Err(Error::conflict("private counts are released once, so the job must have succeeded"));
    }
    let mut alike = BTreeMap::new();
    each_row(platform, &permit, id, &cohort, |row| {
        let (status, values) = row.answer.map(|answer| (answer.status, answer.values)).unzip();
        let key = serde_json::json!((status, &values)).to_string();
        alike.entry(key).or_insert(Group { status, values: values.unwrap_or_default(), patients: 0 }).patients += 1;
        Ok(())
    })?;
    let groups = alike.into_values().collect_vec();
    if privacy.enabled {
        let (cells, spending) = store.write(&permit, |transaction| privacy.release(transaction, id, groups))?;
        return Ok(Counts { cells, definition: Tally::default().definition(&cohort), privacy: Some(spending) });
    }
    let (cells, mut definition) = (Cells::suppressed(groups), tally.definition(&cohort));
    let reveals =
        |all: &usize| SMALL.contains(all) || cells.patients.is_some_and(|some| SMALL.contains(&all.abs_diff(some)));
    definition.considered.take_if(|all| reveals(all));
    if cells.patients.is_none() {
        definition.criteria.iter_mut().for_each(|criterion| criterion.codes.clear());
    }
    Ok(Counts { cells, definition, privacy: None })
}

impl Cells {
    fn suppressed(mut groups: Vec<Group>) -> Self {
        let patients = Some(groups.iter().map(|group| group.patients).sum()).filter(|all| !SMALL.contains(all));
        groups.sort_by_key(|group| std::cmp::Reverse(group.patients));
        let mut others = 0;
        while let Some(group) = groups.pop_if(|group| SMALL.contains(&group.patients) || SMALL.contains(&others)) {
            others += group.patients;
        }
        Self { patients, groups, others: patients.and(Some(others)) }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn groups(sizes: &[usize]) -> Vec<Group> {
        sizes.iter().map(|&patients| Group { status: None, values: Vec::new(), patients }).collect()
    }

    fn counted(sizes: &[usize]) -> (Option<usize>, Vec<usize>, Option<usize>) {
        let cells = Cells::suppressed(groups(sizes));
        (cells.patients, cells.groups.iter().map(|group| group.patients).collect(), cells.others)
    }

    #[test]
    fn a_small_cell_takes_the_next_smallest_with_it() {
        assert_eq!(counted(&[11, 40]), (Some(51), vec![40, 11], Some(0)));
        assert_eq!(counted(&[40, 12, 3]), (Some(55), vec![40], Some(15)));
        assert_eq!(counted(&[40, 6, 6]), (Some(52), vec![40], Some(12)));
        assert_eq!(counted(&[7, 2]), (None, vec![], None));
    }
}
