//! The columns of a table of allergies, and where their list ends.

use anamnesis_core::Status;

use super::{Reader, Sign};
use crate::prose::allergens::{self, Allergen};
use crate::prose::grammar::Class;
use crate::prose::sections::{COLUMNS, Column};

impl Reader<'_> {
    /// Steps over the heading of a column ("Substance:"), or over a whole cell that names no allergen
    /// ("Status: active"). Gives the word after it.
    pub(super) fn column(&mut self, start: usize, first: usize) -> Option<usize> {
        let context = self.context;
        let column =
            COLUMNS.at(&context.words, start).filter(|cue| !matches!(cue.meaning, Column::Short | Column::Unlike))?;
        if context.word(column.end) != ":" {
            return Some(column.end).filter(|&end| context.is_border(end) && self.names.problem_at(start).is_none());
        }
        let cell = column.end + 1;
        if column.meaning == Column::Allergen {
            return Some(cell);
        }
        let end = (cell..context.words.len()).find(|&index| matches!(context.word(index), ";" | "|" | ")"));
        let is_over = COLUMNS.at(&context.words, cell).is_some_and(|cue| cue.meaning == Column::Over);
        if let Some(fact) = self.facts[first..].last_mut().filter(|_| column.meaning == Column::Status && is_over) {
            fact.status = Status::Resolved;
        }
        let mut next = cell;
        // In "penicillin, reaction: rash, sulfa", the cell ends before the next allergen.
        while next < end.unwrap_or(context.words.len())
            && (end.is_some() || allergens::known_at(context, self.names, next).is_none())
        {
            let reaction = self.reaction_at(next);
            next = reaction.as_ref().map_or(next + 1, |reaction| reaction.end);
            reaction.into_iter().for_each(|reaction| self.add_reaction(first, reaction));
        }
        Some(next)
    }

    /// "Diet: regular", "was treated with ...": the list has ended without a heading that is known.
    pub(super) fn is_past_list(&self) -> bool {
        let (context, words) = (self.context, self.context.first..self.context.words.len());
        let allergen = words.clone().find(|&index| allergens::known_at(context, self.names, index).is_some());
        let opening = context.first..allergen.unwrap_or(words.end);
        let has_label = opening.clone().any(|index| context.word(index) == ":")
            && COLUMNS.at(&context.words, context.first).is_none();
        let has_verb = opening.clone().any(|index| context.class(index) == Some(Class::Auxiliary));
        let tells_reaction = self
            .cues
            .iter()
            .any(|cue| matches!(cue.meaning, Sign::Reaction | Sign::Effect | Sign::AllergicTo | Sign::Allergy));
        !context.has_heading() && (has_label || has_verb) && !tells_reaction
    }

    /// A drug with a dose, in a later sentence under the heading: the list has ended without a new heading.
    pub(super) fn is_prescription(&self, allergen: &Allergen) -> bool {
        let has_dose = self.context.words.get(allergen.span.end).is_some_and(|word| word.number().is_some());
        has_dose
            && !self.context.has_heading()
            && !(0..self.context.words.len()).any(|index| self.reaction_at(index).is_some())
    }
}
