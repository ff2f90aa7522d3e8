//! `moved`, `removed` and `import` blocks.

use windlass_syntax::{
    Accessor, Block, Content, Diagnostic, Diagnostics, Expr, ExprKind, Schema, Span, Step, StepKind,
    Traversal,
};
use windlass_value::Str;
use windlass_value::addr::{BlockAddr, InstanceKey, Mode, ModuleStep, Target};

use super::merge::Layered;
use super::{ProviderRef, Provisioning, Repetition, literal};

/// A name in an address, with the index after it. A second index has a segment with no name.
#[derive(Clone)]
pub struct Segment {
    pub name: Str,
    pub key: Option<Expr>,
}

fn push_step(segments: &mut Vec<Segment>, step: &Step) -> Option<()> {
    match &step.kind {
        StepKind::Attr(name) => segments.push(Segment { name: name.clone(), key: None }),
        StepKind::Index(key) => push_key(segments, Expr::literal(key.clone(), step.span.clone()))?,
    }
    Some(())
}

fn push_key(segments: &mut Vec<Segment>, key: Expr) -> Option<()> {
    match segments.last_mut()? {
        Segment { key: free @ None, .. } => *free = Some(key),
        _ => segments.push(Segment { name: "".into(), key: Some(key) }),
    }
    Some(())
}

impl Segment {
    pub(super) fn of_traversal(traversal: &Traversal) -> Option<Vec<Self>> {
        let mut segments = vec![Self { name: traversal.root.clone(), key: None }];
        traversal.steps.iter().try_for_each(|step| push_step(&mut segments, step))?;
        Some(segments)
    }

    /// The address, if every index is a constant.
    pub(super) fn constant_target(segments: &[Self]) -> Option<Target> {
        Self::target(segments, |key| InstanceKey::from_value(&windlass_lang::evaluate_constant(key).ok()?))
    }

    /// The address that the segments spell, with `key_of` giving the value of each index.
    pub fn target(segments: &[Self], mut key_of: impl FnMut(&Expr) -> Option<InstanceKey>) -> Option<Target> {
        let mut step = |segment: &Self| {
            Some(ModuleStep {
                name: Some(segment.name.clone()).filter(|name| !name.is_empty())?,
                key: segment.key.as_ref().map_or(Some(InstanceKey::None), &mut key_of)?,
            })
        };
        Target::from_segments(&segments.iter().map(&mut step).collect::<Option<Vec<_>>>()?)
    }
}

/// Reads `a.b[key].c`, where a key can be any expression.
pub fn address_segments(expr: &Expr) -> Option<Vec<Segment>> {
    match expr.as_native()?.kind() {
        ExprKind::Access(source, accessors) => {
            let mut segments = address_segments(source)?;
            accessors.iter().try_for_each(|accessor| match accessor {
                Accessor::Step(step) => push_step(&mut segments, step),
                Accessor::Index(key, _) => push_key(&mut segments, key.clone()),
                Accessor::Splat(..) => None,
            })?;
            Some(segments)
        }
        _ => Segment::of_traversal(&expr.as_traversal()?),
    }
}

fn invalid_address(expr: &Expr, wanted: &str) -> Diagnostic {
    Diagnostic::error("Invalid address", format!("Write the address of {wanted} here, without quotes."))
        .at(expr.span())
}

fn target(content: &Content, name: &str, diagnostics: &mut Diagnostics) -> Option<Target> {
    let expr = content.expr(name)?;
    let target = address_segments(expr).and_then(|segments| Segment::constant_target(&segments));
    let target =
        target.filter(|it| !matches!(it, Target::Resource(addr) if addr.resource().mode == Mode::Ephemeral));
    diagnostics.ok(target.ok_or_else(|| invalid_address(expr, "a resource or module")))
}

/// Both addresses are relative to the module, and of the same kind.
pub struct Moved {
    pub from: Target,
    pub to: Target,
    pub span: Span,
}

impl Moved {
    pub(super) fn parse(block: &Block, diagnostics: &mut Diagnostics) -> Option<Self> {
        let content = block.body.content(&Schema::new().required("from").required("to"), diagnostics);
        let (from, to) = target(&content, "from", diagnostics).zip(target(&content, "to", diagnostics))?;
        let kind =
            |it: &Target| if let Target::Resource(addr) = it { Some(addr.resource().mode) } else { None };
        if kind(&from) != kind(&to) {
            let detail = "The addresses from and to must both be modules, or both resources of one mode.";
            diagnostics.push(Diagnostic::error("Invalid \"moved\" addresses", detail).at(&block.span));
            return None;
        }
        Some(Self { from, to, span: block.span.clone() })
    }
}

pub struct Removed {
    /// Relative to the module, and without keys.
    pub from: Target,
    pub destroy: bool,
    pub provisioning: Provisioning,
    pub span: Span,
}

impl Removed {
    pub(super) fn parse(layered: &Layered, diagnostics: &mut Diagnostics) -> Option<Self> {
        let schema = Schema::new()
            .required("from")
            .block("lifecycle", &[])
            .block("provisioner", &["type"])
            .block("connection", &[]);
        let (content, span) = (layered.body().content(&schema, diagnostics), layered.block.span.clone());
        let from = target(&content, "from", diagnostics)?;
        let segments = content.expr("from").and_then(address_segments).unwrap_or_default();
        if segments.iter().any(|it| it.key.is_some())
            || matches!(&from, Target::Resource(it) if it.resource().mode != Mode::Managed)
        {
            diagnostics.push(invalid_address(
                content.expr("from")?,
                "a whole resource or module call, with no keys,",
            ));
        }
        let lifecycle = layered.lifecycle(&Schema::new().required("destroy"), diagnostics);
        let destroy = literal::flag(&lifecycle, "destroy", diagnostics).unwrap_or_else(|| {
            let detail = "The objects are forgotten, not destroyed. Say which you mean with lifecycle { destroy = true or false }.";
            diagnostics.push(Diagnostic::warning("Missing lifecycle from the removed block", detail).at(&span));
            false
        });
        let provisioning = Provisioning::parse(&content, diagnostics);
        for provisioner in
            provisioning.provisioners.iter().filter(|it| !it.at_destroy || matches!(from, Target::Module(_)))
        {
            let detail =
                "A removed block takes provisioners only for a resource, and only with when = destroy.";
            diagnostics.push(
                Diagnostic::error("Invalid \"removed.provisioner\" block", detail).at(&provisioner.span),
            );
        }
        Some(Self { from, destroy, provisioning, span })
    }
}

pub struct Import {
    pub to: Vec<Segment>,
    /// `to` without its keys.
    pub block: BlockAddr,
    /// The `id`, or the `identity` if [`Self::is_by_identity`].
    pub key: Expr,
    pub is_by_identity: bool,
    pub repetition: Repetition,
    pub provider: ProviderRef,
    /// Whether `provider` is written, and not implied.
    pub(super) names_provider: bool,
    pub span: Span,
}

impl Import {
    pub(super) fn parse(block: &Block, diagnostics: &mut Diagnostics) -> Option<Self> {
        let schema = Schema::new().required("to").attributes(["id", "identity", "for_each", "provider"]);
        let content = block.body.content(&schema, diagnostics);
        let Some(key) = content.expr("id").xor(content.expr("identity")) else {
            let error = Diagnostic::error("Invalid import block", "Set exactly one of id and identity.");
            return diagnostics.ok(Err(error.at(&block.span)));
        };
        let expr = content.expr("to")?;
        let to = address_segments(expr).unwrap_or_default();
        let addr = match Segment::target(&to, |_| Some(InstanceKey::None)) {
            Some(Target::Resource(addr)) if addr.resource().mode == Mode::Managed => addr.parent.block(),
            _ => return diagnostics.ok(Err(invalid_address(expr, "a resource instance"))),
        };
        let provider = content.expr("provider").and_then(|expr| ProviderRef::parse(expr, diagnostics));
        Some(Self {
            to,
            names_provider: provider.is_some(),
            provider: provider.unwrap_or_else(|| ProviderRef::implied(&addr.resource.type_name, &block.span)),
            block: addr,
            key: key.clone(),
            is_by_identity: content.expr("identity").is_some(),
            repetition: Repetition::parse(&content, &Content::default(), diagnostics),
            span: block.span.clone(),
        })
    }
}
