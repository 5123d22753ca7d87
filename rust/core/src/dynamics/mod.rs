//! Neighbour searches, divergence and surrogates.
