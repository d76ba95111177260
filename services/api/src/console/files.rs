//! The pages, scripts and styles, which are part of the program.

use std::sync::LazyLock;

use actix_web::http::header;
use actix_web::{HttpResponse, web};
use anamnesis_core::{Digest, Error};
use include_dir::{Dir, include_dir};

use crate::error::Reply;

static SITE: Dir = include_dir!("$CARGO_MANIFEST_DIR/console/site");

/// The page names its files under this, so a browser may keep them for good and never mixes two releases.
static EDITION: LazyLock<String> = LazyLock::new(|| Digest::of(contents(&SITE).concat()).to_string());
static PAGE: LazyLock<String> = LazyLock::new(|| {
    // Left to itself, a browser would find the imports one round trip after another.
    let preloads =
        imported("main.js").into_iter().map(|file| format!(r#"<link rel="modulepreload" href="./{file}" />"#));
    let page = text("index.html").replace("</head>", &format!("{}</head>", String::from_iter(preloads)));
    page.replace("\"./", &format!("\"{}/", *EDITION))
});
/// Each request costs a browser more than these files' size does.
static STYLES: LazyLock<String> = LazyLock::new(|| named_after(text("styles.css"), "@import '").map(text).collect());

/// Nothing inline and nothing from elsewhere. With no Trusted Types policy allowed, no text can become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub(super) async fn send(path: web::Path<String>) -> Reply<HttpResponse> {
    // While servers of two releases run side by side, the other's files are served too, but not kept.
    let (edition, path) = path.split_once('/').filter(|(first, _)| first.len() == EDITION.len()).unwrap_or(("", &path));
    let (path, body) = match path {
        "" | "index.html" => ("index.html", PAGE.as_bytes()),
        "styles.css" => (path, STYLES.as_bytes()),
        _ => (path, SITE.get_file(path).ok_or_else(|| Error::not_found("the console has no such file"))?.contents()),
    };
    let keeping = if edition == *EDITION { "max-age=31536000, immutable" } else { "no-store" };
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .insert_header((header::CACHE_CONTROL, keeping))
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::REFERRER_POLICY, "no-referrer"))
        .insert_header((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"))
        .body(body))
}

fn contents(folder: &'static Dir) -> Vec<&'static [u8]> {
    folder.files().map(|file| file.contents()).chain(folder.dirs().flat_map(contents)).collect()
}

fn text(path: &str) -> &'static str {
    SITE.get_file(path).and_then(|file| file.contents_utf8()).expect("the console names only its own files")
}

/// The quoted name after each `lead`.
fn named_after(text: &'static str, lead: &'static str) -> impl Iterator<Item = &'static str> {
    text.split(lead).skip(1).filter_map(|rest| rest.split('\'').next())
}

/// All that a script needs before it can run. Scripts lie at most one folder deep.
fn imported(script: &str) -> Vec<String> {
    let (mut found, mut next) = (vec![script.to_owned()], 0);
    while let Some(file) = found.get(next).cloned() {
        let folder = &file[..file.find('/').map_or(0, |at| at + 1)];
        for name in named_after(text(&file), " from '.") {
            let path = name.strip_prefix("./").map_or_else(|| format!("{folder}{}", &name[1..]), Into::into);
            if !found.contains(&path) {
                found.push(path);
            }
        }
        next += 1;
    }
    found
}
