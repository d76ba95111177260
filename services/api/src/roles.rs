//! The three services that one process, or several, can run, and which routes each one answers.

use std::str::FromStr;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web;
use anamnesis_core::{Error, Result};

use crate::error::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Ingest,
    Conversation,
    Worker,
}

impl Service {
    pub const ALL: [Self; 3] = [Self::Ingest, Self::Conversation, Self::Worker];

    fn name(self) -> &'static str {
        match self {
            Self::Ingest => "ingest",
            Self::Conversation => "conversation",
            Self::Worker => "worker",
        }
    }

    /// Those that answer a path. A feed also has to find its patients, correct their identity and follow its uploads.
    fn of_path(path: &str) -> &'static [Self] {
        match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["readyz" | "metrics" | "openapi.json"] => &Self::ALL,
            ["v1", "ingest" | "uploads" | "pending" | "reprocess", ..] => &[Self::Ingest],
            ["v1", "patients", "search"]
            | ["v1", "patients", _, "merge" | "unmerge"]
            | ["v1", "patients", _, "records", _, "move"]
            | ["v1", "jobs", _]
            | ["v1", "jobs", _, "cancel"] => &[Self::Conversation, Self::Ingest],
            _ => &[Self::Conversation],
        }
    }
}

impl FromStr for Service {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|service| service.name() == name);
        found.ok_or_else(|| Error::configuration("a server's role is ingest, conversation or worker"))
    }
}

pub(crate) async fn keep_to_own_routes(
    running: web::Data<Vec<Service>>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let answering = Service::of_path(request.match_info().as_str());
    if answering.iter().any(|service| running.contains(service)) {
        return next.call(request).await.map(ServiceResponse::map_into_boxed_body);
    }
    let problem = format!("no such route on this server: send it to one with the role {}", answering[0].name());
    Ok(request.error_response(Failure::from(Error::not_found(problem))))
}
