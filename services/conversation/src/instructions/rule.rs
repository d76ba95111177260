//! What an instruction can say. It is one of a few typed rules and holds no free text, so it can neither carry patient
//! data nor reach the safety rules or the access check.

use std::fmt;

use anamnesis_ontology::Ontology;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::chat::cues::{Cue, Wording};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    SiUnits,
    ConventionalUnits,
    Brief,
    Full,
    DayFirst,
    MonthFirst,
    ShowAllergies,
    ShowSources,
    OrderReason,
    /// A drug or a class, by the ontology's name for it.
    Avoid(String),
}

const NAMED: [(Cue, Rule); 9] = [
    (Cue::SiUnits, Rule::SiUnits),
    (Cue::ConventionalUnits, Rule::ConventionalUnits),
    (Cue::Brief, Rule::Brief),
    (Cue::Full, Rule::Full),
    (Cue::DayFirst, Rule::DayFirst),
    (Cue::MonthFirst, Rule::MonthFirst),
    (Cue::ShowAllergies, Rule::ShowAllergies),
    (Cue::ShowSources, Rule::ShowSources),
    (Cue::OrderReason, Rule::OrderReason),
];

impl Rule {
    pub fn contradicts(&self, other: &Self) -> bool {
        use Rule::{Brief, ConventionalUnits, DayFirst, Full, MonthFirst, SiUnits};
        let is_pair =
            |pair| matches!(pair, (&SiUnits, &ConventionalUnits) | (&Brief, &Full) | (&DayFirst, &MonthFirst));
        is_pair((self, other)) || is_pair((other, self))
    }

    /// The rules that a directive names, each with whether it is for the rule or against it.
    pub(crate) fn read(text: &str, ontology: &Ontology) -> Vec<(Self, bool)> {
        let wording = Wording::new(text);
        // A negation reaches to the end of its clause: "not conventional units, use SI".
        let is_negated = |at: usize| {
            let clause = Wording::new(text[..at].rsplit([',', ';']).next().unwrap_or_default());
            clause.has(Cue::Negation) || clause.has(Cue::Instead)
        };
        let drugs = ontology.drugs.mentions(text);
        if let (Some(first), true) = (drugs.first(), wording.has(Cue::Ordering)) {
            let is_avoided = is_negated(first.range.start) && !text.to_lowercase().contains("avoiding");
            return drugs.iter().map(|drug| (Self::Avoid(drug.set.name().into()), is_avoided)).collect();
        }
        let named = NAMED.into_iter().filter_map(|(cue, rule)| {
            let at = wording.find(cue)?.start;
            // "Never order without a reason" is for reasons.
            let is_doubled = Wording::new(&text[..at]).all(Cue::Negation).count() > 1 && text[..at].contains("without");
            Some((rule, !is_negated(at) || is_doubled))
        });
        let named = named.filter(|(rule, _)| *rule != Self::OrderReason || wording.has(Cue::Ordering)).collect_vec();
        // "SI rather than conventional" is one vote. A directive that is for both is not understood.
        let stands =
            |(rule, _): &&(Self, bool)| !named.iter().any(|(other, is_for)| *is_for && other.contradicts(rule));
        named.iter().filter(stands).cloned().collect()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SiUnits => "give results in SI units",
            Self::ConventionalUnits => "give results in conventional units",
            Self::Brief => "keep answers brief",
            Self::Full => "give answers in full",
            Self::DayFirst => "read dates day first",
            Self::MonthFirst => "read dates month first",
            Self::ShowAllergies => "show the allergies with every answer about drugs",
            Self::ShowSources => "name the sources in every answer",
            Self::OrderReason => "require a reason with every order",
            Self::Avoid(drug) => return write!(f, "never order {drug}"),
        })
    }
}
