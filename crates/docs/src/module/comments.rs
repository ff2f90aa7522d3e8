//! Documentation that is kept in comments.

use windlass_syntax::Span;

/// The unindented `#` or `//` lines directly above a block, as one line.
pub fn above(block: &Span) -> String {
    let earlier = (1..block.start().line).rev().map_while(|number| block.source().line(number));
    let mut lines: Vec<_> = earlier
        .map_while(|line| {
            let after_hash = line.strip_prefix('#');
            after_hash.unwrap_or(line).strip_prefix("//").or(after_hash).map(str::trim)
        })
        .collect();
    lines.reverse();
    lines.join(" ")
}

pub fn is_ignored(block: &Span) -> bool {
    above(block).contains("terraform-docs-ignore")
}

/// The text of the `/* ... */` comment that opens a file, whose lines each start with a star.
pub fn opening(file: &str) -> String {
    let starts = |line: &str, marks: [&str; 2]| marks.iter().any(|mark| line.trim_start().starts_with(mark));
    let comment = file.lines().take_while(|line| starts(line, ["/*", "*"]));
    let text =
        comment.filter(|line| !starts(line, ["/*", "*/"])).map(|line| match line.trim_start_matches(' ') {
            line if line.trim() == "*" => "",
            line => line.strip_prefix("* ").unwrap_or(line),
        });
    text.collect::<Vec<_>>().join("\n")
}
