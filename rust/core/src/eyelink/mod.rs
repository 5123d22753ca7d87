//! The samples and recording blocks of an EyeLink ASC file.
//!
//! Messages and events are a hundredth of the lines, and are handed on as text.

mod fields;
mod parser;
#[cfg(test)]
mod tests;

pub use parser::{Block, Eyes, Parsed, Parser};
