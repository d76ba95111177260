//! What a drug chart leaves unsaid: the doses of a ward that sends none, and the share of each drug in a mixture.

use anamnesis_core::{Fact, FactKind, Quantity, Role, Status, Value};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Item;
use super::window::{Bounds, Moment};
use super::{Dated, Executor, Omission, Row, Selected, topics, words};
use crate::Chart;

/// A smaller volume in an order's text is that of the concentrate, and not of what it runs in.
const SMALLEST_BAG_ML: f64 = 50.0;
const AMOUNTS: [&str; 4] = ["g", "mg", "mcg", "units"];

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

/// A mixture has one dose. A mass or a count of units is that of its first drug, never of what that is diluted in.
///
/// Some sources pair the figure of one part with the unit of the other. The order's text gives that away: "200 mg" for a
/// "200 mL bag" is no dose, and "2 mL" for a "2 g vial" is 2 g.
pub(super) fn share_of_mixture(fact: &Fact, ingredient: u32) -> Option<Value> {
    let dosage = fact.dosage.as_ref()?;
    let sent = dosage.dose.as_ref()?;
    let is_pair =
        fact.kind == FactKind::DrugOrder && fact.links(Role::Drug).filter(|link| link.name.is_some()).count() == 2;
    let key = dosage.text.as_deref().filter(|_| is_pair).map(words::key).unwrap_or_default();
    let text = key.split(' ').collect_vec();
    let Value::Quantity(dose) = sent else { return (ingredient == 0).then(|| sent.clone()) };
    let stated = text.iter().tuple_windows().filter(|(number, _)| number.parse() == Ok(dose.number));
    let (volumes, others): (Vec<&str>, Vec<&str>) = stated.map(|(_, unit)| *unit).partition(|unit| *unit == "ml");
    let amount = others.into_iter().find(|unit| AMOUNTS.contains(unit));
    match (ingredient, topics::is_volume(sent), amount) {
        (0, true, Some(unit)) if volumes.is_empty() => Some(Value::Quantity(Quantity::new(dose.number, unit))),
        (_, true, _) if amount.is_none() || !volumes.is_empty() => Some(sent.clone()),
        (0, _, _) => (amount.is_some() || volumes.is_empty() || dose.number < SMALLEST_BAG_ML).then(|| sent.clone()),
        _ => diluent_volume(&text, dose),
    }
}

/// The volume in "40 mg / 200 mL premix", where 40 mg is what was ordered, or in "100 mL bag".
fn diluent_volume(text: &[&str], dose: &Quantity) -> Option<Value> {
    let volume = match *text {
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
