//! Bodies, static views and errors. What expressions mean is tested with the evaluator.

#![allow(clippy::unwrap_used)]

use windlass_syntax::{
    Body, Content, Diagnostics, Expr, MAX_NESTING, Schema, Source, parse_expression, parse_file,
    parse_json_expression, parse_template,
};

fn parse(name: &str, text: &str) -> (Body, Diagnostics) {
    let mut errors = Diagnostics::new();
    (parse_file(&Source::new(name, text), &mut errors), errors)
}

fn body(name: &str, text: &str) -> Body {
    let (body, errors) = parse(name, text);
    errors.into_result(body).unwrap()
}

fn native(text: &str) -> Expr {
    parse_expression(&Source::new("test", text)).unwrap()
}

fn json(text: &str) -> Expr {
    parse_json_expression(&Source::new("test.json", text)).unwrap()
}

/// Each diagnostic as its line and summary.
fn lines(diagnostics: &Diagnostics) -> Vec<String> {
    diagnostics
        .iter()
        .map(|each| format!("{} {}", each.span.as_ref().unwrap().start().line, each.summary))
        .collect()
}

fn outline(content: &Content) -> Vec<String> {
    let attributes =
        content.attributes.iter().map(|each| format!("{}={}", each.name, each.expr.span().text()));
    let blocks = content.blocks.iter().map(|block| {
        block.labels.iter().fold(block.kind.to_string(), |header, label| format!("{header} {}", label.text))
    });
    attributes.chain(blocks).collect()
}

fn schema() -> Schema<'static> {
    Schema::new().required("name").attribute("size").block("rule", &["kind", "name"]).block("meta", &[])
}

#[test]
fn both_syntaxes_give_the_same_content() {
    let native =
        "\u{feff}name = 1 # note\r\nrule a \"b\" { x = 1 }\r\nrule \"a\" c {\r\n}\r\nmeta {}\r\nmeta {}";
    let json = r#"{"//": "note", "name": 1, "rule": {"a": {"b": {"x": 1}, "c": [{}], "d": null}}, "meta": [{}, {}]}"#;
    for body in [body("a.tf", native), body("a.tf.json", json)] {
        let mut errors = Diagnostics::new();
        let content = body.content(&schema(), &mut errors);
        assert_eq!(outline(&content), ["name=1", "rule a b", "rule a c", "meta", "meta"]);
        assert_eq!(content.blocks[0].body.just_attributes(&mut errors).len(), 1);
        assert_eq!(errors, Diagnostics::new());
    }
}

#[test]
fn what_the_schema_does_not_name_is_an_error_or_is_left_over() {
    let body = body("a.tf", "sise = 1\nmeta = 2\nrule a {}\nmeta x {}\nrules {}\n");
    let mut errors = Diagnostics::new();
    body.content(&schema(), &mut errors);
    let expected = [
        "3 Missing name for rule",
        "4 Extraneous label for meta",
        "1 Missing required argument",
        "1 Unsupported argument",
        "2 Unsupported argument",
        "5 Unsupported block type",
    ];
    assert_eq!(lines(&errors), expected);
    assert!(errors[3].detail.ends_with(r#"Did you mean "size"?"#));
    let (_, rest) = body.partial_content(&schema(), &mut errors);
    assert_eq!(outline(rest.as_native().unwrap()), ["sise=1", "meta=2", "rules"]);
}

#[test]
fn json_bodies_report_their_own_faults() {
    let mut errors = Diagnostics::new();
    body("a.json", "{\"name\": 1,\n\"name\": 2,\n\"rule\": {},\n\"meta\": 1,\n\"other\": 1}")
        .content(&schema(), &mut errors);
    errors.sort_and_dedup();
    let expected = [
        "2 Duplicate argument",
        "3 Missing block label",
        "4 Incorrect JSON value type",
        "5 Extraneous JSON object property",
    ];
    assert_eq!(lines(&errors), expected);
}

#[test]
fn an_override_replaces_attributes_and_whole_block_types() {
    let base = body("a.tf", "name = 1\nsize = 2\nrule a b {}\nmeta {}\ndynamic meta {}\ndynamic other {}\n");
    let merged = base.overridden_by(&body("override.tf.json", r#"{"size": 3, "meta": {}, "typo": 1}"#));
    let mut diagnostics = Diagnostics::new();
    let content = merged.content(&schema().block("dynamic", &["type"]), &mut diagnostics);
    assert_eq!(outline(&content), ["name=1", "size=3", "rule a b", "dynamic other", "meta"]);
    assert_eq!((diagnostics.len(), diagnostics.has_errors()), (1, false));
}

#[test]
fn parsing_goes_on_after_an_error() {
    let text = "a = 1 +\nb {\n  c = \"open\n  d = [1 2]\n  e = 1\n  e = 2\n  \"f\" = 1\n}\ng = 'x'\nh = 1, i = 2\nj { k = 1\n}\nl = 1\nm {\n";
    let (body, errors) = parse("a.tf", text);
    let expected = [
        "1 Invalid expression",
        "3 Invalid multi-line string",
        "4 Missing item separator",
        "7 Invalid argument name",
        "6 Attribute redefined",
        "9 Invalid character",
        "10 Unexpected comma after argument",
        "11 Invalid single-argument block definition",
        "14 Unclosed configuration block",
    ];
    assert_eq!(lines(&errors), expected);
    assert!(body.as_native().unwrap().attribute("l").is_some());
}

#[test]
fn one_mistake_is_one_error() {
    for (name, text, expected) in [
        ("a.tf", "a {\n b {\n c = [1,\n", "3 Unterminated tuple constructor expression"),
        ("a.tf", "a {\n b = <<X\n text\n}\n", "2 Unterminated template string"),
        ("a.tf", "a = 1\n}\nb = 2\n", "2 Argument or block definition required"),
        ("a.tf", "a \"${b}\" {\n}\n", "1 Invalid string literal"),
        ("a.tf", "a {\n b = \"${c\"\n}\nd {\n e = \"f\"\n}\n", "2 Unclosed template interpolation sequence"),
        ("a.tf", "a {\n b = f(1\n}\nd {\n e = 1\n}\n", "3 Missing argument separator"),
        ("a.json", "{\"a\": 1,\n}", "2 Trailing comma in object"),
        ("a.json", "{\"a\": 01}", "1 Invalid JSON number"),
        ("a.json", "{\"a\": \"\\x\"}", "1 Invalid JSON string"),
        ("a.json", "1", "1 Root value must be object"),
    ] {
        assert_eq!(lines(&parse(name, text).1), [expected], "{text}");
    }
}

#[test]
fn a_heredoc_may_end_the_file_without_a_newline() {
    let body = body("a.tf", "a = <<X\r\nb\r\nX");
    assert_eq!(body.as_native().unwrap().expr("a").unwrap().as_quoted(), Some("b\r\n"));
}

#[test]
fn static_views_work_in_both_syntaxes() {
    let written = native(r#"[a.b[0]["c"], all, f(x), { k = v }, 1]"#);
    for list in [written, json(r#"["a.b[0][\"c\"]", "all", "f(x)", {"k": "v"}, 1]"#)] {
        let [traversal, keyword, call, map, number] = list.as_list().unwrap() else {
            panic!("not five elements")
        };
        assert_eq!(traversal.as_traversal().unwrap().to_string(), r#"a.b[0]["c"]"#);
        assert_eq!((keyword.as_keyword(), traversal.as_keyword()), (Some("all"), None));
        assert_eq!(call.as_call().unwrap().args[0].as_keyword(), Some("x"));
        assert_eq!(map.as_map().unwrap()[0].key.as_keyword(), Some("k"));
        assert!(number.expect_traversal().is_err());
    }
}

#[test]
fn walks_find_free_variables_and_calls() {
    let expr = native(
        r#"[for k, v in a.b[c.d].e : { k2 = v.x, (f) = p::q(k, "%{ for g in g }${g}${h[*].i}%{ endfor }") }]"#,
    );
    let variables: Vec<_> = expr.variables().iter().map(ToString::to_string).collect();
    assert_eq!(variables, ["a.b", "c.d", "f", "g", "h"]);
    assert_eq!(&*expr.calls()[0].name, "p::q");
    let in_json = json(r#"{"é ${a.b}": "\n${c}"}"#);
    let spans: Vec<_> = in_json.variables().iter().map(|each| each.span.to_string()).collect();
    assert_eq!(spans, ["test.json:1,7-10", "test.json:1,14-22"]);
}

#[test]
fn nesting_is_limited_whatever_nests() {
    let deep = |open: &str| open.repeat(50 * MAX_NESTING);
    let expressions = ["(", "[", "{a=", "-", "!", "f(", "a[", "\"${", "a?b:", "1+(", "[for a in "].map(deep);
    for text in expressions.into_iter().chain(["a".to_owned() + &deep("[*]")]) {
        assert_eq!(parse_expression(&Source::new("test", text)).unwrap_err().summary, "Nesting too deep");
    }
    assert_eq!(
        parse_template(&Source::new("test", deep("%{if a}"))).unwrap_err().summary,
        "Nesting too deep"
    );
    assert_eq!(parse("a.tf", &deep("a {\n")).1[0].summary, "Nesting too deep");
    assert_eq!(parse("a.json", &deep("[")).1[0].summary, "Nesting too deep");
}

#[test]
fn damaged_files_give_errors_inside_the_file_and_never_panic() {
    let native = "a \"é\" {\n b = [for k, v in c.*.d[0] : \"${k~}\\u00e9%{ if v }$${%{ endif }\" if !v]\r\n c = <<-X\n  ${f(1.5e3...)}\n  X\n /* é */ }\n";
    for (name, text) in [("a.tf", native), ("a.json", r#"{"é": [1.5e3, "\u00e9${a}\\", {"b": null}]}"#)] {
        let cuts: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
        for (index, &start) in cuts.iter().enumerate() {
            for &end in &cuts[index..] {
                let damaged = [&text[..start], &text[end..]].concat();
                let (_, errors) = parse(name, &damaged);
                assert!(errors.iter().all(|error| error.span.as_ref().unwrap().range().end <= damaged.len()));
            }
        }
    }
}

#[test]
fn formatting_never_joins_tokens_into_a_number() {
    for (given, wanted) in
        [("x.0 . 1", "x.0 .1"), ("x.0. e1", "x.0 .e1"), ("1. 0. 0", "1 .0 .0"), ("x.0 . name", "x.0.name")]
    {
        let formatted = windlass_syntax::format(&Source::new("main.tf", format!("a = {given}\n"))).unwrap();
        assert_eq!(formatted, format!("a = {wanted}\n"));
    }
}
