//! Errors as HTTP replies.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, ResponseError};
use anamnesis_core::{Code, Error};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
pub struct Failure {
    pub error: Error,
    /// An overload is counted. A line in the log for each refusal would add to it.
    #[serde(skip)]
    is_overload: bool,
}

pub type Reply<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_overload: false }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(f)
    }
}

impl Failure {
    pub(crate) fn overload() -> Self {
        Self { error: Error::unavailable("the server is busy: try again shortly"), is_overload: true }
    }

    /// The same error for a client that asked for FHIR.
    pub fn operation_outcome(&self) -> HttpResponse {
        let code = match self.error.code {
            Code::Invalid => "invalid",
            Code::Unauthenticated => "login",
            Code::Forbidden => "forbidden",
            Code::NotFound => "not-found",
            Code::Conflict => "conflict",
            Code::TooLarge => "too-long",
            Code::UnsupportedFormat => "not-supported",
            Code::RateLimited => "throttled",
            Code::Unavailable => "transient",
            Code::Configuration | Code::Internal => "exception",
        };
        let issue = json!({"severity": "error", "code": code, "diagnostics": self.error.message});
        self.response()
            .content_type("application/fhir+json")
            .json(json!({"resourceType": "OperationOutcome", "issue": [issue]}))
    }

    fn response(&self) -> actix_web::HttpResponseBuilder {
        let mut response = HttpResponse::build(self.status_code());
        match self.error.code {
            Code::Unauthenticated => response.insert_header((header::WWW_AUTHENTICATE, "Bearer")),
            Code::RateLimited | Code::Unavailable => response.insert_header((header::RETRY_AFTER, "1")),
            _ => &mut response,
        };
        response
    }
}

impl ResponseError for Failure {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.error.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        if self.status_code().is_server_error() && !self.is_overload {
            tracing::error!("{}", self.error);
        }
        self.response().json(self)
    }
}
