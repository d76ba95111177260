//! Which of a description's words make one question, and in which tense. The planner must understand it as it is meant.

use anamnesis_core::{Comparator, Concept, Error, FactKind, Result, system};
use anamnesis_memory::query::{Criterion, Plan, Query, Reduce, Score, Selection, State, Topic, is_passing};
use itertools::Itertools;

use super::joining::not;
use super::wording::{Joint, phrases};
use super::{Lead, Reader};
use crate::cohort::Criteria;
use crate::planner;

const HAVING: &str = "Does the patient have X?";
const HAVING_HAD: &str = "Has the patient had X?";
const TAKING: [&str; 2] = ["Is the patient on X?", "Was the patient on X?"];
const FORMERLY: &str = "Is the patient no longer on Y?";
/// It goes by when a problem began, and not by how long it stayed on the list.
const BEFALLEN: &str = "Was the patient diagnosed with X?";
/// How many joining words one criterion may hold, as "A1c between 7 and 9" does.
const MOST_JOINED: usize = 8;

pub(super) struct Reading {
    question: String,
    plan: Plan,
    /// The question asks the opposite: "at most one" is not "more than one".
    is_inverted: bool,
    start: usize,
    pub end: usize,
}

fn value_of(query: &Query) -> Option<&Criterion> {
    query.test.as_ref().or(query.select.value.as_ref())
}

impl Reading {
    pub fn criteria(&self) -> Criteria {
        let question = Criteria::Question(self.question.clone());
        if self.is_inverted { not(question) } else { question }
    }

    pub fn select(&self) -> Option<&Selection> {
        Some(&self.plan.queries().first()?.select)
    }

    fn names(&self) -> usize {
        self.plan.queries().iter().map(|query| query.select.names.len()).sum()
    }

    fn value(&self) -> Option<&Criterion> {
        value_of(self.plan.queries().first()?)
    }

    pub fn has_value(&self) -> bool {
        self.value().is_some() || matches!(self.plan, Plan::Threshold(_))
    }

    /// Whether it is a floor, and its number.
    fn bound(&self) -> Option<(bool, f64)> {
        let (is, number) = match (&self.plan, self.value()) {
            (Plan::Threshold(threshold), _) => (threshold.is, threshold.number),
            (_, Some(Criterion::Bound { is, number, .. })) => (*is, *number),
            _ => return None,
        };
        Some((matches!(is, Comparator::Above | Comparator::AtLeast), number))
    }

    /// Whether two bounds are the ends of one range, inside which one value lies, or outside which any does.
    pub fn is_range(one: &Self, other: &Self, is_outside: bool) -> bool {
        let [own, others] = [one, other].map(|side| side.select().map(|all| Selection { value: None, ..all.clone() }));
        let is_one_value = own.as_ref().is_none_or(|select| !select.pick.is_empty());
        match one.bound().zip(other.bound()) {
            Some(((true, floor), (false, ceiling)) | ((false, ceiling), (true, floor))) if own == others => {
                if is_outside {
                    ceiling <= floor
                } else {
                    floor <= ceiling && is_one_value
                }
            }
            _ => false,
        }
    }

    /// Whether `whole` only adds names, and perhaps a date or a bound for all of them, to this.
    fn opens(&self, whole: &Self) -> bool {
        self.select().zip(whole.select()).is_some_and(|(own, all)| {
            own.topic == all.topic
                && (own.state == all.state || !all.window.is_open())
                && all.names.len() + whole.plan.queries().len() > 2
        })
    }
}

impl Reader<'_> {
    pub(super) fn not_understood(&self, at: usize) -> Error {
        match self.ends(at).first() {
            Some(end) => {
                Error::invalid(format!("\"{}\" was not understood as a criterion", self.wording.typed(at, *end)))
            }
            None => Error::invalid("the description ends too soon"),
        }
    }

    /// Where a criterion that starts at `at` may end.
    fn ends(&self, at: usize) -> Vec<usize> {
        let wording = &self.wording;
        let verb = at + usize::from(wording.word(at) == "currently");
        // "Diagnosed with" is one verb, even with a date in between.
        let is_bound = |at: usize| at == verb + 1 && wording.is("binds", verb) && wording.word(at).starts_with("with");
        let own_with = (verb + 1..wording.len())
            .take_while(|at| wording.is("binds", verb) && wording.word(*at) != "for" && !wording.is("people", *at))
            .find(|at| wording.is("also", *at))
            .filter(|at| wording.word(*at) == "with" && wording.negation_at(at + 1).is_none());
        let is_denial = |end: usize| match wording.negation_at(end) {
            // "A1c not above 9" goes on, and "diabetes not on insulin" does not.
            Some((phrase, next)) if matches!(phrase.words, "not" | "never") => wording.has_lead(next),
            other => other.is_some(),
        };
        let is_end = |end: &usize| {
            *end == wording.len()
                || (wording.joint_at(*end).is_some() || is_denial(*end))
                    && Some(*end) != own_with
                    && !is_bound(*end)
                    && !wording.dangles(*end)
        };
        (at + 1..=wording.len()).filter(is_end).take(MOST_JOINED + 1).collect()
    }

    /// The shortest run that is understood, except that "stroke or TIA in 2024" is read whole, for its date's sake.
    pub(super) fn question_at(&self, at: usize, lead: Lead) -> Result<Reading> {
        let (wording, ends) = (&self.wording, self.ends(at));
        let &nearest = ends.first().ok_or_else(|| self.not_understood(at))?;
        if let Some(head) = (at + 1..nearest).find_map(|end| self.head(at, end, lead)) {
            return Ok(head);
        }
        let first = self.reading(at, nearest, lead);
        let is_listed = |end: &&usize| {
            wording.joint_at(**end).is_some_and(|(joint, used)| joint != Joint::Also && !wording.has_lead(**end + used))
        };
        let fits = |whole: &Reading| {
            // Each of "asthma and gout" stands alone, and a denial may be of both or of either.
            let is_apart = lead.negation.is_some()
                || whole
                    .select()
                    .is_some_and(|select| select.state == Some(State::Current) && select.topic != Topic::Allergy);
            // "Previously on warfarin or apixaban" is met by either, whatever became of the other.
            let is_former = (lead.is_after_former
                || wording.phrase_at("ask", at).is_some_and(|(ask, _)| ask.meaning == FORMERLY))
                && whole.select().is_some_and(|select| select.window.is_open());
            // The date of "a stroke in 2024 or a heart attack" is the stroke's alone.
            let is_dated = |end: usize| {
                (at + 1..end).any(|from| planner::window(wording.typed(from, end), &self.context).is_some())
            };
            let mut dated = ends.iter().filter(|end| **end < whole.end && is_dated(**end));
            let spreads_date =
                dated.any(|end| self.reading(at, *end, lead).is_some_and(|part| part.names() < whole.names()));
            !(is_former || spreads_date || is_apart && matches!(whole.plan, Plan::Each(_)))
                && first.as_ref().is_none_or(|first| first.opens(whole))
        };
        let longer = ends.iter().skip(1).take(ends.iter().take_while(is_listed).count()).collect_vec();
        let whole = longer.into_iter().rev().filter_map(|end| self.reading(at, *end, lead)).find(fits);
        // "Heart failure with preserved ejection fraction" is one name, and "a mother with gout" one history.
        let name = || {
            let end = *ends.get(1).filter(|_| wording.is("with", nearest))?;
            let is_name = self.ontology.terms.lookup(wording.typed(at, end)).is_some();
            let is_name = is_name && self.reading(nearest + 1, end, Lead::default()).is_none();
            let is_of_relative =
                |whole: &Reading| first.is_none() && whole.select().is_some_and(|all| all.relative.is_some());
            self.reading(at, end, lead).filter(|whole| is_name || is_of_relative(whole))
        };
        whole.or_else(name).or(first).ok_or_else(|| self.not_understood(at))
    }

    /// A criterion that another follows with no word between: "gout on warfarin", "pregnant women", "gout aged 65".
    fn head(&self, at: usize, end: usize, lead: Lead) -> Option<Reading> {
        let wording = &self.wording;
        let (is_people, age) = (self.people_at(end).is_some(), self.age_at(end).filter(|age| age.is_explicit));
        ((is_people || age.is_some() || wording.is("ask", end)) && !wording.dangles(end)).then_some(())?;
        let head = self.reading(at, end, lead)?;
        let is_current = head.select().is_some_and(|select| select.state == Some(State::Current));
        let is_finding = head.has_value() || head.select().is_some_and(|select| select.topic == Topic::Problem);
        let stands_alone = |tail: Reading| {
            tail.select().is_some_and(|select| match select.topic {
                topic if topic.is_visit() => wording.is("binds", end),
                topic => (topic.is_drug() || topic == Topic::Allergy) && !select.names.is_empty(),
            })
        };
        let tail = || self.reading(end, *self.ends(end).first()?, Lead::default());
        // "A stroke under the age of 50" is no present age.
        let is_age = age.is_some() && (is_current || wording.word(end) == "aged");
        (is_people || is_age || is_finding && tail().is_some_and(stands_alone)).then_some(head)
    }

    /// The same question, with the bound that starts at `at` in the place of its own.
    pub(super) fn rebounded(&self, first: &Reading, at: usize) -> Option<Reading> {
        let wording = &self.wording;
        let own = (first.start..first.end).find(|at| wording.is_bound(*at)).filter(|_| first.has_value())?;
        let end = *self.ends(at).first()?;
        let question = first.question.replacen(wording.typed(own, first.end), wording.typed(at, end), 1);
        Some(Reading { plan: self.planned(&question)?, question, is_inverted: false, start: at, end })
    }

    fn planned(&self, question: &str) -> Option<Plan> {
        let plan = planner::plan(question, &self.chart, self.ontology, &self.context).ok()?;
        let is_each =
            matches!(&plan, Plan::Each(queries) if queries.iter().all(|query| query.reduce == Reduce::Exists));
        (plan.is_yes_or_no() || is_each).then_some(plan)
    }

    fn reading(&self, start: usize, end: usize, lead: Lead) -> Option<Reading> {
        let wording = &self.wording;
        let typed = wording.typed(start, end);
        let plain = self.in_its_tense(start, end, typed, lead);
        let times = |reading: &Reading| reading.select()?.times;
        let inverted = (start..end).find_map(|at| {
            let (few, past) = wording.phrase_at("few", at)?;
            let opposite = [wording.typed(start, at), few.meaning, wording.typed(past, end)].join(" ");
            let reading = self.in_its_tense(start, end, opposite.trim(), lead)?;
            // In "eGFR under 30 at least twice", it is no bound of the count.
            let is_of_count = times(&reading).is_some_and(|own| plain.as_ref().and_then(times) != Some(own));
            is_of_count.then_some(Reading { is_inverted: true, ..reading })
        });
        let reading = inverted.or(plain)?;
        reading.plan.queries().iter().all(|query| self.is_as_meant(query, &reading)).then_some(reading)
    }

    fn in_its_tense(&self, start: usize, end: usize, typed: &str, lead: Lead) -> Option<Reading> {
        let wording = &self.wording;
        let asked = |form: &str, words: &str| {
            let question = form.replacen(['X', 'Y'], words, 1);
            Some(Reading { plan: self.planned(&question)?, question, is_inverted: false, start, end })
        };
        let is_past = lead.is_past || lead.is_ever;
        if let Some((phrase, rest)) = wording.phrase_at("ask", start) {
            let form = if is_past { phrase.in_the_past } else { phrase.meaning };
            let words = if form.contains('Y') { wording.typed(rest, end) } else { typed };
            let is_ever = lead.is_ever && !form.starts_with("Is ");
            return asked(&form.replacen("patient ", if is_ever { "patient ever " } else { "patient " }, 1), words);
        }
        let present = asked(HAVING, typed).filter(|_| !is_past);
        let past = || asked(&HAVING_HAD.replace("had", if lead.is_ever { "ever had" } else { "had" }), typed);
        // A result, a stay or an operation is had for good, unless a verb says otherwise: "whose A1c is above 9".
        let is_score = |name: &String| Score::of_measure(name, self.ontology).is_some();
        let lasts = |reading: &Reading| {
            wording.has("verb", start, end)
                || reading.select().is_none_or(|select| {
                    !select.topic.is_measured() && !select.topic.is_visit() || select.names.iter().any(is_score)
                })
        };
        let had = match present {
            Some(present) if lasts(&present) => Some(present),
            Some(present) => past().map(|past| if past.plan == present.plan { present } else { past }),
            None => past(),
        };
        // "Benzodiazepine" is also the name of a problem, and "digoxin" that of a test.
        let may_be_drug = had.as_ref().and_then(Reading::select).is_some_and(|select| {
            let is_drug = |name: &String| self.ontology.drugs.lookup(name).is_some();
            select.topic == Topic::Problem && !select.names.is_empty() && select.names.iter().all(is_drug)
        });
        let is_taken = |taken: &Reading| !taken.has_value() && taken.select().is_some_and(|all| all.topic.is_drug());
        let taking = if lead.is_after_former { FORMERLY } else { TAKING[usize::from(is_past || lead.is_after_past)] };
        let is_cued = lead.is_after_drug || may_be_drug;
        // For the same plan, "on statin" reads better than "have statin".
        let of_drug = had.as_ref().filter(|had| had.select().is_some_and(|select| select.topic.is_drug()));
        let fits = |taken: &Reading| is_cued && is_taken(taken) || of_drug.is_some_and(|had| had.plan == taken.plan);
        if (is_cued || of_drug.is_some())
            && let Some(taken) = asked(taking, typed).filter(fits)
        {
            return Some(taken);
        }
        let reading = had?;
        let names = reading.plan.queries().into_iter().filter(|query| query.select.topic == Topic::Problem);
        let events = names.flat_map(|query| &query.select.names).map(|name| self.is_event(name)).collect_vec();
        if !events.contains(&true) {
            return Some(reading);
        }
        let befallen = asked(BEFALLEN, typed)?;
        if befallen.plan == reading.plan { Some(reading) } else { (!events.contains(&false)).then_some(befallen) }
    }

    /// A heart attack counts once it has happened, and asthma while it lasts.
    fn is_event(&self, name: &str) -> bool {
        let mut concept = Concept::named(name);
        self.ontology.terms.code(&mut concept, FactKind::Problem);
        let code = concept.codes(system::ICD10CM).next().unwrap_or_default().replace('.', "");
        is_passing(&concept) || phrases("event").iter().any(|event| code.starts_with(event.words))
    }

    /// The planner fills in what a clinician would leave unsaid of one patient. A researcher means something else by it.
    fn is_as_meant(&self, query: &Query, reading: &Reading) -> bool {
        let (select, start, end) = (&query.select, reading.start, reading.end);
        let (wording, is_drug) = (&self.wording, select.topic.is_drug());
        let has = |role| wording.has(role, start, end);
        // "Diagnosed in 2024" does not say with what.
        let lacks_object =
            wording.is("ask", start) && select.names.is_empty() && !select.topic.is_visit() && !has("drugs");
        let lacks_object = lacks_object || select.relative.is_some() && select.names.is_empty();
        // "Five drugs" is not one drug five times.
        let counts_kinds = select.times.is_some()
            && (is_drug || select.names.is_empty() && !select.topic.is_visit())
            && !has("occasions");
        // "On warfarin over 65" and "for over 5 years" give no dose.
        let is_no_dose = match value_of(query) {
            Some(Criterion::Bound { unit, .. } | Criterion::Between { unit, .. }) => {
                is_drug && (unit.is_none() || has("spans"))
            }
            _ => false,
        };
        // A renewal starts nothing, and one session of dialysis does not keep anyone on it.
        let is_renewal = is_drug && has("starts") && select.window.from.is_some();
        let is_timeless =
            reading.question.starts_with("Is ") && select.topic == Topic::Procedure && select.window.is_open();
        // "After an admission" is not only after the last.
        let picks_anchor = select.relation.as_ref().is_some_and(|relation| {
            relation.anchor.topic.is_visit() && !relation.anchor.pick.is_empty() && !has("ranks")
        });
        // "One admission" may be exactly one, or any.
        let is_one = wording.phrase_at("one", wording.past("ask", start)).is_some_and(|(_, next)| {
            select.times.is_none() && !wording.is("or_more", next) && wording.word(next) != "of"
        });
        !(has("unread")
            || is_one
            || lacks_object
            || counts_kinds
            || is_no_dose
            || is_renewal
            || is_timeless
            || picks_anchor)
    }
}
