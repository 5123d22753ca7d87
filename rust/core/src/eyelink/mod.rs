//! The EyeLink ASC parser.
