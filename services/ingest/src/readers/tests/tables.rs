use std::io::{Cursor, Write};

use anamnesis_core::{FactKind, Status};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

pub fn sample() -> String {
    "MRN,Date,Test,Result,Unit,Reference range\n0042,2024-02-21,Sodium,139.5,mmol/L,135-145\n0042,2024-02-22 08:30,NA,<120,mmol/L,\n".into()
}

fn labs(rows: &[(&str, &str)]) -> String {
    rows.iter()
        .fold("MRN;Date;Test;Result\n".into(), |table, (date, value)| format!("{table}0042;{date};Ferritin;{value}\n"))
}

#[test]
fn however_a_table_is_saved_it_gives_the_same_records() {
    let mut random = StdRng::seed_from_u64(3);
    for _ in 0..200 {
        let day = jiff::civil::date(
            random.random_range(2001..2025),
            random.random_range(1..=12),
            random.random_range(13..=28),
        );
        let number = format!("{}.{}", random.random_range(0..2000), random.random_range(1..100));
        let clean = accepted("t.csv", format!("MRN,Date,Test,Result\n0042,{day},Ferritin,{number}\n"));

        let mut pick = |choices: &[&'static str]| *choices.choose(&mut random).unwrap();
        let date = day.strftime(pick(&[
            "%d/%m/%Y",
            "%-m/%-d/%y",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%d-%b-%Y",
            "%A, %B %-d, %Y",
            "%Y%m%d",
        ]));
        let (separator, end, mark) =
            (pick(&[",", ";", "\t", "|"]), pick(&["\n", "\r\n", "\r", "\n\n"]), pick(&[".", ","]));
        let headings =
            [pick(&["mrn", "Patient ID"]), pick(&["DATE", " Collected "]), pick(&["test_name", "Analyte"]), "Value"];
        let row =
            ["0042".into(), format!("\"{date}\""), "Ferritin".into(), format!("\"{}\"", number.replace('.', mark))];
        let title = pick(&["", "\u{feff}", "Lab export, spring\n\n", "sep=;\n"]);
        let saved = format!("{title}{}{end}{}{end}{separator}{end}", headings.join(separator), row.join(separator));
        let identity = |outcome: &Outcome| {
            (outcome.records.len(), outcome.records[0].source.clone(), outcome.records[0].fingerprint)
        };
        assert!(identity(&accepted("t.csv", &saved)) == identity(&clean), "{saved}");
    }
}

#[test]
fn columns_that_change_a_row_s_meaning_are_read() {
    let drugs = "MRN,Drug,Start,End Date,Date Discontinued,Status\n7,Digoxin,2024-01-05,2025-01-05,2024-03-01,Active\n7,Ramipril,2024-01-05,,,Active\n";
    let drugs = accepted("t.csv", drugs);
    let digoxin = drugs.fact("Digoxin");
    assert_eq!((digoxin.status, digoxin.end.unwrap().to_string()), (Status::Stopped, "2024-03-01".into()));
    assert_eq!(drugs.fact("Ramipril").status, Status::Active);

    let problems = "MRN,Problem,Restricted\n7,Gout,No\n7,Asthma,\n7,Hepatitis C,Part 2\n7,Bulimia,V\n";
    assert_eq!(accepted("t.csv", problems).labels(), ["Condition", "Condition", "Condition R", "Condition V"]);

    let signed = |heading| {
        accepted("t.csv", format!("MRN,Date,Test,{heading},Result\n7,2024-01-05,TSH,<,0.01\n7,2024-01-05,CRP,jdoe,4\n"))
    };
    assert_eq!(signed("Operator").values(), ["<0.01", "4"]);
    assert!(signed("Operator").records[0].source == signed("Other").records[0].source);

    let doses = "MRN,Drug,Date,Admin Time,Action\n7,Enoxaparin,2024-01-05,08:00,Refused\n7,Insulin,2024-01-05,09:00,Given\n7,Senna,2024-01-05,09:00,Held\n";
    let doses = accepted("t.csv", doses);
    assert!(doses.facts().iter().all(|dose| dose.kind == FactKind::DrugGiven));
    let statuses: Vec<_> = doses.facts().iter().map(|dose| dose.status).collect();
    assert_eq!(statuses, [Status::NotDone, Status::Completed, Status::NotDone]);
    assert_eq!(doses.fact("Insulin").time.unwrap().to_string(), "2024-01-05T09:00");
}

#[test]
fn a_list_of_orders_stays_one_whatever_its_other_columns() {
    use Status::{Active, Completed, Stopped};
    for (headings, row, status) in [
        ("Date,Admin Time,Status", "2024-01-05,18:00,Active", Active),
        ("Frequency,Admin Time", "BID,\"08:00, 20:00\"", Active),
        ("Admin Time,Status,Discontinued Date", "2100,Active,2024-02-01", Stopped),
        ("Status,Admit Date,DC Date", "Active,2024-01-01,2024-01-05", Active),
        ("Status,DC Date", "Active,2024-01-05", Stopped),
        ("Status,Discontinued Date", "Active,1900-01-01", Active),
        ("Start,End", "2024-01-05,0000-00-00", Active),
        ("Start,Action", "2024-01-05,Increase", Active),
        ("Start,Action", "2024-01-05,No change", Active),
        ("Start,Status,Action", "2024-01-05,Active,Discontinue", Stopped),
        ("Start,Status,Action", "2024-01-05,Active,Given", Active),
        ("Date,Status,Action", "2024-01-05,Active,Given", Completed),
        ("Admin Time,Status", "2024-01-05 18:00,Completed", Completed),
    ] {
        let outcome = accepted("t.csv", format!("MRN,Drug,{headings}\n7,Warfarin,{row}\n"));
        let kind = if status == Completed { FactKind::DrugGiven } else { FactKind::DrugOrder };
        assert_eq!((outcome.facts()[0].kind, outcome.facts()[0].status), (kind, status), "{headings} {row}");
    }
}

#[test]
fn a_formulary_or_a_susceptibility_is_no_label() {
    let drugs = "MRN,Drug,Restricted\n7,Linezolid,Formulary\n7,Senna,Not sensitive\n7,Ramipril,Routine\n";
    assert_eq!(accepted("t.csv", drugs).labels(), ["MedicationRequest"; 3]);
    let results = "MRN,Test,Value,Sensitive\n7,Culture,E. coli,\"nitrofurantoin, ceftriaxone\"\n7,CD4,90,HIV\n";
    assert_eq!(accepted("t.csv", results).labels(), ["Observation", "Observation R"]);
}

#[test]
fn a_column_that_is_not_read_is_named() {
    let outcome = accepted("t.csv", "MRN,Drug,Action,Ward,Empty\n7,Digoxin,slows the heart,4 West,\n");
    assert_eq!(outcome.fact("Digoxin").status, Status::Active);
    assert!(outcome.unread[0].starts_with("t.csv: columns that were not read: 3 (Action), 4 (Ward);"));
    assert_eq!(accepted("t.csv", sample()).unread, [""; 0]);
}

#[test]
fn a_death_is_read_and_a_century_is_not_guessed() {
    let read = |row| read_with("t.csv", format!("MRN,DOB,Deceased\n7,{row}\n"), &Options::default());
    assert!(read("3/14/61,Y").person().deceased && !read("3/14/61,N").person().deceased);
    let birth = |row| read(row).person().birth.unwrap().to_string();
    assert_eq!([birth("3/14/61,"), birth("3/14/12,1990-05-01")], ["1961-03-14", "1912-03-14"]);
    let last_year = (ClinicalTime::from(jiff::Timestamp::now()).start.year() - 1) % 100;
    let outcome = read_with("t.csv", format!("MRN,DOB\n7,3/14/{last_year:02}\n"), &Options::default());
    assert!(outcome.rejected[0].contains("either century"));
}

#[test]
fn record_numbers_stay_text_and_results_keep_their_form() {
    let outcome = accepted("t.csv", sample());
    assert_eq!(json!(outcome.records[0].content)["clinical"]["patient"][0]["value"], "0042");
    assert_eq!(outcome.values(), ["139.5 mmol/L", "<120 mmol/L"]);
    assert_eq!(outcome.fact("NA").time.unwrap().to_string(), "2024-02-22T08:30");
    assert_eq!(outcome.fact("Sodium").normal.as_ref().unwrap().to_string(), "135-145 mmol/L");
}

#[test]
fn an_ambiguous_date_is_settled_by_its_table_or_the_user_or_refused() {
    let table = labs(&[("03/04/2024", "1")]);
    assert!(
        refusal("t.csv", &table)
            .starts_with("t.csv: line 2, column 2 (Date): the date could be day-first or month-first")
    );
    let first = |outcome: Outcome| outcome.facts()[0].time.unwrap().to_string();
    assert_eq!(
        first(read_with("t.csv", &table, &Options { day_first: Some(false), ..Options::default() })),
        "2024-03-04"
    );
    assert_eq!(first(accepted("t.csv", labs(&[("03/04/2024 2:05 PM", "1"), ("25/04/2024", "2")]))), "2024-04-03T14:05");
    assert!(refusal("t.csv", labs(&[("04/25/2024", "1"), ("25/04/2024", "2")])).contains("some dates are day-first"));
}

#[test]
fn an_ambiguous_number_is_settled_by_its_table_or_rejected() {
    let values = |other| accepted("t.csv", labs(&[("2024-01-01", "1,250"), ("2024-01-02", other)])).values();
    assert_eq!((values("4,7"), values("4.7")), (vec!["1.25".into(), "4.7".into()], vec!["1250".into(), "4.7".into()]));
    let alone = try_read("t.csv", labs(&[("2024-01-01", "1,250")]), &Options::default()).unwrap();
    assert!(alone.rejected[0].starts_with("t.csv line 2: column 4 (value): its mark could divide"));
    let shifted = try_read("t.csv", "\r\nMRN,Test,Result,Unit\r\n\r\n1,Iron,4,7,mg\r\n", &Options::default()).unwrap();
    assert!(shifted.rejected[0].starts_with("t.csv line 4: more cells than headings"), "{:?}", shifted.rejected);
}

#[test]
fn a_corrected_row_replaces_a_result_and_a_second_final_one_does_not() {
    let shown = |files: &[&[&str]]| {
        let read = |rows: &&[&str]| {
            let rows: Vec<_> = rows.iter().map(|row| format!("1,2024-01-01,Iron,{row}\n")).collect();
            accepted("t.csv", format!("MRN,Date,Test,Result,Status\n{}", rows.concat())).records
        };
        Outcome { records: files.iter().flat_map(read).collect(), ..Outcome::default() }.current().values()
    };
    assert_eq!(shown(&[&["6.9,final", "4.2,corrected", "5.1,final"]]), ["4.2", "5.1"]);
    assert_eq!(shown(&[&["6.9,final"], &["5.1,final"]]), ["6.9", "5.1"]);
    assert_eq!(shown(&[&["6.9,preliminary"], &["5.1,final"]]), ["5.1"]);
    assert_eq!(shown(&[&["6.9,final", "5.1,final"], &["5.1,void"]]), ["6.9"]);
    assert_eq!(shown(&[&["6.9,final"], &["4.2,corrected"], &["4.2,void"]]), [""; 0]);
}

#[test]
fn a_name_beside_a_result_is_a_claim_and_no_patient() {
    let outcome =
        accepted("t.csv", "MRN,Name,Date,Test,Result\n1,Ines Thistlewood,2024-01-01,Iron,9\n2,,2024-01-01,Iron,9\n");
    let claim = |record: &Record| claimed_person(&record.original).map(|person| person.names[0].family.clone());
    assert_eq!(outcome.records.iter().map(claim).collect::<Vec<_>>(), [Some("Ines Thistlewood".into()), None]);
}

#[test]
fn drugs_and_problems_are_told_by_their_headings_or_by_a_map() {
    let drugs = accepted("t.csv", "MRN,Medication,Dose,Status,Indication\n1,Digoxin,0.125 mg,Discontinued,AF\n");
    assert_eq!((drugs.fact("Digoxin").kind, drugs.fact("Digoxin").status), (FactKind::DrugOrder, Status::Stopped));
    assert_eq!(json!(drugs.fact("Digoxin").dosage)["dose"], json!({"quantity": {"number": 0.125, "unit": "mg"}}));

    let table = "Nr;Diagnose;ICD-10\n1;Gicht;M10.9\n";
    let columns =
        [("patient", "Nr"), ("problem", "Diagnose")].map(|(field, heading)| (field.into(), heading.into())).into();
    let options = &Options { columns, ..Options::default() };
    assert!(refusal("t.csv", table).contains("--column"));
    assert_eq!(
        read_with("t.csv", table, options).fact("Gicht").concept.codings[0].system,
        anamnesis_core::system::ICD10CM
    );
    let shown = describe(Input { name: "t.csv", media_type: None, bytes: Box::new(table.as_bytes()), options })
        .unwrap()
        .to_string();
    assert!(
        shown.contains("Diagnose -> problem") && shown.contains("would read 1 Condition") && !shown.contains("Gicht")
    );
}

#[test]
fn syntheas_tables_are_told_apart_without_their_names() {
    let kind = |headings: &str| {
        accepted("t.csv", format!("PATIENT,ENCOUNTER,CODE,DESCRIPTION,{headings}\np,e,03,Thing\n")).facts()[0].kind
    };
    assert_eq!(kind("START,STOP"), FactKind::Problem);
    assert_eq!(kind("DATE,BASE_COST"), FactKind::Vaccine);
    assert_eq!(kind("START,STOP,BASE_COST,REASONCODE"), FactKind::Procedure);
    assert_eq!(kind("START,STOP,BASE_COST,DISPENSES,REASONCODE"), FactKind::DrugOrder);
    assert_eq!(
        accepted("t.csv", "Id,BIRTHDATE,LAST,HEALTHCARE_EXPENSES\np,1961-02-03,Thistlewood,1\n").records[0].source.0,
        "Patient/p"
    );
}

#[test]
fn a_workbooks_dates_and_numbers_are_never_ambiguous() {
    let text = |cell: &str, text: &str| format!(r#"<c r="{cell}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let headings = [text("B2", "MRN"), text("C2", "Date"), text("D2", "Test"), text("E2", "Result")].concat();
    let row = [
        &text("B3", "0042"),
        r#"<c r="C3" s="1"><v>45355</v></c>"#,
        &text("D3", "Gravity"),
        r#"<c r="E3"><v>1.025</v></c>"#,
    ]
    .concat();
    let relation = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="r1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let far = text("A1000000", "End");
    let parts = [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml")),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="Labs" sheetId="1" r:id="r1"/></sheets></workbook>"#.into(),
        ),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#.into(),
        ),
        (
            "xl/worksheets/sheet1.xml",
            format!(
                r#"<worksheet><sheetData><row r="2">{headings}</row><row r="3">{row}</row><row>{far}</row></sheetData></worksheet>"#
            ),
        ),
    ];
    let mut workbook = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        workbook.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        workbook.write_all(xml.as_bytes()).unwrap();
    }
    let outcome = accepted("t.xlsx", workbook.finish().unwrap().into_inner());
    assert_eq!(
        (outcome.values(), outcome.fact("Gravity").time.unwrap().to_string()),
        (vec!["1.025".into()], "2024-03-04".into())
    );
    assert_eq!(refusal("t.xlsx", "PK"), "t.xlsx: the workbook is damaged or protected");
}
