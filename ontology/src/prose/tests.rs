use std::sync::LazyLock;

use super::brief::brief;
use crate::Ontology;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());

#[test]
fn a_denial_ends_at_but() {
    let facts = super::read(&ONTOLOGY, "No fever but has a headache.", None);
    assert_eq!(facts.iter().map(brief).collect::<Vec<_>>(), ["Problem fever absent", "Problem headache"]);
}
