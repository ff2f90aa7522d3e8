//! `kill -9` at seeded points of an apply. `WINDLASS_KILLS` sets how many there are on each store.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::places::{self, Place};

const LAYERS: usize = 10;

/// It takes long enough for a snapshot to be written on the way.
fn layers() -> String {
    let layer = |at: usize| {
        let below = if at == 0 { String::new() } else { format!("terraform_data.slow{}", at - 1) };
        format!(
            "resource \"terraform_data\" \"quick{at}\" {{\ncount = 4\ndepends_on = [{below}]\n}}\n\
             resource \"terraform_data\" \"slow{at}\" {{\ndepends_on = [terraform_data.quick{at}]\n\
             provisioner \"local-exec\" {{ command = \"test -f quickly || sleep 0.12\" }}\n}}\n"
        )
    };
    (0..LAYERS).map(layer).collect()
}

fn survives_kills(place: fn(&str) -> Place, is_remote: bool) {
    let count: u32 = std::env::var("WINDLASS_KILLS").map_or(4, |it| it.parse().unwrap());
    let (timed, started) = (place("kill-timing").initialised(&layers()), Instant::now());
    timed.run("apply -auto-approve").ok();
    let whole = started.elapsed();
    for seed in 0..count {
        let place = place(&format!("kill-{seed}"));
        let mut folder = place.initialised(&layers());
        let mut apply = folder.command("apply -auto-approve").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(apply.stdout.take().unwrap()).lines().map_while(Result::ok);
        // Steps of the golden ratio spread evenly. A quarter aim at the locking and a quarter at the last writes.
        let (share, mut seen) = ((f64::from(seed) * 0.618_034).fract(), Vec::new());
        let pause = match seed % 4 {
            0 => whole.mul_f64(share / 10.0),
            1 => {
                let last = format!("slow{}: Provisioning", LAYERS - 1);
                seen.extend(lines.by_ref().take_while(|line| !line.contains(&last)));
                Duration::from_millis(115) + Duration::from_millis(80).mul_f64(share)
            }
            _ => whole.mul_f64(share),
        };
        std::thread::sleep(pause);
        apply.kill().unwrap();
        apply.wait().unwrap();
        seen.extend(lines);
        if is_remote && seed % 8 < 4 {
            folder = place.initialised(&layers());
        }
        folder.write("quickly", "");
        let again = folder.run("apply -auto-approve").ok().out;
        for (addr, _) in seen.iter().filter_map(|line| line.split_once(": Creation complete")) {
            assert!(!again.contains(&format!("{addr}: Creating")), "seed {seed} forgot {addr}");
        }
        folder.run("plan -detailed-exitcode").ok();
    }
}

#[test]
fn local() {
    survives_kills(|_| Place::default(), false);
}

#[test]
fn pg() {
    survives_kills(places::pg, true);
}

#[test]
fn kubernetes() {
    survives_kills(places::kubernetes, true);
}

#[test]
fn s3_with_dynamodb() {
    survives_kills(|name| places::s3(name, places::TABLE), true);
}
