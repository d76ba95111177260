//! Reads clinical prose into typed, coded facts. A wrong fact is worse than none, so every rule gives up when unsure.
//!
//! A note is cut into [`sentences`], each becomes a [`context`], the dictionaries find what it [`named`], and one
//! reader for each kind of fact decides what is said of it. The cue words are the tables in `data/prose`.

mod allergens;
mod allergies;
mod assertion;
#[cfg(test)]
mod brief;
mod coding;
mod context;
mod course;
mod dates;
mod dosage;
mod drug_acts;
mod drug_ends;
mod drug_lists;
mod drug_sense;
mod grammar;
mod habits;
mod lists;
mod medication;
mod named;
mod note;
mod numbers;
mod paragraphs;
mod people;
mod personal;
mod phrases;
mod pregnancy;
mod problems;
mod procedures;
mod pronouns;
mod provisos;
mod reasons;
mod results;
mod sections;
mod sentences;
mod series;
mod side;
mod specimens;
mod statement;
mod subject;
mod targets;
#[cfg(test)]
mod tests;
mod timing;
mod units;
mod words;

pub use coding::{CodedMention, Span, code};
pub use course::{after as days_after, course_end};
pub use note::{dates_in, read};
pub use paragraphs::{Paragraph, paragraphs};
pub use personal::{
    Embed, PersonalQuestion, is_familiar, is_multi_valued, is_remark, personal_by_meaning, personal_question,
    personal_value, replaces,
};
pub use sections::Section;
pub use series::is_earlier_value;
pub use statement::{Utterance, statement, utterances};
