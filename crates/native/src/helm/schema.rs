//! The schemas of every version that windlass stands for.

use std::sync::Arc;

use windlass_provider::{Attribute, Block, Nested, Nesting, Schema};
use windlass_system::variable;
use windlass_value::{Path, Step, Type, Value};

/// The switches of a release that have a default in both families.
const SWITCHES: [(&str, bool); 19] = [
    ("atomic", false),
    ("cleanup_on_fail", false),
    ("create_namespace", false),
    ("dependency_update", false),
    ("disable_crd_hooks", false),
    ("disable_openapi_validation", false),
    ("disable_webhooks", false),
    ("force_update", false),
    ("lint", false),
    ("pass_credentials", false),
    ("recreate_pods", false),
    ("render_subchart_notes", true),
    ("replace", false),
    ("reset_values", false),
    ("reuse_values", false),
    ("skip_crds", false),
    ("verify", false),
    ("wait", true),
    ("wait_for_jobs", false),
];

/// What `helm_release` and `helm_template` both have, besides their values.
const CHART_TEXTS: &str =
    "keyring repository repository_ca_file repository_cert_file repository_key_file repository_username";
const TEMPLATE_SWITCHES: &str = "atomic create_namespace dependency_update devel disable_openapi_validation \
    disable_webhooks include_crds is_upgrade pass_credentials render_subchart_notes replace reset_values \
    reuse_values skip_crds skip_tests validate verify wait";
const CONNECTION_TEXTS: &str = "client_certificate client_key cluster_ca_certificate config_context \
    config_context_auth_info config_context_cluster config_path host password proxy_url token username";

/// A minor version of the real provider.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edition(pub u64, pub u64);

pub struct Schemas {
    pub edition: Edition,
    pub provider: Arc<Schema>,
    pub release: Arc<Schema>,
    pub template: Arc<Schema>,
    /// The type of one `metadata` object.
    pub metadata: Type,
}

impl Schemas {
    pub fn new(edition: Edition) -> Self {
        let schema = |version, block| Arc::new(Schema { version, block });
        Self {
            edition,
            provider: schema(0, edition.provider()),
            release: schema(if edition.is_legacy() { 1 } else { 2 }, edition.release()),
            template: schema(0, edition.template()),
            metadata: Block::new(edition.metadata()).ty().clone(),
        }
    }
}

impl Edition {
    /// Versions 2.x were built on the legacy SDK, and have blocks where 3.x has nested attributes.
    pub fn is_legacy(self) -> bool {
        self.0 == 2
    }

    /// The defaults of a release's arguments.
    pub fn defaults(self) -> Vec<(&'static str, Value)> {
        let newer = ["take_ownership", "upgrade_install"].into_iter().filter(|_| !self.is_legacy());
        let switches = SWITCHES.into_iter().chain(newer.map(|name| (name, false)));
        let namespace = variable("HELM_NAMESPACE").unwrap_or_else(|| "default".into());
        let others =
            [("max_history", 0_i64.into()), ("timeout", 300_i64.into()), ("namespace", namespace.into())];
        switches.map(|(name, default)| (name, default.into())).chain(others).collect()
    }

    pub fn identity(self) -> Option<Arc<Schema>> {
        let block = Block::new(
            [optional(Type::String, "namespace"), required(Type::String, "release_name")].concat(),
        );
        (!self.is_legacy()).then(|| Arc::new(Schema { version: 0, block }))
    }

    fn provider(self) -> Block {
        let exec = [
            required(Type::String, "api_version command"),
            optional(strings(), "args"),
            optional(Type::map(Type::String), "env"),
        ];
        let connection = [
            optional(Type::String, CONNECTION_TEXTS),
            self.since(2, 11, optional(Type::String, "tls_server_name")),
            optional(Type::Bool, "insecure"),
            optional(strings(), "config_paths"),
        ];
        let connection =
            self.nest(Block::new(connection.concat()), "exec", Nesting::Single, Block::new(exec.concat()));
        let attributes = [
            optional(
                Type::String,
                "helm_driver plugins_path registry_config_path repository_cache repository_config_path",
            ),
            optional(Type::Bool, "debug"),
            optional(Type::Number, "burst_limit"),
            self.since(3, 1, optional(Type::Number, "qps")),
        ];
        let registries = if self.is_legacy() { "registry" } else { "registries" };
        let block = self.nest(Block::new(attributes.concat()), "kubernetes", Nesting::Single, connection);
        let block = self.nest(
            block,
            registries,
            Nesting::List,
            Block::new(required(Type::String, "password url username")),
        );
        self.nest(block, "experiments", Nesting::Single, Block::new(optional(Type::Bool, "manifest")))
    }

    fn release(self) -> Block {
        let defaulted = if self.is_legacy() { optional } else { optional_computed };
        let metadata = Block::new(self.metadata());
        let attributes = [
            SWITCHES.iter().flat_map(|(name, _)| defaulted(Type::Bool, name)).collect(),
            defaulted(Type::Number, "max_history timeout"),
            defaulted(Type::String, "description namespace"),
            optional(Type::Bool, "devel"),
            computed(Type::String, "manifest status"),
            self.since(3, 0, optional(Type::Number, "set_wo_revision")),
            self.since(3, 1, optional_computed(Type::Bool, "take_ownership upgrade_install")),
            self.since(3, 1, computed(Type::map(Type::String), "resources")),
            match self.is_legacy() {
                true => [
                    computed(Type::list(metadata.ty().clone()), "metadata"),
                    self.since(2, 15, optional(Type::Bool, "upgrade_install")),
                ]
                .concat(),
                false => {
                    vec![(
                        "metadata",
                        Attribute::computed(Type::Dynamic)
                            .with_nested(Nested::new(Nesting::Single, metadata)),
                    )]
                }
            },
        ];
        let mut block = self.with_chart(attributes.concat(), false);
        if self >= Self(3, 1) {
            let timeouts = Block::new(optional(Type::String, "create delete read update"));
            block = self.nest(block, "timeouts", Nesting::Single, timeouts);
        }
        if !self.is_legacy() {
            let mut entry =
                Block::new([required(Type::String, "name value"), optional(Type::String, "type")].concat());
            entry.attributes.values_mut().for_each(|attribute| attribute.write_only = true);
            block = self.nest(block, "set_wo", Nesting::List, entry);
            block.attributes.entry("set_wo".into()).and_modify(|attribute| attribute.write_only = true);
        }
        // These can hold secrets that reached the chart through `values`, in this revision or an earlier one.
        let metadata = if self.is_legacy() {
            Path::attr("metadata").join(Step::Index(0))
        } else {
            Path::attr("metadata")
        };
        block.masked.extend(["notes", "values"].map(|name| metadata.join(Step::Attr(name.into()))));
        block.masked.extend(["manifest", "resources"].map(Path::attr));
        block
    }

    fn template(self) -> Block {
        let attributes = [
            optional(Type::Bool, TEMPLATE_SWITCHES),
            optional(Type::String, "description kube_version namespace"),
            optional(Type::Number, "timeout"),
            optional(strings(), "api_versions show_only"),
            optional_computed(Type::String, "manifest notes"),
            optional_computed(strings(), "crds"),
            optional_computed(Type::map(Type::String), "manifests"),
        ];
        let mut block = self.with_chart(attributes.concat(), true);
        let mut entry = Block::new(required(Type::String, "name value"));
        if self.is_legacy() {
            entry.deprecated = true;
            block = self.nest(block, "set_string", Nesting::Set, entry);
        } else if self >= Self(3, 1) {
            entry.attributes.insert("type".into(), Attribute::optional(Type::String));
            block = self.nest(block, "set_wo", Nesting::List, entry);
            block = self.nest(block, "timeouts", Nesting::Single, Block::new(optional(Type::String, "read")));
        }
        block.masked.extend(["manifest", "manifests", "notes"].map(Path::attr));
        block
    }

    /// Adds what names a chart and gives it values.
    fn with_chart(self, own: Attributes, is_template: bool) -> Block {
        let legacy = self.is_legacy();
        let attributes = [
            own,
            required(Type::String, "chart name"),
            optional(Type::String, CHART_TEXTS),
            vec![("repository_password", Attribute::optional(Type::String).sensitive())],
            optional_computed(Type::String, "version"),
            if legacy { optional_computed(Type::String, "id") } else { computed(Type::String, "id") },
            optional(strings(), "values"),
        ];
        let name = || required(Type::String, "name");
        let set = match legacy {
            true => [name(), optional(Type::String, "type"), required(Type::String, "value")],
            false => [name(), optional_computed(Type::String, "type"), optional(Type::String, "value")],
        };
        let secret = [
            name(),
            optional(Type::String, "type"),
            vec![("value", Attribute::required(Type::String).sensitive())],
        ];
        let list = [
            if is_template && !legacy { optional(Type::String, "name") } else { name() },
            required(strings(), "value"),
        ];
        let arguments = if is_template && legacy { Vec::new() } else { optional(strings(), "args") };
        let postrender = [required(Type::String, "binary_path"), arguments];

        let order = if legacy || is_template { Nesting::Set } else { Nesting::List };
        let block = self.nest(Block::new(attributes.concat()), "set", order, Block::new(set.concat()));
        let block = self.nest(block, "set_sensitive", order, Block::new(secret.concat()));
        let block = self.nest(block, "postrender", Nesting::Single, Block::new(postrender.concat()));
        if self < Self(2, 10) {
            block
        } else {
            self.nest(block, "set_list", Nesting::List, Block::new(list.concat()))
        }
    }

    fn metadata(self) -> Attributes {
        let later = [computed(Type::Number, "first_deployed last_deployed"), computed(Type::String, "notes")];
        let texts = computed(Type::String, "app_version chart name namespace values version");
        [texts, computed(Type::Number, "revision"), self.since(2, 14, later.concat())].concat()
    }

    fn nest(self, mut outer: Block, name: &str, nesting: Nesting, inner: Block) -> Block {
        match (self.is_legacy(), nesting) {
            (true, Nesting::Single) => outer.with_block(name, Nested::new(Nesting::List, inner).at_most(1)),
            (true, _) => outer.with_block(name, Nested::new(nesting, inner)),
            (false, _) => {
                let attribute = Attribute::optional(Type::Dynamic).with_nested(Nested::new(nesting, inner));
                outer.attributes.insert(name.into(), attribute);
                outer
            }
        }
    }

    fn since(self, major: u64, minor: u64, attributes: Attributes) -> Attributes {
        if self >= Self(major, minor) { attributes } else { Vec::new() }
    }
}

type Attributes = Vec<(&'static str, Attribute)>;

fn each(names: &'static str, attribute: Attribute) -> Attributes {
    names.split_whitespace().map(|name| (name, attribute.clone())).collect()
}

fn required(ty: Type, names: &'static str) -> Attributes {
    each(names, Attribute::required(ty))
}

fn optional(ty: Type, names: &'static str) -> Attributes {
    each(names, Attribute::optional(ty))
}

fn computed(ty: Type, names: &'static str) -> Attributes {
    each(names, Attribute::computed(ty))
}

fn optional_computed(ty: Type, names: &'static str) -> Attributes {
    each(names, Attribute::optional_computed(ty))
}

fn strings() -> Type {
    Type::list(Type::String)
}
