//! A chat completions server on loopback that plays a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::{Value, json};

pub enum Step {
    Says(&'static str),
    /// Replies with what it makes of the user's message.
    Reads(fn(&str) -> String),
    /// One JSON object, as a server that does not stream.
    Whole(&'static str),
    Status(u16),
    /// Reasons until the connection is closed.
    Ponders,
    Silent,
}

pub struct Mock {
    pub url: String,
    script: Sender<Step>,
    requests: Receiver<Value>,
    /// Told when a client hangs up on [`Step::Ponders`].
    pub hung_up: Receiver<()>,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let ((script, steps), (heard, requests), (hangs_up, hung_up)) = (channel(), channel(), channel());
        std::thread::spawn(move || {
            for stream in listener.incoming().map(Result::unwrap) {
                let request = request(&stream);
                let user = request["messages"][1]["content"].as_str().unwrap().to_owned();
                heard.send(request).unwrap();
                let (step, hangs_up) = (steps.try_recv().unwrap_or(Step::Status(410)), Sender::clone(&hangs_up));
                std::thread::spawn(move || play(step, &user, stream).map_err(|_| hangs_up.send(())));
            }
        });
        Self { url, script, requests, hung_up }
    }

    pub fn will(&self, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| self.script.send(step).unwrap());
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<Value> {
        self.requests.try_iter().collect()
    }
}

fn request(stream: &TcpStream) -> Value {
    let mut reader = BufReader::new(stream);
    let headers = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let length = headers.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()).last();
    serde_json::from_reader(reader.take(length.unwrap())).unwrap()
}

fn play(step: Step, user: &str, mut stream: TcpStream) -> std::io::Result<()> {
    let head = |status, kind| format!("HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nConnection: close\r\n\r\n");
    let event = |delta: Value, end: Option<&str>| {
        format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": end}]}))
    };
    let reasoning = event(json!({"reasoning_content": "Hmm."}), None);
    let text = match step {
        Step::Says(text) => text.into(),
        Step::Reads(reply) => reply(user),
        Step::Whole(text) => {
            let reply = json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]});
            return write!(stream, "{}{reply}", head(200, "application/json"));
        }
        Step::Status(status) => return write!(stream, "{}{user}", head(status, "text/plain")),
        Step::Silent => return stream.read(&mut [0]).map(drop),
        Step::Ponders => {
            write!(stream, "{}", head(200, "text/event-stream"))?;
            loop {
                write!(stream, "{reasoning}")?;
                std::thread::sleep(Duration::from_millis(20));
            }
        }
    };
    let pieces: Vec<char> = text.chars().collect();
    let pieces = pieces.chunks(3).map(|piece| event(json!({"content": String::from_iter(piece)}), None));
    let reply = [head(200, "text/event-stream"), reasoning].into_iter().chain(pieces).collect::<String>();
    // A client may stop reading once it has enough.
    let _ = write!(stream, "{reply}{}data: [DONE]\n\n", event(json!({}), Some("stop")));
    Ok(())
}
