//! From a record to its memories: facts are coded, and notes are read, split and de-identified.

use std::sync::{PoisonError, RwLock};

use anamnesis_core::{Concept, Content, Fact, FactKind, Feed, Filed, Note, Passage, Person, Record, Role, Standing};
use anamnesis_deid::drop_secrets;
use anamnesis_memory::{Masker, topics};
use anamnesis_ontology::{Ontology, prose};
use jiff::Timestamp;
use rustc_hash::FxHashMap;

/// Codes each distinct concept once.
pub(crate) struct Coder<'a> {
    ontology: &'a Ontology,
    coded: RwLock<FxHashMap<(FactKind, Concept), Concept>>,
}

impl<'a> Coder<'a> {
    pub fn new(ontology: &'a Ontology) -> Self {
        Self { ontology, coded: RwLock::default() }
    }

    pub fn code(&self, kind: FactKind, concept: &Concept) -> Concept {
        let key = (kind, concept.clone());
        if let Some(coded) = self.coded.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return coded.clone();
        }
        let mut coded = concept.clone();
        if kind.is_drug() {
            self.ontology.drugs.code(&mut coded);
        } else {
            self.ontology.terms.code(&mut coded, kind);
        }
        self.coded.write().unwrap_or_else(PoisonError::into_inner).insert(key, coded.clone());
        coded
    }

    pub fn derive(&self, feed: &Feed, record: &Record, masker: &Masker) -> Filed {
        let mut filed = header(feed, record);
        let Content::Clinical { facts, notes, replaces, .. } = &record.content else { return filed };
        filed.replaces = replaces.clone();
        if record.version.standing != Standing::Withdrawn {
            filed.facts = facts
                .iter()
                .map(|fact| Fact { concept: self.code(fact.kind, &fact.concept), ..fact.clone() })
                .collect();
            let is_told = record.original.media_type == crate::TOLD;
            if is_told {
                filed.topics = topics(self.ontology, &drop_secrets(&record.original.text));
            }
            for note in notes {
                let text = drop_secrets(&note.text);
                if !is_told && !note.is_rendering {
                    filed.facts.extend(prose::read(self.ontology, &text, note.time));
                }
                filed.passages.extend(passages(note, &text, masker));
            }
        }
        filed
    }
}

/// All but the memories.
pub(crate) fn header(feed: &Feed, record: &Record) -> Filed {
    Filed {
        feed: feed.clone(),
        source: record.source.clone(),
        format: record.original.media_type.split(';').next().unwrap_or_default().into(),
        aliases: record.aliases.clone(),
        effect: record.effect.clone(),
        version: record.version,
        labels: record.labels.clone(),
        recorded: Timestamp::now(),
        person: crate::admit::person_of(record).cloned().map(Box::new),
        ..Filed::default()
    }
}

fn passages(note: &Note, text: &str, masker: &Masker) -> Vec<Passage> {
    let (mut counted, mut start) = (0, 0);
    let passage = |paragraph: prose::Paragraph| {
        start += text[counted..paragraph.range.start].chars().count() as u32;
        counted = paragraph.range.start;
        Passage {
            text: masker.mask(&text[paragraph.range]),
            start,
            title: note.title.clone(),
            time: note.time,
            author: note.author.clone(),
            thread: note.thread.clone(),
            is_message: note.is_message,
        }
    };
    prose::paragraphs(text).into_iter().map(passage).collect()
}

/// The staff and speakers whom a record names.
pub(crate) fn staff_in(record: &Record) -> Vec<&str> {
    let Content::Clinical { facts, notes, .. } = &record.content else { return Vec::new() };
    let links =
        facts.iter().flat_map(|fact| &fact.links).filter(|link| matches!(link.role, Role::Performer | Role::Requester));
    links
        .filter_map(|link| link.name.as_deref())
        .chain(notes.iter().filter_map(|note| note.author.as_deref()))
        .collect()
}

pub(crate) fn people_in(records: &[(anamnesis_core::RecordId, Filed)]) -> Vec<&Person> {
    records.iter().filter_map(|(_, filed)| filed.person.as_deref()).collect()
}
