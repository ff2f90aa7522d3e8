//! Writing each workload's files.

use std::fs;
use std::path::Path;

use serde_json::json;
use windlass_testkit::sandbox;

use crate::Outcome;

const HERE: &str = env!("CARGO_MANIFEST_DIR");

pub struct Order<'a> {
    pub folder: &'a Path,
    pub size: usize,
    /// The public folder that the workload is made of, if any.
    pub input: &'a Path,
}

impl Order<'_> {
    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Outcome {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        Ok(fs::write(path, text)?)
    }

    fn copy(&self, from: &Path, to: &str) -> Outcome {
        let is_wanted =
            |it: &walkdir::DirEntry| ![".git", ".terraform"].iter().any(|name| it.file_name() == *name);
        for entry in walkdir::WalkDir::new(from).into_iter().filter_entry(is_wanted) {
            let path = entry?.into_path();
            if path.is_file() {
                self.write(
                    &Path::new(to).join(path.strip_prefix(from)?).to_string_lossy(),
                    fs::read(&path)?,
                )?;
            }
        }
        Ok(())
    }

    fn copy_own(&self, name: &str) -> Outcome {
        self.copy(&Path::new(HERE).join("workloads").join(name), "")
    }

    /// A configuration in `workloads/` that has the variable `size`.
    pub fn sized(&self, name: &str) -> Outcome {
        self.copy_own(name)?;
        self.write("terraform.tfvars", format!("size = {}\n", self.size))
    }

    pub fn public(&self) -> Outcome {
        self.copy(self.input, "")
    }

    pub fn vpc(&self) -> Outcome {
        self.copy_own("vpc")?;
        self.copy(self.input, "module")
    }

    pub fn tfe(&self) -> Outcome {
        self.copy(&Path::new(HERE).join("../../stacks/tfe-gcp"), "")?;
        self.copy_own("tfe")
    }

    pub fn agones(&self) -> Outcome {
        self.copy(&self.input.join("terraform/modules/helm3"), "")?;
        self.copy(&self.input.join("helm/agones"), "chart")?;
        let read = |name| fs::read_to_string(sandbox().folder().join(name));
        let (host, token, authority) = (sandbox().server(), read("token")?, read("ca.crt")?);
        let inputs = json!({"host": host, "token": token.trim(), "cluster_ca_certificate": authority, "chart": "./chart"});
        self.write("terraform.tfvars.json", inputs.to_string())
    }

    /// Separate blocks that form a tree, with four dependants under each.
    pub fn blocks(&self) -> Outcome {
        self.linked(|at| (at - 1) / 4)
    }

    pub fn chain(&self) -> Outcome {
        self.linked(|at| at - 1)
    }

    fn linked(&self, parent_of: fn(usize) -> usize) -> Outcome {
        let block = |at: usize| {
            let parent =
                if at == 0 { "null".into() } else { format!("terraform_data.b{}.id", parent_of(at)) };
            format!(
                "resource \"terraform_data\" \"b{at}\" {{\n  input = {{ name = \"block-{at}\", parent = {parent} }}\n}}\n\
                 output \"b{at}\" {{ value = terraform_data.b{at}.output.name }}\n"
            )
        };
        self.write("main.tf", (0..self.size).map(block).collect::<String>())
    }

    /// Blocks of 100 instances, each with about a kilobyte of attributes.
    pub fn large_state(&self) -> Outcome {
        let block = |at: usize| {
            format!(
                "resource \"terraform_data\" \"group{at}\" {{\n  count = 100\n  \
                 input = {{ for tag in range(6) : \"tag-${{tag}}\" => sha1(\"{at}-${{count.index}}-${{tag}}\") }}\n}}\n"
            )
        };
        self.write("main.tf", (0..self.size / 100).map(block).collect::<String>())
    }

    /// Each module has 20 instances and calls the next.
    pub fn depth(&self) -> Outcome {
        for level in 0..=self.size {
            let call = format!(
                "module \"m\" {{\n  source = \"{}level{}\"\n  name = md5(var.name)\n}}\n",
                if level == 0 { "./" } else { "../" },
                level + 1
            );
            let (call, below) = if level == self.size { ("", "var.name") } else { (&*call, "module.m.name") };
            let text = format!(
                "variable \"name\" {{ default = \"top\" }}\noutput \"name\" {{ value = {below} }}\n{call}\
                 resource \"terraform_data\" \"own\" {{\n  count = 20\n  input = var.name\n}}\n"
            );
            self.write(&if level == 0 { "main.tf".into() } else { format!("level{level}/main.tf") }, text)?;
        }
        Ok(())
    }

    /// The chart of `releases`, with its template many times over.
    pub fn chart(&self) -> Outcome {
        self.copy(&Path::new(HERE).join("workloads/releases/chart"), "")?;
        let template = fs::read_to_string(self.folder.join("templates/app.yaml"))?;
        (1..self.size).try_for_each(|at| {
            self.write(
                &format!("templates/app-{at}.yaml"),
                template.replace("Name }}}", &format!("Name }}}}-{at}}}")),
            )
        })
    }
}
