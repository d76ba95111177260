//! Finding a patient. Every match is listed: choosing among them is the user's job.

use anamnesis_core::{Error, Identifier, Name, PatientId, Result, Sex};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Patient, Transaction};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Chart, Directory, Platform, handles};

const MOST_MATCHES: usize = 200;

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// A record number, or the source's Patient id.
    pub identifier: Option<String>,
    /// Whole words of the name, in any order.
    pub name: Option<String>,
}

/// Enough to tell one patient from another.
#[derive(Serialize, ToSchema)]
pub struct Banner {
    pub id: PatientId,
    pub name: Option<String>,
    pub birth_date: Option<String>,
    pub sex: Option<Sex>,
    pub record_numbers: Vec<Identifier>,
    pub deceased: bool,
    /// When the chart last changed.
    pub last_feed: Option<String>,
}

impl Platform {
    pub fn search(&self, caller: &Caller, search: &Search) -> Result<Vec<Banner>> {
        let permit = self.store.permit(caller, Action::Search)?;
        self.store.write(&permit, |transaction| {
            let found = matches(transaction, search)?;
            if found.len() > MOST_MATCHES {
                return Err(Error::invalid(format!("more than {MOST_MATCHES} patients match: give more of the name")));
            }
            found.iter().map(|patient| banner(transaction, patient)).collect()
        })
    }

    /// The one patient whom `text` names: by id, record number, source id or name.
    pub fn only_patient(&self, caller: &Caller, text: &str) -> Result<PatientId> {
        let mut found = self.search(caller, &Search { identifier: Some(text.into()), name: None })?;
        if let (Ok(id), true) = (text.parse(), found.is_empty()) {
            return Ok(id);
        }
        if found.is_empty() {
            found = self.search(caller, &Search { identifier: None, name: Some(text.into()) })?;
        }
        match &found[..] {
            [only] => Ok(only.id),
            [] => Err(Error::not_found("no patient has that record number, id or name")),
            several => Err(Error::invalid(format!("{} patients match: list them with `anamnesis patients`, and give one's id", several.len()))),
        }
    }
}

fn matches(transaction: &mut Transaction<'_>, search: &Search) -> Result<Vec<Patient>> {
    let mut conditions: Vec<Vec<PatientId>> = Vec::new();
    if let Some(identifier) = search.identifier.as_deref().map(str::trim) {
        conditions.push(transaction.find_patients(&[handles::record_number(identifier), handles::source_id(identifier)])?.concat());
    }
    if let Some(name) = &search.name {
        let words = Name { family: name.clone(), given: Vec::new() }.words();
        conditions.extend(transaction.find_patients(&words.iter().map(|word| handles::name_word(word)).collect_vec())?);
    }
    let sets = conditions.into_iter().map(std::collections::BTreeSet::from_iter);
    let ids = sets.reduce(|one, other| &one & &other).ok_or_else(|| Error::invalid("give an identifier or a name"))?;
    let patients: Vec<_> = ids.into_iter().take(2 * MOST_MATCHES).map(|id| transaction.surviving(id)).try_collect()?;
    Ok(patients.into_iter().flatten().unique_by(|patient| patient.id).collect())
}

fn banner(transaction: &mut Transaction<'_>, patient: &Patient) -> Result<Banner> {
    transaction.note(Note::about(patient));
    let person = Chart::build(patient.id, transaction.person_records(patient)?, &Directory::default(), |_| true).person.body;
    Ok(Banner {
        id: patient.id,
        name: person.names.first().map(Name::to_string),
        birth_date: person.birth.map(|birth| birth.to_string()),
        sex: person.sex,
        record_numbers: person.identifiers.into_iter().filter(|identifier| identifier.is_record_number).collect(),
        deceased: person.deceased,
        last_feed: patient.changed_at().map(|time| time.to_string()),
    })
}
