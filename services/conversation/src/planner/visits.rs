//! The visits that a clause speaks of: "her first stay in the ICU during the last admission".

use anamnesis_memory::query::{End, Pick, Selection, State, Topic};

use super::lexicon::Meaning;
use super::pieces::{Piece, Pieces};

#[derive(Clone, Copy, Default)]
struct Mention {
    /// `None` for a bare "visit" or "stay".
    setting: Option<Topic>,
    /// Whether it has the word "visit" or "stay" itself.
    has_noun: bool,
    is_stay: bool,
    pick: Option<Pick>,
    state: Option<State>,
}

/// Takes the mentions and makes one selection of them. The outer `None` is for mentions that contradict each other.
pub(super) fn take(pieces: &mut Pieces, implied: Option<Topic>) -> Option<Option<Selection>> {
    let mut mentions = Vec::new();
    while let Some(mention) = pieces.take_run(mention_at) {
        mentions.push(mention);
    }
    let (mut inner, mut outer) = (None::<Mention>, None::<Mention>);
    mentions.sort_by_key(|mention| mention.setting.is_none());
    for mention in mentions {
        // A bare "first visit" beside "the ICU" is the first ICU stay. Beside "the last unit" it holds that unit.
        let is_on_unit = |inner: Mention| {
            inner.setting == Some(Topic::Unit) && mention.is_stay && outer.is_some() && !inner.is_placed()
        };
        let completes = |inner: Mention| {
            is_on_unit(inner)
                || !mention.is_placed()
                || inner.setting != Some(Topic::Unit) && !inner.has_noun && !inner.is_placed()
        };
        let is_inner = mention.setting.map_or(inner.is_some_and(completes), |setting| setting != Topic::Admission);
        let slot = if is_inner { &mut inner } else { &mut outer };
        *slot = Some(slot.unwrap_or_default().merged(mention)?);
    }
    Some(match (inner, outer) {
        (Some(inner), Some(outer)) if outer.is_placed() => {
            Some(Selection { during: Some(Box::new(outer.selection(None))), ..inner.selection(None) })
        }
        (Some(only), _) | (None, Some(only)) => Some(only.selection(implied)),
        (None, None) => implied.map(Selection::of),
    })
}

fn mention_at(pieces: &[Piece]) -> Option<(Mention, usize)> {
    let mut mention = Mention::default();
    match pieces.first()? {
        Piece::Pick(pick) if !matches!(pick.from, End::Highest | End::Lowest | End::Commonest) => {
            mention.pick = Some(*pick)
        }
        Piece::Word(Meaning::This | Meaning::Current) => mention.state = Some(State::Current),
        Piece::Word(Meaning::Previous) => (mention.pick, mention.state) = (Some(End::Last.into()), Some(State::Ended)),
        _ => {}
    }
    let lead = usize::from(mention.is_placed());
    let mut used = lead;
    for piece in &pieces[lead..] {
        match piece {
            Piece::Word(Meaning::Stay) => (mention.has_noun, mention.is_stay) = (true, true),
            Piece::Word(Meaning::Topic(Topic::Visit)) => mention.has_noun = true,
            Piece::Word(Meaning::Topic(Topic::Admission)) => {
                mention.setting = mention.setting.or(Some(Topic::Admission))
            }
            Piece::Word(Meaning::Topic(setting))
                if setting.is_visit() && mention.setting.is_none_or(|own| own == Topic::Admission) =>
            {
                mention.setting = Some(*setting);
            }
            _ => break,
        }
        used += 1;
    }
    // In "the last ICU glucose", it is the glucose that is last.
    let qualifies =
        !mention.has_noun && matches!(pieces.get(used), Some(Piece::Name(name)) if name.fit(Topic::Result).is_some());
    (used > lead && !(qualifies && mention.pick.is_some())).then_some((mention, used))
}

impl Mention {
    fn is_placed(self) -> bool {
        self.pick.is_some() || self.state.is_some()
    }

    fn merged(self, other: Self) -> Option<Self> {
        fn agreed<T: PartialEq>(one: Option<T>, other: Option<T>) -> Option<Option<T>> {
            (one.is_none() || other.is_none() || one == other).then(|| one.or(other))
        }
        Some(Self {
            setting: agreed(self.setting, other.setting)?,
            has_noun: self.has_noun || other.has_noun,
            is_stay: self.is_stay || other.is_stay,
            pick: agreed(self.pick, other.pick)?,
            state: agreed(self.state, other.state)?,
        })
    }

    fn selection(self, implied: Option<Topic>) -> Selection {
        let bare = if self.is_stay { Topic::Admission } else { Topic::Visit };
        Selection {
            state: self.state,
            pick: self.pick.into_iter().collect(),
            ..Selection::of(self.setting.or(implied).unwrap_or(bare))
        }
    }
}
