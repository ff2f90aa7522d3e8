//! The one tree behind `json`, `yaml`, `toml` and `xml`.

use windlass_yaml::{Layout, Node, Version, sort_keys};

use super::{columns, shown_resources};
use crate::config::{Config, Section};
use crate::data::Data;
use crate::module::Module;

pub fn tree(module: &Module, config: &Config) -> Data {
    let (text, optional) = (Data::text, Data::text_or_blank);
    let inputs = module.inputs.iter().map(|it| {
        let mut fields = vec![
            ("name", text(&it.name)),
            ("type", optional(&it.type_text)),
            ("description", optional(&it.description)),
            ("default", it.default_data()),
            ("required", Data::Bool(it.is_required())),
        ];
        let lines = |lines: Vec<String>| Data::List(lines.into_iter().map(Data::Text).collect());
        let settings = &config.settings;
        fields.extend(settings.sensitive_inputs.then_some(("sensitive", Data::Bool(it.contract.sensitive))));
        fields.extend(settings.validation.then(|| ("validation", lines(columns::rules(it)))));
        fields.extend(settings.attributes.then(|| ("attributes", lines(columns::attributes(it)))));
        Data::record(fields)
    });
    let calls = module.calls.iter().map(|it| {
        Data::record([
            ("name", text(&it.name)),
            ("source", text(&it.source)),
            ("version", text(&it.version)),
            ("description", optional(&it.description)),
        ])
    });
    let outputs = module.outputs.iter().map(|it| {
        let stored = it
            .value
            .iter()
            .flat_map(|value| [("value", value.clone()), ("sensitive", Data::Bool(it.sensitive))]);
        Data::record(
            [("name", text(&it.name)), ("description", optional(&it.description))].into_iter().chain(stored),
        )
    });
    let providers = module.providers.iter().map(|it| {
        Data::record([
            ("name", text(&it.name)),
            ("alias", optional(&it.alias)),
            ("version", optional(&it.version)),
        ])
    });
    let requirements = module
        .requirements
        .iter()
        .map(|it| Data::record([("name", text(&it.name)), ("version", optional(&it.version))]));
    let resources = shown_resources(module, config).map(|it| {
        Data::record([
            ("type", text(&it.short_type)),
            ("name", text(&it.name)),
            ("provider", text(&it.provider)),
            ("source", text(&it.provider_source)),
            ("mode", text(it.mode())),
            ("version", optional(&it.version)),
            ("description", optional(&it.description)),
        ])
    });
    let list = |section, items: Vec<Data>| Data::List(if config.shows(section) { items } else { Vec::new() });
    Data::record([
        ("header", text(&module.header)),
        ("footer", text(&module.footer)),
        ("inputs", list(Section::Inputs, inputs.collect())),
        ("modules", list(Section::Modules, calls.collect())),
        ("outputs", list(Section::Outputs, outputs.collect())),
        ("providers", list(Section::Providers, providers.collect())),
        ("requirements", list(Section::Requirements, requirements.collect())),
        ("resources", Data::List(resources.collect())),
    ])
}

pub fn yaml(tree: &Data) -> String {
    let mut text = windlass_yaml::emit(&yaml_node(tree), Layout::V3_NARROW);
    text.pop();
    text
}

fn yaml_node(data: &Data) -> Node {
    match data {
        Data::Null | Data::Blank => Node::plain("null"),
        Data::Bool(flag) => Node::plain(flag.to_string()),
        Data::Number(number) => Node::float(*number),
        Data::Text(text) => Node::string(text),
        Data::List(items) => Node::sequence(items.iter().map(yaml_node).collect()),
        Data::Map(entries) | Data::Record(entries) => {
            let mut entries: Vec<_> = entries.iter().map(|(key, value)| (key, value)).collect();
            if matches!(data, Data::Map(_)) {
                sort_keys(&mut entries, Version::V3);
            }
            Node::mapping(
                entries.into_iter().map(|(key, value)| (Node::string(key), yaml_node(value))).collect(),
            )
        }
    }
}
