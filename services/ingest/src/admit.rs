//! Which chart a record belongs in. Where that is in doubt, the record is held: a wrong merge is the worse harm.

use std::slice;

use anamnesis_core::{Content, Feed, PatientId, Person, Record, Reference, Result};
use anamnesis_memory::handles;
use anamnesis_store::{Item, Owner, Transaction};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::derive::people_in;
use crate::erased;
use crate::same_person::{is_weak_tie, may_be_same, numbers_differ};
use crate::versions::Histories;

pub(crate) const ANOTHER_PERSON: &str =
    "its id or record number is known, but with another person's name and birth date";
pub(crate) const OTHER_NUMBER: &str = "it shares an identifier with a patient who has another record number";
pub(crate) const CONTESTED: &str = "the patient record that it names is held for review";
const SEVERAL: &str = "more than one patient has the identifier that it names: give the assigning authority";

#[derive(Clone, Copy)]
pub(crate) enum Destination {
    /// Merges are not yet followed, and the patient may have been erased.
    Patient(PatientId),
    Unknown,
    Doubtful(&'static str),
}

/// Marks a handle that the feed last used for someone else, so that records which come on their own are held too.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contested;

impl Item for Contested {
    const KIND: &'static str = "contested";
}

/// What became of the patient records of this run. They decide for the records that came with them.
#[derive(Default)]
pub(crate) struct Admissions {
    decided: FxHashMap<String, Destination>,
    /// The handles that this batch's merge requests name.
    merging: FxHashSet<String>,
}

impl Admissions {
    pub fn is_empty(&self) -> bool {
        self.decided.is_empty()
    }

    pub fn expect_merges(&mut self, feed: &Feed, records: &[Record]) {
        self.merging.clear();
        for record in records {
            if let Content::Merge { retired, survivor } = &record.content {
                self.merging.extend(retired.iter().take(1).chain(survivor.first()).map(|name| name.key(feed)));
            }
        }
    }

    /// The chart that already holds this very patient record, unless its id is in doubt. It writes nothing.
    pub fn recognise(
        &mut self,
        transaction: &mut Transaction<'_>,
        feed: &Feed,
        record: &Record,
        histories: &mut Histories,
    ) -> Result<Option<PatientId>> {
        let history = histories.of(transaction, Reference::from(&record.source).key(feed))?;
        let (Some(person), Some(version)) = (person_of(record), history.replayed(transaction, record)?) else {
            return Ok(None);
        };
        let identifying = identifying_handles(feed, record, person);
        if transaction.get::<Contested>(Owner::Tenant, &identifying[0])?.is_some() {
            return Ok(None);
        }
        self.remember(identifying, Destination::Patient(version.origin));
        Ok(Some(version.patient))
    }

    /// Finds or creates the patient of a patient record.
    pub fn admit(
        &mut self,
        transaction: &mut Transaction<'_>,
        feed: &Feed,
        record: &Record,
        person: &Person,
    ) -> Result<Destination> {
        let identifying = identifying_handles(feed, record, person);
        let (mut candidates, mut has_weak_tie) = (Vec::new(), false);
        let found = transaction.find_patients(&identifying)?;
        for id in found.concat().into_iter().unique() {
            // An erased patient's handles remain, and lead to no chart.
            let Some(patient) = transaction.surviving(id)? else {
                if erased::is_another(transaction, person, id)? {
                    candidates.push((id, false));
                    continue;
                }
                return Ok(self.remember(identifying, Destination::Patient(id)));
            };
            let known = transaction.person_records(&patient)?;
            let known = people_in(&known);
            // A version that was accepted once, perhaps by a reviewer, is not questioned when it is replayed.
            let fits = known.is_empty()
                || known.iter().any(|known| may_be_same(known, person))
                || Histories::default()
                    .of(transaction, identifying[0].clone())?
                    .replayed(transaction, record)?
                    .is_some();
            // They share only a family's number, or one that has since been corrected.
            let is_plainly_another =
                !fits && !found[0].contains(&id) && known.iter().all(|known| numbers_differ(known, person));
            let mut ties = known.iter().filter_map(|known| is_weak_tie(known, person)).peekable();
            let is_weak = !found[0].contains(&id) && ties.peek().is_some() && ties.all(|is_weak| is_weak);
            if is_weak {
                has_weak_tie |= !is_plainly_another;
            } else if !is_plainly_another {
                candidates.push((id, fits));
            }
        }
        let id = match candidates.first() {
            // A merge that comes with it says whose new number this is.
            None if has_weak_tie && !self.merging.contains(&identifying[0]) => {
                return Ok(self.remember(identifying[..1].to_vec(), Destination::Doubtful(OTHER_NUMBER)));
            }
            None => match erased::recognise(transaction, person)? {
                Some(id) => {
                    transaction.add_handles(id, &identifying, false)?;
                    return Ok(self.remember(identifying, Destination::Patient(id)));
                }
                None => transaction.create_patient()?.id,
            },
            Some((id, _)) if candidates.iter().all(|(_, fits)| *fits) => *id,
            Some(_) => {
                transaction.put(Owner::Tenant, &identifying[0], &Contested)?;
                return Ok(self.remember(identifying, Destination::Doubtful(ANOTHER_PERSON)));
            }
        };
        self.admit_as(transaction, feed, record, person, id)
    }

    pub fn admit_as(
        &mut self,
        transaction: &mut Transaction<'_>,
        feed: &Feed,
        record: &Record,
        person: &Person,
        id: PatientId,
    ) -> Result<Destination> {
        let identifying = identifying_handles(feed, record, person);
        transaction.remove::<Contested>(Owner::Tenant, &identifying[0])?;
        let mut all = identifying.clone();
        all.extend(record.aliases.iter().chain([&handles::own_reference(id)]).map(|alias| alias.key(feed)));
        all.extend(record_numbers(person).map(|number| handles::record_number(&number.value)));
        all.extend(record.source.0.split_once('/').map(|(_, id)| handles::source_id(id)));
        transaction.add_handles(id, &all, false)?;
        let words = person.names.iter().flat_map(|name| name.words()).map(|word| handles::name_word(&word));
        transaction.add_handles(id, &words.collect_vec(), true)?;
        Ok(self.remember(identifying, Destination::Patient(id)))
    }

    fn remember(&mut self, handles: Vec<String>, destination: Destination) -> Destination {
        let for_others =
            if let Destination::Doubtful(_) = destination { Destination::Doubtful(CONTESTED) } else { destination };
        self.decided.extend(handles.into_iter().map(|handle| (handle, for_others)));
        destination
    }

    /// Whether the identifier beside a reference is another chart's, or from an authority that knows this patient by another.
    pub fn disagree(&self, transaction: &mut Transaction<'_>, feed: &Feed, names: &[Reference]) -> Result<bool> {
        let [literal @ Reference::Id(_), number @ Reference::Identifier { system, value, .. }] = names else {
            return Ok(false);
        };
        let mut chart =
            |name: &Reference| match self.resolve(transaction, &wanted_handles(feed, slice::from_ref(name)))? {
                Destination::Patient(id) => transaction.surviving(id),
                _ => Ok(None),
            };
        let (Some(named), numbered) = (chart(literal)?, chart(number)?) else { return Ok(false) };
        if numbered.as_ref().is_some_and(|numbered| numbered.id == named.id) {
            return Ok(false);
        }
        let people = transaction.person_records(&named)?;
        let own = people_in(&people).into_iter().flat_map(|person| &person.identifiers).collect_vec();
        let is_theirs = own.iter().any(|own| own.value == *value && (system.is_none() || own.system == *system));
        let has_another = system.is_some() && own.iter().any(|own| own.is_record_number && own.system == *system);
        Ok(!is_theirs && (numbered.is_some() || has_another))
    }

    /// The first of `handles` that anyone has decides.
    pub fn resolve(&self, transaction: &mut Transaction<'_>, handles: &[String]) -> Result<Destination> {
        for handle in handles {
            if let Some(destination) = self.decided.get(handle) {
                return Ok(*destination);
            }
            let found = transaction.find_patients(&[handle])?.concat();
            let Some(&first) = found.first() else { continue };
            if transaction.get::<Contested>(Owner::Tenant, handle)?.is_some() {
                return Ok(Destination::Doubtful(CONTESTED));
            }
            let charts: Vec<_> = found
                .iter()
                .map(|id| Ok(transaction.surviving(*id)?.map(|patient| patient.id)))
                .collect::<Result<_>>()?;
            return Ok(if charts.iter().all_equal() {
                Destination::Patient(first)
            } else {
                Destination::Doubtful(SEVERAL)
            });
        }
        Ok(Destination::Unknown)
    }
}

/// The handles by which `references` may find a patient, the surest first.
pub(crate) fn wanted_handles(feed: &Feed, references: &[Reference]) -> Vec<String> {
    let bare_numbers = references.iter().filter_map(|reference| match reference {
        Reference::Identifier { system: None, value, .. } => Some(handles::record_number(value)),
        _ => None,
    });
    references.iter().map(|reference| reference.key(feed)).chain(bare_numbers).collect()
}

pub(crate) fn person_of(record: &Record) -> Option<&Person> {
    if let Content::Patient(person) = &record.content { Some(person) } else { None }
}

fn record_numbers(person: &Person) -> impl Iterator<Item = &anamnesis_core::Identifier> {
    person.identifiers.iter().filter(|identifier| identifier.is_record_number)
}

/// The record's own id, then each record number with its authority.
pub(crate) fn identifying_handles(feed: &Feed, record: &Record, person: &Person) -> Vec<String> {
    let numbers = record_numbers(person).map(|number| Reference::Identifier {
        kind: "Patient".into(),
        system: number.system.clone(),
        value: number.value.clone(),
    });
    std::iter::once(Reference::from(&record.source)).chain(numbers).map(|reference| reference.key(feed)).collect()
}

/// Splits `records` wherever an id or record number passes to another person, as it may in a file of messages. Each
/// record then follows the patient record that came with it.
pub(crate) fn runs_of_one_identity(feed: &Feed, records: Vec<Record>) -> Vec<Vec<Record>> {
    let (mut runs, mut run) = (Vec::new(), Vec::<Record>::new());
    let mut holders: FxHashMap<String, usize> = FxHashMap::default();
    for record in records {
        if let Some(person) = person_of(&record) {
            let handles = identifying_handles(feed, &record, person);
            let mut earlier = handles.iter().filter_map(|handle| person_of(&run[*holders.get(handle)?]));
            if !earlier.all(|earlier| may_be_same(earlier, person)) {
                runs.push(std::mem::take(&mut run));
                holders.clear();
            }
            holders.extend(handles.into_iter().map(|handle| (handle, run.len())));
        }
        run.push(record);
    }
    runs.push(run);
    runs
}
