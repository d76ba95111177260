//! The web console: its files, and signing in. Everything else it does goes through the ordinary routes.

mod files;
mod provider;
pub(crate) mod sessions;
mod sign_in;

use actix_web::web::{self, ServiceConfig};
use anamnesis_core::Error;
use anamnesis_store::ConsolePolicy;

pub use sessions::link;

use crate::settings::Setting;
use crate::tokens::issuer_keys::is_loopback;

pub(crate) fn mount(config: &mut ServiceConfig) {
    config
        .service(web::redirect("/", "/console/"))
        .service(web::redirect("/console", "/console/"))
        .service(web::resource("/console/session").post(sign_in::open).put(sign_in::prolong).delete(sign_in::close))
        .route("/console/provider", web::get().to(sign_in::provider))
        .route("/console/{file:.*}", web::get().to(files::send));
}

pub(crate) fn setting() -> Setting {
    Setting::of::<ConsolePolicy>(|policy| {
        if !(1..=240).contains(&policy.idle_minutes) || !(1..=24).contains(&policy.hours) {
            return Err(Error::invalid("idle_minutes is 1 to 240, and hours is 1 to 24"));
        }
        policy
            .sign_in
            .iter()
            .try_for_each(|client| is_loopback(&client.issuer).map(drop).map_err(|error| error.at("the issuer")))
    })
}
