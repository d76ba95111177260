//! Each threshold that a site can set, over its range. Choosing by these is tuning, so they never see the test split.

use anamnesis_conversation::ask::USUALLY_RECALLED;
use anamnesis_conversation::chat::gate::Gate;
use anamnesis_conversation::chat::{Message, chat};
use anamnesis_conversation::narrative::{Generation, USUAL_BUDGET};
use anamnesis_core::Result;
use anamnesis_memory::Platform;
use anamnesis_store::{Action, Item, Owner};
use itertools::Itertools;

use super::asker::WORDINGS;
use super::{Request, Ward, narrative, recall};
use crate::generator::{NOW, Split};
use crate::{Figure, Point, Sweep};

const RECALL_LIMITS: [usize; 6] = [1, 2, 3, 5, 10, 20];
const PROMPT_BUDGETS: [usize; 3] = [USUAL_BUDGET / 2, USUAL_BUDGET, 2 * USUAL_BUDGET];
const GATE_THRESHOLDS: [f64; 7] = [0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9];

pub(super) fn run(platform: &Platform, request: &Request) -> Result<Vec<Sweep>> {
    let ward = Ward::open(platform, &Request { split: Split::Development, ..request.clone() })?;
    // The gate comes last, since it writes to the charts.
    Ok(vec![recall_limit(&ward, request)?, prompt_budget(&ward, request)?, gate(&ward)?])
}

fn point(value: f64, figures: impl IntoIterator<Item = Option<Figure>>) -> Point {
    Point { value, figures: figures.into_iter().flatten().collect() }
}

fn recall_limit(ward: &Ward, request: &Request) -> Result<Sweep> {
    let ranked = recall::ranked(ward, &request.setup, RECALL_LIMITS[RECALL_LIMITS.len() - 1])?;
    let ranks = ranked.into_iter().map(|(_, rank)| rank).collect_vec();
    let found = |limit| recall::within(&ranks, limit).map(|figure| Figure { name: "recall".into(), ..figure });
    let points = RECALL_LIMITS.map(|limit| point(limit as f64, [found(limit)]));
    Ok(Sweep { threshold: "recall limit".into(), default: USUALLY_RECALLED as f64, points: points.into() })
}

fn prompt_budget(ward: &Ward, request: &Request) -> Result<Sweep> {
    let (store, mut points) = (&ward.sandbox.platform.store, Vec::new());
    for budget in PROMPT_BUDGETS {
        let setting = Generation { budget: Some(budget), ..Generation::default() };
        let permit = store.permit(&ward.sandbox.caller, Action::Configure)?;
        store.write(&permit, |transaction| transaction.put(Owner::Tenant, Generation::KIND, &setting))?;
        points.push(point(budget as f64, narrative::figures(&narrative::outcomes(ward, &request.setup)?)));
    }
    Ok(Sweep { threshold: "generation.budget".into(), default: USUAL_BUDGET as f64, points })
}

/// What the notes tell is worth keeping, and small talk is not.
fn gate(ward: &Ward) -> Result<Sweep> {
    let mut scored = Vec::new();
    for (place, (patient, chart)) in ward.patients.iter().enumerate() {
        let told = chart.truth.narratives.iter().flat_map(|narrative| &narrative.evidence);
        let told = told.map(|evidence| (evidence.sentence.as_str(), true)).unique();
        let idle = if place == 0 { Split::Development.share(WORDINGS.get("small talk")) } else { Vec::new() };
        for (message, is_worth) in told.chain(idle.into_iter().map(|message| (message, false))) {
            let message = Message { message: message.into(), now: Some(NOW.parse()?), ..Message::default() };
            scored.push((is_worth, chat(&ward.sandbox.platform, &ward.sandbox.caller, *patient, &message)?.gate.score));
        }
    }
    let points = GATE_THRESHOLDS.map(|threshold| {
        let kept = |wanted| {
            scored.iter().filter(move |(is_worth, _)| *is_worth == wanted).map(move |(_, score)| *score >= threshold)
        };
        point(threshold, [Figure::share("facts_kept", kept(true)), Figure::share("small_talk_kept", kept(false))])
    });
    Ok(Sweep { threshold: "gate.threshold".into(), default: Gate::default().threshold, points: points.into() })
}
