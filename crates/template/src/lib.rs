//! Go text/template and Sprig.
