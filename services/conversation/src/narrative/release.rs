//! Puts the answer together: the checked sentences, the evidence that they leave unsaid, and what the rules add.

use anamnesis_core::{Alert, AlertKind, Answer, AnswerStatus, Result};
use anamnesis_memory::query::DRUG_LISTS;
use itertools::Itertools;
use serde_json::json;

use super::checker::{MARKS, Standing};
use super::prompt::dated;
use super::reading::{Reading, Sense};
use super::writer::Written;
use super::{Brief, Evidence, records};
use crate::ask::Consultation;
use crate::chat::personal;
use crate::instructions::Rule;
use crate::instructions::shape::shape;
use crate::{reply, safety};

pub(super) fn answer(
    consultation: &Consultation,
    brief: &Brief,
    written: &Written,
    standing: &Standing,
) -> Result<Answer> {
    let is_cited = |line: &Evidence| written.accepted().any(|sentence| sentence.evidence.contains(&line.number));
    let shown = brief.evidence.iter().filter(|line| line.bears || is_cited(line)).collect_vec();
    // The rules and the model must both find that the evidence answers. An account of a visit needs no such judgment.
    let is_doubted = written.has_abstained && !brief.is_of_scope;

    let mut lines = Vec::from_iter(
        Some(written.accepted().map(|sentence| &sentence.text).join(" ")).filter(|text| !text.is_empty()),
    );
    match &written.failure {
        Some(failure) => lines.push(format!("The generator could not be used ({failure}), so the chart is quoted:")),
        None if is_doubted => lines.push("The nearest evidence, which may not answer it:".into()),
        None if lines.is_empty() => lines.push("From the chart:".into()),
        None => {}
    }
    lines.extend(shown.iter().map(|line| source_line(line, written)));
    lines.extend(brief.remarks.iter().cloned());
    lines.extend(limits(consultation));

    let status = if is_doubted { AnswerStatus::Unsupported } else { AnswerStatus::Answered };
    let mut answer = Answer {
        citations: shown.iter().flat_map(|line| &line.citations).unique().cloned().collect(),
        understood: Some(brief.understood.clone()),
        ..Answer::new(status, lines.join("\n"))
    };
    if !consultation.manner.ablation.no_safety {
        add_by_rule(consultation, &shown, standing, &mut answer)?;
    }
    shape(consultation, None, answer)
}

/// What the reader did not get to see.
pub(super) fn limits(consultation: &Consultation) -> impl Iterator<Item = String> {
    let cut = consultation.context.as_of.map(|cut| format!("The chart is read as of {}.", cut.spelled()));
    let restricted = "Some records are restricted, so this answer may be incomplete.";
    cut.into_iter().chain(consultation.chart.incomplete.then(|| restricted.into()))
}

/// A line is quoted unless the sentences repeat it word for word, so that the generator can neither omit nor shade it.
fn source_line(line: &Evidence, written: &Written) -> String {
    let citing = written.accepted().filter(|sentence| sentence.evidence.contains(&line.number));
    let said = MARKS.replace_all(&citing.map(|sentence| &sentence.text).join(" "), "").into_owned();
    let is_said = said.trim_end_matches('.') == line.text.trim_end_matches('.');
    let mark =
        line.time.map_or(format!("[{}]", line.number), |time| format!("[{}] {}", line.number, dated(Some(time))));
    let joint = if line.time.is_some() { ":" } else { "" };
    match (is_said && !line.is_general, line.is_quote) {
        (true, _) => format!("{mark} ({})", line.citations.first().map_or("chart", |citation| citation.source.kind())),
        (false, true) => format!("{mark}{joint} \"{}\"", line.text),
        (false, false) => format!("{mark}{joint} {}", line.text),
    }
}

/// Allergies, conflicts and what has changed since. The generator has no say in these.
fn add_by_rule(
    consultation: &Consultation,
    shown: &[&Evidence],
    standing: &Standing,
    answer: &mut Answer,
) -> Result<()> {
    let Consultation { chart, context, platform, .. } = consultation;
    let ontology = &platform.ontology;
    let mut alerts = consultation.alerts_for(&answer.citations);
    let (mut drugs, mut speaks_of_allergy) = (Vec::new(), false);
    for line in shown.iter().filter(|line| line.bears) {
        let reading = Reading::of(&line.text, ontology);
        let outdated = |text: String| Alert { kind: AlertKind::Outdated, text };
        if line.is_quote && standing.check(&reading, ontology).is_err() {
            alerts.push(outdated(format!(
                "[{}] ({}) differs from the chart as it now stands.",
                line.number,
                dated(line.time)
            )));
        }
        for term in &reading.terms {
            speaks_of_allergy |= term.is(&["allergy"]);
            let Sense::Drug(drug) = &term.sense else { continue };
            let is_alone = reading.clause_of(term).filter(|other| other.is_drug()).count() == 1;
            if is_alone
                && reading.clause_of(term).any(|other| other.is(&["stop", "hold"]))
                && standing.is_taken(drug, ontology)
            {
                alerts.push(outdated(format!("The chart has {} among the current drugs.", drug.name())));
            }
            drugs.push(drug.clone());
        }
    }
    let named =
        chart.of_kinds(&DRUG_LISTS).filter(|fact| drugs.iter().any(|drug| ontology.drugs.covers(drug, &fact.concept)));
    let mut found = consultation.alerts_for(&named.flat_map(|fact| fact.citations()).collect_vec());
    found.extend(
        safety::named_in(&answer.text, chart, ontology, context)
            .into_iter()
            .filter(|alert| alert.kind == AlertKind::Allergy),
    );
    alerts.extend(found.into_iter().filter(|alert| matches!(alert.kind, AlertKind::Allergy | AlertKind::Conflict)));
    answer.alerts = alerts.into_iter().unique_by(|alert| alert.text.clone()).collect();

    let is_added_anyway = consultation.instructions.contains(&Rule::ShowAllergies);
    if (speaks_of_allergy || !drugs.is_empty()) && !standing.allergies.is_empty() && !is_added_anyway {
        let allergies = reply::answer(&personal::current_allergies(), chart, ontology, context)?;
        let new = allergies.text.lines().filter(|line| !answer.text.contains(line)).join("\n");
        answer.text = format!("{}\n{new}", answer.text);
        answer.citations.extend(allergies.citations);
    }
    Ok(())
}

/// The audit log has that it was shown, and of which records, and none of its words.
pub(super) fn explanation(consultation: &Consultation, brief: &Brief, written: &Written) -> Result<serde_json::Value> {
    let Consultation { platform, permit, .. } = consultation;
    platform.store.release(permit, &"explain", "The prompt and its evidence were shown.", records(&brief.evidence))?;
    let Written { sent, generated, .. } = written;
    Ok(json!({
        "prompt": {"system": sent.system, "user": sent.user},
        "evidence": brief.evidence,
        "adapter": sent.adapters.first().map(|adapter| &adapter.name),
        "output": generated.text,
        "sentences": written.sentences,
        "sentences_written": written.sentences.len(),
        "sentences_accepted": written.accepted().count(),
        "abstained": written.has_abstained,
        "prompt_tokens": generated.prompt_tokens,
        "written_tokens": generated.written_tokens,
    }))
}
