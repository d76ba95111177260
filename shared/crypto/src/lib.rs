//! The key hierarchy and sealing.
