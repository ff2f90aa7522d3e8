//! What each stack holds. Files are named one by one, so that state left in a working copy is never embedded.

use crate::Stack;

macro_rules! files {
    ($folder:literal: $($name:literal)+) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name)))),+]
    };
}

pub static STACKS: &[Stack] = &[
    Stack {
        name: "hello",
        summary: "A small chart, to try windlass on the sandbox",
        files: files!("hello":
            "chart/Chart.yaml"
            "chart/templates/NOTES.txt"
            "chart/templates/deployment.yaml"
            "chart/templates/page.yaml"
            "chart/templates/service.yaml"
            "chart/values.schema.json"
            "chart/values.yaml"
            "main.tf"
        ),
    },
    Stack {
        name: "agones",
        summary: "Agones, which runs game servers on Kubernetes",
        files: files!("agones":
            "README.md"
            "main.tf"
            "outputs.tf"
            "tests/inputs.tftest.hcl"
            "tests/values.yaml"
            "variables.tf"
            "versions.tf"
        ),
    },
    Stack {
        name: "crossplane-aks",
        summary: "Crossplane and komoplane on AKS, with workload identity",
        files: files!("crossplane-aks":
            "README.md"
            "identity.tf"
            "main.tf"
            "outputs.tf"
            "providers.tf"
            "tests/wiring.tftest.hcl"
            "variables.tf"
            "versions.tf"
        ),
    },
    Stack {
        name: "harness-delegate",
        summary: "A Harness delegate on Kubernetes",
        files: files!("harness-delegate":
            "README.md"
            "main.tf"
            "outputs.tf"
            "tests/inputs.tftest.hcl"
            "variables.tf"
            "versions.tf"
        ),
    },
    Stack {
        name: "tfe-gcp",
        summary: "Terraform Enterprise on Google Cloud",
        files: files!("tfe-gcp":
            "README.md"
            "dns.tf"
            "identity.tf"
            "load-balancer-private.tf"
            "load-balancer-public.tf"
            "main.tf"
            "network.tf"
            "nodes.tf"
            "outputs.tf"
            "settings.tf"
            "startup.sh"
            "startup.tf"
            "storage.tf"
            "tests/modes.tftest.hcl"
            "variables-application.tf"
            "variables-network.tf"
            "variables-nodes.tf"
            "variables-runtime.tf"
            "variables-storage.tf"
            "variables.tf"
            "versions.tf"
        ),
    },
];
