//! What a module's files declare, one kind of block a file.

mod call;
mod check;
mod literal;
mod merge;
mod module;
mod output;
mod overriding;
mod provider;
mod provisioner;
mod refactor;
mod repetition;
mod resource;
mod settings;
mod test_file;
mod variable;

pub use call::{ModuleCall, PassedProvider};
pub use check::{CheckBlock, Condition};
pub use module::Module;
pub use output::{Local, Output};
pub use provider::{ProviderBlock, ProviderRef, RequiredProvider};
pub use provisioner::{Provisioner, Provisioning};
pub use refactor::{Import, Moved, Removed, Segment, address_segments};
pub use repetition::Repetition;
pub use resource::{IgnoreChanges, Lifecycle, ResourceBlock};
pub use settings::BackendBlock;
pub use test_file::{Mock, Override, TestFile, TestProvider, TestRun};
pub use variable::Variable;
