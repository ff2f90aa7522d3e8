//! What the engine tells its caller while it works.

use windlass_value::Str;
use windlass_value::addr::InstanceAddr;

pub trait Reporter: Send + Sync {
    fn report(&self, event: Event<'_>);
}

/// No event holds a sensitive value.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub addr: &'a InstanceAddr,
    pub deposed: Option<&'a Str>,
    pub activity: Activity,
    pub stage: Stage<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Refresh,
    Plan,
    Read,
    Import,
    Create,
    Update,
    Destroy,
    Forget,
    Open,
    Close,
}

#[derive(Clone, Copy, Debug)]
pub enum Stage<Text> {
    Started {
        id: Option<Text>,
    },
    /// What the provider says it is doing now.
    Status(Text),
    Provisioning {
        provisioner: Text,
    },
    Output {
        provisioner: Text,
        line: Text,
    },
    Provisioned {
        provisioner: Text,
        succeeded: bool,
    },
    /// For a change, this comes only once the result is safely recorded.
    Finished {
        id: Option<Text>,
    },
    Failed,
}

impl<Text> Stage<Text> {
    pub(crate) fn map<'a, Other>(&'a self, change: impl Fn(&'a Text) -> Other) -> Stage<Other> {
        match self {
            Self::Started { id } => Stage::Started { id: id.as_ref().map(change) },
            Self::Status(status) => Stage::Status(change(status)),
            Self::Provisioning { provisioner } => Stage::Provisioning { provisioner: change(provisioner) },
            Self::Output { provisioner, line } => {
                Stage::Output { provisioner: change(provisioner), line: change(line) }
            }
            Self::Provisioned { provisioner, succeeded } => {
                Stage::Provisioned { provisioner: change(provisioner), succeeded: *succeeded }
            }
            Self::Finished { id } => Stage::Finished { id: id.as_ref().map(change) },
            Self::Failed => Stage::Failed,
        }
    }
}
