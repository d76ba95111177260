//! Cuts a message into sentences, each with the facts that it states.

use anamnesis_core::{ClinicalTime, Error, Fact, FactKind, Result};
use anamnesis_deid::drop_secrets;
use anamnesis_memory::recall::LONGEST_QUERY;
use anamnesis_ontology::{Ontology, prose};
use itertools::Itertools;

use super::cues::{Cue, Wording};

/// What stands in for a credential, as the de-identifier writes it.
const DROPPED: &str = "[SECRET]";

#[derive(Clone, Default)]
pub struct Sentence {
    pub text: String,
    /// Without its opening "by the way", "please" or the like.
    pub body: String,
    /// A question or a request.
    pub is_asking: bool,
    pub facts: Vec<Fact>,
    /// The whole sentence as a fact, where no other could be read. It says nothing of the sentence's worth.
    pub remark: Option<Fact>,
    /// Whether it names a drug, a problem or a procedure, even if no fact could be read from it.
    pub is_clinical: bool,
}

impl Sentence {
    /// Nothing of such a sentence is left but the mark.
    pub fn is_credential(&self) -> bool {
        self.text == DROPPED
    }

    pub(crate) fn wording(&self) -> Wording<'_> {
        Wording::new(&self.text)
    }
}

pub(crate) fn check_length(message: &str) -> Result<()> {
    if message.trim().is_empty() || message.chars().nth(LONGEST_QUERY).is_some() {
        return Err(Error::invalid(format!("a message must have 1 to {LONGEST_QUERY} characters")));
    }
    Ok(())
}

pub fn read(ontology: &Ontology, message: &str, said: ClinicalTime) -> Vec<Sentence> {
    let message = drop_secrets(message);
    let sentence = |utterance: prose::Utterance| Sentence {
        text: message[utterance.range.clone()].trim().into(),
        body: message[utterance.start.min(utterance.range.end)..utterance.range.end].trim().into(),
        is_asking: utterance.is_asking,
        ..Sentence::default()
    };
    let mut sentences = prose::utterances(&message).into_iter().map(sentence).collect_vec();
    let mut at = 0;
    for fact in prose::statement(ontology, &message, said) {
        // A quote is its sentence, a part of a long one, or an item with the lead of its list.
        let quote = squeezed(fact.origin.quote().unwrap_or_default());
        let is_quoted = |sentence: &Sentence| {
            let text = squeezed(&sentence.text);
            !sentence.is_asking && (text.contains(&quote) || quote.ends_with(&text))
        };
        at += sentences[at..].iter().position(is_quoted).unwrap_or(0);
        if prose::is_remark(&fact) { sentences[at].remark = Some(fact) } else { sentences[at].facts.push(fact) }
    }
    for sentence in sentences.iter_mut().filter(|sentence| !sentence.is_asking) {
        let text = &sentence.text;
        sentence.is_clinical = !ontology.drugs.mentions(text).is_empty() || !ontology.terms.mentions(text).is_empty();
    }
    sentences.into_iter().flat_map(|sentence| without_credentials(ontology, sentence, said)).collect()
}

/// The word alone is enough, since a password may look like any other word.
fn names_credential(text: &str) -> bool {
    text.contains(DROPPED) || Wording::new(text).has(Cue::Credential)
}

/// Of a sentence with a credential, only the other clauses that state a clinical fact are left.
fn without_credentials(ontology: &Ontology, sentence: Sentence, said: ClinicalTime) -> Vec<Sentence> {
    if !names_credential(&sentence.text) || sentence.is_asking && !sentence.text.contains(DROPPED) {
        return vec![sentence];
    }
    let clauses = sentence.text.split(';').flat_map(|part| part.split(" and ")).flat_map(|part| part.split(" but "));
    let others = clauses.filter(|clause| !sentence.is_asking && !names_credential(clause));
    let others = others.flat_map(|clause| read(ontology, clause.trim_end_matches(','), said));
    let clinical = others.filter(|clause| clause.facts.iter().any(|fact| fact.kind != FactKind::Personal));
    clinical.chain([Sentence { text: DROPPED.into(), ..Sentence::default() }]).collect()
}

/// The message as it may be kept.
pub(crate) fn joined(sentences: &[Sentence]) -> String {
    sentences.iter().map(|sentence| &sentence.text).join(" ")
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}
