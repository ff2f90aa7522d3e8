//! Questions on the terminal.

use std::io::{self, IsTerminal};

use tokio_util::sync::CancellationToken;

use super::{BOLD, inert, paint};
use crate::{Outcome, error};

pub struct Question<'a> {
    pub title: &'a str,
    pub explanation: &'a str,
    /// The answer is not echoed.
    pub is_secret: bool,
}

impl Question<'_> {
    /// `None` if the input has ended.
    pub async fn ask(&self, cancel: &CancellationToken) -> Outcome<Option<String>> {
        let explanation: String =
            self.explanation.lines().map(|line| format!("  {}\n", inert(line))).collect();
        let gap = if explanation.is_empty() { "" } else { "\n" };
        super::print(&format!(
            "\n{}\n{explanation}{gap}  {} ",
            paint(BOLD, self.title),
            paint(BOLD, "Enter a value:")
        ));
        let is_hidden = self.is_secret && io::stdin().is_terminal();
        let read =
            move || if is_hidden { Some(rpassword::read_password()) } else { io::stdin().lines().next() };
        let answer = cancel.run_until_cancelled(tokio::task::spawn_blocking(read)).await;
        super::print("\n");
        let answer = answer.ok_or_else(|| error("Interrupted", "Nothing was changed."))?;
        Ok(answer.ok().flatten().and_then(Result::ok))
    }
}

/// Whether the user answers `yes`. `flag` is the one that spares the question.
pub async fn confirm(
    title: &str,
    consequence: &str,
    flag: &str,
    cancel: &CancellationToken,
) -> Outcome<bool> {
    let explanation = &format!("{consequence}\nOnly 'yes' will be accepted.");
    let answer = Question { title, explanation, is_secret: false }.ask(cancel).await?;
    let ended =
        || error("No answer", format!("The input ended before an answer. To go on without one, use {flag}."));
    Ok(answer.ok_or_else(ended)?.trim() == "yes")
}
