//! A range and, on the next line, a version: as charts, providers and modules write them.

#![no_main]

use windlass_config::version::{Constraints, parse_version};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (range, version) = text.split_once('\n').unwrap_or((text, "1.2.3"));
    windlass_template::semver::satisfies(version, range);
    for constraints in [range.parse(), Constraints::of_module(range)].into_iter().flatten() {
        let locked: Constraints = constraints.to_string().parse().expect("the lock file's form parses");
        if let Some((version, _)) = parse_version(version) {
            assert_eq!(locked.allows(&version), constraints.allows(&version), "{locked}");
        }
    }
});
