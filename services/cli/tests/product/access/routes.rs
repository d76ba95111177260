//! Every route against every kind of token, as `routes.tsv` lists them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, sodium, tomas};
use crate::harness::{Client, EVERY_ROLE, Product};

const OPEN: [&str; 3] = ["GET /metrics", "GET /openapi.json", "GET /readyz"];

fn cases() -> impl Iterator<Item = [&'static str; 4]> {
    include_str!("routes.tsv").lines().skip(1).map(|line| Vec::from_iter(line.split('\t')).try_into().unwrap())
}

#[test]
fn every_route_has_an_access_case() {
    let description = json!(anamnesis_api::openapi());
    let routes = description["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    let (routes, listed) =
        (BTreeSet::from_iter(routes), cases().map(|case| case[0]).chain(OPEN).map(String::from).collect());
    assert_eq!(Vec::from_iter(routes.symmetric_difference(&listed)), [""; 0], "routes.tsv must list each route");
}

#[test]
fn each_route_admits_only_its_own_callers() {
    let product = Product::new();
    let (server, client) = product.open();
    client.ingest(&[ines(), tomas(), sodium("s", 139.0, "2026-02-01")]);
    let id = client.patient(INES);
    // So that a permitted erasure leaves the patient for the next case.
    product.cli(&["safeguards", "hold", "-p", INES, "--reason", "a claim"]);
    product.cli(&["tenant", "create", "north"]);
    let narrowed = |options: &[&str]| {
        server.client(product.cli(&[&["token", "--subject", "app", "--role", EVERY_ROLE], options].concat()).trim())
    };
    let by_role: Vec<_> =
        EVERY_ROLE.split(',').map(|role| (role, server.client(&product.token("default", role, role)))).collect();
    let (anonymous, foreign) = (server.client(""), server.client(&product.token("north", "tester", EVERY_ROLE)));
    let (bound, bound_elsewhere) = (narrowed(&["-p", INES]), narrowed(&["-p", TOMAS]));
    let reader = narrowed(&["--scope", "user/*.rs"]);
    let plan = client.ask(&id, "Last sodium?")["plan"].to_string();

    for [route, roles, needs, body] in cases() {
        let (method, path) = route.split_once(' ').unwrap();
        let step = |step| match step {
            "{number}" | "{event}" => "1",
            "{memory}" => "00000000-0000-0000-0000-000000000000.0",
            _ if str::starts_with(step, '{') => &id,
            _ => step,
        };
        let path = Vec::from_iter(path.split('/').map(step)).join("/");
        let body: Value = serde_json::from_str(&body.replace("{id}", &id).replace("{plan}", &plan)).unwrap_or_default();
        let status = |client: &Client| client.request(method, &path, &body).0;
        let check = |who: &str, client, is_admitted: bool| {
            let status = status(client);
            assert!(status < 500 && status != 401 && (status != 403) == is_admitted, "{route} as {who}: {status}");
        };
        assert_eq!(status(&anonymous), 401, "{route}");
        by_role.iter().for_each(|(role, client)| check(role, client, roles == "any" || roles.contains(role)));
        check("a token bound to the patient", &bound, needs != "-");
        check("a token with read scopes", &reader, needs == "read");
        if route.contains("/patients/{id}") {
            assert_eq!(status(&foreign), 404, "{route} from another tenant");
            assert_eq!(status(&bound_elsewhere), if needs == "-" { 403 } else { 404 }, "{route} bound to another");
        }
    }
}
