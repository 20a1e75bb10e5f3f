//! Keeps each customer's master record. A change goes through an execution pipeline, whose segments an operator can
//! rearrange while it runs.

mod customer;
mod general;
mod relation;

use potok::execution::*;
use potok::prelude::*;

use customer::{Customer, CustomerChange, Upsert, UpsertCustomer};

#[function]
struct KeepCustomers {
    upsert: Execution<UpsertCustomer>,
    stored: State<Customer>,
    customers: Output<Option<Customer>>,
    audit: Output<Note>,
}

impl Process for KeepCustomers {
    type Input = Option<CustomerChange>;

    fn process(&mut self, change: Option<CustomerChange>, at: At) -> Result {
        let Some(change) = change else {
            self.stored.take(at);
            self.customers.emit(at, None);
            return Ok(());
        };
        let stored = self.stored.get(at).cloned();
        let Outcome { result, notes } = self.upsert.run(Upsert { change, stored }, at)?;
        self.stored.set(at, result.clone());
        self.customers.emit(at, Some(result));
        notes.into_iter().for_each(|note| self.audit.emit(at, note));
        Ok(())
    }
}
