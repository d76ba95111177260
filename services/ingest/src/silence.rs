//! What an HL7 message leaves out has not changed: a record keeps its labels, and a patient their birth date and death.
//!
//! The store reads these without building a chart, so they are carried into the current version as it is written.

use anamnesis_core::{Effect, Filed, Part, Person, Result, Standing};
use anamnesis_store::{Patient, Transaction};

use crate::derive::header;
use crate::readers::reread;

/// Completes a version from the one before it.
pub(crate) fn carry(new: &mut Filed, old: &Filed) {
    new.keep_restrictions(old);
    if let (true, Some(person), Some(known)) = (new.is_message(), &mut new.person, &old.person) {
        fill(person, known, &new.effect);
        new.effect.alive = old.last_alive();
    }
}

/// Whether they agree in all that [`carry`] may change.
pub(crate) fn are_alike(one: &Filed, other: &Filed) -> bool {
    one.restrictions() == other.restrictions() && one.person == other.person && one.last_alive() == other.last_alive()
}

/// Fills the empty fields of `new` from `old`.
fn fill(new: &mut Person, old: &Person, effect: &Effect) {
    fn keep<T: Clone + Default + PartialEq>(new: &mut T, old: &T, is_cleared: bool) {
        if !is_cleared && *new == T::default() {
            new.clone_from(old);
        }
    }
    keep(&mut new.names, &old.names, effect.clears(Part::Names));
    keep(&mut new.birth, &old.birth, effect.clears(Part::Birth));
    keep(&mut new.sex, &old.sex, effect.clears(Part::Sex));
    keep(&mut new.deceased, &old.deceased, effect.clears(Part::Death));
    keep(&mut new.death, &old.death, effect.clears(Part::Death));
    keep(&mut new.telecoms, &old.telecoms, effect.clears(Part::Telecoms));
    keep(&mut new.addresses, &old.addresses, effect.clears(Part::Addresses));
    keep(&mut new.contacts, &old.contacts, effect.clears(Part::Contacts));
    keep(&mut new.marital_status, &old.marital_status, effect.clears(Part::MaritalStatus));
    keep(&mut new.race, &old.race, effect.clears(Part::Race));
    keep(&mut new.ethnicity, &old.ethnicity, effect.clears(Part::Ethnicity));
    keep(&mut new.language, &old.language, effect.clears(Part::Language));
}

/// Whether a message that arrives after the current one may say what that one left out.
pub(crate) fn bears_on(late: &Filed, current: &Filed) -> bool {
    let mut as_if_last = late.clone();
    carry(&mut as_if_last, current);
    let [said, known] = [late, current].map(|filed| filed.last_alive().map(|time| time.instant()));
    as_if_last.restrictions() != current.restrictions() || as_if_last.person != current.person || said > known
}

/// Works out what each message of a record carries, afresh from what each said. True if that changed any.
pub(crate) fn restate(transaction: &mut Transaction<'_>, patient: &Patient, key: &str) -> Result<bool> {
    let mut stored = transaction.versions(&[key])?.concat();
    stored.retain(|version| version.patient == patient.id);
    if stored.len() < 2 || !stored.iter().any(|version| version.is_current) {
        return Ok(false);
    }
    let mut versions = Vec::new();
    for version in &stored {
        let filed = transaction.filed(patient, version)?;
        let order = (version.is_current, filed.version.standing != Standing::Preliminary);
        versions.push(((order, filed.version.updated.map(|time| time.instant()), filed.recorded), version, filed));
    }
    versions.sort_by_key(|(order, ..)| *order);
    let (mut last, mut has_changed) = (Filed::default(), false);
    for (_, version, mut filed) in versions {
        // What is filed includes what was carried into it.
        let stated = if filed.is_message() { reread(&transaction.original(patient, version)?).ok() } else { None };
        let mut whole = stated.map_or_else(|| filed.clone(), |stated| header(&filed.feed, &stated));
        carry(&mut whole, &last);
        if filed.is_message() && !are_alike(&whole, &filed) {
            (filed.labels, filed.person) = (whole.labels.clone(), whole.person.clone());
            (filed.effect.restrictions, filed.effect.alive) = (whole.effect.restrictions.clone(), whole.effect.alive);
            transaction.refile(patient, version, &filed)?;
            has_changed = true;
        }
        last = whole;
    }
    Ok(has_changed)
}
