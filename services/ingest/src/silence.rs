//! What an HL7 message leaves out has not changed: a record keeps its labels, and a patient their birth date and death.
//!
//! The store reads these without building a chart, so they are carried into the current version as it is written.

use anamnesis_core::{Effect, Filed, Part, Person, Reference, Result, Standing};
use anamnesis_store::{Patient, Transaction};

use crate::derive::header;
use crate::readers::reread;

/// Fills the empty fields of `new` from `old`.
pub(crate) fn fill(new: &mut Person, old: &Person, effect: &Effect) {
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

/// Whether a message that arrives after its successor may say what that one left out.
pub(crate) fn bears_on_later(message: &Filed) -> bool {
    message.is_message()
        && (message.person.is_some() || !message.labels.is_empty() || message.effect.clears(Part::Labels))
}

/// Works out the current version of a record afresh, from what each of its versions said. True if that changed it.
pub(crate) fn restate(transaction: &mut Transaction<'_>, patient: &Patient, record: &Filed) -> Result<bool> {
    let mut stored = transaction.versions(&[Reference::from(&record.source).key(&record.feed)])?.concat();
    stored.retain(|version| version.patient == patient.id);
    let Some(current) = stored.iter().find(|version| version.is_current && stored.len() > 1) else { return Ok(false) };
    let mut versions = Vec::new();
    for version in &stored {
        let filed = transaction.filed(patient, version)?;
        // What is filed includes what was carried into it.
        let stated = if filed.is_message() { reread(&transaction.original(patient, version)?).ok() } else { None };
        let order = (version.is_current, filed.version.standing != Standing::Preliminary);
        let order = (order, filed.version.updated.map(|time| time.instant()), filed.recorded);
        versions.push((order, stated.map(|stated| header(&filed.feed, &stated)).unwrap_or(filed)));
    }
    versions.sort_by_key(|(order, _)| *order);
    let whole = versions.into_iter().map(|(_, stated)| stated).reduce(|old, mut new| {
        if new.labels.is_empty() && !new.effect.clears(Part::Labels) {
            new.labels = old.labels;
        }
        if let (true, Some(person), Some(old)) = (new.is_message(), &mut new.person, &old.person) {
            fill(person, old, &new.effect);
        }
        new
    });
    let filed = transaction.filed(patient, current)?;
    match whole.filter(|whole| filed.is_message() && (&whole.labels, &whole.person) != (&filed.labels, &filed.person)) {
        Some(Filed { labels, person, .. }) => {
            transaction.refile(patient, current, &Filed { labels, person, ..filed }).map(|()| true)
        }
        None => Ok(false),
    }
}
