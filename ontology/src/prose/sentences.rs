//! Splits a note into sentences, and gives each its section.

use std::ops::Range;

use serde::Deserialize;

use super::drug_lists::List;
use super::lists::{Layout, OpenList, Place};
use super::phrases::{Table, table};
use super::sections::{self, Heading, LONGEST_HEADING, Section};
use super::{specimens, words};

static BREAKS: Table<Break> = table!("breaks.tsv");

/// Longer runs are cut, so that the work per sentence is bounded. In bytes.
const LONGEST_SENTENCE: usize = 1500;
/// A line of this many bytes may have been wrapped by an editor.
const WRAPPED_LINE: usize = 55;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Break {
    Title,
    Abbreviation,
    Unfinished,
    Narrative,
}

pub struct Sentence {
    /// In bytes, with its bullet and heading.
    pub range: Range<usize>,
    /// Where its own words start.
    pub body: usize,
    pub section: Section,
    pub list: Option<List>,
    /// It follows a blank line, or starts with a heading.
    pub opens_block: bool,
    pub opens_line: bool,
    /// The rest of a run that was too long counts as an item of its start.
    pub place: Place,
}

impl Sentence {
    pub fn is_heading(&self) -> bool {
        self.body == self.range.end
    }
}

pub fn split(text: &str) -> Sentences<'_> {
    Sentences { text, next: 0, heading: Heading::default(), ends_with_block: false, list: None, was_cut: false }
}

pub struct Sentences<'a> {
    text: &'a str,
    next: usize,
    heading: Heading,
    /// A blank line ends the section, as where the heading shared its line with its text.
    ends_with_block: bool,
    list: Option<OpenList>,
    was_cut: bool,
}

impl Iterator for Sentences<'_> {
    type Item = Sentence;

    fn next(&mut self) -> Option<Sentence> {
        let text = self.text;
        let start = self.next + text[self.next..].find(|next: char| !next.is_whitespace())?;
        let gap = &text[self.next..start];
        let breaks = gap.matches('\n').count().max(gap.matches('\r').count());
        let follows_blank = breaks > 1 || self.next == 0;
        let bullet = bullet_length(&text[start..]);
        let (end, is_cut) = sentence_end(text, start, start + bullet);
        let sentence = text[start..end].trim_end();
        let (end, mut body) = (start + sentence.len(), start + bullet.min(sentence.len()));

        let own = &text[body..end];
        let layout = Layout::of(&text[start..body], own);
        let is_narrative = kind_of(own.split(' ').next().unwrap_or_default()) == Some(Break::Narrative);
        // After "Allergies: latex.", a sentence about the patient goes back to the narrative.
        let resumes = self.heading.section != Section::FamilyHistory && is_narrative;
        if self.ends_with_block && (follows_blank || resumes) {
            self.heading = self.after_section();
        }
        let opens_line = breaks > 0 || follows_blank;
        let label = own.split_once(':').or_else(|| own.split_once(" - "));
        let heading = match label {
            // An item of a plan opens no section: "2. ALL: ...", "3. Hold these medications:".
            Some((label, _)) if bullet > 0 && !sections::is_listed(label) => None,
            Some((label, rest)) => {
                let rest = rest.trim_start_matches(['*', ' ']);
                sections::named(label, rest, true).map(|heading| (heading, rest))
            }
            // "- Allergies" in a list of problems is a problem.
            None if opens_line && bullet == 0 && !own.ends_with('.') => sections::named(own, "", false).zip(Some("")),
            None => None,
        };
        let announces = heading.is_none()
            && (own.ends_with(':') || opens_line && (sections::is_order(own) || specimens::is_title(own)));
        let turns = opens_line && sections::turns(own);
        let is_unknown_heading = (follows_blank || own.ends_with(':')) && sections::looks_like_heading(sentence);
        if let Some((heading, rest)) = heading {
            // What wrongly falls under "Stopped medications" does harm, so such a list ends early.
            let is_spaced =
                text[end..].chars().take_while(|next| next.is_whitespace()).filter(|&next| next == '\n').count() > 1;
            self.ends_with_block = !rest.is_empty() || heading.withdraws() && !is_spaced;
            // "Continue these medications" is a part of the discharge list that it stands in.
            let is_part = self.heading.list == Some(List::AtDischarge) && heading.section.lists_drugs();
            let list = heading.list.or(self.heading.list.filter(|_| is_part));
            (self.heading, body) = (Heading { list, ..heading }, end - rest.len());
        } else if is_unknown_heading {
            self.heading = self.after_section();
        } else if self.heading.withdraws()
            && (announces || turns || label.is_some_and(|(label, _)| sections::is_title(label)))
        {
            self.heading = Heading::default();
        }

        let place = match &mut self.list {
            Some(list) if heading.is_none() && !(announces && bullet == 0) => {
                list.place(layout, breaks, is_narrative || turns)
            }
            _ => Place::Outside,
        };
        if place == Place::Outside {
            self.list = announces.then(|| OpenList::after(layout));
        }
        let place = if self.was_cut { Place::Item } else { place };
        (self.next, self.was_cut) = (end, is_cut);
        let opens_block = follows_blank || heading.is_some() && breaks > 0;
        let Heading { section, list } = self.heading;
        Some(Sentence { range: start..end, body, section, list, opens_block, opens_line: breaks > 0, place })
    }
}

impl Sentences<'_> {
    /// The story of a stay has paragraphs and headings of its own.
    fn after_section(&self) -> Heading {
        Heading { section: Section::Other, list: self.heading.list.filter(|list| *list == List::DuringStay) }
    }
}

/// The bytes of a leading "- ", "• ", "2. " or "3) ".
fn bullet_length(text: &str) -> usize {
    let digits = text.bytes().take(3).take_while(u8::is_ascii_digit).count();
    let rest = match digits {
        0 => text.strip_prefix(['•', '·', '●', '◦']).or_else(|| text.strip_prefix("- ")).or(text.strip_prefix("* ")),
        1 | 2 => text[digits..].strip_prefix(". ").or_else(|| text[digits..].strip_prefix(") ")),
        _ => None,
    };
    rest.map_or(0, |rest| text.len() - rest.len())
}

/// Where the sentence ends, and whether it had to be cut short.
fn sentence_end(text: &str, start: usize, body: usize) -> (usize, bool) {
    let limit = text.floor_char_boundary(start + LONGEST_SENTENCE);
    let bytes = text.as_bytes();
    for at in body..limit {
        let end = match bytes[at] {
            b'\n' | b'\r' => (!is_wrapped(text, at)).then_some(at),
            b'.' | b'!' | b'?' => full_stop(text, body, at),
            b':' => run_on_heading(text, body, at),
            // The next number of a list that is written on one line.
            b' ' if bytes.get(at + 2) == Some(&b')') && !text[body..at].contains('(') => {
                (at > body && bytes[at + 1].is_ascii_digit()).then_some(at)
            }
            _ => None,
        };
        if let Some(end) = end {
            return (end, false);
        }
    }
    if limit == text.len() {
        return (limit, false);
    }
    (start + natural_cut(&text[start..limit]), true)
}

/// Where to cut a run of text that is too long: after its last comma or word.
pub fn natural_cut(run: &str) -> usize {
    let late = |at: &usize| *at > run.len() / 2;
    let after_mark = run.rfind([',', ';']).filter(late).map(|at| at + 1);
    after_mark.or_else(|| run.rfind(char::is_whitespace).filter(late)).unwrap_or(run.len())
}

/// The end of the sentence, if the mark at `at` ends one.
fn full_stop(text: &str, body: usize, at: usize) -> Option<usize> {
    let closers = text[at + 1..].chars().take(3).take_while(|next| "\"')]”’".contains(*next));
    let end = at + 1 + closers.map(char::len_utf8).sum::<usize>();
    let rest = &text[end..];
    let before = &text[body..at];
    let last = last_word(before);
    if rest.starts_with(|next: char| !next.is_whitespace()) {
        // "No fever.Cough is worse."
        let mut next = rest.chars();
        let starts_anew = next.next().is_some_and(char::is_uppercase) && next.next().is_some_and(char::is_lowercase);
        return (starts_anew && last.len() > 3 && kind_of(last).is_none()).then_some(end);
    }
    if text.as_bytes()[at] != b'.' {
        // A form's question stays with its answer: "Chest pain? No."
        let answer = rest.trim_start_matches(' ').split(|next: char| !next.is_alphabetic()).next().unwrap_or_default();
        let is_answered =
            text.as_bytes()[at] == b'?' && ["no", "yes"].iter().any(|word| answer.eq_ignore_ascii_case(word));
        return (!is_answered && !last.is_empty() || before.ends_with([')', '?', '!'])).then_some(end);
    }
    let next = rest.trim_start_matches(' ').chars().next();
    let starts_anew = next.is_none_or(|next| next.is_uppercase() || next.is_whitespace());
    let earlier = &before[..before.len() - last.len()];
    let is_initial = last.len() == 1 && last.starts_with(char::is_alphabetic);
    let ends = match kind_of(last) {
        // "MS." and "MR." are also diseases.
        Some(Break::Title) => last.bytes().all(|byte| byte.is_ascii_uppercase()) && last != "DR",
        Some(Break::Abbreviation) => starts_anew,
        _ if last == "No" && next.is_some_and(|next| next.is_ascii_digit()) => false,
        _ if is_initial && earlier.ends_with(". ") => false,
        // "Father d. MI" is died, where "x 5 d. Then" is days.
        _ if last == "d" && earlier.strip_suffix(' ').is_some_and(|rest| rest.ends_with(char::is_alphabetic)) => false,
        _ if is_initial && (last == "g" || last == "e") && earlier.ends_with('.') => false,
        _ => starts_anew || !is_initial,
    };
    ends.then_some(end)
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(char::is_alphanumeric).len()..]
}

fn kind_of(word: &str) -> Option<Break> {
    let lower = word.to_ascii_lowercase();
    BREAKS.whole(&words::split(&lower, 0..lower.len()))
}

/// Whether the line break at `at` falls within a sentence.
fn is_wrapped(text: &str, at: usize) -> bool {
    let rest = &text[at..];
    let next = rest.strip_prefix("\r\n").unwrap_or(&rest[1..]).trim_start_matches([' ', '\t']);
    if !next.starts_with(char::is_alphanumeric) || bullet_length(next) > 0 {
        return false;
    }
    let before = text[text.floor_char_boundary(at.saturating_sub(WRAPPED_LINE + 1))..at].trim_end_matches('\r');
    let is_long = before.len() >= WRAPPED_LINE && !before.contains(['\n', '\r']);
    let before = before.trim_end_matches(' ');
    let last = last_word(before);
    // The cells of a form, each on its own line.
    let answer = next[..next.floor_char_boundary(8)].lines().next().unwrap_or_default().trim_end();
    let is_answer = ["no", "yes"].iter().any(|word| answer.eq_ignore_ascii_case(word)) && !before.ends_with('.');
    is_answer
        || before.ends_with(',')
        || !last.starts_with(char::is_uppercase)
            && kind_of(last) == Some(Break::Unfinished)
            && !before.ends_with(": denies")
        || is_long && !before.ends_with(':') && next.starts_with(char::is_lowercase)
}

/// Where a heading starts that ends at `colon` and has run into the sentence before it.
fn run_on_heading(text: &str, body: usize, colon: usize) -> Option<usize> {
    let is_heading = |start: usize| sections::named(&text[start..colon], "", true).is_some();
    if is_heading(body) {
        return None;
    }
    let bytes = text.as_bytes();
    (colon.saturating_sub(LONGEST_HEADING).max(body + 1)..colon)
        .find(|&at| bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_whitespace() && is_heading(at))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bodies(text: &str) -> Vec<(&str, Section)> {
        let sentences = split(text).filter(|sentence| !sentence.is_heading());
        sentences.map(|sentence| (text[sentence.body..sentence.range.end].trim(), sentence.section)).collect()
    }

    fn texts(text: &str) -> Vec<&str> {
        bodies(text).into_iter().map(|(text, _)| text).collect()
    }

    #[test]
    fn abbreviations_and_decimals_end_no_sentence() {
        assert_eq!(
            texts("Dr. A. Reyes gave 2.5 mg p.o. b.i.d. for E. coli. Has MS. No rash.Cough is worse."),
            ["Dr. A. Reyes gave 2.5 mg p.o. b.i.d. for E. coli.", "Has MS.", "No rash.", "Cough is worse."]
        );
    }

    #[test]
    fn wrapped_lines_are_joined_and_list_lines_are_not() {
        assert_eq!(texts("Denies fever,\r\nchills or\nCOPD\nno rash\ncough").len(), 3);
    }

    #[test]
    fn headings_are_found_on_their_own_line_inline_and_run_on() {
        assert_eq!(
            bodies("## Family History\n\nGout\nMeds: none ALLERGIES: latex\n\nWell.\nPMH\n- Allergies"),
            [
                ("Gout", Section::FamilyHistory),
                ("none", Section::Medications),
                ("latex", Section::Allergies),
                ("Well.", Section::Other),
                ("Allergies", Section::PastHistory),
            ]
        );
    }
}
