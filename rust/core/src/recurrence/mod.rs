//! Recurrence bits, their lines and their networks.
