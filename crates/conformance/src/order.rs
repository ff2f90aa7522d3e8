//! Holding the order of windlass's operations against OpenTofu's apply graph.

use std::collections::{BTreeSet, HashMap};

/// The line at which each operation of an apply's log began and ended, by its name in the graph.
fn times(log: &str) -> HashMap<String, [Option<usize>; 2]> {
    const EVENTS: [(&str, &str, usize); 6] = [
        ("Creating...", "", 0),
        ("Modifying...", "", 0),
        ("Destroying...", " (destroy)", 0),
        ("Creation complete", "", 1),
        ("Modifications complete", "", 1),
        ("Destruction complete", " (destroy)", 1),
    ];
    let mut times = HashMap::<String, [Option<usize>; 2]>::new();
    for (at, (subject, event)) in log.lines().filter_map(|line| line.split_once(": ")).enumerate() {
        if let Some((_, suffix, side)) = EVENTS.iter().find(|(words, ..)| event.starts_with(words)) {
            let address = subject.split(" (deposed").next().unwrap_or(subject);
            // An instance with several deposed objects has several destroys, which the log cannot tell apart.
            let time = &mut times.entry(format!("{address}{suffix}")).or_default()[*side];
            *time = if time.is_some() { Some([usize::MAX, 0][*side]) } else { Some(at) };
        }
    }
    times
}

/// Each operation in the log that began before one that the graph puts first had ended.
pub fn violations(graph: &str, log: &str) -> Vec<String> {
    let name =
        |quoted: &str| quoted.trim().trim_matches('"').trim_start_matches("[root] ").replace("\\\"", "\"");
    let mut waits = HashMap::<String, Vec<String>>::new();
    for (later, earlier) in graph.lines().filter_map(|line| line.split_once(" -> ")) {
        waits.entry(name(later)).or_default().push(name(earlier));
    }
    let times = times(log);
    let time = |node: &str, side: usize| {
        let operation = node
            .split_once(" (destroy")
            .map_or(node.to_owned(), |(address, _)| format!("{address} (destroy)"));
        times.get(&operation)?[side]
    };
    let mut found = Vec::new();
    for (later, began) in waits.keys().filter_map(|node| Some((node, time(node, 0)?))) {
        let (mut earlier, mut pending) = (BTreeSet::new(), vec![later]);
        while let Some(node) = pending.pop() {
            pending.extend(waits.get(node).into_iter().flatten().filter(|it| earlier.insert(*it)));
        }
        let late = earlier.into_iter().filter(|node| time(node, 1).is_some_and(|ended| ended > began));
        found.extend(late.map(|node| format!("order: {later} began before {node} had ended")));
    }
    found.sort();
    found
}
