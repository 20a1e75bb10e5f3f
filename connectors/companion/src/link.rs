//! gRPC calls to one life of a companion, for threads that wait.
//!
//! Calls run on a runtime of their own and answer through channels, so they can be made from inside another runtime too.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};

use crate::protocol::companion_client::CompanionClient;
use crate::protocol::{Description, Hello, Parameters, Request, VERSION, Verdict, request, response};

/// The largest message, either way.
const LARGEST: usize = 256 << 20;
/// HTTP/2's windows and frames are large enough for a batch to cross in one piece.
const WINDOW: u32 = 16 << 20;
const FRAME: u32 = 1 << 20;

static TOKIO: LazyLock<Runtime> = LazyLock::new(|| {
    let threads = 1 + std::thread::available_parallelism().map_or(0, |cores| cores.get() / 8);
    Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name("companion")
        .enable_all()
        .build()
        .expect("tokio starts")
});

/// Why no answer came.
pub(crate) enum Silence {
    TimedOut,
    Failed(Status),
}

#[derive(Clone)]
pub(crate) struct Link {
    client: CompanionClient<Channel>,
    authorization: AsciiMetadataValue,
    /// Each call to `Run` holds a clone until the companion has ended it.
    running: Arc<()>,
}

impl Link {
    pub(crate) fn new(port: u16, token: &str) -> Self {
        let endpoint = Endpoint::from_shared(format!("http://127.0.0.1:{port}")).expect("it is an address");
        let endpoint = endpoint.initial_stream_window_size(WINDOW).initial_connection_window_size(4 * WINDOW);
        let _inside = TOKIO.enter();
        let client = CompanionClient::new(endpoint.max_frame_size(FRAME).connect_lazy());
        let mut authorization: AsciiMetadataValue = format!("Bearer {token}").parse().expect("a token is ASCII");
        authorization.set_sensitive(true);
        Self { client: client.max_decoding_message_size(LARGEST), authorization, running: Arc::default() }
    }

    fn signed<T>(&self, message: T) -> tonic::Request<T> {
        let mut request = tonic::Request::new(message);
        request.metadata_mut().insert("authorization", self.authorization.clone());
        request
    }

    pub(crate) fn describe(&self, limit: Duration) -> Result<Description, Silence> {
        let (mut client, request) = (self.client.clone(), self.signed(Hello { protocol: VERSION }));
        unary(limit, async move { client.describe(request).await })
    }

    /// Whether it turns away a caller who lacks the token.
    pub(crate) fn is_guarded(&self, limit: Duration) -> Result<bool, Silence> {
        let mut client = self.client.clone();
        match unary(limit, async move { client.describe(Hello { protocol: VERSION }).await }) {
            Err(Silence::Failed(status)) if status.code() == Code::Unauthenticated => Ok(true),
            answer => answer.map(|_| false),
        }
    }

    pub(crate) fn check(&self, parameters: Parameters, limit: Duration) -> Result<Verdict, Silence> {
        let (mut client, request) = (self.client.clone(), self.signed(parameters));
        unary(limit, async move { client.check(request).await })
    }

    pub(crate) fn run(&self) -> Call {
        let ((requests, outgoing), (incoming, responses)) = (unbounded_channel(), mpsc::channel());
        let (mut client, request) = (self.client.clone(), self.signed(UnboundedReceiverStream::new(outgoing)));
        let running = self.running.clone();
        TOKIO.spawn(async move {
            let _running = running;
            let forward = async {
                let mut stream = client.run(request).await?.into_inner();
                while let Some(response) = stream.message().await? {
                    drop(incoming.send(Ok(response.kind)));
                }
                Ok(())
            };
            if let Err(status) = forward.await {
                drop(incoming.send(Err(status)));
            }
        });
        Call { requests, responses }
    }

    /// Whether no call to `Run` is open, if this is the only clone.
    pub(crate) fn is_idle(&self) -> bool {
        Arc::strong_count(&self.running) == 1
    }
}

fn unary<T: Send + 'static>(
    limit: Duration,
    call: impl Future<Output = Result<tonic::Response<T>, Status>> + Send + 'static,
) -> Result<T, Silence> {
    let (sender, answer) = mpsc::channel();
    TOKIO.spawn(async move { drop(sender.send(call.await.map(tonic::Response::into_inner))) });
    receive(&answer, limit)
}

fn receive<T>(from: &Receiver<Result<T, Status>>, limit: Duration) -> Result<T, Silence> {
    match from.recv_timeout(limit) {
        Ok(answer) => answer.map_err(Silence::Failed),
        Err(RecvTimeoutError::Timeout) => Err(Silence::TimedOut),
        Err(RecvTimeoutError::Disconnected) => Err(Silence::Failed(Status::aborted("it ended the call"))),
    }
}

/// An open call to `Run`. Dropping it closes the worker's side.
pub(crate) struct Call {
    requests: UnboundedSender<Request>,
    responses: Receiver<Result<Option<response::Kind>, Status>>,
}

impl Call {
    /// Sends a request, and waits for the response until `limit` has passed since `began`.
    pub(crate) fn exchange(
        &self,
        request: request::Kind,
        began: Instant,
        limit: Duration,
    ) -> Result<Option<response::Kind>, Silence> {
        // If the call is over, the other channel says why.
        drop(self.requests.send(Request { kind: Some(request) }));
        receive(&self.responses, limit.saturating_sub(began.elapsed()))
    }
}
