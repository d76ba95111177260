//! Which organism a susceptibility is of. The two share a sub-id (OBX-4), or the panel names its parent result (OBR-26).

use anamnesis_memory::query::words;
use itertools::Itertools;

use super::field::Segment;

const NAMING: [&str; 6] = ["bacteria", "culture", "fungus", "isolate", "microorganism", "organism"];
const RATINGS: [&str; 8] = ["i", "intermediate", "ns", "r", "resistant", "s", "sdd", "susceptible"];
/// More isolates than any one report has, so that a message of many is still read in linear time.
const MOST_SEARCHED: usize = 64;

fn is_rating(obx: Segment) -> bool {
    let mut codes = [8, 5].into_iter().map(|field| obx.field(field).code());
    codes.any(|code| RATINGS.iter().any(|rating| rating.eq_ignore_ascii_case(code)))
}

/// The results of a message that name an organism, each with the position of its order.
#[derive(Default)]
pub struct Isolates<'a> {
    found: Vec<(usize, Segment<'a>)>,
    order: usize,
}

impl<'a> Isolates<'a> {
    /// Takes in the next order's segments.
    pub fn read(&mut self, group: &[Segment<'a>]) {
        self.order += 1;
        let naming = group.iter().filter(|segment| segment.name() == "OBX" && may_name(**segment));
        self.found.extend(naming.map(|obx| (self.order, *obx)));
    }

    /// The organism's name, and the segment that gave it.
    pub fn tested(&self, obr: Segment<'a>, obx: Segment<'a>) -> Option<(String, Option<Segment<'a>>)> {
        let parent = is_rating(obx).then(|| obr.field(26))?;
        let isolate = |id: &'a str| id.split('.').next().unwrap_or_default();
        let wanted = isolate(parent.component(2).or(obx.field(4)).code());
        let is_it = |(order, named): &&(usize, Segment<'a>)| {
            isolate(named.field(4).code()) == wanted && (*order == self.order || !parent.is_empty())
        };
        let found = self.found.iter().rev().take(MOST_SEARCHED).filter(is_it).max_set_by_key(|(order, _)| *order);
        let named = found
            .into_iter()
            .exactly_one()
            .ok()
            .and_then(|(_, named)| Some((named.field(5).concept()?.label, Some(*named))));
        parent.component(3).text().map(|name| (name, None)).or(named)
    }
}

fn may_name(obx: Segment) -> bool {
    let is_worded =
        matches!(obx.field(2).code(), "CE" | "CNE" | "CWE" | "ST") && !obx.field(5).is_empty() && !is_rating(obx);
    let test = || obx.field(3).concept().map(|test| words::key(&test.label)).unwrap_or_default();
    is_worded && test().split(' ').any(|word| NAMING.contains(&word))
}
