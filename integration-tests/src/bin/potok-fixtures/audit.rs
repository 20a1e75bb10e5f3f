//! The ledger example's next version: its state has one more field, and a new node with state of its own follows it.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Payment {
    id: i64,
    account: String,
    amount: i64,
    at: Timestamp,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Totals {
    balance: i64,
    payments: i64,
    /// The payments that this version has booked.
    #[serde(default)]
    audited: i64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Balance {
    account: String,
    balance: i64,
    payments: i64,
    last_payment: i64,
    at: Timestamp,
}

#[function]
struct AuditedLedger {
    totals: State<Totals>,
    balances: Output<Balance>,
    booked: Output<Totals>,
}

impl Process for AuditedLedger {
    type Input = Payment;

    fn process(&mut self, payment: Payment, at: At) -> Result {
        let before = self.totals.get(at).cloned().unwrap_or_default();
        let (balance, payments) = (before.balance + payment.amount, before.payments + 1);
        let totals = Totals { balance, payments, audited: before.audited + 1 };
        let Payment { account, id: last_payment, .. } = payment;
        self.balances.emit(at, Balance { account, balance, payments, last_payment, at: payment.at });
        self.totals.set(at, totals.clone());
        self.booked.emit(at, totals);
        Ok(())
    }
}

/// Answers with an account's payments, those of them that the new field has counted, and those that it has seen itself.
#[function]
struct Audit {
    seen: State<i64>,
    audits: Output<String>,
}

impl Process for Audit {
    type Input = Totals;

    fn process(&mut self, Totals { payments, audited, .. }: Totals, at: At) -> Result {
        let seen = self.seen.entry(at);
        *seen += 1;
        self.audits.emit(at, format!("{payments} {audited} {seen}"));
        Ok(())
    }
}
