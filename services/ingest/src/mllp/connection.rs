//! One sender's frames, each answered before the next is read.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::time::Instant;

use anamnesis_core::Code;
use rustls::{ServerConnection, StreamOwned};

use super::acknowledgement::{Header, Verdict};
use super::{Outcome, Service};

pub const START: u8 = 0x0b;
pub const END: u8 = 0x1c;

pub fn serve(stream: &TcpStream, service: &Service) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(service.settings.frame_timeout))?;
    let deadline = &Cell::new(Instant::now() + service.settings.frame_timeout);
    let mut timed = Timed { stream, deadline };
    let Some(tls) = &service.tls else { return converse(timed, deadline, service) };
    let mut session = ServerConnection::new(tls.clone()).map_err(io::Error::other)?;
    while session.is_handshaking() {
        session.complete_io(&mut timed)?;
    }
    converse(StreamOwned::new(session, timed), deadline, service)
}

fn converse(stream: impl Read + Write, deadline: &Cell<Instant>, service: &Service) -> io::Result<()> {
    let (mut stream, settings) = (BufReader::new(stream), &service.settings);
    while !service.is_stopping.load(Ordering::SeqCst) {
        deadline.set(Instant::now() + settings.idle_timeout);
        if !await_frame(&mut stream)? {
            break;
        }
        deadline.set(Instant::now() + settings.frame_timeout);
        let mut frame = Vec::new();
        stream.by_ref().take(settings.frame_bytes as u64 + 1).read_until(END, &mut frame)?;
        let is_whole = frame.pop_if(|last| *last == END).is_some();
        let header = Header::of(&frame);
        let verdict = match &header {
            _ if !is_whole && frame.len() <= settings.frame_bytes => return Err(ErrorKind::UnexpectedEof.into()),
            _ if !is_whole => {
                stream.skip_until(END)?;
                Verdict::Error(format!("the message is larger than the limit of {} bytes", settings.frame_bytes))
            }
            _ if frame.contains(&START) => Verdict::Refused("a frame began inside another".into()),
            None => Verdict::Refused("not HL7 v2: the frame has no MSH segment".into()),
            Some(_) => store(&frame, service),
        };
        stream
            .get_mut()
            .write_all(&[&[START], &header.unwrap_or_default().acknowledge(&verdict)[..], &[END, b'\r']].concat())?;
        stream.get_mut().flush()?;
    }
    Ok(())
}

/// Reads past the start of the next frame, if there is one. Anything but blanks before it ends the connection, so that
/// a web page cannot post a frame to a listener on loopback.
fn await_frame(stream: &mut impl BufRead) -> io::Result<bool> {
    for byte in stream.bytes() {
        match byte {
            Ok(START) => return Ok(true),
            Ok(b'\r' | b'\n' | b' ' | 0) => {}
            Ok(_) => return Err(io::Error::new(ErrorKind::InvalidData, "bytes outside an MLLP frame")),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(error),
        }
    }
    Ok(false)
}

fn store(frame: &[u8], service: &Service) -> Verdict {
    let not_stored = || Verdict::Refused("the message was not stored; send it again later".into());
    match catch_unwind(AssertUnwindSafe(|| (service.handler)(frame))) {
        Ok(Ok(Outcome::Accepted)) => Verdict::Accepted,
        Ok(Ok(Outcome::Rejected(cause))) => Verdict::Error(cause),
        Ok(Err(error))
            if matches!(error.code, Code::Invalid | Code::Conflict | Code::TooLarge | Code::UnsupportedFormat) =>
        {
            Verdict::Error(error.message)
        }
        Ok(Err(error)) => {
            tracing::error!(%error, "an MLLP message was not stored");
            not_stored()
        }
        Err(_) => not_stored(),
    }
}

/// A socket whose reads share one deadline, so that a sender cannot hold it by sending a byte at a time.
struct Timed<'a> {
    stream: &'a TcpStream,
    deadline: &'a Cell<Instant>,
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.deadline.get().checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        self.stream.set_read_timeout(Some(left.ok_or(ErrorKind::TimedOut)?))?;
        self.stream
            .read(buffer)
            .map_err(|error| if error.kind() == ErrorKind::WouldBlock { ErrorKind::TimedOut.into() } else { error })
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
