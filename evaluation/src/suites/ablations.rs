//! What each part adds, on the narrative questions.

use anamnesis_conversation::ask::AdapterChoice;
use anamnesis_core::Result;

use super::{Ward, narrative};
use crate::{Ablated, Setup};

pub(super) fn run(ward: &Ward, setup: &Setup) -> Result<Vec<Ablated>> {
    let bare = Setup { adapter: AdapterChoice::Without, no_guard: true, ..Setup::default() };
    let adapter = setup.adapter.clone();
    let rows = [
        ("weights alone", Setup { weights_alone: true, ..bare.clone() }),
        ("keywords alone", Setup { keywords_only: true, ..bare.clone() }),
        ("retrieval", bare.clone()),
        ("retrieval and adapter", Setup { adapter: adapter.clone(), ..bare.clone() }),
        ("retrieval and guard", Setup { no_guard: false, ..bare }),
        ("retrieval, adapter and guard", Setup { adapter, ..Setup::default() }),
    ];
    let measure = |(name, setup): (&str, Setup)| {
        let figures = narrative::figures(&narrative::outcomes(ward, &setup)?);
        Ok(Ablated { setup: name.into(), figures: figures.into_iter().flatten().collect() })
    };
    rows.into_iter().map(measure).collect()
}
