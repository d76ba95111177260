//! Rate limits, by tenant. Each server process counts for itself.

use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anamnesis_core::{Code, Error, Result, TenantId};
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, Quota, RateLimiter};
use moka::sync::Cache;

const REFUSALS_RECORDED_PER_MINUTE: NonZeroU32 = NonZeroU32::new(60).unwrap();
const SIGN_INS_PER_SECOND: NonZeroU32 = NonZeroU32::new(20).unwrap();

pub(super) fn count_request(tenant: TenantId, per_second: NonZeroU32) -> Result<()> {
    static LIMITERS: LazyLock<Cache<(TenantId, NonZeroU32), Arc<DefaultDirectRateLimiter>>> =
        LazyLock::new(|| Cache::builder().time_to_idle(Duration::from_secs(60)).build());
    let limiter =
        LIMITERS.get_with((tenant, per_second), || Arc::new(RateLimiter::direct(Quota::per_second(per_second))));
    limiter
        .check()
        .map_err(|_| Error::new(Code::RateLimited, format!("this tenant may send {per_second} requests a second")))
}

/// Anyone can ask to sign in, and must not be able to flood the identity provider that way.
pub(crate) fn count_sign_in(tenant: TenantId) -> Result<()> {
    static LIMITER: LazyLock<DefaultKeyedRateLimiter<TenantId>> =
        LazyLock::new(|| RateLimiter::keyed(Quota::per_second(SIGN_INS_PER_SECOND)));
    LIMITER.check_key(&tenant).map_err(|_| Error::new(Code::RateLimited, "too many sign-ins at once: try again"))
}

/// Anyone can send a bad token, and must not be able to fill the log that way.
pub(super) fn may_record_refusal(tenant: TenantId) -> bool {
    static LIMITER: LazyLock<DefaultKeyedRateLimiter<TenantId>> =
        LazyLock::new(|| RateLimiter::keyed(Quota::per_minute(REFUSALS_RECORDED_PER_MINUTE)));
    LIMITER.check_key(&tenant).is_ok()
}
