//! Who is calling. A handler reaches the platform only through a [`Session`], which only a valid token yields.

use std::future::{Ready, ready};
use std::sync::Arc;

use actix_web::body::MessageBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::header;
use actix_web::middleware::Next;
use actix_web::{FromRequest, HttpMessage, HttpRequest, web};
use anamnesis_core::{Code, Error, Result};
use anamnesis_memory::Platform;
use anamnesis_store::Caller;

use crate::admission::{Admission, Seat};
use crate::error::{Failure, Reply};
use crate::tokens;

#[derive(Clone)]
pub struct Session {
    platform: web::Data<Platform>,
    caller: Caller,
    seat: Arc<Seat>,
}

impl Session {
    /// Services block, so they run off the threads that serve connections.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Platform, &Caller) -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        let Self { platform, caller, seat } = self.clone();
        blocking(move || {
            // The work goes on if the client hangs up, so it keeps its seat.
            let _seat = seat;
            work(&platform, &caller)
        })
        .await
    }

    pub async fn json<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Platform, &Caller) -> Result<T> + Send + 'static,
    ) -> Reply<web::Json<T>> {
        self.run(work).await.map(web::Json)
    }
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Reply<T> {
    Ok(web::block(work).await.map_err(|_| Error::internal("the request failed unexpectedly"))??)
}

impl FromRequest for Session {
    type Error = Failure;
    type Future = Ready<Reply<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(request.extensions().get::<Self>().cloned().ok_or_else(|| no_token().into()))
    }
}

fn no_token() -> Error {
    Error::new(Code::Unauthenticated, "send a token as `Authorization: Bearer`; `anamnesis token` makes one")
}

/// Runs before any body is read.
pub async fn authenticate(
    platform: web::Data<Platform>,
    admission: web::Data<Admission>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    if request.match_info().as_str().starts_with("/v1/") {
        match session(platform, admission, &request).await {
            Ok(session) => drop(request.extensions_mut().insert(session)),
            Err(failure) => return Ok(request.error_response(failure)),
        }
    }
    next.call(request).await.map(ServiceResponse::map_into_boxed_body)
}

async fn session(
    platform: web::Data<Platform>,
    admission: web::Data<Admission>,
    request: &ServiceRequest,
) -> Reply<Session> {
    let credentials =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(no_token)?
        .1
        .trim()
        .to_owned();
    let purpose = purpose(request);
    let mut seat = admission.into_inner().seat()?;
    blocking(move || {
        let caller = tokens::verify(&platform.store, &token)?;
        seat.give_to(&caller.tenant)?;
        Ok(Session { caller: Caller { purpose: purpose?, ..caller }, platform, seat: Arc::new(seat) })
    })
    .await
}

/// Only a code, since it goes into the part of the audit log that outlives an erasure.
fn purpose(request: &ServiceRequest) -> Result<Option<String>> {
    let Some(stated) = request.headers().get("x-purpose-of-use") else { return Ok(None) };
    let code = stated
        .to_str()
        .ok()
        .filter(|code| (1..=16).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_uppercase()));
    let code =
        code.ok_or_else(|| Error::invalid("X-Purpose-Of-Use is an HL7 purpose of use, such as TREAT or HPAYMT"))?;
    Ok(Some(code.into()))
}
