//! Cuts guidelines and labels into titled passages.

use anamnesis_core::{Error, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::prose::paragraphs;

/// In bytes: about a short screen.
const LONGEST_PASSAGE: usize = 1200;
const LONGEST_TITLE: usize = 300;
/// A record's fields, by name. Any name that ends in `_text` is text too.
const TEXT_FIELDS: [&str; 4] = ["answer", "body", "content", "text"];
const TITLE_FIELDS: [&str; 9] =
    ["title", "question", "name", "drug", "active_ingredient", "label_id", "heading", "section", "section_name"];

#[derive(Serialize, Deserialize)]
pub(super) struct Passage {
    pub title: String,
    pub link: String,
    pub text: String,
    pub opens: bool,
    pub continues: bool,
}

fn cut(title: &str, link: &str, text: &str) -> Vec<Passage> {
    let text = text.lines().map(|line| line.split_whitespace().join(" ")).join("\n");
    let spans = paragraphs(&text).into_iter().map(|paragraph| paragraph.range);
    let spans =
        spans.coalesce(|a, b| if b.end - a.start <= LONGEST_PASSAGE { Ok(a.start..b.end) } else { Err((a, b)) });
    let spans = spans.collect_vec();
    let title = &title[..title.floor_char_boundary(LONGEST_TITLE)];
    let passage = |(at, span): (usize, &std::ops::Range<usize>)| Passage {
        title: title.into(),
        link: link.into(),
        text: text[span.clone()].into(),
        opens: at == 0,
        continues: at + 1 < spans.len(),
    };
    spans.iter().enumerate().map(passage).collect()
}

/// Plain text or Markdown. A passage's title is the headings above it, or else the document's name.
pub(super) fn from_text(name: &str, text: &str) -> Vec<Passage> {
    let (mut passages, mut headings, mut body) = (Vec::new(), Vec::<(usize, &str)>::new(), String::new());
    let mut is_code = false;
    let name = name.replace(['-', '_'], " ");
    let title = |headings: &[(usize, &str)]| {
        let named = headings.first().is_none_or(|(depth, _)| *depth > 1).then_some(name.as_str());
        named.into_iter().chain(headings.iter().map(|(_, heading)| *heading)).join(": ")
    };
    for line in text.lines() {
        is_code ^= line.starts_with("```");
        let heading = line.trim_start_matches('#');
        let depth = line.len() - heading.len();
        if (1..=6).contains(&depth) && heading.starts_with(' ') && !is_code {
            passages.extend(cut(&title(&headings), "", &std::mem::take(&mut body)));
            headings.retain(|(above, _)| *above < depth);
            headings.push((depth, heading.trim()));
        } else {
            body.extend([line, "\n"]);
        }
    }
    passages.extend(cut(&title(&headings), "", &body));
    passages
}

pub(super) fn from_json_lines(name: &str, text: &str) -> Result<Vec<Passage>> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let records = lines.map(|(number, line): (usize, _)| {
        let record: Result<Map<String, Value>> = serde_json::from_str(line)
            .map_err(|error| Error::invalid(format!("not a JSON object (column {})", error.column())));
        let passages = record.and_then(|record| {
            from_record(
                name,
                &record.iter().map(|(field, value)| (field.as_str(), value.as_str().unwrap_or_default())).collect_vec(),
            )
        });
        passages.map_err(|error| error.at(format!("line {number}")))
    });
    records.flatten_ok().collect()
}

/// `None` if no column holds text.
pub(super) fn from_rows(name: &str, rows: &[Vec<String>]) -> Option<Vec<Passage>> {
    let (header, rows) = rows.split_first()?;
    header.iter().find(|field| is_text(field))?;
    let records = rows
        .iter()
        .map(|row| header.iter().zip(row).map(|(field, cell)| (field.as_str(), cell.as_str())).collect_vec());
    Some(records.flat_map(|record| from_record(name, &record).unwrap_or_default()).collect())
}

fn is_text(field: &str) -> bool {
    let field = field.to_lowercase();
    TEXT_FIELDS.contains(&field.as_str()) || field.ends_with("_text")
}

fn from_record(name: &str, fields: &[(&str, &str)]) -> Result<Vec<Passage>> {
    let field =
        |wanted: &str| fields.iter().find(|(field, _)| field.eq_ignore_ascii_case(wanted)).map(|(_, value)| *value);
    let texts = fields.iter().filter(|(field, _)| is_text(field)).map(|(_, text)| *text).collect_vec();
    if texts.is_empty() {
        return Err(Error::invalid(format!("no field of text: name it {}", TEXT_FIELDS.join(", "))));
    }
    let title = TITLE_FIELDS.iter().filter_map(|wanted| field(wanted)).filter(|part| !part.is_empty()).join(": ");
    Ok(cut(if title.is_empty() { name } else { &title }, field("url").unwrap_or_default(), &texts.join("\n\n")))
}
