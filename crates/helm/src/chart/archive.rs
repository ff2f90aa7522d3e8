//! Reads the files of a packaged chart into memory.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::{Budget, File, LoadError, MAX_CHART_BYTES};

pub(super) fn read(input: impl Read, budget: &mut Budget) -> Result<Vec<File>, LoadError> {
    // The outer limit covers what the budget does not see: headers, padding and long names.
    let mut archive = tar::Archive::new(MultiGzDecoder::new(input).take(2 * MAX_CHART_BYTES));
    let mut files = Vec::new();
    for entry in archive.entries().map_err(LoadError::Archive)? {
        let mut entry = entry.map_err(LoadError::Archive)?;
        let kind = entry.header().entry_type();
        let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with('/') {
            continue;
        }
        let name = name_within_chart(&path).ok_or(LoadError::UnsafePath(path))?;
        let size = entry.size();
        files.push(budget.read(name, size, || {
            let mut data = vec![0; size as usize];
            entry.read_exact(&mut data).map_err(LoadError::Archive)?;
            Ok(data)
        })?);
    }
    Ok(files)
}

/// The path below the archive's top folder, if it stays there.
fn name_within_chart(path: &str) -> Option<String> {
    let name = windlass_go::path::clean(path.split_once('/')?.1);
    let has_drive = matches!(name.as_bytes(), [_, b':', b'/', ..]);
    (name != "." && !name.starts_with("..") && !name.starts_with('/') && !has_drive).then_some(name)
}
