//! Finding a patient. Every match is listed: choosing among them is the user's job.

mod recent;

use anamnesis_core::{Error, Identifier, Name, PatientId, Person, Result, Sex};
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
    /// Whether the rest is kept from this reader. The id is enough to break the glass.
    pub withheld: bool,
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
            let banners = found.iter().map(|patient| banner(transaction, patient, search.name.is_some()));
            banners.flatten_ok().collect()
        })
    }

    /// Those whose record number or source id `text` is or, failing that, whose name.
    pub fn search_any(&self, caller: &Caller, text: &str) -> Result<Vec<Banner>> {
        let found = self.search(caller, &Search { identifier: Some(text.into()), name: None })?;
        if found.is_empty() {
            self.search(caller, &Search { identifier: None, name: Some(text.into()) })
        } else {
            Ok(found)
        }
    }

    /// The patient, since merged into another, whose own id or record number `text` was.
    pub fn merged_patient(&self, caller: &Caller, text: &str) -> Result<PatientId> {
        let merged = self.store.read(&self.store.permit(caller, Action::Unmerge)?, |transaction| {
            let ids = with_identifier(transaction, text)?.into_iter().chain(text.parse().ok()).unique();
            ids.map(|id| transaction.patient(id))
                .flatten_ok()
                .filter_ok(|patient| patient.merged_into.is_some())
                .collect::<Result<Vec<_>>>()
        })?;
        merged
            .iter()
            .map(|patient| patient.id)
            .exactly_one()
            .map_err(|_| Error::not_found("that is not the id or record number of one merged patient"))
    }

    /// The one patient whom `text` names: by id, record number, source id or name.
    pub fn only_patient(&self, caller: &Caller, text: &str) -> Result<PatientId> {
        let found = self.search_any(caller, text)?;
        if let (Ok(id), true) = (text.parse(), found.is_empty()) {
            return Ok(id);
        }
        match &found[..] {
            [only] => Ok(only.id),
            [] => Err(Error::not_found("no patient has that record number, id or name")),
            several => Err(Error::invalid(format!(
                "{} patients match: list them with `anamnesis patients`, and give one's id",
                several.len()
            ))),
        }
    }
}

fn with_identifier(transaction: &mut Transaction<'_>, text: &str) -> Result<Vec<PatientId>> {
    Ok(transaction.find_patients(&[handles::record_number(text.trim()), handles::source_id(text.trim())])?.concat())
}

fn matches(transaction: &mut Transaction<'_>, search: &Search) -> Result<Vec<Patient>> {
    let mut conditions: Vec<Vec<PatientId>> = Vec::new();
    if let Some(identifier) = search.identifier.as_deref() {
        conditions.push(with_identifier(transaction, identifier)?);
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

/// A patient whose name is kept from the reader is not found by it.
fn banner(transaction: &mut Transaction<'_>, patient: &Patient, is_by_name: bool) -> Result<Option<Banner>> {
    let Some(sight) = transaction.sight_of(patient)? else { return Ok(None) };
    let people = transaction.person_records(patient)?;
    let withheld = !sight.sees_person(&people);
    if withheld && is_by_name {
        return Ok(None);
    }
    transaction.note(Note::about(patient));
    let person = if withheld {
        Person::default()
    } else {
        Chart::build(patient.id, people, &Directory::default(), |_| true).person.body
    };
    Ok(Some(Banner {
        id: patient.id,
        withheld,
        name: person.names.first().map(Name::to_string),
        birth_date: person.birth.map(|birth| birth.to_string()),
        sex: person.sex,
        record_numbers: person.identifiers.into_iter().filter(|identifier| identifier.is_record_number).collect(),
        deceased: person.deceased,
        last_feed: patient.changed_at().filter(|_| !withheld).map(|time| time.to_string()),
    }))
}
