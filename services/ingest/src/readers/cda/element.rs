//! CDA's data types. Elements are matched by local name.

use std::cell::RefCell;
use std::fmt::{Display, Write};

use anamnesis_core::{ClinicalTime, Coding, Concept, Name, Quantity, Range, Value};
use itertools::Itertools;
use quick_xml::escape::escape;
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use super::narrative;
use crate::readers::{compact_time, measure, systems};

/// Codes that senders put where they have none, and the SNOMED codes for any problem, substance or drug at all.
const EMPTY_CODES: &[&str] =
    &["105590001", "404684003", "410942007", "55607006", "64572001", "NA", "NI", "OTH", "UNK", "Unknown"];

/// One document while it is being read.
pub struct Reading<'a> {
    /// The narrative that entries refer to.
    by_id: FxHashMap<&'a str, Node<'a, 'a>>,
    /// Where in the text, and why.
    pub unread: RefCell<Vec<(usize, String)>>,
}

impl<'a> Reading<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        let by_id = document.descendants().filter_map(|node| Some((node.attribute("ID")?, node))).collect();
        Self { by_id, unread: RefCell::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub node: Node<'a, 'a>,
    pub reading: &'a Reading<'a>,
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let found = self.node.attributes().find(|attribute| attribute.name() == name);
        found.map(|attribute| attribute.value().trim()).filter(|value| !value.is_empty())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    /// Itself first.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.node.descendants().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    /// Every element at a path such as `participant/participantRole`, where `*` is any name.
    pub fn all(self, path: &str) -> Vec<Self> {
        path.split('/').fold(vec![self], |found, name| {
            found.into_iter().flat_map(Self::children).filter(|child| name == "*" || child.name() == name).collect()
        })
    }

    pub fn first(self, path: &str) -> Option<Self> {
        self.all(path).into_iter().next()
    }

    /// The `code` attribute of the element at a path.
    pub fn code(self, path: &str) -> &'a str {
        self.first(path).and_then(|element| element.attribute("code")).unwrap_or_default()
    }

    /// The numbers of its C-CDA entry templates: 4 for 2.16.840.1.113883.10.20.22.4.4.
    pub fn templates(self) -> impl Iterator<Item = &'a str> {
        let roots = self.all("templateId").into_iter().filter_map(|template| template.attribute("root"));
        roots.filter_map(|root| root.strip_prefix("2.16.840.1.113883.10.20.22.4."))
    }

    pub fn has_template(self, number: &str) -> bool {
        self.templates().any(|template| template == number)
    }

    pub fn is_negated(self) -> bool {
        matches!(self.attribute("negationInd"), Some("true" | "1"))
    }

    pub fn is_void(self) -> bool {
        matches!(self.code("statusCode"), "nullified" | "obsolete")
    }

    pub fn id(self) -> String {
        self.identifier("id")
    }

    pub fn identifier(self, path: &str) -> String {
        let part = |name| self.first(path).and_then(|id| id.attribute(name)).unwrap_or_default();
        format!("{}^{}", part("root"), part("extension"))
    }

    pub fn report_unread(self, cause: impl Display) {
        self.reading.unread.borrow_mut().push((self.node.range().start, format!("{}: {cause}", self.name())));
    }

    fn referred(self) -> Option<Node<'a, 'a>> {
        let id = self.attribute("value").filter(|_| self.name() == "reference")?;
        self.reading.by_id.get(id.trim_start_matches('#')).copied()
    }

    /// Its own words, or else those of the narrative that it refers to.
    pub fn words(self) -> Option<String> {
        let own = Some(narrative::phrase(self.node, false)).filter(|text| !text.is_empty());
        let referred = || self.first("reference").map(|to| narrative::phrase(to.referred().unwrap_or(to.node), true));
        own.or_else(referred).filter(|text| !text.is_empty())
    }

    pub fn text(self, path: &str) -> Option<String> {
        self.all(path).into_iter().find_map(Self::words)
    }

    pub fn as_time(self) -> Option<ClinicalTime> {
        let time = compact_time::parse(self.attribute("value")?, None);
        if time.is_none() {
            self.report_unread(compact_time::EXPECTED);
        }
        time
    }

    pub fn time(self, path: &str) -> Option<ClinicalTime> {
        self.all(path).into_iter().find_map(Self::as_time)
    }

    pub fn start(self) -> Option<ClinicalTime> {
        ["effectiveTime", "effectiveTime/low", "effectiveTime/center"].into_iter().find_map(|path| self.time(path))
    }

    pub fn end(self) -> Option<ClinicalTime> {
        self.time("effectiveTime/high")
    }

    /// `None` where a null flavor stands alone: unknown is not none.
    pub fn as_concept(self) -> Option<Concept> {
        let sent = std::iter::once(self).chain(self.all("translation")).collect_vec();
        let coding = |sent: &Self| {
            let code = sent.attribute("code").filter(|code| !EMPTY_CODES.contains(code))?;
            let system =
                systems::uri(sent.attribute("codeSystem").or(sent.attribute("codeSystemName")).unwrap_or_default());
            Some(Coding::sent(&system, code, sent.attribute("displayName")))
        };
        let codings = sent.iter().filter_map(coding).collect_vec();
        let is_generic = self
            .attribute("code")
            .is_some_and(|code| code.starts_with(|c: char| c.is_ascii_digit()) && EMPTY_CODES.contains(&code));
        let display = self
            .attribute("displayName")
            .filter(|display| !is_generic && !EMPTY_CODES.contains(display))
            .map(String::from);
        let label = display.or_else(|| self.text("originalText"));
        let label = label.filter(|label| !EMPTY_CODES.contains(&label.as_str()));
        let label = label.or_else(|| codings.iter().find_map(|coding| coding.display.clone()));
        Some(Concept { label: label.or_else(|| codings.first().map(|coding| coding.code.clone()))?, codings })
    }

    pub fn concept(self, path: &str) -> Option<Concept> {
        self.all(path).into_iter().find_map(Self::as_concept)
    }

    pub fn as_quantity(self) -> Option<Quantity> {
        let unit = self.attribute("unit").filter(|unit| *unit != "1").unwrap_or_default();
        let translated = || {
            let translation = self.first("translation")?;
            measure::quantity(translation.attribute("value")?, &translation.text("originalText").unwrap_or_default())
        };
        self.attribute("value").and_then(|value| measure::quantity(value, unit)).or_else(translated)
    }

    pub fn as_range(self) -> Option<Range> {
        let bound = |name| self.first(name)?.as_quantity();
        Some(Range { low: bound("low"), high: bound("high") }).filter(|range| *range != Range::default())
    }

    pub fn as_value(self) -> Option<Value> {
        let kind = self.attribute("type").and_then(|kind| kind.rsplit(':').next()).unwrap_or_default();
        let (value, unit) = (self.attribute("value"), self.attribute("unit").unwrap_or_default());
        match kind {
            "BL" => value.map(|value| Value::Boolean(value == "true")),
            "TS" => self.as_time().map(Value::Time),
            "ED" | "ST" => measure::value(&self.words()?, unit),
            "CD" | "CE" | "CO" | "CS" | "CV" => self.as_concept().map(Value::Concept),
            _ => (self.as_quantity().map(Value::Quantity))
                .or_else(|| self.as_interval())
                .or_else(|| {
                    Some(Value::Ratio(
                        self.first("numerator")?.as_quantity()?,
                        self.first("denominator")?.as_quantity()?,
                    ))
                })
                .or_else(|| self.as_concept().map(Value::Concept))
                .or_else(|| measure::value(value?, unit)),
        }
    }

    /// "Below 0.04" is sent as an interval with one end, or with an open end above zero.
    fn as_interval(self) -> Option<Value> {
        use anamnesis_core::Comparator::*;
        let is_open = |name| self.first(name).is_some_and(|bound| bound.attribute("inclusive") == Some("false"));
        let (bound, comparator) = match self.as_range()? {
            Range { low, high: Some(high) } if low.as_ref().is_none_or(|low| low.number == 0.0 && is_open("high")) => {
                (high, if is_open("high") { Below } else { AtMost })
            }
            Range { low: Some(low), high: None } => (low, if is_open("low") { Above } else { AtLeast }),
            range => return Some(Value::Range(range)),
        };
        Some(Value::Quantity(Quantity { comparator: Some(comparator), ..bound }))
    }

    pub fn names(self, path: &str) -> Vec<Name> {
        let name = |name: Self| {
            let parts = |part| name.all(part).into_iter().filter_map(Self::words).collect_vec();
            let (given, family) = (parts("given"), parts("family").join(" "));
            let family = if given.is_empty() && family.is_empty() { name.words()? } else { family };
            Some(Name { given, family })
        };
        self.all(path).into_iter().filter_map(name).collect()
    }

    /// Its XML without namespaces, comments or layout, and with the narrative that it refers to copied in.
    pub fn xml(self) -> String {
        let mut xml = String::new();
        self.write(&mut xml);
        xml
    }

    /// The start tag alone.
    pub fn tag(self) -> String {
        let attributes = self.node.attributes().unique_by(|attribute| attribute.name());
        let attributes = attributes.map(|attribute| format!(" {}=\"{}\"", attribute.name(), escape(attribute.value())));
        format!("<{}{}>", self.name(), attributes.format(""))
    }

    fn write(self, xml: &mut String) {
        xml.push_str(&self.tag());
        if let Some(referred) = self.referred() {
            xml.push_str(&escape(narrative::phrase(referred, true)));
        }
        for node in self.node.children() {
            match node.text().filter(|_| node.is_text()) {
                Some(text) if text.trim().is_empty() => xml.push(' '),
                Some(text) => xml.push_str(&escape(text)),
                None if node.is_element() => Self { node, ..self }.write(xml),
                None => {}
            }
        }
        _ = write!(xml, "</{}>", self.name());
    }
}
