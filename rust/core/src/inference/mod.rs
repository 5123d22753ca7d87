//! The replicate loops behind bands and tests.
