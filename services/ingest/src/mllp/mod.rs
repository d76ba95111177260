//! The MLLP listener: HL7 v2 over TCP. A message is acknowledged only once its handler has stored it.

mod acknowledgement;
mod connection;
mod settings;
#[cfg(test)]
mod tests;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anamnesis_core::{Error, Result};

pub use settings::{Sender, Settings, Tls};

/// The media type under which a handler ingests a frame.
pub const MEDIA_TYPE: &str = crate::readers::hl7::MEDIA_TYPE;

/// What a handler made of a message. An `Err` is answered with AE if it is the message's fault, and else with AR, which
/// tells the sender to try again.
pub enum Outcome {
    /// All of it is durable: AA.
    Accepted,
    /// Some or all of it was rejected, for a cause that holds no patient data: AE.
    Rejected(String),
}

type Handler = dyn Fn(&[u8]) -> Result<Outcome> + Send + Sync;

/// What the connections share.
struct Service {
    settings: Settings,
    tls: Option<Arc<rustls::ServerConfig>>,
    handler: Box<Handler>,
    is_stopping: AtomicBool,
}

/// Dropping it stops it: messages that are being stored are finished and acknowledged first.
pub struct Listener {
    address: SocketAddr,
    service: Arc<Service>,
    acceptor: Option<JoinHandle<()>>,
}

impl Listener {
    /// `handler` runs on the connection's own thread, for one message at a time, in order.
    pub fn start(
        settings: Settings,
        handler: impl Fn(&[u8]) -> Result<Outcome> + Send + Sync + 'static,
    ) -> Result<Self> {
        settings.check()?;
        let tls = settings.tls.as_ref().map(Tls::load).transpose()?;
        let socket = TcpListener::bind(settings.listen)
            .map_err(|error| Error::configuration(format!("MLLP cannot listen on {}: {error}", settings.listen)))?;
        let address = socket.local_addr()?;
        let service = Arc::new(Service { settings, tls, handler: Box::new(handler), is_stopping: false.into() });
        let shared = service.clone();
        let acceptor = thread::Builder::new().name("mllp".into()).spawn(move || accept(&socket, &shared))?;
        Ok(Self { address, service, acceptor: Some(acceptor) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.service.is_stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes a thread that waits in `accept`.
        let mut own = self.address;
        if own.ip().is_unspecified() {
            own.set_ip(if own.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        if TcpStream::connect_timeout(&own, Duration::from_secs(5)).is_ok() {
            _ = self.acceptor.take().map(JoinHandle::join);
        }
    }
}

fn accept(socket: &TcpListener, service: &Arc<Service>) {
    let mut open: Vec<(Arc<TcpStream>, JoinHandle<()>)> = Vec::new();
    loop {
        let accepted = socket.accept();
        if service.is_stopping.load(Ordering::SeqCst) {
            break;
        }
        open.retain(|(_, thread)| !thread.is_finished());
        match accepted {
            Ok((_, peer)) if !service.settings.admits(peer.ip()) => tracing::warn!(%peer, "MLLP sender is not listed"),
            Ok((_, peer)) if open.len() >= service.settings.connections => {
                tracing::warn!(%peer, "MLLP connection limit reached");
            }
            Ok((stream, peer)) => match spawn(Arc::new(stream), peer, service.clone()) {
                Ok(connection) => open.push(connection),
                Err(error) => tracing::warn!(%peer, %error, "MLLP connection has no thread"),
            },
            Err(error) => {
                tracing::warn!(%error, "MLLP accept failed");
                thread::sleep(Duration::from_millis(100));
            }
        }
    }
    open.iter().for_each(|(stream, _)| _ = stream.shutdown(Shutdown::Read));
    open.into_iter().for_each(|(_, thread)| _ = thread.join());
}

fn spawn(
    stream: Arc<TcpStream>,
    peer: SocketAddr,
    service: Arc<Service>,
) -> io::Result<(Arc<TcpStream>, JoinHandle<()>)> {
    let own = stream.clone();
    let thread = thread::Builder::new().name("mllp connection".into()).spawn(move || {
        if let Err(error) = connection::serve(&own, &service) {
            tracing::warn!(%peer, %error, "MLLP connection closed");
        }
        _ = own.shutdown(Shutdown::Both);
    })?;
    Ok((stream, thread))
}
