//! Rights, on a cluster with an authorizer.

use crate::wire::{Api, Request};
use crate::{Kafka, wait_for, wait_until};

/// What a right is for. The numbers are Kafka's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resource {
    /// A topic.
    Topic = 2,
    /// A consumer group.
    Group = 3,
    /// The cluster, whose name is `kafka-cluster`.
    Cluster = 4,
    /// A transactional id.
    TransactionalId = 5,
}

/// What a right allows. The names and numbers are Kafka's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Operation {
    All = 2,
    Read,
    Write,
    Create,
    Delete,
    Alter,
    Describe,
    ClusterAction,
    DescribeConfigs,
    AlterConfigs,
    IdempotentWrite,
}

/// One right, from any host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Acl {
    /// Who has it. Default: [`Kafka::GUEST`].
    pub user: String,
    /// What it allows.
    pub operation: Operation,
    /// The kind of thing that it is for.
    pub resource: Resource,
    /// That thing's name.
    pub name: String,
    /// Whether it is for every name that starts with `name`.
    pub prefixed: bool,
}

impl Acl {
    /// A right of [`Kafka::GUEST`] for one name.
    pub fn literal(operation: Operation, resource: Resource, name: &str) -> Self {
        Self { user: Kafka::GUEST.to_owned(), operation, resource, name: name.to_owned(), prefixed: false }
    }

    /// A right of [`Kafka::GUEST`] for every name that starts with `prefix`.
    pub fn prefixed(operation: Operation, resource: Resource, prefix: &str) -> Self {
        Self { prefixed: true, ..Self::literal(operation, resource, prefix) }
    }

    /// A new ACL and a filter for it are written alike.
    fn append_to(&self, request: Request) -> Request {
        let (pattern, allow) = (if self.prefixed { 4 } else { 3 }, 3);
        let request = request.byte(self.resource as u8).text(&self.name).byte(pattern);
        request.text(&format!("User:{}", self.user)).text("*").byte(self.operation as u8).byte(allow)
    }
}

impl Kafka {
    /// Creates ACLs, and waits until every broker obeys them.
    #[track_caller]
    pub fn allow<'a>(&self, acls: impl IntoIterator<Item = &'a Acl>) {
        for acl in acls {
            self.change(Api::CreateAcls, acl, true);
        }
    }

    /// Deletes ACLs, and waits until no broker obeys them.
    #[track_caller]
    pub fn revoke<'a>(&self, acls: impl IntoIterator<Item = &'a Acl>) {
        for acl in acls {
            self.change(Api::DeleteAcls, acl, false);
        }
    }

    #[track_caller]
    fn change(&self, api: Api, acl: &Acl, exists: bool) {
        let request = acl.append_to(Request::new(api).int(1));
        let mut reply =
            wait_for("a broker to change an ACL", || self.brokers().find_map(|broker| broker.ask(&request)));
        assert_eq!(reply.int(), 1, "one ACL has one outcome");
        if let Err(error) = reply.outcome() {
            panic!("cannot change {acl:?} ({error}); was the cluster started with an authorizer?");
        }
        let request = acl.append_to(Request::new(Api::DescribeAcls));
        wait_until(&format!("the change of {acl:?} to spread"), || {
            self.brokers().all(|broker| {
                broker.ask(&request).is_some_and(|mut reply| reply.outcome().is_ok() && (reply.int() > 0) == exists)
            })
        });
    }
}
