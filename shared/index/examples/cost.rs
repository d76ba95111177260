//! What a patient costs a Qdrant server in each layout. It starts its own, so it needs `QDRANT_BIN`, and Linux.
//!
//! `cargo run --release -p anamnesis-index --example cost -- [PATIENTS] [VECTORS_EACH]`

#[path = "../tests/contract/server/mod.rs"]
mod server;

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anamnesis_core::{PatientId, Result, TenantId, Vector};
use anamnesis_index::{Layout, Place, PointId, Qdrant, Settings};

const WIDTH: usize = 384;
/// Qdrant flushes every five seconds.
const FLUSH: Duration = Duration::from_secs(7);

/// In bytes: used, and with the holes of sparse files.
fn disk(path: &Path) -> [f64; 2] {
    match std::fs::read_dir(path) {
        Ok(entries) => {
            entries.flatten().map(|entry| disk(&entry.path())).fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]])
        }
        Err(_) => path.metadata().map_or([0.0; 2], |file| [file.blocks() as f64 * 512.0, file.len() as f64]),
    }
}

/// In kB: the heap, mapped files, the disk and its sparse size. Then open files and threads.
fn usage(server: &server::Qdrant) -> Result<[f64; 6]> {
    std::thread::sleep(FLUSH);
    let process = format!("/proc/{}", server.process_id().expect("a real server is needed: set QDRANT_BIN"));
    let status = std::fs::read_to_string(format!("{process}/status"))?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    let [heap, mapped, threads] = ["RssAnon:", "RssFile:", "Threads:"].map(|name| field(name).unwrap_or(f64::NAN));
    let [used, sparse] = disk(server.folder.path()).map(|bytes| bytes / 1024.0);
    Ok([heap, mapped, used, sparse, std::fs::read_dir(format!("{process}/fd"))?.count() as f64, threads])
}

fn main() -> Result<()> {
    let number = |at, default| std::env::args().nth(at).and_then(|text| text.parse().ok()).unwrap_or(default);
    let (patients, each) = (number(1, 50), number(2, 100));
    println!(
        "For each of {patients} patients of {each} vectors\nlayout\theap kB\tmapped kB\tdisk kB\tsparse kB\tfiles\tthreads"
    );
    for layout in [Layout::Patient, Layout::Partitioned] {
        let server = server::Qdrant::new();
        let (url, api_key) = (server.url.clone(), Some(server::API_KEY.into()));
        let qdrant = Qdrant::new(Settings { url, api_key, layout, most_collections: usize::MAX })?;
        let place = Place { tenant: TenantId::random(), generation: 1, layout };
        let vector = |_: &PointId| -> Vector { (0..WIDTH).map(|_| rand::random()).collect() };
        let admit = |_| {
            let points: Vec<PointId> = (0..each).map(|_| rand::random()).collect();
            let vectors = |points: &[PointId]| Ok(points.iter().map(vector).collect());
            qdrant
                .put((place, PatientId::random()), &points, &vectors, Instant::now() + Duration::from_secs(600))
                .map(drop)
        };
        // The first few pay for the server's start, and for the shared collection.
        (0..5).try_for_each(admit)?;
        let before = usage(&server)?;
        (0..patients).try_for_each(admit)?;
        let growth =
            usage(&server)?.into_iter().zip(before).map(|(after, before)| (after - before) / f64::from(patients));
        println!("{layout}{}", growth.map(|cost| format!("\t{cost:.1}")).collect::<String>());
    }
    Ok(())
}
