//! The pipeline type that upserts a customer, and the segments that are written for it.

use potok::execution::*;
use potok::prelude::*;
use serde::{Deserialize, Serialize};

use super::relation::{Relation, UpsertRelation};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Customer {
    id: String,
    entity_type: String,
    name: String,
    email: Option<String>,
    tax_id: Option<String>,
    relations: Vec<Relation>,
    revision: u64,
}

/// The fields to set. The others stay as they are.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CustomerChange {
    id: String,
    entity_type: Option<String>,
    name: Option<String>,
    email: Option<String>,
    tax_id: Option<String>,
    relations: Option<Vec<Relation>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Upsert {
    pub(super) change: CustomerChange,
    pub(super) stored: Option<Customer>,
}

impl Upsert {
    fn entity_type(&self) -> &str {
        let stored = self.stored.as_ref().map(|stored| &stored.entity_type);
        self.change.entity_type.as_ref().or(stored).map_or("person", String::as_str)
    }
}

/// Creates or updates a customer. Its subject is the entity type.
#[pipeline_type(input = Upsert, record = Customer, result = Customer, subject = Upsert::entity_type)]
pub(super) struct UpsertCustomer;

#[derive(Deserialize)]
struct MergeChange;

/// Lays the change over the stored customer.
#[segment]
impl Start<UpsertCustomer> for MergeChange {
    fn start(&self, upsert: Upsert, _: &mut Run) -> Result<Customer> {
        let entity_type = upsert.entity_type().to_owned();
        let (change, stored) = (upsert.change, upsert.stored.unwrap_or_default());
        Ok(Customer {
            id: change.id,
            entity_type,
            name: change.name.unwrap_or(stored.name),
            email: change.email.or(stored.email),
            tax_id: change.tax_id.or(stored.tax_id),
            relations: change.relations.unwrap_or(stored.relations),
            revision: stored.revision,
        })
    }
}

#[derive(Deserialize)]
struct LowerCaseEmail;

/// Writes the email address in lower case.
#[segment]
impl Change<UpsertCustomer> for LowerCaseEmail {
    fn change(&self, customer: &mut Customer, _: &mut Run) -> Result {
        customer.email = customer.email.as_deref().map(str::to_lowercase);
        Ok(())
    }
}

#[derive(Deserialize)]
struct ShortenName {
    length: usize,
}

/// Cuts the name to `length` characters.
#[segment]
impl Change<UpsertCustomer> for ShortenName {
    fn change(&self, customer: &mut Customer, _: &mut Run) -> Result {
        customer.name = customer.name.chars().take(self.length).collect();
        Ok(())
    }
}

#[derive(Deserialize)]
struct CheckEmail;

/// Rejects an email address that lacks its `@` or has white space.
#[segment]
impl Inspect<UpsertCustomer> for CheckEmail {
    fn inspect(&self, customer: &Draft<Customer>, _: &mut Run) -> Result {
        match customer.email.as_ref().filter(|email| !email.contains('@') || email.contains(char::is_whitespace)) {
            Some(email) => Err(Error::bad_record(format_args!("{email:?} is not an email address"))),
            None => Ok(()),
        }
    }
}

#[derive(Deserialize)]
struct EachRelation;

/// Runs a pipeline for each relation, and keeps what it makes of them.
#[segment]
impl ChangingConnector<UpsertCustomer> for EachRelation {
    type Connected = UpsertRelation;
    type Inputs = Vec<Relation>;

    fn inputs(&self, customer: &Draft<Customer>, _: &mut Run) -> Result<Vec<Relation>> {
        Ok(customer.relations.clone())
    }

    fn merge(&self, customer: &mut Customer, relations: Vec<Relation>, _: &mut Run) -> Result {
        customer.relations = relations;
        Ok(())
    }
}

#[derive(Deserialize)]
struct NextRevision;

/// Applies the changes as the customer's next revision.
#[segment]
impl Finish<UpsertCustomer> for NextRevision {
    fn finish(&self, customer: Draft<Customer>, _: &mut Run) -> Result<Customer> {
        Ok(Customer { revision: customer.revision + 1, ..customer.apply() })
    }
}
