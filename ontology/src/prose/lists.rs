//! Follows a list that a line announces ("Stop taking:"), and tells where it ends.

/// How a line is laid out.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    /// The first character of its bullet, with '1' for any number.
    bullet: Option<char>,
    has_label: bool,
    has_full_stop: bool,
}

impl Layout {
    pub fn of(bullet: &str, own: &str) -> Self {
        let bullet = bullet.chars().next().map(|first| if first.is_ascii_digit() { '1' } else { first });
        let has_label = own.split_once(':').is_some_and(|(label, _)| !label.contains(|c: char| c.is_ascii_digit()));
        // The last full stop of "b.i.d." ends no sentence.
        let has_full_stop = own.ends_with('.') && own.bytes().nth_back(2) != Some(b'.');
        Self { bullet, has_label, has_full_stop }
    }
}

/// What a sentence is to the list before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Item,
    /// A remark on an item, after which the list goes on.
    Aside,
    Outside,
}

pub struct OpenList {
    lead: Layout,
    first: Option<Layout>,
}

impl OpenList {
    pub fn after(lead: Layout) -> Self {
        Self { lead, first: None }
    }

    /// `breaks` counts the line breaks before the sentence, and `turns` says that it turns to another matter.
    pub fn place(&mut self, line: Layout, breaks: usize, turns: bool) -> Place {
        let Some(first) = self.first else {
            self.first = Some(line);
            let is_item = line.bullet.is_some() || breaks == 1 || !line.has_full_stop && !line.has_label;
            return if is_item { Place::Item } else { Place::Outside };
        };
        // Without bullets, only a line that looks like the first is an item.
        let is_alike = (first.has_label || !line.has_label) && (first.has_full_stop || !line.has_full_stop);
        match (line.bullet, breaks) {
            (Some(_), _) if line.bullet == first.bullet => Place::Item,
            (Some(_), _) if line.bullet == self.lead.bullet => Place::Outside,
            (Some(_), _) | (None, 0) => Place::Aside,
            (None, 1) if first.bullet.is_none() && is_alike && !turns => Place::Item,
            _ => Place::Outside,
        }
    }
}
