//! Overload. A request takes a seat or is refused at once, so no queue can grow behind the server.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anamnesis_core::{Code, Error, Result};

use crate::error::{Failure, Reply};
use crate::metrics::{IN_FLIGHT, SHED};

pub struct Admission {
    seats: usize,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    in_all: usize,
    by_tenant: HashMap<String, usize>,
}

/// It is free again when this is dropped.
pub(crate) struct Seat {
    admission: Arc<Admission>,
    tenant: Option<String>,
}

impl Admission {
    pub(crate) fn new(seats: NonZeroUsize) -> Self {
        Self { seats: seats.get(), taken: Mutex::default() }
    }

    pub(crate) fn seat(self: Arc<Self>) -> Reply<Seat> {
        let mut taken = self.taken();
        if taken.in_all == self.seats {
            SHED.with_label_values(&["process"]).inc();
            return Err(Failure::overload());
        }
        taken.in_all += 1;
        IN_FLIGHT.inc();
        drop(taken);
        Ok(Seat { admission: self, tenant: None })
    }

    fn taken(&self) -> MutexGuard<'_, Taken> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seat {
    /// No tenant gets the last quarter of the seats, so the others are still served while it is stuck or floods.
    pub(crate) fn give_to(&mut self, tenant: &str) -> Result<()> {
        let (most, mut taken) = (self.admission.seats - self.admission.seats / 4, self.admission.taken());
        let held = taken.by_tenant.entry(tenant.into()).or_default();
        if *held == most {
            SHED.with_label_values(&["tenant"]).inc();
            return Err(Error::new(Code::RateLimited, format!("this tenant has {most} requests under way already")));
        }
        *held += 1;
        self.tenant = Some(tenant.into());
        Ok(())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = self.admission.taken();
        taken.in_all -= 1;
        IN_FLIGHT.dec();
        if let Some(held) = self.tenant.as_ref().and_then(|tenant| taken.by_tenant.get_mut(tenant)) {
            *held -= 1;
        }
    }
}
