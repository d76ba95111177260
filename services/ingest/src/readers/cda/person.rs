//! The document's patient.

use anamnesis_core::{Identifier, Person};

use super::element::Element;
use crate::readers::limits::IDENTIFIERS;
use crate::readers::systems;

pub fn person(role: Element) -> Person {
    let label = |path| role.concept(path).map(|concept| concept.label);
    let address = |address: Element| {
        let parts = ["streetAddressLine", "city", "county", "state", "postalCode"].into_iter();
        Some(parts.flat_map(|part| address.all(part)).filter_map(Element::words).collect::<Vec<_>>())
            .filter(|parts| !parts.is_empty())
    };
    let telecom = |telecom: Element| Some(telecom.attribute("value")?.rsplit(':').next()?.trim().to_owned());
    let telecoms = ["telecom", "patient/guardian/telecom"].into_iter().flat_map(|path| role.all(path));
    let death = role.time("patient/deceasedTime");
    Person {
        identifiers: role.all("id").into_iter().filter_map(identifier).take(IDENTIFIERS).collect(),
        names: role.names("patient/name"),
        birth: role.time("patient/birthTime").map(|time| time.day()),
        sex: systems::sex(role.code("patient/administrativeGenderCode")),
        deceased: death.is_some()
            || role.first("patient/deceasedInd").is_some_and(|is| is.attribute("value") == Some("true")),
        death,
        telecoms: telecoms.filter_map(telecom).collect(),
        addresses: role.all("addr").into_iter().filter_map(address).collect(),
        contacts: role.names("patient/guardian/guardianPerson/name"),
        marital_status: label("patient/maritalStatusCode"),
        race: label("patient/raceCode"),
        ethnicity: label("patient/ethnicGroupCode"),
        language: label("patient/languageCommunication/languageCode"),
    }
}

/// Without an extension, a UUID root is the identifier. A bare OID is as often the facility's as the patient's.
fn identifier(id: Element) -> Option<Identifier> {
    let root = id.attribute("root").filter(|root| id.attribute("nullFlavor").is_none() && !root.contains('.'));
    let (system, value) = match id.attribute("extension") {
        Some(extension) => {
            (id.attribute("root").or(id.attribute("assigningAuthorityName")).map(systems::uri), extension)
        }
        None => (Some("urn:ietf:rfc:3986".into()), root?),
    };
    let is_record_number = systems::is_record_number(None, system.as_deref());
    Some(Identifier { system, value: value.into(), is_record_number })
}
