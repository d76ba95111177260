//! One row becomes a patient or a fact.

use anamnesis_core::{
    Assertion, ClinicalTime, Coding, Concept, DetailKind, Dosage, Error, Fact, FactKind, Identifier, Link, Name,
    Person, Quantity, Range, Reference, Result, Role, SourceId, Standing, Status, Value,
};
use anamnesis_ontology::measures::specimens;
use itertools::Itertools;

use super::layout::plain;
use super::numbers::Written;
use super::sheet::Row;
use super::{Table, dates};
use crate::readers::course::{self, Prescribed};
use crate::readers::draft::{add_details, add_specimen};
use crate::readers::{look_up, measure, systems};

/// The words of a status column, without their capitals and spaces.
const STATUSES: &[(&str, (Status, Standing, Assertion))] = &[
    (
        "active add added adjust adjusted change changed chronic confirmed continue continued current decrease decreased \
         increase increased modified modify new nochange ongoing reduce reduced refill refilled renew renewed reorder \
         reordered restart restarted resume resumed start started taking true unchanged y yes",
        (Status::Active, Standing::Final, Assertion::Present),
    ),
    (
        "administered applied bolus complete completed done f final given newbag resulted verified",
        (Status::Completed, Standing::Final, Assertion::Present),
    ),
    ("amended c corrected", (Status::Completed, Standing::Corrected, Assertion::Present)),
    ("canceled cancelled x", (Status::Cancelled, Standing::Final, Assertion::Present)),
    (
        "ceased dc dcd discontinue discontinued ended expired stop stopped",
        (Status::Stopped, Standing::Final, Assertion::Present),
    ),
    (
        "declined missed notadministered notdone notgiven nottaking omitted patientrefused refused withheld",
        (Status::NotDone, Standing::Final, Assertion::Present),
    ),
    ("deleted enteredinerror error inerror void voided", (Status::Unknown, Standing::Withdrawn, Assertion::Present)),
    (
        "differential possible probable provisional ruleout suspected unconfirmed",
        (Status::Unknown, Standing::Final, Assertion::Possible),
    ),
    ("excluded refuted ruledout", (Status::Unknown, Standing::Final, Assertion::Absent)),
    (
        "false historical history inactive n no past remission resolved",
        (Status::Resolved, Standing::Final, Assertion::Present),
    ),
    ("held hold onhold paused suspended", (Status::OnHold, Standing::Final, Assertion::Present)),
    ("p pending prelim preliminary", (Status::Preliminary, Standing::Preliminary, Assertion::Present)),
    ("due planned scheduled", (Status::Planned, Standing::Final, Assertion::Present)),
    ("unknown", (Status::Unknown, Standing::Final, Assertion::Present)),
];

/// What people and programs write in a cell that has no value. "NA" is sodium, so these are not applied to names.
const BLANKS: &[&str] =
    &["#div/0!", "#n/a", "#name?", "#num!", "#ref!", "#value!", "-", "--", "n/a", "na", "nan", "null", "–", "—"];

const DETAILS: &[(DetailKind, &str)] = &[
    (DetailKind::Category, "category"),
    (DetailKind::Reason, "reason"),
    (DetailKind::StatusReason, "stop_reason"),
    (DetailKind::Reaction, "reaction"),
    (DetailKind::Severity, "severity"),
    (DetailKind::Comment, "comment"),
];

pub fn status_of(cell: &str) -> Option<Status> {
    look_up(STATUSES, &plain(cell)).map(|(status, ..)| status)
}

pub struct Cells<'a> {
    pub table: &'a Table<'a>,
    pub row: &'a Row,
}

impl<'a> Cells<'a> {
    pub fn all(&self, field: &'a str) -> impl Iterator<Item = &'a str> {
        let cells = self.table.layout.all(field).map(|column| self.row.cell(column.at));
        let is_name = ["test", "description", "family", "given"].contains(&field);
        cells.filter(move |cell| {
            !cell.is_empty() && (is_name || !BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell)))
        })
    }

    pub fn get(&self, field: &'a str) -> Option<&'a str> {
        self.all(field).next()
    }

    pub fn fault(&self, field: &str, cause: &str) -> Error {
        let column = self.table.layout.all(field).next().map(|column| format!("column {} ", column.at + 1));
        Error::invalid(format!("{}({field}): {cause}", column.unwrap_or_default()))
    }

    pub fn time(&self, field: &'a str) -> Result<Option<ClinicalTime>> {
        let Some(date) = self.get(field) else { return Ok(None) };
        let clock = self.get("time").filter(|_| field == "date" && !date.contains(':'));
        let readings = dates::read(&[Some(date), clock].into_iter().flatten().join(" "));
        let time = if self.table.options.day_first == Some(true) { readings.day_first } else { readings.month_first };
        let is_day_number = measure::number(date).is_some_and(|days| (10_000.0..100_000.0).contains(&days));
        let cause = if is_day_number {
            "a spreadsheet's day number; format the column as a date and save it again"
        } else {
            "not a date such as 2024-03-14 or 14 March 2024 08:30"
        };
        time.map(Some).ok_or_else(|| self.fault(field, cause))
    }

    /// The number that a cell begins with, as Rust spells it, and the rest of the cell.
    fn number<'t>(&self, field: &str, cell: &'t str) -> Result<Option<(String, &'t str)>> {
        let Some(written) = Written::of(cell) else { return Ok(None) };
        let convention = written.convention().or(self.table.options.decimal_comma);
        if convention.is_none() && written.plain(true) != written.plain(false) {
            return Err(self.fault(
                field,
                "its mark could divide decimals or thousands; say which (--decimal-comma or --decimal-point)",
            ));
        }
        Ok(written.plain(convention.unwrap_or(false)).map(|number| (number, written.rest)))
    }

    /// The "L" of "6.1 L", which is no litre where the unit has a column of its own.
    fn trailing_flag(&self) -> Option<&'a str> {
        let (number, flag) = self.get("value")?.rsplit_once(' ')?;
        let has_unit = self.get("unit").is_some_and(|unit| unit != flag);
        (has_unit && number.ends_with(char::is_numeric) && ["H", "HH", "L", "LL"].contains(&flag)).then_some(flag)
    }

    /// A quantity, with its unit beside it or in the unit column, or else the cell's text.
    fn value(&self, field: &'a str) -> Result<Option<Value>> {
        let Some(cell) = self.get(field) else { return Ok(None) };
        let flag = self.trailing_flag().filter(|_| field == "value");
        let cell = flag.and_then(|flag| cell.strip_suffix(flag)).map_or(cell, str::trim_end);
        let unit = self.get("unit").unwrap_or_default();
        let quantity = self.number(field, cell)?.and_then(|(number, rest)| {
            let own = rest.trim();
            let is_unit = own.starts_with(|c: char| c.is_alphabetic() || "%°".contains(c)) && !own.contains(' ');
            let with_own = || measure::quantity(&number, own).filter(|_| is_unit && (unit.is_empty() || unit == own));
            measure::quantity(&(number.clone() + rest), unit).or_else(with_own)
        });
        let needs_unit = cell.ends_with(char::is_numeric) && !unit.is_empty();
        let words = || Value::Text(if needs_unit { format!("{cell} {unit}") } else { cell.into() });
        Ok(Some(quantity.map_or_else(words, Value::Quantity)))
    }

    fn normal(&self, unit: &str) -> Option<Range> {
        let bound = |field| Some(Quantity::new(measure::number(&self.number(field, self.get(field)?).ok()??.0)?, unit));
        let written = self.get("range").and_then(|range| {
            let (low, rest) = self.number("range", range).ok()??;
            let at = rest.find(|c: char| c.is_ascii_digit()).unwrap_or(rest.len());
            let high = self.number("range", &rest[at..]).ok()?.map(|(high, _)| high).unwrap_or_default();
            measure::range(&[&low, &rest[..at], &high].concat(), unit)
        });
        written.or(Some(Range { low: bound("low"), high: bound("high") }).filter(|range| *range != Range::default()))
    }

    /// How the row names its patient.
    pub fn patient(&self) -> Result<Vec<Reference>> {
        let Some(number) = self.get("patient") else {
            let given = self.table.options.patient.clone().filter(|_| !self.table.layout.has("patient"));
            return given
                .map(|patient| vec![patient])
                .ok_or_else(|| self.fault("patient", "the record number is missing"));
        };
        let by_id = self.table.layout.is_synthea.then(|| Reference::from(&SourceId::new("Patient", number)));
        let by_number = Reference::Identifier { kind: "Patient".into(), system: None, value: number.into() };
        Ok(by_id.into_iter().chain([by_number]).collect())
    }

    /// The name and birth date beside a fact, if the row has either.
    pub fn claimed(&self) -> Option<Person> {
        let (names, birth) = (self.names(), self.birth(None).ok().flatten());
        let sex = self.get("sex").and_then(systems::sex);
        (!names.is_empty() || birth.is_some()).then(|| Person { names, birth, sex, ..Person::default() })
    }

    fn names(&self) -> Vec<Name> {
        let texts = |field| self.all(field).map(String::from);
        let name = |family| Name { given: texts("given").collect(), family };
        let whole = |name: String| match name.split_once(',') {
            Some((family, given)) => {
                Name { given: given.split_whitespace().map(Into::into).collect(), family: family.into() }
            }
            None => Name { given: Vec::new(), family: name },
        };
        texts("family").chain(texts("maiden")).map(name).chain(texts("name").map(whole)).collect()
    }

    pub fn person(&self) -> Result<Person> {
        let texts = |field| self.all(field).map(String::from);
        let identifier = |value, system: Option<&str>, is_record_number| Identifier {
            system: system.map(Into::into),
            value,
            is_record_number,
        };
        let number = self
            .get("patient")
            .or(self.get("id"))
            .ok_or_else(|| self.fault("patient", "the record number is missing"))?;
        let address = ["address", "city", "state", "zip"].into_iter().flat_map(texts).collect_vec();
        let (deceased, death) = self.death()?;
        Ok(Person {
            identifiers: std::iter::once(identifier(number.into(), None, true))
                .chain(texts("ssn").map(|ssn| identifier(ssn, Some(systems::SSN), false)))
                .chain(texts("other_id").map(|other| identifier(other, None, false)))
                .collect(),
            names: self.names(),
            birth: self.birth(death)?,
            sex: self.get("sex").and_then(systems::sex),
            deceased,
            death,
            telecoms: texts("phone").collect(),
            addresses: Some(address).filter(|parts| !parts.is_empty()).into_iter().collect(),
            marital_status: texts("marital").next(),
            race: texts("race").next(),
            ethnicity: texts("ethnicity").next(),
            ..Person::default()
        })
    }

    fn concept(&self) -> Result<Concept> {
        let layout = &self.table.layout;
        let label = self.get(layout.concept).or(self.get("description"));
        let codes = layout
            .all("code")
            .map(|column| (column.system, self.row.cell(column.at)))
            .filter(|(_, code)| !code.is_empty());
        let stated = self.get("system").filter(|system| !system.eq_ignore_ascii_case("unknown"));
        let codings = codes
            .map(|(system, code)| Coding::sent(&systems::uri(stated.unwrap_or(system)), code, label))
            .collect_vec();
        let label = label.or(codings.first().map(|coding| coding.code.as_str())).map(String::from);
        Ok(Concept { label: label.ok_or_else(|| self.fault(layout.concept, "it is empty"))?, codings })
    }

    pub fn fact(&self, kind: FactKind) -> Result<(Fact, Standing)> {
        let (documented, end) = (self.time("reported")?, self.ending("end")?);
        let time = self.clinical_time(kind)?;
        let time = time.or(documented).or(self.table.options.date);
        let mut fact = Fact { time, end, documented, ..Fact::new(kind, self.concept()?) };
        let standing = self.status(&mut fact)?;
        self.discontinue(&mut fact)?;
        for (kind, field) in DETAILS {
            add_details(&mut fact, *kind, self.all(field).map(Concept::named));
        }
        add_details(&mut fact, DetailKind::Class, self.get("class").and_then(systems::encounter_class));
        let encounter = self.get("encounter").map(|id| Reference::from(&SourceId::new("Encounter", id)));
        fact.links.extend(encounter.map(|encounter| Link::new(Role::Encounter, Some(encounter), None)));
        if kind == FactKind::Result {
            fact.value = self.value("value")?.filter(|_| fact.status != Status::Cancelled);
            let unit = if let Some(Value::Quantity(quantity)) = &fact.value { quantity.unit.as_str() } else { "" };
            fact.normal = self.normal(unit);
            let flag = |flag: &str| Concept {
                label: flag.into(),
                codings: vec![Coding::sent(systems::INTERPRETATION, flag, None)],
            };
            let flag = |text: &str| if text.len() <= 2 { flag(&text.to_uppercase()) } else { Concept::named(text) };
            add_details(&mut fact, DetailKind::Interpretation, self.get("flag").or(self.trailing_flag()).map(flag));
            // Such a column may as well hold a tube's number or the sending system.
            let specimen = self.all("specimen").find(|cell| specimens::named(cell).is_some());
            add_specimen(
                &mut fact,
                specimen.map(Into::into),
                self.get("panel").or(self.get("procedure")).map(Concept::named),
            );
        } else {
            let frequency = self.get("frequency").map(String::from);
            let dosage = Dosage {
                dose: self.value("dose")?,
                route: self.get("route").map(Concept::named),
                as_needed: frequency
                    .as_ref()
                    .is_some_and(|words| ["prn", "asneeded"].iter().any(|word| plain(words).contains(word))),
                frequency,
                text: self.get("instructions").map(Into::into),
                ..Dosage::default()
            };
            fact.dosage = (dosage != Dosage::default()).then(|| Box::new(dosage));
            let [supply, refills] = ["supply", "refills"].map(|field| self.get(field).and_then(measure::number));
            course::end(&mut fact, Prescribed { duration: None, supply, refills });
        }
        Ok((fact, standing))
    }

    /// Without a status, a list's rows last until their end date.
    fn status(&self, fact: &mut Fact) -> Result<Standing> {
        let is_drug = fact.kind == FactKind::DrugOrder;
        // An order's status may not have caught up with a stop. Its other actions change nothing, or are about one dose.
        let decides = |action: &str| {
            let ends =
                matches!(status_of(action), Some(Status::Stopped | Status::Cancelled)) || plain(action) == "hold";
            !is_drug || self.get("status").is_none_or(|status| ends && status_of(status) == Some(Status::Active))
        };
        let field = if self.get("action").is_some_and(decides) { "action" } else { "status" };
        let Some(word) = self.get(field) else {
            let has_ended = fact.end.is_some_and(|end| {
                self.table.layout.is_synthea || end.instant() <= jiff::Timestamp::now().as_millisecond()
            });
            fact.status = match fact.kind {
                FactKind::Problem | FactKind::Allergy if has_ended => Status::Resolved,
                FactKind::Problem | FactKind::Allergy | FactKind::DrugOrder | FactKind::CarePlan | FactKind::Device
                    if !has_ended =>
                {
                    Status::Active
                }
                _ => Status::Completed,
            };
            return Ok(Standing::Final);
        };
        let unknown = || self.fault(field, "not a known status, such as active, stopped, resolved, final or corrected");
        let (status, standing, assertion) = look_up(STATUSES, &plain(word)).ok_or_else(unknown)?;
        fact.assertion = assertion;
        fact.status = match (fact.kind, status) {
            (FactKind::DrugOrder, Status::Resolved) => Status::Stopped,
            (FactKind::DrugGiven, Status::OnHold) => Status::NotDone,
            (_, status) => status,
        };
        Ok(standing)
    }
}
