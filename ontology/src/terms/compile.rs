//! From a [`Release`] to the bytes of a [`super::pack::Pack`].

use anamnesis_core::{Code, Error, Result, system};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pack::{Entry, Hit, Id, InProse, SECTIONS, Stamp, code_key};
use super::release::{Class, Key, Rank, Release};
use super::{icd, names, words};

/// Longer names are found by their meaning alone.
const LONGEST_SPELLING: usize = 8;

pub fn compile(release: &Release, stamp: &Stamp) -> Result<Vec<u8>> {
    let systems = release.terms.keys().map(|key| key.system.as_str()).dedup().collect_vec();
    if systems.len() > usize::from(u16::MAX) {
        return Err(Error::new(Code::TooLarge, "the ontology holds at most 65,535 code systems"));
    }
    let mut entries = entries(release, &systems);
    let system_of = |entry: &Entry| systems[usize::from(entry.system)];
    for (id, child) in unspecified_codes(&entries, |entry| system_of(entry) == system::ICD10CM) {
        entries[id as usize].unspecified = Some(child);
    }
    let mut index = Index::default();
    for (id, entry) in (0..).zip(&entries) {
        index.add(id, entry, is_problem(entry, &entries, &systems), release);
    }
    index.spellings.sort_unstable();
    index.meanings.sort_unstable();
    pair_twins(&mut entries, &index.meanings, &systems);

    let (mut offsets, mut encoded, mut hits) = (Vec::new(), Vec::new(), Vec::new());
    for entry in &entries {
        offsets.extend((encoded.len() as u32).to_le_bytes());
        encoded = postcard::to_extend(entry, encoded).map_err(Error::internal)?;
    }
    let codes = finite_map((0..).zip(&entries).map(|(id, entry)| (code_key(entry.system, entry.code), id)))?;
    let spellings = name_map(&index.spellings, &mut hits)?;
    let meanings = name_map(&index.meanings, &mut hits)?;
    let known = index.words.iter().chain(&release.english).sorted().dedup();
    let known = finite_map(known.map(|word| (word, u64::from(release.english.contains(word)))))?;

    let sections: [Vec<u8>; SECTIONS] =
        [systems.join("\n").into_bytes(), offsets, encoded, hits, codes, spellings, meanings, known];
    let mut pack = stamp.to_vec();
    for section in &sections {
        let length =
            u32::try_from(section.len()).map_err(|_| Error::new(Code::TooLarge, "the ontology exceeds 4 GB"))?;
        pack.extend(length.to_le_bytes());
    }
    sections.into_iter().for_each(|section| pack.extend(section));
    Ok(pack)
}

fn entries<'a>(release: &'a Release, systems: &[&str]) -> Vec<Entry<'a>> {
    let ids: FxHashMap<&Key, Id> = release.terms.keys().zip(0..).collect();
    let find = |key: &Key| {
        let mut above = icd::lineage(&key.code).filter(|_| key.system == system::ICD10CM);
        ids.get(key).or_else(|| above.find_map(|code| ids.get(&Key::new(&key.system, code)))).copied()
    };
    let resolve = |keys: &[Key]| keys.iter().filter_map(find).unique().collect_vec();
    let entries = release.terms.iter().map(|(key, term)| Entry {
        system: systems.partition_point(|&system| system < key.system.as_str()) as u16,
        code: &key.code,
        title: term.names.first().filter(|_| term.title.is_empty()).map_or(&term.title, |(_, name)| name),
        class: term.class,
        retired: term.retired,
        parents: resolve(&term.parents),
        maps: resolve(&term.maps),
        names: term.names.iter().map(|(rank, name)| (*rank, name.as_str())).unique_by(|name| name.1).collect(),
        ..Entry::default()
    });
    let mut entries = entries.collect_vec();
    for id in 0..entries.len() {
        for target in entries[id].maps.clone() {
            entries[target as usize].sources.push(id as Id);
        }
    }
    entries
}

/// SNOMED CT's findings include normal ones; those that ICD-10-CM takes for an illness or a symptom are problems.
fn is_problem(entry: &Entry, entries: &[Entry], systems: &[&str]) -> bool {
    let is_illness =
        |entry: &Entry| systems[usize::from(entry.system)] == system::ICD10CM && icd::is_illness(entry.code);
    entry.class == Class::Disorder
        || is_illness(entry)
        || entry.maps.iter().any(|&id| is_illness(&entries[id as usize]))
}

#[derive(Default)]
struct Index {
    spellings: Vec<(String, Hit)>,
    meanings: Vec<(String, Hit)>,
    words: FxHashSet<String>,
}

impl Index {
    fn add(&mut self, id: Id, entry: &Entry, is_problem: bool, release: &Release) {
        // A retired code that was split into new ones still heads them.
        if entry.class == Class::Other || (entry.retired && entry.unspecified.is_none()) {
            return;
        }
        let names = std::iter::once((Rank::Title, entry.title)).chain(entry.names.iter().copied());
        for (rank, name) in names.flat_map(|(rank, name)| names::forms(name, rank)) {
            let (spelling, meaning) = (words::spelling(&name), words::meaning(&name));
            if meaning.is_empty() {
                continue;
            }
            let in_prose = names::in_prose(&name, rank, entry.class, is_problem, &release.english);
            self.words.extend(spelling.split(' ').map(Into::into));
            // A meaning has no capitals to tell "MG" from milligrams.
            if in_prose != InProse::InCapitals {
                self.meanings.push((meaning.join(" "), Hit { rank, id, in_prose: InProse::Never }));
            }
            if spelling.split(' ').count() <= LONGEST_SPELLING {
                self.spellings.push((spelling, Hit { rank, id, in_prose }));
                if let Some(inverted) = names::inverted(&name).filter(|_| in_prose == InProse::Always) {
                    self.spellings
                        .push((words::spelling(&inverted), Hit { rank: rank.max(Rank::Synonym), id, in_prose }));
                }
            }
        }
    }
}

/// Joins the SNOMED CT and ICD-10-CM entries that share a name, and maps the first where no table does.
fn pair_twins(entries: &mut [Entry], meanings: &[(String, Hit)], systems: &[&str]) {
    let mut pairs = Vec::new();
    for named in meanings.chunk_by(|a, b| a.0 == b.0) {
        let of = |wanted: &'static str| {
            let entries = &*entries;
            named.iter().map(|(_, hit)| *hit).filter(move |hit| {
                let entry = &entries[hit.id as usize];
                systems[usize::from(entry.system)] == wanted && entry.class != Class::Procedure
            })
        };
        pairs.extend(of(system::SNOMED).take(8).cartesian_product(of(system::ICD10CM).take(8).collect_vec()));
    }
    let length = |hit: &Hit| entries[hit.id as usize].title.len();
    pairs.sort_by_key(|(snomed, icd)| (snomed.rank > Rank::Title, icd.rank, length(snomed), icd.id));
    for (snomed, icd) in pairs {
        let category = icd::category(entries[icd.id as usize].code);
        let concept = &entries[snomed.id as usize];
        let mut mapped = concept.maps.iter().map(|&id| icd::category(entries[id as usize].code));
        let agrees = mapped.len() == 0 || mapped.any(|mapped| mapped == category);
        if agrees && (snomed.rank <= Rank::Title || icd.rank <= Rank::Title) {
            entries[snomed.id as usize].twin.get_or_insert(icd.id);
            if icd.rank == Rank::Title {
                entries[icd.id as usize].twin.get_or_insert(snomed.id);
            }
        }
    }
}

/// Each ICD-10-CM category with its child that adds nothing but "unspecified" or "without", where it has just one.
fn unspecified_codes(entries: &[Entry], is_icd: impl Fn(&Entry) -> bool) -> Vec<(Id, Id)> {
    let children = (0..).zip(entries).filter(|(_, entry)| is_icd(entry) && (!entry.retired || !entry.maps.is_empty()));
    let children = children.filter_map(|(id, entry)| Some((*entry.parents.first()?, id))).into_group_map();
    let choose = |(parent, children): (Id, Vec<Id>)| {
        if let Some(&successor) = entries[parent as usize].maps.iter().find(|id| children.contains(id)) {
            return Some((parent, successor));
        }
        let stated = words::meaning(entries[parent as usize].title);
        let adds_nothing = |&id: &Id| {
            let title = entries[id as usize].title;
            let added = words::meaning(title).into_iter().filter(|word| !stated.contains(word));
            let added = added.filter(|word| !word.starts_with(words::DENIED)).count();
            let unspecified = title.to_lowercase().contains("unspecified");
            let by_side = children.iter().any(|&other| entries[other as usize].title.contains("right"));
            (added == 0 && (unspecified || title.contains("without")))
                || (unspecified && by_side)
                || title.ends_with("uncomplicated")
        };
        Some((parent, children.iter().copied().filter(adds_nothing).exactly_one().ok()?))
    };
    children.into_iter().filter_map(choose).collect()
}

fn name_map(names: &[(String, Hit)], encoded: &mut Vec<u8>) -> Result<Vec<u8>> {
    let mut offsets = Vec::new();
    for named in names.chunk_by(|a, b| a.0 == b.0) {
        offsets.push((&named[0].0, encoded.len() as u64));
        let hits = named.iter().map(|(_, hit)| *hit).unique_by(|hit| hit.id).collect_vec();
        *encoded = postcard::to_extend(&hits, std::mem::take(encoded)).map_err(Error::internal)?;
    }
    finite_map(offsets)
}

fn finite_map<K: AsRef<[u8]>>(sorted: impl IntoIterator<Item = (K, u64)>) -> Result<Vec<u8>> {
    Ok(fst::Map::from_iter(sorted).map_err(Error::internal)?.into_fst().into_inner())
}
