//! Cuts a question into drugs, cue phrases and other words.

use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::phrases::{Phrases, words};
use anamnesis_ontology::drugs::{self, DrugSet, Route, table};
use itertools::Itertools;
use serde::Deserialize;

/// What a token does in the question. Those up to `Verdict` are the roles of `wording.tsv`.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Adding,
    Allergy,
    /// "can", "any problem": it makes a verb a proposal.
    Allowed,
    Beside,
    Changes,
    /// "when", "did": it asks what the chart records.
    Chart,
    Ends,
    /// "order", "get": its object may be a test.
    Fetches,
    Filler,
    Gives,
    Instead,
    Interacts,
    Joins,
    /// "start", "give": a proposal even with nothing before it.
    Orders,
    Switches,
    To,
    /// "ok", "safe": a proposal even with no verb.
    Verdict,
    Drug,
    Comma,
    Stop,
    Word,
}

pub(super) struct Token {
    pub range: Range<usize>,
    pub role: Role,
    pub drug: Option<DrugSet>,
}

static CUES: LazyLock<Phrases<Role>> = LazyLock::new(|| {
    let mut cues = Phrases::default();
    for [role, phrases] in table::rows(include_str!("wording.tsv")) {
        let role = serde_json::from_value(role.into()).expect("the wording table names known roles");
        for phrase in table::list(phrases) {
            cues.entry(phrase).or_insert(role);
        }
    }
    cues
});

/// None for a question with no cue of a proposal, which spares most questions the drug tables.
pub(super) fn tokens(text: &str, ontology: &Ontology) -> Vec<Token> {
    use Role::{Allowed, Interacts, Orders, Verdict};
    let token = |range, role| Token { range, role, drug: None };
    let cues = CUES.scan(text);
    if !cues.iter().any(|(_, role)| matches!(role, Allowed | Interacts | Orders | Verdict)) {
        return Vec::new();
    }
    let drugs = ontology
        .drugs
        .names_in(text)
        .into_iter()
        .map(|name| Token { drug: Some(name.set), ..token(name.range, Role::Drug) });
    let dosing = drugs::doses(text)
        .into_iter()
        .map(|dose| dose.0)
        .chain(drugs::frequencies(text).into_iter().map(|times| times.0));
    let others = words(text).map(|range| {
        let word = &text[range.clone()];
        let is_dosing =
            !word.starts_with(char::is_alphabetic) || ontology.drugs.route(word).or(Route::implied_by(word)).is_some();
        token(range, if is_dosing { Role::Filler } else { Role::Word })
    });
    let marks = text.match_indices([',', '+', '.', '?', ';', '\n']).filter_map(|(at, mark)| {
        let word_before = text[..at].rsplit(' ').next().unwrap_or_default();
        let is_stop = mark != "."
            || (text[at + 1..].starts_with(' ')
                && word_before.len() > 2
                && !word_before.eq_ignore_ascii_case("mrs")
                && !word_before.contains('.'));
        is_stop.then(|| token(at..at + 1, if matches!(mark, "," | "+") { Role::Comma } else { Role::Stop }))
    });
    let cues = cues.into_iter().map(|(range, role)| token(range, *role));
    let mut tokens: Vec<Token> = Vec::new();
    for token in drugs.chain(dosing.map(|range| token(range, Role::Filler))).chain(cues).chain(others).chain(marks) {
        if tokens.iter().all(|kept| kept.range.end <= token.range.start || token.range.end <= kept.range.start) {
            tokens.push(token);
        }
    }
    tokens.into_iter().filter(|token| token.role != Role::Filler).sorted_by_key(|token| token.range.start).collect()
}

/// Whether the first word is one that questions are made of, such as "for" or "ok".
pub(super) fn starts_with_cue(text: &str) -> bool {
    CUES.scan(text).first().is_some_and(|(place, _)| place.start == 0)
}
