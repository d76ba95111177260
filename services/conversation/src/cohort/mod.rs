//! Cohort jobs.
