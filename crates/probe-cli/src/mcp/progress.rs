//! Joins one call to its client: it sends the progress of the work, and passes on a cancellation.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use probe_answers::Project;
use probe_engine::Observer;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::Notify;

/// A client may give up on a call that stays silent.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

pub(crate) struct Progress {
    /// Warnings go where the server's own do.
    server: Project,
    context: RequestContext<RoleServer>,
    /// The work under way, each with its last message.
    tasks: Mutex<BTreeMap<String, String>>,
    news: Notify,
}

impl Progress {
    pub(crate) fn new(server: Project, context: RequestContext<RoleServer>) -> Self {
        Self { server, context, tasks: Mutex::default(), news: Notify::new() }
    }

    /// Ends only when the client cancels the call.
    pub(crate) async fn report_until_cancelled(&self) {
        let report = async {
            let Some(token) = self.context.meta.get_progress_token() else { return std::future::pending().await };
            for step in 1_u32.. {
                let _ = tokio::time::timeout(LONGEST_SILENCE, self.news.notified()).await;
                let progress = ProgressNotificationParam::new(token.clone(), step.into()).with_message(self.message());
                // If the client has gone, the server ends anyway.
                let _ = self.context.peer.notify_progress(progress).await;
            }
        };
        self.context.ct.run_until_cancelled(report).await;
    }

    fn message(&self) -> String {
        let describe = |(task, message): (&String, &String)| format!("{task} {message}").trim_end().to_owned();
        let tasks: Vec<String> = self.tasks().iter().map(describe).collect();
        if tasks.is_empty() { "working".to_owned() } else { tasks.join("; ") }
    }

    fn tasks(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Progress {
    fn started(&self, task: &str) {
        self.progressed(task, "");
    }

    fn progressed(&self, task: &str, message: &str) {
        self.tasks().insert(task.to_owned(), message.to_owned());
        self.news.notify_one();
    }

    fn finished(&self, task: &str) {
        self.tasks().remove(task);
    }

    fn warn(&self, message: &str) {
        self.server.warn(message);
    }

    fn is_cancelled(&self) -> bool {
        self.context.ct.is_cancelled()
    }
}
