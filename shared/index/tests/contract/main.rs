//! What an index promises. `search` runs on the embedded one and on both of Qdrant's layouts; `writing` is Qdrant's alone.

mod search;
mod server;
mod writing;

use std::time::{Duration, Instant};

use anamnesis_core::{Code, PatientId, Result, TenantId, Vector};
use anamnesis_index::{Layout, Place, PointId, Put, Qdrant, Settings};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const LAYOUTS: [Layout; 2] = [Layout::Patient, Layout::Partitioned];
/// No multiple of the lanes of a dot product.
const WIDTH: usize = 37;

fn settings(server: &server::Qdrant) -> Settings {
    let api_key = Some(server::API_KEY.into());
    Settings { url: server.url.clone(), api_key, layout: Layout::Patient, most_collections: 1000 }
}

fn connect(server: &server::Qdrant) -> Qdrant {
    Qdrant::new(settings(server)).unwrap()
}

fn new_place(layout: Layout) -> Place {
    Place { tenant: TenantId::random(), generation: 1, layout }
}

fn ids(numbers: impl IntoIterator<Item = u128>) -> Vec<PointId> {
    numbers.into_iter().map(|number| (number + 1).to_le_bytes()).collect()
}

fn vector_of(point: &PointId) -> Vector {
    let mut random = StdRng::seed_from_u64(u128::from_le_bytes(*point) as u64);
    (0..WIDTH).map(|_| random.random_range(-0.3..0.3)).collect()
}

fn put(qdrant: &Qdrant, place: Place, patient: PatientId, points: &[PointId]) -> Result<Put> {
    let deadline = Instant::now() + Duration::from_secs(300);
    qdrant.put((place, patient), points, &|points| Ok(points.iter().map(vector_of).collect()), deadline)
}

fn code<T>(outcome: Result<T>) -> Option<Code> {
    outcome.err().map(|error| error.code)
}
