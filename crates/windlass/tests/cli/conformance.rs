//! Written and generated cases, on windlass and on OpenTofu.

use std::ops::Range;
use std::path::Path;

use windlass_conformance::{Judge, Verdict, failures, find, generate};
use windlass_testkit::{peers, plugins};

use crate::harness::WINDLASS;

#[test]
fn written_cases_agree() {
    let cases = find(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/engine"));
    assert!(cases.len() >= 60, "only {} cases were found", cases.len());
    let mirror = tempfile::tempdir().unwrap();
    let judge = Judge::new(Path::new(WINDLASS), &plugins::mirror(mirror.path(), &plugins::SELF_CONTAINED));
    let named = cases.into_iter().map(|case| (case.display().to_string(), case));
    let failed = failures(named.collect(), |case| judge.compare(&case));
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

fn assert_seeds_agree(seeds: Range<u64>, generated: fn(&Judge, u64) -> Verdict) {
    let judge = Judge::new(Path::new(WINDLASS), peers::tofu_cli_config());
    let failed =
        failures(seeds.map(|seed| (format!("seed {seed}"), seed)).collect(), |seed| generated(&judge, seed));
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

#[test]
fn generated_expressions_agree() {
    assert_seeds_agree(0..4, generate::expressions);
}

#[test]
fn generated_sequences_agree() {
    assert_seeds_agree(0..20, generate::sequence);
}
