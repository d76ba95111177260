//! What a privacy officer asks for.

mod audit;
mod erasure;
mod exports;
mod merges;
mod restriction;

use crate::harness::Product;

impl Product {
    /// The number of the latest audit event in which this user asked a question.
    fn last_question_of(&self, user: &str) -> String {
        let log = self.cli(&["audit", "export", "--user", user]);
        log.lines().rfind(|line| line.contains(",ask,allowed")).unwrap().split(',').next().unwrap().into()
    }
}
