use anamnesis_conversation::ask::{self, Query, Question, Recall, Using};
use anamnesis_core::{Answer, ClinicalTime, Error, RecordId, Result};
use anamnesis_memory::Banner;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Answer a question about a patient
    Ask {
        #[command(flatten)]
        asking: Asking,
        /// Show the prompt, the scores and the token counts of a generated answer
        #[arg(long)]
        explain: bool,
        /// What answers: memory, or the weights alone (adapter, base)
        #[arg(long, default_value = "memory", value_parser = output::from_word::<Using>)]
        using: Using,
        #[arg(required = true)]
        question: Vec<String>,
    },
    /// Run a typed plan on a patient's chart
    Query {
        #[command(flatten)]
        asking: Asking,
        /// The plan, as JSON
        plan: String,
    },
    /// Show the memories that bear on a query, with the parts of their scores
    Recall {
        /// A record number, an id or a name
        #[arg(long, short)]
        patient: String,
        #[arg(long, default_value_t = 10)]
        limit: usize,
        /// Blend in the cross-encoder
        #[arg(long)]
        rerank: bool,
        /// The most tokens of text to return
        #[arg(long)]
        budget: Option<usize>,
        #[arg(long)]
        json: bool,
        #[arg(required = true)]
        query: Vec<String>,
    },
    /// Find patients by record number or name
    Patients {
        #[arg(required = true)]
        text: Vec<String>,
        #[arg(long)]
        json: bool,
    },
    /// Show every version of a cited record as it was sent
    Source {
        #[arg(long, short)]
        patient: String,
        /// A record's id, or that of one of its memories
        #[arg(value_parser = record_id)]
        record: RecordId,
    },
}

#[derive(clap::Args)]
pub struct Asking {
    /// A record number, an id or a name
    #[arg(long, short)]
    patient: String,
    /// The time that "today" and "last year" count from
    #[arg(long)]
    now: Option<ClinicalTime>,
    /// Cut the chart at this clinical time
    #[arg(long)]
    as_of: Option<ClinicalTime>,
    #[arg(long)]
    json: bool,
}

pub fn record_id(text: &str) -> Result<RecordId> {
    text.split('.').next().unwrap_or(text).parse()
}

impl Asking {
    fn show(&self, answer: &Answer) -> Result<()> {
        if self.json { output::json(answer) } else { output::answer(answer) }
    }
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, caller) = (&installation.platform()?, &installation.operator());
        match self {
            Self::Ask { asking, explain, using, question } => {
                platform.read_ahead();
                let question =
                    Question { question: question.join(" "), now: asking.now, as_of: asking.as_of, using, explain };
                asking.show(&ask::ask(platform, caller, platform.only_patient(caller, &asking.patient)?, &question)?)
            }
            Self::Query { asking, plan } => {
                let plan = serde_json::from_str(&plan).map_err(|error| Error::invalid(error).at("the plan"))?;
                let query = Query { plan, now: asking.now, as_of: asking.as_of };
                asking.show(&ask::query(platform, caller, platform.only_patient(caller, &asking.patient)?, &query)?)
            }
            Self::Recall { patient, limit, rerank, budget, json, query } => {
                let request = Recall { query: query.join(" "), limit: Some(limit), rerank, budget };
                let (memories, incomplete) =
                    ask::recall(platform, caller, platform.only_patient(caller, &patient)?, &request)?;
                if incomplete {
                    eprintln!("Part of this chart is restricted, so this may be incomplete.");
                }
                if json {
                    return output::json(&memories).and(DONE);
                }
                memories.iter().try_for_each(|memory| {
                    let parts = serde_json::to_string(&memory.parts).map_err(Error::internal)?;
                    say!(
                        "{:.2}  {}\n      {} {}\n      {parts}",
                        memory.score,
                        memory.text,
                        memory.sources[0],
                        memory.id
                    )
                })
            }
            Self::Patients { text, json } => {
                let found = platform.search_any(caller, &text.join(" "))?;
                match (json, &found[..]) {
                    (true, _) => output::json(&found),
                    (false, []) => Err(Error::not_found("no patient has that record number or name")),
                    (false, _) => found.iter().try_for_each(banner),
                }
            }
            Self::Source { patient, record } => {
                output::json(&platform.source(caller, platform.only_patient(caller, &patient)?, record)?)
            }
        }
        .and(DONE)
    }
}

fn banner(patient: &Banner) -> Result<()> {
    let unknown = |text: &Option<String>| text.clone().unwrap_or_else(|| "unknown".into());
    let numbers: Vec<_> = patient.record_numbers.iter().map(|number| number.value.as_str()).collect();
    let (name, born, fed) = (unknown(&patient.name), unknown(&patient.birth_date), unknown(&patient.last_feed));
    let deceased = if patient.deceased { ", deceased" } else { "" };
    say!("{}  {name}, born {born}{deceased}; record number {}; last fed {fed}", patient.id, numbers.join(", "))
}
