//! Runs as text.

use anamnesis_core::Result;
use anamnesis_evaluation::runs::{Change, Comparison};
use anamnesis_evaluation::{Case, Figure, Run};

use crate::output;

pub fn runs(runs: &[Run]) -> Result<()> {
    if runs.is_empty() {
        return say!("No run is stored: run `anamnesis eval`.");
    }
    runs.iter().try_for_each(|run| {
        let extras = [(run.ablations.len(), "ablations"), (run.sweeps.len(), "sweeps")];
        let extras = extras.into_iter().filter(|(count, _)| *count > 0).map(|(_, name)| name);
        let suites = Vec::from_iter(run.suites.iter().map(|report| report.suite.as_str()).chain(extras)).join(",");
        let Run { id, passed, failed, setup, label, .. } = run;
        say!("{id}  {}  {passed} passed, {failed} failed  {suites}  ({setup})  {label}", run.started.strftime("%F %R"))
    })
}

pub fn run(run: &Run, shown: usize) -> Result<()> {
    for report in &run.suites {
        say!("{}: {} of {} passed", report.suite, report.passed, report.n)?;
        report.figures.iter().try_for_each(|figure| say!("  {:20} {figure}", figure.name))?;
        report.cases.iter().filter(|one| !one.passed).take(shown).try_for_each(|one| case("failed", one))?;
    }
    grid("ablations", run.ablations.iter().map(|row| (row.setup.clone(), &row.figures[..])).collect())?;
    for sweep in &run.sweeps {
        let name = |value: f64| format!("{value}{}", if value == sweep.default { " (default)" } else { "" });
        grid(&sweep.threshold, sweep.points.iter().map(|point| (name(point.value), &point.figures[..])).collect())?;
    }
    say!("Run {}: {} passed and {} failed in {:.0} s, with {}.", run.id, run.passed, run.failed, run.seconds, run.setup)
}

pub fn comparison(comparison: &Comparison, shown: usize) -> Result<()> {
    for row in &comparison.figures {
        let (name, change) = (format!("{} {}", row.suite, row.name), row.after.value - row.before.value);
        say!("{name:32} {:29} -> {:29} {change:+.3}", row.before, row.after)?;
    }
    let those = |change: Change| comparison.changes.iter().filter(move |row| row.change == change);
    for change in [Change::Broke, Change::Mended] {
        those(change).take(shown).try_for_each(|row| case(&output::word(&change), &row.after))?;
    }
    let [broke, mended, failing] =
        [Change::Broke, Change::Mended, Change::StillFailing].map(|change| those(change).count());
    say!("Of {} shared cases, {broke} broke, {mended} were mended and {failing} still fail.", comparison.shared)
}

fn case(verdict: &str, case: &Case) -> Result<()> {
    say!("  {verdict} {} {}", case.id, case.kind)?;
    let parts = [("asked", &case.question), ("wanted", &case.expected), ("got", &case.got), ("why", &case.why)];
    let mut parts = parts.into_iter().filter(|(_, text)| !text.is_empty());
    parts.try_for_each(|(name, text)| say!("    {name:7} {}", text.replace('\n', "\n            ")))
}

fn grid(heading: &str, rows: Vec<(String, &[Figure])>) -> Result<()> {
    let Some((_, columns)) = rows.last() else { return Ok(()) };
    let line = |first: &str, cell: &dyn Fn(&Figure) -> String| {
        let cells = String::from_iter(columns.iter().map(|column| format!(" {:28}", cell(column))));
        say!("{first:30}{}", cells.trim_end())
    };
    line(heading, &|column| column.name.clone())?;
    rows.iter().try_for_each(|(name, figures)| {
        let cell = |column: &Figure| {
            figures.iter().find(|figure| figure.name == column.name).map_or("-".into(), Figure::to_string)
        };
        line(&format!("  {name}"), &cell)
    })
}
