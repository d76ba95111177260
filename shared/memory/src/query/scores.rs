//! Scores that are computed from the chart, with their inputs.

use anamnesis_core::{Quantity, Sex};
use anamnesis_ontology::Ontology;

use super::criterion::passes;
use super::{Executor, Row, Score, Selection, Threshold, Topic, words};

const ADULT_YEARS: f64 = 18.0;

impl Score {
    /// The score that stands in for a test of this name.
    pub fn of_measure(name: &str, ontology: &Ontology) -> Option<Self> {
        let measure = ontology.measures.lookup(name)?;
        let computable =
            [("BMI", Self::Bmi), ("eGFR", Self::Egfr), ("creatinine clearance", Self::CreatinineClearance)];
        computable
            .into_iter()
            .find(|(known, _)| ontology.measures.lookup(known) == Some(measure))
            .map(|(_, score)| score)
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Egfr => "mL/min/1.73 m2",
            Self::CreatinineClearance => "mL/min",
            Self::Bmi => "kg/m2",
            Self::Cha2ds2Vasc => "",
        }
    }
}

impl Threshold {
    pub fn is_met_by(self, score: f64) -> bool {
        passes(score, None, self.is, self.number) == Some(true)
    }
}

#[derive(Default)]
pub struct Computed<'a> {
    /// `None` where an input is missing.
    pub value: Option<Quantity>,
    pub inputs: Vec<Input<'a>>,
    pub missing: Vec<&'static str>,
    /// Risk factors of which the chart has no record, and which scored nothing.
    pub unrecorded: Vec<&'static str>,
}

pub struct Input<'a> {
    pub text: String,
    /// `None` for age and sex, which come from the patient's own record.
    pub row: Option<Row<'a>>,
}

impl<'a> Executor<'a> {
    /// From the latest values, also where only a note gives them.
    pub fn score(&self, score: Score) -> Computed<'a> {
        self.score_from(score, true)
    }

    /// From structured results alone, where that gives another score.
    pub fn score_without_notes(&self, score: Score, with: &Computed) -> Option<Computed<'a>> {
        let is_noted = |input: &Input| input.row.is_some_and(|row| row.item.is_prose);
        let without = with.inputs.iter().any(is_noted).then(|| self.score_from(score, false));
        without.filter(|without| without.value.is_some() && without.value != with.value)
    }

    fn score_from(&self, score: Score, heeds_notes: bool) -> Computed<'a> {
        let mut sheet = Sheet { executor: *self, heeds_notes, computed: Computed::default() };
        let value = match score {
            Score::Egfr => sheet.egfr(),
            Score::CreatinineClearance => sheet.creatinine_clearance(),
            Score::Bmi => sheet.bmi(),
            Score::Cha2ds2Vasc => sheet.cha2ds2_vasc(),
        };
        let rounded = |number: f64| Quantity::new((number * 100.0).round() / 100.0, score.unit());
        Computed { value: value.map(rounded), ..sheet.computed }
    }
}

struct Sheet<'a> {
    executor: Executor<'a>,
    heeds_notes: bool,
    computed: Computed<'a>,
}

impl<'a> Sheet<'a> {
    /// Inker and others, New England Journal of Medicine 2021.
    fn egfr(&mut self) -> Option<f64> {
        let creatinine = self.measured("creatinine", "mg/dL");
        let (age, is_female) = (self.adult_age(), self.is_female());
        let (kappa, alpha, factor) = if is_female? { (0.7, -0.241, 1.012) } else { (0.9, -0.302, 1.0) };
        let ratio = creatinine? / kappa;
        Some(142.0 * ratio.min(1.0).powf(alpha) * ratio.max(1.0).powf(-1.2) * 0.9938_f64.powf(age?) * factor)
    }

    fn creatinine_clearance(&mut self) -> Option<f64> {
        let (creatinine, weight) = (self.measured("creatinine", "mg/dL"), self.measured("weight", "kg"));
        let (age, is_female) = (self.adult_age(), self.is_female());
        Some((140.0 - age?) * weight? / (72.0 * creatinine?) * if is_female? { 0.85 } else { 1.0 })
    }

    fn bmi(&mut self) -> Option<f64> {
        let (weight, height) = (self.measured("weight", "kg"), self.measured("height", "cm"));
        Some(weight? / (height? / 100.0).powi(2))
    }

    fn cha2ds2_vasc(&mut self) -> Option<f64> {
        let (age, is_female) = (self.age(), self.is_female());
        let mut points = 0.0;
        for row in words::rows(include_str!("cha2ds2_vasc.tsv")) {
            let names = row[2].split(", ").map(Into::into).collect();
            let found = self.executor.select(&Selection { names, ..Selection::of(Topic::Problem) }).rows.pop();
            let Some(found) = found else {
                self.computed.unrecorded.push(row[0]);
                continue;
            };
            points += row[1].parse::<f64>().ok()?;
            self.computed.inputs.push(Input { text: format!("{} (+{})", found.label(), row[1]), row: Some(found) });
        }
        let age = age?;
        let for_age = [65.0, 75.0].into_iter().filter(|limit| age >= *limit).count() as f64;
        Some(points + for_age + f64::from(u8::from(is_female?)))
    }

    fn note<T>(&mut self, name: &'static str, found: Option<(T, String, Option<Row<'a>>)>) -> Option<T> {
        let Some((value, text, row)) = found else {
            self.computed.missing.push(name);
            return None;
        };
        self.computed.inputs.push(Input { text, row });
        Some(value)
    }

    fn measured(&mut self, name: &'static str, unit: &str) -> Option<f64> {
        let latest = self.executor.latest(&Selection::named(Topic::Result, name)).pop();
        let rows = latest.into_iter().flat_map(|latest| [latest.noted.filter(|_| self.heeds_notes), latest.recorded]);
        let found = rows.flatten().find_map(|row| {
            let quantity = row.quantity().filter(|quantity| quantity.comparator.is_none())?;
            let number = self.executor.number_in(row, quantity, unit).filter(|number| *number > 0.0)?;
            Some((number, format!("{name} {quantity}"), Some(row)))
        });
        self.note(name, found)
    }

    /// At the time of the first measured input, since that is what the score describes.
    fn age(&mut self) -> Option<f64> {
        let measured = self.computed.inputs.iter().find_map(|input| input.row?.time());
        let age = self.executor.age_at(measured.unwrap_or(self.executor.context.present()));
        self.note("age", age.map(|age| (age.into(), format!("age {age}"), None)))
    }

    fn adult_age(&mut self) -> Option<f64> {
        let age = self.age()?;
        if age < ADULT_YEARS {
            self.computed.missing.push("an age of 18 or more, since the formula is for adults");
        }
        (age >= ADULT_YEARS).then_some(age)
    }

    fn is_female(&mut self) -> Option<bool> {
        let sex = self.executor.chart.person.sex.filter(|sex| *sex != Sex::Other).map(|sex| sex == Sex::Female);
        self.note("sex", sex.map(|is_female| (is_female, if is_female { "female" } else { "male" }.into(), None)))
    }
}
