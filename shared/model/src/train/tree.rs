//! Examples packed as a tree of their tokens: no padding, and a beginning that several share is there once.

use std::ops::Range;

/// An example as tokens.
pub struct Encoded {
    pub tokens: Vec<u32>,
    /// What it costs to miss each token; nothing in the prompt.
    pub weights: Vec<f32>,
}

#[derive(Default)]
pub struct Tree {
    /// One for each row.
    pub tokens: Vec<u32>,
    pub branches: Vec<Branch>,
    pub targets: Vec<Target>,
}

/// The part of an example that no earlier one has.
pub struct Branch {
    pub rows: Range<usize>,
    /// The rows of the whole example in order, so a token's place in it is its position.
    pub sight: Vec<usize>,
}

/// The token that `row` should foresee.
#[derive(Clone, Copy)]
pub struct Target {
    pub row: u32,
    pub token: u32,
    pub weight: f32,
}

impl Encoded {
    /// The last token is only ever foreseen.
    pub fn inputs(&self) -> &[u32] {
        &self.tokens[..self.tokens.len() - 1]
    }

    /// `rows` has the row of each input.
    pub fn targets(&self, rows: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Target> {
        let next = self.tokens.iter().zip(&self.weights).skip(1);
        let all = rows.into_iter().zip(next).map(|(row, (&token, &weight))| Target { row: row as u32, token, weight });
        all.filter(|target| target.weight > 0.0)
    }
}

impl Branch {
    /// Of its first row.
    pub fn position(&self) -> usize {
        self.sight.len() - self.rows.len()
    }
}

impl Tree {
    /// Shares all that can be shared if `examples` are sorted by their tokens.
    pub fn of(examples: &[&Encoded]) -> Self {
        let (mut tree, mut sight, mut last) = (Self::default(), Vec::new(), &[][..]);
        for example in examples {
            let (inputs, start) = (example.inputs(), tree.tokens.len());
            sight.truncate(shared(last, inputs));
            tree.tokens.extend(&inputs[sight.len()..]);
            let rows = start..tree.tokens.len();
            sight.extend(rows.clone());
            tree.targets.extend(example.targets(sight.iter().copied()));
            if !rows.is_empty() {
                tree.branches.push(Branch { rows, sight: sight.clone() });
            }
            last = inputs;
        }
        tree
    }
}

fn shared(one: &[u32], other: &[u32]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

/// Rows in a tree: enough to pay for reading the weights. What backward keeps of each is about a megabyte.
const ROWS: usize = 256;

/// Cuts sorted examples into runs of about equal work, an even number of them. The number of cores has no say, so it
/// has none in the order of sums either.
pub fn packs(examples: &[&Encoded]) -> Vec<Range<usize>> {
    let repeated =
        |at: usize| at.checked_sub(1).map_or(0, |last| shared(examples[last].inputs(), examples[at].inputs()));
    let own = |at: usize| examples[at].inputs().len() - repeated(at);
    let total: usize = (0..examples.len()).map(own).sum();
    let share = total.div_ceil(total.div_ceil(ROWS).next_multiple_of(2).max(2));
    let (mut packs, mut start, mut done) = (Vec::new(), 0, 0);
    for at in 0..examples.len() {
        // A cut makes the next tree repeat what this example shares.
        let is_cheap = repeated(at) <= share / 4;
        if at > start && is_cheap && done + own(at) / 2 >= (packs.len() + 1) * share {
            packs.push(start..at);
            start = at;
        }
        done += own(at);
    }
    packs.extend((start < examples.len()).then_some(start..examples.len()));
    packs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(tokens: &[u32]) -> Encoded {
        Encoded { tokens: tokens.to_vec(), weights: (0..tokens.len()).map(|at| f32::from(at >= 3)).collect() }
    }

    #[test]
    fn a_shared_beginning_is_there_once_and_every_answer_keeps_its_targets() {
        let examples = [[1, 2, 3, 4, 5], [1, 2, 3, 4, 6], [1, 2, 7, 8, 9]].map(|tokens| encoded(&tokens));
        let tree = Tree::of(&examples.each_ref());
        assert_eq!(tree.tokens, [1, 2, 3, 4, 7, 8]);
        assert_eq!(tree.branches[1].sight, [0, 1, 4, 5]);
        let targets: Vec<_> = tree.targets.iter().map(|target| (target.row, target.token)).collect();
        assert_eq!(targets, [(2, 4), (3, 5), (2, 4), (3, 6), (4, 8), (5, 9)]);
    }

    #[test]
    fn packs_are_even_and_never_part_questions_from_their_evidence() {
        let asked = |evidence: u32, question: u32| encoded(&[vec![evidence; 150], vec![question; 20]].concat());
        let examples: Vec<_> = (0..4).flat_map(|evidence| (7..10).map(move |one| asked(evidence, one))).collect();
        assert_eq!(packs(&Vec::from_iter(&examples)), [0..3, 3..6, 6..9, 9..12]);
        assert!(packs(&[]).is_empty());
    }
}
