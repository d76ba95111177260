//! Cuts a note into passages for recall.

use std::ops::Range;

use super::sections::Section;
use super::sentences;

/// In bytes: about what the encoder reads well at once.
const LONGEST_PARAGRAPH: usize = 600;
/// Headings up to this many bytes stay with their text even where that passes the limit.
const HEADING_ALLOWANCE: usize = 80;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paragraph {
    /// In bytes, with no space at either end.
    pub range: Range<usize>,
    pub section: Section,
}

/// Passages that together hold every word of `text`, in order.
///
/// None spans a blank line or a heading, so a block that is copied into another note gives the same passages there.
pub fn paragraphs(text: &str) -> Vec<Paragraph> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let mut awaits_text = false;
    for sentence in sentences::split(text) {
        let mut opens_block = sentence.opens_block;
        for range in pieces(text, sentence.range.clone()) {
            match paragraphs.last_mut() {
                Some(last)
                    if awaits_text && range.start - last.range.start <= HEADING_ALLOWANCE
                        || !opens_block && range.end - last.range.start <= LONGEST_PARAGRAPH =>
                {
                    last.range.end = range.end;
                    if awaits_text {
                        last.section = sentence.section;
                    }
                }
                _ => paragraphs.push(Paragraph { range, section: sentence.section }),
            }
            (opens_block, awaits_text) = (false, sentence.is_heading());
        }
    }
    paragraphs
}

/// A sentence, in as many pieces as it takes to fit.
fn pieces(text: &str, mut rest: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = rest.start + text[rest.clone()].find(|next: char| !next.is_whitespace())?;
        let run = &text[start..text.floor_char_boundary(start + LONGEST_PARAGRAPH).min(rest.end)];
        let length = if start + run.len() == rest.end { run.len() } else { sentences::natural_cut(run) };
        rest.start = start + length;
        Some(start..start + run[..length].trim_end().len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<&str> {
        paragraphs(text).into_iter().map(|paragraph| &text[paragraph.range]).collect()
    }

    #[test]
    fn a_heading_stays_with_its_text() {
        let note = "Seen today.\n\nALLERGIES\n\nLatex.\nPlan: rest. Fluids.\n";
        assert_eq!(texts(note), ["Seen today.", "ALLERGIES\n\nLatex.", "Plan: rest. Fluids."]);
        assert_eq!(paragraphs(note)[1].section, Section::Allergies);
    }

    #[test]
    fn a_copied_block_gives_the_same_passages() {
        let block = "She walks to the shops most days and sleeps well. ".repeat(30);
        let (first, second) = (format!("Monday.\n\n{block}"), format!("A later visit, by telephone.\n\n{block}"));
        assert_eq!(texts(&first)[1..], texts(&second)[1..]);
    }

    #[test]
    fn unbroken_text_is_cut_to_size_and_nothing_is_lost() {
        for unit in ["é", "word ", "a, ", "Plan: ", ". ", ":", "\u{a0}x", "1) ", "no\r\n"] {
            let note = unit.repeat(4000);
            let passages = texts(&note);
            assert!(
                passages.iter().all(|passage| (1..=LONGEST_PARAGRAPH + HEADING_ALLOWANCE).contains(&passage.len()))
            );
            let letters = |text: &str| text.replace(char::is_whitespace, "");
            assert_eq!(letters(&passages.concat()), letters(&note), "{unit:?}");
        }
    }
}
