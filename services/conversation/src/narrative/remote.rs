//! A generator behind OpenAI's chat completions API: llama.cpp, vLLM, LM Studio and their like.
//!
//! Errors never repeat what the server said, since it may quote the prompt.

use std::io::{BufRead, BufReader, Read};
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use anamnesis_core::{Adapter, Code, Deidentified, Error, Generated, Generator, Listener, Prompt, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

const MOST_RETRIES: u32 = 5;
const LONGEST_TIMEOUT_S: u64 = 600;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// How often a silent server leaves the listener a chance to stop.
const POLL: Duration = Duration::from_millis(100);
/// In bytes.
const LONGEST_REPLY: u64 = 8 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Server {
    /// Up to `/chat/completions`, such as `http://127.0.0.1:8080/v1`.
    url: String,
    /// Who runs it, for the accounting of disclosures.
    pub recipient: String,
    /// The environment variable that holds its key.
    key_variable: Option<String>,
    /// For all attempts together.
    #[serde(default = "number::<30>")]
    timeout_s: u64,
    #[serde(default = "number::<2>")]
    retries: u64,
    /// The most tokens to write, reasoning included.
    #[serde(default = "number::<1024>")]
    max_tokens: u64,
    /// Lets text cross a network unencrypted.
    #[serde(default)]
    allow_http: bool,
    /// Further fields of each request, such as `reasoning_effort`.
    #[serde(default)]
    extra: Map<String, Value>,
}

fn number<const N: u64>() -> u64 {
    N
}

pub(super) struct Remote {
    name: String,
    model: String,
    server: Arc<Server>,
    agent: ureq::Agent,
}

/// What an attempt passes on.
enum Heard {
    Text(String),
    /// Reasoning, or anything else that shows life.
    Other,
    Usage(usize, usize),
    End {
        is_complete: bool,
    },
}

impl Remote {
    pub fn new(name: &str, model: String, server: Server) -> Result<Self> {
        let uri = server.url.parse::<Uri>().ok().filter(|uri| !server.url.contains('@') && uri.query().is_none());
        let (scheme, host) = uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.host())).unwrap_or_default();
        let is_loopback =
            host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        let problems = [
            (!matches!(scheme, "http" | "https"), "`url` is an http or https address, without a user or a query"),
            (scheme == "http" && !is_loopback && !server.allow_http, "`url` needs https, or else `allow_http`"),
            (server.recipient.trim().is_empty(), "`recipient` says who runs the server"),
            (!(1..=LONGEST_TIMEOUT_S).contains(&server.timeout_s), "`timeout_s` is 1 to 600"),
            (server.retries > MOST_RETRIES.into(), "`retries` is at most 5"),
        ];
        if let Some((_, problem)) = problems.into_iter().find(|(holds, _)| *holds) {
            return Err(Error::configuration(problem));
        }
        // Neither a redirect nor a proxy may take the text elsewhere than the operator said.
        let config = ureq::Agent::config_builder().max_redirects(0).proxy(None).http_status_as_error(false);
        let config = config.tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Ok(Self { name: format!("{name} ({model})"), model, server: server.into(), agent: config.build().into() })
    }

    fn body(&self, prompt: &Prompt) -> Value {
        let mut body = json!({
            "temperature": 0,
            "max_tokens": self.server.max_tokens,
            "stream_options": {"include_usage": true},
        });
        let messages = json!([{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]);
        let own = [("model", json!(self.model)), ("messages", messages), ("stream", json!(true))];
        for (field, value) in self.server.extra.iter().map(|(field, value)| (field.as_str(), value.clone())).chain(own)
        {
            body[field] = value;
        }
        body.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        body
    }

    /// One request. It runs on a thread of its own, so that a listener can stop while the server is silent.
    fn attempt(&self, prompt: &Prompt, deadline: Instant, listener: Listener, generated: &mut Generated) -> Result<()> {
        let url = format!("{}/chat/completions", self.server.url.trim_end_matches('/'));
        let time_left = deadline.saturating_duration_since(Instant::now());
        let mut request = self.agent.post(url).config().timeout_global(Some(time_left)).build();
        if let Some(variable) = &self.server.key_variable {
            let key = std::env::var(variable).map_err(|_| Error::configuration(format!("{variable} is not set")))?;
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let ((sender, receiver), body) = (channel(), self.body(prompt));
        std::thread::spawn(move || {
            let outcome = request.send_json(body).map_err(failure).and_then(|response| hear(response, &sender));
            // Nobody is left to tell if the listener has stopped.
            let _ = outcome.map_err(|error| sender.send(Err(error)));
        });

        let (mut raw, mut has_ended) = (String::new(), false);
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(heard) => match heard? {
                    Heard::Text(text) => raw.push_str(&text),
                    Heard::Other => {}
                    Heard::Usage(read, written) => {
                        (generated.prompt_tokens, generated.written_tokens) = (read, written)
                    }
                    Heard::End { is_complete } => (has_ended, generated.is_complete) = (true, is_complete),
                },
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let (answer, told) = (without_reasoning(&raw), generated.text.as_str().len());
            let flow = listener(answer.get(told..).unwrap_or_default());
            if answer.len() > told {
                generated.text = Deidentified::vouch(answer);
            }
            if flow.is_break() {
                return Ok(());
            }
        }
        match (generated.text.as_str().is_empty(), has_ended) {
            (true, true) if !generated.is_complete => {
                Err(Error::configuration("the model used all of `max_tokens` before it answered"))
            }
            (true, _) => Err(Error::unavailable("the server's reply was empty")),
            (false, false) => Err(Error::unavailable("the server's reply broke off")),
            (false, true) => Ok(()),
        }
    }
}

impl Generator for Remote {
    fn name(&self) -> &str {
        &self.name
    }

    /// The server's tokenizer is not known. Clinical text has about three characters a token.
    fn count_tokens(&self, text: &Deidentified) -> Result<usize> {
        Ok(text.as_str().chars().count().div_ceil(3))
    }

    fn generate(&self, prompt: &Prompt, listener: Listener<'_>) -> Result<Generated> {
        let deadline = Instant::now() + Duration::from_secs(self.server.timeout_s);
        let mut tried = 0;
        loop {
            let mut generated = Generated::default();
            let Err(error) = self.attempt(prompt, deadline, listener, &mut generated) else { return Ok(generated) };
            let pause = FIRST_PAUSE * 2u32.pow(tried);
            // What the listener has heard cannot be taken back.
            let may_pass = error.code == Code::Unavailable && generated.text.as_str().is_empty();
            if !may_pass || u64::from(tried) >= self.server.retries || Instant::now() + pause >= deadline {
                return Err(error);
            }
            std::thread::sleep(pause);
            if listener("").is_break() {
                return Ok(Generated::default());
            }
            tried += 1;
        }
    }

    fn load_adapter(&self, _: &str, _: &[u8]) -> Result<Adapter> {
        Err(Error::invalid("adapters are for the models that this program runs itself"))
    }
}

fn failure(error: ureq::Error) -> Error {
    Error::unavailable(match error {
        ureq::Error::Timeout(_) => "the server did not answer in time",
        _ => "the connection to the server failed",
    })
}

/// Reads events, or one JSON object from a server that does not stream. It stops when nobody listens.
fn hear(response: ureq::http::Response<ureq::Body>, sender: &Sender<Result<Heard>>) -> Result<()> {
    match response.status().as_u16() {
        200 => {}
        status @ (408 | 429 | 500..) => return Err(Error::unavailable(format!("the server answered {status}"))),
        status => return Err(Error::configuration(format!("the server answered {status}"))),
    }
    let is_stream = response.body().mime_type() == Some("text/event-stream");
    let mut reader = BufReader::new(response.into_body().into_reader().take(LONGEST_REPLY));
    let mut line = String::new();
    loop {
        line.clear();
        let read = if is_stream { reader.read_line(&mut line) } else { reader.read_to_string(&mut line) };
        if read.map_err(|error| failure(error.into()))? == 0 {
            return Ok(());
        }
        let heard = match if is_stream { line.strip_prefix("data:").map(str::trim) } else { Some(&*line) } {
            None => vec![Heard::Other],
            Some("[DONE]") => return Ok(()),
            Some(data) => parts(data)?,
        };
        if heard.into_iter().any(|heard| sender.send(Ok(heard)).is_err()) {
            return Ok(());
        }
    }
}

fn parts(data: &str) -> Result<Vec<Heard>> {
    let reply = serde_json::from_str::<Value>(data).ok().filter(|reply| reply["choices"].is_array());
    let reply = reply.ok_or_else(|| Error::unavailable("the server's reply was no chat completion"))?;
    let (choice, count) = (&reply["choices"][0], |name| usize::try_from(reply["usage"][name].as_u64()?).ok());
    let text = choice["delta"]["content"].as_str().or(choice["message"]["content"].as_str());
    let parts = [
        Some(text.map_or(Heard::Other, |text| Heard::Text(text.into()))),
        count("prompt_tokens").zip(count("completion_tokens")).map(|(read, written)| Heard::Usage(read, written)),
        choice["finish_reason"].as_str().map(|reason| Heard::End { is_complete: reason == "stop" }),
    ];
    Ok(parts.into_iter().flatten().collect())
}

/// What follows a model's `<think>` block; nothing while that is open, or may be about to open.
fn without_reasoning(raw: &str) -> &str {
    let raw = raw.trim_start();
    for (open, close) in [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")] {
        if open.starts_with(raw) || raw.starts_with(open) {
            return raw.split_once(close).map_or("", |(_, answer)| answer.trim_start());
        }
    }
    raw
}
