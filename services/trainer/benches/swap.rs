//! What a request pays to get its adapter: the first after a promotion, which reads, unseals and loads it, and the next.

use std::time::Instant;

use anamnesis_core::Result;
use anamnesis_evaluation::Sandbox;
use anamnesis_memory::adapters::{self, Check, Kind, Manifest};
use anamnesis_model::Models;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Owner};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PROMOTIONS: usize = 21;

fn main() -> Result<()> {
    let models = Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into));
    let sandbox = Sandbox::new(Ontology::open(None)?, models.embedder(), models.reranker())?;
    let (platform, generator, (_, weights)) = (&sandbox.platform, models.generator(), adapters::shipped());
    let permit = platform.store.permit(&sandbox.caller, Action::Promote)?;
    platform.domain_adapter(&permit, &*generator)?;

    let passed = Check { name: "none".into(), passed: true, value: 0.0, limit: 0.0, failures: Vec::new() };
    let mut milliseconds = [Vec::new(), Vec::new()];
    for _ in 0..PROMOTIONS {
        let mut manifest = Manifest::new(Kind::Domain, generator.name(), &sandbox.caller, 0);
        platform.store.write(&permit, |transaction| {
            adapters::save(transaction, Owner::Tenant, &mut manifest, weights)?;
            adapters::judge(transaction, Owner::Tenant, &manifest.id, vec![passed.clone()])
        })?;
        for times in &mut milliseconds {
            let began = Instant::now();
            let adapter = platform.domain_adapter(&permit, &*generator)?;
            times.push(began.elapsed().as_secs_f64() * 1e3);
            assert!(adapter.is_some_and(|adapter| *adapter.name == manifest.name()));
        }
    }
    for (request, mut times) in ["first", "next"].into_iter().zip(milliseconds) {
        times.sort_by(f64::total_cmp);
        println!("the {request} request: {:.2} ms at the median, {:.2} at best", times[PROMOTIONS / 2], times[0]);
    }
    Ok(())
}
