//! Where an identifier lies in a text.

use std::ops::Range;

use crate::Kind;

/// An identifier at bytes `start..end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub kind: Kind,
}

impl Span {
    pub(crate) fn new(bytes: Range<usize>, kind: Kind) -> Self {
        Self { start: bytes.start, end: bytes.end, kind }
    }

    pub fn of<'a>(&self, text: &'a str) -> &'a str {
        &text[self.start..self.end]
    }

    /// Whether one of `merged`, which came from [`merge`], covers all of it.
    pub(crate) fn is_within(&self, merged: &[Span]) -> bool {
        let after = merged.partition_point(|other| other.start <= self.start);
        merged[..after].last().is_some_and(|other| other.end >= self.end)
    }
}

/// Sorts spans and unites those that overlap. The earliest, then the longest, then the most specific gives the kind.
pub(crate) fn merge(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable_by_key(|span| (span.start, std::cmp::Reverse(span.end), span.kind));
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps && next.end > kept.end {
            kept.end = next.end;
            // What runs on past a date can no longer be shifted or cut to its year.
            if kept.kind.is_date() && !next.kind.is_date() {
                kept.kind = next.kind;
            }
        }
        overlaps
    });
    spans
}

/// Copies `text`, letting `write` put something in the place of each span.
pub(crate) fn rewrite(text: &str, spans: &[Span], mut write: impl FnMut(&Span, &mut String)) -> String {
    let (mut written, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans {
        written.push_str(&text[done..span.start]);
        write(span, &mut written);
        done = span.end;
    }
    written + &text[done..]
}
