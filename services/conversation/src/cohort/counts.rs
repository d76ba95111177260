//! Counts that can be published: no cell of 1 to 10 is shown, or can be worked out from the others.

use anamnesis_core::{AnswerStatus, AnswerValue};
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::Row;

const SMALLEST_SHOWN: usize = 11;

#[derive(Serialize, ToSchema)]
pub struct Counts {
    /// The denominator. `null` if it is 1 to 10.
    pub patients: Option<usize>,
    pub groups: Vec<Group>,
    /// The groups that are not shown, together. `null` where the denominator is.
    pub others: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Group {
    /// `null` for patients who have an error instead of an answer.
    pub status: Option<AnswerStatus>,
    pub values: Vec<AnswerValue>,
    pub patients: usize,
}

impl Counts {
    pub fn of(rows: &[Row]) -> Self {
        let answers = rows
            .iter()
            .map(|row| row.answer.as_ref().map_or((None, &[][..]), |answer| (Some(answer.status), &answer.values[..])));
        let alike = answers.into_group_map_by(|answer| serde_json::json!(answer).to_string());
        let mut groups = alike
            .into_iter()
            .sorted_by(|(one, these), (other, those)| those.len().cmp(&these.len()).then(one.cmp(other)))
            .map(|(_, same)| Group { status: same[0].0, values: same[0].1.to_vec(), patients: same.len() })
            .collect_vec();
        let mut others = 0;
        while let Some(group) =
            groups.pop_if(|group| group.patients < SMALLEST_SHOWN || (1..SMALLEST_SHOWN).contains(&others))
        {
            others += group.patients;
        }
        let is_shown = !(1..SMALLEST_SHOWN).contains(&rows.len());
        Self { patients: is_shown.then_some(rows.len()), groups, others: is_shown.then_some(others) }
    }
}

#[cfg(test)]
mod tests {
    use anamnesis_core::{Answer, PatientId};

    use super::*;

    fn counted(sizes: &[usize]) -> (Option<usize>, Vec<usize>, Option<usize>) {
        let row = |value: usize| {
            let answer =
                Answer { values: vec![AnswerValue::Count(value as u64)], ..Answer::new(AnswerStatus::Answered, "") };
            Row { patient: PatientId::random(), answer: Some(answer), error: None }
        };
        let counts = Counts::of(
            &sizes.iter().enumerate().flat_map(|(value, size)| (0..*size).map(move |_| row(value))).collect_vec(),
        );
        (counts.patients, counts.groups.iter().map(|group| group.patients).collect(), counts.others)
    }

    #[test]
    fn a_small_cell_takes_the_next_smallest_with_it() {
        assert_eq!(counted(&[40, 11]), (Some(51), vec![40, 11], Some(0)));
        assert_eq!(counted(&[40, 12, 3]), (Some(55), vec![40], Some(15)));
        assert_eq!(counted(&[40, 6, 6]), (Some(52), vec![40], Some(12)));
        assert_eq!(counted(&[7, 2]), (None, vec![], None));
    }
}
