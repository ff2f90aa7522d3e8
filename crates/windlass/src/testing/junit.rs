//! Results as JUnit XML: a suite for each file, and a case for each run.

use super::{Report, Status};
use crate::ui::{inert, put};

fn escaped(text: &str) -> String {
    let text = inert(text).to_string().replace(['\u{fffe}', '\u{ffff}'], "");
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")]
        .iter()
        .fold(text, |text, (from, to)| text.replace(from, to))
}

pub fn document(files: &[(&str, Vec<Report>)]) -> String {
    let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for (file, reports) in files {
        let (file, tests) = (escaped(file), reports.len());
        let [skipped, failures, errors] = [Status::Skip, Status::Fail, Status::Error]
            .map(|status| reports.iter().filter(|it| it.status == status).count());
        put!(
            out,
            "  <testsuite name=\"{file}\" tests=\"{tests}\" skipped=\"{skipped}\" failures=\"{failures}\" errors=\"{errors}\">\n"
        );
        for Report { name, status, diagnostics, .. } in reports {
            let summary =
                diagnostics.iter().find(|it| it.is_error()).map_or(String::new(), |it| escaped(&it.summary));
            let element =
                |tag| format!("<{tag} message=\"{summary}\">{}</{tag}>", escaped(&diagnostics.to_string()));
            let outcome = match status {
                Status::Pass => String::new(),
                Status::Skip => "<skipped/>".into(),
                Status::Fail => element("failure"),
                Status::Error => element("error"),
            };
            put!(out, "    <testcase name=\"{}\" classname=\"{file}\">{outcome}</testcase>\n", escaped(name));
        }
        out.push_str("  </testsuite>\n");
    }
    out + "</testsuites>\n"
}
