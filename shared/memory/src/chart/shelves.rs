//! Ways into a chart's facts that spare a large chart a scan of them all.

use anamnesis_core::{Assertion, Fact, FactKind, Memory, MemoryId, Status, Subject};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Chart;

/// Positions in the chart's facts.
pub(crate) struct Shelves {
    by_kind: FxHashMap<FactKind, Vec<u32>>,
    ids: Vec<MemoryId>,
    series: Vec<Vec<u32>>,
}

impl Shelves {
    fn of(facts: &[Memory<Fact>]) -> Self {
        let (mut by_kind, mut series) = (FxHashMap::<_, Vec<u32>>::default(), FxHashMap::<_, Vec<u32>>::default());
        for (at, fact) in (0..).zip(facts) {
            by_kind.entry(fact.kind).or_default().push(at);
            let stands = fact.subject == Subject::Patient
                && fact.assertion == Assertion::Present
                && fact.status != Status::Cancelled;
            if fact.kind == FactKind::Result && stands {
                let parts = fact.components.iter().filter(|part| part.value.is_some()).map(|part| &part.concept);
                let form = (fact.value.as_ref().map(std::mem::discriminant), fact.origin.quote().is_some());
                series.entry((&fact.concept, form, parts.collect_vec())).or_default().push(at);
            }
        }
        Self { by_kind, ids: facts.iter().map(|fact| fact.id).collect(), series: series.into_values().collect() }
    }
}

impl Chart {
    fn shelves(&self) -> &Shelves {
        self.shelves.get_or_init(|| Shelves::of(&self.facts))
    }

    /// In the chart's order.
    pub fn of_kinds<'a>(&'a self, kinds: &[FactKind]) -> impl Iterator<Item = &'a Memory<Fact>> + use<'a> {
        let shelves = kinds.iter().filter_map(|kind| self.shelves().by_kind.get(kind)).collect_vec();
        shelves.into_iter().kmerge().map(|at| &self.facts[*at as usize])
    }

    pub fn with_ids(&self, ids: &FxHashSet<MemoryId>) -> Vec<&Memory<Fact>> {
        self.shelves().ids.iter().positions(|id| ids.contains(id)).map(|at| &self.facts[at]).collect()
    }

    /// Of the patient's results that are `known`, the last of each test and those without a time, in the chart's order.
    /// Numbers and words, and records and notes, each have a last of their own.
    pub fn last_results(&self, known: impl Fn(&Memory<Fact>) -> bool) -> Vec<&Memory<Fact>> {
        let fact = |at: &u32| &self.facts[*at as usize];
        let ends = self.shelves().series.iter().flat_map(|series| {
            let (undated, dated) = series.split_at(series.partition_point(|at| fact(at).time.is_none()));
            undated.iter().filter(|at| known(fact(at))).chain(dated.iter().rfind(|at| known(fact(at))))
        });
        ends.sorted().map(fact).collect()
    }
}
