//! Serves the answers over stdio, by the Model Context Protocol. Every call takes a new snapshot.

mod error;
mod notes;
mod tools;

pub use error::Error;

use std::sync::{Arc, Mutex, PoisonError};

use probe_answers::Project;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

const INSTRUCTIONS: &str = "Structural facts about one repository, always as it is on disk now. \
    Paths are relative to its root, and lines and columns count from 1. Each answer has a `confidence`, and `unseen` lists what \
    may be missing from it. If `truncated` is true, `total` says how many results there are: raise `limit`, or ask something narrower.";

/// Calls take turns. Each uses every core, and the next one finds its work cached.
struct Server(Arc<Mutex<Project>>);

/// Serves until the client closes stdin.
pub fn serve(project: Project) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Error::Stopped(error.to_string()))?;
    let served = runtime.block_on(async {
        match Server(Arc::new(Mutex::new(project))).serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| Error::Stopped(error.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::NoClient(error.to_string())),
        }
    });
    // An index that is still being built must not keep the program from ending.
    runtime.shutdown_background();
    served
}

fn every_tool() -> impl Iterator<Item = tools::Tool> {
    tools::all().into_iter().chain(notes::tools())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("probe", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(every_tool().map(|tool| tool.description).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None);
        let tool = every_tool().find(|tool| tool.description.name == request.name).ok_or_else(unknown)?;
        let (project, arguments) = (self.0.clone(), request.arguments.unwrap_or_default());
        let work = move || (tool.call)(&project.lock().unwrap_or_else(PoisonError::into_inner), arguments.into());
        let answer = tokio::task::spawn_blocking(work)
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(answer
            .map_or_else(
                |error| CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
                CallToolResult::structured,
            )
            .into())
    }
}
