//! What can be told from the shape of an ICD code or of its system's name.

use anamnesis_core::system;

/// The World Health Organization's ICD-10.
pub const WHO: &str = "http://hl7.org/fhir/sid/icd-10";

/// The first three characters.
pub fn category(code: &str) -> &str {
    code.get(..3).unwrap_or(code)
}

/// The first letter, which is nearly the chapter. Injuries take two.
pub fn chapter(code: &str) -> Option<char> {
    code.chars().next().map(|letter| if letter == 'T' { 'S' } else { letter })
}

/// An illness, injury or symptom, as against an external cause (V to Y) or a circumstance (Z).
pub fn is_illness(code: &str) -> bool {
    code.starts_with(|letter| ('A'..='U').contains(&letter))
}

/// The ICD diagnosis system that a URI or a local name stands for, if any. WHO's ICD-10 and other countries'
/// editions share their categories with ICD-10-CM but not all that lies below, so they are not taken for it.
pub fn diagnosis_system(name: &str) -> Option<&'static str> {
    let plain: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let oid = name.strip_prefix("urn:oid:").unwrap_or(name);
    // HL7 v2 has short names.
    let own = name.rsplit(['/', ':']).next().unwrap_or(name);
    let ends = |names: &[&str]| names.iter().any(|short| short.eq_ignore_ascii_case(own));
    if plain.contains("procedure") || plain.contains("pcs") || name.starts_with(WHO) {
        (name == system::ICD10CM).then_some(system::ICD10CM)
    } else if plain.contains("icd10") || oid == "2.16.840.1.113883.6.90" || ends(&["i10", "i10c"]) {
        Some(system::ICD10CM)
    } else if plain.contains("icd9") || oid == "2.16.840.1.113883.6.103" || ends(&["i9", "i9c", "i9cdx"]) {
        Some(system::ICD9CM)
    } else {
        None
    }
}

/// The code as its publisher writes it, with the dot. `None` if it has not the shape of a diagnosis code.
pub fn dotted(system: &str, code: &str) -> Option<String> {
    let code = code.trim().to_ascii_uppercase();
    let mut plain = code.replacen('.', "", 1);
    let dot = if system == system::ICD9CM && plain.starts_with('E') { 4 } else { 3 };
    let shaped = match (system, plain.as_bytes()) {
        (system::ICD10CM, [b'A'..=b'Z', b'0'..=b'9' | b'A', rest @ ..]) => {
            (1..=5).contains(&rest.len()) && rest.iter().all(u8::is_ascii_alphanumeric)
        }
        (system::ICD9CM, [b'0'..=b'9' | b'E' | b'V', rest @ ..]) => {
            (dot - 1..=4).contains(&rest.len()) && rest.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    };
    if !shaped || code.find('.').is_some_and(|at| at != dot) {
        return None;
    }
    if plain.len() > dot {
        plain.insert(dot, '.');
    }
    Some(plain)
}

/// A dotted code, then each shorter one above it, down to its category.
pub fn lineage(code: &str) -> impl Iterator<Item = &str> {
    (3..=code.len()).rev().filter_map(|length| code.get(..length)).filter(|code| !code.ends_with('.'))
}
