//! The tab-separated tables that hold clinical knowledge: comments, a header, then one row a line.

use std::io::Write;
use std::path::Path;

use anamnesis_core::{Error, Result};

/// Each row's cells, with empty ones for those left off the end.
pub fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    numbered_rows(table).skip(1).map(|(_, cells)| cells)
}

/// As [`rows`], but from the header on, and with line numbers.
pub(crate) fn numbered_rows<const N: usize>(table: &str) -> impl Iterator<Item = (usize, [&str; N])> {
    (1..).zip(table.lines()).filter(|(_, line)| !line.starts_with('#') && !line.trim().is_empty()).map(|(at, line)| {
        let mut cells = line.splitn(N, '\t');
        (at, std::array::from_fn(|_| cells.next().unwrap_or_default().trim()))
    })
}

/// The items of a cell that holds a list.
pub fn list(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// The rest of the line that starts with `key`, in lines sorted by their first cell. Large imports need no parsing.
pub(crate) fn bisect<'a>(mut lines: &'a str, key: &str) -> Option<&'a str> {
    while !lines.is_empty() {
        let start = lines.as_bytes()[..lines.len() / 2].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let (line, after) = lines[start..].split_once('\n').unwrap_or((&lines[start..], ""));
        let (first, rest) = line.split_once('\t').unwrap_or((line, ""));
        lines = match key.cmp(first) {
            std::cmp::Ordering::Equal => return Some(rest),
            std::cmp::Ordering::Less => &lines[..start],
            std::cmp::Ordering::Greater => after,
        };
    }
    None
}

/// A file of the site's imports; empty where nothing was imported.
pub(crate) fn read_import(folder: Option<&Path>, name: &str) -> Result<String> {
    let Some(path) = folder.map(|folder| folder.join(name)).filter(|path| path.exists()) else {
        return Ok(String::new());
    };
    std::fs::read_to_string(&path).map_err(|error| Error::configuration(error).at(path.display()))
}

/// Replaces the file in one step, so that a running server never reads half of it.
pub(crate) fn write_import(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(folder.join(name)).map(drop).map_err(std::io::Error::from)
    };
    write().map_err(|error| Error::configuration(error).at(folder.join(name).display()))
}

/// Text made fit for one cell.
pub(crate) fn cell(text: &str) -> String {
    text.replace(['\t', '\n', '\r'], " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_finds_every_line_and_no_other() {
        let lines = "1\tone\n10\ttén\n2\ttwo\n30\tthirty";
        for (key, rest) in [("1", "one"), ("10", "tén"), ("2", "two"), ("30", "thirty")] {
            assert_eq!(bisect(lines, key), Some(rest));
        }
        for key in ["", "0", "11", "3", "4"] {
            assert_eq!(bisect(lines, key), None);
        }
    }
}
