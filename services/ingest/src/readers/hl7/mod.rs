//! HL7 v2 messages, alone, in files or in batches.

mod drugs;
mod field;
mod history;
mod isolates;
mod labels;
pub mod message;
mod person;
mod results;
mod succession;
mod visit;

use anamnesis_core::{
    ClinicalTime, Content, Error, Fact, Link, Note, Reference, Result, Role, SourceId, Standing, Version,
};
use itertools::Itertools;
use rayon::prelude::*;

use super::draft::{self, Draft, Ids, Patient};
use super::limits::{DOCUMENT_BYTES, PARTS, read_all, too_many};
use super::{Input, Options, Read, Sink, compact_time, in_batches, text};
use field::{Field, Reading, Segment};
use message::Delimiters;

pub const MEDIA_TYPE: &str = "x-application/hl7-v2+er7";
const MESSAGES_PER_BATCH: usize = 512;

/// The message types that mean nothing without a patient.
const PATIENT_TYPES: &[&str] = &["ADT", "MDM", "OML", "OMP", "ORM", "ORU", "OUL", "PPR", "RAS", "RDE", "RDS", "VXU"];

pub(super) fn read(input: Input, sink: &mut Sink) -> Result<()> {
    let (name, mut encoding) = (input.name, input.options.encoding.as_deref());
    let mut bytes = read_all(input.bytes, DOCUMENT_BYTES).map_err(|error| error.at(name))?;
    if encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(marked, _)| marked != encoding_rs::UTF_8) {
        (bytes, encoding) = (text::decode(&bytes, None).map_err(|error| error.at(name))?.into_bytes(), Some("utf-8"));
    }
    let messages: Vec<_> = message::split(&bytes).into_iter().enumerate().collect();
    if messages.is_empty() {
        return Err(Error::invalid("not HL7 v2: it has no MSH segment, as in MSH|^~\\&|").at(name));
    }
    if messages.len() > PARTS {
        return Err(too_many("messages", PARTS).at(name));
    }
    let read_one = |(at, message): &(usize, &[u8])| {
        let place = format!("{name} message {}", at + 1);
        let reads = message::decode(message, encoding).and_then(|text| read_message(&text, &place));
        reads.unwrap_or_else(|error| vec![Read::rejected(place, error)])
    };
    messages
        .chunks(MESSAGES_PER_BATCH)
        .try_for_each(|batch| in_batches(batch.par_iter().flat_map_iter(read_one).collect::<Vec<_>>(), sink))
}

fn read_message(text: &str, place: &str) -> Result<Vec<Read>> {
    let delimiters = Delimiters::of(text.as_bytes())?;
    let texts = message::segments(text, delimiters.field)?;
    let zone = texts[0].split(delimiters.field).nth(6).and_then(|sent| compact_time::parse(sent, None)?.offset);
    let reading = &Reading { delimiters, zone, unread: Default::default() };
    let segments: Vec<_> = texts.into_iter().map(|text| Segment { text, reading }).collect();

    let mut groups = segments.chunk_by(|_, next| next.name() != "PID");
    let header = groups.next().unwrap_or_default();
    let kind = header[0].field(9).code();
    if kind.len() != 3 || !kind.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Error::invalid("MSH-9: the message type is missing"));
    }
    if header.len() == segments.len() {
        let missing = Error::invalid("PID: the segment is missing, so the message names no patient");
        return if PATIENT_TYPES.contains(&kind) {
            Err(missing)
        } else {
            Ok(vec![Read::skipped(format!("HL7 {kind}"))])
        };
    }
    if matches!(header[0].field(11).code(), "D" | "T") {
        header[0].field(11).report_unread("it is marked as training or debugging, and is filed like any other");
    }
    let mut reads = Vec::new();
    for group in groups {
        reads.extend(Chart::read(header, group, place)?);
    }
    reads.sort_by_key(|read| !matches!(read, Read::Record(record) if matches!(record.content, Content::Patient(_))));
    let unread = reading.unread.take().into_iter().unique();
    reads.extend(unread.map(|reason| Read::Unread { source: place.into(), reason }));
    Ok(reads)
}

/// The first segment of this name, or an empty one. `segments` is never empty.
fn find<'a>(segments: &[Segment<'a>], name: &str) -> Segment<'a> {
    segments.iter().copied().find(|segment| segment.name() == name).unwrap_or(Segment { text: "", ..segments[0] })
}

/// What one message says of one patient.
struct Chart<'a> {
    msh: Segment<'a>,
    evn: Segment<'a>,
    pv1: Segment<'a>,
    /// MSH, EVN, PID, PV1 and each restriction, without which none of its records can be read again.
    context: Vec<Segment<'a>>,
    /// When the event was recorded, or else the message sent.
    written: Option<ClinicalTime>,
    patient: Patient,
    /// The visit that the message numbers.
    encounter: Option<SourceId>,
    visit: Option<String>,
    visit_start: Option<ClinicalTime>,
    place: &'a str,
    ids: Ids,
    reads: Vec<Read>,
}

impl<'a> Chart<'a> {
    /// `segments` run from a PID to the next.
    fn read(header: &[Segment<'a>], segments: &[Segment<'a>], place: &'a str) -> Result<Vec<Read>> {
        let (msh, evn, pid, pv1) = (header[0], find(header, "EVN"), segments[0], find(segments, "PV1"));
        let is_restriction = |segment: &Segment| labels::is_restriction(segment, msh);
        if header.iter().chain(segments).copied().filter(is_restriction).count() > labels::RESTRICTIONS {
            return Err(too_many("ARV segments", labels::RESTRICTIONS));
        }
        let (personal, of_visit) =
            segments.split_at(segments.iter().position(|s| s.name() == "PV1").unwrap_or(segments.len()));
        let mut context = Vec::new();
        for (leading, following) in [(&[msh, evn][..], header), (&[pid][..], personal), (&[pv1][..], of_visit)] {
            context.extend(leading.iter().copied().chain(following.iter().copied().filter(is_restriction)));
        }
        let facility = person::authority(|part| msh.field(4).component(part));
        let kin: Vec<_> = segments.iter().copied().filter(|segment| segment.name() == "NK1").collect();
        let person = person::person(pid, &kin, facility.as_deref());
        let patient =
            Patient::known_by(&person.identifiers).ok_or(Error::invalid("PID-3: the identifier is missing"))?;
        let visit = pv1.field(19).or(pid.field(18)).component(1).text();
        let encounter = visit.as_ref().map(|visit| draft::source_id("Encounter", &[&patient.source.0, visit]));
        let written = msh.field(7).time().or_else(|| evn.field(2).time());
        let (ids, reads) = (Ids::default(), Vec::new());
        let visit_start = compact_time::parse(pv1.field(44).code(), msh.reading.zone).filter(|_| visit.is_some());
        let mut chart =
            Self { msh, evn, pv1, context, written, patient, encounter, visit, visit_start, place, ids, reads };

        // A laboratory's brief copy of the demographics must not displace the registration desk's.
        let version = chart.version(if chart.kind() == "ADT" { Standing::Final } else { Standing::Preliminary });
        let authority = person.identifiers[0].system.clone();
        // An update may put back what was there before, as when a death was entered in error.
        let can_recur = matches!(chart.event(), "A08" | "A31");
        let mut draft = Draft { can_recur, ..chart.patient.draft(person, version) };
        draft.effect.cleared = person::cleared(pid);
        chart.keep(draft, &kin);
        visit::read(&mut chart, segments, authority.as_deref());
        history::read(&mut chart, segments);
        drugs::read(&mut chart, segments);
        results::read(&mut chart, segments);
        Ok(chart.reads)
    }

    fn kind(&self) -> &'a str {
        self.msh.field(9).code()
    }

    fn event(&self) -> &'a str {
        self.msh.field(9).component(2).or(self.evn.field(1)).code()
    }

    /// A preliminary version has no time, so that it never outranks a final one by arriving late.
    fn version(&self, standing: Standing) -> Version {
        Version { updated: self.written.filter(|_| standing != Standing::Preliminary), number: None, standing }
    }

    fn id(&mut self, kind: &str, key: &[&str]) -> SourceId {
        self.ids.next(kind, &[&[self.patient.source.0.as_str()], key].concat())
    }

    /// A number that holds under any of the patient's record numbers. Two facilities may each have it.
    fn name(&self, kind: &str, key: &[&str]) -> Reference {
        draft::alias(kind, &[&[self.msh.field(4).raw()], key].concat())
    }

    fn know(&self, draft: &mut Draft, key: &[&str]) {
        draft.known_by(&[&[self.msh.field(4).raw()], key].concat());
    }

    fn draft(&self, source: SourceId, standing: Standing, mut fact: Option<Fact>, mut note: Option<Note>) -> Draft {
        let encounter = self.encounter.as_ref().filter(|encounter| **encounter != source).map(Reference::from);
        if let Some(fact) = &mut fact {
            fact.links.extend(encounter.clone().map(|encounter| Link::new(Role::Encounter, Some(encounter), None)));
            fact.documented = fact.documented.or(self.written.filter(|_| fact.time.is_none()));
        }
        if let Some(note) = &mut note {
            (note.thread, note.time) = (encounter, note.time.or(self.written));
        }
        Draft::new(source, self.version(standing), draft::clinical(&self.patient.references, fact, note))
    }

    /// `segments` are those that the record was read from.
    fn keep(&mut self, mut draft: Draft, segments: &[Segment]) {
        let all =
            || self.context.iter().chain(segments.iter().filter(|segment| !matches!(segment.name(), "ARV" | "PD1")));
        if matches!(draft.content, Content::Patient(_)) {
            draft.labels = labels::of_patient(&self.context, self.kind() == "ADT");
        } else {
            let pv1 = self.context.iter().position(|segment| segment.name() == "PV1").unwrap_or_default();
            let lifted = all().enumerate().flat_map(|(at, segment)| labels::lifts(segment, at < pv1));
            draft.effect.lifted = lifted.unique().map(Into::into).collect();
            draft.effect.restrictions = all().filter_map(labels::of).collect();
            draft.labels = draft.effect.restrictions.iter().map(|one| one.label.clone()).unique().collect();
            draft.effect.visit_start = self.visit_start;
        }
        let text = all().filter(|segment| segment.is_present()).map(|segment| segment.text).join("\r");
        self.reads.push(draft.finish(MEDIA_TYPE, text, Options::default()).into());
    }

    fn keep_fact(&mut self, fact: Fact, standing: Standing, key: &[&str], segments: &[Segment]) {
        let source = self.id(draft::type_of(fact.kind), key);
        let mut draft = self.draft(source, standing, Some(fact), None);
        self.know(&mut draft, key);
        self.keep(draft, segments);
    }

    fn reject(&mut self, reason: &str) {
        self.reads.push(Read::rejected(self.place, reason));
    }
}

/// An EI, with the namespace in which it is unique.
fn order_number(field: Field) -> String {
    if field.code().is_empty() { String::new() } else { format!("{}^{}", field.code(), field.component(2).raw()) }
}
