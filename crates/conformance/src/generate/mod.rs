//! Cases made from a seed.

mod expression;
mod sequence;

use std::path::Path;
use std::{fs, io};

use fastrand::Rng;
use tempfile::TempDir;

use crate::{Judge, Verdict};

const EXPRESSIONS: usize = 150;
const STEPS: usize = 4;

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

/// Compares a case, which is kept for a look if the engines differ.
fn judged(judge: &Judge, case: TempDir) -> Verdict {
    let mut differences = judge.compare(case.path())?;
    if !differences.is_empty() {
        differences.insert(0, format!("the case is in {}", case.keep().display()));
    }
    Ok(differences)
}

/// Random expressions over known, unknown and sensitive values: first each under `try`, and then
/// bare, if it gave no error, since `try` hides what is known of a partly unknown result.
pub fn expressions(judge: &Judge, seed: u64) -> Verdict {
    let mut random = Rng::with_seed(seed);
    let expressions: Vec<_> = (0..EXPRESSIONS).map(|_| expression::any(&mut random)).collect();
    let case_of = |expressions: &mut dyn Iterator<Item = (usize, String)>| {
        let resources =
            expressions.map(|(at, it)| format!("resource \"terraform_data\" \"e{at}\" {{ input = {it} }}\n"));
        let case = TempDir::new()?;
        write(
            &case.path().join("1/main.tf"),
            &(expression::PRELUDE.to_owned() + &resources.collect::<String>()),
        )?;
        io::Result::Ok(case)
    };
    let guarded = case_of(&mut expressions.iter().map(|it| format!("try({it}, \"failed\")")).enumerate())?;
    let oracle = judge.oracle.tell(guarded.path(), &judge.oracle)?.facts.0;
    let succeeded = |(at, _): &(usize, String)| {
        let name = format!("1 then managed terraform_data e{at} ");
        oracle.contains_key(&format!("{name} sensitive"))
            && oracle.get(&format!("{name} attributes.input.value")).is_none_or(|it| it != "\"failed\"")
    };
    let bare: Vec<_> = expressions.into_iter().enumerate().filter(succeeded).collect();
    if bare.is_empty() {
        return Err(io::Error::other(format!("OpenTofu refuses the case in {}", guarded.keep().display())));
    }
    Ok([judged(judge, guarded)?, judged(judge, case_of(&mut bare.into_iter())?)?].concat())
}

/// A configuration that is edited at random between applies.
pub fn sequence(judge: &Judge, seed: u64) -> Verdict {
    let (mut random, case) = (Rng::with_seed(seed), TempDir::new()?);
    let mut world = sequence::World::new(&mut random);
    for step in 1..=STEPS {
        for (name, text) in world.files(&mut random, step > 1) {
            write(&case.path().join(step.to_string()).join(name), &text)?;
        }
        world.edit(&mut random);
    }
    judged(judge, case)
}
