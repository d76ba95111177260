//! The 8-bit matrix product on x86-64, scaled back to numbers while it is still in registers.

mod avx2;
mod vnni;

use std::ops::Range;

use rayon::prelude::*;

use super::linear::{Columns, Rows};

/// Outputs in a panel: four steps' worth.
const PANEL: usize = 64;
/// How many bytes ahead a lone tile asks for its weights.
const LEAD: usize = 1024;

/// Multiplies some rows, from the given one, by the given panel. Each step also asks memory for weights: the pair is
/// where in each plane that starts, and how many bytes it moves on.
type Tile = unsafe fn(&Panels, &Rows, &Columns, usize, usize, (usize, usize), Results);

/// A set of instructions that this CPU has.
#[derive(Clone, Copy)]
pub struct Instructions {
    pub name: &'static str,
    pub weight_bits: u8,
    /// For one row, for two, and so on.
    tiles: &'static [Tile],
}

impl Instructions {
    /// The fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        vnni::detect().into_iter().chain(avx2::detect())
    }
}

/// Four consecutive weights of each of sixteen outputs.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Step([[i8; 4]; 16]);

/// Weights in the order in which the kernel reads them.
pub struct Panels {
    /// In four planes, one for each sixteen outputs of a panel: memory serves four streams faster than one.
    steps: Vec<Step>,
    inputs: usize,
    tiles: &'static [Tile],
}

/// Results, of which each thread writes its own panels.
#[derive(Clone, Copy)]
struct Results(*mut f32);

// SAFETY: no two threads are given the same panel.
unsafe impl Sync for Results {}

impl Panels {
    /// `levels` holds `inputs` weights for each output, and whole panels of outputs.
    pub fn pack(instructions: Instructions, levels: &[i8], inputs: usize) -> Self {
        let (fours, depth) = (levels.as_chunks::<4>().0, inputs / 4);
        let mut steps = Vec::with_capacity(fours.len() / 16);
        for plane in 0..4 {
            for outputs in fours.chunks_exact(16 * depth).skip(plane).step_by(4) {
                steps.extend((0..depth).map(|step| Step(std::array::from_fn(|output| outputs[output * depth + step]))));
            }
        }
        Self { steps, inputs, tiles: instructions.tiles }
    }

    pub fn multiply(&self, rows: &Rows, columns: &Columns, cores: usize) -> Vec<f32> {
        let (count, outputs) = (rows.scales.len(), columns.scales.len());
        assert_eq!(outputs * self.inputs, self.steps.len() * size_of::<Step>());
        let (mut y, panels) = (Vec::with_capacity(count * outputs), outputs / PANEL);
        let (results, shares) = (&Results(y.as_mut_ptr()), cores.min(panels));
        (0..shares).into_par_iter().for_each(|share| {
            let panels = share * panels / shares..(share + 1) * panels / shares;
            // SAFETY: only detection hands out tiles, so the CPU has their instructions. `y` has room for
            // every row, and the shares do not overlap.
            unsafe { self.multiply_panels(rows, columns, panels, *results) };
        });
        // SAFETY: the tiles have covered every row of every panel.
        unsafe { y.set_len(count * outputs) };
        y
    }

    unsafe fn multiply_panels(&self, rows: &Rows, columns: &Columns, panels: Range<usize>, y: Results) {
        let count = rows.scales.len();
        // Tiles of like height, since a low one cannot keep the multipliers busy.
        let tiles = count.div_ceil(self.tiles.len());
        for panel in panels {
            for at in 0..tiles {
                let (row, end) = (at * count / tiles, (at + 1) * count / tiles);
                let tile = self.tiles[end - row - 1];
                // Between them the tiles fetch the next panel, so that memory and arithmetic work at once.
                let (bytes, pace) = (16 * self.inputs, size_of::<Step>().div_ceil(tiles));
                let ahead = if tiles == 1 { panel * bytes + LEAD } else { (panel + 1) * bytes + at * bytes / tiles };
                // SAFETY: as the caller promises.
                unsafe { tile(self, rows, columns, row, panel, (ahead, pace), y) };
            }
        }
    }
}
