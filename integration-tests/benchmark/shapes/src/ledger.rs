//! A ledger that panics where the example's returns an error.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Payment {
    id: i64,
    account: String,
    amount: i64,
    at: i64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Balance {
    account: String,
    balance: i64,
    payments: i64,
    last_payment: i64,
    at: i64,
}

#[function]
struct PanickingLedger {
    totals: State<(i64, i64)>,
    balances: Output<Balance>,
}

impl Process for PanickingLedger {
    type Input = Payment;

    fn process(&mut self, payment: Payment, at: At) -> Result {
        let (balance, payments) = self.totals.entry(at);
        *payments += 1;
        *balance = balance.checked_add(payment.amount).expect("the balance does not overflow");
        let Payment { id: last_payment, account, at: paid_at, .. } = payment;
        self.balances.emit(at, Balance { account, balance: *balance, payments: *payments, last_payment, at: paid_at });
        Ok(())
    }
}
