//! The server's thread and its connections. While nobody asks, the thread sleeps in `accept`.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use potok_runtime::status::Monitor;
use potok_runtime::{Contact, OpenStores, Runtime};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::gate::Gate;
use crate::operator::Local;
use crate::routes::{self, Api};
use crate::{Operator, Settings, Token};

const MOST_CONNECTIONS: usize = 256;
/// The most that a request's line and headers take together.
const MOST_HEAD: usize = 64 << 10;
/// How long a connection may take over them, or be idle.
const HEAD_WITHIN: Duration = Duration::from_secs(30);
/// How long requests that are under way may take when the run has ended.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

/// What `/metrics` answers.
pub struct Metrics {
    /// The text's media type.
    pub content_type: &'static str,
    /// Makes the text.
    pub text: Box<dyn Fn() -> String + Send + Sync>,
}

/// A copy's HTTP server. Dropping it ends it.
pub struct Server {
    operator: Arc<Operator>,
    closing: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Starts the server of a run that is about to begin, unless the settings turn it off.
    pub fn start(
        settings: &Settings,
        runtime: &mut Runtime,
        monitor: Monitor,
        metrics: Metrics,
    ) -> Result<Option<Self>, String> {
        let Some(listener) = settings.listen.bind()? else { return Ok(None) };
        let failed = |error| format!("cannot start the HTTP server: {error}");
        let bound = listener.local_addr().map_err(failed)?;
        let gate = Gate {
            on_loopback: bound.ip().to_canonical().is_loopback(),
            token: settings.token.clone(),
            peer_key: Token::random()?,
            name: settings.advertise.host().map(str::to_owned),
        };
        if !gate.on_loopback && gate.token.is_none() {
            tracing::warn!("listening beyond loopback without POTOK_HTTP_TOKEN: the API is off");
        }

        let address = settings.advertise.address(bound);
        let contact = Contact::new(runtime.instance.clone(), address, gate.peer_key.expose().to_owned());
        runtime.signals.directory.announce(contact.clone());
        let stores = Arc::new(OpenStores::new(runtime.stores.clone()));
        runtime.stores = stores.clone();
        let local = Local { contact, monitor: monitor.clone(), signals: runtime.signals.clone(), stores };
        let operator = Arc::new(Operator::new(runtime.plan.clone(), runtime.log.clone()).inside(local));

        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().thread_name("http-work").build();
        let tokio = tokio.map_err(failed)?;
        let listener = {
            let _inside = tokio.enter();
            listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener)).map_err(failed)?
        };
        let (api, (closing, closed)) = (Api::new(operator.clone(), gate, monitor, metrics), watch::channel(false));
        let serve = move || {
            tokio.block_on(accept(listener, routes::router(api), closed));
            tokio.shutdown_timeout(LAST_ANSWERS);
        };
        let thread = thread::Builder::new().name("http".to_owned()).spawn(serve).map_err(failed)?;
        tracing::info!(url = %format_args!("http://{bound}"), "serving the console and the API");
        Ok(Some(Self { operator, closing, thread: Some(thread) }))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.operator.close();
        self.closing.send_replace(true);
        drop(self.thread.take().map(JoinHandle::join));
    }
}

async fn accept(listener: TcpListener, router: Router, mut closed: watch::Receiver<bool>) {
    let (mut open, for_each) = (VecDeque::<tokio::task::JoinHandle<()>>::new(), closed.clone());
    let accepting = async {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Such as a lack of file descriptors, which would be the same at once.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            open.retain(|connection| !connection.is_finished());
            // A probe must get through however many connections others leave open.
            if open.len() == MOST_CONNECTIONS {
                open.pop_front().iter().for_each(tokio::task::JoinHandle::abort);
            }
            open.push_back(tokio::spawn(serve(stream, router.clone(), for_each.clone())));
        }
    };
    tokio::select! { () = accepting => {}, _ = closed.changed() => {} }
    drop(listener);
    let finishing = async {
        for connection in open {
            drop(connection.await);
        }
    };
    drop(timeout(LAST_ANSWERS, finishing).await);
}

async fn serve(stream: TcpStream, router: Router, mut closed: watch::Receiver<bool>) {
    drop(stream.set_nodelay(true));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_WITHIN).max_header_size(MOST_HEAD);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = closed.changed() => connection.as_mut().graceful_shutdown(),
    }
    drop(connection.await);
}
