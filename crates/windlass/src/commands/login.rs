use std::io::IsTerminal;
use std::process::{Command, Stdio};

use tokio_util::sync::CancellationToken;
use windlass_fetch::Url;
use windlass_install::{Error, Hosts, Login, Store};

use crate::project::Context;
use crate::ui::prompt::Question;
use crate::ui::{GREEN, paint};
use crate::{Outcome, error, installing, signals, ui};

/// Get and save a token for a registry or another host
#[derive(clap::Args)]
pub struct Args {
    /// Such as registry.example.com
    hostname: String,
}

pub async fn run(context: &Context, Args { hostname }: Args) -> Outcome {
    let failed = |cause: Error| cause.about("Failed to log in", &hostname);
    let (settings, cancel) = (installing::settings(context)?, signals::listen()?);
    let store = Store::for_host(&settings, &hostname).map_err(failed)?;
    let hosts = Hosts::new(settings);
    let login = hosts.login(&hostname).await.map_err(failed)?;

    let explanation = &format!("The token for {hostname} will go to {store}.\nOnly 'yes' will be accepted.");
    if ask("Do you want to proceed?", explanation, false, &cancel).await? != "yes" {
        return Err(error("Login cancelled", "Nothing was saved."));
    }
    let token = match login {
        Login::Browser(authorization) => {
            open(&authorization.page);
            let finished = cancel.run_until_cancelled(authorization.finish(&hosts)).await;
            finished.ok_or_else(|| error("Login cancelled", "Nothing was saved."))?.map_err(failed)?
        }
        Login::Paste { page, account } => {
            open(&page);
            let token =
                ask(&format!("Token for {hostname}"), "Make one on that page, and paste it.", true, &cancel)
                    .await?;
            hosts.check_token(&account, &token).await.map_err(failed)?;
            token
        }
    };
    store.set(&hostname, Some(&token)).await.map_err(failed)?;
    ui::print(&format!("{} The token for {hostname} is saved.\n", paint(GREEN.bold(), "Success!")));
    Ok(())
}

async fn ask(title: &str, explanation: &str, is_secret: bool, cancel: &CancellationToken) -> Outcome<String> {
    let answer = Question { title, explanation, is_secret }.ask(cancel).await?;
    let ended = || error("Login is interactive", "With nobody to answer, set the token in TF_TOKEN_<host>.");
    Ok(answer.ok_or_else(ended)?.trim().to_owned())
}

/// The address is printed as well, so a browser that does not start is no failure.
fn open(page: &Url) {
    ui::print(&format!("Open this page, if a browser does not open by itself:\n  {page}\n"));
    if std::io::stdout().is_terminal() {
        let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
        let _ = opener
            .arg(page.as_str())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
    }
}
