//! Who may ask what.
//!
//! Loopback keeps other machines out, but not the pages in a browser on this one. Such a page can send a request to
//! another origin, which the browser marks; or have its own name resolve to loopback, which shows in `Host`.

use std::net::IpAddr;

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};

use crate::routes::{ApiError, OPEN_PATHS, PEER_PREFIX};
use crate::{Token, console};

pub(crate) struct Gate {
    pub(crate) on_loopback: bool,
    pub(crate) token: Option<Token>,
    /// What other copies show.
    pub(crate) peer_key: Token,
    /// The name that this copy advertises, if it was given one.
    pub(crate) name: Option<String>,
}

impl Gate {
    pub(crate) fn admit(&self, path: &str, headers: &HeaderMap) -> Result<(), ApiError> {
        // The console's files hold no data, and it has to be there to ask for the token.
        if console::has(path) {
            return Ok(());
        }
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let forbidden = |message| Err(ApiError::new(StatusCode::FORBIDDEN, message));
        let unauthorized = |message| Err(ApiError::new(StatusCode::UNAUTHORIZED, message));
        let host = text(HOST.as_str());
        if is_foreign(text("sec-fetch-site"), text(ORIGIN.as_str()), host) {
            return forbidden("a page from another origin may not use this server");
        }
        let shown = text(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let shown = shown.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let shows = |token: &Token| shown.is_some_and(|shown| token.is(shown));
        if path.starts_with(PEER_PREFIX) {
            return if shows(&self.peer_key) { Ok(()) } else { unauthorized("another process has this address now") };
        }
        let is_open = OPEN_PATHS.contains(&path);
        match &self.token {
            Some(token) if shows(token) => Ok(()),
            Some(_) if !is_open && shown.is_some() => unauthorized("the token is wrong"),
            Some(_) if !is_open => unauthorized("send POTOK_HTTP_TOKEN's value as `Authorization: Bearer TOKEN`"),
            None if !is_open && !self.on_loopback => unauthorized(
                "this copy listens beyond loopback and has no token, so its API is off; set POTOK_HTTP_TOKEN",
            ),
            _ if self.on_loopback && !host.is_none_or(|host| self.is_own(host)) => {
                forbidden("without a token, this server answers only to `localhost` and to IP addresses")
            }
            _ => Ok(()),
        }
    }

    /// Whether no stranger's DNS can be behind a `Host`.
    fn is_own(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host().to_ascii_lowercase();
        name == "localhost"
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self.name.as_ref() == Some(&name)
    }
}

/// Whether a browser has sent the request for a page of another origin. It sends `Sec-Fetch-Site` only over TLS and to
/// loopback; and `Origin` with all but a plain read, whose answer it does not show to the page.
fn is_foreign(site: Option<&str>, origin: Option<&str>, host: Option<&str>) -> bool {
    match (site, origin) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin.split_once("://").zip(host).is_none_or(|((_, own), host)| !own.eq_ignore_ascii_case(host))
        }
        (None, None) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: (&str, &str) = ("authorization", "Bearer the-token-of-this-test");
    const KEY: (&str, &str) = ("authorization", "Bearer the-key-of-this-copy");
    const API: &str = "/api/v1/status";

    fn ask(on_loopback: bool, has_token: bool, path: &str, headers: &[(&'static str, &str)]) -> u16 {
        let token = |header: (&str, &str)| Token::parse(&header.1["Bearer ".len()..]).unwrap().unwrap();
        let name = Some("pod-0".to_owned());
        let gate = Gate { on_loopback, token: has_token.then(|| token(TOKEN)), peer_key: token(KEY), name };
        let mut map = HeaderMap::new();
        for (name, value) in [("host", "localhost:9464")].iter().chain(headers) {
            map.insert(*name, value.parse().unwrap());
        }
        gate.admit(path, &map).map_or_else(|refusal| refusal.status.as_u16(), |()| 200)
    }

    #[test]
    fn beyond_loopback_all_but_health_and_metrics_needs_the_token() {
        let named = ("host", "orders.example");
        for has_token in [false, true] {
            for path in ["/healthz", "/readyz", "/metrics", "/"] {
                assert_eq!(ask(false, has_token, path, &[named]), 200, "{path}");
            }
            for path in [API, "/api/v1/openapi.json", "/healthz/../api/v1/status", "/metrics/", "/unknown"] {
                for headers in [&[][..], &[KEY], &[("authorization", "Bearer ")]] {
                    assert_eq!(ask(false, has_token, path, headers), 401, "{path}");
                }
            }
        }
        assert_eq!(ask(false, true, API, &[TOKEN, named]), 200);
        assert_eq!(ask(false, false, API, &[TOKEN]), 401);
    }

    #[test]
    fn on_loopback_a_token_is_needed_once_there_is_one() {
        assert_eq!([ask(true, false, API, &[]), ask(true, true, API, &[])], [200, 401]);
        assert_eq!(ask(true, true, API, &[("authorization", "bearer  the-token-of-this-test")]), 200);
    }

    #[test]
    fn a_name_that_a_stranger_points_at_loopback_reads_nothing() {
        for path in [API, "/metrics"] {
            for host in ["page.example:9464", "localhost.page.example", "127.0.0.1.page.example", ""] {
                assert_eq!(ask(true, false, path, &[("host", host)]), 403, "{host}");
            }
            for host in ["LOCALHOST", "127.0.0.1:1", "[::1]:9464", "pod-0:9464"] {
                assert_eq!(ask(true, false, path, &[("host", host)]), 200, "{host}");
            }
        }
        assert_eq!(ask(true, true, "/metrics", &[("host", "page.example")]), 403);
    }

    #[test]
    fn another_origin_gets_nothing_even_with_the_token() {
        let foreign = [
            ("origin", "http://page.example"),
            ("origin", "http://localhost:3000"),
            ("origin", "null"),
            ("sec-fetch-site", "cross-site"),
            ("sec-fetch-site", "same-site"),
        ];
        for (header, on_loopback) in foreign.into_iter().flat_map(|header| [(header, true), (header, false)]) {
            for path in [API, "/metrics"] {
                assert_eq!(ask(on_loopback, true, path, &[TOKEN, header]), 403, "{header:?}");
            }
        }
        assert_eq!(ask(true, false, API, &[("origin", "http://localhost:9464")]), 200);
        let proxied = [TOKEN, ("origin", "https://orders.example"), ("sec-fetch-site", "same-origin")];
        assert_eq!(ask(false, true, API, &proxied), 200);
    }

    #[test]
    fn copies_need_the_key_and_nothing_else_will_do() {
        let path = "/peer/v1/status";
        assert_eq!([ask(true, false, path, &[]), ask(false, true, path, &[TOKEN])], [401, 401]);
        assert_eq!(ask(false, false, path, &[KEY, ("host", "orders.example")]), 200);
    }
}
