//! The text of an HTML note.

use anamnesis_core::Result;
use html2text::render::TrivialDecorator;

use crate::readers::limits::{NESTING, too_deep};

/// Elements that have no end tag, or whose next sibling ends them.
const SELF_ENDING: &[&str] = &[
    "area", "base", "br", "col", "colgroup", "dd", "dt", "embed", "hr", "img", "input", "li", "link", "meta", "option",
    "p", "param", "source", "td", "th", "tr", "wbr",
];

/// So wide that no sentence is wrapped.
const WIDTH: usize = 1 << 20;

pub fn text(markup: &str) -> Result<String> {
    if is_too_deep(markup) {
        return Err(too_deep());
    }
    let renderer = html2text::config::with_decorator(TrivialDecorator::new()).raw_mode(true).allow_width_overflow();
    let text = super::guarded("HTML", || renderer.string_from_read(markup.as_bytes(), WIDTH).ok())?;
    Ok(text.replace('\u{a0}', " ").trim().into())
}

/// The parser's time grows with the square of the depth, and the renderer recurses, so tags are counted first.
fn is_too_deep(markup: &str) -> bool {
    let mut open: Vec<&str> = Vec::new();
    markup.split('<').skip(1).any(|tag| {
        let bare = tag.strip_prefix('/').unwrap_or(tag);
        let name = bare.split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or_default();
        let is_named = |other: &&str| other.eq_ignore_ascii_case(name);
        if tag.starts_with('/') {
            open.truncate(open.iter().rposition(is_named).unwrap_or(open.len()));
        } else if name.starts_with(|first: char| first.is_ascii_alphabetic()) && !SELF_ENDING.iter().any(is_named) {
            open.push(name);
        }
        open.len() > NESTING
    })
}
