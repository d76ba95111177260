//! ICD-10-CM as the CDC publishes it: the tabular list and the alphabetic index, in XML.

use anamnesis_core::{Error, Result, system};
use itertools::Itertools;
use roxmltree::{Document, Node};

use super::source::Source;
use crate::terms::release::{Class, Key, Rank, Release};
use crate::terms::{icd, names};

/// A list with fewer chapters is an extract, and says nothing of the codes that it lacks.
const CHAPTERS: usize = 21;
/// Below this depth an index entry is too long for anyone to write.
const DEEPEST_INDEX_TERM: usize = 5;

pub fn read_tabular(source: &Source, release: &mut Release) -> Result<()> {
    let text = source.text()?;
    let document = Document::parse(&text).map_err(Error::invalid)?;
    for diag in document.descendants().filter(|node| node.has_tag_name("diag")) {
        let at_line = |error: Error| error.at(format_args!("line {}", document.text_pos_at(diag.range().start).row));
        let (code, title) = (child_text(diag, "name").map_err(at_line)?, child_text(diag, "desc").map_err(at_line)?);
        let term = release.term(system::ICD10CM, code);
        term.title = title.into();
        term.class = class(code);
        let parent =
            diag.parent().filter(|node| node.has_tag_name("diag")).and_then(|node| child_text(node, "name").ok());
        term.parents = parent.map(|code| Key::new(system::ICD10CM, code)).into_iter().collect();
        let included = notes(diag, &["inclusionTerm", "includes"]).filter(|note| stands_alone(note, code));
        term.names.extend(included.map(|note| (Rank::Synonym, note.into())));
    }
    // "Excludes: gestational diabetes (O24.4-)" names a code too.
    for note in document.descendants().flat_map(|node| notes(node, &["excludes1", "excludes2"])).unique() {
        let Some((name, code)) = note.strip_suffix(')').and_then(|note| note.rsplit_once(" (")) else { continue };
        if names::ends_in_site(name) || !stands_alone(name, code) {
            continue;
        }
        let term = release.terms.get_mut(&Key::new(system::ICD10CM, code.trim_end_matches(['-', '.'])));
        term.into_iter().for_each(|term| term.names.push((Rank::Related, name.into())));
    }
    if children(document.root_element(), "chapter").count() >= CHAPTERS {
        release.whole.insert(system::ICD10CM.into());
    }
    Ok(())
}

/// The chapter of tumors lists bare sites under its codes. "Cauda equina" is no name of a cancer.
fn stands_alone(note: &str, code: &str) -> bool {
    const TUMOR_WORDS: [&str; 12] = [
        "cancer", "disease", "emia", "fibroid", "malignan", "neopla", "nevus", "oma", "osis", "polyp", "syndrome",
        "tumor",
    ];
    let note = note.to_lowercase();
    !("C".."D5").contains(&code) || TUMOR_WORDS.iter().any(|word| note.contains(word))
}

pub fn class(code: &str) -> Class {
    match code.as_bytes().first() {
        Some(b'R') => Class::Finding,
        _ if icd::is_illness(code) => Class::Disorder,
        // Below their categories, external causes are thousands of near-alike accidents that no clinician names.
        Some(b'V'..=b'Y') if code.len() > 3 => Class::Other,
        _ => Class::Situation,
    }
}

/// An entry's name is its own words with those of the entries above it: "Bronchitis, acute, viral".
pub fn read_index(source: &Source, release: &mut Release) -> Result<()> {
    let text = source.text()?;
    let document = Document::parse(&text).map_err(Error::invalid)?;
    let is_entry = |node: &Node| node.has_tag_name("mainTerm") || node.has_tag_name("term");
    for entry in document.descendants().filter(is_entry) {
        let Ok(code) = child_text(entry, "code") else { continue };
        let code = code.get(..7).unwrap_or(code).trim_end_matches(['-', '.']);
        let Some(code) = icd::dotted(system::ICD10CM, code) else { continue };
        let path = entry.ancestors().filter(is_entry).take(DEEPEST_INDEX_TERM + 1).map(wordings).collect_vec();
        if path.len() <= DEEPEST_INDEX_TERM {
            let names = path.iter().rev().multi_cartesian_product().take(4);
            let names = names.map(|parts| (Rank::Synonym, parts.into_iter().join(", ")));
            release.term(system::ICD10CM, &code).names.extend(names);
        }
    }
    Ok(())
}

/// The alternatives of an index title, less its non-essential modifiers.
fn wordings(entry: Node) -> Vec<String> {
    let parts = children(entry, "title").flat_map(|title| title.children()).filter(Node::is_text);
    let title = parts.filter_map(|part| part.text()).join("");
    // Commas part forms of one word ("Fracture, fractured"), but also a word from its qualifier ("Fracture, traumatic").
    let forms = title.split(',').map(str::trim).collect_vec();
    let opening = |form: &str| form.to_lowercase().chars().take(3).collect::<String>();
    if forms.iter().map(|form| opening(form)).all_equal() {
        forms.into_iter().map(Into::into).collect()
    } else {
        vec![title]
    }
}

fn children<'a, 'i>(node: Node<'a, 'i>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.has_tag_name(tag))
}

fn child_text<'a>(node: Node<'a, '_>, tag: &'static str) -> Result<&'a str> {
    let text = children(node, tag).find_map(|child| child.text()).map(str::trim).filter(|text| !text.is_empty());
    text.ok_or_else(|| Error::invalid(format!("<{}> has no <{tag}>", node.tag_name().name())))
}

fn notes<'a>(node: Node<'a, '_>, tags: &'static [&'static str]) -> impl Iterator<Item = &'a str> {
    let lists = node.children().filter(|child| tags.contains(&child.tag_name().name()));
    lists.flat_map(|list| children(list, "note")).filter_map(|note| note.text()).map(str::trim)
}
