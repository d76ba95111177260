//! The pieces of a question, and the taking of them one by one, so that none is used twice or left behind.

use anamnesis_memory::query::{End, Field, Fit, Naming, Pick, Stretch, Topic, Window};

use super::idioms;
use super::lexicon::{Ask, Meaning};

#[derive(Clone, PartialEq)]
pub(super) enum Piece {
    Word(Meaning),
    Name(Name),
    Window(Window),
    Number(f64),
    /// "140/90".
    Pressure(f64, f64),
    Unit(String),
    /// "Within two days", in hours.
    Reach(f64),
    /// "Day 2", "the first 48 hours".
    Stretch(Stretch),
    Relative(String),
    Pick(Pick),
    /// "Other than insulin and heparin".
    Except(Vec<Name>),
}

#[derive(Clone, PartialEq)]
pub(super) struct Name {
    pub text: String,
    /// What it may name, the best fit first.
    pub namings: Vec<(Fit, Naming)>,
}

impl Name {
    pub fn may_be(&self, naming: Naming) -> bool {
        self.namings.iter().any(|(_, own)| *own == naming)
    }

    pub fn fit(&self, topic: Topic) -> Option<Fit> {
        self.namings.iter().find(|(_, own)| *own == Naming::Topic(topic)).map(|(fit, _)| *fit)
    }

    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.namings
            .iter()
            .filter_map(|(_, naming)| if let Naming::Topic(topic) = naming { Some(*topic) } else { None })
    }
}

impl Piece {
    pub fn is(&self, meaning: &Meaning) -> bool {
        matches!(self, Self::Word(own) if own == meaning)
    }

    pub fn is_glue(&self) -> bool {
        matches!(self, Self::Word(meaning) if meaning.is_glue())
    }

    /// Whether it says what a clause is about.
    pub fn is_subject(&self) -> bool {
        matches!(self, Self::Name(_) | Self::Word(Meaning::Topic(_) | Meaning::Test | Meaning::Stay))
    }

    /// Whether it ties what follows to what is asked.
    pub fn is_tie(&self) -> bool {
        matches!(self, Self::Reach(_) | Self::Word(Meaning::After | Meaning::Before | Meaning::Same(_)))
    }

    pub fn is_visit(&self) -> bool {
        self.is(&Meaning::Stay) || matches!(self, Self::Word(Meaning::Topic(topic)) if topic.is_visit())
    }

    /// Whether it asks for a length of time, or may.
    pub fn is_of_length(&self) -> bool {
        matches!(self, Self::Word(Meaning::Ask(Ask::HowLong) | Meaning::TimeUnit(_) | Meaning::Field(Field::Time)))
    }

    /// A small whole number.
    pub fn count(&self) -> Option<u32> {
        match self {
            Self::Number(number) if number.fract() == 0.0 && (1.0..1000.0).contains(number) => Some(*number as u32),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Pieces(pub Vec<Piece>);

/// Takes every piece that matches the pattern, and gives what each yields.
macro_rules! take {
    ($pieces:expr, $pattern:pat $(if $guard:expr)? => $found:expr) => {
        $pieces.take_each(|piece| match piece {
            $pattern $(if $guard)? => Some($found),
            _ => None,
        })
    };
}
pub(super) use take;

impl Pieces {
    /// Drops filler, and joins the words of an order: "second to last", "last three", "three highest".
    pub fn new(mut pieces: Vec<Piece>) -> Self {
        idioms::read(&mut pieces);
        let (mut joined, mut rest) = (Vec::new(), pieces.as_slice());
        while let Some(first) = rest.first() {
            let (piece, used) = pick_at(rest).map_or((first.clone(), 1), |(pick, used)| (Piece::Pick(pick), used));
            joined.push(piece);
            rest = &rest[used..];
        }
        Self(joined)
    }

    pub fn find(&self, meaning: &Meaning) -> Option<usize> {
        self.0.iter().position(|piece| piece.is(meaning))
    }

    pub fn has(&self, meaning: &Meaning) -> bool {
        self.find(meaning).is_some()
    }

    /// Whether it was there.
    pub fn take(&mut self, meaning: &Meaning) -> bool {
        !take!(self, Piece::Word(own) if own == meaning => ()).is_empty()
    }

    /// A thing said twice counts once.
    pub fn take_each<T: PartialEq>(&mut self, mut read: impl FnMut(&Piece) -> Option<T>) -> Vec<T> {
        let mut found = Vec::new();
        self.0.retain(|piece| {
            let Some(value) = read(piece) else { return true };
            if !found.contains(&value) {
                found.push(value);
            }
            false
        });
        found
    }

    /// Takes the first run of pieces that `read` accepts. It says what it found, and how many pieces that took.
    pub fn take_run<T>(&mut self, read: impl Fn(&[Piece]) -> Option<(T, usize)>) -> Option<T> {
        let (at, (found, used)) = (0..self.0.len()).find_map(|at| Some((at, read(&self.0[at..])?)))?;
        self.0.drain(at..at + used);
        Some(found)
    }

    /// Takes out the piece at `at`, and returns those after it.
    pub fn split_off(&mut self, at: usize) -> Self {
        let rest = self.0.split_off(at + 1);
        self.0.pop();
        Self(rest)
    }

    /// `Some` if nothing that matters is left.
    pub fn spent(&self) -> Option<()> {
        self.0.iter().all(Piece::is_glue).then_some(())
    }
}

/// `None` if there are several.
pub(super) fn at_most_one<T>(mut found: Vec<T>) -> Option<Option<T>> {
    (found.len() <= 1).then(|| found.pop())
}

fn pick_at(pieces: &[Piece]) -> Option<(Pick, usize)> {
    use Meaning::{End as From, Nth, Penultimate, Times};
    use Piece::Word;
    let nth = |from: End, place: u32| Pick { skip: place - 1, ..from.into() };
    let several = |from: &End, number: &Piece| Some((Pick { take: number.count()?, ..(*from).into() }, 2));
    match pieces {
        [Word(Nth(place)), Word(From(from)), ..] => Some((nth(*from, *place), 2)),
        [Word(Nth(place)), Word(Meaning::From), Word(From(from)), ..] => Some((nth(*from, *place), 3)),
        [Word(Nth(place)), ..] => Some((nth(End::First, *place), 1)),
        // "The top three most common".
        [Word(From(End::Highest)), number @ Piece::Number(_), Word(From(End::Commonest)), ..] => {
            Some((several(&End::Commonest, number)?.0, 3))
        }
        [Word(Penultimate), ..] => Some((nth(End::Last, 2), 1)),
        [Word(From(from)), number @ Piece::Number(_), rest @ ..]
            if !rest.first().is_some_and(|next| next.is(&Times)) =>
        {
            several(from, number)
        }
        [number @ Piece::Number(_), Word(From(End::Commonest)), ..] => several(&End::Commonest, number),
        [
            number @ Piece::Number(_),
            Word(From(from)),
            Piece::Name(_) | Word(Meaning::Topic(_) | Meaning::Field(_)),
            ..,
        ] => several(from, number),
        [Word(From(from)), ..] => Some(((*from).into(), 1)),
        _ => None,
    }
}
