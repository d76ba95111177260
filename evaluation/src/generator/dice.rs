//! Seeded choices, within one split.

use anamnesis_core::Digest;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::Split;
use super::tables::{Story, Text, Wordings};

const DEALING: [Split; 4] = [Split::Train, Split::Test, Split::Train, Split::Development];

pub(crate) struct Dice {
    random: StdRng,
    split: Split,
}

impl Split {
    /// This split's share of a list.
    pub(crate) fn share(self, list: &[Text]) -> Vec<Text> {
        list.iter().zip(DEALING.iter().cycle()).filter(|(_, split)| **split == self).map(|(entry, _)| *entry).collect()
    }
}

impl Dice {
    pub fn new(seed: &str, split: Split) -> Self {
        Self { random: StdRng::seed_from_u64(u128::from_le_bytes(Digest::of(seed).0) as u64), split }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.random_ratio(percent, 100)
    }

    pub fn within(&mut self, range: std::ops::Range<usize>) -> usize {
        self.random.random_range(range)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.random.random_range(low..high)
    }

    pub fn any<'a, T>(&mut self, list: &'a [T]) -> &'a T {
        &list[self.within(0..list.len())]
    }

    pub fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<_> = items.into_iter().collect();
        items.shuffle(&mut self.random);
        items
    }

    pub fn one_of<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.shuffled(items).pop()
    }

    /// One of this split's wordings.
    pub fn worded(&mut self, story: &Story, which: fn(&Wordings) -> &Vec<Text>) -> Text {
        let own = which(&story.wordings[self.split as usize]);
        own[self.within(0..own.len())]
    }

    /// One of this split's share of the list.
    pub fn dealt(&mut self, list: &[Text]) -> Text {
        let share = self.split.share(list);
        share[self.within(0..share.len())]
    }
}
