//! Potok's metrics, traces and logs, through OpenTelemetry.
