//! Types, values, unknowns, marks, conversion and addresses.
