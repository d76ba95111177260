//! The results that the rules are held against.

use anamnesis_core::{Comparator, DetailKind, FactKind, Value};
use anamnesis_memory::query::{Computed, Executor, Score, words};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::case::{Case, KnownMeasures, is_known, values, when};
use super::finding::Entry;

pub(crate) const PREGNANCY_TESTS: [&str; 3] = ["pregnancy test", "pregnancy status", "hCG"];
/// In mIU/mL: the usual cut-off of a positive test.
const POSITIVE_HCG: f64 = 25.0;

#[derive(Clone)]
pub(super) struct Reading<'a> {
    pub entry: Entry<'a>,
    pub value: Value,
    /// "eGFR 22 mL/min"
    pub text: String,
}

impl Reading<'_> {
    fn order(&self) -> (bool, Option<i64>) {
        (matches!(self.entry, Entry::Supposed(_)), when(&self.entry).map(|time| time.instant()))
    }

    fn is_number(&self) -> bool {
        matches!(self.value, Value::Quantity(_))
    }

    fn is_told(&self) -> bool {
        self.entry.origin.quote().is_some()
    }

    /// For a pregnancy test of any kind. `None` where it does not tell.
    pub fn shows_pregnancy(&self) -> Option<bool> {
        match &self.value {
            Value::Quantity(hcg) => Some(match hcg.comparator {
                Some(Comparator::Below | Comparator::AtMost) => false,
                _ => hcg.number >= POSITIVE_HCG,
            }),
            Value::Boolean(is_positive) => Some(*is_positive),
            other => {
                let (text, key) = (other.to_string(), words::key(&other.to_string()));
                let says = |any: &[&str]| any.iter().any(|word| words::holds(&key, word));
                let flags = || self.entry.details(DetailKind::Interpretation).flat_map(|flag| &flag.codings);
                let is_flagged = flags().any(|flag| ["A", "H", "HH", "POS"].contains(&flag.code.as_str()));
                // No laboratory gives an hCG to three decimals.
                let is_thousands =
                    text.split_once(',').is_some_and(|(_, rest)| rest.len() == 3 && rest.parse::<u16>().is_ok());
                let is_negative = says(&["neg", "negative", "not", "non"]);
                let is_positive = says(&["detected", "pos", "positive", "pregnant"]) || is_flagged || is_thousands;
                (is_negative || is_positive).then_some(!is_negative)
            }
        }
    }
}

impl<'a> Case<'a> {
    /// The last structured number of a measure, and what has come since, the latest first. A note's value or a hemolysed
    /// sample never hides that number; only the question's own value does.
    pub fn latest(&self, measure: &str) -> &[Reading<'a>] {
        self.readings.get_or_init(|| self.read_results()).get(measure).map_or(&[], Vec::as_slice)
    }

    fn read_results(&self) -> FxHashMap<&'static str, Vec<Reading<'a>>> {
        let shown = self.chart.last_results(|fact| is_known(fact, self.context)).into_iter().map(Entry::Shown);
        let entries = self.hidden(&[FactKind::Result]).chain(shown).chain(self.supposed_results.clone()).collect_vec();
        let (mut known, mut all) = (KnownMeasures::default(), FxHashMap::<_, Vec<Reading>>::default());
        all.insert("eGFR", self.computed_egfr());
        for entry in &entries {
            for (concept, value) in values(entry) {
                let Some(name) = known.of(concept, self.ontology).map(|measure| measure.name()) else { continue };
                let reading = Reading { entry: entry.clone(), value: value.clone(), text: format!("{name} {value}") };
                all.entry(name).or_default().push(reading);
            }
        }
        for readings in all.values_mut() {
            readings.sort_by_key(Reading::order);
            let settles = |reading: &Reading| reading.order().0 || reading.is_number() && !reading.is_told();
            let since = readings.drain(readings.iter().rposition(settles).unwrap_or(0)..).rev();
            *readings = since.unique_by(|reading| (reading.is_number(), reading.is_told())).collect();
        }
        all
    }

    fn computed_egfr(&self) -> Vec<Reading<'a>> {
        let executor = Executor::new(self.chart, self.ontology, self.context);
        let reading = |computed: Computed<'a>| {
            let (egfr, creatinine) = (computed.value?, computed.inputs.iter().find(|input| input.row.is_some())?);
            let text = format!("eGFR {:.0} {}, computed from {}", egfr.number, egfr.unit, creatinine.text);
            Some(Reading { entry: Entry::Shown(creatinine.row?.fact), value: Value::Quantity(egfr), text })
        };
        let latest = executor.score(Score::Egfr);
        executor.score_without_notes(Score::Egfr, &latest).into_iter().chain([latest]).filter_map(reading).collect()
    }
}
