//! Standing instructions: a clinician's own, and the tenant's.

use actix_web::web::{Json, Path};
use anamnesis_conversation::instructions::{self, Instruction, Scope};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::Reply;
use crate::session::Session;

routes![
    list_instructions,
    set_instruction,
    retire_instruction,
    restore_instruction,
    list_tenant_instructions,
    set_tenant_instruction,
    retire_tenant_instruction,
    restore_tenant_instruction,
];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewInstruction {
    /// "Use SI units".
    text: String,
}

#[derive(Serialize, ToSchema)]
struct Instructions {
    instructions: Vec<Instruction>,
}

async fn list(session: Session, scope: Scope) -> Reply<Json<Instructions>> {
    let listed = session.run(move |platform, caller| instructions::list(&platform.store, caller, scope));
    listed.await.map(|instructions| Json(Instructions { instructions }))
}

async fn set(session: Session, scope: Scope, new: Json<NewInstruction>) -> Reply<Json<Instructions>> {
    let set = session.run(move |platform, caller| instructions::set(platform, caller, scope, &new.text));
    set.await.map(|instructions| Json(Instructions { instructions }))
}

async fn put_in_force(session: Session, scope: Scope, number: usize, in_force: bool) -> Reply<Json<Instruction>> {
    session
        .json(move |platform, caller| instructions::put_in_force(&platform.store, caller, scope, number, in_force))
        .await
}

/// The caller's instructions and then the tenant's, the retired ones too.
#[utoipa::path(get, path = "/v1/instructions", responses((status = 200, body = Instructions)))]
async fn list_instructions(session: Session) -> Reply<Json<Instructions>> {
    list(session, Scope::Clinician).await
}

/// Adds to the caller's own instructions, and retires any that this one contradicts.
#[utoipa::path(post, path = "/v1/instructions", request_body = NewInstruction, responses((status = 200, body = Instructions)))]
async fn set_instruction(session: Session, new: Json<NewInstruction>) -> Reply<Json<Instructions>> {
    set(session, Scope::Clinician, new).await
}

/// Retires one of the caller's own instructions.
#[utoipa::path(post, path = "/v1/instructions/{number}/retire", params(("number" = usize, Path)), responses((status = 200, body = Instruction)))]
async fn retire_instruction(session: Session, number: Path<usize>) -> Reply<Json<Instruction>> {
    put_in_force(session, Scope::Clinician, *number, false).await
}

/// Restores one of the caller's own instructions.
#[utoipa::path(post, path = "/v1/instructions/{number}/restore", params(("number" = usize, Path)), responses((status = 200, body = Instruction)))]
async fn restore_instruction(session: Session, number: Path<usize>) -> Reply<Json<Instruction>> {
    put_in_force(session, Scope::Clinician, *number, true).await
}

/// The tenant's instructions, the retired ones too.
#[utoipa::path(get, path = "/v1/tenant/instructions", responses((status = 200, body = Instructions)))]
async fn list_tenant_instructions(session: Session) -> Reply<Json<Instructions>> {
    list(session, Scope::Tenant).await
}

/// Adds to the tenant's instructions, and retires any that this one contradicts.
#[utoipa::path(post, path = "/v1/tenant/instructions", request_body = NewInstruction, responses((status = 200, body = Instructions)))]
async fn set_tenant_instruction(session: Session, new: Json<NewInstruction>) -> Reply<Json<Instructions>> {
    set(session, Scope::Tenant, new).await
}

/// Retires one of the tenant's instructions.
#[utoipa::path(post, path = "/v1/tenant/instructions/{number}/retire", params(("number" = usize, Path)), responses((status = 200, body = Instruction)))]
async fn retire_tenant_instruction(session: Session, number: Path<usize>) -> Reply<Json<Instruction>> {
    put_in_force(session, Scope::Tenant, *number, false).await
}

/// Restores one of the tenant's instructions.
#[utoipa::path(post, path = "/v1/tenant/instructions/{number}/restore", params(("number" = usize, Path)), responses((status = 200, body = Instruction)))]
async fn restore_tenant_instruction(session: Session, number: Path<usize>) -> Reply<Json<Instruction>> {
    put_in_force(session, Scope::Tenant, *number, true).await
}
