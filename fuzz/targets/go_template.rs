//! A Go template with the Sprig functions, parsed and run.

#![no_main]

use windlass_template::{Executor, Generator, Library, Value, json, limits};

const DATA: &[u8] = br#"{
    "Values": {"name": "web", "replicas": 3, "enabled": true, "ports": [80, 443], "labels": {"a": "b"}},
    "Release": {"Name": "web", "Namespace": "default"},
    "Chart": {"Name": "web", "Version": "1.2.3"}
}"#;

/// Functions that are slow by design.
const SLOW: [&str; 4] = ["gen", "bcrypt", "htpasswd", "derivePassword"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let run = || {
        let mut library = Library::sprig();
        // Helm adds these. Without them most real templates would not parse.
        library.add("toYaml fromYaml", |value: Value| value);
        library.add("include tpl required", |first: Value, _: Value| first);
        let mut executor = Executor::new(&library, Generator::rehearsal(false));
        executor.add("main", text.into())?;
        if !SLOW.iter().any(|name| text.contains(name)) {
            executor.execute(b"main", json::read(DATA).expect("the data is JSON"))?;
        }
        Ok::<_, windlass_template::Error>(())
    };
    limits::run(|| run().map_err(|error| error.to_string())).expect("the thread starts").ok();
});
