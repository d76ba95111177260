//! The routes. Each is mounted from its own OpenAPI description, so the two cannot differ.

/// Declares a module's handlers, each of which has a `#[utoipa::path]`.
macro_rules! routes {
    ($($handler:ident),+ $(,)?) => {
        #[derive(utoipa::OpenApi)]
        #[openapi(paths($($handler),+))]
        struct Description;

        pub(super) fn describe() -> utoipa::openapi::OpenApi {
            <Description as utoipa::OpenApi>::openapi()
        }

        pub(super) fn mount(config: &mut actix_web::web::ServiceConfig) {
            let description = describe();
            $(
                let (path, route) = $crate::routes::route(&description, stringify!($handler));
                config.route(&path, route.to($handler));
            )+
        }
    };
}

macro_rules! groups {
    ($($group:ident),+ $(,)?) => {
        pub(crate) fn mount(config: &mut actix_web::web::ServiceConfig) {
            $($group::mount(config);)+
        }

        fn descriptions() -> Vec<OpenApi> {
            vec![$($group::describe()),+]
        }
    };
}

mod browse;
mod chat;
mod evaluation;
mod events;
mod health;
mod identity;
mod ingest;
mod jobs;
mod patients;
mod privacy;
mod settings;
mod text;
mod training;

use actix_web::{Route, web};
use anamnesis_memory::query::{Clock, Pick, Reach, Relation, Sequence, State, Stretch, Times, Topic, Window};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Content, Info, OpenApi, Ref, ResponseBuilder, SecurityRequirement};

use crate::error::Failure;

// Routes are tried in turn, so those of a consultation come first.
groups![patients, chat, browse, evaluation, health, identity, ingest, jobs, privacy, settings, text, training];

fn route(description: &OpenApi, handler: &str) -> (String, Route) {
    let mut routes = description.paths.paths.iter().flat_map(|(path, item)| {
        [(&item.get, web::get()), (&item.post, web::post()), (&item.put, web::put()), (&item.delete, web::delete())]
            .map(|(operation, route)| {
                (operation.as_ref().and_then(|operation| operation.operation_id.as_deref()), path, route)
            })
    });
    let (_, path, route) =
        routes.find(|(id, ..)| *id == Some(handler)).expect("utoipa names each operation after its handler");
    (path.clone(), route)
}

/// What no handler names itself: the error, and the parts of a plan, whose recursion hides them.
#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(Failure, Clock, Pick, Reach, Relation, Sequence, State, Stretch, Times, Topic, Window)))]
struct Shared;

pub fn openapi() -> OpenApi {
    let mut whole = <Shared as utoipa::OpenApi>::openapi();
    whole.info = Info::new("Anamnesis", env!("CARGO_PKG_VERSION"));
    descriptions().into_iter().for_each(|description| whole.merge(description));
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).bearer_format("JWT").build();
    whole.components.get_or_insert_default().add_security_scheme("token", SecurityScheme::Http(bearer));
    let failure = ResponseBuilder::new()
        .description("A refusal or a fault")
        .content("application/json", Content::new(Some(Ref::from_schema_name("Failure"))))
        .build();
    for (_, item) in whole.paths.paths.iter_mut().filter(|(path, _)| path.starts_with("/v1/")) {
        for operation in [&mut item.get, &mut item.post, &mut item.put, &mut item.delete].into_iter().flatten() {
            operation.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
            operation.responses.responses.insert("default".into(), failure.clone().into());
        }
    }
    whole
}
