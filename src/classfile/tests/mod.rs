mod accessors;
mod decoding;
mod format_checks;
mod text;
