//! The ecosystem's generators and linters, for the probes that serve every language.

use probe_sdk::{Generator, Tooling};

#[rustfmt::skip]
pub(crate) const TOOLING: Tooling = Tooling {
    generators: &[
        Generator { files: &["*.pb.go", "*.pb.gw.go", "*.connect.go"], inputs: &["proto"], ..Generator::new("protoc") },
        Generator { signatures: &["goyacc"], inputs: &["y"], ..Generator::new("goyacc") },
    ],
    inert_files: &["{.golangci.{yml,yaml,toml,json},.goreleaser.{yml,yaml},staticcheck.conf}"],
    harmless_commands: &[
        "gofmt", "golangci-lint", "go build", "go env", "go fmt", "go install", "go list", "go mod", "go version", "go vet",
    ],
    runner_variables: &["GOFLAGS"],
    ..Tooling::NONE
};
