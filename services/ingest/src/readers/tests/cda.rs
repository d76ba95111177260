use anamnesis_core::{Assertion, FactKind, Status, Subject, system};

use super::*;

fn document(sections: &[(&str, String)]) -> String {
    let section = |(code, body): &(&str, String)| {
        format!(r#"<component><section><code code="{code}"/>{body}</section></component>"#)
    };
    format!(
        r#"<?xml version="1.0"?><ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
        <id root="2.999.1" extension="d"/><effectiveTime value="20240301"/><recordTarget><patientRole>
        <id root="2.16.840.1.113883.4.1" extension="1"/><id root="2.999.2" extension="0042"/>
        <patient><name><given>Ines</given><family>Thistlewood</family></name></patient></patientRole></recordTarget>
        <component><structuredBody>{}</structuredBody></component></ClinicalDocument>"#,
        sections.iter().map(section).collect::<String>()
    )
}

fn concern(status: &str, attributes: &str, body: &str) -> String {
    format!(
        r#"<entry><act><statusCode code="{status}"/><entryRelationship typeCode="SUBJ">
        <observation {attributes}><id root="2.999.3"/>{body}</observation></entryRelationship></act></entry>"#
    )
}

fn snomed(code: &str, name: &str) -> String {
    format!(r#"<value xsi:type="CD" code="{code}" codeSystem="2.16.840.1.113883.6.96" displayName="{name}"/>"#)
}

fn drug(attributes: &str, name: &str, body: &str) -> String {
    format!(
        r#"<entry><substanceAdministration {attributes}>{body}<consumable><manufacturedProduct><manufacturedMaterial>
        <code code="1" displayName="{name}"/></manufacturedMaterial></manufacturedProduct></consumable></substanceAdministration></entry>"#
    )
}

pub fn sample() -> String {
    let negated = r#"negationInd="true""#;
    let problems = [
        r#"<title>Problems</title><text><table><thead><tr><th>Name</th><th>Since</th></tr></thead>
        <tbody><tr><td ID="a">Sore knee</td><td>2019</td></tr></tbody></table></text>"#
            .into(),
        concern("active", "", &snomed("90560007", "Gout")),
        concern("completed", "", &snomed("36971009", "Sinusitis")),
        concern("active", negated, &snomed("84757009", "Epilepsy")),
        concern(
            "active",
            "",
            r##"<value nullFlavor="OTH"><originalText><reference value="#a"/></originalText></value>"##,
        ),
        concern("active", "", r#"<value nullFlavor="UNK"/>"#),
    ];
    let every_12_hours = r#"<statusCode code="active"/><effectiveTime><period value="12" unit="h"/></effectiveTime>"#;
    let drugs = drug(r#"moodCode="INT""#, "Digoxin", every_12_hours)
        + &drug(r#"moodCode="EVN" negationInd="true""#, "Aspirin", "");
    let results = r#"<entry><organizer><effectiveTime value="202402"/><component><observation><code code="2276-4" displayName="Ferritin"/>
        <value xsi:type="IVL_PQ"><high value="5" unit="ng/mL" inclusive="false"/></value></observation></component>
        <component><observation><code code="2498-4" displayName="Iron"/><value xsi:type="PQ" nullFlavor="NI"/></observation></component></organizer></entry>"#;
    let family = format!(
        r#"<confidentialityCode code="R"/><entry><organizer><subject><relatedSubject><code code="FTH"/></relatedSubject></subject>
        <component><observation>{}</observation></component></organizer></entry>"#,
        snomed("23986001", "Glaucoma")
    );
    document(&[
        ("11450-4", problems.concat()),
        ("48765-2", concern("active", negated, &snomed("416098002", "Drug allergy"))),
        ("10160-0", drugs),
        ("11369-6", drug(r#"moodCode="EVN" negationInd="true""#, "MMR", "")),
        ("30954-2", results.into()),
        ("10157-6", family),
    ])
}

#[test]
fn entries_keep_their_negation_status_and_subject() {
    let outcome = accepted("d.xml", sample());
    let state = |label| (outcome.fact(label).status, outcome.fact(label).assertion);
    assert_eq!(state("Gout"), (Status::Active, Assertion::Present));
    assert_eq!(outcome.fact("Gout").concept.codings[0].system, system::SNOMED);
    assert_eq!(state("Sinusitis").0, Status::Resolved);
    assert_eq!(state("Epilepsy").1, Assertion::Absent);
    assert_eq!(state("Sore knee").0, Status::Active);
    assert_eq!(
        outcome.facts().iter().filter(|fact| fact.kind == FactKind::Problem).count(),
        5,
        "unknown is no problem"
    );
    assert_eq!(state("No known drug allergy").1, Assertion::Absent);
    assert_eq!([state("Aspirin").0, state("MMR").0], [Status::NotDone; 2]);
    assert_eq!(json!(outcome.fact("Digoxin").dosage)["frequency"], "every 12 hours");
    assert_eq!(outcome.values(), ["<5 ng/mL"]);
    assert_eq!(outcome.fact("Iron").time.unwrap().to_string(), "2024-02");
    assert!(outcome.fact("Glaucoma").subject == Subject::Relative("father".into()));
    assert_eq!(outcome.record("FamilyMemberHistory").labels[0].0, "R");
    assert_eq!(outcome.notes()[0].text, "Problems:\nName: Sore knee; Since: 2019");
    assert_eq!(
        json!(outcome.records[0].aliases),
        json!([{"kind": "Patient", "system": "urn:oid:2.999.2", "value": "0042"}])
    );
}

#[test]
fn an_allergy_that_is_unknown_is_not_none() {
    let unknown = r#"<value code="419199007"/><participant><participantRole><playingEntity><code nullFlavor="UNK"/></playingEntity></participantRole></participant>"#;
    assert!(accepted("d.xml", document(&[("48765-2", concern("active", "", unknown))])).facts().is_empty());
}

#[test]
fn a_later_document_updates_a_problem_whatever_id_it_gives() {
    let gout = |status| document(&[("11450-4", concern(status, "", &snomed("90560007", "Gout")))]);
    let later = gout("completed").replace("2.999.3", "2.999.4").replace("20240301", "20240601");
    let [first, second] = [gout("active"), later].map(|text| accepted("d.xml", text).record("Condition").clone());
    assert!(first.source == second.source && second.version.compare(&first.version).is_gt());
}

#[test]
fn a_patient_without_an_identifier_is_joined_to_nobody() {
    let text = sample().replace(r#"extension="1""#, r#"nullFlavor="UNK""#).replace(r#"extension="0042""#, "");
    let [one, other] = [text.clone(), text.replace("2.999.1", "2.999.9")].map(|text| accepted("d.xml", text));
    assert!(one.person().identifiers.is_empty() && one.records[0].source != other.records[0].source);
}

#[test]
fn entities_depth_and_damage_are_refused() {
    let entity = r#"<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><ClinicalDocument>&e;</ClinicalDocument>"#;
    assert!(refusal("d.xml", entity).contains("no entity is resolved"));
    assert!(refusal("d.xml", "<a>".repeat(100_000)).contains("nested deeper"));
    assert_eq!(refusal("d.xml", "<a>\n<Thistlewood></a>"), "d.xml: line 2: not well-formed XML");
    assert!(refusal("d.xml", "<Patient/>").contains("not C-CDA"));
}

#[test]
fn an_entrys_label_covers_it_and_the_narrative_but_not_its_neighbours() {
    let annotation = r#"<organizer><component><observation><code code="SECCLASSOBS"/><value code="R"/></observation></component></organizer>"#;
    let labelled = format!("{}<entryRelationship>{annotation}</entryRelationship>", snomed("1", "Gout"));
    let section = |gout: &str, more: &str| {
        let entries = concern("active", "", gout) + &concern("active", "", &snomed("2", "Acne"));
        accepted("d.xml", document(&[("11450-4", format!("<text>Gout, acne</text>{entries}{more}"))])).labels()
    };
    assert_eq!(section(&labelled, ""), ["Patient", "Condition R", "Condition", "DocumentReference R"]);
    let whole = section(&snomed("1", "Gout"), &format!("<entry>{annotation}</entry>"));
    assert_eq!(whole, ["Patient", "Condition R", "Condition R", "DocumentReference R"]);
}

#[test]
fn a_narrative_that_displays_entries_gives_no_facts_of_its_own() {
    let gout = |attributes| {
        concern(
            "active",
            attributes,
            &format!(r#"<templateId root="2.16.840.1.113883.10.20.22.4.4"/>{}"#, snomed("1", "Gout")),
        )
    };
    let is_rendering = |code, entries: String| {
        accepted("d.xml", document(&[(code, format!("<text>Gout</text>{entries}"))])).notes()[0].is_rendering
    };
    assert!(is_rendering("11450-4", gout("")) && is_rendering("51848-0", gout(r#"negationInd="true""#)));
    assert!(!is_rendering("11450-4", String::new()) && !is_rendering("51848-0", gout("")));
}

#[test]
fn a_later_version_of_a_set_replaces_the_earlier_in_any_order() {
    let version = |set: &str, number: u8, name: &str| {
        let header = format!(r#"<setId root="{set}"/><versionNumber value="{number}"/><recordTarget>"#);
        let text = document(&[("11450-4", concern("active", "", &snomed(name, name)))]);
        accepted("d.xml", text.replace("<recordTarget>", &header)).records
    };
    let records = [version("2.9", 3, "Acne"), version("2.9", 1, "Gout"), version("2.8", 1, "Mumps")].concat();
    let chart = Outcome { records, ..Outcome::default() }.current();
    assert_eq!(chart.facts().iter().map(|fact| &fact.concept.label).collect::<Vec<_>>(), ["Acne", "Mumps"]);
}

#[test]
fn a_result_takes_the_specimen_of_its_panel() {
    let panel = |head: &str, test: &str| {
        format!(
            r#"<entry><organizer>{head}<component><observation><code code="1" displayName="{test}"/>
            <value xsi:type="PQ" value="6"/></observation></component></organizer></entry>"#
        )
    };
    let sampled = r#"<specimen><specimenRole><specimenPlayingEntity><code code="2" displayName="CSF"/>
        </specimenPlayingEntity></specimenRole></specimen>"#;
    let panels = panel(r#"<code code="3" displayName="Urinalysis"/>"#, "pH") + &panel(sampled, "Protein");
    let outcome = accepted("d.xml", document(&[("30954-2", panels)]));
    let specimen =
        |test| outcome.fact(test).links(anamnesis_core::Role::Specimen).find_map(|link| link.name.as_deref());
    assert_eq!([specimen("pH"), specimen("Protein")], [Some("urine"), Some("CSF")]);
}
