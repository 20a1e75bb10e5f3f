//! A companion, written from `docs/companion-protocol.md`. Its arguments make it misbehave.

mod batch;
mod functions;

use std::io::{self, BufRead};
use std::path::Path;

use potok_companion::protocol::companion_server::{Companion, CompanionServer};
use potok_companion::protocol::{
    Ask, Description, Hello, Parameters, Reply, Request, Response, VERSION, Values, Verdict, request, response,
};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Status, Streaming};

fn flag(name: &str) -> bool {
    std::env::args().any(|argument| argument == name)
}

#[tokio::main]
pub(crate) async fn serve() {
    assert!(!flag("--broken"), "a bean cannot be built");
    let mut lines = io::BufReader::new(io::stdin()).lines();
    let authorization = format!("Bearer {}", lines.next().unwrap().unwrap());
    std::thread::spawn(move || {
        lines.for_each(drop);
        eprintln!("WARN its input has ended");
        if !flag("--deaf") {
            std::process::exit(0);
        }
    });
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
    if !flag("--mute") {
        println!("\nPOTOK_COMPANION_PORT={}", incoming.local_addr().unwrap().port());
    }
    let admit = move |call: tonic::Request<()>| match call.metadata().get("authorization") {
        given if flag("--open") || given.is_some_and(|given| *given == *authorization) => Ok(call),
        _ => Err(Status::unauthenticated("no token")),
    };
    let service = CompanionServer::new(Guest).max_decoding_message_size(256 << 20);
    let service = tonic::service::interceptor::InterceptedService::new(service, admit);
    Server::builder().serve_with_incoming(service, incoming).await.unwrap();
}

struct Guest;

type Answer<T> = Result<tonic::Response<T>, Status>;

#[tonic::async_trait]
impl Companion for Guest {
    type RunStream = UnboundedReceiverStream<Result<Response, Status>>;

    async fn describe(&self, _: tonic::Request<Hello>) -> Answer<Description> {
        let mut functions = functions::all();
        // The file stands for a jar that is replaced under a running worker.
        if Path::new("upgraded").exists() {
            functions[0].states[0].name = "renamed".to_owned();
        }
        if flag("--twins") {
            functions.push(functions[0].clone());
        }
        let protocol = if flag("--future") { 99 } else { VERSION };
        Ok(Description { protocol, sdk: "fixture".to_owned(), functions, streams: Vec::new() }.into())
    }

    async fn check(&self, call: tonic::Request<Parameters>) -> Answer<Verdict> {
        let refusal = serde_json::from_str::<functions::Label>(&call.get_ref().json).err();
        Ok(Verdict { refusal: refusal.map(|cause| cause.to_string()).unwrap_or_default() }.into())
    }

    async fn run(&self, call: tonic::Request<Streaming<Request>>) -> Answer<Self::RunStream> {
        let (responses, stream) = unbounded_channel();
        let mut line = Line { tokio: tokio::runtime::Handle::current(), requests: call.into_inner(), responses };
        std::thread::spawn(move || line.run());
        Ok(UnboundedReceiverStream::new(stream).into())
    }
}

/// One call to `Run`.
struct Line {
    tokio: tokio::runtime::Handle,
    requests: Streaming<Request>,
    responses: UnboundedSender<Result<Response, Status>>,
}

impl Line {
    fn exchange(&mut self, response: Option<response::Kind>) -> Option<request::Kind> {
        response.into_iter().for_each(|kind| drop(self.responses.send(Ok(Response { kind: Some(kind) }))));
        self.tokio.block_on(self.requests.message()).ok()??.kind
    }

    fn run(&mut self) {
        let Some(request::Kind::Open(mut open)) = self.exchange(None) else { return };
        let mut response = response::Kind::Reply(Reply::default());
        while let Some(request::Kind::Batch(batch)) = self.exchange(Some(response)) {
            if !batch.dynamic.is_empty() {
                open.dynamic.clone_from(&batch.dynamic);
            }
            response = batch::run(&open, &batch, self).map_or_else(response::Kind::Failure, response::Kind::Reply);
        }
        eprintln!("WARN stopped {} in partition {}", open.node, open.partition);
    }

    fn ask(&mut self, lookup: u32, key: &str) -> Values {
        let mut keys = Values::default();
        keys.push(Some(key.as_bytes()));
        match self.exchange(Some(response::Kind::Ask(Ask { lookup, keys: Some(keys) }))) {
            Some(request::Kind::Answer(values)) => values,
            _ => Values::default(),
        }
    }
}
