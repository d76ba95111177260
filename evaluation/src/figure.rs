//! A measured share or mean, with its 95% interval.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const Z: f64 = 1.96;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Figure {
    pub name: String,
    /// Between 0 and 1.
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub n: usize,
}

/// Each is `None` where nothing was measured.
impl Figure {
    pub fn share(name: &str, outcomes: impl IntoIterator<Item = bool>) -> Option<Self> {
        let (part, n) = outcomes.into_iter().fold((0, 0), |(part, n), one| (part + usize::from(one), n + 1));
        Self::ratio(name, part, n)
    }

    /// Wilson's interval, which stays honest at none and at all.
    pub fn ratio(name: &str, part: usize, n: usize) -> Option<Self> {
        (n > 0).then(|| Self::wilson(name, part as f64 / n as f64, n))
    }

    /// Of scores between 0 and 1. No such scores vary more than a share does, so its interval errs on the wide side.
    pub fn mean(name: &str, scores: impl IntoIterator<Item = f64>) -> Option<Self> {
        let (sum, n) = scores.into_iter().fold((0.0, 0), |(sum, n), score| (sum + score, n + 1));
        (n > 0).then(|| Self::wilson(name, sum / n as f64, n))
    }

    /// From pairs of what is true and what was found. F1 rises with the share of hits among hits and errors, so the
    /// interval of that share carries over.
    pub fn f1(name: &str, pairs: impl IntoIterator<Item = (bool, bool)>) -> Option<Self> {
        let hits = pairs.into_iter().filter(|(truth, found)| *truth || *found).map(|(truth, found)| truth == found);
        let (share, f1) = (Self::share(name, hits)?, |share: f64| 2.0 * share / (1.0 + share));
        Some(Self { value: f1(share.value), low: f1(share.low), high: f1(share.high), ..share })
    }

    fn wilson(name: &str, value: f64, n: usize) -> Self {
        let pull = Z * Z / n as f64;
        let middle = (value + pull / 2.0) / (1.0 + pull);
        let half = (pull * value * (1.0 - value) + pull * pull / 4.0).sqrt() / (1.0 + pull);
        Self {
            name: name.into(),
            value,
            low: (middle - half).clamp(0.0, value),
            high: (middle + half).clamp(value, 1.0),
            n,
        }
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{:.3} ({:.3}-{:.3}, n={})", self.value, self.low, self.high, self.n))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        let shown = |part, n| Figure::ratio("", part, n).unwrap().to_string();
        assert_eq!(shown(5, 10), "0.500 (0.237-0.763, n=10)");
        assert_eq!(shown(0, 20), "0.000 (0.000-0.161, n=20)");
        assert_eq!(shown(300, 300), "1.000 (0.987-1.000, n=300)");
        assert_eq!(Figure::share("", []), None);
    }

    #[test]
    fn f1_ignores_true_negatives() {
        let pairs = [(true, true), (true, true), (true, false), (false, true), (false, false)];
        let figure = Figure::f1("", pairs).unwrap();
        assert!((figure.value - 2.0 / 3.0).abs() < 1e-9 && figure.n == 4);
    }
}
