//! Standing instructions: "from now on, SI units". A clinician's own come before the tenant's where the two contradict.

mod book;
mod rule;
pub(crate) mod shape;

use anamnesis_core::{Code, Error, Result};
use anamnesis_memory::Platform;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Caller, Owner, Store, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::chat::cues::{Cue, Wording};
use crate::chat::sentence::{self, Sentence};
use crate::chat::{Operation, Remembered};
use book::Book;
pub use rule::Rule;

const UNKNOWN: &str = "That is no instruction that can be followed. One can set SI or conventional units, brief or full \
    answers, day-first or month-first dates, showing allergies or sources, a reason for every order, or a drug never to order.";
const OVERRIDING: &str = "No instruction changes alerts, access, or what the chart says.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = InstructionScope)]
pub enum Scope {
    Clinician,
    Tenant,
}

impl Scope {
    fn name(self, caller: &Caller) -> String {
        match self {
            Self::Clinician => format!("clinician\0{}", caller.subject),
            Self::Tenant => "tenant".into(),
        }
    }

    fn book(self, transaction: &mut Transaction<'_>, caller: &Caller) -> Result<Book> {
        Ok(transaction.get(Owner::Tenant, &self.name(caller))?.unwrap_or_default())
    }

    fn edit<T>(self, store: &Store, caller: &Caller, edit: impl FnOnce(&mut Book) -> Result<T>) -> Result<T> {
        store.write(&store.permit(caller, self.action())?, |transaction| {
            let mut book = self.book(transaction, caller)?;
            let outcome = edit(&mut book)?;
            transaction.put(Owner::Tenant, &self.name(caller), &book)?;
            Ok(outcome)
        })
    }

    fn action(self) -> Action {
        if self == Self::Tenant { Action::Configure } else { Action::Instruct }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Instruction {
    pub scope: Scope,
    /// Within its scope.
    pub number: usize,
    pub text: String,
    pub in_force: bool,
    /// How many messages were for it.
    pub support: u32,
    pub against: u32,
    #[schema(value_type = String)]
    pub changed: Timestamp,
    pub by: String,
}

fn shown(book: &Book, scope: Scope, at: usize) -> Instruction {
    let book::Entry { ref rule, in_force, support, against, changed, ref by } = book.0[at];
    Instruction { scope, number: at + 1, text: rule.to_string(), in_force, support, against, changed, by: by.clone() }
}

/// The rules that hold for this caller.
pub(crate) fn in_force(transaction: &mut Transaction<'_>, caller: &Caller) -> Result<Vec<Rule>> {
    let (own, common) = (Scope::Clinician.book(transaction, caller)?, Scope::Tenant.book(transaction, caller)?);
    let common = common.in_force().filter(|rule| !own.in_force().any(|own| own.contradicts(rule)));
    Ok(own.in_force().chain(common).unique().cloned().collect())
}

/// The retired ones too. A clinician's list has the tenant's after their own, in force only where they hold for them.
pub fn list(store: &Store, caller: &Caller, scope: Scope) -> Result<Vec<Instruction>> {
    store.write(&store.permit(caller, scope.action())?, |transaction| {
        let (holding, mut listed) = (in_force(transaction, caller)?, Vec::new());
        for part in [scope, Scope::Tenant].into_iter().dedup() {
            let book = part.book(transaction, caller)?;
            listed.extend(book.0.iter().enumerate().map(|(at, entry)| Instruction {
                in_force: entry.in_force && (part == scope || holding.contains(&entry.rule)),
                ..shown(&book, part, at)
            }));
        }
        Ok(listed)
    })
}

pub fn set(platform: &Platform, caller: &Caller, scope: Scope, text: &str) -> Result<Vec<Instruction>> {
    scope.edit(&platform.store, caller, |book| {
        sentence::check_length(text)?;
        if Wording::new(text).has(Cue::Overriding) {
            return Err(Error::invalid(OVERRIDING));
        }
        let votes = Rule::read(text, &platform.ontology).into_iter().unique();
        let counted = votes.map(|(rule, is_for)| book.count(&rule, is_for, &caller.subject)).collect_vec();
        if counted.is_empty() {
            return Err(Error::invalid(UNKNOWN));
        }
        Ok(counted.into_iter().map(|at| shown(book, scope, at)).collect())
    })
}

/// Retires an instruction, or restores it.
pub fn put_in_force(
    store: &Store,
    caller: &Caller,
    scope: Scope,
    number: usize,
    in_force: bool,
) -> Result<Instruction> {
    scope.edit(store, caller, |book| {
        let at = book.numbered(number)?;
        book.set(at, in_force, &caller.subject);
        Ok(shown(book, scope, at))
    })
}

/// What a sentence in a chat asks of the instructions.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Directive {
    Vote { rule: Rule, is_for: bool, scope: Scope },
    Refused(&'static str),
}

/// None for a directive about this patient ("never give her aspirin"), which belongs in their chart.
pub(crate) fn heard(sentence: &Sentence, ontology: &Ontology) -> Vec<Directive> {
    let (wording, body) = (sentence.wording(), Wording::new(&sentence.body));
    let is_request = body.opens_with(Cue::Polite);
    let body = body.skipping(Cue::Polite);
    let is_standing = wording.has(Cue::Standing);
    if !(is_standing || body.opens_with(Cue::Directive)) || sentence.text.contains('?') && !is_request {
        return Vec::new();
    }
    let is_command = is_standing || body.opens_with(Cue::Command);
    let is_about_patient = wording.has(Cue::ThirdPerson);
    let is_told = is_about_patient && !sentence.facts.is_empty() && !sentence.is_asking;
    if wording.has(Cue::Overriding) && (is_command || body.opens_with(Cue::Negation)) && !is_told {
        return vec![Directive::Refused(OVERRIDING)];
    }
    let scope = if wording.has(Cue::Everyone) { Scope::Tenant } else { Scope::Clinician };
    let is_general = |rule: &Rule| match rule {
        Rule::Avoid(_) => wording.has(Cue::AnyPatient) || scope == Scope::Tenant,
        // "Keep in mind that she is short of breath" asks for no brevity.
        _ => !is_about_patient && sentence.facts.iter().all(|fact| fact.kind == anamnesis_core::FactKind::Personal),
    };
    let votes = Rule::read(&sentence.text, ontology);
    if votes.is_empty() && is_standing && !is_about_patient && sentence.facts.is_empty() {
        return vec![Directive::Refused(UNKNOWN)];
    }
    let general = votes.into_iter().filter(|(rule, _)| is_general(rule));
    general.map(|(rule, is_for)| Directive::Vote { rule, is_for, scope }).collect()
}

/// What changed, or why nothing did.
pub(crate) fn follow(store: &Store, caller: &Caller, directive: &Directive) -> Result<Result<Remembered, String>> {
    let (rule, is_for, scope) = match directive {
        Directive::Vote { rule, is_for, scope } => (rule, *is_for, *scope),
        Directive::Refused(why) => return Ok(Err((*why).into())),
    };
    let counted = scope.edit(store, caller, |book| {
        let was_in_force = book.in_force().contains(rule);
        let before = book.in_force().find(|other| is_for && other.contradicts(rule)).map(Rule::to_string);
        book.count(rule, is_for, &caller.subject);
        Ok((was_in_force, before))
    });
    let (was_in_force, before) = match counted {
        Err(error) if error.code == Code::Forbidden => return Ok(Err(format!("Not set: {error}."))),
        counted => counted?,
    };
    let whom = if scope == Scope::Tenant { "everyone" } else { "you" };
    let (operation, reason) = match (is_for, was_in_force, &before) {
        (false, ..) => (Operation::Delete, "the instruction was withdrawn"),
        (_, true, _) => (Operation::Reinforce, "the instruction was repeated"),
        (.., Some(_)) => (Operation::Update, "it contradicts the instruction before"),
        (.., None) => (Operation::Create, "a standing instruction"),
    };
    let text = if is_for {
        format!("From now on, for {whom}: {rule}.")
    } else if store
        .read(&store.permit(caller, scope.action())?, |transaction| in_force(transaction, caller))?
        .contains(rule)
    {
        format!("An instruction of another scope still holds: {rule}.")
    } else {
        format!("Not in force for {whom}: {rule}.")
    };
    Ok(Ok(Remembered { id: None, source: None, operation, text, reason: reason.into(), before }))
}
