//! Making plans, and checking that their parts go together.

use anamnesis_core::{Error, Result};

use super::{Criterion, End, Field, Pick, Plan, Query, Reduce, Selection, Sequence, State, Stretch, Topic};

const MOST_SELECTIONS: usize = 64;
const MOST_NAMES: usize = 64;

impl Plan {
    pub fn queries(&self) -> Vec<&Query> {
        match self {
            Self::Query(query) => vec![query],
            Self::Each(queries) => queries.iter().collect(),
            Self::Compare(comparison) => vec![&comparison.left, &comparison.right],
            Self::Demographic(_) | Self::Score(_) | Self::Threshold(_) | Self::Summary => Vec::new(),
        }
    }

    pub fn is_yes_or_no(&self) -> bool {
        matches!(self, Self::Threshold(_)) || matches!(self, Self::Query(query) if query.reduce == Reduce::Exists)
    }

    /// Whether its answer lists the current drugs, so that the safety rules should read them.
    pub fn lists_current_drugs(&self) -> bool {
        let lists = |query: &&Query| {
            let Selection { topic, state, .. } = query.select;
            topic.is_drug() && state == Some(State::Current) && query.reduce == Reduce::List
        };
        *self == Self::Summary || self.queries().iter().any(lists)
    }

    /// Refuses a plan whose parts do not go together.
    pub fn validate(&self) -> Result<()> {
        let queries = self.queries();
        if matches!(self, Self::Each(_)) && queries.is_empty() || *self == Self::Demographic(Vec::new()) {
            return Err(Error::invalid("the plan asks for nothing"));
        }
        if queries.iter().map(|query| query.select.size()).sum::<usize>() > MOST_SELECTIONS {
            return Err(Error::invalid(format!("a plan may hold {MOST_SELECTIONS} selections at most")));
        }
        queries.into_iter().try_for_each(Query::validate)
    }
}

impl From<Query> for Plan {
    fn from(query: Query) -> Self {
        Self::Query(Box::new(query))
    }
}

impl Query {
    pub fn new(select: Selection, field: Field, reduce: Reduce) -> Self {
        Self { select, field, reduce, ..Self::default() }
    }

    fn validate(&self) -> Result<()> {
        let fault = if self.reduce.needs_numbers() && !self.field.is_numeric() {
            "reduce: this needs a field that is a number: value, dose, duration, elapsed or age"
        } else if self.test.is_some() && self.reduce != Reduce::Exists {
            "test: goes with the reduction `exists`; to filter, use select.value"
        } else if self.per.is_some()
            && matches!(self.reduce, Reduce::List | Reduce::Exists | Reduce::Trend | Reduce::Span)
        {
            "per: needs a reduction that gives one number, such as count, sum or mean"
        } else if self.every && self.test.is_none() {
            "every: needs a `test`"
        } else if self.overall.is_some_and(|overall| self.per.is_none() || !overall.joins_periods()) {
            "overall: needs `per`, and is one of count, mean, median, least and most"
        } else if self.unit.is_some() && !self.field.is_numeric() && self.field != Field::Time {
            "unit: this field has none"
        } else {
            return self.select.validate().map_err(|error| error.at("select"));
        };
        Err(Error::invalid(fault))
    }
}

impl Selection {
    pub fn of(topic: Topic) -> Self {
        Self { topic, ..Self::default() }
    }

    pub fn named(topic: Topic, name: &str) -> Self {
        Self { names: vec![name.into()], ..Self::of(topic) }
    }

    #[must_use]
    pub fn picking(self, pick: impl Into<Pick>) -> Self {
        Self { pick: vec![pick.into()], ..self }
    }

    #[must_use]
    pub fn current(self) -> Self {
        Self { state: Some(State::Current), ..self }
    }

    fn inner(&self) -> impl Iterator<Item = &Self> {
        let anchor = self.relation.as_ref().map(|relation| &relation.anchor);
        [self.during.as_deref(), self.except.as_deref(), anchor].into_iter().flatten()
    }

    fn size(&self) -> usize {
        1 + self.inner().map(Self::size).sum::<usize>()
    }

    fn validate(&self) -> Result<()> {
        let fault = if self.names.len().max(self.without.len()) > MOST_NAMES || self.pick.len() > 4 {
            "too many names or picks"
        } else if self.names.iter().chain(&self.without).any(|name| !name.chars().any(char::is_alphanumeric)) {
            "names: one is empty"
        } else if self.state == Some(State::Off) && !self.topic.is_drug() {
            "state: `off` is for drugs"
        } else if self.pick.iter().any(|pick| pick.take == 0) {
            "pick.take: must be at least 1"
        } else if self.during.as_ref().is_some_and(|visit| !visit.topic.is_visit()) {
            "during: its topic must be a visit, admission, stay or unit"
        } else if matches!(self.value, Some(Criterion::Between { low, high, .. }) if low > high) {
            "value.between: low is above high"
        } else if self.window.is_backwards() {
            "window: it ends before it starts"
        } else if self.relation.as_ref().is_some_and(|tie| tie.sequence.is_none() && tie.within.is_none()) {
            "relation: give `sequence`, `within` or both"
        } else if self
            .relation
            .as_ref()
            .is_some_and(|tie| tie.sequence == Some(Sequence::While) && tie.within.is_some())
        {
            "relation: `while` takes no `within`"
        } else if self.stretch.is_some_and(|stretch| !stretch.is_sound()) {
            "stretch: days count from 1, and hours are 0 to 100,000"
        } else if self.stretch.is_some() && self.during.is_none() {
            "stretch: needs `during`"
        } else {
            return self.inner().try_for_each(Self::validate);
        };
        Err(Error::invalid(fault))
    }
}

impl Stretch {
    fn is_sound(self) -> bool {
        match self {
            Self::Day(day) => day > 0,
            Self::FirstHours(hours) | Self::LastHours(hours) => (0.0..=100_000.0).contains(&hours),
        }
    }
}

impl From<End> for Pick {
    fn from(from: End) -> Self {
        Self { from, skip: 0, take: 1, each: false }
    }
}

impl End {
    pub fn is_by_time(self) -> bool {
        matches!(self, Self::First | Self::Last)
    }
}

impl Field {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Value | Self::Dose | Self::Duration | Self::Elapsed | Self::Age)
    }
}

impl Reduce {
    fn joins_periods(self) -> bool {
        matches!(self, Self::Count | Self::Mean | Self::Median | Self::Least | Self::Most)
    }

    pub fn needs_numbers(self) -> bool {
        !matches!(self, Self::List | Self::Exists | Self::Count | Self::Distinct)
    }
}
