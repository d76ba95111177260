//! An example in the form that the generator is asked in. Its answer repeats the lines that bear on the question, and
//! cites them: a model of this size words a line safely only by keeping to it.

use anamnesis_conversation::narrative::prompt::{self, ABSTENTION, Line, MOST_SENTENCES};
use anamnesis_core::{ClinicalTime, Deidentified, Prompt};
use anamnesis_model::train::{Example, Span};
use anamnesis_ontology::Ontology;
use itertools::Itertools;

use crate::patterns::rows;

/// What a drug, a dose, a number, a citation or a negation counts for in the loss, against another word's 1.
const CRITICAL: f32 = 3.0;

pub type OwnedLine = (Option<ClinicalTime>, String);

pub fn borrowed(lines: &[OwnedLine]) -> Vec<Line<'_>> {
    lines.iter().map(|(time, text)| (*time, text.as_str())).collect()
}

/// "Stopped for a cough [2].", from a sentence and its line, counted from 0.
pub fn citing(sentence: &str, line: usize) -> String {
    format!("{} [{}].", sentence.trim_end_matches(['.', '!', ' ']), line + 1)
}

/// With no bearing line, it abstains.
pub fn quoting(lines: &[OwnedLine], bearing: &[usize], most: usize) -> String {
    let sentences =
        bearing.iter().flat_map(|&at| prompt::sentences(&lines[at].1).into_iter().map(move |one| citing(one, at)));
    if bearing.is_empty() { ABSTENTION.into() } else { sentences.take(most).join(" ") }
}

pub fn asking(question: &str, lines: &[OwnedLine], bearing: &[usize], is_brief: bool, ontology: &Ontology) -> Example {
    let answer = quoting(lines, bearing, if is_brief { 1 } else { MOST_SENTENCES });
    example(prompt::compose(question, &borrowed(lines), is_brief), &answer, ontology)
}

pub fn example(Prompt { system, user, .. }: Prompt, answer: &str, ontology: &Ontology) -> Example {
    let (drugs, mut end) = (ontology.drugs.mentions(answer), 0);
    let span = |(at, word): (usize, &str)| {
        // A token takes the space before its word.
        let text = if at == 0 { word.to_owned() } else { format!(" {word}") };
        end += text.len();
        let is_drug = drugs.iter().any(|drug| drug.range.start < end && end - word.len() < drug.range.end);
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_listed =
            rows(include_str!("../../data/domain/critical_words.txt")).any(|row| row.eq_ignore_ascii_case(bare));
        let is_critical = is_drug || is_listed || word.contains(|c: char| c.is_ascii_digit());
        Span { text: Deidentified::vouch(text), weight: if is_critical { CRITICAL } else { 1.0 } }
    };
    Example { system, user, answer: answer.split(' ').enumerate().map(span).collect() }
}

pub fn answer_of(example: &Example) -> String {
    example.answer.iter().map(|span| span.text.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drugs_doses_numbers_and_negations_weigh_more() {
        let lines = [(None, "Walks daily.".into()), (None, "She is not taking the warfarin 5 mg at present.".into())];
        let example = asking("Why?", &lines, &[1], false, &Ontology::open(None).unwrap());
        assert_eq!(answer_of(&example), "She is not taking the warfarin 5 mg at present [2].");
        let heavy = example.answer.iter().filter(|span| span.weight > 1.0).map(|span| span.text.as_str());
        assert_eq!(heavy.collect::<String>(), " not warfarin 5 mg [2].");
    }
}
