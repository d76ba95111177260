//! Facts that have no code: "her dog is called Biscuit".
//!
//! Each has a subject (the patient, a relative, a pet), an attribute as its concept, and a text as its value. Subject and
//! attribute are brought to one wording, so that a new value meets the old one and a question meets its answer.

mod attributes;
mod guard;
mod matching;
mod meaning;
mod notions;
mod owner;
mod predicates;
mod question;
mod stated;
mod telling;
#[cfg(test)]
mod tests;

use anamnesis_core::{Assertion, Fact, FactKind, Status, Value};
pub use meaning::{Embed, personal_by_meaning};
use notions::Trait;
pub use question::{PersonalQuestion, personal_question};
pub(super) use telling::read;

use super::phrases::{Table, table};
use super::words;

/// What a personal fact says. An allergy counts as one, so that "what must I avoid?" finds every allergen in the chart.
pub fn personal_value(fact: &Fact) -> Option<&str> {
    match (fact.kind, &fact.value) {
        (FactKind::Personal, Some(Value::Text(value))) => Some(value),
        (FactKind::Allergy, _) => Some(&fact.concept.label),
        _ => None,
    }
}

fn is_stated(fact: &Fact) -> bool {
    fact.assertion == Assertion::Present && fact.status != Status::Resolved && personal_value(fact).is_some()
}

/// Whether a second value stands beside the first, as a second hobby does, and does not replace it.
pub fn is_multi_valued(fact: &Fact) -> bool {
    fact.details(anamnesis_core::DetailKind::Category).any(|category| category.label == MULTI_VALUED)
}

const MULTI_VALUED: &str = "multi-valued";

/// Whether it is a sentence that no rule could read, kept whole as its value.
pub fn is_remark(fact: &Fact) -> bool {
    fact.kind == FactKind::Personal && fact.concept.label == REMARK
}

const REMARK: &str = "remark";

/// Whether the attribute is one that the tables know as worth keeping. "The weather is nice" has none.
pub fn is_familiar(fact: &Fact) -> bool {
    notions::of_label(&fact.concept.label).iter().any(|term| term.is_known && !term.has(Trait::Vague))
}

/// Whether personal fact `new` retires `old`. It never does across subjects, and a denial ("she no longer
/// lives in Oslo") retires only the value that it names. A repetition retires the earlier telling.
pub fn replaces(new: &Fact, old: &Fact) -> bool {
    let is_same_key = new.kind == FactKind::Personal
        && old.kind == FactKind::Personal
        && new.subject == old.subject
        && new.concept.label == old.concept.label;
    let is_same_value =
        personal_value(new).zip(personal_value(old)).is_some_and(|(one, two)| one.eq_ignore_ascii_case(two));
    let are_affirmed = new.assertion == Assertion::Present && old.assertion == Assertion::Present;
    is_same_key && (is_same_value || are_affirmed && !is_multi_valued(new)) || are_affirmed && ends(new, old)
}

/// "She retired" ends her occupation.
fn ends(new: &Fact, old: &Fact) -> bool {
    static ENDINGS: Table<&str> = table!("personal/endings.tsv");
    let is_status = new.kind == FactKind::Personal && new.concept.label == "employment status";
    let Some(value) = personal_value(new).filter(|_| is_status && new.subject == old.subject) else { return false };
    let value = value.to_ascii_lowercase();
    ENDINGS.all_at(&words::split(&value, 0..value.len()), 0).any(|cue| cue.meaning == old.concept.label)
}
