//! Numbers with a decimal point or a decimal comma, and with or without marks between thousands.

/// The number at the start of a cell, such as `<1.250,5 mg`, and what stands around it.
pub struct Written<'a> {
    pub sign: &'a str,
    digits: &'a str,
    pub rest: &'a str,
}

impl<'a> Written<'a> {
    pub fn of(cell: &'a str) -> Option<Self> {
        let unsigned = cell.trim_start_matches(['<', '>', '=', '≤', '≥', '-', '−', '+', ' ']);
        let is_part = |c: char| c.is_ascii_digit() || ".,' \u{a0}\u{202f}’".contains(c);
        let run = &unsigned[..unsigned.find(|c| !is_part(c)).unwrap_or(unsigned.len())];
        let digits = Some(run.trim_end_matches(|c: char| !c.is_ascii_digit())).filter(|digits| !digits.is_empty())?;
        Some(Self { sign: &cell[..cell.len() - unsigned.len()], digits, rest: &unsigned[digits.len()..] })
    }

    /// In Rust's spelling, if it is a number under this convention.
    pub fn plain(&self, has_decimal_comma: bool) -> Option<String> {
        let mark = if has_decimal_comma { ',' } else { '.' };
        let (whole, fraction) = self.digits.split_once(mark).unwrap_or((self.digits, ""));
        let groups: Vec<_> = whole.split(|c: char| !c.is_ascii_digit()).collect();
        let is_grouped = (1..=3).contains(&groups[0].len())
            && !whole.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let is_number = (groups.len() == 1 || is_grouped) && fraction.bytes().all(|byte| byte.is_ascii_digit());
        let point = if fraction.is_empty() { "" } else { "." };
        is_number.then(|| format!("{}{}{point}{fraction}", self.sign.replace('−', "-"), groups.concat()))
    }

    /// Whether it has a decimal comma, where only one convention can have written it.
    pub fn convention(&self) -> Option<bool> {
        let (comma, point) = (self.plain(true).is_some(), self.plain(false).is_some());
        (comma != point).then_some(comma)
    }
}
