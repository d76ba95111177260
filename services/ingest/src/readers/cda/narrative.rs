//! A section's narrative as plain text.

use itertools::Itertools;
use roxmltree::Node;

/// The most of an element that is taken as a name or a comment. Many entries may refer to one long narrative.
const PHRASE_NODES: usize = 200;
const PHRASE_CHARACTERS: usize = 2000;

/// A heading is repeated on each row, so a long one is not used.
const LONGEST_HEADING: usize = 60;

/// On one line. Without `is_deep`, only the text that lies directly in the element.
pub fn phrase(node: Node, is_deep: bool) -> String {
    let texts = node.descendants().take(PHRASE_NODES).filter(|inner| is_deep || inner.parent() == Some(node));
    let texts = texts.filter(Node::is_text).filter_map(|text| text.text());
    let spaced: String = texts.flat_map(|text| text.chars().chain([' '])).take(PHRASE_CHARACTERS).collect();
    spaced.split_whitespace().join(" ")
}

pub fn text(node: Node) -> String {
    let mut text = String::new();
    write(node, &mut text);
    text.lines().map(|line| line.split_whitespace().join(" ")).filter(|line| !line.is_empty()).join("\n")
}

fn write(node: Node, text: &mut String) {
    match node.tag_name().name() {
        _ if node.is_text() => text.push_str(&node.text().unwrap_or_default().replace(['\r', '\n'], " ")),
        _ if node.attribute("revised") == Some("delete") => {}
        "table" => table(node, text),
        "br" | "caption" | "item" | "list" | "paragraph" => {
            text.push('\n');
            node.children().for_each(|child| write(child, text));
            text.push('\n');
        }
        "sup" => {
            text.push('^');
            node.children().for_each(|child| write(child, text));
        }
        _ => node.children().for_each(|child| write(child, text)),
    }
}

/// Each row is a line, and each cell has its heading before it, so that a row can be understood on its own.
fn table(table: Node, out: &mut String) {
    let mut headings: Vec<String> = Vec::new();
    let parts = table.children().flat_map(|part| match part.tag_name().name() {
        "tbody" | "tfoot" | "thead" => part.children().collect_vec(),
        _ => vec![part],
    });
    for row in parts.filter(Node::is_element) {
        let cells = row.children().filter(Node::is_element).collect_vec();
        if row.tag_name().name() != "tr" {
            write(row, out);
            continue;
        }
        let texts = cells.iter().map(|cell| text(*cell).replace('\n', " ")).collect_vec();
        let is_heading = cells.len() > 1 && cells.iter().all(|cell| cell.tag_name().name() == "th");
        if is_heading && texts.iter().all(|text| text.len() <= LONGEST_HEADING) {
            headings = texts;
            continue;
        }
        let labelled = texts.iter().enumerate().filter(|(_, text)| !text.is_empty()).map(|(at, text)| {
            let heading = headings.get(at).filter(|heading| headings.len() == texts.len() && !heading.is_empty());
            heading.map_or_else(|| text.clone(), |heading| format!("{}: {text}", heading.trim_end_matches(':')))
        });
        out.extend(["\n", &labelled.format("; ").to_string(), "\n"]);
    }
}
