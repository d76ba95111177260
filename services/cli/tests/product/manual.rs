//! The manual's examples run, and its links lead somewhere.

use std::path::{Path, PathBuf};

use crate::harness::Product;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const DEMO: &str = "services/cli/demo/patients.ndjson";

fn pages_in(folder: &str) -> Vec<PathBuf> {
    let files = std::fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "md")).collect()
}

/// Double quotes keep words together.
fn arguments(line: &str) -> Vec<&str> {
    let parts = line.split(" #").next().unwrap().split('"').enumerate();
    parts.flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }).collect()
}

#[test]
fn the_examples_of_the_readme_and_of_each_user_s_page_run() {
    let mut printed = String::new();
    for page in pages_in("docs/users").into_iter().chain([Path::new(ROOT).join("README.md")]) {
        let (product, text) = (Product::new(), std::fs::read_to_string(&page).unwrap());
        product.write(DEMO, std::fs::read(Path::new(ROOT).join(DEMO)).unwrap());
        let commands: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("anamnesis ")).map(arguments).collect();
        assert!(commands.len() > 3, "{page:?}");
        for command in commands {
            match command[..] {
                // The browser tests run it.
                ["demo", "--serve"] => {}
                ["serve", ref options @ ..] => {
                    let on_any_port = |option| if option == "127.0.0.1:2575" { "127.0.0.1:0" } else { option };
                    product.serve_with(&options.iter().copied().map(on_any_port).collect::<Vec<_>>());
                }
                ["demo"] => drop(product.cli(&command)),
                _ => printed += &product.cli(&command),
            }
        }
    }
    assert!(printed.contains("1.59 mg/dL") && printed.contains("simvastatin"), "{printed}");
    assert!(!printed.contains("not understood"), "{printed}");
}

#[test]
fn every_link_leads_to_a_page_and_its_heading() {
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "");
        kept.to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in ["", "docs", "docs/users"].into_iter().flat_map(pages_in) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            if !file.exists() || !heading.is_empty() && !std::fs::read_to_string(file).is_ok_and(has_heading) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
