use std::path::{Path, PathBuf};

use crate::copies::{decode_copy, read_file};
use crate::edit::{Edit, EditFlags};
use crate::project::Context;
use crate::{Outcome, error, failed};

/// Replace the state by a file's
#[derive(clap::Args)]
pub struct Args {
    /// A state file, or - for standard input
    file: PathBuf,
    /// Do so even if the state has another lineage or is newer
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    edit: EditFlags,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    const REFUSED: &str = "Failed to push the state";
    let bytes = read_file(if args.file == Path::new("-") { Path::new("/dev/stdin") } else { &args.file })?;
    let edit = Edit::begin(context, &args.edit, "state-push")?;
    let pushed = decode_copy(&bytes, edit.ledger.encryption()).map_err(failed(REFUSED))?;
    if pushed.version.lineage.is_empty() && pushed.state.is_empty() {
        return Err(error(REFUSED, "The file holds no state."));
    }
    let stored = edit.ledger.version();
    let objection = match () {
        () if args.force || edit.state.is_empty() => return edit.save_as(pushed),
        () if stored.lineage != pushed.version.lineage => "has another lineage, so the two are unrelated",
        () if stored.serial > pushed.version.serial => "is newer",
        () if stored.serial == pushed.version.serial && edit.state != pushed.state => {
            "has the same serial and other contents"
        }
        () => return edit.save_as(pushed),
    };
    Err(error(REFUSED, format!("The stored state {objection}. To overwrite it all the same, use -force.")))
}
