use serde_json::{Map, json};
use windlass_provider::Launcher;

use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::providers::{Providers, errors};
use crate::{Outcome, error, installing, json};

/// Show the schemas of the providers that the configuration and the state need
#[derive(clap::Args)]
pub struct Args {
    /// Write JSON, which is the only form
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    if !args.json {
        return Err(error("Missing -json option", "Run `windlass providers schema -json`."));
    }
    let project = Project::load(context, &args.variables)?;
    let (providers, state, mut schemas) =
        (Providers::of(&project)?, installing::state(&project)?, Map::new());
    let stored = state.resources().values().map(|resource| resource.provider.source.clone());
    let sources: std::collections::BTreeSet<_> =
        project.config.required_providers().into_keys().chain(stored).collect();
    for source in &sources {
        let described = json::schema::describe(&*providers.fullest(source).await?).await.map_err(errors)?;
        schemas.insert(providers.spelling(source).to_string(), described);
    }
    json::print(&json::schema::filled([
        ("format_version", json!("1.0")),
        ("provider_schemas", schemas.into()),
    ]))
}
