//! Running the programs in turn, each in its own copy of a workload.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use windlass_testkit::web::Server;
use windlass_testkit::{cache, peers, plugins, relay, sandbox, terraform_docs};

use crate::measure::{self, Sample};
use crate::workloads::{Before, Cluster, Step, Workload};
use crate::{Outcome, files};

const ROUNDS: usize = 7;
/// A program that has spent this long on a workload runs no further round of it.
const PATIENCE_SECONDS: f64 = 20.0;
const ROUND_TRIP: Duration = Duration::from_millis(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Windlass,
    Tofu,
    Terraform,
    Helm,
    TerraformDocs,
}

impl Program {
    pub fn name(self) -> &'static str {
        ["windlass", "tofu", "terraform", "helm", "terraform-docs"][self as usize]
    }
}

/// For each step, each program's median.
pub type Results = Vec<Vec<Sample>>;

pub struct Stage {
    windlass: PathBuf,
    public: Option<PathBuf>,
    /// Beside the cache, so that plugins can be linked into it.
    scratch: TempDir,
    /// Refuses whatever a provider would ask of a cloud.
    proxy: Server,
}

struct Lane {
    program: Program,
    folder: PathBuf,
    samples: Vec<Vec<Sample>>,
}

impl Stage {
    pub fn new(windlass: PathBuf, public: Option<PathBuf>) -> Outcome<Self> {
        fs::create_dir_all(cache().root())?;
        Ok(Self {
            windlass,
            public,
            scratch: TempDir::with_prefix_in("bench-", cache().root())?,
            proxy: Server::start(),
        })
    }

    pub fn has_input_of(&self, workload: &Workload) -> bool {
        workload.public.is_none() || self.input_of(workload).is_dir()
    }

    fn input_of(&self, workload: &Workload) -> PathBuf {
        self.public.as_ref().zip(workload.public).map(|(all, name)| all.join(name)).unwrap_or_default()
    }

    pub fn race(&self, workload: &Workload, programs: &[Program]) -> Outcome<Results> {
        let root = TempDir::new_in(&self.scratch)?;
        let server = match workload.cluster {
            Cluster::None => None,
            Cluster::Near => Some(sandbox().server().to_owned()),
            Cluster::Far => {
                let (host, port) = sandbox().server().rsplit_once(':').ok_or("The sandbox has no port.")?;
                Some(format!("{host}:{}", relay::delayed(port.parse()?, ROUND_TRIP)))
            }
        };
        if let Some(server) = &server {
            let kubeconfig = fs::read_to_string(sandbox().kubeconfig())?.replace(sandbox().server(), server);
            fs::write(root.path().join("kubeconfig"), kubeconfig)?;
        }
        plugins::mirror(&root.path().join("mirror"), workload.plugins);
        let mut lanes = Vec::new();
        for &program in programs {
            let folder = root.path().join(program.name());
            fs::create_dir(&folder)?;
            (workload.write)(&files::Order {
                folder: &folder,
                size: workload.size,
                input: &self.input_of(workload),
            })?;
            for line in workload.setup {
                // A large state is the same whoever makes it, and the peers would need minutes.
                let maker = if line.starts_with("apply") { Program::Windlass } else { program };
                self.sample(maker, &folder, line)?;
            }
            lanes.push(Lane { program, folder, samples: vec![Vec::new(); workload.steps.len()] });
        }
        let has_time = |lane: &&mut Lane| {
            lane.samples.iter().flatten().map(|it| it.seconds).sum::<f64>() < PATIENCE_SECONDS
        };
        for round in 0..ROUNDS {
            for Lane { program, folder, samples } in lanes.iter_mut().filter(has_time) {
                for (step, samples) in workload.steps.iter().zip(samples) {
                    prepare(step, folder, round)?;
                    samples.push(self.sample(*program, folder, step.line)?);
                }
            }
        }
        let medians = |step: usize| lanes.iter().map(|lane| measure::median(&lane.samples[step])).collect();
        Ok((0..workload.steps.len()).map(medians).collect())
    }

    fn sample(&self, program: Program, folder: &Path, line: &str) -> Outcome<Sample> {
        // The stand-alone peers are what windlass has as its commands `helm` and `docs`.
        let (path, skipped) = match program {
            Program::Windlass => (self.windlass.clone(), 0),
            Program::Tofu => (peers::tofu_path().into(), 0),
            Program::Terraform => (peers::terraform_path(), 0),
            Program::Helm => (peers::helm_path().into(), 1),
            Program::TerraformDocs => (terraform_docs().get_program().into(), 1),
        };
        let proxy = format!("http://{}", self.proxy.host());
        let mut helper = peers::isolated(&std::env::current_exe()?);
        helper.arg(measure::FLAG).arg(path).args(line.split(' ').skip(skipped)).current_dir(folder);
        helper.env("TF_CLI_CONFIG_FILE", folder.with_file_name("mirror/tofurc"));
        helper.env("KUBE_CONFIG_PATH", folder.with_file_name("kubeconfig"));
        helper.env("WINDLASS_CACHE_DIR", cache_of(folder));
        helper.envs([("HTTPS_PROXY", &*proxy), ("HTTP_PROXY", &proxy), ("NO_PROXY", "127.0.0.1")]);
        helper.envs([("CHECKPOINT_DISABLE", "1"), ("AWS_EC2_METADATA_DISABLED", "true")]);
        helper.env("GCE_METADATA_HOST", self.proxy.host());
        measure::sample(helper)
    }
}

fn cache_of(folder: &Path) -> PathBuf {
    folder.with_extension("cache")
}

fn prepare(step: &Step, folder: &Path, round: usize) -> Outcome {
    match step.before {
        Before::Nothing => {}
        Before::ForgetSchemas => {
            let schemas = cache_of(folder).join("plugin-schemas");
            schemas.exists().then(|| fs::remove_dir_all(schemas)).transpose()?;
        }
        Before::EditOneLine => {
            fs::write(
                folder.join("edited.tf"),
                format!("resource \"terraform_data\" \"edited\" {{ input = {round} }}\n"),
            )?;
        }
    }
    Ok(())
}
