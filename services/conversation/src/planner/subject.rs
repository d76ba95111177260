//! What a clause is about. "Potassium" is a test or a drug, "stool" a specimen or an output: the other words decide.

use anamnesis_memory::query::{Field, Fit, Naming, Selection, Topic};

use super::clause::Clause;
use super::lexicon::{Act, Ask, Meaning, Tense};
use super::pieces::{Name, Piece, at_most_one, take};

/// Without a cue, a name is taken for the first of these that it can be. Allergies, requests, plans and family history
/// are not among them: a record of those does not say that the patient had the thing.
const LIKELIEST: [Topic; 11] = {
    use Topic::*;
    [Result, Problem, Drug, Procedure, Vaccine, Report, Microbiology, Organism, Intake, Output, Device]
};

/// Two nouns that speak of one thing, and that thing: "microbiology results", "drug allergies".
const COMPOUNDS: [(Topic, Topic); 17] = {
    use Topic::*;
    [
        (Lab, Result),
        (Vital, Result),
        (Microbiology, Result),
        (Microbiology, Lab),
        (Microbiology, Organism),
        (Microbiology, Report),
        (Organism, Result),
        (Susceptibility, Result),
        (Susceptibility, Organism),
        (Susceptibility, Microbiology),
        (Susceptibility, Drug),
        (Prescription, Drug),
        (Allergy, Drug),
        (FamilyHistory, Problem),
        (Request, Lab),
        (Request, Procedure),
        (Procedure, Result),
    ]
};

impl Clause<'_> {
    /// Takes the nouns and names, and fills in the topic and the names. `false` if there are none.
    pub(super) fn take_subject(&mut self, select: &mut Selection) -> Option<bool> {
        let nouns = take!(self.pieces, Piece::Word(Meaning::Topic(topic)) => *topic);
        let is_test = self.pieces.take(&Meaning::Test);
        select.relative = at_most_one(take!(self.pieces, Piece::Relative(relative) => relative.clone()))?;
        select.side = at_most_one(take!(self.pieces, Piece::Word(Meaning::Side(side)) => *side))?;
        let mut names = take!(self.pieces, Piece::Name(name) => name.clone());
        let has_connector = self.has_or || self.has_and;

        let implied = [
            (select.relative.is_some(), Topic::FamilyHistory),
            (self.rates_antibiotics, Topic::Susceptibility),
            (self.fields.contains(&Field::Specimen), Topic::Microbiology),
        ];
        let nouns = [nouns, implied.into_iter().filter(|(holds, _)| *holds).map(|(_, topic)| topic).collect()].concat();
        let holds = |head: Topic, other: &Topic| head == *other || COMPOUNDS.contains(&(head, *other));
        let noun = nouns.iter().copied().find(|&head| nouns.iter().all(|other| holds(head, other)));
        if noun.is_none() && !nouns.is_empty() {
            return None;
        }
        let is_drug = |name: &Name| name.fit(Topic::Drug).is_some() && name.fit(Topic::Result).is_none();
        let noun = match noun {
            Some(Topic::Microbiology) if self.order.ranks_organisms => Some(Topic::Organism),
            // "Furosemide orders".
            Some(Topic::Request) if !names.is_empty() && names.iter().all(is_drug) => Some(Topic::Prescription),
            noun => noun,
        };
        if noun == Some(Topic::Microbiology) && nouns.contains(&Topic::Organism) {
            self.fields.push(Field::Organism);
        }
        if noun == Some(Topic::Allergy) && nouns.contains(&Topic::Drug) && names.is_empty() {
            select.names.push("medication".into());
        }

        let is_route = |name: &Name| {
            name.may_be(Naming::Route)
                && name.namings.iter().all(|(fit, naming)| *fit == Fit::Loose || *naming == Naming::Route)
        };
        if let Some(at) = names
            .iter()
            .position(is_route)
            .filter(|_| select.route.is_none() && (names.len() > 1 || noun.is_some_and(Topic::is_drug)))
        {
            select.route = Some(names.remove(at).text);
        }
        let Some(topic) = self.topic(noun, &names, is_test, select) else { return names.is_empty().then_some(false) };
        select.topic = topic;
        if topic == Topic::Microbiology && noun == Some(Topic::Organism) {
            self.fields.push(Field::Organism);
        }
        for name in names {
            self.place(name, select, noun.is_some())?;
        }
        for name in std::mem::take(&mut self.excepted) {
            let mut placed = Selection::of(topic);
            self.place(name, &mut placed, true)?;
            select.without.push(placed.names.pop()?);
        }
        if select.topic == Topic::Microbiology && select.organism.is_some() {
            // "Did the urine culture grow E. coli?" is about the organism.
            select.without.is_empty().then_some(())?;
            (select.topic, select.names) =
                (Topic::Organism, select.names.is_empty().then(|| select.organism.take())?.into_iter().collect());
            self.fields.retain(|field| *field != Field::Organism);
        }
        let is_listed = select.names.len() <= 1
            || has_connector
            || select.names.iter().all(|name| self.executor.ontology.measures.lookup(name).is_some());
        let fits_route = select.route.is_none() || topic.is_drug();
        // A drug has no side: "right" is then another word.
        let fits_side = select.side.is_none() || !topic.is_drug();
        (self.names_a_test, self.has_noun) = (is_test, noun.is_some());
        let is_tested =
            topic.is_measured() || matches!(topic, Topic::Procedure | Topic::Report | Topic::Request | Topic::Organism);
        let suits = |act: &Act| match act {
            Act::Diagnosed | Act::Reported if noun == Some(Topic::Organism) => true,
            Act::Diagnosed => matches!(topic, Topic::Problem | Topic::FamilyHistory | Topic::Allergy),
            Act::Measured => is_tested,
            Act::Dispensed => topic.is_drug() || topic == Topic::Vaccine,
            Act::Reported => topic.is_drug() || matches!(topic, Topic::Problem | Topic::Allergy | Topic::FamilyHistory),
            Act::Referred => topic == Topic::Request,
            Act::Admitted => topic == Topic::Problem,
            Act::Started | Act::Stopped => !topic.is_measured(),
            Act::Taking | Act::Treated if matches!(topic, Topic::Result | Topic::Lab | Topic::Vital) => {
                *act == Act::Taking && !self.gives_reason && self.tenses.first() != Some(&Tense::Present)
            }
            Act::Found => !topic.is_drug(),
            Act::Ordered | Act::Taking | Act::Treated | Act::Performed => {
                !matches!(topic, Topic::Problem | Topic::FamilyHistory | Topic::Allergy)
            }
            Act::Given | Act::Received => !matches!(topic, Topic::Allergy),
            // "Has she stayed on it?" asks for more than whether she was ever on it.
            Act::Stayed => !topic.is_drug(),
            Act::Discharged | Act::Seen => true,
        };
        // "Was she tested for HIV?" does not ask whether she has it.
        ((is_tested || !is_test)
            && self.acts.iter().all(suits)
            && (select.relative.is_none() || topic == Topic::FamilyHistory))
            .then_some(())?;
        // What a study showed is prose, which recall finds.
        let asks_findings =
            nouns.contains(&Topic::Result) || self.acts.contains(&Act::Found) || self.asks == [Ask::What, Ask::Tell];
        (!matches!(topic, Topic::Procedure | Topic::Report) || !asks_findings).then_some(())?;
        (is_listed && fits_route && fits_side).then_some(true)
    }

    fn topic(&self, noun: Option<Topic>, names: &[Name], is_test: bool, select: &Selection) -> Option<Topic> {
        let did = |acts: &[Act]| acts.iter().any(|act| self.acts.contains(act));
        let any_may_be = |naming| names.iter().any(|name| name.may_be(naming));
        let all_may_be = |topic: Topic| !names.is_empty() && names.iter().all(|name| name.fit(topic).is_some());
        let is_cultured = any_may_be(Naming::Specimen) || any_may_be(Naming::Topic(Topic::Microbiology));
        match noun {
            Some(Topic::Organism) if (is_cultured || is_test) && !self.order.ranks_organisms => {
                return Some(Topic::Microbiology);
            }
            Some(Topic::Lab | Topic::Vital | Topic::Result | Topic::Report) if !names.is_empty() => {}
            // "What is the diagnosis for her metformin" is not a question about problems.
            Some(noun) => return Some(noun),
            None => {}
        }
        let of_drugs = did(&[Act::Ordered, Act::Dispensed, Act::Taking])
            || self.fields.iter().any(|field| matches!(field, Field::Dose | Field::Route))
            || select.route.is_some()
            || self.counts_doses;
        if names.is_empty() {
            let implied = [
                (did(&[Act::Referred]), Topic::Request),
                (is_test, Topic::Result),
                (did(&[Act::Diagnosed]) || self.asks_history, Topic::Problem),
                (of_drugs || did(&[Act::Given]), Topic::Drug),
                (self.fields.contains(&Field::Reaction), Topic::Allergy),
            ];
            return implied.into_iter().find(|(holds, _)| *holds).map(|(_, topic)| topic);
        }
        let is_measured = noun.is_some()
            || is_test
            || did(&[Act::Measured])
            || self.fields.contains(&Field::Value)
            || select.value.is_some()
            || !of_drugs && select.pick.iter().any(|pick| !pick.from.is_by_time());
        let is_handed = did(&[Act::Given, Act::Received, Act::Started, Act::Stopped, Act::Treated])
            || self.asks.contains(&Ask::Why);
        let is_held = |topic: Topic| names.iter().any(|name| self.executor.holds(topic, &name.text));
        // "Was she tested for MRSA?" asks for the screen, whatever it found.
        let is_screened = did(&[Act::Measured]) && self.gives_reason && all_may_be(Topic::Organism);
        if is_screened && is_held(Topic::Microbiology) {
            return Some(Topic::Microbiology);
        }
        // A culture is a procedure too, but most charts hold only its result.
        let is_test_done = did(&[Act::Performed]) && !is_held(Topic::Procedure) && !is_held(Topic::Report);
        let is_of_having = self.is_yes_no && self.acts.is_empty();
        let cued: &[(bool, &[Topic])] = &[
            (did(&[Act::Found]) && is_held(Topic::Organism), &[Topic::Organism]),
            (did(&[Act::Diagnosed]), &[Topic::Problem]),
            (self.fields.contains(&Field::Reaction), &[Topic::Allergy, Topic::Drug]),
            (
                is_measured && !did(&[Act::Given]),
                &[Topic::Output, Topic::Microbiology, Topic::Result, Topic::Procedure, Topic::Report],
            ),
            (of_drugs, &[Topic::Drug, Topic::Vaccine]),
            (is_of_having && is_held(Topic::Organism) && !is_held(Topic::Problem), &[Topic::Organism]),
            (is_test_done && is_held(Topic::Microbiology), &[Topic::Microbiology]),
            (is_test_done && is_held(Topic::Result), &[Topic::Result]),
            (did(&[Act::Performed]), &[Topic::Procedure, Topic::Report]),
            (did(&[Act::Stayed, Act::Admitted]), &[Topic::Unit]),
            (self.asks.contains(&Ask::HowMuch), &[Topic::Output]),
            (is_handed, &[Topic::Drug, Topic::Procedure, Topic::Vaccine]),
            (self.speaks_of_amount, &[Topic::Output, Topic::Intake]),
        ];
        let is_sure = |topic: Topic| names.iter().all(|name| name.fit(topic).is_some_and(|fit| fit != Fit::Loose));
        let is_measure = names.iter().any(|name| self.executor.ontology.measures.lookup(&name.text).is_some());
        let is_fluid = is_sure(Topic::Output) && !is_test && !did(&[Act::Found]) && noun.is_none();
        let is_otherwise = is_measure || is_fluid || of_drugs && is_sure(Topic::Drug);
        let is_specimen = any_may_be(Naming::Specimen) && !is_otherwise;
        if is_specimen && (is_test || did(&[Act::Found]) || !is_sure(Topic::Problem)) {
            let says_culture = names.iter().any(|name| name.text.contains("culture"));
            return (says_culture || self.executor.has_any(Topic::Microbiology)).then_some(Topic::Microbiology);
        }
        // The words of a label stand in only for a name that is nothing else: "flu" is no flu shot.
        if did(&[Act::Referred]) {
            return Some(Topic::Request);
        }
        let is_only_loose = names.iter().any(|name| name.namings.iter().all(|(fit, _)| *fit == Fit::Loose));
        let is_everyday =
            |name: &Name| anamnesis_deid::is_english_word(&name.text.to_lowercase()) && name.namings[0].0 == Fit::Loose;
        let is_event = all_may_be(Topic::Procedure) && (!self.is_present || !select.pick.is_empty());
        if noun.is_none() && !is_test && names.iter().any(is_everyday) && !all_may_be(Topic::Device) && !is_event {
            // A word that some label happens to hold is no sign that the question is about that record.
            return None;
        }
        let fits = |topic: &Topic| {
            is_sure(*topic) && !(is_measure && *topic == Topic::Microbiology)
                || (is_only_loose || is_test) && all_may_be(*topic) && *topic != Topic::Vaccine
        };
        let mut cued = cued.iter().filter(|(holds, _)| *holds).flat_map(|(_, topics)| topics.iter().copied());
        if let Some(topic) = cued.find(fits) {
            return Some(if self.fields.contains(&Field::Reaction) { Topic::Allergy } else { topic });
        }
        let is_given_for = did(&[Act::Given, Act::Received]) && self.gives_reason;
        if did(&[Act::Treated]) || (of_drugs || is_given_for) && any_may_be(Naming::Topic(Topic::Problem)) {
            return Some(Topic::Drug);
        }
        if is_fluid && !is_measure {
            return Some(Topic::Output);
        }
        if all_may_be(Topic::Device) && !is_measure && self.is_present {
            return Some(Topic::Device);
        }
        // Having a disease is never shown by a test for it, a vaccine against it or a relative who has it.
        if is_sure(Topic::Problem)
            && (self.is_yes_no || !is_measure)
            && (is_held(Topic::Problem) || !is_sure(Topic::Organism) || !is_held(Topic::Organism))
        {
            return Some(Topic::Problem);
        }
        // A yes or no goes by what the chart holds. A value never does: "the last magnesium" is a test, recorded or not.
        let mut likely = LIKELIEST.into_iter().filter(fits);
        let held = likely.clone().find(|topic| (self.is_yes_no || !is_measure) && is_held(*topic));
        let topic = held.or_else(|| likely.next())?;
        let is_narrower = topic == Topic::Result && !is_measure && all_may_be(Topic::Microbiology);
        Some(if is_narrower { Topic::Microbiology } else { topic })
    }

    /// Gives a name its part in the selection.
    fn place(&self, name: Name, select: &mut Selection, is_told: bool) -> Option<()> {
        use Topic::*;
        let topic = select.topic;
        let family = if topic.is_drug() { Drug } else { topic };
        let fill = |slot: &mut Option<String>| slot.replace(name.text.clone()).is_none().then_some(());
        let may_be = |topic| name.fit(topic).is_some();
        let is_own = match family {
            Lab | Vital => may_be(Result),
            Allergy => may_be(Allergy) || may_be(Drug) || may_be(Vaccine),
            FamilyHistory => may_be(Problem) || may_be(FamilyHistory),
            Susceptibility | Intake => may_be(family) || may_be(Drug),
            Procedure | Report => may_be(Procedure) || may_be(Report),
            Request | CarePlan | Device => may_be(family) || may_be(Procedure) || may_be(Result) || !may_be(Problem),
            _ => may_be(family),
        };
        let is_specimen = name.may_be(Naming::Specimen)
            && (name.fit(Microbiology) != Some(Fit::Exact) || name.namings.contains(&(Fit::Exact, Naming::Specimen)));
        if matches!(topic, Microbiology | Organism | Susceptibility) && is_specimen {
            fill(&mut select.specimen)
        } else if matches!(topic, Microbiology | Susceptibility)
            && may_be(Organism)
            && (!is_own || self.acts.contains(&Act::Found) && name.fit(family) == Some(Fit::Loose))
        {
            fill(&mut select.organism)
        } else if is_own || is_told && topic == Output && name.may_be(Naming::Specimen) {
            select.names.push(name.text);
            Some(())
        } else if may_be(Problem)
            && (topic.is_drug() || matches!(topic, Procedure | Request | CarePlan))
            && self.gives_reason
        {
            fill(&mut select.reason)
        } else {
            None
        }
    }
}
