//! What counts as a change to a release, and what an upgrade leaves on the cluster.

use crate::helm_support::{Project, V3};

fn config_map(name: &str, data: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{word: {data} }} }}\n"
    )
}

#[test]
fn the_order_of_overlapping_sets_counts() {
    let sets = |names: [&str; 3]| {
        let entries = names.map(|name| format!("{{ name = {name:?}, value = \"{{a,b}}\" }}"));
        format!("set = [{}]", entries.join(", "))
    };
    let project = Project::new("upgrade-order", V3, &sets(["hosts", "hostsOn", "hosts[0]"]));
    project.apply();
    project.configure(&sets(["hosts[0]", "hostsOn", "hosts"]));
    project.run("plan -detailed-exitcode").exits(2);
}

#[test]
fn a_file_that_only_a_value_reads_counts() {
    const READER: &str = r#"word: '{{ .Files.Get "word" }}'"#;
    for (namespace, is_given) in [("upgrade-default-file", false), ("upgrade-given-file", true)] {
        let project =
            Project::new(namespace, V3, if is_given { r#"values = [file("given.yaml")]"# } else { "" });
        project.write(if is_given { "given.yaml" } else { "chart/values.yaml" }, READER);
        project.write("chart/templates/app.yaml", config_map("app", "{{ tpl .Values.word . }}"));
        project.write("chart/word", "first");
        project.apply();
        project.is_settled();
        project.write("chart/word", "second");
        project.run("plan -out=plan").ok().says(r#""first" -> "second""#);
        project.write("chart/word", "third");
        project.run("apply plan").exits(1).says("The chart has changed");
    }
}

#[test]
fn the_later_of_two_documents_for_one_object_wins() {
    let project = Project::new("upgrade-twice", V3, "");
    project.write("chart/templates/app.yaml", config_map("app", "start"));
    project.apply();
    for round in 0..4 {
        let documents: String = (0..6).map(|at| config_map("app", &format!("r{round}d{at}"))).collect();
        project.write("chart/templates/app.yaml", documents);
        project.apply();
        assert_eq!(project.get("ConfigMap", "app").unwrap()["data"]["word"], format!("r{round}d5"));
    }
}

#[test]
fn what_any_failed_upgrade_added_is_removed() {
    let project = Project::new("upgrade-failures", V3, "");
    project.apply();
    let refused = "---\n{apiVersion: v1, kind: Service, metadata: {name: portless}}";
    for name in ["first", "second"] {
        project.write("chart/templates/extra.yaml", config_map(name, "x") + refused);
        project.run("apply -auto-approve").exits(1);
    }
    project.write("chart/templates/extra.yaml", "");
    project.configure("values = [\"greeting: new\"]");
    let changes = project.object_changes();
    project.apply();
    for name in ["first", "second"] {
        assert!(changes.contains(&format!("delete ConfigMap {name}")), "{changes:?}");
        assert!(project.get("ConfigMap", name).is_none());
    }
}

#[test]
fn a_missing_namespace_is_named_with_its_remedy() {
    let project = Project::new("upgrade-nowhere", V3, "");
    project.write("main.tf", project.read("main.tf").replace("create_namespace = true", ""));
    project.run("apply -auto-approve").exits(1).says("create_namespace");
}
