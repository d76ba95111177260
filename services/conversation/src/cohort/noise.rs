//! Differentially private counts, and the budget that they spend.
//!
//! A patient is in one group, so adding or removing one changes the total and one group by 1. Each of the two gets
//! discrete Laplace noise at half of epsilon. A group's name may itself come from one patient, so it is shown only
//! above a bar that a group of one passes with a chance below delta.

use anamnesis_core::{Error, JobId, Result};
use anamnesis_store::{Item, Owner, Transaction};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::counts::{Cells, Group, SMALL};

const DELTA: f64 = 1e-6;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PrivateCounts {
    pub enabled: bool,
    /// What one job's counts cost.
    pub epsilon: f64,
    /// What all of the tenant's jobs may cost together.
    pub budget: f64,
}

impl Default for PrivateCounts {
    fn default() -> Self {
        Self { enabled: false, epsilon: 1.0, budget: 10.0 }
    }
}

impl Item for PrivateCounts {
    const KIND: &'static str = "private_counts";
}

#[derive(Serialize, ToSchema)]
#[schema(as = PrivacySpending)]
pub struct Spending {
    pub epsilon: f64,
    pub delta: f64,
    /// By the whole tenant, so far.
    pub spent: f64,
    pub budget: f64,
}

/// It is no setting, so that changing the settings refunds nothing.
#[derive(Default, Serialize, Deserialize)]
struct Spent(f64);

impl Item for Spent {
    const KIND: &'static str = "privacy_spent";
}

/// Kept, since fresh noise at each reading could be averaged away.
#[derive(Serialize, Deserialize)]
struct Release {
    cells: Cells,
    epsilon: f64,
}

impl Item for Release {
    const KIND: &'static str = "cohort_release";
}

impl PrivateCounts {
    pub fn check(&self) -> Result<()> {
        let is_sound = (0.01..=10.0).contains(&self.epsilon) && self.budget >= 0.0;
        is_sound.then_some(()).ok_or_else(|| Error::invalid("epsilon must be 0.01 to 10, and the budget 0 or more"))
    }

    pub(super) fn release(
        self,
        transaction: &mut Transaction<'_>,
        job: JobId,
        groups: Vec<Group>,
    ) -> Result<(Cells, Spending)> {
        let (Self { epsilon, budget, .. }, name) = (self, job.to_string());
        let Spent(mut spent) = transaction.get(Owner::Tenant, Spent::KIND)?.unwrap_or_default();
        let Release { cells, epsilon } = match transaction.get(Owner::Tenant, &name)? {
            Some(release) => release,
            // Ten tenths must not come to more than one.
            None if spent + epsilon > budget + 1e-9 => {
                return Err(Error::forbidden(format!(
                    "{spent:.2} of the privacy budget of {budget} is spent, and these counts cost {epsilon}"
                )));
            }
            None => {
                spent += epsilon;
                let release = Release { cells: noisy(groups, epsilon, &mut rand::rng()), epsilon };
                transaction.put(Owner::Tenant, Spent::KIND, &Spent(spent))?;
                transaction.put(Owner::Tenant, &name, &release)?;
                release
            }
        };
        Ok((cells, Spending { epsilon, delta: DELTA, spent, budget }))
    }
}

fn noisy(mut groups: Vec<Group>, epsilon: f64, random: &mut impl Rng) -> Cells {
    let share = epsilon / 2.0;
    // Drawn by tossing coins: a rounded floating-point draw leaks through its low bits.
    let mut geometric = || std::iter::repeat_with(|| random.random_bool((-share).exp())).take_while(|on| *on).count();
    let mut blurred = |count: usize| (count + geometric()).saturating_sub(geometric());
    let patients = Some(blurred(groups.iter().map(|group| group.patients).sum())).filter(|all| *all >= SMALL.end);
    let bar = SMALL.end.max(1 + (-DELTA.ln() / share).ceil() as usize);
    groups.iter_mut().for_each(|group| group.patients = blurred(group.patients));
    groups.retain(|group| group.patients >= bar);
    groups.sort_by_key(|group| std::cmp::Reverse(group.patients));
    Cells { patients, groups, others: None }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    use super::super::counts::tests::groups;
    use super::*;

    #[test]
    fn one_more_patient_changes_the_odds_by_the_stated_factor_and_never_shows_alone() {
        let mut random = StdRng::seed_from_u64(7);
        let mut seen = |size: usize| {
            let releases = std::iter::repeat_with(|| noisy(groups(&[size, 1]), 1.0, &mut random)).take(20_000);
            releases.map(|cells| cells.groups.iter().map(|group| group.patients).exactly_one().unwrap()).counts()
        };
        let (without, with) = (seen(100), seen(101));
        for count in 97..=104 {
            let odds = (with[&count] as f64 / without[&count] as f64).ln();
            assert!((odds - if count > 100 { 0.5 } else { -0.5 }).abs() < 0.15, "{count}: {odds}");
        }
    }
}
