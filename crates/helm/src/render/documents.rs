//! Sorts the output of templates into notes, hooks and manifests.

use std::collections::{BTreeMap, HashMap};

use super::{MAX_DOCUMENTS, RenderError, RenderOptions, Rendered};
use crate::manifest::{self, INSTALL_ORDER, ManifestError};
use crate::{Hook, Manifest};

pub(super) fn collect(
    rendered: &mut Rendered,
    files: BTreeMap<String, Vec<u8>>,
    options: &RenderOptions,
    known: &[Manifest],
) -> Result<(), RenderError> {
    let own_notes = format!("{}/templates/NOTES.txt", rendered.chart.name());
    let known: HashMap<_, _> = known.iter().map(|one| ((&*one.source, &*one.content), one)).collect();
    let mut count = 0;
    for (path, output) in files {
        if !path.ends_with("NOTES.txt") {
            let contents = manifest::split(as_text(&path, &output)?);
            count += contents.len();
            if count > MAX_DOCUMENTS {
                return Err(RenderError::TooManyDocuments(path));
            }
            for content in contents {
                let document = match known.get(&(&*path, content)) {
                    Some(&same) => same.clone(),
                    None => Manifest::parse(&path, content)?,
                };
                file_under(rendered, document);
            }
        } else if options.subchart_notes || path == own_notes {
            let gap = if rendered.notes.is_empty() { "" } else { "\n" };
            rendered.notes.extend([gap, &String::from_utf8_lossy(&output)]);
        }
    }
    manifest::sort_by_kind(&mut rendered.manifests, INSTALL_ORDER, |document| &document.kind);
    manifest::sort_by_kind(&mut rendered.hooks, INSTALL_ORDER, |hook| &hook.kind);

    for crd in rendered.crds.iter().filter(|_| options.include_crds) {
        manifest::append_document(&mut rendered.manifest, &crd.source, &crd.content());
    }
    for document in &rendered.manifests {
        manifest::append_document(&mut rendered.manifest, &document.source, &document.content);
    }
    if let Some(post_render) = options.post_render {
        rendered.manifest = post_render(&rendered.manifest).map_err(RenderError::PostRender)?;
        rendered.manifests = manifest::parse_stored(&rendered.manifest)?;
    }
    Ok(())
}

fn file_under(rendered: &mut Rendered, document: Manifest) {
    let Some(events) = document.annotations.get(Hook::ANNOTATION) else {
        return rendered.manifests.push(document);
    };
    let warning = format!("{}: skipping unknown hook {events:?}", document.source);
    match Hook::from_manifest(document) {
        Some(hook) => rendered.hooks.push(hook),
        None => rendered.warnings.push(warning),
    }
}

fn as_text<'a>(path: &str, output: &'a [u8]) -> Result<&'a str, ManifestError> {
    str::from_utf8(output).map_err(|error| {
        let line = output[..error.valid_up_to()].split(|&byte| byte == b'\n').count() as u32;
        let position = windlass_yaml::Position { line, column: 1 };
        ManifestError {
            path: path.into(),
            error: windlass_yaml::Error::at(position, "not UTF-8; pass binary data through b64enc"),
        }
    })
}
