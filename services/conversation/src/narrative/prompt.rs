//! What the generator reads, and the form of what it writes. Adapters are trained on exactly this.

use anamnesis_core::{ClinicalTime, Deidentified, Prompt};
use itertools::Itertools;

pub const SYSTEM: &str =
    "Answer from the numbered evidence only, citing it like [1]. If it does not tell, say: Not recorded.";
pub const ABSTENTION: &str = "Not recorded.";
/// The most tokens that the built-in generator writes.
pub const LIMIT: usize = 128;
pub const MOST_SENTENCES: usize = 4;

/// A line of evidence and its date.
pub type Line<'a> = (Option<ClinicalTime>, &'a str);

/// The caller vouches that the question and the lines hold no identifier.
pub fn compose(question: &str, lines: &[Line], is_brief: bool) -> Prompt {
    let numbered =
        (1..).zip(lines).map(|(number, (time, text))| format!("[{number}] {}: {}", dated(*time), plain(text)));
    let asked = [format!("Question: {}", plain(question))];
    let user = numbered.chain(asked).chain(is_brief.then(|| "Answer in one sentence.".into())).join("\n");
    Prompt { system: Deidentified::vouch(SYSTEM), user: Deidentified::vouch(user), limit: LIMIT, ..Prompt::default() }
}

pub(super) fn dated(time: Option<ClinicalTime>) -> String {
    time.map_or("Undated".into(), |time| time.day().spelled())
}

/// On one line, with nothing that could pass for a citation or for a model's own markup.
pub fn plain(text: &str) -> String {
    text.split_whitespace().join(" ").replace('[', "(").replace(']', ")").replace("<|", "(").replace("|>", ")")
}

/// A generated text, sentence by sentence. Citations that follow a full stop belong to the sentence before it.
pub fn sentences(text: &str) -> Vec<&str> {
    let (mut sentences, mut rest) = (Vec::new(), text);
    while !rest.trim().is_empty() {
        let (sentence, after) = rest.split_at(first_sentence(rest).unwrap_or(rest.len()));
        sentences.push(sentence.trim());
        rest = after;
    }
    sentences
}

/// Where the first sentence ends, once what follows shows that it has.
pub(super) fn first_sentence(text: &str) -> Option<usize> {
    let start = text.len() - text.trim_start().len();
    text.match_indices(['.', '!', '?', '\n']).filter(|(at, _)| *at > start).find_map(|(at, mark)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        if mark == "\n" {
            return Some(at);
        }
        if before.ends_with(']') {
            return Some(at + 1);
        }
        let marks = super::checker::MARKS
            .find_iter(after)
            .fold(0, |end, mark| if mark.start() == end { mark.end() } else { end });
        let next = after[marks..].strip_prefix('.').unwrap_or(&after[marks..]);
        let is_title = ["Dr", "Mr", "Mrs", "Ms", "St"].iter().any(|title| before.ends_with(title));
        let opens = next.starts_with(char::is_whitespace) && next.trim_start().starts_with(char::is_uppercase);
        (opens && !is_title).then(|| text.len() - next.len())
    })
}
