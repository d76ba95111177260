//! An answer as it is being written.

use anamnesis_core::{Alert, Answer, AnswerStatus, AnswerValue, Citation};
use anamnesis_memory::query::{Executor, Row};
use itertools::Itertools;

/// A count over thousands of records cites the latest so many.
const MOST_CITED: usize = 200;

pub(super) struct Draft<'a> {
    pub executor: Executor<'a>,
    pub is_answered: bool,
    pub values: Vec<AnswerValue>,
    pub citations: Vec<Citation>,
    pub alerts: Vec<Alert>,
    lines: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(executor: Executor<'a>) -> Self {
        Self {
            executor,
            is_answered: false,
            values: Vec::new(),
            citations: Vec::new(),
            alerts: Vec::new(),
            lines: Vec::new(),
        }
    }

    pub fn say(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    pub fn cite(&mut self, rows: &[Row<'a>]) {
        self.citations.extend(rows[rows.len().saturating_sub(MOST_CITED)..].iter().flat_map(Row::citations));
    }

    /// One item follows its heading on the line. Several are listed below it, up to `most`.
    pub fn list(&mut self, heading: &str, mut items: impl ExactSizeIterator<Item = String>, most: usize) {
        let count = items.len();
        if let (1, Some(only)) = (count, items.by_ref().take(usize::from(count == 1)).next()) {
            return self.say(format!("{heading}: {}.", only.trim_end_matches('.')));
        }
        self.say(format!("{heading}:"));
        self.lines.extend(items.take(most).map(|item| format!("- {item}")));
        if count > most {
            self.say(format!("- and {} more", count - most));
        }
    }

    pub fn finish(self) -> Answer {
        let status = if self.is_answered { AnswerStatus::Answered } else { AnswerStatus::NotRecorded };
        let citations = self.citations.into_iter().unique().collect();
        Answer { values: self.values, citations, alerts: self.alerts, ..Answer::new(status, self.lines.join("\n")) }
    }
}
