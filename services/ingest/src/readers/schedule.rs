//! How often a drug is taken, from a count and a period.

/// Each unit of time: its UCUM code, its name and its hours.
const UNITS: &[(&str, &str, f64)] = &[
    ("min", "minute", 1.0 / 60.0),
    ("h", "hour", 1.0),
    ("d", "day", 24.0),
    ("wk", "week", 168.0),
    ("mo", "month", 720.0),
];

/// In words, and in times per day.
pub fn every(times: f64, period: f64, unit: &str) -> Option<(String, f64)> {
    let (_, name, hours) = UNITS.iter().find(|(code, ..)| code.eq_ignore_ascii_case(unit))?;
    let words = match (times == 1.0, period == 1.0) {
        (true, true) => format!("once per {name}"),
        (true, false) => format!("every {period} {name}s"),
        (false, true) => format!("{times} times per {name}"),
        (false, false) => format!("{times} times every {period} {name}s"),
    };
    let per_day = times * 24.0 / (period * hours);
    (per_day.is_finite() && per_day > 0.0).then_some((words, per_day))
}

/// A length of time in days, by its unit's code or name.
pub fn days(length: f64, unit: &str) -> Option<f64> {
    let unit = unit.to_lowercase();
    let (.., hours) = UNITS.iter().find(|(code, name, _)| *code == unit || *name == unit.trim_end_matches('s'))?;
    Some(length * hours / 24.0)
}
