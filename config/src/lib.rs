//! The pipeline spec of Potok: its types, parsing and validation.
