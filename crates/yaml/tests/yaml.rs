//! Expected texts come from go-yaml v2.4 and v3.0.1.
#![cfg(test)]

use serde_json::json;
use windlass_yaml::{Kind, Layout, Node, Position, Style, Value, emit, json, parse, parse_all};

fn through_v3(text: &str) -> String {
    emit(&Value::from_node(&parse(text).unwrap().unwrap()).unwrap().to_node(), Layout::V3)
}

#[test]
fn scalars_have_yaml_1_1_types() {
    assert_eq!(
        json::from_str(
            "[on, No, oN, ~, 0644, 089, 0x2A, 1_000, 1e3, .5, 1:30, 2020-01-02, !!str 1, !!binary aGk=]"
        )
        .unwrap(),
        json!([true, false, "oN", null, 420, 89, 42, 1000, 1000, 0.5, "1:30", "2020-01-02", "1", "hi"])
    );
    assert_eq!(
        json::from_str("{on: a, 010: b, 1.50: c}").unwrap(),
        json!({"true": "a", "8": "b", "1.5": "c"})
    );
}

#[test]
fn a_merge_overrides_earlier_keys_in_v2_only() {
    let text = "a: &a {x: 1, z: 1}\nb:\n  x: 2\n  <<: *a\n";
    assert_eq!(json::from_str(text).unwrap()["b"], json!({"x": 1, "z": 1}));
    assert_eq!(through_v3(text), "a:\n    x: 1\n    z: 1\nb:\n    x: 2\n    z: 1\n");
}

#[test]
fn v2_quotes_orders_and_folds() {
    let long = "word ".repeat(20) + "end";
    let value =
        json!({"a10": ["yes", "", "a: b", "12:30", "🚀"], "a2": {"k": "x\ny\n\n"}, "f": 1e6, "long": long});
    let folded = format!("{}word\n  {}end", "word ".repeat(15), "word ".repeat(4));
    assert_eq!(
        json::to_string(&value),
        format!(
            "a2:\n  k: |+\n    x\n    y\n\na10:\n- \"yes\"\n- \"\"\n- 'a: b'\n- \"12:30\"\n- \"\\U0001F680\"\nf: 1000000\nlong: {folded}\n"
        )
    );
}

#[test]
fn v3_indents_lists_and_keeps_timestamps() {
    assert_eq!(
        through_v3("l: [1, {k: [v]}]\nd: 2024-01-02\nw: yes\n1: 1e6"),
        "1: 1e+06\nd: 2024-01-02T00:00:00Z\nl:\n    - 1\n    - k:\n        - v\nw: \"yes\"\n"
    );
}

#[test]
fn yamlencode_marks_an_open_end() {
    assert_eq!(emit(&Node::plain("1"), Layout::CTY), "1\n...\n");
    assert_eq!(emit(&Node::scalar("a", Style::DoubleQuoted), Layout::CTY), "\"a\"\n");
}

#[test]
fn nodes_keep_tags_anchors_and_positions() {
    let documents: Vec<_> =
        parse_all("\u{feff}a\r\n---\r\n- &x !!int '1'\r\n- *x").map(Result::unwrap).collect();
    let Kind::Sequence(items) = &documents[1].kind else { panic!("not a sequence") };
    assert_eq!((items[0].tag.as_deref(), items[0].anchor.as_deref()), (Some("!!int"), Some("x")));
    assert_eq!(items[1].position, Position { line: 4, column: 3 });
    assert_eq!(items[1].target(), &items[0]);
}

#[test]
fn errors_name_the_line() {
    let error = parse("a: 1\nb: c: d\n").unwrap_err();
    assert_eq!(error.go_message(), "yaml: line 2: mapping values are not allowed in this context");
    assert_eq!(parse("a:\n  b: *nope").unwrap_err().to_string(), "line 2: unknown anchor 'nope' referenced");
    assert_eq!(parse("a: 1\nb: \x01").unwrap_err().position.line, 2);
}

#[test]
fn limits_are_errors() {
    let mut bomb = String::from("a0: &a0 [x, x]\n");
    for level in 1..40 {
        bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    let excessive = "document contains excessive aliasing: the limit is 2000000 values or 268435456 bytes";
    assert_eq!(parse(bomb).unwrap_err().problem, excessive);
    let anchors: String = (0..200).map(|level| format!("&a{level} [")).collect();
    assert_eq!(parse(anchors + &"x,".repeat(20_000) + &"]".repeat(200)).unwrap_err().problem, excessive);
    let five = |most| windlass_yaml::parse_all("[a, b]\n---\n[c]").allowing_nodes(most).find_map(Result::err);
    assert_eq!(five(4).unwrap().to_string(), "line 3: there are more than the limit of 4 keys and values");
    assert_eq!(five(5), None);
    assert!(five(4).unwrap().is_limit() && !parse("[a").unwrap_err().is_limit());
    assert_eq!(parse("[".repeat(100_000)).unwrap_err().problem, "exceeded max depth of 250");
    assert_eq!(parse("&a [*a]").unwrap_err().problem, "anchor 'a' value contains itself");
}
