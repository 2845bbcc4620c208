//! Celery.

use super::Framework;

/// `autodiscover_tasks` loads the module `tasks` of each app.
pub(super) const TABLE: Framework = Framework { app_modules: &["tasks"], ..Framework::EMPTY };
