use anamnesis_deid::Known;

use crate::person;
use crate::texts::check;

#[test]
fn a_name_that_is_also_words_leaves_the_words() {
    let texts = "{name Will Long} will need long-term care for Long QT syndrome.
{name LONG, WILL} - follow-up
{name will long} called about his long walk
{name Will} is better. Will continue aspirin. Long discussion with {name Will} today.
Mr. {name Long} has a living will. Long-acting insulin. Long Term Care.
How long will {name Will}'s cast stay on?
WILL RECHECK AFTER A LONG REST.";
    check(texts, &Known::new(&[&person("Will", "Long")], &[]));
}

#[test]
fn a_name_that_is_also_a_disease_leaves_the_disease() {
    let texts = "Mrs {name Parkinson} has Parkinson's disease, and {name parkinson} knows.
Parkinson disease (disorder)
Family history of Parkinson's.
{name Parkinson}'s daughter called. Wolff-Parkinson-White syndrome.
Dr. {name Foley} removed the Foley. Foley catheter out.";
    check(texts, &Known::new(&[&person("Ida", "Parkinson")], &["Dr. Sam Foley, MD"]));
}

#[test]
fn known_names_go_in_any_spelling() {
    let texts = "{name Rosalba123 Þórsdóttir456}, {name ROSALBA} and {name thorsdottir} are one.
Ask {name M. Thorsdottir} or {name zyx} about it.
The nurse and the patient agree; MD aware.";
    check(texts, &Known::new(&[&person("Rosalba123", "Þórsdóttir456")], &["Nurse Zyx Qua", "Patient", "A Li MD"]));
}

#[test]
fn a_short_numbered_name_is_no_lab_code() {
    check("{name Jo318} is 13. CA125 was normal.", &Known::new(&[&person("Jo318", "Quill22")], &[]));
}

#[test]
fn known_numbers_and_addresses_go_in_any_spelling() {
    let texts = "Under {record_number 482913} or {record_number 0048-2913}; try {phone 555 0163} or {phone 4135550163}.
It was {birth_date 3/7/61}, or {birth_date 07.03.1961}, or {birth_date March 7th 1961}.
Home is {location 18 larkspur bend}, {location 61761}, in {location Normal}. Normal exam, normal gait, in Illinois.";
    check(texts, &Known::new(&[&person("Ida", "Quill")], &[]));
}

#[test]
fn a_login_made_of_a_known_name_goes() {
    let texts =
        "From {account zquillfeather} or {account quillfeatherz}, once {account zoraquillfeather7}. NOTCH3 is normal.";
    check(texts, &Known::new(&[&person("Zora", "Quillfeather")], &[]));
}
