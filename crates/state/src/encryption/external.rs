//! Keys from a program: it prints a header line, reads the stored metadata, and prints keys and new metadata.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use windlass_system::process::feed;

pub struct Answer {
    pub to_encrypt: Vec<u8>,
    pub to_decrypt: Option<Vec<u8>>,
    pub data: Json,
}

/// The error never holds the program's standard output, which is secret.
pub fn ask(command: &[String], stored: Option<Json>) -> Result<Answer, String> {
    let (program, arguments) = command.split_first().ok_or("its command is empty")?;
    let input = stored.unwrap_or(json!({"external_data": null})).to_string();
    let output = feed(Command::new(program).args(arguments), input.as_bytes())
        .map_err(|cause| format!("cannot run {program}: {cause}"))?;
    if !output.status.success() {
        return Err(format!(
            "{program} ended with {}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        ));
    }
    let mut documents =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>().map_while(Result::ok);
    let header = documents.next().unwrap_or_default();
    if header["magic"] != "OpenTofu-External-Key-Provider" || header["version"] != 1 {
        return Err(format!("{program} did not begin with the header of a key provider of version 1"));
    }
    let answer = documents.next().unwrap_or_default();
    let key =
        |name: &str| BASE64_STANDARD.decode(answer["keys"][name].as_str()?).ok().filter(|it| !it.is_empty());
    Ok(Answer {
        to_encrypt: key("encryption_key").ok_or_else(|| format!("{program} printed no encryption_key"))?,
        to_decrypt: key("decryption_key"),
        data: answer["meta"]["external_data"].clone(),
    })
}
