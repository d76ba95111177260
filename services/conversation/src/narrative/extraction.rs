//! A tenant's larger model may restate a clinical sentence of a chat from which the rules read no fact. The model makes
//! no fact itself: the checker holds its words against the original, and the same rules then read them.

use anamnesis_core::{FactKind, Origin, Result};
use anamnesis_ontology::prose;

use super::checker::MARKS;
use super::names::Names;
use super::voice::{Generation, Voice};
use super::{Checker, planning, prompt};
use crate::ask::Consultation;
use crate::chat::sentence::Sentence;

/// For one message.
const MOST_RESTATED: usize = 3;
const SYSTEM: &str = "Restate the clinical facts of the numbered line as short plain sentences, one fact each, such as: \
                      She takes aspirin 81 mg daily [1]. Keep every denial, doubt and relative. Add nothing.";

pub(crate) fn is_unread(sentence: &Sentence) -> bool {
    sentence.is_clinical && sentence.facts.is_empty()
}

pub(crate) fn read(consultation: &Consultation, sentences: &mut [Sentence]) -> Result<()> {
    let setting = Generation::of(consultation)?;
    if !setting.extraction {
        return Ok(());
    }
    let (voice, ontology) = (Voice::of(consultation, &setting)?, &consultation.platform.ontology);
    for sentence in sentences.iter_mut().filter(|sentence| is_unread(sentence)).take(MOST_RESTATED) {
        let (mut names, numbered) = (Names::default(), |text: &str| format!("[1] {text}"));
        let reply = planning::one_reply(consultation, &voice, &mut names, SYSTEM, numbered, &sentence.body)?;
        let reply = names.restore(&reply.unwrap_or_default());
        let is_faithful = |restated: &&str| Checker::new(ontology).check(restated, &[(None, &sentence.body)]).is_ok();
        for restated in prompt::sentences(&reply).into_iter().filter(is_faithful) {
            let facts = prose::statement(ontology, &MARKS.replace_all(restated, ""), consultation.context.now);
            for mut fact in facts.into_iter().filter(|fact| fact.kind != FactKind::Personal) {
                fact.origin = Origin::Chat { quote: sentence.text.clone() };
                sentence.facts.push(fact);
            }
        }
        sentence.remark = sentence.remark.take().filter(|_| sentence.facts.is_empty());
    }
    Ok(())
}
