//! Functions of paths and files.

use std::fs;
use std::io::{self, Read};

use windlass_go::base64;
use windlass_go::path;
use windlass_value::{Type, Value};

use super::{Args, Builtin, CallError, Outcome, function, string};
use crate::formats::glob::{self, GlobError};
use crate::limits::{Limit, MAX_STRING_BYTES, check_string};

pub(super) fn functions() -> Vec<Builtin> {
    let of_path = |name, run| function(name, [string("path")], Type::String, run);
    let of_file = |name, result: Type, run| function(name, [string("path").or_marked()], result, run);
    let searched = [string("path").or_marked(), string("pattern").or_marked()];
    vec![
        of_path("abspath", abspath),
        of_path("basename", |args| Ok(path::base(args.text(0)).into())),
        of_path("dirname", |args| Ok(path::dir(args.text(0)).into())),
        of_path("pathexpand", |args| expand_home(args.text(0)).map(Value::from)),
        of_file("file", Type::String, |args| Ok(Value::from(read_text(args)?).marked(args.marks()))),
        of_file("filebase64", Type::String, |args| {
            Ok(Value::from(base64::encode(&read(args)?)).marked(args.marks()))
        }),
        of_file("fileexists", Type::Bool, fileexists),
        function("fileset", searched, Type::set(Type::String), fileset),
    ]
}

fn expand_home(text: &str) -> Outcome<String> {
    let Some(rest) = text.strip_prefix('~') else { return Ok(text.to_owned()) };
    if !rest.is_empty() && !rest.starts_with(['/', '\\']) {
        return Err(CallError::new("~ can stand only for your own home directory"));
    }
    let home = std::env::home_dir().ok_or_else(|| CallError::new("there is no home directory; set HOME"))?;
    Ok(path::clean(&format!("{}/{rest}", home.display())))
}

fn in_base_dir(args: &Args, text: &str) -> String {
    path::resolve(&args.context.scope.base_dir().to_string_lossy(), text)
}

/// The file that the first argument names.
fn locate(args: &Args) -> Outcome<String> {
    Ok(in_base_dir(args, &expand_home(args.text(0))?))
}

pub(super) fn read_error(args: &Args, error: &io::Error) -> CallError {
    let name = args.quote(args.text(0));
    let message = match error.kind() {
        io::ErrorKind::NotFound => format!(
            "no file exists at {name}; it must be there before the run starts, so to read what a resource \
             creates, use an attribute of that resource"
        ),
        _ => format!("{name} cannot be read: {error}"),
    };
    CallError::argument(0, message)
}

pub(super) fn open(args: &Args) -> Outcome<fs::File> {
    fs::File::open(locate(args)?).map_err(|error| read_error(args, &error))
}

fn read(args: &Args) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = open(args)?.take(MAX_STRING_BYTES as u64 + 1);
    check_string(file.read_to_end(&mut bytes).map_err(|error| read_error(args, &error))?)?;
    Ok(bytes)
}

pub(super) fn read_text(args: &Args) -> Outcome<String> {
    String::from_utf8(read(args)?).map_err(|_| {
        CallError::new(format!(
            "{} is not valid UTF-8; use filebase64, or a hash such as filesha256",
            args.quote(args.text(0))
        ))
    })
}

fn abspath(args: &Args) -> Outcome {
    let here = std::env::current_dir()
        .map_err(|error| CallError::new(format!("there is no working directory: {error}")))?;
    // Like the shell, prefer the spelling in PWD, which keeps symbolic links.
    let is_here =
        |spelt: &String| spelt.starts_with('/') && fs::canonicalize(spelt).is_ok_and(|real| real == here);
    let here =
        std::env::var("PWD").ok().filter(is_here).unwrap_or_else(|| here.to_string_lossy().into_owned());
    Ok(path::resolve(&here, &in_base_dir(args, args.text(0))).into())
}

fn fileexists(args: &Args) -> Outcome {
    let exists = match fs::metadata(locate(args)?) {
        Ok(found) if found.is_file() => true,
        Ok(_) => return Err(CallError::new(format!("{} is not a regular file", args.quote(args.text(0))))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => false,
        Err(error) => return Err(read_error(args, &error)),
    };
    Ok(Value::from(exists).marked(args.marks()))
}

fn fileset(args: &Args) -> Outcome {
    let root = in_base_dir(args, args.text(0));
    let pattern = path::clean(&format!("{root}/{}", args.text(1)));
    let mut names = Vec::new();
    let refused = |error| match error {
        GlobError::TooManyAlternatives => Limit::Alternatives.into(),
        GlobError::Malformed => CallError::argument(1, error),
    };
    for found in glob::find(&pattern).map_err(refused)? {
        let unreadable = |error| CallError::new(format!("{} cannot be read: {error}", args.quote(&found)));
        if fs::metadata(&found).map_err(unreadable)?.is_file() {
            names.push(path::relative(&root, &found).into());
        }
    }
    Ok(Value::set(Type::String, names).marked(args.marks()))
}
