//! Input variables.

use windlass_lang::{TypeConstraint, evaluate_constant};
use windlass_syntax::{Diagnostic, Diagnostics, Schema, Span};
use windlass_value::{Marks, Str, Type, Value};

use super::call::META_ARGUMENTS;
use super::merge::Layered;
use super::{Condition, literal};

pub struct Variable {
    pub name: Str,
    pub constraint: TypeConstraint,
    /// Already of the right type.
    pub default: Option<Value>,
    pub description: Option<Str>,
    /// Sensitive and ephemeral, as declared.
    pub marks: Marks,
    pub nullable: bool,
    pub deprecated: Option<Str>,
    pub validations: Vec<Condition>,
    /// Whether text from a flag or the environment is a string, and not an expression.
    pub takes_plain_text: bool,
    pub span: Span,
}

impl Variable {
    pub(super) fn parse(layered: &Layered, diagnostics: &mut Diagnostics) -> Self {
        let arguments =
            ["type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated"];
        let content = layered
            .body()
            .content(&Schema::new().attributes(arguments).block("validation", &[]), diagnostics);
        let (name, span) =
            (literal::name(&layered.block, 0, "variable name", diagnostics), layered.block.span.clone());
        if META_ARGUMENTS.contains(&&*name) || matches!(&*name, "lifecycle" | "locals" | "provider" | "_") {
            let detail = format!("The name {name:?} has its own meaning in a module block. Choose another.");
            diagnostics.push(Diagnostic::error("Invalid variable name", detail).at(&span));
        }
        let declared = content.expr("type").and_then(|expr| diagnostics.ok(TypeConstraint::parse(expr)));
        let mut marks = Marks::empty();
        marks.set(Marks::SENSITIVE, literal::flag(&content, "sensitive", diagnostics).unwrap_or(false));
        marks.set(Marks::EPHEMERAL, literal::flag(&content, "ephemeral", diagnostics).unwrap_or(false));
        let mut variable = Self {
            name,
            takes_plain_text: declared.as_ref().is_none_or(|declared| declared.ty().is_primitive()),
            constraint: declared.unwrap_or_else(|| Type::Dynamic.into()),
            default: None,
            description: literal::text(&content, "description", diagnostics),
            marks,
            nullable: literal::flag(&content, "nullable", diagnostics).unwrap_or(true),
            deprecated: literal::deprecation(&content, diagnostics),
            validations: Condition::parse_all(&content, "validation", diagnostics),
            span,
        };
        if let Some(expr) = content.expr("default") {
            let invalid = |reason| {
                let detail = format!("The default does not suit the variable: {reason}.");
                Diagnostics::from(
                    Diagnostic::error("Invalid default value for variable", detail).at(expr.span()),
                )
            };
            let given = Self::inherited_default(layered).map_or_else(|| evaluate_constant(expr), Ok);
            let default = given.and_then(|value| variable.accept(&value).map_err(invalid));
            variable.default =
                Some(diagnostics.ok(default).map_or_else(Value::dynamic, |value| value.unmarked()));
        }
        variable.check_validations(diagnostics);
        variable
    }

    /// A default that the last override leaves alone has already taken the type that it had before.
    fn inherited_default(layered: &Layered) -> Option<Value> {
        let ((last, earlier), ignored) = (layered.overrides.split_last()?, &mut Diagnostics::new());
        last.partial_content(&Schema::new().attribute("default"), ignored)
            .0
            .attributes
            .is_empty()
            .then_some(())?;
        let before = Layered { block: layered.block.clone(), overrides: earlier.to_vec() };
        Self::parse(&before, ignored).default.filter(Value::is_wholly_known)
    }

    fn check_validations(&self, diagnostics: &mut Diagnostics) {
        for test in self.validations.iter().map(|validation| &validation.test) {
            if !test.variables().iter().any(|it| &*it.root == "var" && it.attr(0) == Some(&self.name)) {
                let detail =
                    format!("The condition must refer to var.{}, the value that it tests.", self.name);
                diagnostics
                    .push(Diagnostic::error("Invalid variable validation condition", detail).at(test.span()));
            }
        }
    }

    pub fn is_secret(&self) -> bool {
        !self.marks.is_empty()
    }

    /// The value when none is given, with its marks.
    pub fn default_value(&self) -> Option<Value> {
        self.default.clone().map(|default| default.marked(self.marks))
    }

    /// A given value as the module sees it, or the reason why it will not do.
    pub fn accept(&self, given: &Value) -> Result<Value, String> {
        if given.deep_marks().contains(Marks::EPHEMERAL) && !self.marks.contains(Marks::EPHEMERAL) {
            return Err("it is ephemeral, and the variable is not declared with ephemeral = true".into());
        }
        let value =
            self.constraint.convert(&given.clone().marked(self.marks)).map_err(|error| error.to_string())?;
        if value.is_null() && !self.nullable {
            return self.default_value().ok_or_else(|| "it is null, and the variable is not nullable".into());
        }
        Ok(value)
    }
}
