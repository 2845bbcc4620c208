//! The files whose bodies must not be stored, and those that are no concern of the journal at all.

use probe_sdk::path;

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
/// At the end of the name of a variable.
const VARIABLES: [&str; 7] = ["_auth", "_key", "apikey", "passwd", "password", "secret", "token"];

/// Source code has names and assignments like those of secrets, so with `is_source` only a key or a quoted value counts.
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
        || holds_a_private_key(bytes)
        || probe_sdk::secrets::has_provider_token(bytes)
        || (!matches!(path::extension(&name), "md" | "mdx") && assigns_a_secret(bytes, is_source))
}

/// A line such as `API_TOKEN=abcdef`, as a .env or a .npmrc has them under any name.
fn assigns_a_secret(bytes: &[u8], is_source: bool) -> bool {
    let is_secret = |(name, value): (&str, &str)| {
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_./:@-".contains(letter))
            && VARIABLES.iter().any(|word| name.to_ascii_lowercase().ends_with(word))
            && value.len() >= 6
            && (!is_source || value.starts_with(['"', '\'']))
            && !value.contains(['`', ' '])
            && !value.trim_start_matches(['"', '\'']).starts_with(['$', '{'])
    };
    String::from_utf8_lossy(bytes)
        .lines()
        .filter_map(|line| line.trim_start_matches("export ").split_once('='))
        .any(is_secret)
}

/// The header of a PEM block with a key after it, and not just code that mentions one.
fn holds_a_private_key(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let is_key = |rest: &str| {
        let block = rest.trim_start_matches(" BLOCK").trim_start_matches('-').split("-----").next().unwrap_or_default();
        block.split(|letter: char| !letter.is_ascii_alphanumeric() && !"+/".contains(letter)).any(|run| run.len() >= 16)
    };
    text.split("PRIVATE KEY").skip(1).any(|rest| rest.trim_start_matches(" BLOCK").starts_with("-----") && is_key(rest))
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
