//! The console's files, which are compiled into the program as they are.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const PAGE: &str = include_str!("../console/index.html");

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        &[("/", PAGE), $((concat!("/console/", $name), include_str!(concat!("../console/", $name)))),+]
    };
}

/// Each path, with its text.
const FILES: &[(&str, &str)] = files![
    "icon.svg",
    "styles/base.css",
    "styles/execution.css",
    "styles/frame.css",
    "styles/parts.css",
    "styles/screens.css",
    "api.js",
    "dialogs.js",
    "dom.js",
    "format.js",
    "graph.js",
    "icons.js",
    "json.js",
    "layout.js",
    "lifecycle.js",
    "main.js",
    "parts.js",
    "problems.js",
    "screens/execution.js",
    "screens/execution/desk.js",
    "screens/execution/editor.js",
    "screens/execution/forms.js",
    "screens/execution/history.js",
    "screens/execution/offer.js",
    "screens/letters.js",
    "screens/overview.js",
    "screens/parameters.js",
    "screens/partitions.js",
    "screens/state.js",
    "screens/tasks.js",
];

pub(crate) fn has(path: &str) -> bool {
    FILES.iter().any(|(each, _)| *each == path)
}

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, text)| {
        let kind = match path.rsplit_once('.') {
            Some((_, "js")) => "text/javascript; charset=utf-8",
            Some((_, "css")) => "text/css; charset=utf-8",
            Some((_, "svg")) => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(move || std::future::ready(([(CONTENT_TYPE, kind)], text))))
    })
}
