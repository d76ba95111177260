//! One name for each code system, whichever format named it.

use anamnesis_core::{Coding, Concept, Sex, system};

pub const ACT_CODE: &str = "http://terminology.hl7.org/CodeSystem/v3-ActCode";
pub const INTERPRETATION: &str = "http://terminology.hl7.org/CodeSystem/v3-ObservationInterpretation";
pub const SSN: &str = "http://hl7.org/fhir/sid/us-ssn";

/// The FHIR URI, the OID, and the names in HL7 v2 and in tables.
const SYSTEMS: &[(&str, &str, &[&str])] = &[
    (system::CVX, "2.16.840.1.113883.12.292", &["CVX", "HL70292"]),
    (system::ICD10CM, "2.16.840.1.113883.6.90", &["I10", "I10C", "ICD-10", "ICD-10-CM", "ICD10", "ICD10CM"]),
    (system::ICD9CM, "2.16.840.1.113883.6.103", &["I9", "I9C", "I9CDX", "ICD-9", "ICD-9-CM", "ICD9", "ICD9CM"]),
    (system::LOINC, "2.16.840.1.113883.6.1", &["LN", "LOINC"]),
    (system::NDC, "2.16.840.1.113883.6.69", &["NDC"]),
    (system::RXNORM, "2.16.840.1.113883.6.88", &["RXN", "RXNORM"]),
    (system::SNOMED, "2.16.840.1.113883.6.96", &["SCT", "SNM", "SNOMED", "SNOMED CT", "SNOMED-CT", "SNOMEDCT"]),
    (ACT_CODE, "2.16.840.1.113883.5.4", &[]),
    (INTERPRETATION, "2.16.840.1.113883.5.83", &["HL70078"]),
    (SSN, "2.16.840.1.113883.4.1", &[]),
    ("http://fdasis.nlm.nih.gov", "2.16.840.1.113883.4.9", &["UNII"]),
    ("http://hl7.org/fhir/sid/icd-10", "2.16.840.1.113883.6.3", &[]),
    ("http://hl7.org/fhir/sid/us-npi", "2.16.840.1.113883.4.6", &["NPI"]),
    ("http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl", "2.16.840.1.113883.3.26.1.1", &["NCIT"]),
    ("http://unitsofmeasure.org", "2.16.840.1.113883.6.8", &["UCUM"]),
    ("http://www.ama-assn.org/go/cpt", "2.16.840.1.113883.6.12", &["C4", "CPT", "CPT-4", "CPT4"]),
    ("http://www.cms.gov/Medicare/Coding/ICD10", "2.16.840.1.113883.6.4", &["I10P", "ICD10PCS"]),
];

/// Identifier types of HL7 table 0203 that are a facility's own number for a patient.
const RECORD_NUMBER_TYPES: &[&str] = &["MR", "MRN", "MRT", "PE", "PI", "PT"];

/// How the systems of social security, insurance, driving licence and passport numbers begin.
const CIVIL_SYSTEMS: &[&str] = &[
    "http://hl7.org/fhir/sid/passport",
    "http://hl7.org/fhir/sid/us-mbi",
    "http://hl7.org/fhir/sid/us-medicare",
    SSN,
    "http://standardhealthrecord.org/fhir/StructureDefinition/passportNumber",
    "urn:oid:2.16.840.1.113883.4.3.",
    "urn:oid:2.16.840.1.113883.4.330.",
];

/// The FHIR URI for a URI, an OID or a short name. A name that is not known stays as it is.
pub fn uri(name: &str) -> String {
    if name.starts_with("http") {
        return name.into();
    }
    let bare = name.strip_prefix("urn:oid:").unwrap_or(name);
    let known =
        SYSTEMS.iter().find(|(_, oid, names)| *oid == bare || names.iter().any(|n| n.eq_ignore_ascii_case(bare)));
    match known {
        Some((uri, ..)) => (*uri).into(),
        None if is_oid(bare) => format!("urn:oid:{bare}"),
        None => name.into(),
    }
}

fn is_oid(text: &str) -> bool {
    text.contains('.') && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// An identifier without a type counts as a record number, unless its system is a civil one.
pub fn is_record_number(kind: Option<&str>, system: Option<&str>) -> bool {
    let is_civil = system.is_some_and(|system| CIVIL_SYSTEMS.iter().any(|civil| system.starts_with(civil)));
    !is_civil && kind.is_none_or(|kind| RECORD_NUMBER_TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind)))
}

/// The names of HL7's encounter classes, by their codes in v3, in v2 and in tables.
const CLASSES: &[(&str, (&str, &str))] = &[
    ("AMB O R ambulatory outpatient urgentcare wellness", ("AMB", "ambulatory")),
    ("EMER E ED ER emergency", ("EMER", "emergency")),
    ("HH home hospice", ("HH", "home health")),
    ("IMP I B inpatient snf", ("IMP", "inpatient encounter")),
    ("PRENC P preadmit", ("PRENC", "pre-admission")),
    ("VR telehealth virtual", ("VR", "virtual")),
];

pub fn encounter_class(code: &str) -> Option<Concept> {
    let (code, name) = super::look_up(CLASSES, code)?;
    Some(Concept { label: name.into(), codings: vec![Coding::sent(ACT_CODE, code, Some(name))] })
}

pub fn sex(code: &str) -> Option<Sex> {
    super::look_up(&[("F female", Sex::Female), ("M male", Sex::Male), ("A O UN other", Sex::Other)], code)
}
