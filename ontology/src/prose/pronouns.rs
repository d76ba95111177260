//! Follows people from one sentence to the next, to tell whom "she" or "he" means.

use anamnesis_core::Subject;

use super::context::Context;
use super::grammar::{self, Class, WordSet};
use super::sections::Section;
use super::{subject, words};

/// How many words at the start of a note may tell the patient's sex.
const OPENING: usize = 60;

/// The people that a text has told of so far.
#[derive(Default)]
pub struct Cast<'a> {
    last: Option<LastPerson<'a>>,
    /// "She" or "he", where the opening of the note tells.
    patient: Option<&'static str>,
    words_seen: usize,
    has_given_birth: bool,
}

/// The last relative that a sentence was about.
struct LastPerson<'a> {
    subject: Subject,
    /// The word that introduced them: "her", "my".
    possessive: &'a str,
    /// "Mother is 80" turns to her, where "mother had gout" only mentions her.
    is_topic: bool,
}

impl<'a> Cast<'a> {
    /// Tells the sentence what it takes over, and notes what it adds.
    pub fn follow(&mut self, context: &mut Context<'a>, opens_line: bool) {
        let pronoun = context.word(0);
        let carried = self.last.take().filter(|last| !opens_line && self.is_meant(context, last));
        let start = context.skip(0, &[Class::Possessive, Class::Article]);
        let named = subject::person_at(&context.words, start)
            .filter(|person| pronoun == "my" || subject::owns(context, start..person.end));
        context.antecedent = carried.as_ref().map(|last| last.subject.clone());
        context.follows_birth = self.has_given_birth;
        if self.patient.is_none() && self.words_seen < OPENING {
            let before_others =
                (0..context.words.len()).take_while(|&at| subject::person_at(&context.words, at).is_none());
            self.patient = before_others.take(OPENING).find_map(|at| sex_at(context, at)).filter(|_| carried.is_none());
        }
        self.words_seen += context.words.len();
        // A child's own note also tells of a delivery, but of one at which the patient "was born".
        self.has_given_birth |= matches!(pronoun, "delivered" | "svd" | "nsvd" | "postpartum")
            || pronoun == "she" && context.is(1, WordSet::Birth);
        let last = named.map(|person| LastPerson {
            is_topic: gives_age(context, person.end),
            subject: person.meaning,
            possessive: pronoun,
        });
        self.last = last.or(carried);
    }

    fn is_meant(&self, context: &Context, last: &LastPerson) -> bool {
        let pronoun = context.word(0);
        let is_pronoun = matches!(pronoun, "she" | "he" | "they") && !matches!(context.word(1), "denies" | "presents");
        is_pronoun
            && agrees(&last.subject, pronoun)
            && (matches!((last.possessive, pronoun), ("his", "she") | ("her", "he") | ("my", _))
                || self.patient.is_some_and(|own| own != pronoun && pronoun != "they")
                || last.is_topic
                || subject::has_died(context, 0..context.words.len())
                || context.section == Section::FamilyHistory)
    }
}

/// The patient's pronoun, by "66M", "a woman" or "his".
fn sex_at(context: &Context, at: usize) -> Option<&'static str> {
    // "101F" may be a temperature, and "16F" a catheter.
    let has_age = at == 1 && context.words[0].number().is_some() || matches!(context.word_before(at), "yo" | "o");
    match context.word(at) {
        "f" if has_age => Some("she"),
        "m" if has_age => Some("he"),
        _ if context.is(at, WordSet::Woman) => Some("she"),
        _ => context.is(at, WordSet::Man).then_some("he"),
    }
}

/// "Is 80", from word `verb` on.
fn gives_age(context: &Context, verb: usize) -> bool {
    let age = context.skip(verb + 1, &[Class::Adverb, Class::Article]);
    context.word(verb) == "is"
        && context.words.get(age).is_some_and(|word| word.number().is_some())
        && (context.is_border(age + 1) || matches!(context.word(age + 1), "years" | "year" | "yo" | "y" | "with"))
}

/// "She" is no father.
fn agrees(subject: &Subject, pronoun: &str) -> bool {
    let (Subject::Relative(relation) | Subject::Other(relation)) = subject else { return true };
    let words = words::split(relation, 0..relation.len());
    let other_sex = if pronoun == "she" { WordSet::Male } else { WordSet::Female };
    pronoun == "they" || !(0..words.len()).any(|index| grammar::is_in(&words, index, other_sex))
}

/// Whether a value at word `at` is that of the child that the patient has borne.
pub fn is_of_newborn(context: &Context, at: usize) -> bool {
    let is_back = |index: &usize| matches!(context.word(*index), "maternal" | "mother" | "mom" | "patient" | "pt");
    let child = (0..at).rev().take_while(|index| !is_back(index)).find(|&index| context.is(index, WordSet::Newborn));
    child.is_some_and(|child| context.follows_birth || (0..child).any(|index| context.is(index, WordSet::Birth)))
}
