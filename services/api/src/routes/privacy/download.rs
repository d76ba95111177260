//! Replies that are sent as they are written, so that their size is no limit.

use std::io::{BufWriter, ErrorKind, Write};

use actix_web::HttpResponse;
use actix_web::web::Bytes;
use anamnesis_core::Result;
use anamnesis_memory::Platform;
use anamnesis_store::Caller;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{Sender, channel};

use crate::error::Reply;
use crate::session::Session;

const PART: usize = 64 << 10;

struct Parts(Sender<Result<Bytes>>);

impl Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes))).map_err(|_| ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// An error before the first part is an ordinary failure. A later one breaks the connection off, so that the reply
/// cannot pass for whole.
pub async fn download(
    session: Session,
    media_type: &'static str,
    work: impl FnOnce(&Platform, &Caller, &mut dyn Write) -> Result<()> + Send + 'static,
) -> Reply<HttpResponse> {
    let (sender, mut receiver) = channel(4);
    let mut out = BufWriter::with_capacity(PART, Parts(sender.clone()));
    actix_web::rt::spawn(async move {
        let written = session.run(move |platform, caller| {
            let written = work(platform, caller, &mut out).and_then(|()| Ok(out.flush()?));
            drop(out.into_parts());
            written
        });
        if let Err(failure) = written.await {
            // Nobody is left to tell if the client has gone.
            let _ = sender.send(Err(failure.error)).await;
        }
    });
    let first = receiver.recv().await.transpose()?;
    let rest = stream::poll_fn(move |context| receiver.poll_recv(context));
    Ok(HttpResponse::Ok().content_type(media_type).streaming(stream::iter(first.map(Ok)).chain(rest)))
}
