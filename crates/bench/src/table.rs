//! The results, as Markdown.

use crate::measure::Sample;
use crate::stage::{Program, Results};
use crate::workloads::Workload;

/// With three digits.
fn seconds(sample: &Sample) -> String {
    format!("{:.*}", (2.0 - sample.seconds.log10().floor()).clamp(0.0, 4.0) as usize, sample.seconds)
}

fn times(ratio: f64) -> String {
    format!("{ratio:.*}×", usize::from(ratio < 20.0))
}

pub fn begin_comparison() {
    println!(
        "| Workload | Step | windlass (s) | Peers (s) | Ratio | Goal | windlass (MB) | Leaner peer (MB) |"
    );
    println!("{}|", "| --- ".repeat(8));
}

pub fn compare(workload: &Workload, peers: &[Program], results: &Results) {
    for (step, samples) in workload.steps.iter().zip(results).filter(|(step, _)| !step.label.is_empty()) {
        let (ours, theirs) = (&samples[0], &samples[1..]);
        let least =
            |figure: fn(&Sample) -> f64| theirs.iter().map(figure).reduce(f64::min).unwrap_or(f64::NAN);
        let each: Vec<_> =
            peers.iter().zip(theirs).map(|(peer, it)| format!("{} {}", peer.name(), seconds(it))).collect();
        let ratio = least(|it| it.seconds) / ours.seconds;
        let row = format!(
            "| {} | {} | {} | {} | {} | {}×{} | {:.0} | {:.0} |",
            workload.title(),
            step.label,
            seconds(ours),
            each.join(", "),
            times(ratio),
            step.goal,
            if ratio < step.goal { ", missed" } else { "" },
            ours.megabytes,
            least(|it| it.megabytes),
        );
        // Without peers there is nothing to compare with.
        println!("{}", row.replace("NaN×", "").replace("NaN", ""));
    }
}

pub fn begin_growth() {
    println!("\n| Workload | Step | Seconds | At ten times the size | Time | Memory | MB at that size |");
    println!("{}|", "| --- ".repeat(7));
}

pub fn grow(workload: &Workload, small: &Results, large: &Results) {
    for ((step, few), many) in workload.steps.iter().zip(small).zip(large) {
        let (few, many, title) = (&few[0], &many[0], workload.title());
        let [time, memory] = [many.seconds / few.seconds, many.megabytes / few.megabytes].map(times);
        let (label, most) = (step.label, many.megabytes);
        println!(
            "| {title} | {label} | {} | {} | {time} | {memory} | {most:.0} |",
            seconds(few),
            seconds(many)
        );
    }
}
