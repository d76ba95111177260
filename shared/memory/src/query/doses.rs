//! What a drug chart leaves unsaid: the doses of a ward that sends none, and the volume of a diluent.

use anamnesis_core::{Fact, FactKind, Quantity, Status, Value};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Item;
use super::window::{Bounds, Moment};
use super::{Dated, Executor, Omission, Row, Selected, topics, words};
use crate::Chart;

/// A smaller volume in an order's text is that of the concentrate, and not of what it runs in.
const SMALLEST_BAG_ML: f64 = 50.0;

/// For each admission whose doses are all charted in stays that are part of it, those stays.
pub(super) fn dosed_parts(chart: &Chart, items: &[Item]) -> FxHashMap<u32, Vec<u32>> {
    let given = items.iter().filter(|item| chart.facts[item.fact as usize].kind == FactKind::DrugGiven);
    let mut parts: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for (visit, encounter) in given.filter_map(|item| item.visit.zip(item.encounter)).unique() {
        parts.entry(visit).or_default().push(encounter);
    }
    parts.retain(|visit, parts| !parts.contains(visit));
    parts
}

/// The volume in "40 mg / 200 mL premix", where 40 mg is what was ordered, or in "100 mL bag".
pub(super) fn diluent_volume(order: &Fact) -> Option<Value> {
    let dosage = order.dosage.as_ref().filter(|_| order.kind == FactKind::DrugOrder)?;
    let Value::Quantity(dose) = dosage.dose.as_ref().filter(|dose| !topics::is_volume(dose))? else { return None };
    let key = words::key(dosage.text.as_deref()?);
    let volume = match key.split(' ').collect_vec()[..] {
        [volume, "ml", ..] => volume,
        [amount, _, volume, "ml", ..] if amount.parse() == Ok(dose.number) => volume,
        _ => return None,
    };
    let volume = volume.parse().ok().filter(|volume: &f64| volume.is_finite() && *volume >= SMALLEST_BAG_ML)?;
    Some(Value::Quantity(Quantity::new(volume, "mL")))
}

/// An order that was stopped with no dose, route or start was withdrawn, if others of its visit have them.
pub(super) fn leave_out_the_withdrawn(selected: &mut Selected) {
    let is_adrift = adrift(selected);
    selected.require(Omission::NeverStarted, |row| {
        !(is_adrift(row) && row.fact.status == Status::Stopped && row.fact.dosage.is_none())
    });
}

/// Whether an order has no start though others of its visit have one.
pub(super) fn adrift(selected: &Selected) -> impl Fn(Row) -> bool + use<> {
    let is_timed = |row: &&Row| row.dated() == Dated::Exactly && row.fact.kind == FactKind::DrugOrder;
    let timed: FxHashSet<u32> = selected.rows.iter().filter(is_timed).filter_map(|row| row.item.visit).collect();
    move |row| row.dated() == Dated::Ordered && row.item.visit.is_some_and(|visit| timed.contains(&visit))
}

impl Executor<'_> {
    /// Whether some admission has charted doses only in its emergency or intensive care stays.
    pub fn lacks_ward_doses(&self) -> bool {
        !self.catalog.dosed_parts.is_empty()
    }

    /// Whether an order took effect on a ward that charts no doses, so that their absence says nothing.
    pub fn is_off_the_dose_chart(&self, order: Row) -> bool {
        let Some(parts) = order.item.visit.and_then(|visit| self.catalog.dosed_parts.get(&visit)) else { return false };
        let holds = |part: &u32| {
            let stay = &self.chart.facts[*part as usize];
            let period = Bounds { from: stay.time.map(Moment::from), to: stay.end.map(Moment::from) };
            order.item.moment.is_none_or(|start| period.holds(start) != Some(false))
        };
        !parts.iter().any(holds)
    }
}
