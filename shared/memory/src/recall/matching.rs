//! Keywords and meaning, matched in a memory and in its context: "Still swollen" is about the ankle that was asked after.

use super::index::Entry;
use super::{Index, Parts};

/// The weights of a match in the memory itself, in the best of it and its neighbours, and in the best of its thread.
struct Reach {
    own: f32,
    nearby: f32,
    thread: f32,
}

const KEYWORDS: Reach = Reach { own: 0.25, nearby: 1.65, thread: 0.45 };
const MEANING: Reach = Reach { own: 1.8, nearby: 3.7, thread: 2.5 };
/// How much of a match passes to the message this many places later. Answers follow questions, so most goes forward.
const CARRY: [(isize, f32); 6] = [(-2, 0.4), (-1, 0.6), (1, 0.8), (2, 0.6), (3, 0.4), (4, 0.3)];
/// A note's paragraphs lean on one another less than messages do.
const CARRY_IN_NOTES: f32 = 0.5;
/// For the keywords of the question that a message answers.
const ANSWER: f32 = 0.6;

/// Each term counts once in a neighbourhood, so that a stretch which holds them all beats one that repeats one.
pub fn keywords(index: &Index, terms: &[String], matches: &mut [Parts]) {
    let entries = &index.entries;
    for term in terms {
        let hits = index.keywords.search(term);
        if hits.is_empty() {
            continue;
        }
        let (mut own, mut nearby, mut threads) = [(); 3].map(|()| vec![0.0f32; entries.len()]).into();
        for (at, score) in hits {
            let entry = &entries[at];
            own[at] = score;
            threads[entry.thread.start] = score.max(threads[entry.thread.start]);
            for (offset, neighbour, carry) in neighbours(at, entry) {
                nearby[neighbour] = nearby[neighbour].max(carry * score);
                if offset == 1 && entry.is_question() {
                    matches[neighbour].neighbours += ANSWER * score;
                }
            }
        }
        for (at, parts) in matches.iter_mut().enumerate() {
            parts.keywords += KEYWORDS.spread(own[at], nearby[at], threads[entries[at].thread.start], parts);
        }
    }
}

pub fn meaning(index: &Index, cosines: &[f32], matches: &mut [Parts]) {
    let (mut nearby, mut threads) = (cosines.to_vec(), cosines.to_vec());
    for (at, entry) in index.entries.iter().enumerate() {
        threads[entry.thread.start] = cosines[at].max(threads[entry.thread.start]);
        for (_, neighbour, carry) in neighbours(at, entry) {
            let carried = cosines[neighbour] + carry * (cosines[at] - cosines[neighbour]);
            nearby[neighbour] = nearby[neighbour].max(carried);
        }
    }
    for (at, (entry, parts)) in index.entries.iter().zip(matches).enumerate() {
        parts.meaning = MEANING.spread(cosines[at], nearby[at], threads[entry.thread.start], parts);
    }
}

impl Reach {
    /// Returns what a memory earns by itself, and adds to `parts` what its context earns beyond that.
    fn spread(&self, own: f32, nearby: f32, thread: f32, parts: &mut Parts) -> f32 {
        parts.neighbours += self.nearby * (nearby - own).max(0.0);
        parts.thread += self.thread * (thread - own);
        (self.own + self.nearby + self.thread) * own
    }
}

/// The offset and position of each entry that a match at `at` passes to, and how much of it does.
fn neighbours(at: usize, entry: &Entry) -> impl Iterator<Item = (isize, usize, f32)> {
    let share = if entry.said().is_some_and(|said| said.is_message) { 1.0 } else { CARRY_IN_NOTES };
    CARRY.into_iter().filter_map(move |(offset, carry)| {
        let neighbour = at.checked_add_signed(offset).filter(|neighbour| entry.thread.contains(neighbour))?;
        Some((offset, neighbour, share * carry))
    })
}
