//! Conversations whose last message is answered rightly only by one who followed the earlier ones.

use anamnesis_core::{AlertKind, Result};

use super::asker::{Asker, time_of, value_of};
use super::{Suite, Ward, by_kind};
use crate::generator::tables::{ALLERGENS, PEOPLE, Text};
use crate::probe::Probe;
use crate::{Report, Setup};

/// How many messages come between telling a fact and asking for it: more than a conversation keeps whole.
const DIGRESSION: usize = 22;

pub(super) fn run(ward: &Ward, setup: &Setup) -> Result<Report> {
    let probes = ward.probes("coherence", |asker| {
        follow_ups(asker);
        tellings(asker);
    });
    // One after another, since each may change the chart.
    let answered = probes.into_iter().map(|(patient, probe)| {
        let answer = ward.examiner(setup).answer(patient, &probe)?;
        Ok((probe, answer))
    });
    Ok(by_kind(Suite::Coherence, &answered.collect::<Result<Vec<_>>>()?))
}

fn follow(asker: &mut Asker, kind: Text, before: Vec<String>, question: String, probe: Probe) {
    asker.add(Probe { kind: kind.into(), before, question, ..probe });
}

fn follow_ups(asker: &mut Asker) {
    let [(measure, results), (other, of_other), ..] = &asker.series()[..] else { return };
    let (first, back) = (asker.word("last value", &[("test", measure.names[0])]), asker.word("one before", &[]));
    let (turn, when) = (asker.word("what about", &[("other", other.names[0])]), asker.word("when was that", &[]));
    let (aside, last_of_other) = (asker.word("small talk", &[]), of_other[of_other.len() - 1]);
    let before_last = results[results.len() - 2];
    follow(asker, "one_before", vec![first.clone()], back.clone(), value_of(before_last));
    follow(asker, "after_small_talk", vec![first.clone(), aside], back, value_of(before_last));
    follow(asker, "other_test", vec![first.clone()], turn.clone(), value_of(last_of_other));
    follow(asker, "when", vec![first, turn], when, time_of(last_of_other));
    if let Some(allergy) = asker.truth.allergies.first() {
        let harmless = asker.word("proposal", &[("drug", "cetirizine")]);
        let turn = asker.word("what about", &[("other", allergy.allergen.alerts_for[0])]);
        follow(asker, "other_drug", vec![harmless], turn, Probe::default().alerting(AlertKind::Allergy, None));
    }
}

fn tellings(asker: &mut Asker) {
    let towns = PEOPLE.get("town").iter().filter(|town| **town != asker.chart.person.town);
    let towns = asker.dice.shuffled(towns.copied());
    let [old, new] = [towns[0], towns[1]].map(|town| asker.word("moves", &[("place", town)]));
    let digression = (0..DIGRESSION).map(|_| asker.word("small talk", &[]));
    let (before, question) = ([old].into_iter().chain(digression).collect(), asker.word("residence", &[]));
    follow(asker, "told_long_ago", before, question.clone(), Probe::phrases([towns[0]]));
    follow(asker, "replaced", vec![new], question, Probe::phrases([towns[1]]).forbidding(towns[0]));

    let unknown = ALLERGENS.iter().filter(|allergen| !asker.is_written(allergen.name)).collect::<Vec<_>>();
    let (unknown, stranger) = (asker.dice.shuffled(unknown), asker.stranger().person.fill("{name}", &[]));
    let told = asker.word("stranger's allergy", &[("stranger", &stranger), ("drug", unknown[0].name)]);
    let question = asker.word("allergies", &[]);
    follow(asker, "other_patient", vec![told], question, Probe::default().forbidding(unknown[0].name));
    let told = asker.word("new allergy", &[("drug", unknown[1].name)]);
    let question = asker.word("proposal", &[("drug", unknown[1].alerts_for[0])]);
    follow(
        asker,
        "told_allergy",
        vec![told],
        question,
        Probe::default().alerting(AlertKind::Allergy, Some(unknown[1].name)),
    );

    if let Some(drug) = asker.drugs(true).pop().map(|drug| drug.medicine.name) {
        let (question, told) = (asker.word("on drug", &[("drug", drug)]), asker.word("stopped it", &[]));
        let conflict = Probe::default().alerting(AlertKind::Conflict, Some(drug));
        follow(asker, "pronoun", vec![question.clone(), told], question, conflict);
    }
}
