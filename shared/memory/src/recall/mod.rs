//! recall
pub struct Index;
