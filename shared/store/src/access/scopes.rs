//! SMART on FHIR scopes, versions 1 and 2. What is not understood grants nothing.

use anamnesis_core::{Coding, DetailKind, Filed};
use serde::{Deserialize, Serialize};

use super::{Action, Nature};

const CONTEXTS: [&str; 3] = ["patient/", "user/", "system/"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scopes {
    readable: Vec<Readable>,
    may_write: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Readable {
    /// A resource type, or `*`.
    kind: String,
    /// The values of the `category` filters, all of which must hold.
    categories: Vec<String>,
}

impl Scopes {
    /// Whether `text` has scopes on resources, and not only the likes of `openid`.
    pub fn are_in(text: &str) -> bool {
        text.split_whitespace().any(|scope| CONTEXTS.iter().any(|context| scope.starts_with(context)))
    }

    /// A `patient/` scope counts only in a token that `is_bound` to a patient.
    pub fn parse(text: &str, is_bound: bool) -> Self {
        let contexts = if is_bound { &CONTEXTS[..] } else { &CONTEXTS[1..] };
        let mut scopes = Self::default();
        for scope in text.split_whitespace() {
            let Some((rights, readable)) = contexts.iter().find_map(|context| parse_one(scope.strip_prefix(context)?))
            else {
                continue;
            };
            // One input may add, correct and withdraw records of any type.
            scopes.may_write |= rights.starts_with('c')
                && rights.contains("ud")
                && readable.kind == "*"
                && readable.categories.is_empty();
            // Every question searches the chart.
            scopes.readable.extend(rights.contains('s').then_some(readable));
        }
        scopes
    }

    pub(super) fn allow_writing(&self) -> bool {
        self.may_write
    }

    pub(super) fn allow(&self, action: Action) -> bool {
        match action.nature() {
            Nature::LookUp => action != Action::Search || !self.readable.is_empty(),
            Nature::CareReading => !self.readable.is_empty(),
            Nature::CareWriting => self.may_write,
            Nature::Research | Nature::Operations => action == Action::Ingest && self.may_write,
        }
    }

    pub(super) fn cover(&self, record: &Filed) -> bool {
        let categories = || record.facts.iter().flat_map(|fact| fact.details(DetailKind::Category));
        let holds = |filter: &String| {
            let mut codings = categories().flat_map(|category| &category.codings);
            codings.any(|coding| filter.split(',').any(|token| names(token, coding)))
        };
        let is_of = |kind: &str| kind == "*" || kind == record.source.kind();
        self.readable.iter().any(|readable| is_of(&readable.kind) && readable.categories.iter().all(holds))
    }
}

/// `Type.rights?filters`, with the rights as letters of `cruds`.
fn parse_one(scope: &str) -> Option<(&str, Readable)> {
    let (scope, filters) = scope.split_once('?').map_or((scope, None), |(scope, filters)| (scope, Some(filters)));
    let (kind, rights) = scope.split_once('.')?;
    let mut in_order = "cruds".chars();
    let rights = match rights {
        "read" => "rs",
        "write" => "cud",
        "*" => "cruds",
        letters => letters.chars().all(|letter| in_order.any(|known| known == letter)).then_some(letters)?,
    };
    let filters = filters.into_iter().flat_map(|filters| filters.split('&'));
    let categories = filters.map(|filter| filter.strip_prefix("category=").map(Into::into)).collect::<Option<_>>()?;
    Some((rights, Readable { kind: kind.into(), categories }))
}

/// `code`, or `system|code`.
fn names(token: &str, coding: &Coding) -> bool {
    let (system, code) = token.split_once('|').unwrap_or((&coding.system, token));
    !code.is_empty() && system == coding.system && code == coding.code
}
