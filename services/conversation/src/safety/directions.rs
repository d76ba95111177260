//! How a proposed drug would be given: the dose, frequency and route that stand beside its name.

use std::ops::Range;

use anamnesis_core::Quantity;
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::phrases::words;
use anamnesis_ontology::drugs::{self, Mention, Route, sig};
use itertools::Itertools;

use super::Proposed;
use super::wording::starts_with_cue;

/// The kinds of words, in `sigs.tsv`, that directions are made of.
const DIRECTIONS: [&str; 8] =
    ["another dose", "form", "joint", "link", "next dose", "no single course", "piece", "single dose"];

/// Each mention with its own directions.
pub(super) fn drugs_in(text: &str, mentions: Vec<Mention>, ontology: &Ontology, is_new: bool) -> Vec<Proposed> {
    // Between two drugs, what follows the last "and" is the second's: "aspirin and 2 g of IV vancomycin".
    let borders = mentions.iter().tuple_windows().map(|(one, next)| {
        let between = &text[one.range.end..next.range.start];
        let joints = sig::cues(between, "joint").map(|joint| joint.start).chain(between.rfind(", "));
        one.range.end + joints.max().unwrap_or(between.len())
    });
    let borders = [0].into_iter().chain(borders).chain([text.len()]).tuple_windows();
    let proposed = mentions.iter().zip(borders).map(|(mention, (start, end))| {
        let before = text[start..mention.range.start].rsplit(['?', ';']).next().unwrap_or_default();
        let before = before.rsplit(". ").next().unwrap_or_default();
        let after = text[mention.range.end..end].split(". ").next().unwrap_or_default();
        let (first, later) = regimen(Proposed::of(mention.set.clone(), is_new), before, after);
        let route = route_after(after).or_else(|| route_before(before)).or_else(|| {
            let written = format!("{before}{}{after}", &text[mention.range.clone()]);
            Route::usual_for(&written[before.len()..], None)
                .or_else(|| usual_route(mention.set.name(), &written, first.dose.as_ref(), first.times_per_day))
        });
        // The flu vaccine that goes into the nose is another vaccine.
        let routes = routes_beside(after).into_iter().filter(|_| mention.set.is_vaccine());
        let mut kinds = routes.map(|(_, route)| format!("{} {}", route.name(), mention.set.name()));
        let set = kinds.find_map(|name| ontology.drugs.lookup(&name)).unwrap_or(first.set);
        Proposed { set, route, later, ..first }
    });
    proposed.collect()
}

/// The route of an ingredient at this dose, this often, or with one of these words: weekly semaglutide is injected.
pub(super) fn usual_route(name: &str, written: &str, dose: Option<&Quantity>, times: Option<f64>) -> Option<Route> {
    let weekly = times.filter(|times| *times < 0.5).map(|_| "weekly");
    // A brand among the words is another drug's.
    let signs = words(written).map(|word| &written[word]).filter(|word| Route::usual_for(word, None).is_none());
    let mut signs = signs.chain(weekly);
    Route::usual_for(name, dose).or_else(|| signs.find_map(|sign| Route::usual_for(&format!("{name} {sign}"), None)))
}

/// The first step and the later ones, each with its own frequency: "300 mg, then 75 mg daily".
fn regimen(drug: Proposed, before: &str, after: &str) -> (Proposed, Vec<Proposed>) {
    let is_division = |text: &str| text.eq_ignore_ascii_case("divided");
    let turns = sig::cues(after, "another dose").filter(|cue| !is_division(&after[cue.clone()]));
    let turns = turns.map(|cue| cue.start).collect_vec();
    let ends_with = |kind, text: &str| sig::cues(text, kind).any(|cue| text[cue.end..].trim().is_empty());
    let listed = drugs::doses(after).into_iter().map(|(place, _)| place).tuple_windows().filter(|(last, next)| {
        let gap = &after[last.end..next.start];
        let is_listed = gap.trim_end().ends_with([',', '-']) || ends_with("joint", gap) || ends_with("next dose", gap);
        is_listed && !turns.iter().any(|turn| (last.end..next.start).contains(turn))
    });
    let cuts = listed.map(|(_, next)| next.start).chain(turns.iter().copied()).chain([0, after.len()]).sorted();
    let mut steps: Vec<Proposed> = Vec::new();
    for (start, end) in cuts.tuple_windows() {
        let (text, lead) = (&after[start..end], if steps.is_empty() { before } else { "" });
        let frequency = drugs::frequencies(text).into_iter().next();
        let mut step = Proposed {
            dose: first_dose(text).or_else(|| first_dose(lead)),
            times_per_day: frequency.as_ref().map(|(_, times)| *times),
            is_single: [text, lead].iter().any(|text| sig::cues(text, "single dose").next().is_some()),
            is_added: drugs::frequencies(&after[..start]).last().is_some_and(|(last, _)| {
                matches!(after[last.end..start].trim_matches([' ', ',']), "and" | "plus")
                    && frequency.is_some()
                    && !turns.contains(&start)
            }),
            ..drug.clone()
        };
        // "Daily methotrexate", "10 mg/day".
        let leading = drugs::frequencies(lead).pop().filter(|(place, _)| lead[place.end..].trim().is_empty());
        let per = drugs::doses(text).first().map(|(dose, _)| text[dose.end..].to_lowercase());
        let is_daily = per.is_some_and(|per| per.starts_with("/d") && !per.starts_with("/dose"));
        step.times_per_day = step.times_per_day.or(leading.map(|(_, times)| times)).or(is_daily.then_some(1.0));
        // "2 g a day divided bid" gives the day's total.
        if is_daily || words(text).any(|word| is_division(&text[word])) {
            let times = drugs::frequencies(text).into_iter().map(|(_, times)| times).fold(1.0, f64::max);
            step.dose.iter_mut().for_each(|dose| dose.number /= times);
            step.times_per_day = step.times_per_day.map(|own| if times > 1.0 { times } else { own });
        }
        if let Some(last) = steps.last() {
            step.route = route_after(text);
            // "Then check her potassium daily" is no step.
            let frequency = frequency.filter(|(place, _)| place.start < end_of_dosing(text, &DIRECTIONS));
            if step.dose.is_none() && frequency.is_none() && step.route.is_none() {
                continue;
            }
            // What a change does not mention stays: "500 mg bid, then 1000 mg", "weekly, then daily".
            if frequency.is_some_and(|(place, _)| !text[..place.start].contains(|c: char| c.is_ascii_digit())) {
                step.dose = step.dose.or_else(|| last.dose.clone());
            }
            let goes_on = turns.contains(&start) && !step.is_single;
            step.times_per_day = step.times_per_day.or(last.times_per_day.filter(|_| goes_on));
        }
        steps.push(step);
    }
    let mut steps = steps.into_iter().skip_while(|step| step.dose.is_none() && step.times_per_day.is_none());
    (steps.next().unwrap_or(drug), steps.collect())
}

/// Where the first word stands that is no number, dose, frequency, route or word of these kinds.
fn end_of_dosing(text: &str, kinds: &[&'static str]) -> usize {
    let doses = drugs::doses(text).into_iter().map(|(place, _)| place);
    let known = doses
        .chain(drugs::frequencies(text).into_iter().map(|(place, _)| place))
        .chain(Route::told_in(text).into_iter().map(|(place, _)| place))
        .chain(kinds.iter().flat_map(|kind| sig::cues(text, kind)))
        .collect_vec();
    let mut starts = words(text).map(|word| word.start).filter(|at| text[*at..].starts_with(char::is_alphabetic));
    starts.find(|at| !known.iter().any(|place| place.contains(at))).unwrap_or(text.len())
}

/// The routes in the directions that a text starts with.
fn routes_beside(text: &str) -> Vec<(Range<usize>, Route)> {
    let end = end_of_dosing(text, &DIRECTIONS);
    Route::told_in(text).into_iter().filter(|(place, _)| place.start < end).collect()
}

/// A local route turns most checks off, so it counts only as part of the product's name: not in "fluconazole, she has a
/// vaginal infection", "fluconazole 150 mg vaginal infection" or "diclofenac gel or tablets".
pub(super) fn route_after(after: &str) -> Option<Route> {
    let marks = [", ", ";", ":", "?", "(", " -", "–", "—", "+", "\n"].iter().filter_map(|mark| after.find(mark));
    let word = end_of_dosing(after, &["form", "piece"]);
    let end = marks.fold(word, usize::min);
    let is_whole = end < word || end == after.len() || starts_with_cue(&after[end..]);
    let mut routes = routes_beside(after).into_iter();
    let (_, first) = routes.find(|(place, route)| !route.is_local() || is_whole && place.start < end)?;
    let other = routes.find(|(place, route)| first.is_local() && !route.is_local() && place.start >= end);
    Some(other.map_or(first, |(_, route)| route))
}

/// "Topical diclofenac", "IV 2 g vancomycin".
fn route_before(before: &str) -> Option<Route> {
    let (place, route) = Route::told_in(before).pop()?;
    let gap = &before[place.end..];
    (end_of_dosing(gap, &["form"]) == gap.len() && !gap.contains([',', ':', '-', '+', '/', ')'])).then_some(route)
}

/// With any count beside it: "2 x 500 mg", "two 500 mg tablets", "500 mg, 2 tablets tid".
fn first_dose(text: &str) -> Option<Quantity> {
    let (place, dose) = drugs::doses(text).into_iter().next()?;
    let mut before = words(&text[..place.start]).map(|word| text[word].to_lowercase()).collect_vec();
    before.retain(|word| !matches!(word.as_str(), "x" | "of" | "tabs" | "tablets"));
    let counts = [
        ("2", 2.0),
        ("2x", 2.0),
        ("two", 2.0),
        ("3", 3.0),
        ("3x", 3.0),
        ("three", 3.0),
        ("4", 4.0),
        ("4x", 4.0),
        ("four", 4.0),
    ];
    let is_range = text[..place.start].trim_end().ends_with(['-', '/']);
    let count = counts.iter().find(|(word, _)| !is_range && before.last().is_some_and(|last| last == word));
    // "(2 tablets)" only restates the dose, and a count past the frequency is the supply.
    let rest = &text[place.end..];
    let taken =
        drugs::frequencies(rest).first().map(|(often, _)| &rest[..often.start]).filter(|taken| !taken.contains('('));
    let pieces = || Some(sig::counts(taken?).first()?[1].number.max(1.0));
    Some(Quantity { number: dose.number * count.map(|(_, count)| *count).or_else(pieces).unwrap_or(1.0), ..dose })
}
