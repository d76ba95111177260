//! Reads rule tables, the starter's and a site's alike. A table's header tells its kind.

use anamnesis_core::{Comparator, Error, Quantity, Result};
use itertools::Itertools;

use super::Rulebook;
use super::rules::{
    AbsorbedRule, Advice, ConditionRule, CriticalRange, DoseLimit, DuplicateRule, Level, PairRule, ResultRule,
};
use crate::Ontology;
use crate::drugs::table::{cell, list, numbered_rows};
use crate::drugs::{DrugSet, Route};
use crate::measures::Measure;

/// One more than the widest table, to catch a cell too many.
const WIDTH: usize = 7;
const STALE_KINDS: [&str; 5] = ["drug", "lab", "pregnancy", "score", "vital"];

type Row<'a> = [&'a str; WIDTH];
type AddRow = fn(&mut Reader, Row) -> Result<()>;

const STARTER: [(&str, AddRow); 9] = [
    (include_str!("../../data/safety/allergies.tsv"), |reader, row| reader.allergy(row)),
    (include_str!("../../data/safety/conditions.tsv"), |reader, row| reader.condition(row)),
    (include_str!("../../data/safety/critical.tsv"), |reader, row| reader.critical(row)),
    (include_str!("../../data/safety/doses.tsv"), |reader, row| reader.dose(row)),
    (include_str!("../../data/safety/duplicates.tsv"), |reader, row| reader.duplicate(row)),
    (include_str!("../../data/safety/interactions.tsv"), |reader, row| reader.interaction(row)),
    (include_str!("../../data/safety/results.tsv"), |reader, row| reader.result(row)),
    (include_str!("../../data/safety/stale.tsv"), |reader, row| reader.stale(row)),
    (include_str!("../../data/safety/absorbed.tsv"), |reader, row| reader.absorbed(row)),
];

pub(super) fn load(ontology: &Ontology, site_tables: &[String]) -> Rulebook {
    let mut reader = Reader { ontology, is_site: false, book: Rulebook::default() };
    STARTER.iter().for_each(|(table, _)| reader.read(table));
    reader.is_site = true;
    site_tables.iter().for_each(|table| reader.read(table));
    reader.book
}

/// The number of rules in a site's table, or its first fault.
pub(crate) fn check_table(ontology: &Ontology, table: &str) -> Result<usize> {
    let mut reader = Reader { ontology, is_site: true, book: Rulebook::default() };
    reader.read(table);
    let rows = numbered_rows::<1>(table).count().saturating_sub(1);
    reader.book.unreadable.into_iter().next().map_or(Ok(rows), Err)
}

/// A spreadsheet's rows as a rule table: from its header on, with only the rule's columns, in their order. Each row
/// keeps its line, so that errors name the right one. `None` if no row is a rule table's header.
pub(crate) fn as_rule_table(rows: &[Vec<String>]) -> Option<String> {
    let headers = STARTER.map(|(starter, _)| header(starter));
    let (start, columns) = rows.iter().enumerate().find_map(|(at, row)| {
        let column = |name: &String| row.iter().position(|cell| cell.trim().eq_ignore_ascii_case(name));
        Some((at, headers.iter().find_map(|header| header.iter().map(column).collect::<Option<Vec<_>>>())?))
    })?;
    let is_comment = |row: &[String]| row.first().is_some_and(|first| first.starts_with('#'));
    let lines = rows.iter().enumerate().map(|(at, row)| match at < start || is_comment(row) {
        true => String::new(),
        false => columns.iter().map(|column| row.get(*column).map(|text| cell(text)).unwrap_or_default()).join("\t"),
    });
    Some(lines.collect_vec().join("\n"))
}

fn header(table: &str) -> Vec<String> {
    let cells = numbered_rows::<WIDTH>(table).next().map(|(_, cells)| cells).unwrap_or_default();
    cells.iter().filter(|cell| !cell.is_empty()).map(|cell| cell.to_lowercase()).collect()
}

fn kind_of(table: &str) -> Option<AddRow> {
    let columns = header(table);
    STARTER.iter().find(|(starter, _)| header(starter) == columns).map(|(_, add)| *add)
}

struct Reader<'a> {
    ontology: &'a Ontology,
    is_site: bool,
    book: Rulebook,
}

impl Reader<'_> {
    fn read(&mut self, table: &str) {
        let Some(add) = kind_of(table) else {
            let headers = STARTER.iter().map(|(starter, _)| header(starter).join(", ")).join(" | ");
            self.book.unreadable.push(Error::invalid(format!("the header must be one of: {headers}")));
            return;
        };
        let width = header(table).len();
        for (line, row) in numbered_rows::<WIDTH>(table).skip(1) {
            let added = match &row[width - 1..] {
                ["", ..] => Err(Error::invalid("the row has no source")),
                [_, extra @ ..] if extra.iter().all(|cell| cell.is_empty()) => add(self, row),
                _ => Err(Error::invalid(format!("the row has more than {width} cells"))),
            };
            self.book.unreadable.extend(added.err().map(|error| error.at(format!("line {line}"))));
        }
    }

    fn interaction(&mut self, row: Row) -> Result<()> {
        let rule = self.pair(row)?;
        for drug in rule.first.members() {
            self.book.interactions_of.entry(drug.clone()).or_default().push(self.book.interactions.len());
        }
        self.book.interactions.push(rule);
        Ok(())
    }

    fn allergy(&mut self, row: Row) -> Result<()> {
        self.pair(row).map(|rule| self.book.allergies.push(rule))
    }

    fn pair(&self, [first, second, level, reason, source, ..]: Row) -> Result<PairRule> {
        Ok(PairRule {
            first: self.drugs(first)?,
            second: self.drugs(second)?,
            advice: self.advice(level, reason, source)?,
        })
    }

    fn duplicate(&mut self, [name, drugs, level, reason, source, ..]: Row) -> Result<()> {
        let rule =
            DuplicateRule { name: name.into(), drugs: self.drugs(drugs)?, advice: self.advice(level, reason, source)? };
        self.book.duplicates.push(rule);
        Ok(())
    }

    fn condition(&mut self, [drugs, conditions, when, level, reason, source, ..]: Row) -> Result<()> {
        let conditions = list(conditions).map(str::to_owned).collect_vec();
        // A test holds the starter's names against the terms, which saves every start the look-ups.
        let unknown = conditions
            .iter()
            .find(|name| self.is_site && self.ontology.terms.lookup(name.trim_start_matches('-')).is_none());
        if let Some(name) = unknown.map(String::as_str).or(conditions.is_empty().then_some("")) {
            return Err(Error::invalid(format!("\"{name}\" is not a known condition")));
        }
        let ever = choose(when, "when", [("now", false), ("ever", true)])?;
        let (drugs, advice) = (self.drugs(drugs)?, self.advice(level, reason, source)?);
        let (sets, verdicts) = Default::default();
        self.book.conditions.push(ConditionRule { drugs, conditions, sets, verdicts, ever, advice });
        Ok(())
    }

    fn result(&mut self, [drugs, measure, limit, level, reason, source, ..]: Row) -> Result<()> {
        let amount = limit.trim_start_matches(['<', '>', '=']);
        let comparator = Comparator::from_sign(&limit[..limit.len() - amount.len()]);
        let (amount, unit) = amount.trim().split_once(' ').unwrap_or((amount.trim(), ""));
        let (Some(_), Some(amount)) = (comparator, number(amount)?) else {
            return Err(Error::invalid("a limit is a sign, a number and a unit, such as \"<30 mL/min\""));
        };
        let measure = if measure == "age" && unit.is_empty() { None } else { Some(self.measure(measure, unit)?) };
        let limit = Quantity { comparator, ..Quantity::new(amount, unit) };
        let (drugs, advice) = (self.drugs(drugs)?, self.advice(level, reason, source)?);
        self.book.results.push(ResultRule { drugs, measure, limit, advice });
        Ok(())
    }

    fn dose(&mut self, [drug, route, per_dose, per_day, days_apart, source, ..]: Row) -> Result<()> {
        let drugs = self.drugs(drug)?;
        let [drug] = drugs.members() else {
            return Err(Error::invalid("a dose limit is for one ingredient"));
        };
        self.book.doses.push(DoseLimit {
            drug: drug.clone(),
            route: Some(route).filter(|route| !route.is_empty()).map(|name| self.route(name)).transpose()?,
            is_site: self.is_site,
            per_dose: number(per_dose)?,
            per_day: number(per_day)?,
            days_apart: number(days_apart)?,
            source: source.into(),
        });
        Ok(())
    }

    fn absorbed(&mut self, [drugs, routes, ..]: Row) -> Result<()> {
        let routes = list(routes).map(|name| self.route(name)).collect::<Result<_>>()?;
        self.book.absorbed.push(AbsorbedRule { drugs: self.drugs(drugs)?, routes });
        Ok(())
    }

    fn critical(&mut self, [measure, below, above, unit, source, ..]: Row) -> Result<()> {
        let (measure, below, above) = (self.measure(measure, unit)?, number(below)?, number(above)?);
        self.book.critical.push(CriticalRange { measure, below, above, unit: unit.into(), source: source.into() });
        Ok(())
    }

    fn stale(&mut self, [subject, days, ..]: Row) -> Result<()> {
        let subject = if STALE_KINDS.contains(&subject) { subject } else { self.known_measure(subject)?.name() };
        let days = number(days)?.ok_or_else(|| Error::invalid("the row has no days"))?;
        self.book.stale.push((subject.into(), days));
        Ok(())
    }

    /// The drugs and classes of a cell, less those after a "-".
    fn drugs(&self, cell: &str) -> Result<DrugSet> {
        let mut members = Vec::new();
        for name in list(cell) {
            let unknown = || Error::invalid(format!("\"{name}\" is not a known drug or class"));
            let set = self.ontology.drugs.lookup(name).ok_or_else(unknown)?;
            if name.starts_with('-') {
                members.retain(|member| !set.contains(member));
            } else {
                members.extend_from_slice(set.members());
            }
        }
        if members.is_empty() { Err(Error::invalid("a cell names no drug")) } else { Ok(DrugSet::class(cell, members)) }
    }

    fn route(&self, name: &str) -> Result<Route> {
        self.ontology.drugs.route(name).ok_or_else(|| Error::invalid(format!("\"{name}\" is not a known route")))
    }

    fn known_measure(&self, name: &str) -> Result<&'static Measure> {
        self.ontology.measures.lookup(name).ok_or_else(|| Error::invalid(format!("\"{name}\" is not a known test")))
    }

    fn measure(&self, name: &str, unit: &str) -> Result<&'static Measure> {
        let measure = self.known_measure(name)?;
        let usual = measure.unit().unwrap_or_default();
        let converted = self.ontology.measures.convert(&Quantity::new(1.0, usual), unit, Some(measure));
        converted
            .map(|_| measure)
            .ok_or_else(|| Error::invalid(format!("the unit \"{unit}\" does not convert to \"{usual}\"")))
    }

    fn advice(&self, level: &str, reason: &str, source: &str) -> Result<Advice> {
        let level = choose(level, "level", [("alert", Level::Alert), ("note", Level::Note)])?;
        Ok(Advice { level, reason: reason.into(), source: source.into(), is_site: self.is_site })
    }
}

fn choose<T: Copy>(cell: &str, column: &str, choices: [(&str, T); 2]) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(cell)).map(|(_, choice)| *choice);
    chosen.ok_or_else(|| Error::invalid(format!("{column} must be \"{}\" or \"{}\"", choices[0].0, choices[1].0)))
}

fn number(cell: &str) -> Result<Option<f64>> {
    let parsed = cell.parse().ok().filter(|number: &f64| number.is_finite());
    if parsed.is_none() && !cell.is_empty() {
        Err(Error::invalid(format!("\"{cell}\" is not a number")))
    } else {
        Ok(parsed)
    }
}
