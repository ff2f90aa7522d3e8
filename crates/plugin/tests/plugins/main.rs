//! The client against real plugins.
#![allow(clippy::unwrap_used)]

mod calls;
mod processes;

use std::io::Write;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use windlass_plugin::{Executable, Level, Locate, Log, Plugins, Settings};
use windlass_provider::{
    ApplyFailure, ApplyRequest, Call, Launcher, Object, PlanRequest, Planned, Problems, Provider,
};
use windlass_testkit::plugins::Plugin;
use windlass_value::addr::{Mode, ProviderSource};
use windlass_value::{Value, json};

struct Fixed(Executable);

#[async_trait]
impl Locate for Fixed {
    async fn locate(&self, _: &ProviderSource) -> Result<Executable, Problems> {
        Ok(self.0.clone())
    }
}

fn plugins(path: impl Into<std::path::PathBuf>, settings: Settings) -> Plugins {
    let executable = Executable { path: path.into(), sha256: Some("0".repeat(64)) };
    Plugins::new(Arc::new(Fixed(executable)), Settings { language_version: "1.11.5".into(), ..settings })
}

/// `config` is the provider block, in JSON.
async fn configured(plugin: Plugin, settings: Settings, config: &str) -> Arc<dyn Provider> {
    let launcher = plugins(plugin.executable(), settings);
    let provider = launcher.launch(&ProviderSource::implied(plugin.name)).await.unwrap();
    let config = filled(&provider.provider_schema().await.unwrap().block, config);
    provider.validate_provider(&Call::detached(), &config).await.unwrap();
    provider.configure(&Call::detached(), &config).await.unwrap();
    provider
}

async fn started(plugin: Plugin) -> Arc<dyn Provider> {
    configured(plugin, Settings::default(), "{}").await
}

fn filled(block: &windlass_provider::Block, given: &str) -> Value {
    let given = json::decode_typed(given, block.ty()).unwrap();
    block.empty_value().with_fields(given.fields().iter().filter(|(_, it)| !it.is_null()).cloned())
}

async fn block(provider: &dyn Provider, mode: Mode, type_name: &str, given: &str) -> Value {
    filled(&provider.schema(mode, type_name).await.unwrap().unwrap().block, given)
}

fn absent(like: &Value) -> Object {
    Value::null(like.ty().clone()).into()
}

async fn plan_create(provider: &dyn Provider, type_name: &str, config: &Value) -> Planned {
    let request = PlanRequest { type_name, prior: &absent(config), proposed: config, config, pinned: None };
    provider.plan(&Call::detached(), request).await.unwrap()
}

async fn create(
    provider: &dyn Provider,
    call: &Call,
    type_name: &str,
    given: &str,
) -> Result<Object, ApplyFailure> {
    let config = &block(provider, Mode::Managed, type_name, given).await;
    provider.validate(call, Mode::Managed, type_name, config).await?;
    let planned = &plan_create(provider, type_name, config).await.object;
    provider
        .apply(call, ApplyRequest { type_name, prior: &absent(config), planned, config, pinned: None })
        .await
}

/// A log that the test can read.
#[derive(Clone, Default)]
struct Logged(Arc<Mutex<Vec<u8>>>);

impl Logged {
    fn settings(&self) -> Settings {
        Settings { log: Some(Arc::new(Log::new(Level::Trace, self.clone()))), ..Settings::default() }
    }

    fn has(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.0.lock().unwrap()).contains(text)
    }
}

impl Write for Logged {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
