//! The parts of a record's line, kept apart for a page to lay out.

use anamnesis_core::{Citation, FactKind};
use anamnesis_memory::query::{Criterion, Executor, Row};
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Line, capitalised};

#[derive(Serialize, ToSchema)]
#[schema(as = ChartEntry)]
pub struct Entry {
    /// Absent for a note or a message.
    pub kind: Option<FactKind>,
    pub label: String,
    /// The value, dose or reaction.
    pub detail: String,
    /// Whatever changes its sense: "stopped", "denied or ruled out", or the relative whom it is about.
    pub qualifiers: Vec<String>,
    /// The reason for its status, and the words that it was read from.
    pub remark: String,
    /// ISO 8601, at the source's precision.
    pub time: Option<String>,
    /// "since 3 May 2024".
    pub when: String,
    pub flag: Option<Flag>,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ResultFlag)]
pub enum Flag {
    Critical,
    High,
    Low,
    Abnormal,
}

impl Flag {
    pub(crate) fn of<'a>(executor: Executor<'a>, row: Row<'a>) -> Option<Self> {
        let flags = [
            (Criterion::Critical, Self::Critical),
            (Criterion::High, Self::High),
            (Criterion::Low, Self::Low),
            (Criterion::Abnormal, Self::Abnormal),
        ];
        let is_met = |criterion: &Criterion| executor.meets(row, criterion, None) == Some(true);
        (row.fact.kind == FactKind::Result).then_some(())?;
        flags.into_iter().find(|(criterion, _)| is_met(criterion)).map(|(_, flag)| flag)
    }
}

impl Entry {
    pub(crate) fn of<'a>(executor: Executor<'a>, row: Row<'a>) -> Self {
        let Line { label, whose, said, when, standing, reason, source } = Line::of(executor, row, false);
        Self {
            kind: Some(row.fact.kind),
            label: capitalised(label.unwrap_or_default()),
            detail: said,
            qualifiers: whose.into_iter().chain(standing).map(Into::into).collect(),
            remark: reason.into_iter().chain(source).join("; "),
            time: row.time().map(|time| time.to_string()),
            when,
            flag: Flag::of(executor, row),
            citations: row.citations().collect(),
        }
    }
}
