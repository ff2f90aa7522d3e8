//! Releases and state pass between windlass, `helm` and `tofu`, in both directions.

use serde_json::{Value as Json, json};
use windlass_native::Helm;
use windlass_provider::{Block, Nested, Provider};
use windlass_testkit::{peers, plugins};
use windlass_value::addr::Mode;

use crate::harness::Ran;
use crate::helm_support::{Project, V2, V3};

/// A project in which `tofu` has the real provider.
fn with_plugin(namespace: &'static str, version: &'static str, arguments: &str) -> Project {
    let mut project = Project::new(namespace, version, arguments);
    if version == V3 {
        let config = plugins::mirror(&project.path("mirror"), &[plugins::HELM_3]);
        project = project.with_env("TF_CLI_CONFIG_FILE", config);
    }
    project.tofu("init").ok();
    project
}

fn arguments(version: &str, greeting: &str) -> String {
    let [set, secret] = [("greeting", greeting), ("password", "pw")]
        .map(|(name, value)| format!("{{\nname = {name:?}\nvalue = {value:?}\n}}"));
    let common = "values = [\"extra: [1, 2.5]\"]\n";
    match version {
        V2 => format!(
            "{common}set {set}\nset_sensitive {secret}\nset {{\nname = \"another\"\nvalue = \"1\"\n}}"
        ),
        _ => format!(
            "{common}set = [{set}, {{ name = \"another\", value = \"1\" }}]\nset_sensitive = [{secret}]"
        ),
    }
}

fn stored(project: &Project) -> Json {
    let mut state: Json = serde_json::from_str(&project.read("terraform.tfstate")).unwrap();
    state["resources"][0]["instances"][0].take()
}

#[test]
fn state_passes_to_and_from_tofu_with_an_empty_plan() {
    for (namespace, version) in [("tofu-2", V2), ("tofu-3", V3)] {
        let project = with_plugin(namespace, version, &arguments(version, "one"));
        project.apply();
        let ours = stored(&project);
        project.tofu("apply -auto-approve").ok().says("No changes");
        for field in ["attributes", "schema_version", "private"] {
            assert_eq!(stored(&project)[field], ours[field], "{field} with {version}");
        }

        project.configure(&arguments(version, "two"));
        project.tofu("apply -auto-approve").ok();
        project.is_settled();
        project.configure(&arguments(version, "three"));
        project.apply().says(r#""two" -> "three""#);
        project.tofu("plan -detailed-exitcode").ok();
        project.tofu("destroy -auto-approve").ok();

        project.tofu("apply -auto-approve").ok();
        project.is_settled();
        project.run("destroy -auto-approve").ok();
        assert!(project.history().is_empty());
    }
}

#[test]
fn state_of_older_schemas_opens_without_an_upgrade_of_the_release() {
    let project = with_plugin("migration", V2, &arguments(V2, "one"));
    project.tofu("apply -auto-approve").ok();
    let mut state: Json = serde_json::from_str(&project.read("terraform.tfstate")).unwrap();
    let newest = state.to_string();
    let instance = &mut state["resources"][0]["instances"][0];
    instance["schema_version"] = 0.into();
    let attributes = instance["attributes"].as_object_mut().unwrap();
    attributes.retain(|name, _| {
        !["pass_credentials", "set_list", "upgrade_install", "wait_for_jobs"].contains(&name.as_str())
    });
    std::fs::remove_file(project.path(".terraform.lock.hcl")).unwrap();
    for (version, family) in [("2.9.0", V2), (V2, V2), ("3.0.2", V3), (V3, V3)] {
        project.configure_for(version, &arguments(family, "one"));
        for state in [state.to_string(), newest.clone()] {
            project.write("terraform.tfstate", state);
            // Where state marks `set_sensitive` as sensitive differs between the families.
            project.apply().hides("Modifying");
            project.is_settled();
        }
    }
    assert_eq!(project.history(), ["deployed"]);
}

#[test]
fn releases_pass_to_and_from_helm_3_and_4() {
    for (namespace, helm) in [("helm-3", peers::helm as fn() -> _), ("helm-4", peers::helm_4)] {
        let project = Project::new(namespace, V3, r#"values = ["greeting: ours"]"#);
        let helm = |line: &str| Ran::of(project.helm_command(helm(), line), "").ok();
        let greeting = || project.get("ConfigMap", "app").unwrap()["data"]["greeting"].take();
        project.apply();
        helm("get all app").says("greeting: ours").says("STATUS: deployed");
        helm("upgrade app ./chart --set greeting=theirs");
        assert_eq!(greeting(), "theirs");
        project.is_settled();
        helm("rollback app 1");
        assert_eq!(greeting(), "ours");
        project.is_settled();
        project.configure(r#"values = ["greeting: again"]"#);
        project.apply();
        helm("history app").says("Upgrade complete");
        helm("uninstall app");

        helm("install app ./chart --set greeting=theirs");
        std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
        project.write("import.tf", format!("import {{\nto = helm_release.app\nid = \"{namespace}/app\"\n}}"));
        project.apply().says("1 imported").says(r#""theirs" -> "again""#);
        project.is_settled();
        helm("rollback app");
        assert_eq!(greeting(), "theirs");
        project.run("destroy -auto-approve").ok();
        assert!(project.history().is_empty());
    }
}

#[test]
fn helm_template_and_the_manifest_experiment_give_what_the_real_provider_gives() {
    for (namespace, version) in [("template-2", V2), ("template-3", V3)] {
        let project = with_plugin(namespace, version, "");
        let many = "{{ range until 12 }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: n{{ . }}}, data: {kube: '{{ $.Capabilities.KubeVersion }}'}}\n{{ end }}";
        project.write("chart/templates/many.yaml", many);
        project.write(
            "chart/templates/test.yaml",
            "{apiVersion: v1, kind: Pod, metadata: {name: t, annotations: {helm.sh/hook: test}}}",
        );
        project.write("chart/templates/NOTES.txt", "Notes of {{ .Release.Name }}");
        project.write("chart/crds/none.yaml", "# no CRD yet\n");
        let data = |name: &str, more: &str| {
            let read = format!(
                "data \"helm_template\" {name:?} {{\nname = \"t\"\nchart = \"./chart\"\n{more}\n}}\n"
            );
            let results = "for name in [\"id\", \"namespace\", \"version\", \"wait\", \"manifest\", \"manifests\", \"crds\", \"notes\"]";
            read + &format!(
                "output {name:?} {{ value = {{ {results} : name => data.helm_template.{name}[name] }} }}\n"
            )
        };
        let literal = r#"set = [{ name = "greeting", value = "[a, b]", type = "literal" }]"#;
        let configuration = [
            data("plain", if version == V3 { literal } else { "" }),
            data("given", &(arguments(version, "set") + "\nkube_version = \"1.29\"\ninclude_crds = true\nskip_tests = true")),
            data("chosen", r#"show_only = ["templates/test.yaml", "templates/a*.yaml"]"#),
            format!("provider \"helm\" {{\nexperiments {} {{ manifest = true }}\n}}\n", if version == V3 { "=" } else { "" }),
            "output \"manifest\" { value = { for key, object in jsondecode(helm_release.app.manifest) : key => object if object.kind != \"Secret\" } }\n".into(),
        ];
        project.write("data.tf", configuration.concat());
        project.apply();
        project.is_settled();
        let ours = project.run("output -json").json();
        project.tofu("apply -refresh-only -auto-approve").ok();
        assert_eq!(ours, project.tofu("output -json").json(), "with {version}");
    }
}

/// A block as `tofu providers schema -json` prints it, less its descriptions.
fn described(block: &Block) -> Json {
    let inner = |nested: &Nested| (format!("{:?}", nested.nesting).to_lowercase(), described(&nested.block));
    let mut json = json!({"deprecated": block.deprecated});
    for (name, it) in &block.attributes {
        let mut attribute = json!({
            "required": it.required, "optional": it.optional, "computed": it.computed,
            "sensitive": it.sensitive, "write_only": it.write_only, "deprecated": it.deprecated,
        });
        match it.nested.as_deref().map(inner) {
            Some((mode, block)) => {
                attribute["nested_type"] = json!({"nesting_mode": mode, "attributes": block["attributes"]})
            }
            None => attribute["type"] = json!(it.ty),
        }
        json["attributes"][&**name] = attribute;
    }
    for (name, it) in &block.blocks {
        let (mode, block) = inner(it);
        json["block_types"][&**name] = json!({"nesting_mode": mode, "block": block, "min_items": it.min_items, "max_items": it.max_items});
    }
    json
}

fn without_prose_and_defaults(json: &mut Json) {
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|key, it| {
            *it != false && *it != 0 && !(key.starts_with("description") && it.is_string())
        });
        fields.values_mut().for_each(without_prose_and_defaults);
    }
}

#[tokio::test]
async fn the_schemas_are_those_of_the_real_provider() {
    for version in [V2, V3] {
        let printed = with_plugin("unused", version, "").tofu("providers schema -json").json();
        let real = printed["provider_schemas"].as_object().unwrap().values().next().unwrap();
        let native = Helm::new(Default::default(), &version.parse().unwrap());
        for (real, ours) in [
            (&real["provider"], native.provider_schema().await.unwrap()),
            (
                &real["resource_schemas"]["helm_release"],
                native.schema(Mode::Managed, "helm_release").await.unwrap().unwrap(),
            ),
            (
                &real["data_source_schemas"]["helm_template"],
                native.schema(Mode::Data, "helm_template").await.unwrap().unwrap(),
            ),
        ] {
            let mut pair = [real.clone(), json!({"version": ours.version, "block": described(&ours.block)})];
            pair.iter_mut().for_each(without_prose_and_defaults);
            assert_eq!(pair[0], pair[1], "in {version}");
        }
    }
}
