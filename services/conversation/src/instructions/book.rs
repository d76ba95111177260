//! The instructions of one clinician, or of a tenant. None is ever removed.

use anamnesis_core::{Error, Result};
use anamnesis_store::Item;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Rule;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Book(pub Vec<Entry>);

impl Item for Book {
    const KIND: &'static str = "instructions";
    const IS_SETTING: bool = true;
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub rule: Rule,
    pub in_force: bool,
    pub support: u32,
    pub against: u32,
    pub changed: Timestamp,
    pub by: String,
}

impl Book {
    pub fn in_force(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().filter(|entry| entry.in_force).map(|entry| &entry.rule)
    }

    pub fn position(&self, rule: &Rule) -> Option<usize> {
        self.0.iter().position(|entry| entry.rule == *rule)
    }

    /// One message for or against a rule. Gives the rule's position.
    pub fn count(&mut self, rule: &Rule, is_for: bool, by: &str) -> usize {
        let at = self.position(rule).unwrap_or_else(|| {
            let (rule, changed) = (rule.clone(), Timestamp::now());
            self.0.push(Entry { rule, in_force: false, support: 0, against: 0, changed, by: by.into() });
            self.0.len() - 1
        });
        *if is_for { &mut self.0[at].support } else { &mut self.0[at].against } += 1;
        self.set(at, is_for, by);
        at
    }

    /// Instructions are numbered from 1.
    pub fn numbered(&self, number: usize) -> Result<usize> {
        number.checked_sub(1).filter(|at| *at < self.0.len()).ok_or_else(|| Error::not_found("no such instruction"))
    }

    /// Putting a rule in force retires those that contradict it.
    pub fn set(&mut self, at: usize, in_force: bool, by: &str) {
        let rule = self.0[at].rule.clone();
        for entry in &mut self.0 {
            let is_own = entry.rule == rule;
            if is_own || in_force && entry.in_force && entry.rule.contradicts(&rule) {
                (entry.in_force, entry.changed, entry.by) = (is_own && in_force, Timestamp::now(), by.into());
            }
        }
    }
}
