use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anamnesis_core::{Code, PatientId};
use anamnesis_index::{Collection, Layout, Place, PointId, Put, Qdrant, Search, Settings};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::{LAYOUTS, code, connect, ids, new_place, put, server, settings, vector_of};

/// In any of the tenant's collections.
fn held(qdrant: &Qdrant, place: Place, patient: PatientId) -> Vec<PointId> {
    let collections = Collection::among(&qdrant.collection_names().unwrap(), place.tenant);
    let theirs = collections.into_iter().filter(|collection| collection.patient.is_none_or(|owner| owner == patient));
    let in_one = |collection: Collection| {
        let layout = collection.patient.map_or(Layout::Partitioned, |_| Layout::Patient);
        qdrant.shelf(Place { generation: collection.generation, layout, ..place }, patient).held().unwrap()
    };
    itertools::sorted(theirs.flat_map(in_one)).collect()
}

#[test]
fn each_patient_has_just_what_was_last_put_through_changes_of_layout() {
    let server = server::Qdrant::new();
    let (qdrant, mut random) = (connect(&server), StdRng::seed_from_u64(8));
    let (mut place, patients) = (new_place(Layout::Patient), [(); 3].map(|()| PatientId::random()));
    let mut expected = [(); 3].map(|()| BTreeSet::new());
    for step in 0..24 {
        if step % 6 == 5 {
            place = Place { generation: step, layout: LAYOUTS[usize::from(step < 15)], ..place };
        }
        let (who, count) = (random.random_range(0..3), random.random_range(0..5));
        let points = ids((0..count).map(|_| who as u128 * 10 + random.random_range(0..6)));
        assert_eq!(put(&qdrant, place, patients[who], &points), Ok(Put::Done));
        expected[who] = points.into_iter().collect();
        for (patient, expected) in patients.iter().zip(&expected) {
            assert_eq!(held(&qdrant, place, *patient), Vec::from_iter(expected.clone()), "step {step}");
        }
    }
    let (neighbour, names) = (new_place(Layout::Partitioned), || qdrant.collection_names().unwrap());
    put(&qdrant, neighbour, patients[0], &ids([0])).unwrap();
    qdrant.remove_tenant(place.tenant).unwrap();
    assert_eq!(names(), [neighbour.collection(patients[0]).to_string()]);
    assert_eq!(Vec::from_iter(qdrant.patients_in(neighbour.collection(patients[0])).unwrap()), [patients[0]]);
}

#[test]
fn the_cap_stops_new_collections_but_not_changes_or_a_shared_one() {
    let server = server::Qdrant::new();
    let qdrant = Qdrant::new(Settings { most_collections: 1, ..settings(&server) }).unwrap();
    let (place, [first, second]) = (new_place(Layout::Patient), [(); 2].map(|()| PatientId::random()));
    assert_eq!(put(&qdrant, place, first, &ids(0..2)), Ok(Put::Done));
    assert_eq!(put(&qdrant, place, second, &ids(5..7)), Ok(Put::OverCap));
    assert_eq!(put(&qdrant, place, first, &ids(1..3)), Ok(Put::Done));
    assert_eq!(put(&qdrant, Place { generation: 2, ..place }, first, &ids(1..3)), Ok(Put::Done));
    assert_eq!(put(&qdrant, Place { layout: Layout::Partitioned, ..place }, second, &ids(5..7)), Ok(Put::Done));
}

#[test]
fn nothing_is_written_after_the_deadline_and_only_what_is_absent_is_fetched() {
    let server = server::Qdrant::new();
    let (qdrant, shelf) = (connect(&server), (new_place(Layout::Patient), PatientId::random()));
    let vectors = |points: &[PointId]| {
        assert_eq!(points, ids([2]));
        Ok(points.iter().map(vector_of).collect())
    };
    assert_eq!(code(qdrant.put(shelf, &ids([2]), &vectors, Instant::now())), Some(Code::Unavailable));
    assert!(qdrant.collection_names().unwrap().is_empty());
    put(&qdrant, shelf.0, shelf.1, &ids(0..2)).unwrap();
    assert_eq!(qdrant.put(shelf, &ids(0..3), &vectors, Instant::now() + Duration::from_secs(60)), Ok(Put::Done));
}

#[test]
fn a_client_outlasts_a_restart_and_needs_the_key() {
    let mut server = server::Qdrant::new();
    let (qdrant, place, patient) = (connect(&server), new_place(Layout::Patient), PatientId::random());
    put(&qdrant, place, patient, &ids(0..2)).unwrap();
    server.stop();
    assert_eq!(code(qdrant.shelf(place, patient).vectors(&ids([0]))), Some(Code::Unavailable));
    server.start();
    assert_eq!(held(&qdrant, place, patient), ids(0..2));

    for api_key in [None, Some("another".into())] {
        let refusal = Qdrant::new(Settings { api_key, ..settings(&server) }).unwrap().collection_names().unwrap_err();
        assert!(refusal.message.contains("API key"), "{refusal}");
    }
    for url in ["127.0.0.1:6334", "ftp://127.0.0.1", "http://me:secret@127.0.0.1", "http://127.0.0.1/x", "http:// "] {
        let refusal = Qdrant::new(Settings { url: url.into(), ..settings(&server) }).err().unwrap();
        assert!(refusal.code == Code::Configuration && !refusal.message.contains("secret"), "{url}");
    }
}

/// Whether any file holds the first values of the point's vector.
fn is_on_disk(path: &Path, point: &PointId) -> bool {
    if let Ok(entries) = std::fs::read_dir(path) {
        return entries.flatten().any(|entry| is_on_disk(&entry.path(), point));
    }
    let wanted: Vec<u8> = vector_of(point)[..4].iter().flat_map(|value| value.to_le_bytes()).collect();
    // The files are sparse, and these few vectors lie at their start.
    let mut start = Vec::new();
    let read = std::fs::File::open(path)
        .map(|file| std::io::Read::read_to_end(&mut std::io::Read::take(file, 1 << 16), &mut start));
    read.is_ok() && start.windows(wanted.len()).any(|window| window == wanted)
}

/// Qdrant unlinks a dropped collection's files just after it has answered.
fn leaves_disk(path: &Path, point: &PointId) -> bool {
    (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        !is_on_disk(path, point)
    })
}

/// The erasure receipt rests on this. A double has no files, so only the real server can show it.
#[test]
fn removal_takes_the_bytes_from_a_patients_own_collection_but_not_from_a_shared_one() {
    if !server::Qdrant::is_real() {
        return;
    }
    let server = server::Qdrant::new();
    let (qdrant, folder, [own, shared]) = (connect(&server), server.folder.path(), LAYOUTS.map(new_place));
    let (patient, points) = (PatientId::random(), ids(0..3));
    put(&qdrant, own, patient, &points[..2]).unwrap();
    put(&qdrant, shared, patient, &points[2..]).unwrap();
    assert!(points.iter().all(|point| is_on_disk(folder, point)));
    put(&qdrant, own, patient, &points[1..2]).unwrap();
    assert!(leaves_disk(folder, &points[0]) && is_on_disk(folder, &points[1]));
    put(&qdrant, own, patient, &[]).unwrap();
    assert!(leaves_disk(folder, &points[1]));
    put(&qdrant, shared, patient, &[]).unwrap();
    assert!(is_on_disk(folder, &points[2]));
    qdrant.remove_tenant(shared.tenant).unwrap();
    assert!(leaves_disk(folder, &points[2]));
}
