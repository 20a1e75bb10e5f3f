//! `run`, on Kafka.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use potok_config::Spec;
use potok_core::log::Log;
use potok_redb::RedbStores;
use potok_runtime::{Ending, Runtime, Services, Signals};
use potok_server::{Metrics, Server, Settings, Token};
use potok_telemetry::{Prometheus, Telemetry};
use tokio::signal::unix::{SignalKind, signal};

use super::Exit;
use super::arguments::Run;
use crate::App;
use crate::app::Purpose;
use crate::state_dir::StateDir;

/// A terminal signals a launcher too, which passes that on. Within this time, the two count as one.
const ECHO: Duration = Duration::from_secs(1);
/// How often a launcher is looked for.
const LOOK_EVERY: Duration = Duration::from_millis(200);

pub(super) fn on_kafka(app: &App, run: &Run) -> Result<(), Exit> {
    let signals = stop_on_signal()?;
    let ending = if run.until_end { Ending::AtEnd { fire_timers: run.fire_timers } } else { Ending::Never };
    let token = std::env::var_os("POTOK_HTTP_TOKEN").unwrap_or_default();
    let http = Settings {
        listen: run.http.unwrap_or_default(),
        advertise: run.http_advertise.clone().unwrap_or_default(),
        token: Token::parse(&token.to_string_lossy())
            .map_err(|mend| Exit::Usage(format!("POTOK_HTTP_TOKEN: {mend}")))?,
    };
    on_log(app, run.pipeline.load()?, None, ending, signals, Some(&http))
}

/// Runs on this log, or on the program's.
pub(super) fn on_log(
    app: &App,
    spec: Spec,
    log: Option<Arc<dyn Log>>,
    ending: Ending,
    signals: Arc<Signals>,
    http: Option<&Settings>,
) -> Result<(), Exit> {
    let plan = app.plan(spec, Purpose::Kafka)?;
    let endless = plan.inputs().find_map(|(_, input)| input.ticks.as_ref().filter(|ticks| ticks.count.is_none()));
    if let Some(ticks) = endless.filter(|_| ending != Ending::Never) {
        return Err(Exit::Usage(format!("what `{}` generates has no end to run to; give it a `count`", ticks.node)));
    }
    let directory = StateDir::claim(&plan.spec)?;
    signals.end_input();
    let mut runtime = Runtime {
        log: log.map_or_else(|| app.connect(&plan), Ok)?,
        stores: app.stores.clone().unwrap_or_else(|| Arc::new(RedbStores::new(&directory.path))),
        services: Arc::new(Services::new(&plan, app.services.clone())),
        instance: directory.instance.clone(),
        ending,
        plan,
        signals,
    };
    let monitor = runtime.monitor();
    let telemetry = Telemetry::start(&monitor).map_err(Exit::Usage)?;
    let prometheus = telemetry.prometheus();
    let metrics = Metrics { content_type: Prometheus::CONTENT_TYPE, text: Box::new(move || prometheus.text()) };
    let _server =
        http.map(|http| Server::start(http, &mut runtime, monitor, metrics)).transpose().map_err(Exit::Failed)?;
    Ok(runtime.run()?)
}

/// Makes SIGTERM, SIGINT and the end of a launcher stop a run. A second signal ends the process at once, which loses
/// nothing but time.
pub(crate) fn stop_on_signal() -> Result<Arc<Signals>, Exit> {
    let signals = Arc::<Signals>::default();
    let listen = |signals: Arc<Signals>| -> std::io::Result<()> {
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (mut terminate, mut interrupt) = {
            let _inside = tokio.enter();
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
        };
        let wait = async move {
            let (launcher_is_gone, mut deaf_until) = (potok_companion::launcher_is_gone(), Instant::now());
            loop {
                let cause = tokio::select! {
                    _ = terminate.recv() => "",
                    _ = interrupt.recv() => "",
                    () = tokio::time::sleep(LOOK_EVERY), if launcher_is_gone.is_some() => match &launcher_is_gone {
                        Some(is_gone) if is_gone() && !signals.is_stopped() => "the launcher has ended; ",
                        _ => continue,
                    },
                };
                if !signals.is_stopped() {
                    tracing::info!("{cause}stopping");
                    signals.stop();
                    deaf_until = Instant::now() + launcher_is_gone.as_ref().map_or(Duration::ZERO, |_| ECHO);
                } else if Instant::now() >= deaf_until {
                    std::process::exit(1);
                }
            }
        };
        thread::Builder::new().name("signals".to_owned()).spawn(move || tokio.block_on(wait)).map(drop)
    };
    listen(signals.clone()).map_err(|error| Exit::Failed(format!("cannot listen for signals: {error}")))?;
    Ok(signals)
}
