//! The tables that are read at run time. Those of names and codes are compiled into the starter pack instead.

pub const GROUPS: &str = include_str!("../../data/terms/groups.tsv");
pub const SITES: &str = include_str!("../../data/terms/sites.tsv");
pub const SPELLINGS: &str = include_str!("../../data/terms/spellings.tsv");
pub const WORD_ROLES: &str = include_str!("../../data/terms/word_roles.tsv");
pub const WORD_SYNONYMS: &str = include_str!("../../data/terms/word_synonyms.tsv");

/// The rows of a tab-separated table, less its `#` comments. Absent cells are empty.
pub fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let mut cells = line.split('\t');
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    })
}

/// The items of a cell that lists them between bars.
pub fn items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('|').filter(|item| !item.is_empty())
}

pub fn role(wanted: &'static str) -> impl Iterator<Item = &'static str> {
    rows(WORD_ROLES).filter(move |[role, _]| *role == wanted).flat_map(|[_, words]| items(words))
}
