//! What a query says of time.

use anamnesis_core::ClinicalTime;
use anamnesis_ontology::prose::dates_in;
use itertools::Itertools;
use jiff::civil::DateTime;

use super::words;

/// What happened is told in the days after it, and only seldom before.
const DAYS_AFTER: f32 = 10.0;
const DAYS_BEFORE: f32 = 2.0;

/// The stretches of time that a query names.
pub struct Periods(Vec<(DateTime, DateTime)>);

impl Periods {
    /// A chart that ended long ago has nothing of this June, so "in June" then counts from `latest`, its end.
    pub fn named_in(query: &str, now: ClinicalTime, latest: Option<ClinicalTime>) -> Self {
        let read = |today| dates_in(query, Some(today)).into_iter().flatten().collect_vec();
        let mut dates = read(now);
        if let Some(latest) = latest.filter(|latest| !dates.is_empty() && dates.iter().all(|d| d.start > latest.end()))
        {
            dates = read(latest);
        }
        Self(dates.iter().map(|date| (date.start, date.end())).collect())
    }

    /// 1 within a period, and falling towards 0 outside.
    pub fn nearness(&self, time: Option<ClinicalTime>) -> f32 {
        let Some(time) = time.filter(|_| !self.0.is_empty()) else { return 0.0 };
        let near = |&(start, end): &(DateTime, DateTime)| {
            let away = (days(end, time.start) / DAYS_AFTER).max(days(time.end(), start) / DAYS_BEFORE).max(0.0);
            // "In 2023" tells little of one day in it.
            let vagueness = (days(time.start, time.end()) / days(start, end).max(DAYS_AFTER)).max(1.0);
            (-away).exp() / vagueness
        };
        self.0.iter().map(near).fold(0.0, f32::max)
    }
}

/// 1 at `now`, 1/2 one year before it, 1/3 two years before.
pub fn freshness(time: Option<ClinicalTime>, now: ClinicalTime) -> f32 {
    time.map_or(0.0, |time| 1.0 / (1.0 + days(time.start, now.start).max(0.0) / 365.0))
}

/// Whether the query has a phrase that `time_cues.tsv` gives this meaning.
pub fn asks_for(meaning: &str, query: &[&str]) -> bool {
    let spaced = format!(" {} ", query.join(" ").to_lowercase());
    let mut cues = words::rows(include_str!("time_cues.tsv")).filter_map(|row| row.split_once('\t'));
    cues.any(|cue| cue.0 == meaning && spaced.contains(&format!(" {} ", cue.1)))
}

fn days(from: DateTime, to: DateTime) -> f32 {
    to.duration_since(from).as_secs_f32() / 86_400.0
}
