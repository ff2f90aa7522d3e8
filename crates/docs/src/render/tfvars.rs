//! `tfvars hcl` and `tfvars json`.

use super::tidy::tidy;
use crate::data::Data;
use crate::module::Input;

pub fn json(inputs: &[Input]) -> String {
    Data::record(inputs.iter().map(|input| (input.name.as_str(), input.default_data()))).to_json(false)
}

pub fn hcl(inputs: &[Input], with_descriptions: bool) -> String {
    let entries: Vec<_> = inputs
        .iter()
        .map(|input| {
            let value = input.default.as_ref().filter(|it| **it != Data::Null).map(|it| it.to_json(false));
            let comment = if with_descriptions { input.description.as_str() } else { "" };
            (input.name.as_str(), value.unwrap_or_else(|| "\"\"".to_owned()), comment)
        })
        .collect();
    let is_one_line =
        |(_, value, comment): &(&str, String, &str)| !value.contains('\n') && comment.is_empty();
    let mut text = String::new();
    for aligned in entries.chunk_by(|a, b| is_one_line(a) && is_one_line(b)) {
        let width = aligned.iter().map(|(name, ..)| name.len()).max().unwrap_or(0);
        for (name, value, comment) in aligned {
            text += &match *comment {
                "" => format!("{name}{} = {value}\n", " ".repeat(width - name.chars().count())),
                _ => format!("\n# {}\n{name} = {value}\n\n", comment.replace('\n', "\n# ")),
            };
        }
    }
    let text = tidy(&text);
    text.strip_suffix('\n').unwrap_or(&text).to_owned()
}
