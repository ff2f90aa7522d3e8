//! Functions that encode and decode text: Base64, gzip, URLs, JSON and CSV.

use std::collections::HashSet;
use std::io::Read;

use percent_encoding::percent_decode_str;
use windlass_go::{base64, url};
use windlass_value::{Refinements, Str, Type, Value, json};

use super::ResultType::Computed;
use super::{Args, Builtin, CallError, Outcome, any, function, string};
use crate::formats::charset::Charset;
use crate::formats::{csv, gzip};
use crate::limits::{Limit, MAX_STRING_BYTES, check_string};
use crate::shape::{Shape, known_prefix};

pub(super) fn functions() -> Vec<Builtin> {
    let of_text = |name, run| function(name, [string("str")], Type::String, run);
    let of_marked_text = |name, run| function(name, [string("str").or_marked()], Type::String, run);
    vec![
        of_marked_text("base64decode", |args| Ok(utf8(from_base64(args, 0)?)?.marked(args.marks()))),
        of_text("base64encode", |args| Ok(base64::encode(args.text(0).as_bytes()).into())),
        of_marked_text("base64gunzip", base64gunzip),
        of_text("base64gzip", |args| Ok(base64::encode(&gzip::compress(args.text(0).as_bytes())).into())),
        of_text("urldecode", urldecode),
        of_text("urlencode", |args| Ok(url::query_escape(args.text(0).as_bytes()).into())),
        function("csvdecode", [string("str")], Type::Dynamic, csvdecode),
        function("jsondecode", [string("str")], Computed(jsondecode_type), jsondecode).maybe_null(),
        function("jsonencode", [any("val").or_null().or_unknown()], Type::String, jsonencode),
        function("textdecodebase64", [string("source"), string("encoding")], Type::String, textdecodebase64),
        function("textencodebase64", [string("string"), string("encoding")], Type::String, textencodebase64),
    ]
}

pub(super) fn from_base64(args: &Args, index: usize) -> Outcome<Vec<u8>> {
    base64::decode(args.text(index).as_bytes())
        .ok_or_else(|| CallError::argument(index, "it is not valid Base64"))
}

pub(super) fn utf8(bytes: Vec<u8>) -> Outcome {
    String::from_utf8(bytes).map(Value::from).map_err(|_| CallError::new("the result is not valid UTF-8"))
}

fn base64gunzip(args: &Args) -> Outcome {
    let mut bytes = Vec::new();
    let read = flate2::read::MultiGzDecoder::new(&*from_base64(args, 0)?)
        .take(MAX_STRING_BYTES as u64 + 1)
        .read_to_end(&mut bytes);
    check_string(read.map_err(|error| CallError::new(format!("the data is not valid gzip: {error}")))?)?;
    Ok(utf8(bytes)?.marked(args.marks()))
}

fn urldecode(args: &Args) -> Outcome {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !args.text(0).split('%').skip(1).all(is_escape) {
        return Err(CallError::new("each % must be followed by two hexadecimal digits"));
    }
    utf8(percent_decode_str(&args.text(0).replace('+', " ")).collect())
}

fn charset(args: &Args) -> Outcome<Charset> {
    Charset::named(args.text(1)).ok_or_else(|| {
        CallError::argument(
            1,
            format!("{} is not the IANA name of a supported encoding", args.quote(args.text(1))),
        )
    })
}

fn textencodebase64(args: &Args) -> Outcome {
    let bytes = charset(args)?.encode(args.text(0));
    Ok(base64::encode(
        &bytes.ok_or_else(|| CallError::argument(0, "it has a character that the encoding lacks"))?,
    )
    .into())
}

fn textdecodebase64(args: &Args) -> Outcome {
    let text = charset(args)?
        .decode(&from_base64(args, 0)?)
        .filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
    text.map(Value::from).ok_or_else(|| CallError::argument(0, "its bytes are not valid in that encoding"))
}

fn csvdecode(args: &Args) -> Outcome {
    let mut records = csv::parse(args.text(0)).map_err(CallError::new)?.into_iter();
    let header = records.next().ok_or_else(|| CallError::new("the CSV has no header line"))?;
    let mut seen = HashSet::new();
    if let Some(repeated) = header.iter().find(|name| !seen.insert(*name)) {
        return Err(CallError::new(format!("two columns are named {}", args.quote(repeated))));
    }
    let names: Vec<Str> = header.into_iter().map(Str::from).collect();
    let row =
        |fields: Vec<String>| Value::object(names.iter().cloned().zip(fields.into_iter().map(Value::from)));
    Ok(Value::list(Type::object(names.iter().map(|name| (name.clone(), Type::String))), records.map(row)))
}

fn jsondecode_type(args: &Args) -> Outcome<Type> {
    match known_prefix(&args[0]).trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(CallError::argument(0, "JSON cannot start as this string does")),
    }
}

fn jsondecode(args: &Args) -> Outcome {
    let text = windlass_go::json::without_lone_surrogates(args.text(0));
    json::decode_implied(json::without_stray_closer(&text)).map_err(|error| {
        Limit::behind(&error).map_or_else(|| CallError::new(args.unless_secret(error)), CallError::from)
    })
}

fn jsonencode(args: &Args) -> Outcome {
    let value = &args[0];
    if value.is_wholly_known() {
        check_string(value.size())?;
        return json::encode(value).map(Value::from).map_err(|error| CallError::new(error.message));
    }
    let prefix = match Shape::of(value) {
        _ if !value.is_definitely_not_null() => None,
        shape if shape.is_keyed() => Some("{"),
        shape if shape.is_sequence() => Some("["),
        _ => (*value.ty() == Type::String).then_some("\""),
    };
    Ok(Value::unknown_with(
        Type::String,
        Refinements { prefix: prefix.map(Str::from), ..Refinements::default() },
    ))
}
