//! `.Chart`, `.Release`, `.Capabilities` and `.Values`, with the Go types that templates can observe.

use std::rc::Rc;

use windlass_template::{
    Error, Field, Function, List, ListType, Map, MapType, Object, Record, Str, Value, json,
};

use super::{ReleaseFacts, coalesce, yaml};
use crate::Capabilities;
use crate::chart::{Dependency, Maintainer, Metadata};

/// The version of Helm whose behaviour this follows.
const HELM_VERSION: &str = "v3.19.0";

/// The type of `.`, `.Values` and `.Template`.
pub(super) const VALUES: MapType =
    MapType { name: "chartutil.Values", method: values_method, ..MapType::ANY };

fn values_method(values: &Map, name: &str) -> Option<Function<'static>> {
    let values = values.clone();
    Some(match name {
        "AsMap" if values.entries().is_empty() => Function::constant(Map::default()),
        "AsMap" => Function::constant(values.with_kind(&MapType::ANY)),
        "YAML" => Function::new(move || yaml::to_yaml(&values.clone().into())),
        "Table" => Function::new(move |path: String| {
            let table = coalesce::table_at(&values, &path).map(|table| table.with_kind(&VALUES));
            table.ok_or_else(|| Error::new(format!("{path:?} is not a table")))
        }),
        "PathValue" => Function::new(move |path: String| {
            let value = coalesce::value_at(&values, &path).filter(|value| !matches!(value, Value::Map(_)));
            value.ok_or_else(|| Error::new(format!("{path:?} is not a value")))
        }),
        _ => return None,
    })
}

pub(super) fn release(facts: &ReleaseFacts) -> Map {
    Map::from_iter([
        ("Name", Value::from(facts.name.as_str())),
        ("Namespace", facts.namespace.as_str().into()),
        ("IsUpgrade", facts.is_upgrade.into()),
        ("IsInstall", (!facts.is_upgrade).into()),
        ("Revision", Value::int(facts.revision)),
        ("Service", "Helm".into()),
    ])
}

pub(super) fn capabilities(capabilities: &Capabilities) -> Record {
    const VERSION_SET: ListType = ListType {
        method: |versions, name| {
            let versions = versions.clone();
            let has = move |wanted: Str| {
                versions.iter().any(|version| matches!(version, Value::Str(text) if *text == wanted))
            };
            (name == "Has").then(|| Function::new(has))
        },
        ..ListType::named("chartutil.VersionSet")
    };
    let crate::KubeVersion { version, major, minor } = &capabilities.kube_version;
    let kube_version = KubeVersion {
        version: version.clone(),
        fields: [("Version", version), ("Major", major), ("Minor", minor)]
            .map(|(name, text)| Field::new(name, text.as_str())),
    };
    let api_versions = capabilities.api_versions.iter().map(|version| version.as_str().into()).collect();
    let build = vec![
        Field::optional("Version", "version", HELM_VERSION),
        Field::optional("GitCommit", "git_commit", ""),
        Field::optional("GitTreeState", "git_tree_state", ""),
        Field::optional("GoVersion", "go_version", ""),
    ];
    let fields = vec![
        Field::new("KubeVersion", Value::Object(Rc::new(kube_version))),
        Field::new("APIVersions", List::new(&VERSION_SET, api_versions)),
        Field::new("HelmVersion", Record { type_name: "version.BuildInfo", fields: build }),
    ];
    Record { type_name: "*chartutil.Capabilities", fields }
}

struct KubeVersion {
    version: String,
    fields: [Field; 3],
}

impl Object for KubeVersion {
    fn type_name(&self) -> &'static str {
        "chartutil.KubeVersion"
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn method(&self, name: &str) -> Option<Function<'static>> {
        matches!(name, "GitVersion" | "String").then(|| Function::constant(self.version.as_str()))
    }

    fn action_text(&self) -> Option<String> {
        Some(self.version.clone())
    }
}

/// The type of a slice field, and of its nil.
struct SliceTypes([ListType; 2]);

impl SliceTypes {
    const fn named(name: &'static str) -> Self {
        Self([ListType::named(name), ListType { nil: true, ..ListType::named(name) }])
    }

    fn of<T, V: Into<Value>>(&'static self, items: &[T], convert: impl Fn(&T) -> V) -> List {
        List::new(
            &self.0[usize::from(items.is_empty())],
            items.iter().map(|item| convert(item).into()).collect(),
        )
    }
}

fn strings(items: &[String]) -> List {
    const STRINGS: SliceTypes = SliceTypes::named(ListType::STRINGS.name);
    STRINGS.of(items, String::clone)
}

fn text(name: &'static str, json_name: &'static str, text: &str) -> Field {
    Field::optional(name, json_name, text)
}

pub(super) fn chart(metadata: &Metadata, is_root: bool) -> Record {
    const MAINTAINERS: SliceTypes = SliceTypes::named("[]*chart.Maintainer");
    const DEPENDENCIES: SliceTypes = SliceTypes::named("[]*chart.Dependency");
    let annotations: Map =
        metadata.annotations.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    let annotations_type =
        if metadata.annotations.is_empty() { &MapType::NIL_STRINGS } else { &MapType::STRINGS };
    let fields = vec![
        text("Name", "name", &metadata.name),
        text("Home", "home", &metadata.home),
        Field::optional("Sources", "sources", strings(&metadata.sources)),
        text("Version", "version", &metadata.version),
        text("Description", "description", &metadata.description),
        Field::optional("Keywords", "keywords", strings(&metadata.keywords)),
        Field::optional("Maintainers", "maintainers", MAINTAINERS.of(&metadata.maintainers, maintainer)),
        text("Icon", "icon", &metadata.icon),
        text("APIVersion", "apiVersion", &metadata.api_version),
        text("Condition", "condition", &metadata.condition),
        text("Tags", "tags", &metadata.tags),
        text("AppVersion", "appVersion", &metadata.app_version),
        Field::optional("Deprecated", "deprecated", metadata.deprecated),
        Field::optional("Annotations", "annotations", annotations.with_kind(annotations_type)),
        text("KubeVersion", "kubeVersion", &metadata.kube_version),
        Field::optional("Dependencies", "dependencies", DEPENDENCIES.of(&metadata.dependencies, dependency)),
        text("Type", "type", &metadata.chart_type),
    ];
    let embedded =
        Field { json_name: "", ..Field::new("Metadata", Record { type_name: "chart.Metadata", fields }) };
    Record {
        type_name: "struct { chart.Metadata; IsRoot bool }",
        fields: vec![embedded, Field::new("IsRoot", is_root)],
    }
}

fn maintainer(Maintainer { name, email, url }: &Maintainer) -> Record {
    let fields = vec![text("Name", "name", name), text("Email", "email", email), text("URL", "url", url)];
    Record { type_name: "*chart.Maintainer", fields }
}

fn dependency(dependency: &Dependency) -> Record {
    const IMPORTS: SliceTypes = SliceTypes::named(ListType::ANY.name);
    let fields = vec![
        Field { omit_empty: false, ..text("Name", "name", &dependency.name) },
        text("Version", "version", &dependency.version),
        Field { omit_empty: false, ..text("Repository", "repository", &dependency.repository) },
        text("Condition", "condition", &dependency.condition),
        Field::optional("Tags", "tags", strings(&dependency.tags)),
        Field::optional("Enabled", "enabled", dependency.enabled),
        Field::optional(
            "ImportValues",
            "import-values",
            IMPORTS.of(&dependency.import_values, json::to_value),
        ),
        text("Alias", "alias", &dependency.alias),
    ];
    Record { type_name: "*chart.Dependency", fields }
}
