//! What lies between a client and the log.

/// Carries a client's requests. It can hold them up, and lose them or their answers.
pub trait Network: Send + Sync {
    /// Whether the request arrives. It may wait.
    fn send(&self, request: Request) -> bool;

    /// Whether the answer to a request that took effect arrives. It may wait.
    fn receive(&self, request: Request) -> bool;

    /// How many of the records that a reader wants can have arrived. It never waits.
    fn deliver(&self, wanted: usize) -> usize;

    /// Whether the client's heartbeats arrive. It never waits.
    fn is_up(&self) -> bool;

    /// Whether a member learns that its session ran out. librdkafka can miss that, and join again with the tasks it had.
    fn reports_eviction(&self) -> bool {
        true
    }
}

/// What a client asks of the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Request {
    /// A question about topics or offsets.
    Query,
    /// A change to a topic, or a record outside any transaction.
    Change,
    /// Deleting a partition's oldest records.
    Purge,
    /// Joining the group, or leaving it.
    Group,
    /// Starting a producer, which fences the last one of its name.
    Connect,
    /// A transaction's offsets.
    Offsets,
    /// A transaction's records for one topic.
    Records,
    /// A transaction's commit.
    Commit,
    /// A transaction's abort.
    Abort,
}
