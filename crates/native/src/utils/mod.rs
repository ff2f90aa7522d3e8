//! The deep-merge data sources of `cloudposse/utils`.

mod formats;
mod merge;

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use sha1::{Digest, Sha1};
use windlass_provider::{Attribute, Block, Call, Problem, Problems, Provider, Schema};
use windlass_value::addr::Mode;
use windlass_value::{Path, Str, Type, Value};

use self::formats::Format;
use self::merge::Lists;

const TYPES: [(&str, Format); 2] =
    [("utils_deep_merge_json", Format::Json), ("utils_deep_merge_yaml", Format::Yaml)];

static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let block = Block::new([
        ("append_list", Attribute::optional(Type::Bool)),
        ("deep_copy_list", Attribute::optional(Type::Bool)),
        ("id", Attribute::optional_computed(Type::String)),
        ("input", Attribute::required(Type::list(Type::String))),
        ("output", Attribute::computed(Type::String)),
    ]);
    Arc::new(Schema { version: 0, block })
});

pub struct Utils;

fn format_of(type_name: &str) -> Option<Format> {
    TYPES.iter().find(|(name, _)| *name == type_name).map(|(_, format)| *format)
}

#[async_trait]
impl Provider for Utils {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        Ok(Arc::default())
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(format_of(type_name).filter(|_| mode == Mode::Data).map(|_| SCHEMA.clone()))
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        TYPES.iter().filter(|_| mode == Mode::Data).map(|(name, _)| (*name).into()).collect()
    }

    async fn read_data(&self, _: &Call, type_name: &str, config: &Value) -> Result<Value, Problems> {
        let format = format_of(type_name)
            .ok_or_else(|| Problem::unsupported(format!("the data source {type_name}")))?;
        let flag = |name| config.attr(name).as_bool().unwrap_or(false);
        let lists = match (flag("deep_copy_list"), flag("append_list")) {
            (true, _) => Lists::ByPosition,
            (_, true) => Lists::Append,
            _ => Lists::Replace,
        };
        let inputs = config.attr("input").items().iter().map(|input| input.as_str().unwrap_or_default());
        let output = deep_merge(inputs, format, lists)
            .map_err(|problem| Problem::new("Could not merge the input", problem).at(Path::attr("input")))?;
        Ok(config.with_fields([
            ("append_list", Value::from(flag("append_list"))),
            ("deep_copy_list", flag("deep_copy_list").into()),
            ("id", format!("{:x}", Sha1::digest(&output)).into()),
            ("output", output.into()),
        ]))
    }
}

fn deep_merge<'a>(
    inputs: impl Iterator<Item = &'a str>,
    format: Format,
    lists: Lists,
) -> Result<String, String> {
    let mut merged = Vec::new();
    for (index, input) in inputs.enumerate() {
        format
            .read(input)
            .and_then(|entries| merge::merge(&mut merged, entries, lists).map_err(|clash| clash.to_string()))
            .map_err(|problem| format!("In input[{index}]: {problem}."))?;
    }
    format.write(merged)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn yaml(inputs: &[&str], lists: Lists) -> Result<String, String> {
        deep_merge(inputs.iter().copied(), Format::Yaml, lists)
    }

    /// Each case is a way with lists, the inputs, and what the libraries behind the real provider give.
    #[test]
    fn yaml_merges_as_the_real_provider_does() {
        let cases: [(Lists, &[&str], &str); 20] = [
            (Lists::Replace, &["a: 1", "a: null"], "a: null\n"),
            (Lists::Replace, &["a: {x: 1}", "a: null"], "a: null\n"),
            (Lists::Replace, &["a: true", "a: false"], "a: false\n"),
            (Lists::Replace, &["a: x", "a: \"\""], "a: \"\"\n"),
            (Lists::Replace, &["a: 1", "a: 0"], "a: 0\n"),
            (Lists::Replace, &["a: [1]", "a: []"], "a: []\n"),
            (Lists::Replace, &["a: {x: 1}", "a: {}"], "a:\n    x: 1\n"),
            (Lists::Replace, &["a: [1,2]", "a: [3]"], "a:\n    - 3\n"),
            (Lists::Replace, &["a: {x: 1}", "a: s"], "a: s\n"),
            (Lists::Replace, &["a: s", "a: {x: 1}"], "a:\n    x: 1\n"),
            (Lists::Replace, &["a: \"\"", "a: {x: 1}"], "a:\n    x: 1\n"),
            (Lists::Replace, &["a: null", "a: {x: 1}"], "a:\n    x: 1\n"),
            (Lists::Replace, &["a: [1]", "a: s"], "a: s\n"),
            (Lists::Replace, &["a: [1]", "a: {x: 1}"], "a:\n    x: 1\n"),
            (Lists::Append, &["a: [1,2]", "a: [2,3]"], "a:\n    - 1\n    - 2\n    - 2\n    - 3\n"),
            (Lists::ByPosition, &["a: [1,2]", "a: [3,4,5]"], "a:\n    - 1\n    - 2\n"),
            (
                Lists::ByPosition,
                &["a: [{x: 1, z: 1}]", "a: [{x: 2, w: 2}, {k: 1}]"],
                "a:\n    - w: 2\n      x: 2\n      z: 1\n",
            ),
            (Lists::ByPosition, &["b: 1", "a: [1]"], "a:\n    - 1\nb: 1\n"),
            (
                Lists::Replace,
                &[
                    "a10: yes\na2: '3128'\nB: 1.0\nl: [1, {k: v}]\nm: {k: \"x\\ny\\n\"}\nd: 2024-01-02\no: 010\ne: ''",
                ],
                "B: 1\na2: \"3128\"\na10: \"yes\"\nd: 2024-01-02T00:00:00Z\ne: \"\"\nl:\n    - 1\n    - k: v\nm:\n    k: |\n        x\n        y\no: 8\n",
            ),
            (Lists::Replace, &[""], "{}\n"),
        ];
        for (lists, inputs, expected) in cases {
            assert_eq!(yaml(inputs, lists).as_deref(), Ok(expected), "{inputs:?}");
        }
    }

    #[test]
    fn faults_name_the_input_and_the_place() {
        let fault = |inputs| yaml(inputs, Lists::Replace).unwrap_err();
        assert_eq!(
            fault(&["a: {b: s}", "a: {b: [1]}"]),
            "In input[1]: a.b is a list, but something else in an earlier input."
        );
        assert_eq!(
            fault(&["a: {x: 1}", "a: [1]"]),
            "In input[1]: a is a list, but something else in an earlier input."
        );
        assert_eq!(fault(&["- 1"]), "In input[0]: the document must be a map of keys.");
        assert_eq!(
            fault(&["a: 1\na: 2"]),
            "In input[0]: line 2: mapping key \"a\" already defined at line 1."
        );
        assert_eq!(
            fault(&["a: !env HOME"]),
            "In input[0]: line 1: the Atmos function !env is not implemented."
        );
    }

    #[test]
    fn only_top_level_keys_become_strings() {
        assert_eq!(yaml(&["1: {2: x}"], Lists::Replace).unwrap(), "\"1\":\n    2: x\n");
    }

    #[test]
    fn json_is_written_as_go_writes_it() {
        let inputs = [r#"{"b": {"x": 1.0, "l": [1]}, "a": "<"}"#, "null", r#"{"b": {"l": [2e21]}}"#];
        let merged = deep_merge(inputs.into_iter(), Format::Json, Lists::Append);
        assert_eq!(merged.unwrap(), r#"{"a":"\u003c","b":{"l":[1,2e+21],"x":1}}"#);
    }
}
