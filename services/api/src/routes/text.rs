//! Work on text that belongs to no chart, and look-ups in the ontology. Nothing here is stored.

use actix_web::web::Json;
use anamnesis_core::Result;
use anamnesis_deid::Report;
use anamnesis_memory::Platform;
use anamnesis_ontology::prose::{self, CodedMention, Span};
use anamnesis_ontology::terms::{TermCode, Translation};
use anamnesis_store::{Action, Caller};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::Reply;
use crate::session::Session;

routes![deidentify, code, search_ontology, translate_code];

fn admit(platform: &Platform, caller: &Caller) -> Result<()> {
    platform.store.permit(caller, Action::Code).map(drop)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Text {
    text: String,
}

/// Masks identifiers by the tenant's policy.
#[utoipa::path(post, path = "/v1/deidentify", request_body = Text, responses((status = 200, body = Report)))]
async fn deidentify(session: Session, request: Json<Text>) -> Reply<Json<Report>> {
    session.json(move |platform, caller| platform.deidentify(caller, &request.text)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Prose {
    text: String,
    /// With spans, there is one mention for each.
    spans: Option<Vec<Span>>,
}

#[derive(Serialize, ToSchema)]
struct Mentions {
    mentions: Vec<CodedMention>,
}

/// Finds and codes what a text mentions.
#[utoipa::path(post, path = "/v1/code", request_body = Prose, responses((status = 200, body = Mentions)))]
async fn code(session: Session, request: Json<Prose>) -> Reply<Json<Mentions>> {
    let mentions = session.json(move |platform, caller| {
        admit(platform, caller)?;
        Ok(Mentions { mentions: prose::code(&platform.ontology, &request.text, request.spans.as_deref())? })
    });
    mentions.await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TermSearch {
    text: String,
    /// 10 unless given.
    limit: Option<usize>,
}

/// Concepts by name.
#[utoipa::path(post, path = "/v1/ontology/search", request_body = TermSearch, responses((status = 200, body = Vec<TermCode>)))]
async fn search_ontology(session: Session, search: Json<TermSearch>) -> Reply<Json<Vec<TermCode>>> {
    let found = session.json(move |platform, caller| {
        admit(platform, caller)?;
        Ok(platform.ontology.terms.search(&search.text, search.limit.unwrap_or(10)))
    });
    found.await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Translate {
    system: String,
    code: String,
}

/// A code's counterparts in other systems.
#[utoipa::path(post, path = "/v1/ontology/translate", request_body = Translate, responses((status = 200, body = Vec<Translation>)))]
async fn translate_code(session: Session, request: Json<Translate>) -> Reply<Json<Vec<Translation>>> {
    let found = session.json(move |platform, caller| {
        admit(platform, caller)?;
        Ok(platform.ontology.terms.translate(&request.system, &request.code))
    });
    found.await
}
