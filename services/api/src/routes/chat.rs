//! Conversation, and what comes of it: memories, standing instructions and orders.

mod instructions;
mod memories;
mod orders;

pub(super) fn describe() -> utoipa::openapi::OpenApi {
    memories::describe().merge_from(instructions::describe()).merge_from(orders::describe())
}

pub(super) fn mount(config: &mut actix_web::web::ServiceConfig) {
    config.configure(memories::mount).configure(instructions::mount).configure(orders::mount);
}
