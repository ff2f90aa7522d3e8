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
    pub stage: Stage<'a>,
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
pub enum Stage<'a> {
    Started {
        id: Option<&'a str>,
    },
    /// What the provider says it is doing now.
    Status(&'a str),
    Provisioning {
        provisioner: &'a str,
    },
    Output {
        provisioner: &'a str,
        line: &'a str,
    },
    Provisioned {
        provisioner: &'a str,
        succeeded: bool,
    },
    /// For a change, this comes only once the result is safely recorded.
    Finished {
        id: Option<&'a str>,
    },
    Failed,
}
