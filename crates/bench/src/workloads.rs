//! What is timed, and the goal of each step: the faster peer's time divided by windlass's.

use windlass_testkit::plugins::{AWS, GOOGLE, HELM_2, HELM_3, KUBERNETES_3, Plugin, RANDOM};

use crate::Outcome;
use crate::files::Order;
use crate::stage::Program;

#[derive(Clone, Copy)]
pub enum Cluster {
    None,
    Near,
    /// Behind a slow line.
    Far,
}

#[derive(Clone, Copy)]
pub enum Before {
    Nothing,
    ForgetSchemas,
    EditOneLine,
}

#[derive(Clone, Copy)]
pub struct Step {
    /// A step without one is not shown.
    pub label: &'static str,
    pub line: &'static str,
    pub goal: f64,
    pub before: Before,
}

#[derive(Clone)]
pub struct Workload {
    pub name: &'static str,
    /// Zero if it has only one.
    pub size: usize,
    pub write: fn(&Order<'_>) -> Outcome,
    /// Its input, within the folder of public ones.
    pub public: Option<&'static str>,
    pub plugins: &'static [Plugin],
    pub cluster: Cluster,
    pub peers: &'static [Program],
    /// Run once, and not timed.
    pub setup: &'static [&'static str],
    /// They end where they can begin again.
    pub steps: Vec<Step>,
}

impl Workload {
    pub fn title(&self) -> String {
        if self.size == 0 { self.name.into() } else { format!("{} {}", self.name, self.size) }
    }

    fn with(self, plugins: &'static [Plugin], cluster: Cluster) -> Self {
        Self { plugins, cluster, ..self }
    }

    fn of(self, public: &'static str) -> Self {
        Self { public: Some(public), ..self }
    }

    /// For a command that needs no `init`.
    fn against(self, peers: &'static [Program]) -> Self {
        Self { peers, setup: &[], ..self }
    }
}

const ENGINES: &[Program] = &[Program::Tofu, Program::Terraform];
const APPLY: &str = "apply -auto-approve";
/// The least that any step should gain.
const USUAL: f64 = 4.0;

fn workload(name: &'static str, size: usize, write: fn(&Order<'_>) -> Outcome, steps: &[Step]) -> Workload {
    let (steps, cluster) = (steps.into(), Cluster::None);
    Workload {
        name,
        size,
        write,
        public: None,
        plugins: &[],
        cluster,
        peers: ENGINES,
        setup: &["init"],
        steps,
    }
}

fn step(label: &'static str, line: &'static str, goal: f64) -> Step {
    Step { label, line, goal, before: Before::Nothing }
}

fn plan(goal: f64) -> Step {
    step("plan", "plan", goal)
}

/// Plan, apply, plan again and destroy, with `between` before the last.
fn life([planned, applied, again]: [f64; 3], between: &[Step]) -> Vec<Step> {
    let first = [plan(planned), step("apply", APPLY, applied), step("re-plan", "plan", again)];
    [&first, between, &[step("destroy", "destroy -auto-approve", USUAL)]].concat()
}

fn small_commands() -> Vec<Step> {
    ["validate", "init", "show -json", "output", "state list"].map(|line| step(line, line, USUAL)).into()
}

fn cold_and_warm() -> [Step; 2] {
    [Step { before: Before::ForgetSchemas, ..step("plan, cold cache", "plan", 1.5) }, plan(3.0)]
}

fn large_state(size: usize, more: &[Step]) -> Workload {
    let edit = [Step { before: Before::EditOneLine, ..plan(USUAL) }, step("apply", APPLY, USUAL)];
    Workload {
        setup: &["init", APPLY],
        ..workload("one-line change in", size, |it| it.large_state(), &[&edit, more].concat())
    }
}

pub fn compared() -> Vec<Workload> {
    let fanout = |size, steps: &[Step]| workload("fanout", size, |it| it.sized("fanout"), steps);
    let manifests = |name, size, goals| workload(name, size, |it| it.sized("manifests"), &life(goals, &[]));
    let releases = |name, size, goals| workload(name, size, |it| it.sized("releases"), &life(goals, &[]));
    let rendered = |name, folder| {
        let steps = [step("helm template", "helm template release .", 3.0)];
        workload(name, 0, |it| it.public(), &steps).of(folder).against(&[Program::Helm])
    };
    let repository = |step| {
        workload("Cloud Foundation Fabric", 0, |it| it.public(), &[step])
            .of("cloud-foundation-fabric/modules")
    };
    let document = "docs markdown --recursive --recursive-path . --output-file README.md .";
    vec![
        fanout(10, &life([5.0, USUAL, USUAL], &small_commands())),
        fanout(400, &life([100.0; 3], &[])),
        fanout(1000, &[plan(100.0)]),
        workload("modules", 200, |it| it.sized("modules"), &life([20.0; 3], &[])),
        workload("blocks", 500, |it| it.blocks(), &life([USUAL; 3], &small_commands())),
        workload("sets", 2000, |it| it.sized("sets"), &life([USUAL; 3], &[])),
        large_state(3000, &small_commands()),
        manifests("manifests", 100, [30.0, 20.0, 30.0]).with(&[KUBERNETES_3], Cluster::Near),
        releases("releases", 20, [10.0, 4.0, 10.0]).with(&[HELM_3], Cluster::Near),
        manifests("distant manifests", 12, [USUAL; 3]).with(&[KUBERNETES_3], Cluster::Far),
        releases("distant releases", 12, [USUAL; 3]).with(&[HELM_3], Cluster::Far),
        workload("Agones module", 0, |it| it.agones(), &life([2.0, 3.0, 2.0], &[]))
            .of("agones/install")
            .with(&[HELM_2], Cluster::Near),
        Workload {
            setup: &["init", "validate"],
            ..workload("aws", 50, |it| it.sized("aws"), &[plan(USUAL)])
        }
        .with(&[AWS], Cluster::None),
        workload("AWS VPC module", 0, |it| it.vpc(), &cold_and_warm())
            .of("terraform-aws-vpc")
            .with(&[AWS], Cluster::None),
        workload("tfe-gcp stack", 0, |it| it.tfe(), &cold_and_warm()).with(&[GOOGLE, RANDOM], Cluster::None),
        rendered("Agones chart", "agones/install/helm/agones"),
        rendered("kube-prometheus-stack", "kube-prometheus-stack"),
        repository(step("docs", document, 5.0)).against(&[Program::TerraformDocs]),
        repository(step("fmt", "fmt -recursive -write=false", 5.0)).against(ENGINES),
    ]
}

/// Each is run at its size, and at ten times that.
pub fn grown() -> Vec<Workload> {
    let whole = life([USUAL; 3], &[]);
    vec![
        workload("fanout", 10_000, |it| it.sized("fanout"), &whole),
        workload("modules", 1000, |it| it.sized("modules"), &whole),
        workload("blocks", 2000, |it| it.blocks(), &whole),
        workload("chain", 100, |it| it.chain(), &whole),
        workload("module depth", 10, |it| it.depth(), &whole),
        large_state(3000, &[]),
        workload("sets", 10_000, |it| it.sized("sets"), &whole),
        workload(
            "chart files",
            300,
            |it| it.chart(),
            &[step("helm template", "helm template release .", 3.0)],
        )
        .against(&[]),
    ]
}
