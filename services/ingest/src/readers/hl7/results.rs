//! OBX: results, the reports that they belong to, and documents.

use anamnesis_core::{
    ClinicalTime, Concept, DetailKind, Event, Fact, FactKind, Link, Note, Quantity, Range, Reach, Reference, Role,
    SourceId, Standing, Status, Value,
};
use itertools::Itertools;

use super::field::{Field, Segment};
use super::isolates::Isolates;
use super::succession::{self, Occasion, moment};
use super::{Chart, drugs, find, order_number};
use crate::readers::draft::{Ids, add_details, add_names, add_specimen, alias, source_id, type_of};
use crate::readers::{look_up, measure, systems, text};

/// OBX-11 and OBR-25.
const STATUSES: &[(&str, (Status, Standing))] = &[
    ("A I O P R S", (Status::Preliminary, Standing::Preliminary)),
    ("B C M", (Status::Completed, Standing::Corrected)),
    ("D W", (Status::Unknown, Standing::Withdrawn)),
    ("F U V", (Status::Completed, Standing::Final)),
    ("N X", (Status::Cancelled, Standing::Final)),
];

/// A text result that is longer than this is prose.
const LONGEST_VALUE: usize = 200;

/// The order that some results fulfil. Any of its segments may be absent.
#[derive(Clone, Copy)]
struct Order<'a> {
    orc: Segment<'a>,
    obr: Segment<'a>,
    spm: Segment<'a>,
}

pub fn read<'a>(chart: &mut Chart<'a>, segments: &[Segment<'a>]) {
    let absent = Segment { text: "", ..segments[0] };
    let mut order = Order { orc: absent, obr: absent, spm: absent };
    // In OUL a specimen comes before its orders, and an ORC after its OBR; elsewhere it is the other way about.
    let is_by_specimen = chart.kind() == "OUL" && chart.event() != "R24";
    let is_document = chart.kind() == "MDM";
    let leads =
        |name| name == "OBR" || if is_by_specimen { name == "SPM" } else { name == "ORC" && chart.kind() != "OUL" };
    let groups =
        segments.chunk_by(|_, next| !(leads(next.name()) || is_document && next.name() == "TXA")).collect_vec();
    let mut isolates = Isolates::default();
    for group in groups {
        isolates.read(group);
        match group[0].name() {
            "ORC" => order = Order { orc: group[0], obr: absent, spm: absent },
            "SPM" => order = Order { orc: absent, obr: absent, spm: group[0] },
            "OBR" => {
                let spm = if is_by_specimen { order.spm } else { find(group, "SPM") };
                let is_first = !order.obr.is_present() && order.orc.is_present();
                order = Order { orc: if is_first { order.orc } else { find(group, "ORC") }, obr: group[0], spm };
            }
            _ => {}
        }
        let (members, prose) = observations(chart, order, group, &isolates);
        match group[0].name() {
            "TXA" => document(chart, group, prose),
            "OBR" => report(chart, order, group, members, prose),
            _ if !prose.is_empty() => {
                let source = chart.id("DocumentReference", &[&prose]);
                let note = Note { text: prose, time: find(group, "OBX").field(14).time(), ..Note::default() };
                let own = group.iter().copied().filter(|s| matches!(s.name(), "OBX" | "NTE")).collect_vec();
                chart.keep(chart.draft(source, Standing::Final, None, Some(note)), &own);
            }
            _ => {}
        }
    }
}

impl Order<'_> {
    /// What tells this order from the patient's others: its number, or failing that its time.
    fn key(self) -> String {
        let number = self.obr.field(3).or(self.orc.field(3)).or(self.obr.field(2)).or(self.orc.field(2));
        let number = if number.code().is_empty() { self.obr.field(7).raw().into() } else { order_number(number) };
        format!("{number}\0{}", self.obr.field(4).code())
    }

    /// Two laboratories may use one number, unless it names its own namespace.
    fn filled_key(self, chart: &Chart) -> String {
        let has_namespace = !self.obr.field(3).or(self.orc.field(3)).component(2).is_empty();
        format!("{}\0{}", if has_namespace { "" } else { chart.msh.field(4).raw() }, self.key())
    }

    /// What a cancellation calls the results of one collection or, without a time, those that are preliminary.
    fn results(self, chart: &Chart, collected: Option<ClinicalTime>) -> Reference {
        alias("ServiceRequest", &[&self.filled_key(chart), &moment(collected)])
    }

    fn is_numbered(self) -> bool {
        [self.obr, self.orc].iter().any(|segment| !segment.field(2).or(segment.field(3)).code().is_empty())
    }

    fn fact(self, kind: FactKind, concept: Concept) -> Fact {
        let time = self.obr.field(7).or(self.spm.field(17)).time();
        let mut fact = Fact { time, documented: self.obr.field(22).time(), ..Fact::new(kind, concept) };
        let old_specimen = self.obr.field(15).component(1);
        let old_specimen = old_specimen.subcomponent(2).or(old_specimen.subcomponent(1)).text();
        let specimen = self.spm.field(4).concept().map(|kind| kind.label).or(old_specimen);
        add_specimen(&mut fact, specimen, self.obr.field(4).concept().filter(|_| kind == FactKind::Result));
        add_names(&mut fact, Role::Requester, self.obr.field(16).or(self.orc.field(12)).staff().take(4));
        fact
    }
}

/// Keeps each result, and returns their ids and the group's prose.
fn observations<'a>(
    chart: &mut Chart,
    order: Order<'a>,
    group: &[Segment<'a>],
    isolates: &Isolates<'a>,
) -> (Vec<SourceId>, String) {
    let commented = group.chunk_by(|_, next| matches!(next.name(), "NTE" | "PRT" | "SID" | "TCD"));
    let commented = commented.filter(|segments| segments[0].name() == "OBX").collect_vec();
    let key = |obx: Segment| {
        (obx.field(3).code().to_owned(), if obx.field(2).code() == "ST" { obx.field(4).lines() } else { String::new() })
    };
    let counts = commented.iter().map(|segments| key(segments[0])).counts();
    let test = |obx: Segment<'a>| (obx.field(3).code(), obx.field(4).raw());
    let times = commented.iter().map(|segments| (test(segments[0]), segments[0].field(14).raw())).unique();
    let times = times.counts_by(|(test, _)| test);
    let (mut members, mut lines) = (Vec::new(), Vec::new());
    for segments in commented {
        let (obx, is_document) = (segments[0], group[0].name() == "TXA");
        let is_withdrawn = matches!(obx.field(11).code(), "D" | "W");
        let is_line = || is_document || counts[&key(obx)] > 1 || obx.field(3).is_empty();
        let (prose, is_result) = match obx.field(2).code() {
            "ED" => (encapsulated(obx.field(5)), false),
            "RP" => {
                obx.field(5).report_unread("it is given by reference, and nothing is fetched");
                (None, false)
            }
            "FT" | "TX" => (Some(obx.field(5).lines()), !is_line() && obx.field(5).raw().len() <= LONGEST_VALUE),
            "ST" | "" if is_line() && measure::quantity(obx.field(5).raw(), "").is_none() => {
                (Some(obx.field(5).lines()), false)
            }
            _ => (None, true),
        };
        if is_result {
            members.extend(result(chart, order, segments, times[&test(obx)] > 1, isolates));
        }
        if let Some(prose) = prose.filter(|_| !is_withdrawn) {
            // A short answer means little without its question.
            let question = obx.field(3).concept().filter(|_| is_result).map(|concept| concept.label + ": ");
            lines.push(question.unwrap_or_default() + &prose);
            lines.extend(comments(segments).filter(|_| !is_result));
        }
    }
    (members, lines.join("\n").trim().into())
}

fn comments<'a>(segments: &'a [Segment]) -> impl Iterator<Item = String> + 'a {
    segments.iter().filter(|segment| segment.name() == "NTE").filter_map(|nte| nte.field(3).text())
}

fn result<'a>(
    chart: &mut Chart,
    order: Order<'a>,
    segments: &[Segment<'a>],
    is_one_of_series: bool,
    isolates: &Isolates<'a>,
) -> Option<SourceId> {
    let obx = segments[0];
    let Some(concept) = obx.field(3).concept() else {
        chart.reject("OBX-3: the result does not say what was observed");
        return None;
    };
    let code = obx.field(11).or(order.obr.field(25)).code();
    if code == "U" && obx.field(5).is_empty() {
        obx.field(11).report_unread("a status without its value is not applied; send the result again as final");
        return None;
    }
    let (status, standing) = look_up(STATUSES, code).unwrap_or_default();
    let unit = obx.field(6).unit();
    let mut fact = order.fact(FactKind::Result, concept);
    fact.status = status;
    fact.time = obx.field(14).time().or(fact.time);
    fact.value = value(obx, &unit).filter(|_| status != Status::Cancelled && code != "I");
    fact.normal = measure::range(&obx.field(7).lines(), &unit);
    let flag = |mut flag: Concept| {
        flag.codings.iter_mut().take(1).for_each(|coding| coding.system = systems::INTERPRETATION.into());
        flag
    };
    add_details(&mut fact, DetailKind::Interpretation, obx.field(8).concepts().map(flag));
    add_details(&mut fact, DetailKind::Method, obx.field(17).concept());
    let comment = Some(comments(segments).join("\n")).filter(|text| !text.is_empty());
    add_details(&mut fact, DetailKind::Comment, comment.map(Concept::named));
    let (organism, isolate) = isolates.tested(order.obr, obx).unzip();
    add_names(&mut fact, Role::DerivedFrom, organism);

    let occasion = Occasion { observed: fact.time, collected: order.obr.field(7).time(), is_one_of_series };
    let key = [&order.filled_key(chart), obx.field(3).code(), obx.field(4).raw()].join("\0");
    let time = fact.time.or(chart.written.filter(|_| !order.is_numbered()));
    let source = chart.id("Observation", &[&key, &moment(time)]);
    let mut draft = chart.draft(source.clone(), standing, Some(fact), None);
    draft.known_by(&[&key, &moment(time)]);
    if order.is_numbered() && !Ids::is_repeat(&source) {
        succession::name(&mut draft, &key, &occasion);
    }
    if order.is_numbered() {
        draft.aliases.extend(occasion.collected.map(|time| order.results(chart, Some(time))));
        draft.aliases.extend((standing == Standing::Preliminary).then(|| order.results(chart, None)));
    }
    let context = match chart.kind() {
        "OUL" if chart.event() != "R24" => [order.spm, order.obr, order.orc],
        "OUL" => [order.obr, order.orc, order.spm],
        _ => [order.orc, order.obr, order.spm],
    };
    chart.keep(draft, &[&context, isolate.flatten().as_slice(), segments].concat());
    Some(source)
}

fn value(obx: Segment, unit: &str) -> Option<Value> {
    let field = Some(obx.field(5)).filter(|field| !field.is_empty())?;
    match obx.field(2).code() {
        "CE" | "CF" | "CNE" | "CWE" => match field.concepts().exactly_one() {
            Ok(concept) => Some(Value::Concept(concept)),
            Err(several) => Some(Value::Text(several.map(|concept| concept.label).join("; "))),
        },
        "DT" | "DTM" | "TS" => field.time().map(Value::Time),
        "SN" if field.repeats().count() == 1 => structured_number(field, unit),
        _ => measure::value(&field.lines(), unit),
    }
}

/// A comparator, a number, a separator and a second number.
fn structured_number(field: Field, unit: &str) -> Option<Value> {
    let parts = [1, 2, 3, 4].map(|number| field.component(number).lines());
    let numbers = measure::number(&parts[1]).zip(measure::number(&parts[3])).filter(|_| matches!(&*parts[0], "" | "="));
    match (numbers, parts[2].as_str()) {
        (Some((low, high)), "-") => {
            Some(Value::Range(Range { low: Some(Quantity::new(low, unit)), high: Some(Quantity::new(high, unit)) }))
        }
        (Some((one, two)), ":") => Some(Value::Ratio(Quantity::new(one, ""), Quantity::new(two, ""))),
        _ => measure::value(&parts.concat(), unit),
    }
}

/// ED: a source, a type, a subtype, an encoding and the data.
fn encapsulated(field: Field) -> Option<String> {
    let data = field.component(5).text()?;
    let bytes = match field.component(4).raw().to_lowercase().as_str() {
        "base64" => text::from_base64(&data),
        "hex" => hex::decode(&data).map_err(|_| anamnesis_core::Error::invalid("its data is not hexadecimal")),
        _ => Ok(data.into_bytes()),
    };
    let subtype = field.component(3).or(field.component(2)).raw();
    let media_type = if subtype.eq_ignore_ascii_case("plain") { "text/plain" } else { subtype };
    bytes.and_then(|bytes| text::extract(&bytes, media_type)).map_err(|cause| field.report_unread(cause)).ok()
}

fn report(chart: &mut Chart, order: Order, group: &[Segment], members: Vec<SourceId>, prose: String) {
    let obr = order.obr;
    let Some(concept) = obr.field(4).concept().or((!prose.is_empty()).then(|| Concept::named("Report"))) else {
        return;
    };
    let is_request = matches!(chart.kind(), "OMG" | "OMI" | "OML" | "ORM");
    let mut fact = order.fact(if is_request { FactKind::Request } else { FactKind::Report }, concept);
    let stated = group.iter().filter(|s| s.name() == "OBX").filter_map(|obx| look_up(STATUSES, obx.field(11).code()));
    let stated = stated.collect_vec();
    let is_withdrawn = !stated.is_empty() && stated.iter().all(|(_, standing)| *standing == Standing::Withdrawn);
    let of_results = stated.iter().filter(|(_, standing)| is_withdrawn == (*standing == Standing::Withdrawn));
    let of_results = of_results.max_by_key(|(_, standing)| *standing).copied();
    let of_report = look_up(STATUSES, obr.field(25).code()).filter(|_| !is_withdrawn);
    let (status, mut standing) = of_report.or(of_results).unwrap_or_default();
    fact.status = status;
    if is_request {
        (fact.status, standing) = (drugs::order_status(order.orc), Standing::Final);
        fact.time = order.orc.field(9).or(obr.field(6)).time().or(fact.time);
    }
    fact.links.extend(members.iter().map(|member| Link::new(Role::Member, Some(member.into()), None)));
    add_details(&mut fact, DetailKind::Category, obr.field(24).concept());
    add_details(&mut fact, DetailKind::Reason, obr.field(31).concepts());

    let before_results = group.iter().position(|segment| segment.name() == "OBX").unwrap_or(group.len());
    let text = comments(&group[..before_results]).chain([prose]).join("\n").trim().to_owned();
    let note = Note { text, title: Some(fact.concept.label.clone()), time: fact.time, ..Note::default() };
    let (key, time) = if is_request { (order.key(), None) } else { (order.filled_key(chart), fact.time) };
    let source = chart.id(type_of(fact.kind), &[&key, &moment(time)]);
    let mut draft = chart.draft(source, standing, Some(fact), Some(note).filter(|note| !note.text.is_empty()));
    chart.know(&mut draft, &[&key, &moment(time)]);
    if !is_request && order.is_numbered() && !Ids::is_repeat(&draft.source) {
        succession::name(&mut draft, &key, &Occasion { observed: time, collected: time, is_one_of_series: false });
        if status == Status::Cancelled && before_results == group.len() {
            draft.replace([order.results(chart, obr.field(7).time())]);
        }
    }
    let outside = [order.orc, order.spm].into_iter().filter(|own| !find(group, own.name()).is_present());
    chart.keep(draft, &outside.chain(group.iter().copied()).collect_vec());
}

fn document(chart: &mut Chart, group: &[Segment], text: String) {
    let txa = group[0];
    let is_cancelled = chart.event() == "T11" || txa.field(19).code() == "CA";
    // A notice without content must not blank the document that it is about.
    if text.is_empty() && !is_cancelled {
        return;
    }
    let standing = match txa.field(17).code() {
        _ if is_cancelled => Standing::Withdrawn,
        "DI" | "IN" | "IP" | "PA" => Standing::Preliminary,
        _ => Standing::Final,
    };
    let id = |key: &str| source_id("DocumentReference", &[&chart.patient.source.0, key]);
    let number = Some(txa.field(12).code()).filter(|number| !number.is_empty()).unwrap_or(&text).to_owned();
    let source = id(&number);
    let parent = Some(id(txa.field(13).code())).filter(|parent| *parent != source);
    let note = Note {
        text,
        title: txa.field(25).text().or_else(|| txa.field(2).concept().map(|concept| concept.label)),
        time: txa.field(4).or(txa.field(6)).or(txa.field(7)).time(),
        author: txa.field(9).or(txa.field(5)).staff().next(),
        ..Note::default()
    };
    let mut draft = chart.draft(source, standing, None, Some(note));
    let name = |number: &str| chart.name("DocumentReference", &[number]);
    chart.know(&mut draft, &[&number]);
    draft.effect.names.push(name(&number));
    let (parent, parent_name) = parent.map(|id| (Reference::from(&id), name(txa.field(13).code()))).unzip();
    match chart.event() {
        _ if is_cancelled => {}
        "T05" | "T06" => {
            // With a parent of another number, it is a document of its own, which a later message may write again.
            draft.effect.event = (txa.field(13).is_empty() || parent.is_none()).then_some(Event::Addendum);
            draft.reach(Reach::AddsTo, parent.into_iter().chain(parent_name));
        }
        "T10" => {
            draft.replace(parent);
            draft.reach(Reach::Replaces, parent_name);
        }
        _ => {}
    }
    chart.keep(draft, group);
}
