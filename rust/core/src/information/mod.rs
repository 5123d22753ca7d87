//! Counting for transfer entropy.
