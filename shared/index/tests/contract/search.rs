use anamnesis_core::{Code, PatientId};
use anamnesis_index::{PointId, Scan, Search, best};

use crate::{LAYOUTS, WIDTH, code, connect, ids, new_place, put, server, vector_of};

/// The patient has `own`. In Qdrant, another of the same tenant has `others`.
fn on_each_index(own: &[PointId], others: &[PointId], case: impl Fn(&dyn Search)) {
    case(&own.iter().map(|point| (*point, vector_of(point))).collect::<Scan>());
    let server = server::Qdrant::new();
    let qdrant = connect(&server);
    for layout in LAYOUTS {
        let (place, patient) = (new_place(layout), PatientId::random());
        put(&qdrant, place, patient, own).unwrap();
        put(&qdrant, place, PatientId::random(), others).unwrap();
        case(&qdrant.shelf(place, patient));
    }
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?} {expected:?}");
}

fn products(points: &[PointId], query: &[f32]) -> Vec<f32> {
    points.iter().map(|point| vector_of(point).iter().zip(query).map(|(a, b)| a * b).sum()).collect()
}

#[test]
fn every_point_gets_its_exact_similarity_in_the_order_asked() {
    // More than a page, with repeats.
    let (own, query) = (ids(0..4200), vector_of(&[9; 16]));
    let asked = ids((0..4200).rev().chain([7, 7]));
    on_each_index(&own, &[], |index| {
        assert_close(&index.similarities(&asked, &query).unwrap(), &products(&asked, &query));
        assert_close(&index.similarities(&own[5..8], &query).unwrap(), &products(&own[5..8], &query));
        assert!(index.similarities(&[], &query).unwrap().is_empty());
    });
}

#[test]
fn vectors_come_back_unchanged_and_blend_by_their_weights() {
    let own = ids(0..3);
    on_each_index(&own, &[], |index| {
        assert_eq!(index.vectors(&[own[2], own[0], own[2]]).unwrap(), [2, 0, 2].map(|at| vector_of(&own[at])));
        let (one, two) = (vector_of(&own[1]), vector_of(&own[2]));
        let expected: Vec<f32> = one.iter().zip(two.iter()).map(|(a, b)| 0.25 * a + 0.75 * b).collect();
        assert_close(&index.blend(&[(own[1], 0.25), (own[2], 0.75)]).unwrap(), &expected);
    });
}

#[test]
fn an_answer_is_whole_and_the_patients_own_or_there_is_none() {
    let query = vector_of(&[9; 16]);
    on_each_index(&ids(0..3), &ids(3..6), |index| {
        for asked in [ids([0, 99]), ids([0, 4]), ids([4])] {
            assert_eq!(code(index.similarities(&asked, &query)), Some(Code::NotFound));
            assert_eq!(code(index.vectors(&asked)), Some(Code::NotFound));
        }
        assert_eq!(code(index.similarities(&ids([0]), &[1.0; WIDTH + 1])), Some(Code::Configuration));
    });
}

#[test]
fn the_best_come_first_and_ties_go_to_the_later() {
    let scores = [0.5, 0.9, 0.5, -1.0];
    assert_eq!(best(&scores, 2), [1, 2]);
    assert_eq!(best(&scores, 9), [1, 2, 0, 3]);
    assert!(best(&scores, 0).is_empty() && best(&[], 3).is_empty());
}
