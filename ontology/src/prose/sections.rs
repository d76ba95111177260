//! Recognises a note's headings.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::phrases::{Table, table};
use super::words;

static HEADINGS: Table<Section> = table!("headings.tsv");

/// No heading is longer, in bytes.
pub const LONGEST_HEADING: usize = 60;

/// The part of a note that a sentence stands in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    /// Under no heading, or one that is not known.
    #[default]
    Other,
    Complaint,
    PresentIllness,
    PastHistory,
    SurgicalHistory,
    FamilyHistory,
    SocialHistory,
    Problems,
    Allergies,
    /// A drug list that does not say how current it is.
    Medications,
    CurrentMedications,
    PastMedications,
    Immunizations,
    ReviewOfSystems,
    Examination,
    Results,
    Procedures,
    Assessment,
    Differential,
    Plan,
    Instructions,
    /// What to come back for, and risks that were explained: nothing here has happened.
    Precautions,
}

/// The section that `label` names, whatever its case and decoration.
pub fn named(label: &str) -> Option<Section> {
    if label.len() > LONGEST_HEADING {
        return None;
    }
    let lower = label.trim_matches(|mark: char| !mark.is_alphanumeric()).to_ascii_lowercase();
    HEADINGS.whole(&words::split(&lower, 0..lower.len()))
}

/// Whether a line is laid out as a heading. A lone abbreviation in capitals is more often a diagnosis.
pub fn looks_like_heading(line: &str) -> bool {
    let is_capitals = line.bytes().all(|byte| byte.is_ascii_uppercase() || b" /&:".contains(&byte));
    line.len() <= LONGEST_HEADING && (line.starts_with("# ") || line.starts_with("##") || is_capitals && line.len() > 6)
}
