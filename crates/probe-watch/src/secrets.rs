//! The files whose bodies must not be stored, and those that are no concern of the journal at all.

use probe_sdk::secrets::{self, TextKind};
use probe_sdk::{path, text};

const NAMES: [&str; 16] = [
    ".dev.vars",
    ".dockercfg",
    ".envrc",
    ".git-credentials",
    ".htpasswd",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".yarnrc",
    ".yarnrc.yml",
    "_netrc",
    "credentials",
    "env.local",
    "env.production",
    "kubeconfig",
];
const EXTENSIONS: [&str; 14] =
    ["asc", "env", "gpg", "jks", "kdbx", "key", "keystore", "p12", "p8", "pem", "pfx", "ppk", "tfstate", "tfvars"];
const STARTS: [&str; 7] = [".env", ".npmrc", ".dev.vars", "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
const FOLDERS: [&str; 4] = [".aws", ".gnupg", ".kube", ".ssh"];
/// In the name of a file that is not code.
const WORDS: [&str; 4] = ["credential", "secret", "service-account", "serviceaccount"];

/// By its name, or by what its text has. `is_source` says whether it is in a language that some probe declares.
pub(crate) fn is_likely_secret(file: &str, is_source: bool, bytes: &[u8]) -> bool {
    let name = path::file_name(file).to_lowercase();
    let is_data =
        matches!(path::extension(&name), "" | "json" | "yml" | "yaml" | "toml" | "ini" | "txt" | "properties" | "conf");
    NAMES.contains(&&*name)
        || EXTENSIONS.contains(&path::extension(&name))
        || STARTS.iter().any(|start| name.starts_with(start))
        || (!is_source && (name.contains(".env.") || name.contains("npmrc")))
        || file.ends_with(".docker/config.json")
        || (is_data && !file.starts_with(".github/") && WORDS.iter().any(|word| name.contains(word)))
        || path::parent(file).split('/').any(|folder| FOLDERS.contains(&folder))
        || secrets::is_in(&text::decode(bytes.to_owned()), TextKind::of(file, is_source))
}

/// An editor's swap, backup or lock file, or a write of probe's own that is under way.
pub(crate) fn is_transient(file: &str) -> bool {
    let name = path::file_name(file);
    name.ends_with('~')
        || name == "4913"
        || name.starts_with(".#")
        || name.starts_with(probe_os::PARTIAL_PREFIX)
        || name.contains("___jb_")
        || (name.starts_with('#') && name.ends_with('#'))
        || (name.starts_with('.') && matches!(path::extension(name), "swp" | "swo" | "swx"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_show_by_name_or_by_a_key_block() {
        for file in [
            ".env",
            "a/.env.local",
            "prod.env",
            "a/.npmrc",
            "tls/server.KEY",
            "id_rsa",
            ".ssh/config",
            "config/secrets.yml",
        ] {
            assert!(is_likely_secret(file, false, b""), "{file}");
        }
        for file in [
            "src/env.ts",
            "next.env.d.ts",
            "src/secrets.ts",
            "package.json",
            "keys.md",
            ".docker/Dockerfile",
            ".github/workflows/secret-scan.yml",
        ] {
            assert!(
                !is_likely_secret(
                    file,
                    file.ends_with(".ts"),
                    b"if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) {}"
                ),
                "{file}"
            );
        }
        let texts = [
            "A=1\nexport API_TOKEN='abcdef'",
            "//host/:_authToken=abcdef",
            "TOKEN=$SECRET",
            "MAX_TOKENS=100000\nCACHE_KEY=v1",
            "if token == x",
        ];
        assert_eq!(
            texts.map(|text| is_likely_secret("a.txt", false, text.as_bytes())),
            [true, true, false, false, false]
        );
        let code = ["API_TOKEN='abcdef'", "API_TOKEN=read_token()"];
        assert_eq!(code.map(|text| is_likely_secret("settings.py", true, text.as_bytes())), [true, false]);
        assert!(is_likely_secret(
            "a.ts",
            true,
            b"const key = `-----BEGIN RSA PRIVATE KEY-----\nAAAAAAAAAAAAAAAAAAAAAAAA\n`"
        ));
    }
}
