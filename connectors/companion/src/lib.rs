//! Runs Potok functions in a process beside the worker.
