//! The MCP server: the same operations as the commands, as tools for a model.

mod arguments;
mod caller;
mod calls;
mod tools;
mod wording;

use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::calls::Call;
use self::tools::{TOOLS, Tool};
use crate::Environment;
use crate::budget::Section;
use crate::context::Observer;
use crate::error::{Error, ErrorKind, Result};
use crate::ops;

/// Hosts show this to the model at once, even those that defer the tools' schemas.
const PRESET: &str = include_str!("../../hooks/preset.md");

/// Answers on standard input and output until the host closes them.
pub fn serve(environment: Environment) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("the MCP server stopped: {cause}"))
            .with_hint("this command is for a host to start; see `git chapters install`")
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(|cause| failed(&cause))?;
    let served = runtime.block_on(async {
        let server = Server { environment, turn: tokio::sync::Mutex::new(()) };
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            // Some hosts start a server only to see what it speaks.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    // A read of standard input that never returns must not keep the process alive.
    runtime.shutdown_background();
    served
}

struct Server {
    environment: Environment,
    /// Calls run in the order that they came, so each sees what the last one did.
    turn: tokio::sync::Mutex<()>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let program = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(program)
            .with_instructions(PRESET)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(Tool::declaration).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            let message = format!("there is no tool {}", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let _turn = self.turn.lock().await;
        let (environment, meta) = (self.environment.clone(), JsonObject::clone(&context.meta));
        let arguments = request.arguments.unwrap_or_default();
        let result =
            tokio::task::spawn_blocking(move || answer(tool, environment, meta, arguments));
        Ok(result.await.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?.into())
    }
}

/// The archive is opened for each call, so that the server starts even if it is broken, and sees
/// new settings.
fn answer(
    tool: &Tool,
    environment: Environment,
    meta: JsonObject,
    given: JsonObject,
) -> CallToolResult {
    let remarks = Arc::new(Remarks::default());
    let outcome = ops::open(environment, remarks.clone()).and_then(|cx| {
        let _auto_gc = ops::gc::auto::guard(&cx, std::env::current_exe().ok());
        (tool.run)(&Call { cx, meta, arguments: tool.check(given)? })
    });
    let remarks = remarks.0.lock().expect("no holder panics");
    let content = |text: &str| {
        vec![ContentBlock::text(format!("{}\n{remarks}", text.trim_end_matches('\n')))]
    };
    match outcome {
        Ok(text) => CallToolResult::success(content(&text)),
        Err(error) => CallToolResult::error(content(&describe(&error))),
    }
}

fn describe(error: &Error) -> String {
    let shares = |title: &str, sections: &[Section]| {
        let each: Vec<_> = sections.iter().map(|s| format!("{} {}", s.name, s.tokens)).collect();
        (!each.is_empty()).then(|| format!("{title}: {}", each.join(", ")))
    };
    let lines = [
        Some(format!("error: {error}")),
        error.budget().and_then(|budget| shares("tokens by block", &budget.sections)),
        error.budget().and_then(|budget| shares("tokens by rule", &budget.rules)),
        error.hint().map(|hint| format!("hint: {hint}")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// A model never sees standard error, so what a command would say there follows the result.
#[derive(Default)]
struct Remarks(Mutex<String>);

impl Observer for Remarks {
    fn warn(&self, message: &str) {
        self.note(&format!("warning: {message}"));
    }

    fn note(&self, message: &str) {
        self.0.lock().expect("no holder panics").extend([message, "\n"]);
    }
}
