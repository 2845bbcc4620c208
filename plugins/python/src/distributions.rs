//! What is known about distributions by their names. Only an install says for sure which modules one has.

/// The well-known distributions whose modules are not called as they are. The frameworks list their own.
const MODULES: [(&str, &[&str]); 22] = [
    ("attrs", &["attr", "attrs"]),
    ("beautifulsoup4", &["bs4"]),
    ("dnspython", &["dns"]),
    ("gitpython", &["git"]),
    ("grpcio", &["grpc"]),
    ("mysqlclient", &["mysqldb"]),
    ("opencv-python", &["cv2"]),
    ("opencv-python-headless", &["cv2"]),
    ("pillow", &["pil"]),
    ("protobuf", &["google"]),
    ("pycryptodome", &["crypto"]),
    ("pygithub", &["github"]),
    ("pyhumps", &["humps"]),
    ("pyjwt", &["jwt"]),
    ("pymongo", &["pymongo", "bson", "gridfs"]),
    ("pyopenssl", &["openssl"]),
    ("pyserial", &["serial"]),
    ("pyyaml", &["yaml"]),
    ("pyzmq", &["zmq"]),
    ("scikit-image", &["skimage"]),
    ("scikit-learn", &["sklearn"]),
    ("setuptools", &["setuptools", "pkg_resources"]),
];
/// Many distributions share each of these as a namespace.
pub(crate) const NAMESPACES: [&str; 6] = ["azure", "backports", "google", "opentelemetry", "ruamel", "zope"];
/// Tools that no test run loads.
const LINTERS: [&str; 15] = [
    "bandit",
    "black",
    "codespell",
    "flake8",
    "isort",
    "mkdocs",
    "mypy",
    "pre-commit",
    "prek",
    "pylint",
    "pyright",
    "ruff",
    "sphinx",
    "ty",
    "zizmor",
];

/// The top-level modules that the distribution with this normalised name likely has, in lower case.
pub(crate) fn modules_of(name: &str) -> Vec<String> {
    let of_frameworks = crate::frameworks::ALL.iter().flat_map(|framework| framework.distributions);
    if let Some((_, modules)) = MODULES.iter().chain(of_frameworks).find(|(known, _)| *known == name) {
        return modules.iter().map(|module| (*module).to_owned()).collect();
    }
    let namespace = name.split('-').next().filter(|first| NAMESPACES.contains(first));
    let plain = name.trim_start_matches("python-").trim_end_matches("-binary").trim_end_matches("-python");
    vec![namespace.unwrap_or(plain).replace('-', "_")]
}

/// Whether it only checks or documents code, or is a plugin or a set of stubs for such a tool.
pub(crate) fn is_linter(name: &str) -> bool {
    let is_of = |tool: &&str| name.strip_prefix(tool).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    LINTERS.iter().any(is_of)
        || name.starts_with("types-")
        || name.starts_with("sphinxcontrib-")
        || name.ends_with("-stubs")
}
