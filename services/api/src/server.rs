//! The server: its middleware, its limits and its shutdown.

use std::net::TcpListener;
use std::num::NonZeroUsize;
use std::sync::Arc;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::error::JsonPayloadError;
use actix_web::http::header;
use actix_web::middleware::{DefaultHeaders, Next, from_fn};
use actix_web::{App, HttpResponse, HttpServer, web};
use anamnesis_core::{Code, Error, Result};
use anamnesis_memory::Platform;

use crate::admission::Admission;
use crate::error::{Failure, Reply};
use crate::roles::{self, Service};
use crate::tls::Tls;
use crate::{metrics, routes, session};

/// Of a JSON request. Ingest has the readers' own limits.
const LARGEST_BODY: usize = 16 << 20;
const SHUTDOWN_SECONDS: u64 = 30;

pub struct Serving {
    /// The routes of the others are refused.
    pub services: Vec<Service>,
    /// Under way at once. More are refused, not queued.
    pub most_requests: NonZeroUsize,
    pub tls: Option<Tls>,
}

impl Default for Serving {
    fn default() -> Self {
        Self { services: Service::ALL.into(), most_requests: const { NonZeroUsize::new(256).unwrap() }, tls: None }
    }
}

/// Returns after SIGINT or SIGTERM, once the requests under way have been answered.
pub fn serve(platform: Arc<Platform>, listener: TcpListener) -> Result<()> {
    serve_with(platform, listener, Serving::default())
}

pub fn serve_with(platform: Arc<Platform>, listener: TcpListener, serving: Serving) -> Result<()> {
    use_small_pages();
    let (platform, services) = (web::Data::from(platform), web::Data::new(serving.services));
    let admission = web::Data::new(Admission::new(serving.most_requests));
    let app = move || {
        App::new()
            .app_data(platform.clone())
            .app_data(services.clone())
            .app_data(admission.clone())
            .app_data(
                web::JsonConfig::default()
                    .limit(LARGEST_BODY)
                    .content_type_required(false)
                    .content_type(|_| true)
                    .error_handler(|error, _| bad_json(&error)),
            )
            .app_data(web::QueryConfig::default().error_handler(|error, _| Failure::from(Error::invalid(error)).into()))
            .app_data(
                web::PathConfig::default()
                    .error_handler(|_, _| Failure::from(Error::not_found("nothing has this id")).into()),
            )
            .configure(routes::mount)
            .configure(crate::console::mount)
            .default_service(web::to(no_such_route))
            .wrap(from_fn(session::authenticate))
            .wrap(from_fn(roles::keep_to_own_routes))
            .wrap(from_fn(errors_as_fhir))
            .wrap(
                DefaultHeaders::new()
                    .add((header::CACHE_CONTROL, "no-store"))
                    .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff")),
            )
            .wrap(from_fn(metrics::time))
    };
    actix_web::rt::System::new().block_on(async {
        let server =
            HttpServer::new(app).tcp_nodelay(true).shutdown_timeout(SHUTDOWN_SECONDS).shutdown_signal(stop_signal()?);
        let server = match serving.tls {
            Some(Tls(config)) => server.listen_rustls_0_23(listener, config),
            None => server.listen(listener),
        };
        Ok(server?.run().await?)
    })
}

/// A burst of requests starts a thread for each. In huge pages, each one's heap would take megabytes to be cleared,
/// just when the server is behind.
fn use_small_pages() {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes and returns plain integers.
    unsafe {
        let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
        libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused);
    }
}

/// Left to itself, actix-web drops the requests under way on SIGINT.
fn stop_signal() -> Result<impl Future<Output = ()> + Send> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    Ok(async move {
        #[cfg(unix)]
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            _ = terminate.recv() => {}
        }
        #[cfg(not(unix))]
        let _ = tokio::signal::ctrl_c().await;
    })
}

fn bad_json(error: &JsonPayloadError) -> actix_web::Error {
    Failure::from(match error {
        JsonPayloadError::Overflow { .. } | JsonPayloadError::OverflowKnownLength { .. } => {
            Error::new(Code::TooLarge, format!("a request may have at most {} MiB", LARGEST_BODY >> 20))
        }
        JsonPayloadError::Deserialize(error) => Error::invalid(error).at("the request"),
        other => Error::invalid(other),
    })
    .into()
}

async fn no_such_route() -> Reply<HttpResponse> {
    Err(Error::not_found("no such route: /openapi.json lists them").into())
}

async fn errors_as_fhir(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let wants_fhir = request
        .headers()
        .get_all(header::ACCEPT)
        .any(|value| value.to_str().is_ok_and(|value| value.contains("application/fhir+json")));
    let response = next.call(request).await?;
    let failure = response.response().error().and_then(|error| error.as_error::<Failure>()).filter(|_| wants_fhir);
    Ok(match failure.map(Failure::operation_outcome) {
        Some(outcome) => response.into_response(outcome),
        None => response.map_into_boxed_body(),
    })
}
