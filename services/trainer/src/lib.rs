//! Data sets, training, and the gate that an adapter must pass to go live.
