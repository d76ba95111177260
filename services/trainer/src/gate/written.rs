//! Examples that the tenant's configured model writes. It is told of no patient, and nothing that it says is trusted.

use std::collections::HashSet;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::LazyLock;

use anamnesis_core::{Deidentified, Error, Generator, Prompt, Result};
use anamnesis_deid::{Deidentifier, Known, Policy, has_secret, without_placeholders};
use anamnesis_model::train::classifier::Labelled;

use super::examples::{held_out, labelled, letters};
use crate::patterns::Expander;

const SYSTEM: &str = "You write invented chat messages to a clinic's record assistant. Give one message on each line, \
                      each different in wording, and nothing else.";
/// The generator always takes the likeliest token, so only its prompts can vary what it writes.
const OCCASION: &str = "(a doctor|a nurse|a pharmacist|the patient|a relative) types, (in a hurry|in full sentences|\
                        casually|in clinical shorthand), during a visit about {problem}";
const PER_REQUEST: usize = 20;
const TOKENS_PER_MESSAGE: usize = 40;
const CHARACTERS: RangeInclusive<usize> = 2..=240;
/// It is given up after so many replies in a row with nothing of use.
const PATIENCE: usize = 5;

#[derive(Default)]
pub struct Written {
    /// The two classes in turn.
    pub examples: Vec<Labelled>,
    pub discarded: usize,
}

/// `each` examples of each class, none of them among `others`. `between` is called before every request.
pub fn write(
    generator: &dyn Generator,
    each: usize,
    others: &[Labelled],
    expander: &mut Expander,
    between: &mut dyn FnMut() -> Result<()>,
) -> Result<Written> {
    let mut seen: HashSet<_> = others.iter().chain(&held_out()).map(|(text, _)| letters(text.as_str())).collect();
    let (mut classes, mut discarded) = ([Vec::new(), Vec::new()], 0);
    for (class, label) in classes.iter_mut().zip([true, false]) {
        let topics = Vec::from_iter(labelled(include_str!("../../data/gate/topics.tsv")).filter(|row| row.1 == label));
        let (mut topics, mut fruitless) = (topics.iter().cycle(), 0);
        while let Some((topic, _)) = topics.next().filter(|_| class.len() < each) {
            if fruitless == PATIENCE {
                return Err(Error::conflict(format!(
                    "{} wrote no new usable message in {PATIENCE} replies: choose a larger model, or train without one",
                    generator.name()
                )));
            }
            between()?;
            let before = class.len();
            for line in lines(generator, topic, expander)? {
                match message(&line, label).filter(|text| seen.insert(letters(text.as_str()))) {
                    Some(text) => class.push((text, label)),
                    None => discarded += 1,
                }
            }
            fruitless = if class.len() == before { fruitless + 1 } else { 0 };
        }
    }
    let [kept, dropped] = classes;
    Ok(Written { examples: kept.into_iter().zip(dropped).take(each).flat_map(<[_; 2]>::from).collect(), discarded })
}

/// Without the last one, if the reply was cut off.
fn lines(generator: &dyn Generator, topic: &str, expander: &mut Expander) -> Result<Vec<String>> {
    let user = format!("Write {PER_REQUEST} messages that {}. Each is only this: {topic}.", expander.expand(OCCASION));
    let (system, user, limit) =
        (Deidentified::vouch(SYSTEM), Deidentified::vouch(user), PER_REQUEST * TOKENS_PER_MESSAGE);
    let prompt = Prompt { system, user, limit, is_background: true, ..Prompt::default() };
    let reply = generator.generate(&prompt, &mut |_| ControlFlow::Continue(()))?;
    let mut lines =
        Vec::from_iter(reply.text.as_str().lines().filter(|line| !line.trim().is_empty()).map(String::from));
    lines.truncate(PER_REQUEST.min(lines.len().saturating_sub(usize::from(!reply.is_complete))));
    Ok(lines)
}

/// As the gate would see it in chat. `None` for a heading, markup, a credential, or a question that passes for a fact.
fn message(line: &str, is_worth_it: bool) -> Option<Deidentified> {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')', '-', '*', '•']);
    let text = unnumbered.and_then(|rest| rest.strip_prefix(' ')).unwrap_or(line).trim_matches(['"', '“', '”', ' ']);
    let is_markup = text.contains(|c: char| c.is_control() || "{}[]|`*".contains(c)) || text.starts_with(['#', '<']);
    let is_unfit = is_markup || text.ends_with(':') || is_worth_it && text.ends_with('?') || has_secret(text);
    let is_sound = CHARACTERS.contains(&text.chars().count()) && text.contains(char::is_alphabetic) && !is_unfit;
    static MASKER: LazyLock<Deidentifier> =
        LazyLock::new(|| Deidentifier::new(&Policy::default().for_care()).expect("the default policy is valid"));
    is_sound.then(|| without_placeholders(&MASKER.mask(text, &Known::default(), &[0; 32])))
}
