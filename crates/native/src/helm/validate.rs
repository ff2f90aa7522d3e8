//! The checks on a `helm_release` or `helm_template` that its schema cannot express.

use windlass_helm::release::check_name;
use windlass_provider::{Problem, Problems};
use windlass_value::{Path, Value};

use super::schema::Edition;

pub fn validate(edition: Edition, config: &Value) -> Result<(), Problems> {
    let mut problems = Vec::new();
    let mut invalid = |name: &str, detail: &str| {
        problems.push(Problem::new(format!("Invalid value for `{name}`"), detail).at(Path::attr(name)));
    };
    if let Some(Err(error)) = config.attr("name").as_str().map(check_name) {
        invalid("name", &format!("{error}."));
    }
    if config.attr("id").as_str().is_some() {
        invalid("id", "The provider sets `id`; remove it.");
    }
    for name in ["max_history", "timeout", "set_wo_revision"] {
        if config.attr(name).as_number().is_some() && config.attr(name).as_i64().is_none() {
            invalid(name, "It must be a whole number.");
        }
    }
    if config.attr("set_wo_revision").as_i64().is_some_and(|revision| revision < 1) {
        invalid("set_wo_revision", "It must be at least 1.");
    }
    let has_null = |list: &Value| edition.is_legacy() && list.items().iter().any(Value::is_null);
    if has_null(config.attr("values")) {
        invalid("values", "The list must not hold null; compact() removes it.");
    }
    if config.attr("set_list").items().iter().any(|entry| has_null(entry.attr("value"))) {
        invalid("set_list", "The list in `value` must not hold null; compact() removes it.");
    }
    for name in ["set", "set_sensitive", "set_wo"] {
        let takes_literal = !edition.is_legacy() && name != "set_wo";
        let is_allowed =
            |kind: &str| matches!(kind, "auto" | "string") || (takes_literal && kind == "literal");
        if !config.attr(name).items().iter().filter_map(|entry| entry.attr("type").as_str()).all(is_allowed) {
            let kinds =
                if takes_literal { r#""auto", "string" or "literal""# } else { r#""auto" or "string""# };
            invalid(name, &format!("`type` must be {kinds}."));
        }
    }
    let is_duration = |text| windlass_go::duration::nanoseconds(text).is_some();
    if !config.attr("timeouts").children().filter_map(Value::as_str).all(is_duration) {
        invalid("timeouts", r#"Write each as a duration, such as "30s" or "1h30m"."#);
    }
    Problems(problems).into_result()
}
