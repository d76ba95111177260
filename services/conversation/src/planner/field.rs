//! Which field of its records a clause asks for.

use anamnesis_memory::query::{Demographic, End, Field, Selection, State, Topic};
use itertools::Itertools;

use super::clause::Clause;
use super::lexicon::{Act, Ask, Meaning};
use super::pieces::at_most_one;

/// "How often" asks for the schedule of a current drug or of one order, and otherwise for a count.
pub(super) fn has_schedule(select: &Selection) -> bool {
    select.state == Some(State::Current) || select.topic.is_drug() && !select.pick.is_empty()
}

impl Clause<'_> {
    /// The outer `None` is for two fields at once, or one that the topic does not have.
    pub(super) fn asked_field(&mut self, select: &Selection, is_of_time: bool) -> Option<Option<Field>> {
        let is_since = self.pieces.take(&Meaning::Elapsed) | self.pieces.take(&Meaning::Ago);
        let is_age = self.pieces.take(&Meaning::Demographic(Demographic::Age));
        let asks_length = self.asks.contains(&Ask::HowLong) || is_of_time && self.asks.contains(&Ask::HowMany);
        // "How much was it when ...?" is never answered with a time.
        (!self.asks.contains(&Ask::When) || !self.asks.contains(&Ask::HowMuch)).then_some(())?;
        let is_from = self.pieces.has(&Meaning::From);
        // "The place that she came from" is no ward.
        let place = match select.topic {
            Topic::Admission if self.did(Act::Discharged) && !is_from => Field::Disposition,
            _ if self.did(Act::Admitted) && is_from => Field::AdmitSource,
            _ => Field::Place,
        };
        let mut fields =
            self.fields.iter().map(|field| if *field == Field::Place { place } else { *field }).collect_vec();
        fields.extend(asks_length.then_some(Field::Duration));
        fields.extend(self.asks.iter().filter_map(|ask| match ask {
            Ask::When => Some(Field::Time),
            Ask::Why => Some(Field::Reason),
            Ask::Who if self.fields.contains(&Field::Performer) || self.fields.contains(&Field::Requester) => None,
            Ask::Who if self.did(Act::Ordered) || self.did(Act::Referred) || self.did(Act::Started) => {
                Some(Field::Requester)
            }
            Ask::Who => Some(Field::Performer),
            Ask::Where if self.did(Act::Discharged) => Some(Field::Disposition),
            Ask::Where => Some(place),
            Ask::HowOften if has_schedule(select) => Some(Field::Frequency),
            _ => None,
        }));
        if self.asks.contains(&Ask::How)
            && fields.is_empty()
            && (!select.topic.is_measured() || select.names.is_empty())
        {
            let is_handed = select.topic.is_drug()
                && [Act::Ordered, Act::Given, Act::Received].into_iter().any(|act| self.did(act));
            fields.push(if is_handed {
                Field::Route
            } else {
                self.did(Act::Admitted).then_some(Field::AdmitSource)?
            });
        }
        if is_since || is_age {
            fields.retain(|field| !matches!(field, Field::Duration | Field::Time | Field::Dose));
            fields.push(if is_age { Field::Age } else { Field::Elapsed });
        }
        // These say little beside another field: "the time of the last value", "the name of the organism".
        for weak in [Field::Name, Field::Value, Field::Specimen] {
            if fields.iter().any(|field| *field != weak) {
                fields.retain(|field| *field != weak);
            }
        }
        if fields.contains(&Field::Time) && fields.len() > 1 {
            let beside = if fields.contains(&Field::Duration) { Field::Time } else { Field::Dose };
            fields.retain(|field| *field != beside);
        }
        fields.dedup();
        let topic = select.topic;
        Some(match at_most_one(fields)? {
            Some(Field::Reason) if self.did(Act::Stopped) => Some(Field::StopReason),
            Some(Field::Name) if topic == Topic::IcuStay => Some(Field::Place),
            Some(Field::Dose) if topic == Topic::Intake => Some(Field::Value),
            Some(Field::Specimen) if select.specimen.is_some() => None,
            Some(Field::Value) if !topic.is_measured() => return None,
            Some(Field::Dose | Field::Route | Field::Frequency) if !topic.is_drug() && topic != Topic::Vaccine => {
                return None;
            }
            Some(Field::Duration) if topic.is_measured() => return None,
            Some(Field::Reason) if topic.is_measured() && (select.value.is_some() || self.acts.is_empty()) => {
                return None;
            }
            Some(Field::Reason) if matches!(topic, Topic::Problem | Topic::Allergy | Topic::FamilyHistory) => {
                return None;
            }
            Some(Field::Place | Field::Duration) if topic.is_visit() && select.relation.is_some() => return None,
            Some(Field::Place) if !topic.is_visit() && self.acts.is_empty() && topic != Topic::Procedure => {
                return None;
            }
            None if topic == Topic::Microbiology && self.did(Act::Found) && select.value.is_none() => {
                Some(Field::Organism)
            }
            Some(Field::Performer | Field::Requester) if topic == Topic::Problem && !self.did(Act::Diagnosed) => {
                return None;
            }
            Some(Field::Performer) if topic == Topic::FamilyHistory => Some(Field::Relative),
            field => field,
        })
    }

    pub(super) fn usual_field(&self, select: &Selection) -> Field {
        let is_named = !select.names.is_empty() || select.specimen.is_some();
        match select.topic {
            Topic::Susceptibility if select.value.is_some() => Field::Name,
            Topic::Microbiology if !is_named && self.names_a_test => Field::Name,
            Topic::Lab | Topic::Result if !is_named && self.names_a_test && select.value.is_none() => Field::Name,
            Topic::Output | Topic::Intake if !is_named && !select.pick.is_empty() => Field::Name,
            topic if topic.is_measured() => Field::Value,
            Topic::Unit => Field::Name,
            _ if select.pick.iter().any(|pick| matches!(pick.from, End::Longest | End::Shortest)) => Field::Duration,
            topic if topic.is_visit() => Field::Time,
            Topic::Allergy | Topic::FamilyHistory | Topic::Organism => Field::Name,
            Topic::Procedure | Topic::Report | Topic::Vaccine if is_named => Field::Time,
            // "The last antibiotic" asks which.
            topic if topic.is_drug() && select.names.iter().all(|name| self.is_class(name)) => Field::Name,
            _ if is_named && !select.pick.is_empty() && !self.asks.contains(&Ask::What) => Field::Time,
            _ => Field::Name,
        }
    }
}
