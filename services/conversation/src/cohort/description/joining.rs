//! How a description's items hang together: what "and", "or" and "no" reach.

use anamnesis_core::{Error, Result};
use anamnesis_memory::query::{Selection, State, Topic};
use itertools::Itertools;

use super::Lead;
use super::question::Reading;
use super::wording::Joint;
use crate::cohort::Criteria;

pub(super) const DECEASED: &str = "Is the patient deceased?";

pub(super) struct Item {
    /// What joins it to the one before.
    pub joint: Joint,
    pub lead: Lead,
    /// It has no lead of its own, as "gout" in "without asthma or gout".
    pub is_bare: bool,
    /// "Or with".
    pub restarts: bool,
    /// An "or" went into its question.
    pub has_or: bool,
    pub criteria: Criteria,
    pub reading: Option<Reading>,
}

impl Default for Item {
    fn default() -> Self {
        let (joint, lead, criteria) = (Joint::Also, Lead::default(), Criteria::All(Vec::new()));
        Self { joint, lead, is_bare: false, restarts: false, has_or: false, criteria, reading: None }
    }
}

impl Item {
    pub fn select(&self) -> Option<&Selection> {
        self.reading.as_ref()?.select()
    }

    pub fn has_bound(&self) -> bool {
        self.reading.as_ref().is_some_and(Reading::has_value)
    }

    /// Sources leave orders and stays open at a death.
    fn needs_life(&self) -> bool {
        self.select().is_some_and(|select| {
            select.state == Some(State::Current) && (select.topic.is_drug() || select.topic.is_visit())
        })
    }

    /// Whether words of this item or of the next may be meant for both.
    fn may_share_with(&self, next: &Self) -> bool {
        let is_or = next.joint == Joint::Or;
        // "A1c above 9, asthma or gout".
        if next.is_bare && next.joint == Joint::Comma && next.has_or {
            return true;
        }
        let Some((own, other)) = self.select().zip(next.select()) else { return false };
        // "Admitted or seen in 2024", "A1c above 9 and LDL above 100 in 2024".
        let is_listed = is_or && !next.restarts || next.is_bare && own.topic == other.topic && other.pick.is_empty();
        let shares_date =
            is_listed && own.state.is_none() && own.pick.is_empty() && own.window.is_open() && !other.window.is_open();
        // "Admitted for heart failure or gout".
        let is_framed = own.reason.is_some() || own.during.is_some() || own.topic == Topic::FamilyHistory;
        let shares_frame = next.is_bare
            && (is_framed && other.topic == Topic::Problem || own.topic == Topic::Allergy && other.topic.is_drug());
        // "High potassium or sodium".
        let shares_bound = next.is_bare
            && is_or
            && own.topic.is_measured()
            && other.topic.is_measured()
            && self.has_bound() != next.has_bound();
        shares_date || shares_frame || shares_bound
    }

    fn wants_death(&self) -> bool {
        is_death(&if self.lead.negation.is_some() { not(self.criteria.clone()) } else { self.criteria.clone() })
    }

    /// "Without asthma and gout", "not on warfarin or on aspirin".
    fn may_deny(&self, next: &Self) -> bool {
        let is_alike = self.select().zip(next.select()).is_some_and(|(own, other)| own.topic == other.topic);
        let is_choice = next.joint == Joint::Or && !next.restarts && next.lead.negation.is_none();
        self.lead.negation.is_some_and(|word| is_choice || next.is_bare && (word == "without" || is_alike))
    }
}

pub(super) fn unclear() -> Error {
    Error::invalid("it is unclear what and/or joins: start each separate criterion with \"with\" or \"who\"")
}

pub(super) fn is_death(criteria: &Criteria) -> bool {
    matches!(criteria, Criteria::Died(_)) || *criteria == Criteria::Question(DECEASED.into())
}

pub(super) fn not(criteria: Criteria) -> Criteria {
    if let Criteria::Not(denied) = criteria { *denied } else { Criteria::Not(Box::new(criteria)) }
}

pub(super) fn all(parts: Vec<Criteria>) -> Criteria {
    let mut kept = Vec::new();
    for part in parts.into_iter().flat_map(|part| if let Criteria::All(parts) = part { parts } else { vec![part] }) {
        if !kept.contains(&part) {
            kept.push(part);
        }
    }
    kept.into_iter().exactly_one().unwrap_or_else(|several| Criteria::All(several.collect()))
}

/// A criterion for each list of items. With `of_the_living`, whoever is on a drug or in hospital must be alive,
/// unless the dead are asked for beside it.
pub(super) fn lists(items: Vec<Item>, of_the_living: bool) -> Result<Vec<Criteria>> {
    // "Prescribed metformin in 2024 but not insulin".
    let is_dated = |item: &Item| item.select().map(|select| !select.window.is_open());
    let loses_date = |(one, next): (&Item, &Item)| {
        next.lead.is_after_drug
            && is_dated(one) == Some(true)
            && is_dated(next) == Some(false)
            && next.select().is_some_and(|select| select.topic.is_drug())
    };
    if items.iter().tuple_windows().any(loses_date) {
        return Err(unclear());
    }
    let mut lists: Vec<Vec<Item>> = Vec::new();
    for item in items {
        match lists.last_mut() {
            Some(list) if item.joint != Joint::Also => list.push(item),
            _ => lists.push(vec![item]),
        }
    }
    let wants_death = lists.iter().map(|list| list.iter().any(Item::wants_death)).collect_vec();
    let each = lists.into_iter().enumerate().map(|(at, list)| {
        // In "on warfarin or died in 2024", the death is another way in.
        let is_any = list[1..].iter().any(|item| item.joint == Joint::Or);
        let of_the_dead = wants_death.iter().enumerate().any(|(other, wants)| *wants && (other != at || !is_any));
        joined(list, of_the_living && !of_the_dead)
    });
    each.collect()
}

fn joined(list: Vec<Item>, of_the_living: bool) -> Result<Criteria> {
    let has = |joint| list[1..].iter().any(|item| item.joint == joint);
    let is_any = has(Joint::Or);
    // "No statin or ezetimibe" denies both. "No diabetes or over 65" may not.
    let is_alike = |item: &Item| item.is_bare && item.reading.is_some() == list[0].reading.is_some();
    let denies_all = is_any
        && list[0].lead.negation.is_some()
        && list[1..].iter().all(|item| item.lead.negation.is_none() && !item.restarts)
        && (list[0].lead.negation == Some("neither") || list[1..].iter().all(is_alike));
    let is_unclear = |(one, next): (&Item, &Item)| one.may_share_with(next) || !denies_all && one.may_deny(next);
    if is_any && has(Joint::And) || list.iter().tuple_windows().any(is_unclear) {
        return Err(unclear());
    }
    if denies_all {
        return Ok(not(Criteria::Any(list.into_iter().map(|item| item.criteria).collect())));
    }
    let parts = list.into_iter().map(|item| match item.lead.negation {
        Some(_) => not(item.criteria),
        None if of_the_living && item.needs_life() => {
            all(vec![item.criteria, not(Criteria::Question(DECEASED.into()))])
        }
        None => item.criteria,
    });
    Ok(if is_any { Criteria::Any(parts.collect()) } else { all(parts.collect()) })
}
