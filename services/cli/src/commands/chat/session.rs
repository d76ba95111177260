use std::io::{IsTerminal, stdin};

use anamnesis_conversation::chat::{self, Message, Reply};
use anamnesis_core::{ClinicalTime, Code, Error, Result};

use super::About;
use crate::installation::Installation;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    about: About,
    /// Go on with this conversation
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Go on with your last conversation about this patient
    #[arg(long, conflicts_with = "conversation")]
    resume: bool,
    /// The time that "today" and "last week" count from
    #[arg(long)]
    now: Option<ClinicalTime>,
    /// Show the prompt, the scores and the token counts of a generated answer
    #[arg(long)]
    explain: bool,
    message: Vec<String>,
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Result<()> {
        let (platform, caller, patient) = self.about.open(installation)?;
        let is_session = self.message.is_empty() && stdin().is_terminal();
        let mut conversation = None;
        if self.resume || self.conversation.is_some() {
            let earlier = chat::conversations(&platform, &caller, patient, self.conversation.as_deref())?.pop();
            let earlier = earlier.ok_or_else(|| Error::not_found("you have no conversation about this patient yet"))?;
            if is_session {
                earlier.summary.iter().try_for_each(|summary| output::line(summary))?;
                earlier.turns.iter().try_for_each(|turn| say!("> {}\n{}", turn.message, turn.reply))?;
            }
            conversation = Some(earlier.id);
        }
        let mut send = |message: String| {
            let message = Message { message, conversation: conversation.clone(), now: self.now, explain: self.explain };
            let reply = chat::chat(&platform, &caller, patient, &message)?;
            conversation = Some(reply.conversation.clone());
            self.show(&reply)
        };
        if !self.message.is_empty() {
            return send(self.message.join(" "));
        }
        let prompt = || {
            if is_session {
                eprint!("> ")
            }
        };
        if is_session {
            say!("{}\nEnd with \"quit\" or Ctrl-D.", platform.portrait(&caller, patient, None)?.biography.text)?;
        }
        prompt();
        for line in stdin().lines() {
            match line?.trim() {
                "" => {}
                "quit" | "exit" => break,
                line => match send(line.into()) {
                    Err(error) if is_session && error.code == Code::Invalid => eprintln!("{error}"),
                    sent => sent?,
                },
            }
            prompt();
        }
        Ok(())
    }

    fn show(&self, reply: &Reply) -> Result<()> {
        if self.about.json {
            return output::line(&serde_json::to_string(reply).map_err(Error::internal)?);
        }
        output::answer(&reply.answer)?;
        let gate = &reply.gate;
        say!("  gate: {:.2} of {:.2} ({})", gate.score, gate.threshold, output::word(&gate.reason).replace('_', " "))
    }
}
