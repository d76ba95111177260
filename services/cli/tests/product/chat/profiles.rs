use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::{Talk, has};
use crate::fhir::{self, creatinine, restricted};
use crate::harness::Product;

fn under<'a>(portrait: &'a Value, category: &str) -> &'a Value {
    portrait["profiles"].as_array().unwrap().iter().find(|profile| profile["category"] == category).unwrap()
}

#[test]
fn profiles_follow_the_chart_the_cut_and_the_reader() {
    let product = Product::new();
    let (_server, client) = product.open();
    let sertraline = fhir::order("o", "sertraline 50 MG Oral Tablet");
    let mut talk = Talk::about(&client, &[fhir::problem("p", "Type 2 diabetes mellitus"), sertraline.clone()]);
    talk.say("She works as a welder. Her mother had breast cancer. She is DNR.");
    let portrait = talk.get("profile");
    assert!(["Ines", "welder", "diabetes"].iter().all(|word| has(&portrait["biography"], word)), "{portrait}");
    for (category, word) in [
        ("medications", "sertraline"),
        ("mental_health", "sertraline"),
        ("cardiometabolic", "diabetes"),
        ("social", "welder"),
        ("family", "breast cancer"),
        ("goals_of_care", "DNR"),
    ] {
        assert!(has(under(&portrait, category), word), "{category}: {portrait}");
    }
    let earlier = talk.get("profile?as_of=2021-01-01");
    assert!(
        has(&earlier, "diabetes") && ["sertraline", "welder", "cancer"].iter().all(|word| !has(&earlier, word)),
        "{earlier}"
    );
    client.ingest(&[restricted(sertraline)]);
    let portrait = talk.get("profile");
    assert!(!has(&portrait, "sertraline") && portrait["incomplete"] == true, "{portrait}");
}

#[test]
fn an_insight_goes_with_its_input() {
    let product = Product::new();
    let (_server, client) = product.open();
    let result = |id, value, months: i32| {
        creatinine(id, value, &(Offset::UTC.to_datetime(Timestamp::now()).date() - months.months()).to_string())
    };
    let lisinopril = fhir::order("o", "lisinopril 10 MG Oral Tablet");
    let records =
        [result("1", 0.9, 9), result("2", 1.2, 5), result("3", 1.6, 1), lisinopril, fhir::problem("p", "Asthma")];
    let mut talk = Talk::about(&client, &records);
    talk.say("She does not have asthma.");
    let insights = &talk.get("profile")["insights"];
    let kinds: Vec<_> = insights.as_array().unwrap().iter().map(|insight| &insight["kind"]).collect();
    assert_eq!(kinds, ["conflict", "overdue", "trend"], "{insights}");
    assert!(has(&insights[1], "potassium") && insights[2]["citations"].as_array().unwrap().len() == 3, "{insights}");

    client.ingest(&[fhir::with(result("3", 1.6, 1), json!({"status": "entered-in-error"}))]);
    assert!(!has(&talk.get("profile")["insights"], "trend"));
}
