//! Whose history a family history is.

use anamnesis_core::{Concept, Subject};

/// HL7's role codes.
const RELATIONS: &[(&str, &[&str])] = &[
    ("aunt", &["AUNT"]),
    ("brother", &["BRO", "NBRO", "TWINBRO"]),
    ("child", &["CHILD", "CHD", "NCHILD"]),
    ("cousin", &["COUSN", "MCOUSN", "PCOUSN"]),
    ("daughter", &["DAU", "DAUC"]),
    ("family", &["EXT", "FAMMEMB"]),
    ("father", &["FTH", "NFTH"]),
    ("grandfather", &["GRFTH"]),
    ("grandmother", &["GRMTH"]),
    ("grandparent", &["GRPRN", "MGRPRN", "PGRPRN"]),
    ("half-brother", &["HBRO"]),
    ("half-sister", &["HSIS"]),
    ("husband", &["HUSB"]),
    ("maternal aunt", &["MAUNT"]),
    ("maternal grandfather", &["MGRFTH"]),
    ("maternal grandmother", &["MGRMTH"]),
    ("maternal uncle", &["MUNCLE"]),
    ("mother", &["MTH", "NMTH"]),
    ("nephew", &["NEPHEW"]),
    ("niece", &["NIECE"]),
    ("parent", &["NPRN", "PAR", "PRN"]),
    ("partner", &["DOMPART", "SIGOTHR"]),
    ("paternal aunt", &["PAUNT"]),
    ("paternal grandfather", &["PGRFTH"]),
    ("paternal grandmother", &["PGRMTH"]),
    ("paternal uncle", &["PUNCLE"]),
    ("sibling", &["NSIB", "SIB", "TWIN"]),
    ("sister", &["NSIS", "SIS", "TWINSIS"]),
    ("son", &["SON", "SONC"]),
    ("spouse", &["SPO", "SPS"]),
    ("stepfather", &["STPFTH"]),
    ("stepmother", &["STPMTH"]),
    ("uncle", &["UNCLE"]),
    ("wife", &["WIFE"]),
];

const NOT_BY_BLOOD: &[&str] = &["adopt", "foster", "husband", "in-law", "partner", "spouse", "step", "wife"];

pub fn subject(relation: &Concept) -> Subject {
    let is_sent = |code: &&str| relation.codings.iter().any(|coding| coding.code == *code);
    let known = RELATIONS.iter().find(|(_, codes)| codes.iter().any(is_sent));
    let name = known.map_or_else(|| relation.label.to_lowercase(), |(name, _)| name.to_string());
    if NOT_BY_BLOOD.iter().any(|word| name.contains(word)) { Subject::Other(name) } else { Subject::Relative(name) }
}
