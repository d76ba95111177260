//! The closed classes of English words, which the rules step over or stop at.

use serde::Deserialize;

use super::phrases::{Table, table};
use super::words::Word;

static SETS: Table<WordSet> = table!("word_sets.tsv");
static CLASSES: Table<Class> = table!("grammar.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// "Also", "recently": it changes nothing that the rules look for.
    Adverb,
    Article,
    Auxiliary,
    Conjunction,
    /// "Left", "severe": it stands before a finding.
    Modifier,
    Possessive,
    Preposition,
    Pronoun,
    /// "What", "where".
    Question,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordSet {
    /// After a comma, it ends a value: ", by the way".
    Afterthought,
    /// Between a relative's disease and their age.
    AgeLink,
    /// It puts a date without a year in the future.
    Ahead,
    /// Before "seen by", it puts the visit ahead.
    Awaited,
    /// It tells that the patient has had a child.
    Birth,
    /// Between an attribute and its value.
    Copula,
    DateOpener,
    /// After a denial, it denies only so much: "no new seizures".
    Degree,
    Explained,
    Female,
    /// What a drug may cause: "myalgias on atorvastatin".
    Harm,
    Harms,
    /// After "not taking", it says that the drug is taken at times.
    Irregular,
    It,
    /// After "was on", it leaves open whether the drug is still taken.
    Lately,
    /// Before the date on which a course ends.
    LastDay,
    Male,
    /// Said of a male patient.
    Man,
    Modal,
    /// After a harm on one drug, it brings the next.
    MovedOn,
    NameParticle,
    Newborn,
    /// What was held or missed is a dose, and not the drug.
    OneDose,
    /// After "should" and a finding, it makes a condition.
    Onset,
    /// After "I", it opens a view and no fact.
    Opinion,
    /// Before "not", it makes a prohibition.
    Order,
    Place,
    /// It tells two of a kind apart: "older".
    Qualifier,
    /// Before a referral or a visit, it says that there was none.
    Refusal,
    /// "Remote history of".
    Remote,
    /// "Has been moved to".
    Rescheduling,
    /// Of how a drug is taken or works, so that "not" does not deny it: "not controlled on".
    Response,
    /// "For about the last".
    Roughly,
    SwitchMarker,
    /// Before "his wife's", it makes her drug his.
    Taking,
    /// Said of a female patient.
    Woman,
}

pub fn is_in(words: &[Word], index: usize, set: WordSet) -> bool {
    SETS.all_at(words, index).any(|cue| cue.meaning == set)
}

pub fn class(words: &[Word], index: usize) -> Option<Class> {
    CLASSES.at(words, index).map(|cue| cue.meaning)
}

/// Whether the word is part of the grammar, and so no name of anything.
pub fn is_function_word(words: &[Word], index: usize) -> bool {
    class(words, index).is_some_and(|class| class != Class::Modifier)
}
