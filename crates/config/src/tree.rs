//! Loading a root module and every module it calls.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use windlass_syntax::{Diagnostic, Diagnostics, Span};
use windlass_value::Str;
use windlass_value::addr::{BlockAddr, ModulePath, ProviderSource};

use crate::early::Early;
use crate::version::Constraints;
use crate::{Doubles, Files, Import, Inputs, Module, ModuleCall, ModuleFiles, ResourceBlock, Surroundings};

const MAX_DEPTH: usize = 1000;
const MAX_MODULES: usize = 100_000;

/// Finds the files of each module that is called.
pub trait Locator {
    fn locate(&mut self, request: &ModuleRequest<'_>) -> Result<ModuleFiles, Diagnostics>;
}

pub struct ModuleRequest<'a> {
    pub path: &'a ModulePath,
    /// As the call gives it. The root module's is `./`.
    pub source: &'a str,
    pub version: &'a Constraints,
    pub caller_dir: &'a Path,
}

pub fn is_local_source(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix))
}

impl ModuleRequest<'_> {
    /// The folder that a local source names, without `.` and `x/..` steps.
    pub fn local_dir(&self) -> Option<PathBuf> {
        let mut dir = PathBuf::new();
        for step in self.caller_dir.join(self.source.replace('\\', "/")).components() {
            match step {
                Component::CurDir => {}
                Component::ParentDir if dir.file_name().is_some() => drop(dir.pop()),
                other => dir.push(other),
            }
        }
        is_local_source(self.source).then(|| if dir.as_os_str().is_empty() { ".".into() } else { dir })
    }
}

/// An index into [`Config::modules`].
pub type ModuleId = usize;

/// A module at one place in the tree.
pub struct ModuleNode {
    pub path: ModulePath,
    pub dir: PathBuf,
    /// Shared by every call of the same folder.
    pub module: Arc<Module>,
    /// The caller and its call. The root has none.
    pub caller: Option<(ModuleId, Arc<ModuleCall>)>,
    pub source: String,
    pub children: BTreeMap<Str, ModuleId>,
}

pub struct Config {
    /// The root first, and every module before those it calls.
    pub modules: Vec<ModuleNode>,
    pub files: Files,
    pub doubles: Doubles,
}

/// May give another module to stand in the place of one that has been read.
pub(crate) type Recast<'a> = &'a dyn Fn(&ModulePath, &Module, &mut Diagnostics) -> Option<Module>;

impl Config {
    pub const ROOT: ModuleId = 0;

    /// After an error the tree holds what could be read. `inputs` serve sources that use variables.
    pub fn load(
        locator: &mut dyn Locator,
        inputs: &Inputs,
        around: &Surroundings,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        Self::load_recast(locator, inputs, around, &|_, _, _| None, diagnostics)
    }

    pub(crate) fn load_recast(
        locator: &mut dyn Locator,
        inputs: &Inputs,
        around: &Surroundings,
        recast: Recast<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut config = Self::load_root(locator, diagnostics);
        let (mut parsed, mut next) = (HashMap::new(), 0);
        while let Some(caller) = config.modules.get_mut(next) {
            if let Some(other) = recast(&caller.path, &caller.module, diagnostics) {
                caller.module = Arc::new(other);
            }
            let (module, caller_dir, caller_path) =
                (caller.module.clone(), caller.dir.clone(), caller.path.clone());
            for call in module.calls.values() {
                let early = Early::new(&config, inputs, around);
                let Some((source, version)) = diagnostics.ok(early.source_of(next, call)) else { continue };
                let path = caller_path.child(&call.name);
                let request = ModuleRequest {
                    path: &path,
                    source: &source,
                    version: &version,
                    caller_dir: &caller_dir,
                };
                let located = locator.locate(&request).and_then(|files| Ok(config.admit(next, files)?));
                let at_call = |found: Diagnostics| -> Diagnostics {
                    found.into_iter().map(|it| it.or_at(call.source.span())).collect()
                };
                if let Some(files) = diagnostics.ok(located.map_err(at_call)) {
                    config.add(&request, files, Some((next, call.clone())), &mut parsed, diagnostics);
                }
            }
            next += 1;
        }
        config
    }

    /// The root module alone, which is enough to find the state.
    pub fn load_root(locator: &mut dyn Locator, diagnostics: &mut Diagnostics) -> Self {
        let mut config = Self { modules: Vec::new(), files: Files::default(), doubles: Doubles::default() };
        let (root, any) = (ModulePath::default(), Constraints::default());
        let request = ModuleRequest { path: &root, source: "./", version: &any, caller_dir: Path::new(".") };
        let files = diagnostics.ok(locator.locate(&request)).unwrap_or_default();
        config.add(&request, files, None, &mut HashMap::new(), diagnostics);
        config
    }

    fn admit(&self, caller: ModuleId, files: ModuleFiles) -> Result<ModuleFiles, Diagnostic> {
        let dir = files.dir.display();
        if self.ancestors(caller).any(|id| self.modules[id].dir == files.dir) {
            return Err(Diagnostic::error(
                "Module calls itself",
                format!("{dir} is already among this module's callers."),
            ));
        }
        if self.modules.len() >= MAX_MODULES || self.modules[caller].path.0.len() >= MAX_DEPTH {
            let detail =
                format!("A configuration can have {MAX_MODULES} module calls, nested {MAX_DEPTH} deep.");
            return Err(Diagnostic::error("Too many modules", detail));
        }
        Ok(files)
    }

    fn add(
        &mut self,
        request: &ModuleRequest<'_>,
        files: ModuleFiles,
        caller: Option<(ModuleId, Arc<ModuleCall>)>,
        parsed: &mut HashMap<PathBuf, Arc<Module>>,
        diagnostics: &mut Diagnostics,
    ) {
        let parse = || Arc::new(Module::parse(&files.sources, diagnostics));
        let module = parsed.entry(files.dir.clone()).or_insert_with(parse).clone();
        if let Some((parent, call)) = &caller {
            call.check_against(&module, diagnostics);
            let id = self.modules.len();
            self.modules[*parent].children.insert(call.name.clone(), id);
        }
        let (path, source) = (request.path.clone(), request.source.to_owned());
        self.files.0.insert(path.to_string(), files.clone());
        self.modules.push(ModuleNode {
            path,
            dir: files.dir,
            module,
            caller,
            source,
            children: BTreeMap::new(),
        });
    }

    pub fn root(&self) -> &Module {
        &self.modules[Self::ROOT].module
    }

    /// Whether the root folder holds no configuration file.
    pub fn is_empty(&self) -> bool {
        self.files.0.get("").is_none_or(|root| root.sources.is_empty())
    }

    /// The module, then its caller, and so on up to the root.
    pub fn ancestors(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(id), |id| self.modules[*id].caller.as_ref().map(|(caller, _)| *caller))
    }

    pub fn find(&self, path: &ModulePath) -> Option<ModuleId> {
        path.0.iter().try_fold(Self::ROOT, |id, name| self.modules[id].children.get(name).copied())
    }

    pub fn resource(&self, addr: &BlockAddr) -> Option<&ResourceBlock> {
        self.modules[self.find(&addr.module)?].module.resources.get(&addr.resource)
    }

    /// The imports that have no resource block, and for which one can be generated: those of a
    /// single instance in the root module.
    pub fn imports_to_generate(&self) -> impl Iterator<Item = &Import> {
        self.root().imports.iter().filter(|import| {
            self.resource(&import.block).is_none()
                && import.block.module.0.is_empty()
                && import.to.iter().all(|segment| segment.key.is_none())
                && import.provider.key.is_none()
        })
    }

    /// Every provider that the tree names or implies, with all constraints on it and one place that needs it.
    pub fn required_providers(&self) -> BTreeMap<ProviderSource, (Constraints, Span)> {
        self.required_by(&self.modules)
    }

    /// Like [`Self::required_providers`], for some of the modules.
    pub fn required_by(&self, modules: &[ModuleNode]) -> BTreeMap<ProviderSource, (Constraints, Span)> {
        let mut required = BTreeMap::<ProviderSource, (Constraints, Span)>::new();
        for module in modules.iter().map(|node| &node.module) {
            let any = Constraints::default();
            let declared = module.required_providers.iter().map(|(name, it)| (name, &it.version, &it.span));
            let configured = module.providers.iter().map(|it| (&it.name, &it.version, &it.span));
            let used = module.resources.values().map(|it| (&it.provider.name, &any, &it.span));
            let imported = module.imports.iter().filter(|it| self.resource(&it.block).is_none());
            let imported = imported.map(|it| (&it.provider.name, &any, &it.span));
            for (name, version, span) in declared.chain(configured).chain(used).chain(imported) {
                let entry = required.entry(module.provider_source(name));
                entry.or_insert_with(|| (Constraints::default(), span.clone())).0.add(version);
            }
        }
        required
    }
}
