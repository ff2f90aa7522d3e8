//! What a plan cannot show: phases, scopes, messages and limits.

use std::cell::RefCell;

use windlass_lang::{
    Bindings, CallError, NoVariables, Parameter, ProviderFunction, Scope, decode_tfvars, encode_expr,
    encode_tfvars, evaluate, evaluate_constant, function_names,
};
use windlass_syntax::{
    Call, Diagnostics, Expr, MAX_NESTING, Source, Traversal, parse_expression, parse_json_expression,
};
use windlass_value::{Marks, Type, Value};

use crate::{Module, notation, tests_dir};

fn parse(text: &str) -> Expr {
    parse_expression(&Source::new("test", text)).unwrap()
}

/// The result in the notation of the tables, or the summary of the first error.
fn outcome(result: Result<Value, Diagnostics>) -> String {
    result.map_or_else(|errors| errors[0].summary.clone(), |value| notation::of(&value))
}

fn shown(text: &str, scope: &dyn Scope) -> String {
    outcome(evaluate(&parse(text), scope))
}

#[test]
fn every_function_has_a_case() {
    let files = std::fs::read_dir(tests_dir().join("cases")).unwrap();
    let mut tests: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    tests += include_str!("behaviour.rs");
    let untested: Vec<_> =
        function_names().into_iter().filter(|name| !tests.contains(&format!("{name}("))).collect();
    assert_eq!(untested, [""; 0]);
}

#[test]
fn impure_functions_run_only_when_applying() {
    let applying = Module { applying: true, ..Module::new() };
    assert_eq!(shown("uuid() == uuid()", &applying), "false");
    assert_eq!(shown(r#"timecmp(timestamp(), "2025-01-01T00:00:00Z")"#, &applying), "1");
    assert_eq!(shown("plantimestamp()", &applying), "unknown(string)");
    let hash = applying.evaluate(r#"bcrypt("word", 4)"#).unwrap();
    assert!(hash.as_str().unwrap().starts_with("$2a$04$"));
    assert!(bcrypt::verify("word", hash.as_str().unwrap()).unwrap());
}

#[test]
fn a_scope_sees_the_static_steps_and_its_errors_cannot_be_caught() {
    struct Instances(RefCell<Vec<String>>);
    impl Scope for Instances {
        fn variable(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics> {
            self.0.borrow_mut().push(traversal.to_string());
            if &*traversal.root == "a" {
                Ok((Value::object([("id", "x".into())]), 2))
            } else {
                NoVariables.variable(traversal)
            }
        }
    }
    let scope = Instances(RefCell::default());
    assert_eq!(shown(r#"a.b["k"].id"#, &scope), r#""x""#);
    assert_eq!(*scope.0.borrow(), [r#"a.b["k"].id"#]);
    assert_eq!(shown("try(a.b[0].missing, 1)", &scope), "1");
    for text in ["try(nope, 1)", "can(nope)", "true ? 1 : nope", "true || nope"] {
        assert_eq!(shown(text, &scope), "Variables not allowed");
    }
    assert_eq!(shown("a", &Bindings::new(&scope).with("a", true.into())), "true");
}

#[test]
fn an_error_that_was_already_reported_still_fails() {
    struct Failed;
    impl Scope for Failed {
        fn variable(&self, _: &Traversal) -> Result<(Value, usize), Diagnostics> {
            Err(Diagnostics::new())
        }
    }
    assert_eq!(evaluate(&parse("try(a, 1)"), &Failed), Err(Diagnostics::new()));
}

#[test]
fn provider_functions_get_converted_unmarked_arguments() {
    struct Provider;
    impl Scope for Provider {
        fn variable(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics> {
            NoVariables.variable(traversal)
        }

        fn provider_function(&self, _: &Call) -> Result<Option<ProviderFunction<'_>>, Diagnostics> {
            let run = |args: &[Value]| match args[0].items() {
                [only] => Ok(format!("{only:?}").into()),
                others => Err(CallError::argument(0, format!("refused {others:?}"))),
            };
            let parameters = vec![Parameter::new("items", Type::list(Type::String))];
            Ok(Some(ProviderFunction {
                parameters,
                variadic: None,
                result: Type::String,
                run: Box::new(run),
            }))
        }
    }
    assert_eq!(shown("provider::p::f([sensitive(1)])", &Provider), r#"sensitive("\"1\"")"#);
    assert_eq!(shown("provider::p::f([uuid()])", &Provider), "unknown(string)");
    assert_eq!(shown("provider::p::f(null)", &Provider), "Invalid function argument");
    assert_eq!(shown("try(provider::p::f([]), 1)", &Provider), "1");
    let error = evaluate(&parse("provider::p::f([sensitive(6 * 7), 1])"), &Provider).unwrap_err();
    assert!(!error.to_string().contains("42"), "{error}");
}

#[test]
fn constants_have_no_variables_functions_or_json_templates() {
    assert_eq!(outcome(evaluate_constant(&parse("[for n in [1] : n + 1]"))), "[2]");
    assert_eq!(outcome(evaluate_constant(&parse("a"))), "Variables not allowed");
    assert_eq!(outcome(evaluate_constant(&parse("max(1)"))), "Function calls not allowed");
    let json = |text| parse_json_expression(&Source::new("test.json", text)).unwrap();
    let templated = json(r#"{"${1}": ["${1 + 1}", "a${2}"]}"#);
    assert_eq!(outcome(evaluate_constant(&templated)), r#"{"${1}"=["${1 + 1}", "a${2}"]}"#);
    assert_eq!(outcome(evaluate(&templated, &NoVariables)), r#"{"1"=[2, "a2"]}"#);
    assert_eq!(outcome(evaluate(&json(r#"{"a": 1, "a": 2}"#), &NoVariables)), "Duplicate object attribute");
}

#[test]
fn ephemeral_values_are_hidden_and_can_be_dropped() {
    let scope = Bindings::new(&NoVariables).with("token", Value::from("abc").marked(Marks::EPHEMERAL));
    assert_eq!(shown("ephemeralasnull({ a = upper(token), b = 1 })", &scope), r#"{"a"=null(string), "b"=1}"#);
    assert_eq!(evaluate(&parse("nonsensitive(token)"), &scope).unwrap().marks(), Marks::EPHEMERAL);
    let errors = evaluate(&parse("cidrhost(token, 1)"), &scope).unwrap_err();
    assert_eq!(
        errors[0].notes.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["token has an ephemeral value"]
    );
    assert!(!errors[0].detail.contains("abc"));
}

#[test]
fn errors_come_together_once_each_with_the_values_involved() {
    let scope = Bindings::new(&NoVariables).with("app", Value::object([("name", "web".into())]));
    let errors = evaluate(&parse("[app.nmae, [for n in range(99) : app.name * n]]"), &scope).unwrap_err();
    assert_eq!(errors.len(), 2);
    assert_eq!(errors[0].span.as_ref().unwrap().text(), ".nmae");
    assert!(errors[0].detail.ends_with(r#"Did you mean "name"?"#));
    assert_eq!(
        errors[0].notes.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["app is object with 1 attribute"]
    );
    assert_eq!(errors[1].notes.iter().map(ToString::to_string).collect::<Vec<_>>(), [r#"app.name is "web""#]);
}

#[test]
fn templates_recurse_up_to_a_limit() {
    let module = Module::new();
    assert_eq!(
        shown(r#"length(split(",", templatefile("files/count.tpl", { n = 1000 })))"#, &module),
        "1001"
    );
    for text in [
        r#"templatefile("files/forever.tpl", {})"#,
        r#"[for t in ["$${templatestring(t, { t = t })}"] : templatestring(t, { t = t })]"#,
    ] {
        assert!(module.evaluate(text).unwrap_err().to_string().contains("maximum recursion depth 1024"));
    }
}

#[test]
fn the_deepest_and_the_longest_expressions_evaluate() {
    let depth = MAX_NESTING - 1;
    for (open, close) in [
        ("[", "][0]"),
        ("abs(", ")"),
        ("try(", ")"),
        ("\"${", "}\""),
        ("true ? ", " : 1"),
        ("{ a = ", " }.a"),
        ("[for a in [] : 1][*] == [] ? ", " : 1"),
    ] {
        let depth = if open.contains("for") { depth - 4 } else { depth };
        assert_eq!(shown(&format!("{}1{}", open.repeat(depth), close.repeat(depth)), &NoVariables), "1");
    }
    assert_eq!(shown(&vec!["1"; 50_000].join(" + "), &NoVariables), "50000");
}

#[test]
fn oversized_results_are_refused() {
    for text in [
        r#"format("%999999999d", 1)"#,
        r#"indent(1e12, "\n")"#,
        "setproduct(range(999), range(999), range(999))",
    ] {
        assert!(evaluate(&parse(text), &NoVariables).is_err(), "{text}");
    }
}

#[test]
fn rsadecrypt_reads_each_key_format() {
    for format in ["pkcs1", "pkcs8", "openssh"] {
        let text = format!(r#"rsadecrypt(filebase64("keys/message.bin"), file("keys/{format}.pem"))"#);
        assert_eq!(shown(&text, &Module::new()), r#""message""#);
    }
}

#[test]
fn tfvars_are_written_as_opentofu_writes_them() {
    let text = r#"{ a = 1, long_name = [1, "$${x}", { x = {} }, [{ y = 1 }], {}, { z = [{ w = -1 }] }], bb = { "k 1" = null, é = [] }, c = true, ddd = 0.5 }"#;
    let value = evaluate_constant(&parse(text)).unwrap();
    let encoded = encode_tfvars(&value).unwrap();
    assert_eq!(encoded.as_str().unwrap(), include_str!("written.tfvars"));
    assert_eq!(decode_tfvars(encoded.as_str().unwrap()).unwrap(), value);
    assert_eq!(evaluate_constant(&parse(encode_expr(&value).unwrap().as_str().unwrap())).unwrap(), value);
    assert!(decode_tfvars("a = b").is_err());
    assert!(encode_tfvars(&Value::object([("a b", Value::NULL)])).is_err());
}
