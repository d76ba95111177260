//! Compiles the drug tables that come from public files. `data/drugs/NOTICE.md` says where to get them.
//!
//! cargo run -p anamnesis-ontology --example compile_drugs -- PRODUCT_TXT SYNTHEA_MODULES SCOWL_FOLDER

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::error::Error;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

type Outcome<T> = Result<T, Box<dyn Error>>;

const WORDS: &str = include_str!("../data/drugs/words.tsv");
/// SCOWL's lists up to this size hold the words and names of an ordinary dictionary.
const EVERYDAY_SIZE: u32 = 50;

struct Product {
    is_kit: bool,
    brand: String,
    suffix: String,
    ingredients: BTreeSet<String>,
    classes: Vec<String>,
}

fn main() -> Outcome<()> {
    let Some((directory, modules, scowl)) = std::env::args().skip(1).collect_tuple() else {
        return Err("usage: compile_drugs PRODUCT_TXT SYNTHEA_MODULES SCOWL_FOLDER".into());
    };
    let products = read_directory(&directory)?;
    let out = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/drugs");
    std::fs::write(out.join("fda-names.tsv"), names(&products, &everyday_words(&scowl)?))?;
    std::fs::write(out.join("fda-classes.tsv"), classes(&products))?;
    std::fs::write(out.join("rxnorm-products.tsv"), rxnorm_products(&modules)?)?;
    Ok(())
}

fn key(text: &str) -> String {
    text.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join(" ")
}

fn word_list(kind: &str) -> HashSet<&'static str> {
    let lists = WORDS.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix('\t'));
    lists.flat_map(|list| list.split(',')).map(str::trim).collect()
}

/// Approved drugs only: the rest of the directory is mostly sunscreen, hand gel, allergens and homeopathy.
fn read_directory(path: &str) -> Outcome<Vec<Product>> {
    let (salts, bases) = (word_list("salt"), word_list("salt is part of the name"));
    let without_salt = |substance: &str| {
        let name = key(substance.split([',', '(']).next().unwrap_or_default());
        let mut words = name.trim_start_matches("anhydrous ").split(' ').collect_vec();
        let kept = if bases.contains(words[0]) { 2 } else { 1 };
        // An isotope's number is part of the name, whatever its salt.
        let salt = words.iter().skip(kept).position(|word| salts.contains(word));
        words.truncate(
            salt.filter(|_| !name.contains(|c: char| c.is_ascii_digit())).map_or(words.len(), |at| at + kept),
        );
        words.join(" ")
    };
    let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
    let mut products = Vec::new();
    for cells in text.lines().skip(1).map(|line| line.split('\t').collect_vec()).filter(|cells| cells.len() > 16) {
        let is_approved = ["NDA", "ANDA", "BLA"].iter().any(|kind| cells[10].starts_with(kind));
        let is_allergen = cells[2].contains("ALLERGENIC")
            || cells[16].contains("Allergen")
            || cells[7].contains("PERCUTANEOUS")
            || (cells[10] == "BLA" && cells[7].contains("INTRADERMAL"));
        // A kit lists no substances, but its generic name may.
        let substances = if cells[13].is_empty() {
            cells[5].to_lowercase().replace(" and ", ";").replace([',', '/'], ";")
        } else {
            cells[13].into()
        };
        if is_approved && !is_allergen && cells[2] != "VACCINE" {
            products.push(Product {
                is_kit: cells[13].is_empty(),
                brand: key(cells[3]),
                suffix: key(cells[4]),
                ingredients: substances.split(';').map(without_salt).filter(|name| name.len() > 2).collect(),
                classes: cells[16].split(',').filter_map(|class| class.strip_suffix(" [EPC]")).map(key).collect(),
            });
        }
    }
    let listed: HashSet<String> =
        products.iter().filter(|product| !product.is_kit).flat_map(|product| product.ingredients.clone()).collect();
    for kit in products.iter_mut().filter(|product| product.is_kit) {
        let is_alone = kit.ingredients.len() == 1;
        kit.ingredients.retain(|name| listed.contains(name) || (is_alone && name.len() > 7 && !name.contains(' ')));
    }
    products.retain(|product| !product.ingredients.is_empty());
    Ok(products)
}

fn everyday_words(folder: &str) -> Outcome<HashSet<String>> {
    let mut words = HashSet::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let size = path.extension().and_then(|size| size.to_str()?.parse::<u32>().ok());
        if size.is_some_and(|size| size <= EVERYDAY_SIZE) {
            words.extend(String::from_utf8_lossy(&std::fs::read(path)?).lines().map(str::to_lowercase));
        }
    }
    Ok(words)
}

fn names(products: &[Product], everyday: &HashSet<String>) -> String {
    let ingredients: BTreeSet<&str> = products.iter().flat_map(|p| &p.ingredients).map(String::as_str).collect();
    let generic_words: HashSet<&str> = ingredients.iter().flat_map(|name| name.split(' ')).collect();
    let mut brands: BTreeMap<String, Vec<&Product>> = BTreeMap::new();
    for product in products {
        let words = product.brand.split(' ').collect_vec();
        let is_generic = words.iter().any(|word| generic_words.contains(word) && word.len() > 3);
        let is_description = everyday.contains(words[0]) || words[0].len() < 4;
        let is_store_brand =
            words.len() > 1 && words[1..].iter().any(|word| everyday.contains(*word) && word.len() > 3);
        if !is_generic
            && !is_store_brand
            && words.len() <= 3
            && !(is_description && (words.len() > 1 || words[0].len() < 4))
        {
            brands.entry(product.brand.clone()).or_default().push(product);
            if (1..=3).contains(&product.suffix.len()) {
                brands.entry(format!("{} {}", product.brand, product.suffix)).or_default().push(product);
            }
        }
    }
    let mut rows: BTreeMap<&str, String> = ingredients.iter().map(|name| (*name, String::new())).collect();
    for (brand, products) in &brands {
        // A brand family means what all of its products hold.
        let shared = products[0].ingredients.iter().filter(|one| products.iter().all(|p| p.ingredients.contains(*one)));
        let shared = shared.take(7).collect_vec();
        // Contraceptives are sold under women's first names.
        let is_name = products[0].ingredients.iter().any(|name| name.contains("gestrel") || name.contains("ethin"))
            && !brand.contains(' ');
        let flag = if everyday.contains(brand) || is_name { "\teveryday" } else { "" };
        let row = format!("\t{}{flag}", shared.iter().join(","));
        let adds_nothing = brand.rsplit_once(' ').is_some_and(|(family, _)| rows.get(family) == Some(&row));
        if (1..7).contains(&shared.len()) && !adds_nothing {
            rows.entry(brand).or_insert(row);
        }
    }
    let rows = rows.iter().map(|(name, rest)| format!("{name}{rest}\n")).join("");
    format!("# Compiled from the FDA's NDC directory. A name alone is an ingredient.\nname\tingredients\tnote\n{rows}")
}

/// The directory gives a product's classes without saying whose they are, so only single drugs tell.
fn classes(products: &[Product]) -> String {
    let mut classes: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for product in products.iter().filter(|product| product.ingredients.len() == 1) {
        for class in product.classes.iter().filter(|class| class.len() > 5) {
            classes.entry(class).or_default().extend(&product.ingredients);
        }
    }
    let rows = classes.iter().map(|(class, members)| format!("{class}\t{}\n", members.iter().join(","))).join("");
    format!("# Compiled from the FDA's NDC directory: established pharmacologic classes.\nclass\tmembers\n{rows}")
}

fn rxnorm_products(modules: &str) -> Outcome<String> {
    let mut products = BTreeMap::new();
    for entry in walkdir::WalkDir::new(modules).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "json") {
            collect_rxnorm(&serde_json::from_slice(&std::fs::read(path)?)?, &mut products);
        }
    }
    Ok(products.iter().map(|(code, name)| format!("{code}\t{name}\n")).join(""))
}

fn collect_rxnorm(json: &Value, products: &mut BTreeMap<String, String>) {
    match json {
        Value::Object(_) if json["system"] == "RxNorm" => {
            let code = json["code"].to_string().replace('"', "");
            if let Some(name) = json["display"].as_str().filter(|_| code.parse::<u32>().is_ok()) {
                products.entry(code).or_insert_with(|| name.split_whitespace().join(" "));
            }
        }
        Value::Object(fields) => fields.values().for_each(|field| collect_rxnorm(field, products)),
        Value::Array(items) => items.iter().for_each(|item| collect_rxnorm(item, products)),
        _ => {}
    }
}
