//! What a rule found, and the facts that it rests on.

use anamnesis_core::{Alert, AlertKind, Fact, Memory};
use anamnesis_ontology::safety::{Advice, Level};
use itertools::Itertools;

/// A fact, with where it came from.
#[derive(Clone)]
pub(super) enum Entry<'a> {
    Shown(&'a Memory<Fact>),
    /// Kept from this reader.
    Hidden(&'a Memory<Fact>),
    /// Stated by the question.
    Supposed(Box<Fact>),
}

impl std::ops::Deref for Entry<'_> {
    type Target = Fact;

    fn deref(&self) -> &Fact {
        match self {
            Self::Shown(fact) | Self::Hidden(fact) => fact,
            Self::Supposed(fact) => fact,
        }
    }
}

impl<'a> Entry<'a> {
    pub fn shown(&self) -> Option<&'a Memory<Fact>> {
        if let Self::Shown(fact) = self { Some(fact) } else { None }
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self, Self::Hidden(_))
    }

    /// " (14 March 2024)", or nothing where there is no date.
    pub fn dated(&self) -> String {
        match (self, self.time.or(self.documented)) {
            (Self::Supposed(_), _) => " (as the question says)".into(),
            (_, Some(time)) => format!(" ({})", time.day().spelled()),
            (_, None) => String::new(),
        }
    }
}

pub(super) struct Finding<'a> {
    pub kind: AlertKind,
    pub level: Level,
    pub text: String,
    evidence: Vec<&'a Memory<Fact>>,
}

/// One of the things that a rule sets against each other. A proposed drug has no entry.
pub(super) struct Party<'p, 'a> {
    pub name: &'p str,
    pub entry: Option<&'p Entry<'a>>,
}

impl<'a> Finding<'a> {
    /// An alert about facts that the reader may see.
    pub fn alert(kind: AlertKind, text: String, evidence: impl IntoIterator<Item = &'a Memory<Fact>>) -> Self {
        Self { kind, level: Level::Alert, text, evidence: evidence.into_iter().collect() }
    }

    /// The only way from an [`Entry`] to a finding. If a party is hidden, the text goes, with the reason and the
    /// source, which would give it away; so does a finding with nothing to show, or too slight to interrupt.
    pub fn between(kind: AlertKind, level: Level, text: String, parties: &[Party<'_, 'a>]) -> Option<Self> {
        let evidence = parties.iter().filter_map(|party| party.entry?.shown()).collect();
        let (hidden, open): (Vec<_>, Vec<_>) =
            parties.iter().partition(|party| party.entry.is_some_and(Entry::is_hidden));
        if hidden.is_empty() {
            return Some(Self { kind, level, text, evidence });
        }
        // "Duplicate" and "dose" would say that the hidden drug is this one.
        let kind = if matches!(kind, AlertKind::Duplicate | AlertKind::Dose) { AlertKind::Interaction } else { kind };
        let text = format!(
            "{} conflicts with an entry in a part of the chart that you may not see. Ask someone who may.",
            open.first()?.name
        );
        (level == Level::Alert).then_some(Self { kind, level, text, evidence })
    }

    pub fn cited(&self) -> impl Iterator<Item = &'a Memory<Fact>> {
        self.evidence.iter().copied()
    }
}

/// "the reason [the source]."
pub(super) fn explained(advice: &Advice) -> String {
    format!("{} [{}].", advice.reason, advice.source)
}

/// The findings that are worth an interruption, each once, the gravest kinds first.
pub(super) fn alerts(findings: &[Finding]) -> Vec<Alert> {
    let grave = findings.iter().filter(|finding| finding.level == Level::Alert);
    let ordered = grave.sorted_by_key(|finding| (finding.kind != AlertKind::Critical, finding.kind));
    let distinct = ordered.unique_by(|finding| (finding.kind, &finding.text));
    distinct.map(|finding| Alert { kind: finding.kind, text: finding.text.clone() }).collect()
}
