//! How much memory there is, and allocation that fails without aborting.

use sysinfo::System;

use crate::{Error, Result};

/// The bytes that this process can still take without swapping or passing its container's limit.
pub fn available_bytes() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| {
        limits.total_memory.saturating_sub(limits.rss)
    });
    // Zero is what sysinfo reports on systems that it cannot read.
    (system.total_memory() > 0).then(|| system.available_memory().min(in_container))
}

/// `Vec::with_capacity(len)` for sizes that the input decides.
pub fn reserved<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| Error::Memory {
        bytes: len.saturating_mul(size_of::<T>()),
    })?;
    Ok(items)
}

/// `vec![value; len]` for sizes that the input decides.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = reserved(len)?;
    items.resize(len, value);
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_allocation_is_an_error() {
        let len = usize::MAX / 16;
        assert_eq!(filled(0.0, len), Err(Error::Memory { bytes: len * 8 }));
    }
}
