//! What probe knows of Go's frameworks, which is only whether they serve requests.

use probe_sdk::path;

/// The starts of the import paths that servers are written with.
const SERVER_PACKAGES: [&str; 8] = [
    "connectrpc.com/connect",
    "github.com/gin-gonic/gin",
    "github.com/go-chi/chi",
    "github.com/gofiber/fiber",
    "github.com/labstack/echo",
    "github.com/valyala/fasthttp",
    "google.golang.org/grpc",
    "net/http",
];

/// Whether a file with this import may be part of a server.
pub(crate) fn serves(import: &str) -> bool {
    SERVER_PACKAGES.iter().any(|package| path::is_inside(import, package))
}
