//! Strict RFC 4180 CSV. Lenient readers guess at stray quotes, where `csvdecode` must refuse them.

#[derive(Debug, thiserror::Error)]
#[error("line {line} of the CSV {problem}")]
pub struct CsvError {
    line: usize,
    problem: &'static str,
}

/// The records, which all have as many fields as the first. Empty lines are skipped.
pub fn parse(text: &str) -> Result<Vec<Vec<String>>, CsvError> {
    let text = text.strip_suffix('\r').unwrap_or(text).replace("\r\n", "\n");
    let error = |rest: &str, problem| CsvError {
        line: text[..text.len() - rest.len()].matches('\n').count() + 1,
        problem,
    };
    let mut records: Vec<Vec<String>> = Vec::new();
    let mut rest = text.trim_start_matches('\n');
    while !rest.is_empty() {
        let mut record = Vec::new();
        loop {
            let (content, after) = field(rest).ok_or_else(|| error(rest, "has a stray or missing quote"))?;
            record.push(content);
            rest = after.strip_prefix(',').unwrap_or(after);
            if rest.len() == after.len() {
                break;
            }
        }
        if records.first().is_some_and(|header| header.len() != record.len()) {
            return Err(error(rest, "does not have as many fields as the header"));
        }
        records.push(record);
        rest = rest.trim_start_matches('\n');
    }
    Ok(records)
}

/// The first field, and the text from its delimiter on.
fn field(text: &str) -> Option<(String, &str)> {
    let Some(mut rest) = text.strip_prefix('"') else {
        let (content, rest) = text.split_at(text.find([',', '\n']).unwrap_or(text.len()));
        return (!content.contains('"')).then(|| (content.to_owned(), rest));
    };
    let mut content = String::new();
    loop {
        let (run, after) = rest.split_once('"')?;
        content.push_str(run);
        match after.as_bytes().first() {
            Some(b'"') => content.push('"'),
            None | Some(b',' | b'\n') => return Some((content, after)),
            Some(_) => return None,
        }
        rest = &after[1..];
    }
}
