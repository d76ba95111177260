use anamnesis_core::*;
use anamnesis_ontology::terms::*;
fn show(c: &[Coding]) -> String {
    c.iter()
        .map(|c| format!("{}~{:?}~{}", c.code, c.found, c.display.clone().unwrap_or_default()))
        .collect::<Vec<_>>()
        .join("\t")
}
fn main() {
    let imp = std::env::var_os("IMP").map(std::path::PathBuf::from);
    let t0 = std::time::Instant::now();
    let t = Terms::open(imp.as_deref()).unwrap();
    t.is_word("x");
    eprintln!("open {:?}", t0.elapsed());
    for l in std::io::stdin().lines() {
        let l = l.unwrap();
        let p: Vec<&str> = l.split('\t').collect();
        match p[0] {
            "link" => println!("{}", show(&t.link(p[1]))),
            "mean" => println!("{}", words::meaning(p[1]).join(" ")),
            "code" | "proc" => {
                let mut c = Concept::named(p[1]);
                if p.len() > 2 {
                    c.codings.push(Coding::sent(p[2], p[3], Some(p[1])));
                }
                t.code(&mut c, if p[0] == "code" { FactKind::Problem } else { FactKind::Procedure });
                let d = t.is_disorder(&c);
                c.codings.retain(|c| c.found != Found::Sent);
                println!("{d}\t{}", show(&c.codings))
            }
            "covers" => {
                let mut c = Concept::named(p[2]);
                if p.len() > 3 {
                    c.codings.push(Coding::sent(p[3], p[4], Some(p[2])));
                }
                println!("{:?}", t.lookup(p[1]).map(|s| (t.covers(&s, &c), s.name().to_owned())))
            }
            "lookup" => println!("{:?}", t.lookup(p[1]).map(|s| s.name().to_owned())),
            "ment" => {
                println!("{}", t.mentions(p[1]).iter().map(|m| &p[1][m.range.clone()]).collect::<Vec<_>>().join("\t"))
            }
            "search" => println!(
                "{:?}",
                t.search(p[1], 6).iter().map(|c| format!("{} {}", c.code, c.display)).collect::<Vec<_>>()
            ),
            "tr" => println!(
                "{:?}",
                t.translate(p[1], p[2])
                    .iter()
                    .take(6)
                    .map(|c| format!("{:?} {} {}", c.relation, c.target.code, c.target.display))
                    .collect::<Vec<_>>()
            ),
            "read" => match anamnesis_ontology::import::read(&p[1..]) {
                Ok(c) => {
                    for (k, t) in c.release.terms {
                        println!("{} {} {:?}", k.code, t.title, t.maps.iter().map(|m| &m.code).collect::<Vec<_>>())
                    }
                }
                Err(e) => {
                    eprintln!("{e}");
                    std::process::exit(1)
                }
            },
            "speed" => {
                let s = std::fs::read_to_string(p[1]).unwrap();
                let b = (0..30)
                    .map(|_| {
                        let t0 = std::time::Instant::now();
                        t.mentions(&s);
                        t0.elapsed()
                    })
                    .min()
                    .unwrap();
                println!("{:.1} MB/s", s.len() as f64 / 1e6 / b.as_secs_f64())
            }
            "import" => println!("{:?}", anamnesis_ontology::import::import(&p[2..], p[1].as_ref())),
            _ => println!("?"),
        }
    }
    eprintln!("all {:?}", t0.elapsed());
}
