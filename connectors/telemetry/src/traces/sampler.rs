//! Which messages are traced. It is asked for each candidate, so it allocates nothing, unlike the SDK's samplers.

use std::time::Instant;

use parking_lot::Mutex;
use potok_core::engine::Sample;
use potok_core::format::traceparent::TraceParent;

use crate::variables::Variables;

/// The most messages a second that are traced, of the inputs and again of the pipeline's own topics.
const RATE: u32 = 500;
const SAMPLERS: &str = "`always_on`, `always_off` or `traceidratio`, each with or without `parentbased_` in front";

pub(super) struct Sampler {
    /// Whether a message's own header decides, where it has one.
    follows_parent: bool,
    /// Otherwise, the share of trace ids to take.
    ratio: f64,
    rate: f64,
    /// What the rate allows now, and when that was worked out. A flood of inputs must not cut short the traces that are
    /// under way, so inner messages have an allowance of their own.
    allowances: [Mutex<(f64, Instant)>; 2],
}

impl Sampler {
    pub(super) fn new(variables: &Variables) -> Self {
        let share = |text: &str| text.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
        let chosen = variables.read("OTEL_TRACES_SAMPLER", SAMPLERS, |name| {
            let ratio = match name.strip_prefix("parentbased_").unwrap_or(name) {
                "always_on" => 1.0,
                "always_off" => 0.0,
                "traceidratio" => {
                    variables.read("OTEL_TRACES_SAMPLER_ARG", "a number from 0 to 1", share).unwrap_or(1.0)
                }
                _ => return None,
            };
            Some((name.starts_with("parentbased_"), ratio))
        });
        let (follows_parent, ratio) = chosen.unwrap_or((true, 0.0));
        let rate = variables.number("POTOK_TRACE_RATE").unwrap_or(RATE).into();
        Self { follows_parent, ratio, rate, allowances: std::array::from_fn(|_| Mutex::new((rate, Instant::now()))) }
    }

    pub(super) fn begins_traces(&self) -> bool {
        self.ratio > 0.0
    }

    pub(super) fn sample(&self, parent: Option<TraceParent>, inner: bool) -> Sample {
        let trace = parent.map_or_else(|| fastrand::u128(1..), |parent| parent.trace);
        // As OpenTelemetry's SDKs do it, so that programs with one ratio take the same traces.
        let by_id = (trace as u64 >> 1) < (self.ratio * (1_u64 << 63) as f64) as u64;
        if !parent.filter(|_| self.follows_parent).map_or(by_id, |parent| parent.sampled) {
            return Sample::Pass;
        }
        let ((left, since), now) = (&mut *self.allowances[usize::from(inner)].lock(), Instant::now());
        *left = (*left + self.rate * now.saturating_duration_since(*since).as_secs_f64()).min(self.rate);
        *since = now;
        if *left < 1.0 {
            return Sample::Enough;
        }
        *left -= 1.0;
        Sample::Trace(TraceParent { trace, span: fastrand::u64(1..), sampled: true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sampler(name: &str, argument: &str, rate: &str) -> Sampler {
        let names = ["OTEL_TRACES_SAMPLER", "OTEL_TRACES_SAMPLER_ARG", "POTOK_TRACE_RATE"];
        Sampler::new(&Variables::of(names.into_iter().zip([name, argument, rate])))
    }

    fn parent(trace: u128, sampled: bool) -> Option<TraceParent> {
        Some(TraceParent { trace, span: 1, sampled })
    }

    #[test]
    fn each_sampler_takes_what_its_name_says() {
        let low_high_and_none = [parent(1, false), parent(u128::MAX, true), None];
        for (name, argument, wanted) in [
            ("", "", [false, true, false]),
            ("jaeger_remote", "", [false, true, false]),
            ("parentbased_always_on", "", [false, true, true]),
            ("always_on", "", [true, true, true]),
            ("always_off", "", [false, false, false]),
            ("traceidratio", "1e-15", [true, false, false]),
            ("parentbased_traceidratio", "0", [false, true, false]),
        ] {
            let sampler = sampler(name, argument, "");
            assert_eq!(low_high_and_none.map(|parent| sampler.sample(parent, false) != Sample::Pass), wanted, "{name}");
        }
    }

    #[test]
    fn a_flood_is_cut_to_the_rate_and_leaves_room_for_inner_messages() {
        let (began, sampler) = (Instant::now(), sampler("", "", "3"));
        let traced = (0..10_000).filter(|_| sampler.sample(parent(7, true), false) != Sample::Enough).count();
        assert!((3.0..=3.0 + 3.0 * began.elapsed().as_secs_f64()).contains(&(traced as f64)), "{traced}");
        assert!(matches!(sampler.sample(parent(7, true), true), Sample::Trace(TraceParent { trace: 7, .. })));
    }
}
