//! Real provider plugins, installed into the user's cache on first use.

use std::fs;
use std::path::{Path, PathBuf};

use windlass_sandbox::Package;

use crate::peers::install;

#[derive(Clone, Copy)]
pub struct Plugin {
    /// Under the namespace `hashicorp`.
    pub name: &'static str,
    pub version: &'static str,
    pub(crate) package: Package,
}

macro_rules! plugins {
    ($($constant:ident = $name:literal $version:literal, $size:literal, $sha256:literal;)+) => {$(
        pub const $constant: Plugin = Plugin {
            name: $name,
            version: $version,
            package: Package {
                name: concat!("terraform-provider-", $name),
                file: concat!("terraform-provider-", $name, "-", $version, "-h520bb56_0.conda"),
                sha256: $sha256,
                size: $size,
                paths: &["plugins"],
            },
        };
    )+};
}

plugins! {
    AWS = "aws" "6.46.0", 314_625_017, "63a69da2df254f8d5c4ce76162ad9b1f56f065877875d35cf95828fa5e6af7a7";
    AZURERM = "azurerm" "4.74.0", 96_284_344, "4e27e87d9a8020f281d29ce89740d35e6930e041e02ca248bc2f75512e81cda8";
    CLOUDINIT = "cloudinit" "2.4.0", 11_015_929, "631da0c7f587421f212e5295f2bccb88c16e374168b876a2c1a01222ee0f7547";
    EXTERNAL = "external" "2.4.0", 11_196_853, "9462537ae2639209408e26208898ec5deaff9fcf4188d3748d72c9de808d81d9";
    GOOGLE = "google" "6.49.2", 58_914_034, "c0da2ff9666e469f6e3a89e63f615f52c70bb8cc6c9f5922f1f8db37af2d0fac";
    HELM_2 = "helm" "2.17.0", 31_520_521, "e3a861526379c86193ea275e69b5beec6b29054f9edbe9723489b4f9f76da6ae";
    HELM_3 = "helm" "3.1.2", 34_612_360, "281e3fe187549cb775ac5f739e835f836f8d95a785de1a55eb3e6a0ee69a9a0f";
    KUBERNETES_2 = "kubernetes" "2.36.0", 29_808_546, "9c9fcfc4cfd86c86b92489d92229dcd20c270efdfb1f3926cdae1e0227e08b13";
    KUBERNETES_3 = "kubernetes" "3.1.0", 32_694_215, "5e1b98053e45a7c97ac5dbde1236309f6c07d01ecdae23a714491f76f4269b93";
    LOCAL = "local" "2.9.0", 11_282_426, "d06723ca6a61c5fc4259156af0c9788b5c5ca09bce9a343d9700f35114826c92";
    NULL = "null" "3.3.0", 11_119_134, "c48b9f9fba825db1e1f1a1c298840a6adf3b136a80284004e72e976d4005813f";
    RANDOM = "random" "3.9.0", 11_271_329, "d502e018529db6294116ccee3cbae32208364ff47daaa02008ec9b773bfb255b";
    TIME = "time" "0.14.0", 11_215_086, "a324f26fc3e628c80bf9e976365e27c54da5690a858747f7d74847387d482a39";
    TLS = "tls" "4.3.0", 12_016_204, "e6cc20d5f59e3862ed8cdbb2f7d3dcd5e87ac66dd4150bb5b7d839a6bfb9502b";
}

/// Those that reach no service.
pub const SELF_CONTAINED: [Plugin; 7] = [CLOUDINIT, EXTERNAL, LOCAL, NULL, RANDOM, TIME, TLS];

impl Plugin {
    /// Where the plugin is within a host's folder in a mirror.
    fn place(self) -> String {
        let Self { name, version, .. } = self;
        format!("hashicorp/{name}/{version}/linux_amd64/terraform-provider-{name}_v{version}")
    }

    pub fn executable(self) -> PathBuf {
        install(self.package).join("plugins/registry.terraform.io").join(self.place())
    }
}

/// Makes `folder` a mirror of the plugins, and gives a file for `TF_CLI_CONFIG_FILE` that names no other source.
pub fn mirror(folder: &Path, plugins: &[Plugin]) -> PathBuf {
    fs::create_dir_all(folder).expect("the folder is writable");
    for host in ["registry.terraform.io", "registry.opentofu.org"] {
        for plugin in plugins {
            let (executable, copy) = (plugin.executable(), folder.join(host).join(plugin.place()));
            fs::create_dir_all(copy.parent().expect("a folder")).expect("the folder is writable");
            // A link cannot cross file systems.
            fs::hard_link(&executable, &copy)
                .or_else(|_| fs::copy(&executable, &copy).map(drop))
                .expect("the folder is writable");
        }
    }
    let (path, setting) = (folder.join("tofurc"), serde_json::json!(folder));
    let config = format!("provider_installation {{\n  filesystem_mirror {{ path = {setting} }}\n}}\n");
    fs::write(&path, config).expect("the folder is writable");
    path
}
