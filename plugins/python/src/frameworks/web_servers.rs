//! The frameworks of which probe knows only that they serve requests.

use super::Framework;

#[rustfmt::skip]
pub(super) const TABLE: Framework = Framework {
    server_modules: &[
        "aiohttp", "bottle", "falcon", "fastapi", "flask", "gradio", "gunicorn", "http.server", "litestar", "pyramid",
        "quart", "sanic", "starlette", "streamlit", "tornado",
    ],
    ..Framework::EMPTY
};
