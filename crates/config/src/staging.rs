//! The configuration as one run of a test sees it: with the test's providers, and its doubles.

use std::collections::BTreeMap;
use std::path::Path;

use windlass_lang::{Scope, evaluate};
use windlass_syntax::{Attribute, Block, Body, Content, Diagnostic, Diagnostics, Expr, did_you_mean};
use windlass_value::addr::{BlockAddr, ModulePath, ProviderConfigAddr, Target};
use windlass_value::{Str, Value};

use crate::files::file_names;
use crate::{
    Config, Inputs, Locator, Mock, Module, ModuleFiles, ModuleRequest, Output, Override, ProviderBlock,
    Repetition, Surroundings, TestFile, TestProvider, TestRun, is_local_source, not_implemented, read_source,
};

/// What stands in for providers and resources. Outside a test there is nothing here.
#[derive(Default)]
pub struct Doubles {
    mocks: Vec<(ProviderConfigAddr, Mock)>,
    overrides: BTreeMap<BlockAddr, Value>,
}

impl Doubles {
    /// A mock of a provider's default configuration also covers the configurations of called modules,
    /// which no test could otherwise keep from the real service.
    pub fn mock_of(&self, provider: &ProviderConfigAddr) -> Option<&Mock> {
        let covers = |mocked: &ProviderConfigAddr| {
            mocked == provider
                || (mocked.source == provider.source && mocked.alias.is_none() && !provider.module.is_root())
        };
        self.mocks.iter().find(|(mocked, _)| covers(mocked)).map(|(_, mock)| mock)
    }

    /// The values that are given for a block's computed attributes, if its provider is not to make it.
    pub fn values_for(&self, block: &BlockAddr, provider: &ProviderConfigAddr) -> Option<Value> {
        self.overrides.get(block).cloned().or_else(|| {
            let (mock, resource) = (self.mock_of(provider)?, &block.resource);
            let own = mock.overrides.iter().find(|it| it.target.touches(block)).map(|it| &it.values);
            let of_type = mock
                .defaults
                .iter()
                .find(|(mode, name, _)| (*mode, name) == (resource.mode, &resource.type_name));
            Some(own.or(of_type.map(|(.., values)| values)).cloned().unwrap_or(Value::NULL))
        })
    }
}

impl TestFile {
    /// Reads the test files of the working directory and of `folder`. `x.tofutest.hcl` hides `x.tftest.hcl`.
    pub fn find(folder: &Path, diagnostics: &mut Diagnostics) -> Vec<Self> {
        const ENDINGS: [&str; 4] = [".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json"];
        let mut paths = Vec::new();
        for dir in [Path::new(""), folder] {
            let names = file_names(&Path::new(".").join(dir)).unwrap_or_default();
            let is_hidden = |name: &str| {
                name.contains(".tftest.") && names.contains(&name.replace(".tftest.", ".tofutest."))
            };
            let tests =
                names.iter().filter(|name| ENDINGS.iter().any(|end| name.ends_with(end)) && !is_hidden(name));
            paths.extend(tests.map(|name| {
                dir.join(name).components().filter(|it| it.as_os_str() != ".").collect::<std::path::PathBuf>()
            }));
        }
        paths.sort();
        paths.dedup();
        let sources: Vec<_> = paths.iter().filter_map(|path| diagnostics.ok(read_source(path))).collect();
        sources.iter().map(|source| Self::parse(source, diagnostics)).collect()
    }
}

/// One run, with the scope that gives the `var` and `run` values of its file.
pub struct Stage<'a> {
    pub file: &'a TestFile,
    pub run: &'a TestRun,
    pub scope: &'a dyn Scope,
}

/// Finds the run's own module in the place of the root module.
struct Rebased<'a>(&'a mut dyn Locator, Option<&'a str>);

impl Locator for Rebased<'_> {
    fn locate(&mut self, request: &ModuleRequest<'_>) -> Result<ModuleFiles, Diagnostics> {
        let source = self.1.filter(|_| request.path.is_root()).unwrap_or(request.source);
        self.0.locate(&ModuleRequest { source, ..*request })
    }
}

impl TestRun {
    /// As much as can be read of the run's own module, if it has one.
    pub fn load_helper(
        &self,
        locator: &mut dyn Locator,
        inputs: &Inputs,
        around: &Surroundings,
    ) -> Option<Config> {
        let mut locator = Rebased(locator, Some(&self.module.as_ref()?.0));
        Some(Config::load(&mut locator, inputs, around, &mut Diagnostics::new()))
    }
}

impl Stage<'_> {
    pub fn load(
        &self,
        locator: &mut dyn Locator,
        inputs: &Inputs,
        around: &Surroundings,
    ) -> Result<Config, Diagnostics> {
        if let Some((_, span)) = self.run.module.as_ref().filter(|(source, _)| !is_local_source(source)) {
            return Err(not_implemented("a remote module as a test's helper", span).into());
        }
        let (mut locator, mut found) =
            (Rebased(locator, self.run.module.as_ref().map(|(source, _)| &**source)), Diagnostics::new());
        let providers = self.providers()?;
        let recast = |path: &ModulePath, module: &Module, diagnostics: &mut Diagnostics| {
            let double = self
                .overrides()
                .find(|it| matches!(&it.target, Target::Module(target) if target.path() == *path));
            (path.is_root() || double.is_some()).then(|| {
                let mut module = module.reparsed();
                match double {
                    Some(double) => diagnostics.extend(hollow(&mut module, double)),
                    None => providers.iter().for_each(|(name, it)| {
                        diagnostics
                            .extend(self.install(&mut module, name, &it.block).err().into_iter().flatten())
                    }),
                }
                module
            })
        };
        let mut config = Config::load_recast(&mut locator, inputs, around, &recast, &mut found);
        for ((name, alias), provider) in &providers {
            let addr = ProviderConfigAddr {
                module: ModulePath::default(),
                source: config.root().provider_source(name),
                alias: alias.clone(),
            };
            config.doubles.mocks.extend(provider.mock.clone().map(|mock| (addr, mock)));
        }
        for Override { target, values, span } in self.overrides() {
            let exists = match target {
                Target::Module(module) => config.find(&module.path()).is_some(),
                Target::Resource(addr) => {
                    config.doubles.overrides.entry(addr.parent.block()).or_insert(values.clone());
                    config.resource(&addr.parent.block()).is_some()
                }
            };
            let missing = || {
                Diagnostic::error("Override target not found", format!("The configuration has no {target}."))
                    .at(span)
            };
            found.extend((!exists).then(missing));
        }
        found.into_result(config)
    }

    /// The run's come first, as they count.
    fn overrides(&self) -> impl Iterator<Item = &Override> {
        self.run.overrides.iter().chain(&self.file.overrides)
    }

    /// The file's providers that the run uses, each under its name and alias in the module.
    fn providers(&self) -> Result<Vec<(Name, &TestProvider)>, Diagnostic> {
        let all = self.file.providers.iter().map(|it| ((it.block.name.clone(), it.block.alias.clone()), it));
        if self.run.providers.is_empty() {
            return Ok(all.collect());
        }
        let passed = self.run.providers.iter().map(|(inner, outer)| {
            let found = all.clone().find(|((name, alias), _)| (name, alias) == (&outer.name, &outer.alias));
            let missing = || {
                Diagnostic::error(
                    "Missing provider definition",
                    format!("This file declares no provider {outer}."),
                )
                .at(&outer.span)
            };
            Ok(((inner.name.clone(), inner.alias.clone()), found.ok_or_else(missing)?.1))
        });
        passed.collect()
    }

    fn install(
        &self,
        module: &mut Module,
        (name, alias): &Name,
        block: &ProviderBlock,
    ) -> Result<(), Diagnostics> {
        let repetition = match &block.repetition {
            Repetition::ForEach(expr) => Repetition::ForEach(self.settled(expr)?),
            _ => Repetition::Single,
        };
        let (body, version, span) =
            (self.settled_body(&block.body)?, block.version.clone(), block.span.clone());
        module.providers.retain(|it| (&it.name, &it.alias) != (name, alias));
        module.providers.push(ProviderBlock {
            name: name.clone(),
            alias: alias.clone(),
            version,
            repetition,
            body,
            span,
        });
        Ok(())
    }

    /// The expression's value, if it reads only what the test file has, which the module cannot see.
    fn settled(&self, expr: &Expr) -> Result<Expr, Diagnostics> {
        let references = expr.variables();
        if references.is_empty()
            || !references.iter().all(|it| &*it.root == "run" || self.scope.variable(it).is_ok())
        {
            return Ok(expr.clone());
        }
        Ok(Expr::literal(evaluate(expr, self.scope)?, expr.span().clone()))
    }

    fn settled_body(&self, body: &Body) -> Result<Body, Diagnostics> {
        let Some(content) = body.as_native() else { return Ok(body.clone()) };
        let attribute = |it: &Attribute| Ok(Attribute { expr: self.settled(&it.expr)?, ..it.clone() });
        let block = |it: &Block| Ok(Block { body: self.settled_body(&it.body)?, ..it.clone() });
        let content = Content {
            attributes: content.attributes.iter().map(attribute).collect::<Result<_, Diagnostics>>()?,
            blocks: content.blocks.iter().map(block).collect::<Result<_, Diagnostics>>()?,
        };
        Ok(Body::new(content, body.span().clone()))
    }
}

type Name = (Str, Option<Str>);

/// Leaves of a module only its variables, and outputs with the given values.
fn hollow(module: &mut Module, double: &Override) -> Vec<Diagnostic> {
    let strangers = double.values.fields().iter().filter(|(name, _)| !module.outputs.contains_key(name));
    let unknown = |(name, _): &(Str, Value)| {
        let detail =
            format!("{} has no output {name:?}.{}", double.target, did_you_mean(name, module.outputs.keys()));
        Diagnostic::error("Output not found", detail).at(&double.span)
    };
    let errors = strangers.map(unknown).collect();
    let fixed = |(name, output): (Str, Output)| {
        let expr = Expr::literal(double.values.attr(&name).clone(), output.span.clone());
        (name, Output { expr, depends_on: Vec::new(), preconditions: Vec::new(), ..output })
    };
    let whole = std::mem::take(module);
    module.outputs = whole.outputs.into_iter().map(fixed).collect();
    (module.variables, module.required_providers) = (whole.variables, whole.required_providers);
    module.variables.values_mut().for_each(|variable| variable.validations.clear());
    errors
}
