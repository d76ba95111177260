//! Qdrant. It is given vectors and random or keyed ids, and nothing else.

mod collection;
mod shelf;
mod writing;

use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use anamnesis_core::{Error, PatientId, Result};
use itertools::Itertools;
use qdrant_client::QdrantError;
use qdrant_client::qdrant::point_id::PointIdOptions;
use tokio::runtime::Runtime;
use tonic::Code;
use tonic::transport::Uri;
use uuid::Uuid;

use crate::PointId;
pub use collection::{Collection, Layout, Place};
pub use shelf::Shelf;
pub use writing::Put;

/// A clinician is waiting, and the scan can answer instead.
const SEARCH_PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(10);
/// The payload key that partitions a shared collection.
const PATIENT: &str = "patient";

/// Drives the sockets, whichever runtime the caller has, if any.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
});

#[derive(Clone)]
pub struct Settings {
    /// Of the gRPC port. `https` is checked against the system's certificates.
    pub url: String,
    pub api_key: Option<String>,
    /// For a tenant that is not yet indexed.
    pub layout: Layout,
    /// No patient is given a collection once the server has this many.
    pub most_collections: usize,
}

/// Its methods block: call them from a thread that may.
pub struct Qdrant {
    client: qdrant_client::Qdrant,
    /// The shared collections that are known to have their index by patient.
    partitioned: Mutex<Vec<Collection>>,
    pub layout: Layout,
    pub most_collections: usize,
}

impl Qdrant {
    /// Connects on first use, so that a process starts while Qdrant is down.
    pub fn new(Settings { url, api_key, layout, most_collections }: Settings) -> Result<Self> {
        let is_plain =
            |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.path() == "/" && uri.query().is_none();
        if !url.parse().is_ok_and(is_plain) || url.contains('@') {
            return Err(Error::configuration("the Qdrant URL must be http://HOST:PORT or https://HOST:PORT, for gRPC"));
        }
        if api_key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::configuration("the Qdrant API key must be printable ASCII, with no space or line end"));
        }
        let config = qdrant_client::Qdrant::from_url(&url).api_key(api_key).timeout(PATIENCE);
        let client = config.skip_compatibility_check().build().map_err(failure)?;
        Ok(Self { client, partitioned: Mutex::default(), layout, most_collections })
    }

    pub fn shelf(&self, place: Place, patient: PatientId) -> Shelf<'_> {
        Shelf { client: &self.client, collection: place.collection(patient), patient }
    }

    /// The names of all on the server, whoever made them.
    pub fn collection_names(&self) -> Result<Vec<String>> {
        let listed = call(PATIENCE, self.client.list_collections())?;
        Ok(listed.collections.into_iter().map(|collection| collection.name).collect())
    }
}

fn call<T>(patience: Duration, request: impl Future<Output = Result<T, QdrantError>>) -> Result<T> {
    match RUNTIME.block_on(async { tokio::time::timeout(patience, request).await }) {
        Ok(reply) => reply.map_err(failure),
        Err(_) => Err(Error::unavailable(format!("Qdrant did not answer in {} s", patience.as_secs()))),
    }
}

fn failure(error: QdrantError) -> Error {
    let QdrantError::ResponseError { status } = error else {
        return Error::unavailable(format!("Qdrant failed: {error}"));
    };
    // A collection's name holds a patient's id, which no log may.
    let words = status.message().split(' ');
    let message = words.map(|word| if word.contains("anamnesis_") { "(a collection)" } else { word }).join(" ");
    match status.code() {
        Code::NotFound => crate::lacking(),
        Code::AlreadyExists => Error::conflict("the collection exists already"),
        Code::InvalidArgument => Error::configuration(format!("Qdrant refused a request: {message}")),
        Code::Unauthenticated | Code::PermissionDenied => {
            Error::unavailable("Qdrant refused the API key: set ANAMNESIS_QDRANT_API_KEY to one that may write")
        }
        _ => Error::unavailable(format!("Qdrant failed (is the URL that of its gRPC port?): {message}")),
    }
}

fn to_qdrant(point: &PointId) -> qdrant_client::qdrant::PointId {
    Uuid::from_bytes(*point).to_string().into()
}

/// A number, which only a stranger can have written, becomes an id that nobody asks for.
fn from_qdrant(id: Option<qdrant_client::qdrant::PointId>) -> PointId {
    match id.and_then(|id| id.point_id_options) {
        Some(PointIdOptions::Uuid(text)) => Uuid::parse_str(&text).unwrap_or_default().into_bytes(),
        _ => PointId::default(),
    }
}
