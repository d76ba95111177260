//! C-CDA documents: the patient, a record for each entry, and each section's narrative as a note.

mod element;
mod entries;
mod labels;
mod narrative;
mod person;

use anamnesis_core::{
    ClinicalTime, Error, Fact, Label, Name, Note, Reach, Reference, Result, Standing, Subject, Version,
};
use itertools::Itertools;
use quick_xml::events::Event;

use super::draft::{self, Draft, Ids, Patient};
use super::limits::{NESTING, RECORD_BYTES, STATEMENTS, read_all, too_deep, too_large, too_many};
use super::{Input, Options, Read, text};
use element::{Element, Reading};
use entries::Section;

const MEDIA_TYPE: &str = "application/cda+xml";
const NOTE_ACTIVITY: &str = "202";
/// Sections whose narrative says more than their entries: course, present illness, plan, examination, assessment.
const PROSE_SECTIONS: &[&str] = &["8648-8", "10164-2", "18776-5", "29545-1", "51847-2", "51848-0"];
/// Stands for a section's entries in the original of the narrative that displays them.
const RENDERED: &str = r#"<entry typeCode="DRIV"/>"#;
/// How many of the versions before it a document replaces by number alone.
const EARLIER_VERSIONS: u64 = 16;

pub fn read(input: Input) -> Result<Vec<Read>> {
    let bytes = read_all(input.bytes, RECORD_BYTES)?;
    let xml = text::decode(&bytes, input.options.encoding.clone().or_else(|| declared_encoding(&bytes)).as_deref())?;
    let document = parse(xml.trim_start())?;
    let reading = Reading::new(&document);
    let mut reads = Chart::read(Element { node: document.root_element(), reading: &reading })?;

    let unread = reading.unread.take().into_iter().unique_by(|(_, reason)| reason.clone());
    let line = |at| document.text_pos_at(at).row;
    reads.extend(
        unread.map(|(at, reason)| Read::Unread { source: format!("{} line {}", input.name, line(at)), reason }),
    );
    Ok(reads)
}

fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(bytes).read_event() else { return None };
    let name = declaration.encoding()?.ok()?.to_lowercase();
    // A declaration that can be read a byte at a time is not in UTF-16, whatever it says.
    Some(name).filter(|name| !name.starts_with("utf-16"))
}

fn parse(xml: &str) -> Result<roxmltree::Document<'_>> {
    // The tree's parser recurses, so depth is checked before it runs.
    let (mut scanner, mut depth) = (quick_xml::Reader::from_str(xml), 0_usize);
    loop {
        match scanner.read_event() {
            Ok(Event::Start(_)) if depth == NESTING => return Err(too_deep()),
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::DocType(_)) => return Err(Error::invalid("a DOCTYPE is not allowed: no entity is resolved")),
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(_) => {
                let before = xml.bytes().take(scanner.error_position() as usize);
                let line = before.filter(|byte| *byte == b'\n').count() + 1;
                return Err(Error::invalid(format!("line {line}: not well-formed XML")));
            }
        }
    }
    roxmltree::Document::parse(xml).map_err(|error| match error {
        roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
            Error::invalid("the XML is cut short")
        }
        _ => Error::invalid(format!("line {}: not well-formed XML", error.pos().row)),
    })
}

/// What one document says of its patient.
struct Chart {
    patient: Patient,
    written: Option<ClinicalTime>,
    author: Option<String>,
    document: String,
    /// The document that this one replaces.
    parent: Option<String>,
    /// Its `setId` and `versionNumber`.
    edition: Option<(String, u64)>,
    /// How many facts it has given so far.
    facts: usize,
    /// The XML of the header's parts that every record needs.
    header: String,
    ids: Ids,
    reads: Vec<Read>,
    /// How much more the originals may hold. Each repeats what lies around its entry.
    room: usize,
}

impl Chart {
    fn read(root: Element) -> Result<Vec<Read>> {
        if root.name() != "ClinicalDocument" {
            return Err(Error::invalid("not C-CDA: the root element is not ClinicalDocument (send FHIR as JSON)"));
        }
        let [role] = root.all("recordTarget/patientRole")[..] else {
            return Err(Error::invalid("recordTarget: a document must be about exactly one patient"));
        };
        let person = person::person(role);
        // Name and birth date alone never join two documents, so such a patient has a chart to be merged by hand.
        let of_this_document = |name: &Name| {
            let source = draft::source_id("Patient", &[&root.id(), &name.to_string(), &role.xml()]);
            Patient { references: vec![Reference::from(&source)], source }
        };
        let patient = Patient::known_by(&person.identifiers).or_else(|| person.names.first().map(of_this_document));

        let patient =
            patient.ok_or_else(|| Error::invalid("recordTarget/patientRole: the patient has no identifier or name"))?;
        let xml = |element: Element, names: &[&str]| {
            element.children().filter(|child| names.contains(&child.name())).map(Element::xml).join("")
        };
        let facts =
            xml(root, &["id", "effectiveTime", "confidentialityCode", "setId", "versionNumber", "relatedDocument"]);
        let with_patient = |role: String| format!("{facts}<recordTarget>{role}</recordTarget>");
        let replacement =
            root.all("relatedDocument").into_iter().find(|link| link.attribute("typeCode") == Some("RPLC"));
        let number = root.first("versionNumber").and_then(|number| number.attribute("value")?.parse().ok());
        let mut chart = Self {
            edition: Some(root.identifier("setId")).filter(|set| set != "^").zip(number),
            facts: 0,
            patient,
            written: root.start(),
            author: root.names("author/assignedAuthor/assignedPerson/name").first().map(ToString::to_string),
            document: root.id(),
            parent: replacement
                .and_then(|link| link.first("parentDocument"))
                .map(Element::id)
                .filter(|id| *id != root.id()),
            header: with_patient(if person.identifiers.is_empty() {
                role.xml()
            } else {
                format!("<patientRole>{}</patientRole>", xml(role, &["id"]))
            }),
            ids: Ids::default(),
            reads: Vec::new(),
            room: 4 * RECORD_BYTES,
        };
        let original = format!("<ClinicalDocument>{}</ClinicalDocument>", with_patient(role.xml()));
        let draft = chart.patient.draft(person, chart.version(Standing::Final));
        chart.reads.push(draft.finish(MEDIA_TYPE, original, Options::default()).into());

        let labels = labels::joined(&labels::own(root), root.all("component/*").into_iter().flat_map(labels::own));
        for section in root.all("component/structuredBody/component/section") {
            chart.section(section, &labels)?;
        }
        if let Some(body) = root.first("component/nonXMLBody/text") {
            let title = root.first("title").map(Element::xml).unwrap_or_default();
            let xml = format!(
                "{title}<component><nonXMLBody>{}{}</nonXMLBody></component>",
                labels::xml(&labels),
                body.xml()
            );
            chart.note(attached(body), root.text("title"), false, &labels, &xml)?;
        }
        Ok(chart.reads)
    }

    fn version(&self, standing: Standing) -> Version {
        Version { updated: self.written, number: self.edition.as_ref().map(|(_, number)| *number), standing }
    }

    fn section(&mut self, section: Element, inherited: &[Label]) -> Result<()> {
        let statements = section.all("entry/*");
        let annotations = statements.iter().copied().filter(|statement| labels::is_annotation(*statement));
        let labels = labels::own(section).into_iter().chain(annotations.flat_map(labels::within));
        let labels = labels::joined(inherited, labels);
        let code = section.first("code").map(Element::xml).unwrap_or_default();
        let opening =
            |labels: &[Label]| format!("<component><structuredBody><component><section>{code}{}", labels::xml(labels));
        let closing = "</section></component></structuredBody></component>";

        let (kind, facts_before) = (section.code("code"), self.facts);
        for statement in &statements {
            let labels = &labels::joined(&labels, labels::within(*statement));
            let around = Around {
                section: Section { code: kind, written: self.written },
                labels,
                opening: opening(labels) + "<entry>",
                closing: format!("</entry>{closing}"),
                outer: Vec::new(),
            };
            self.statement(*statement, &around)?;
        }
        let denies = || statements.iter().flat_map(|entry| entry.descendants()).any(|e| e.is_negated() || e.is_void());
        let is_rendering = self.facts > facts_before && (!PROSE_SECTIONS.contains(&kind) || denies())
            || section.all("entry").iter().any(|e| e.attribute("typeCode") == Some("DRIV") && !e.node.has_children());

        let title = section.text("title").or_else(|| section.concept("code").map(|concept| concept.label));
        let narrative = section.first("text").map(|text| narrative::text(text.node)).filter(|text| !text.is_empty());
        // The heading tells whose history it is, and whether a drug is taken or not tolerated.
        let headed = narrative.map(|text| title.iter().map(|title| format!("{title}:")).chain([text]).join("\n"));
        let own = ["title", "text"].into_iter().filter_map(|name| section.first(name)).map(Element::xml).join("");
        // The narrative shows what each entry says, so it takes the labels of them all.
        let of_all = labels::joined(&labels, statements.iter().copied().flat_map(labels::within));
        let xml = [opening(&of_all).as_str(), &own, if is_rendering { RENDERED } else { "" }, closing].concat();
        self.note(headed, title, is_rendering, &of_all, &xml)?;
        section.all("component/section").into_iter().try_for_each(|inner| self.section(inner, &labels))
    }

    fn statement(&mut self, statement: Element, around: &Around) -> Result<()> {
        let xml = |inner: &str| [&around.opening, inner, &around.closing].concat();
        if labels::is_annotation(statement) {
            return Ok(());
        }
        if statement.has_template(NOTE_ACTIVITY) {
            // One that only refers to its section's narrative is already kept.
            let text = statement.first("text").filter(|text| text.attribute("representation") == Some("B64"));
            let title = statement.concept("code").map(|concept| concept.label);
            return self.note(text.and_then(attached), title, false, around.labels, &xml(&statement.xml()));
        }
        if let Some(fact) = entries::fact(statement, &around.outer, &around.section) {
            let is_withdrawn = around.outer.iter().chain([&statement]).any(|statement| statement.is_void());
            self.facts += 1;
            self.fact(fact, statement, is_withdrawn, around.labels, &xml(&statement.xml()))?;
        }
        if !entries::is_container(statement) {
            return Ok(());
        }
        if statement.children().count() > STATEMENTS {
            return Err(too_many("statements in one entry", STATEMENTS));
        }
        let is_link = |child: &Element| matches!(child.name(), "component" | "entryRelationship");
        // A container is cut down to what its statements read from it, so that their originals stay small.
        let shell = statement.children().filter(|child| match child.name() {
            "code" | "specimen" => statement.name() == "organizer",
            name => matches!(name, "effectiveTime" | "statusCode" | "subject"),
        });
        let shell = shell.collect_vec();
        let opening =
            format!("{}{}{}<component>", around.opening, statement.tag(), shell.iter().map(|e| e.xml()).format(""));
        let closing = format!("</component></{}>{}", statement.name(), around.closing);
        let outer = [&around.outer[..], &[statement]].concat();
        let inside = Around { section: Section { ..around.section }, labels: around.labels, opening, closing, outer };
        let links = statement
            .children()
            .filter(is_link)
            .filter(|link| link.attribute("typeCode") != Some("RSON") && !link.is_negated());
        links.flat_map(Element::children).try_for_each(|inner| self.statement(inner, &inside))
    }

    /// Senders give one id to many entries, or a new id to the same problem in each document. So a lasting fact is
    /// known by what it is and when it began, and only an event by its id as well.
    fn fact(&mut self, fact: Fact, statement: Element, is_withdrawn: bool, labels: &[Label], xml: &str) -> Result<()> {
        let id = if draft::is_state(fact.kind) { String::new() } else { statement.id() };
        let time = fact.time.map(|time| time.to_string()).unwrap_or_default();
        let (kind, whose) = match &fact.subject {
            Subject::Patient => (draft::type_of(fact.kind), ""),
            Subject::Relative(name) | Subject::Other(name) => ("FamilyMemberHistory", name.as_str()),
        };
        let (code, whose, is_state) = (draft::key_of(&fact.concept).to_owned(), whose.to_owned(), id.is_empty());
        let source = self.ids.next(kind, &[&self.patient.source.0, &id, &code, &time, &whose]);
        let version = self.version(if is_withdrawn { Standing::Withdrawn } else { Standing::Final });
        let mut draft = Draft::new(source, version, draft::clinical(&self.patient.references, Some(fact), None));
        draft.known_by(&[&id, &code, &time, &whose]);
        // Where one of two documents does not say when it began, the entry's id tells that it is the same.
        if is_state && statement.id() != "^" {
            let [any, undated] =
                ["any", "undated"].map(|when| draft::alias(kind, &[&statement.id(), &code, &whose, when]));
            draft.effect.names.extend([any.clone()].into_iter().chain(time.is_empty().then(|| undated.clone())));
            draft.reach(Reach::ReplacesOlder, [if time.is_empty() { any } else { undated }]);
        }
        self.keep(draft, labels, xml)
    }

    fn note(
        &mut self,
        text: Option<String>,
        title: Option<String>,
        is_rendering: bool,
        labels: &[Label],
        xml: &str,
    ) -> Result<()> {
        let Some(text) = text else { return Ok(()) };
        let written = self.written.map(|time| time.to_string()).unwrap_or_default();
        let key = [&self.patient.source.0, &self.document, &written, title.as_deref().unwrap_or_default()];
        let (source, key) = (self.ids.next("DocumentReference", &key), key[1..].join("\0"));
        let note =
            Note { text, title, time: self.written, author: self.author.clone(), is_rendering, ..Note::default() };
        let content = draft::clinical(&self.patient.references, None, Some(note));
        let author = self.author.as_deref().map(quick_xml::escape::escape).unwrap_or_default();
        let author = format!(
            "<author><assignedAuthor><assignedPerson><name>{author}</name></assignedPerson></assignedAuthor></author>"
        );
        let mut draft = Draft::new(source, self.version(Standing::Final), content);
        draft.known_by(&[&key]);
        self.keep(draft, labels, &(author + xml))
    }

    fn keep(&mut self, mut draft: Draft, labels: &[Label], xml: &str) -> Result<()> {
        let (mut own, mut earlier) = (vec![self.document.clone()], Vec::from_iter(self.parent.clone()));
        if let Some((set, number)) = &self.edition {
            let version = |number: u64| format!("{set}\0{number}");
            own.push(version(*number));
            earlier.extend((number.saturating_sub(EARLIER_VERSIONS)..*number).map(version));
        }
        let name = |document: &String| draft::alias("Composition", &[&self.patient.source.0, document]);
        let under_any_number = |document: &String| draft::alias("Composition", &[document]);
        draft.labels = labels.to_vec();
        draft.aliases.extend(own.iter().map(name));
        draft.replace(earlier.iter().map(name));
        draft.effect.names.extend(own.iter().map(under_any_number));
        draft.reach(Reach::Replaces, earlier.iter().map(under_any_number));
        let original = format!("<ClinicalDocument>{}{xml}</ClinicalDocument>", self.header);
        self.room =
            self.room.checked_sub(original.len()).ok_or_else(|| too_large(4 * RECORD_BYTES).at("its entries"))?;
        self.reads.push(draft.finish(MEDIA_TYPE, original, Options::default()).into());
        Ok(())
    }
}

/// What lies around a statement.
struct Around<'a> {
    section: Section<'a>,
    labels: &'a [Label],
    /// The XML before and after it in its original.
    opening: String,
    closing: String,
    outer: Vec<Element<'a>>,
}

fn attached(body: Element) -> Option<String> {
    let data: String = body.node.children().filter(|node| node.is_text()).filter_map(|node| node.text()).collect();
    let bytes = match body.attribute("representation") {
        _ if data.trim().is_empty() => Err(Error::invalid("it is given by reference, and nothing is fetched")),
        _ if body.attribute("compression").is_some() => Err(Error::invalid("a compressed body is not read")),
        Some("B64") => text::from_base64(&data),
        _ => Ok(data.into_bytes()),
    };
    let text = bytes.and_then(|bytes| text::extract(&bytes, body.attribute("mediaType").unwrap_or("text/plain")));
    text.map_err(|cause| body.report_unread(cause)).ok()
}
