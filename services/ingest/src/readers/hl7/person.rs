//! PID, NK1 and MRG.

use anamnesis_core::{Identifier, Part, Person};
use itertools::Itertools;

use super::field::{Field, Segment};
use crate::readers::limits::IDENTIFIERS;
use crate::readers::systems;

/// Identifier types that never stand in for a record number: accounts, visits, licences, policies and the like.
const OTHER_TYPES: &[&str] = &["AN", "DL", "MA", "MB", "MC", "PPN", "SN", "SS", "SSN", "VN"];

const FIELDS: &[(usize, Part)] = &[
    (5, Part::Names),
    (6, Part::Contacts),
    (7, Part::Birth),
    (8, Part::Sex),
    (10, Part::Race),
    (11, Part::Addresses),
    (13, Part::Telecoms),
    (15, Part::Language),
    (16, Part::MaritalStatus),
    (22, Part::Ethnicity),
    (29, Part::Death),
    (30, Part::Death),
];

/// An HD, whose parts are components in MSH and subcomponents elsewhere. A universal id outranks a local name.
pub fn authority<'a>(part: impl Fn(usize) -> Field<'a>) -> Option<String> {
    part(2).text().map(|id| systems::uri(&id)).or_else(|| part(1).text())
}

/// The record numbers first. One that names no authority belongs to `facility`.
pub fn identifiers(fields: &[Field], facility: Option<&str>) -> Vec<Identifier> {
    let typed = |field: Field| {
        let system = authority(|part| field.component(4).subcomponent(part)).or(facility.map(Into::into));
        let kind = field.component(5).text();
        let is_record_number = systems::is_record_number(kind.as_deref(), system.as_deref());
        Some((Identifier { system, value: field.component(1).text()?, is_record_number }, kind))
    };
    let mut found: Vec<_> =
        fields.iter().flat_map(|field| field.repeats()).filter_map(typed).take(IDENTIFIERS).collect();
    found.sort_by_key(|(identifier, kind)| (!identifier.is_record_number, kind.as_deref() != Some("MR")));
    let (mut has_number, mut authorities) = (false, Vec::new());
    for (identifier, kind) in &mut found {
        // A second untyped number from the same authority could be anything, a family's policy number too.
        identifier.is_record_number &= kind.is_some() || !authorities.contains(&identifier.system);
        let is_local_type = kind.as_deref().is_some_and(|kind| !OTHER_TYPES.contains(&kind));
        identifier.is_record_number |= !has_number && is_local_type;
        has_number |= identifier.is_record_number;
        authorities.push(identifier.system.clone());
    }
    found.into_iter().map(|(identifier, _)| identifier).unique().collect()
}

pub fn person(pid: Segment, kin: &[Segment], facility: Option<&str>) -> Person {
    let mut identifiers = identifiers(&[pid.field(3).or(pid.field(2)).or(pid.field(4))], facility);
    if !identifiers.is_empty() {
        let others =
            [(2, None), (4, None), (19, Some(systems::SSN)), (20, None)].into_iter().filter_map(|(at, system)| {
                let value = pid.field(at).component(1).text()?;
                Some(Identifier { system: system.map(Into::into), value, is_record_number: false })
            });
        identifiers =
            identifiers.into_iter().chain(others).unique_by(|id| (id.system.clone(), id.value.clone())).collect();
    }
    let names = |field: Field<'_>| field.repeats().filter_map(|name| name.name(1)).collect::<Vec<_>>();
    let label = |at| pid.field(at).concept().map(|concept| concept.label);
    let phones = [pid.field(13), pid.field(14)].into_iter().chain(kin.iter().flat_map(|k| [k.field(5), k.field(6)]));
    let address =
        |address: Field| [1, 2, 3, 9, 4, 5].into_iter().filter_map(|at| address.component(at).text()).collect();
    let death = pid.field(29).time();
    Person {
        identifiers,
        names: [pid.field(5), pid.field(9)].into_iter().flat_map(names).collect(),
        birth: pid.field(7).time().map(|time| time.day()),
        sex: systems::sex(pid.field(8).code()),
        deceased: death.is_some() || pid.field(30).code() == "Y",
        death,
        telecoms: phones.flat_map(Field::repeats).flat_map(telecoms).collect(),
        addresses: pid.field(11).repeats().map(address).collect(),
        contacts: kin.iter().map(|kin| kin.field(2)).chain([pid.field(6)]).flat_map(names).collect(),
        marital_status: label(16),
        race: label(10),
        ethnicity: label(22),
        language: label(15),
    }
}

/// What a PID deletes from the patient's record.
pub fn cleared(pid: Segment) -> Vec<Part> {
    let is_alive = pid.field(30).code() == "N";
    pid.cleared(FIELDS).chain(is_alive.then_some(Part::Death)).collect()
}

fn telecoms(field: Field) -> impl Iterator<Item = String> {
    let dialled =
        field.component(7).text().map(|number| format!("{} {number}", field.component(6).raw()).trim().into());
    [field.component(1).text(), field.component(4).text(), dialled].into_iter().flatten()
}
