//! Packages in OCI registries, laid out as OpenTofu expects.

use std::path::{Path, PathBuf};

use windlass_fetch::oci::{
    Descriptor, Login, Manifest, Reference, Repository, docker_config_files, find_login,
};
use windlass_system::files::Readers;
use windlass_system::variable;

use super::Hosts;
use crate::{Error, MAX_ARCHIVE_BYTES, files};

impl Hosts {
    pub(crate) async fn repository(&self, reference: &Reference) -> Result<Repository, Error> {
        let login = match self.configured_login(reference)? {
            Some(login) => Some(login),
            None => find_login(&self.login_files(), &reference.host).await?,
        };
        Ok(Repository::new(self.client.clone(), reference, login))
    }

    /// From the `oci_credentials` block with the longest prefix of the repository's address.
    fn configured_login(&self, reference: &Reference) -> Result<Option<Login>, Error> {
        let address = format!("{}/{}/", reference.host, reference.name);
        let mut blocks = self.settings.oci_credentials.iter();
        let Some((prefix, block)) = blocks.rfind(|(prefix, _)| address.starts_with(&format!("{prefix}/")))
        else {
            return Ok(None);
        };
        let text = |name: &str| block[name].as_str().map(String::from);
        let password = text("username").zip(text("password"));
        let login = password.map(|(username, password)| Login::Password { username, password });
        let login = login.or(text("refresh_token").map(Login::RefreshToken));
        login.or(text("access_token").map(Login::AccessToken)).map(Some).ok_or_else(|| {
            Error::Login(format!(
                "oci_credentials {prefix:?} needs a username and password, or tokens. windlass does not \
                 implement docker_credentials_helper: name the helper in Docker's config.json"
            ))
        })
    }

    fn login_files(&self) -> Vec<PathBuf> {
        if let Some(files) = &self.settings.oci_login_files {
            return files.clone();
        }
        let config = variable("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".config")));
        let podmans = variable("XDG_RUNTIME_DIR").map(PathBuf::from).into_iter().chain(config);
        podmans.map(|folder| folder.join("containers/auth.json")).chain(docker_config_files()).collect()
    }
}

/// The one zip file in a manifest of the given type.
pub fn zip_layer(manifest: Manifest, artifact_type: &str) -> Result<Descriptor, Error> {
    let mut zips = manifest.layers.into_iter().filter(|layer| layer.media_type == "archive/zip");
    match (zips.next(), zips.next()) {
        (Some(layer), None) if manifest.artifact_type == artifact_type => Ok(layer),
        _ => Err(Error::BadSource(format!(
            "the artifact must have the type {artifact_type} and one layer of the type archive/zip"
        ))),
    }
}

pub async fn save_layer(repository: &Repository, layer: &Descriptor, file: &Path) -> Result<(), Error> {
    files::write(file, &repository.blob(layer, MAX_ARCHIVE_BYTES).await?, Readers::Usual)
}
