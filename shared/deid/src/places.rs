//! Places.

use crate::Span;
use crate::words::Words;

pub(crate) fn is_region(name: &str) -> bool {
    name.len() == 2
}

pub(crate) fn find(_words: &mut Words, _spans: &mut Vec<Span>) {}
