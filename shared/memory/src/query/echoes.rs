//! Notes repeat structured records and one another. What they repeat is counted once, and by the structured record.

use anamnesis_core::FactKind;
use anamnesis_ontology::drugs::Drugs;
use anamnesis_ontology::prose;
use rustc_hash::FxHashSet;

use super::window::DAY_MS;
use super::{Dated, Row, Selected, Selection, Topic};

/// What a note's mention and a structured record share when they speak of one thing.
pub(super) fn sameness<'a>(row: &Row<'a>) -> &'a str {
    let code =
        |system| row.concept().codings.iter().find(|coding| coding.system == system).map(|coding| coding.code.as_str());
    let is_coded = matches!(row.fact.kind, FactKind::Problem | FactKind::Procedure);
    let code = code(anamnesis_core::system::ICD10CM).or_else(|| code(anamnesis_core::system::SNOMED));
    code.filter(|_| is_coded).unwrap_or(row.identity())
}

/// Takes out what notes only repeat, of a structured record or of one another. A mention is news if nothing structured
/// tells of the thing, or if it is an event with a date of its own on which none does.
pub(super) fn prefer_structured<'a>(selected: &mut Selected<'a>, selection: &Selection, drugs: &Drugs) -> Vec<Row<'a>> {
    if !selected.rows.iter().any(|row| row.item.is_prose) {
        return Vec::new();
    }
    // One listed allergy, or one ordered statin, does not stand for another that only a note tells of.
    let names_many = |name: &str| {
        selection.topic == Topic::Allergy
            || selection.topic.is_drug() && drugs.lookup(name).is_some_and(|set| set.is_class())
    };
    let is_one_thing = matches!(&selection.names[..], [name] if !names_many(name)) && !selection.topic.is_measured();
    let thing = |row: &Row<'a>| (if is_one_thing { "" } else { sameness(row) }, &row.fact.body.subject);
    let day = |row: &Row| row.item.moment.map(|moment| moment.wall.div_euclid(DAY_MS));
    let structured = selected.rows.iter().filter(|row| !row.item.is_prose);
    let (things, days): (FxHashSet<_>, FxHashSet<_>) =
        structured.map(|row| (thing(row), (thing(row), day(row)))).unzip();
    let is_dated = |row: &Row| row.dated() == Dated::Exactly && row.time().is_some();
    let dated: FxHashSet<_> = selected.rows.iter().filter(|row| is_dated(row)).map(thing).collect();
    let mut seen = FxHashSet::default();
    selected.sift(|row| {
        if !row.item.is_prose {
            return true;
        }
        let is_event = is_dated(&row) && !matches!(row.fact.kind, FactKind::Problem | FactKind::Allergy);
        let is_news = !things.contains(&thing(&row)) || is_event && !days.contains(&(thing(&row), day(&row)));
        let adds_nothing =
            !is_dated(&row) && row.value().is_none() && !row.fact.kind.is_drug() && dated.contains(&thing(&row));
        let telling = (
            sameness(&row),
            &row.fact.body.subject,
            row.fact.status,
            day(&row).filter(|_| is_dated(&row)),
            row.shown_value(),
            prose::is_earlier_value(row.fact),
        );
        is_news && !adds_nothing && seen.insert(telling)
    })
}
