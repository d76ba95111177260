//! The decoder's loss on some examples, in either arithmetic.

use std::sync::Arc;

use candle_core::{D, Result, Tensor};
use candle_nn::ops::log_softmax;

use super::fast::{self, Fast};
use super::tree::{Encoded, Target, Tree};
use crate::{Decoder, Exact, Lora, Past, Sequence};

#[expect(clippy::large_enum_variant, reason = "a run has one")]
pub enum Student {
    /// With its number of layers.
    Fast(Decoder<Fast>, usize),
    /// On any device.
    Exact(Decoder<Exact<'static>>),
}

impl Student {
    /// The weighted sum, over the answers' tokens, of their negative log chances. Only those rows reach the head.
    pub fn loss(&self, examples: &[&Encoded], adapters: &[Arc<Lora>]) -> Result<Tensor> {
        match self {
            Self::Fast(decoder, layers) => of_tree(decoder, *layers, Arc::new(Tree::of(examples)), adapters),
            Self::Exact(decoder) => side_by_side(decoder, examples, adapters),
        }
    }
}

fn of_tree(decoder: &Decoder<Fast>, layers: usize, tree: Arc<Tree>, adapters: &[Arc<Lora>]) -> Result<Tensor> {
    let pasts = tree.branches.iter().map(|branch| Past::after(branch.position(), vec![Some(tree.clone()); layers]));
    let mut pasts: Vec<_> = pasts.collect();
    let branches = tree.branches.iter().zip(&mut pasts);
    let sequences =
        branches.map(|(branch, past)| Sequence { tokens: &tree.tokens[branch.rows.clone()], adapters, past });
    let states = decoder.forward(&mut sequences.collect::<Vec<_>>(), &rows(&tree.targets))?;
    fast::cross_entropy(&decoder.logits(&states)?, &tree.targets)
}

fn side_by_side(decoder: &Decoder<Exact<'static>>, examples: &[&Encoded], adapters: &[Arc<Lora>]) -> Result<Tensor> {
    let (mut targets, mut start, mut pasts) = (Vec::new(), 0, vec![Past::default(); examples.len()]);
    for example in examples {
        targets.extend(example.targets(start..));
        start += example.inputs().len();
    }
    let sequences =
        examples.iter().zip(&mut pasts).map(|(one, past)| Sequence { tokens: one.inputs(), adapters, past });
    let logits = decoder.logits(&decoder.forward(&mut sequences.collect::<Vec<_>>(), &rows(&targets))?)?;
    let tokens = Tensor::from_iter(targets.iter().map(|target| target.token), logits.device())?;
    let weights = Tensor::from_iter(targets.iter().map(|target| -target.weight), logits.device())?;
    (log_softmax(&logits, D::Minus1)?.gather(&tokens.unsqueeze(1)?, 1)?.squeeze(1)? * weights)?.sum_all()
}

fn rows(targets: &[Target]) -> Vec<u32> {
    targets.iter().map(|target| target.row).collect()
}
