//! Keeps each account's balance.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

/// The schema also has a memo, which is not needed here and so is not decoded.
#[derive(Clone, Serialize, Deserialize)]
struct Payment {
    id: i64,
    account: String,
    amount: i64,
    at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Balance {
    account: String,
    balance: i64,
    payments: i64,
    last_payment: i64,
    at: Timestamp,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Totals {
    balance: i64,
    payments: i64,
}

#[function]
struct Ledger {
    totals: State<Totals>,
    balances: Output<Balance>,
}

impl Process for Ledger {
    type Input = Payment;

    fn process(&mut self, Payment { id, account, amount, at: paid_at }: Payment, at: At) -> Result {
        let totals = self.totals.entry(at);
        totals.payments += 1;
        totals.balance = totals.balance.checked_add(amount).ok_or_else(|| at.reject("the balance overflows"))?;
        let Totals { balance, payments } = *totals;
        self.balances.emit(at, Balance { account, balance, payments, last_payment: id, at: paid_at });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use potok::testing::{Harness, secs};

    use super::*;

    #[test]
    fn a_payment_that_overflows_leaves_no_trace() -> Result {
        let mut ledger = Harness::<Ledger>::new("")?;
        for (id, amount) in [(1, 70), (2, -20), (3, i64::MAX)] {
            ledger.send("a", secs(id), Payment { id, account: "a".to_owned(), amount, at: secs(id) });
        }
        let error = ledger.run().unwrap_err().to_string();
        assert!(error.contains("offset 2, key \"a\": the balance overflows"), "{error}");
        let last = Balance { account: "a".to_owned(), balance: 50, payments: 2, last_payment: 2, at: secs(2) };
        assert_eq!(ledger.take(|f| &f.balances).last(), Some(&last));
        assert_eq!(ledger.state(|f| &mut f.totals, "a").map(|totals| totals.payments), Some(2));
        Ok(())
    }
}
