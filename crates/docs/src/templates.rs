//! The user's Go templates: `content` and `output.template`.

use windlass_syntax::Diagnostic;
use windlass_template::{Error, Executor, Field, Generator, Library, List, Map, Record, Value, limits};

use crate::config::{Config, Section};
use crate::data::Data;
use crate::module::{Input, Module, Provider};
use crate::render::markup::{anchor, escape_name};
use crate::render::prose::{Place, fit};
use crate::{Markup, Result, files};

/// A Go struct, so that a misspelt field is an error.
macro_rules! record {
    ($type_name:literal; $($name:ident: $value:expr),* $(,)?) => {
        Value::from(Record { type_name: $type_name, fields: vec![$(Field::new(stringify!($name), $value)),*] })
    };
}

pub fn wrap(template: &str, document: &str) -> Result<String> {
    execute("output.template", template, || (Library::sprig(), record!("content"; Content: document)))
}

pub fn content(
    module: &Module,
    config: &Config,
    whole: String,
    sections: &[(&'static str, String)],
) -> Result<String> {
    let text = execute("content", &config.content, || {
        let mut fields: Vec<_> =
            sections.iter().map(|(name, text)| Field::new(name, text.as_str())).collect();
        fields.push(Field::new("Content", whole));
        fields.push(Field::new("Module", module_value(module)));
        fields.push(Field::new("Config", config_value(module, config)));
        (functions(module, config), Record { type_name: "content", fields }.into())
    })?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

/// `prepare` runs on the template's thread, as its values cannot leave one.
fn execute<'a>(
    name: &str,
    template: &str,
    prepare: impl FnOnce() -> (Library<'a>, Value) + Send,
) -> Result<String> {
    let written = limits::run(|| {
        let (library, data) = prepare();
        let mut executor = Executor::new(&library, Generator::real());
        executor.add(name, template.into())?;
        executor.execute(name.as_bytes(), data)
    });
    let refuse = |cause: Error| Diagnostic::error(format!("Invalid {name} setting"), cause.to_string());
    Ok(String::from_utf8_lossy(&written.flatten().map_err(refuse)?).into_owned())
}

/// Sprig, with terraform-docs' own functions, some of which take the names of Sprig's.
fn functions<'a>(module: &'a Module, config: &'a Config) -> Library<'a> {
    let (mut library, settings) = (Library::sprig(), &config.settings);
    library.add("include", |file: String| {
        let text =
            files::read(&files::join(&module.folder, file.trim_start_matches('/'))).map_err(Error::new)?;
        let text = text.trim_start_matches('\u{feff}');
        Ok::<_, Error>(text.strip_suffix('\n').unwrap_or(text).to_owned())
    });
    library.add("indent", |depth: i64, mark: String| {
        let level = settings.heading_level(depth);
        limits::check_text(level.saturating_mul(mark.len())).map(|()| mark.repeat(level))
    });
    library.add("name", |name: String| escape_name(&name, settings));
    library.add("tostring", |text: String| text);
    library.add("ternary", |test: Value, yes: String, no: String| if test.is_true() { yes } else { no });
    library.add("trim", |cut: String, text: String| text.trim_matches(|it| cut.contains(it)).to_owned());
    library.add("trimLeft", |cut: String, text: String| {
        text.trim_start_matches(|it| cut.contains(it)).to_owned()
    });
    library.add("trimRight", |cut: String, text: String| {
        text.trim_end_matches(|it| cut.contains(it)).to_owned()
    });
    for (name, place) in [
        ("sanitizeSection", Place::Passage),
        ("sanitizeDoc", Place::Paragraph),
        ("sanitizeMarkdownTbl", Place::MarkdownCell),
        ("sanitizeAsciidocTbl", Place::AsciiDocCell),
    ] {
        library.add(name, move |text: String| fit(&text, place, settings));
    }
    for (name, markup) in [("anchorNameMarkdown", Markup::Markdown), ("anchorNameAsciidoc", Markup::AsciiDoc)]
    {
        library.add(name, move |kind: String, name: String| anchor(markup, &kind, &name, settings));
    }
    library
}

fn module_value(module: &Module) -> Value {
    let inputs = |keep: fn(&Input) -> bool| -> List {
        let input = |it: &Input| {
            record!("*terraform.Input";
                Name: &*it.name, Type: &*it.type_text, Description: &*it.description, Required: it.is_required(),
                Default: data_value(&it.default_data()), GetValue: it.default_json(), HasDefault: !it.is_required(),
            )
        };
        module.inputs.iter().filter(|it| keep(it)).map(input).collect()
    };
    let providers = |all: &[Provider]| -> List {
        let provider = |it: &Provider| {
            record!("*terraform.Provider";
                Name: &*it.name, Alias: &*it.alias, Version: &*it.version, FullName: it.full_name(),
            )
        };
        all.iter().map(provider).collect()
    };
    let calls = module.calls.iter().map(|it| {
        record!("*terraform.ModuleCall";
            Name: &*it.name, Source: &*it.source, Version: &*it.version, Description: &*it.description,
            FullName: it.full_source(),
        )
    });
    let outputs = module.outputs.iter().map(|it| {
        record!("*terraform.Output";
            Name: &*it.name, Description: &*it.description, Value: it.value.as_ref().map(data_value),
            Sensitive: it.sensitive, ShowValue: it.value.is_some(), GetValue: it.value_json(),
            HasDefault: !it.value_json().is_empty(),
        )
    });
    let resources = module.resources.iter().map(|it| {
        record!("*terraform.Resource";
            Type: &*it.short_type, Name: &*it.name, ProviderName: &*it.provider, Mode: it.mode(),
            ProviderSource: &*it.provider_source, Version: &*it.version, Description: &*it.description,
            Spec: it.address(), GetMode: it.kind(), URL: it.url().unwrap_or_default(),
        )
    });
    record!("*terraform.Module";
        Header: &*module.header, HasHeader: !module.header.is_empty(),
        Footer: &*module.footer, HasFooter: !module.footer.is_empty(),
        Inputs: inputs(|_| true), HasInputs: !module.inputs.is_empty(),
        RequiredInputs: inputs(Input::is_required), OptionalInputs: inputs(|it| !it.is_required()),
        ModuleCalls: calls.collect::<List>(), HasModuleCalls: !module.calls.is_empty(),
        Outputs: outputs.collect::<List>(), HasOutputs: !module.outputs.is_empty(),
        Providers: providers(&module.providers), HasProviders: !module.providers.is_empty(),
        Requirements: providers(&module.requirements), HasRequirements: !module.requirements.is_empty(),
        Resources: resources.collect::<List>(), HasResources: !module.resources.is_empty(),
    )
}

fn config_value(module: &Module, config: &Config) -> Value {
    let (it, shows) = (&config.settings, |section| config.shows(section));
    let settings = record!("print.settings";
        Anchor: it.anchor, Color: it.color, Default: it.default, Description: it.description, Escape: it.escape,
        HideEmpty: it.hide_empty, HTML: it.html, Indent: Value::int(it.indent), LockFile: it.lockfile,
        ReadComments: it.read_comments, Required: it.required, Sensitive: it.sensitive, Type: it.r#type,
    );
    let sections = record!("print.sections";
        Header: shows(Section::Header), Footer: shows(Section::Footer) && !config.footer_from.is_empty(),
        Requirements: shows(Section::Requirements), Providers: shows(Section::Providers),
        ModuleCalls: shows(Section::Modules), Resources: shows(Section::Resources),
        DataSources: shows(Section::DataSources), Inputs: shows(Section::Inputs), Outputs: shows(Section::Outputs),
    );
    record!("*print.Config";
        ModuleRoot: &*module.folder.to_string_lossy(), HeaderFrom: &*config.header_from,
        FooterFrom: &*config.footer_from, Settings: settings, Sections: sections,
        Output: record!("print.output"; File: &*config.output.file),
        OutputValues: record!("print.outputvalues"; Enabled: config.output_values.enabled, From: &*config.output_values.from),
    )
}

fn data_value(data: &Data) -> Value {
    match data {
        Data::Null | Data::Blank => Value::Nil,
        Data::Bool(flag) => (*flag).into(),
        Data::Number(number) => (*number).into(),
        Data::Text(text) => text.as_str().into(),
        Data::List(items) => items.iter().map(data_value).collect::<List>().into(),
        Data::Map(entries) | Data::Record(entries) => {
            entries.iter().map(|(key, value)| (key.as_str(), data_value(value))).collect::<Map>().into()
        }
    }
}
