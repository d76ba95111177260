//! An answer as server-sent events, for a client that asks for them.

use std::convert::Infallible;
use std::time::Duration;

use actix_web::http::header;
use actix_web::web::Bytes;
use actix_web::{HttpRequest, HttpResponse};
use anamnesis_conversation::narrative::{Event, Watcher};
use anamnesis_core::Result;
use anamnesis_memory::Platform;
use anamnesis_store::Caller;
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::error::{Failure, Reply};
use crate::session::Session;

const MEDIA_TYPE: &str = "text/event-stream";
/// Only a write shows that a client has left, so a comment is sent whenever there is nothing else.
const HEARTBEAT: Duration = Duration::from_millis(250);

/// An answer has a handful of events, so the queue needs no bound.
struct Client(UnboundedSender<Reply<Bytes>>);

impl Watcher for Client {
    fn show(&self, event: &Event) {
        // It fails only if the client has left.
        let _ = self.0.send(Ok(frame(event.name(), event)));
    }

    fn has_left(&self) -> bool {
        self.0.is_closed()
    }
}

/// JSON has no bare line break, so no text can end an event early.
fn frame(name: &str, data: &impl Serialize) -> Bytes {
    format!("event: {name}\ndata: {}\n\n", serde_json::to_string(data).expect("events have only string keys")).into()
}

/// The result as JSON, or as the last of a stream of events. An error before the first event is an ordinary failure.
pub(super) async fn answer<T: Serialize + Send + 'static>(
    session: Session,
    request: &HttpRequest,
    work: impl FnOnce(&Platform, &Caller, Option<&dyn Watcher>) -> Result<T> + Send + 'static,
) -> Reply<HttpResponse> {
    let mut accepted = request.headers().get_all(header::ACCEPT);
    if !accepted.any(|value| value.to_str().is_ok_and(|value| value.contains(MEDIA_TYPE))) {
        return Ok(HttpResponse::Ok().json(session.run(move |platform, caller| work(platform, caller, None)).await?));
    }
    let (sender, mut receiver) = unbounded_channel();
    let client = Client(sender.clone());
    actix_web::rt::spawn(async move {
        let outcome = session.run(move |platform, caller| work(platform, caller, Some(&client))).await;
        let _ = sender.send(outcome.map(|answer| frame("answer", &answer)));
    });
    let first = receiver.recv().await.transpose()?;
    let rest = stream::unfold(receiver, async |mut receiver| {
        let next = match tokio::time::timeout(HEARTBEAT, receiver.recv()).await {
            Ok(next) => next?.unwrap_or_else(|failure: Failure| frame("error", &failure)),
            Err(_) => Bytes::from_static(b":\n\n"),
        };
        Some((next, receiver))
    });
    let events = stream::iter(first).chain(rest).map(Ok::<_, Infallible>);
    Ok(HttpResponse::Ok().content_type(MEDIA_TYPE).insert_header(("x-accel-buffering", "no")).streaming(events))
}
