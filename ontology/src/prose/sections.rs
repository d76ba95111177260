//! Recognises a note's headings.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::drug_lists::{List, Title};
use super::grammar::{self, Class};
use super::phrases::{Table, table};
use super::words::{self, Word};

static HEADINGS: Table<Section> = table!("headings.tsv");
pub static COLUMNS: Table<Column> = table!("columns.tsv");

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

impl Section {
    pub(super) fn lists_drugs(self) -> bool {
        matches!(self, Self::Medications | Self::CurrentMedications | Self::PastMedications)
    }
}

/// What a word in a table of allergies is. `columns.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    Allergen,
    Status,
    Other,
    Over,
    Short,
    Unlike,
}

#[derive(Clone, Copy, Default)]
pub struct Heading {
    pub section: Section,
    pub list: Option<List>,
}

impl Heading {
    /// Whether a drug under it is not being taken.
    pub fn withdraws(self) -> bool {
        self.section == Section::PastMedications || matches!(self.list, Some(List::Held | List::Given))
    }
}

/// Reads the words of a label, whatever its case and decoration.
pub fn read_label<T>(label: &str, read: impl FnOnce(&[Word]) -> Option<T>) -> Option<T> {
    if label.len() > LONGEST_HEADING {
        return None;
    }
    let lower = label.trim_matches(|mark: char| !mark.is_alphanumeric() && mark != ')').to_ascii_lowercase();
    read(&words::split(&lower, 0..lower.len()))
}

/// The heading that `label` is, before the text `rest` on its line. `is_marked` if a colon or the like follows it.
pub fn named(label: &str, rest: &str, is_marked: bool) -> Option<Heading> {
    read_label(label, |words| {
        let title = Title::of(words);
        let allergies = || is_of_allergies(words, rest, is_marked).then_some(Section::Allergies);
        if let Some(section) = HEADINGS.whole(words).or_else(allergies) {
            return Some(Heading { section, list: title.and_then(|title| title.list()) });
        }
        // In "hold home meds: lisinopril", the verb reaches no further than its sentence.
        let title = title.filter(|title| rest.is_empty() || !title.is_order())?;
        title.heading().filter(|_| is_marked || !title.may_be_sentence() || is_set_off(label))
    })
}

/// Whether `headings.tsv` has the label.
pub fn is_listed(label: &str) -> bool {
    read_label(label, |words| HEADINGS.whole(words)).is_some()
}

/// Whether the label could head a list of drugs: "Currently".
pub fn is_title(label: &str) -> bool {
    read_label(label, Title::of).is_some()
}

/// Whether a line with no colon announces a list of drugs: "STOP taking".
pub fn is_order(line: &str) -> bool {
    is_set_off(line) && read_label(line, Title::of).is_some_and(|title| title.is_order())
}

/// Whether a line leaves the list of drugs before it: "NEW", "Take Tylenol instead".
pub fn turns(line: &str) -> bool {
    is_title(line)
        || read_label(line.split(' ').next().unwrap_or_default(), Title::of).is_some_and(|title| title.is_order())
}

fn is_set_off(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    !line.ends_with('.')
        && (!first.contains(char::is_lowercase) || line.contains(" these ") || line.contains(" following"))
}

/// The first row of a table of allergies, or "ALL:" where it is no leukemia.
fn is_of_allergies(words: &[Word], rest: &str, is_marked: bool) -> bool {
    if COLUMNS.whole(words) == Some(Column::Short) {
        let lower = rest[..rest.floor_char_boundary(4 * LONGEST_HEADING)].to_ascii_lowercase();
        let rest = words::split(&lower, 0..lower.len());
        let is_unlike = COLUMNS.find(&rest).iter().any(|cue| cue.meaning == Column::Unlike);
        return is_marked && !is_unlike && grammar::class(&rest, 0) != Some(Class::Preposition);
    }
    words.first().is_some_and(|first| first.text.starts_with("allerg")) && rest.is_empty() && {
        let columns = COLUMNS.find(words);
        if matches!((words::text_at(words, 1), words::text_at(words, 2)), ("as", "of") | ("(", "reviewed" | "verified"))
        {
            return true;
        }
        let is_known = |at: usize| words[at].is_mark() || columns.iter().any(|cue| cue.overlaps(&(at..at + 1)));
        columns.len() > 1 && (0..words.len()).all(is_known)
    }
}

/// Whether a line is laid out as a heading. A lone abbreviation in capitals is more often a diagnosis.
pub fn looks_like_heading(line: &str) -> bool {
    let is_capitals = line.bytes().all(|byte| byte.is_ascii_uppercase() || b" /&:".contains(&byte));
    line.len() <= LONGEST_HEADING && (line.starts_with("# ") || line.starts_with("##") || is_capitals && line.len() > 6)
}
