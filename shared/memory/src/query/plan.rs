//! What can be asked of a chart, as JSON that refuses what it does not know.

use anamnesis_core::{Comparator, Side, is_default};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Window;

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Plan {
    Query(Box<Query>),
    /// Several queries, answered in turn. If each is a yes or no, the answer is whether all hold.
    Each(Vec<Query>),
    Compare(Box<Comparison>),
    Demographic(Vec<Demographic>),
    Score(Score),
    Threshold(Threshold),
    Summary,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Query {
    pub select: Selection,
    #[serde(default, skip_serializing_if = "is_default")]
    pub field: Field,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reduce: Reduce,
    /// With `exists`: what a selected record must meet. Unlike `select.value` it applies after `pick`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub test: Option<Criterion>,
    /// With `test`: all of the selected records must meet it, and not just one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub every: bool,
    /// Reduces each calendar period on its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub per: Option<Period>,
    /// With `per`: makes one number of those of the periods, as in the mean of daily totals.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overall: Option<Reduce>,
    /// The unit of the answer: "mmol/L", or for a length of time "hours".
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: Option<String>,
}

/// Which records are meant. Every part that is given must hold.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(no_recursion)]
pub struct Selection {
    pub topic: Topic,
    /// Any of these: a label in the chart, or a name, brand or class that the ontology knows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub names: Vec<String>,
    /// None of these, read as `names` are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub without: Vec<String>,
    /// Takes a name that is one entry of the site's own drug list to mean that entry alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exact: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: Option<State>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Criterion>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub route: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub specimen: Option<String>,
    /// For susceptibilities: the organism that was tested.
    #[serde(default, skip_serializing_if = "is_default")]
    pub organism: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted_from: Option<String>,
    /// The problem that it was for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// For family history: "mother".
    #[serde(default, skip_serializing_if = "is_default")]
    pub relative: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub side: Option<Side>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub clock: Clock,
    #[serde(default, skip_serializing_if = "is_default")]
    pub window: Window,
    /// The visits or stays that it must belong to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub during: Option<Box<Selection>>,
    /// With `during`: only this part of each stay.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stretch: Option<Stretch>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub relation: Option<Box<Relation>>,
    /// Leaves out whatever has the name of one of these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub except: Option<Box<Selection>>,
    /// Keeps the names that occur so many times.
    #[serde(default, skip_serializing_if = "is_default")]
    pub times: Option<Times>,
    /// Applied last, in turn. Records that tie are kept together.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pick: Vec<Pick>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Anything measured or observed.
    #[default]
    Result,
    Lab,
    Vital,
    Output,
    Intake,
    Microbiology,
    Organism,
    Susceptibility,
    Problem,
    /// The problems and findings that tell of habits, work and home.
    Social,
    FamilyHistory,
    Allergy,
    /// Ordered, given, dispensed or reported. Where adding them up would count a drug twice, orders stand for it.
    Drug,
    Prescription,
    Administration,
    Dispense,
    ReportedDrug,
    Vaccine,
    /// Procedures; by name, also the studies of which there is only a report.
    Procedure,
    Report,
    /// Any encounter that is not part of another.
    Visit,
    Admission,
    EmergencyVisit,
    IcuStay,
    OutpatientVisit,
    /// The time spent on one ward or care unit.
    Unit,
    CarePlan,
    /// An order for a test or a procedure, or a referral.
    Request,
    Device,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Current,
    /// Stopped, resolved or finished.
    Ended,
    /// For drugs: on record, and not being taken under this order or any other.
    Off,
}

/// Which of a record's times the window, the order and the `time` field go by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    #[default]
    Start,
    /// The discharge, stop or resolution.
    End,
    /// As `start`, but the window takes whatever was going on during it.
    Span,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Criterion {
    /// Without a unit, the number is in the unit of the latest record. A blood pressure may give `diastolic` too.
    Bound {
        is: Comparator,
        number: f64,
        #[serde(default, skip_serializing_if = "is_default")]
        diastolic: Option<f64>,
        #[serde(default, skip_serializing_if = "is_default")]
        unit: Option<String>,
    },
    Between {
        low: f64,
        high: f64,
        #[serde(default, skip_serializing_if = "is_default")]
        unit: Option<String>,
    },
    High,
    Low,
    Abnormal,
    Normal,
    Critical,
    /// Detected, or for a culture: something grew.
    Positive,
    Negative,
    Susceptible,
    Resistant,
    /// For a smoking status.
    Smoker,
    FormerSmoker,
    EverSmoker,
}

/// Ties a record to others in time: "within two days after a bypass".
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(no_recursion)]
pub struct Relation {
    #[serde(default, skip_serializing_if = "is_default")]
    pub sequence: Option<Sequence>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub within: Option<Reach>,
    pub anchor: Selection,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sequence {
    Before,
    After,
    /// From the other's start to its end: "while on warfarin".
    While,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stretch {
    /// By the calendar. The day of arrival is day 1.
    Day(u16),
    FirstHours(f64),
    /// Before its end, or before now if it goes on.
    LastHours(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    SameTime,
    SameDay,
    SameMonth,
    SameYear,
    SameVisit,
    Hours(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Times {
    pub least: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub most: Option<u32>,
}

/// "The last" is `{from: last}`, "the one before" adds `skip: 1`, and "the last three" `take: 3`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    pub from: End,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: u32,
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub take: u32,
    /// Picks for each test or name on its own, as in "the last vital signs".
    #[serde(default, skip_serializing_if = "is_default")]
    pub each: bool,
}

fn one() -> u32 {
    1
}

fn is_one(count: &u32) -> bool {
    *count == 1
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum End {
    First,
    Last,
    Highest,
    Lowest,
    Longest,
    Shortest,
    /// By how many records have the same name.
    Commonest,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    #[default]
    Name,
    /// What was measured; for an intake, its volume.
    Value,
    Time,
    Duration,
    /// The time from then until now.
    Elapsed,
    /// The patient's age then, in whole years.
    Age,
    Dose,
    Route,
    Frequency,
    Reason,
    StopReason,
    Performer,
    Requester,
    Place,
    Specimen,
    Organism,
    /// An admission's urgency.
    Priority,
    AdmitSource,
    Disposition,
    Service,
    Reaction,
    Severity,
    Relative,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reduce {
    #[default]
    List,
    Exists,
    Count,
    /// How many different values the field has.
    Distinct,
    Sum,
    Mean,
    Median,
    Least,
    Most,
    /// The last value less the first.
    Change,
    /// The values in order, with their direction.
    Trend,
    /// From the first start to the last end, or to now.
    Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
    Year,
}

/// Two queries that each give one number or one time.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Comparison {
    pub left: Query,
    pub contrast: Contrast,
    pub right: Query,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Contrast {
    /// Left less right.
    Minus,
    /// The later less the earlier.
    Change,
    Greater,
    Less,
    Equal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Demographic {
    Name,
    Age,
    Sex,
    Birth,
    Alive,
    Deceased,
    Death,
    MaritalStatus,
    Race,
    Ethnicity,
    Language,
    RecordNumber,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    /// CKD-EPI 2021, from creatinine.
    Egfr,
    /// Cockcroft-Gault, by actual weight.
    CreatinineClearance,
    Bmi,
    #[serde(rename = "cha2ds2_vasc")]
    Cha2ds2Vasc,
}

/// Whether a computed score is past a bound, which is in the score's own unit.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Threshold {
    pub score: Score,
    pub is: Comparator,
    pub number: f64,
}

anamnesis_core::opaque_debug!(Threshold, Plan, Query, Selection, Criterion, Relation, Comparison);
