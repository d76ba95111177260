//! FHIR's data types. A malformed element reads as absent and leaves a fault, for which its resource is rejected.

use std::cell::{Cell, OnceCell, RefCell};

use anamnesis_core::{ClinicalTime, Coding, Comparator, Concept, Error, Quantity, Range, Result, Value};

use rustc_hash::FxHashMap;

use super::json::Json;
use crate::readers::systems;

/// How many unread parts of one resource are reported.
const UNREAD_PARTS: usize = 16;

/// One resource while it is being read.
pub struct Reading<'a> {
    root: &'a Json<'a>,
    fault: Cell<Option<(&'a Json<'a>, &'static str)>>,
    unread: RefCell<Vec<String>>,
    contained: OnceCell<FxHashMap<&'a str, &'a Json<'a>>>,
}

impl<'a> Reading<'a> {
    pub fn new(root: &'a Json<'a>) -> Self {
        Self { root, fault: Cell::default(), unread: RefCell::default(), contained: OnceCell::new() }
    }

    pub fn root(&self) -> Element<'_, 'a> {
        Element { json: self.root, reading: self }
    }

    /// What was left unread, or the first fault.
    pub fn finish(&self) -> Result<Vec<String>> {
        match self.fault.get() {
            Some((json, cause)) => Err(Error::invalid(cause).at(self.path_to(json))),
            None => Ok(self.unread.take()),
        }
    }

    fn path_to(&self, json: &Json<'a>) -> String {
        self.root.text("resourceType").unwrap_or_default().to_owned() + &self.root.path_to(json).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub struct Element<'r, 'a> {
    json: &'a Json<'a>,
    reading: &'r Reading<'a>,
}

impl<'a> Element<'_, 'a> {
    pub fn fault<T>(self, cause: &'static str) -> Option<T> {
        self.reading.fault.set(self.reading.fault.get().or(Some((self.json, cause))));
        None
    }

    pub fn report_unread(self, cause: Error) {
        let mut unread = self.reading.unread.borrow_mut();
        if unread.len() < UNREAD_PARTS {
            unread.push(cause.at(self.reading.path_to(self.json)).message);
        }
    }

    pub fn contained_with_id(self, id: &str) -> Option<Self> {
        let index = || {
            let resources = Self { json: self.reading.root, ..self }.all("contained").into_iter();
            resources.filter_map(|resource| Some((resource.text("id")?, resource.json))).collect()
        };
        self.reading.contained.get_or_init(index).get(id).map(|json| Self { json, ..self })
    }

    pub fn has(self, name: &str) -> bool {
        self.json.get(name).is_some_and(|value| !matches!(value, Json::Null))
    }

    /// Every element at a dotted path, through lists. Paths that spaces divide are followed in turn.
    pub fn all(self, paths: &str) -> Vec<Self> {
        let mut found = Vec::new();
        self.visit(paths, &mut |element| found.push(element));
        found
    }

    pub fn first(self, paths: &str) -> Option<Self> {
        let mut found = None;
        self.visit(paths, &mut |element| found = found.or(Some(element)));
        found
    }

    fn visit(self, paths: &str, found: &mut dyn FnMut(Self)) {
        paths.as_bytes().split(|byte| *byte == b' ').for_each(|path| self.walk(path, found));
    }

    fn walk(self, path: &[u8], found: &mut dyn FnMut(Self)) {
        match self.json {
            Json::Null => {}
            Json::List(items) => items.iter().for_each(|json| Self { json, ..self }.walk(path, found)),
            _ if path.is_empty() => found(self),
            Json::Object(fields) => {
                let end = path.iter().position(|byte| *byte == b'.').unwrap_or(path.len());
                if let Some((_, json)) = fields.iter().find(|(key, _)| key.as_bytes() == &path[..end]) {
                    Self { json, ..self }.walk(path.get(end + 1..).unwrap_or_default(), found);
                }
            }
            _ => _ = self.fault::<()>("should be an object"),
        }
    }

    pub fn descendants(self, name: &str) -> Vec<Self> {
        let mut found = Vec::new();
        self.json.find_all(name, &mut found);
        found.into_iter().flat_map(|json| Self { json, ..self }.all("")).collect()
    }

    /// The extension whose URL ends in `name`.
    pub fn extension(self, name: &str) -> Option<Self> {
        let is_named = |extension: &Self| extension.text("url").is_some_and(|url| url.ends_with(name));
        self.all("extension modifierExtension").into_iter().find(is_named)
    }

    pub fn as_text(self) -> Option<&'a str> {
        let Json::Text(text) = self.json else { return self.fault("should be a string") };
        Some(text.trim()).filter(|text| !text.is_empty())
    }

    pub fn text(self, paths: &str) -> Option<&'a str> {
        self.first(paths)?.as_text()
    }

    pub fn texts(self, paths: &str) -> Vec<String> {
        self.all(paths).into_iter().filter_map(Self::as_text).map(Into::into).collect()
    }

    pub fn number(self, paths: &str) -> Option<f64> {
        let element = self.first(paths)?;
        if let Json::Number(number) = element.json { Some(*number) } else { element.fault("should be a number") }
    }

    pub fn boolean(self, paths: &str) -> Option<bool> {
        let element = self.first(paths)?;
        if let Json::Boolean(yes) = element.json { Some(*yes) } else { element.fault("should be true or false") }
    }

    pub fn time(self, paths: &str) -> Option<ClinicalTime> {
        let element = self.first(paths)?;
        let time = element.as_text()?.parse().ok();
        time.or_else(|| element.fault("should be a date or time such as 2024-03-14 or 2024-03-14T08:30:00Z"))
    }

    /// A code, or the codes of a CodeableConcept.
    pub fn codes(self, paths: &str) -> Vec<&'a str> {
        let codes = |element: Self| element.all(if element.is_text() { "" } else { "coding.code" });
        self.all(paths).into_iter().flat_map(codes).filter_map(Self::as_text).collect()
    }

    fn is_text(self) -> bool {
        matches!(self.json, Json::Text(_))
    }

    /// A CodeableConcept, a Coding, an Annotation or a string.
    pub fn as_concept(self) -> Option<Concept> {
        if self.is_text() {
            return self.as_text().map(Concept::named);
        }
        let sent = self.all(if self.has("code") || self.has("display") { "" } else { "coding" });
        let coding = |sent: &Self| {
            let (system, display) = (systems::uri(sent.text("system").unwrap_or_default()), sent.text("display"));
            Some(Coding {
                system,
                code: sent.text("code")?.into(),
                display: display.map(Into::into),
                ..Coding::default()
            })
        };
        let first = |field| sent.iter().find_map(|sent| sent.text(field));
        let label = self.text("text").or_else(|| first("display")).or_else(|| first("code"))?;
        Some(Concept { label: label.into(), codings: sent.iter().filter_map(coding).collect() })
    }

    pub fn concept(self, paths: &str) -> Option<Concept> {
        self.all(paths).into_iter().find_map(Self::as_concept)
    }

    pub fn quantity(self, paths: &str) -> Option<Quantity> {
        let element = self.first(paths)?;
        let comparator = element
            .first("comparator")
            .and_then(|sign| Comparator::from_sign(sign.as_text()?).or_else(|| sign.fault("should be <, <=, >= or >")));
        let code = element.text("code");
        let unit = element.text("unit").or(code).unwrap_or_default();
        let ucum = code.filter(|code| *code != unit).map(Into::into);
        Some(Quantity { number: element.number("value")?, comparator, unit: unit.into(), ucum })
    }

    pub fn as_range(self) -> Option<Range> {
        let (low, high) = (self.quantity("low"), self.quantity("high"));
        (low.is_some() || high.is_some()).then_some(Range { low, high })
    }

    /// A choice element, such as `value[x]` or `dose[x]`.
    pub fn choice(self, prefix: &str) -> Option<Value> {
        let Json::Object(fields) = self.json else { return self.fault("should be an object") };
        fields.iter().find_map(|(key, json)| {
            let element = Self { json, ..self }.first("")?;
            match key.strip_prefix(prefix)? {
                "" | "Quantity" | "Age" => element.quantity("").map(Value::Quantity),
                "Integer" | "Decimal" => Some(Value::Quantity(Quantity::new(element.number("")?, ""))),
                "Range" => element.as_range().map(Value::Range),
                "Ratio" => Some(Value::Ratio(element.quantity("numerator")?, element.quantity("denominator")?)),
                "CodeableConcept" => element.as_concept().map(Value::Concept),
                "String" | "Time" => element.as_text().map(|text| Value::Text(text.into())),
                "Boolean" => element.boolean("").map(Value::Boolean),
                "DateTime" => element.time("").map(Value::Time),
                "Period" => element.time("start end").map(Value::Time),
                "SampledData" | "Attachment" => {
                    element.report_unread(Error::invalid("a waveform or file is not read as a value"));
                    None
                }
                _ => None,
            }
        })
    }
}
