//! The last pass over a page's white space.

/// Drops a lone space at the end of a line (two are a line break in Markdown), keeps at most one empty line
/// in a row, and keeps none at the end.
pub fn tidy(page: &str) -> String {
    let mut out = String::with_capacity(page.len());
    let mut endings: Vec<&str> = Vec::new();
    let mut may_drop = false;
    for line in page.trim_end_matches(' ').split_inclusive('\n') {
        let text = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
        let ending = &line[text.len()..];
        // A line that is only a line break goes, but never two of them in a row.
        if std::mem::replace(&mut may_drop, true) && text == "  " {
            may_drop = false;
            continue;
        }
        let text = text.strip_suffix(' ').filter(|rest| !rest.ends_with(' ')).unwrap_or(text);
        if !text.is_empty() {
            match endings[..] {
                [_, _, .., last] => out.extend([last, last]),
                _ => out.extend(endings.iter().copied()),
            }
            endings.clear();
            out.push_str(text);
        }
        endings.extend((!ending.is_empty()).then_some(ending));
    }
    if let [only] = endings[..] {
        out.push_str(only);
    }
    out
}
