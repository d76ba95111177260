use anamnesis_core::Result;
use anamnesis_evaluation::feedback::{self, Feedback, Flag, Review, State};

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Flag or correct an answer
    Flag {
        /// A record number, id or name
        #[arg(short, long)]
        patient: String,
        #[arg(long)]
        question: String,
        /// What was answered
        #[arg(long)]
        answer: String,
        #[arg(long)]
        comment: Option<String>,
        /// What it should have said
        #[arg(long)]
        correction: Option<String>,
    },
    /// Print the review queue
    List {
        /// waiting, evaluation-case, training-example or dismissed
        #[arg(long, default_value = "waiting", value_parser = output::from_word::<State>)]
        state: State,
        #[arg(long)]
        json: bool,
    },
    /// Decide, for good, what a flag becomes
    Review {
        /// A record number, id or name
        #[arg(short, long)]
        patient: String,
        id: String,
        /// evaluation-case, training-example or dismissed
        #[arg(value_parser = output::from_word::<State>)]
        decision: State,
        /// Replaces that of the flag
        #[arg(long)]
        correction: Option<String>,
        /// Words that a right answer must hold [default: the whole correction]
        #[arg(long = "key-phrase", value_name = "WORDS")]
        key_phrases: Vec<String>,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, caller) = (&installation.platform()?, &installation.operator());
        match self {
            Self::Flag { patient, question, answer, comment, correction } => {
                let flag = Flag { question, answer, comment, correction };
                print(&feedback::flag(platform, caller, platform.only_patient(caller, &patient)?, &flag)?)
            }
            Self::List { state, json } => match feedback::list(platform, caller, state)? {
                all if json => output::json(&all),
                all if all.is_empty() => say!("None."),
                all => all.iter().try_for_each(print),
            },
            Self::Review { patient, id, decision, correction, key_phrases } => {
                let review = Review { decision, correction, key_phrases };
                print(&feedback::review(platform, caller, platform.only_patient(caller, &patient)?, &id, &review)?)
            }
        }
        .and(DONE)
    }
}

fn print(feedback: &Feedback) -> Result<()> {
    let Feedback { id, patient, by, at, question, answer, comment, correction, state, .. } = feedback;
    say!("{id}  {}  patient {patient}, flagged by {by} on {}", output::word(state), at.strftime("%F"))?;
    let parts = [
        ("asked", Some(question)),
        ("answered", Some(answer)),
        ("comment", comment.as_ref()),
        ("should be", correction.as_ref()),
    ];
    let mut parts = parts.into_iter().filter_map(|(name, text)| Some((name, text?)));
    parts.try_for_each(|(name, text)| say!("  {name:10} {}", text.replace('\n', "\n             ")))
}
