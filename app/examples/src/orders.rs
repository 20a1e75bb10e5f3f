//! A graph of three nodes: it prices orders through a service, adds each customer's name from a compacted topic, and
//! raises an alert when a customer's spending passes a limit that an operator can change.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Order {
    customer: String,
    product: String,
    quantity: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Bill {
    customer: String,
    name: Option<String>,
    cents: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Customer {
    name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Alert {
    customer: String,
    spent: u64,
}

type Prices<'a> = Pin<Box<dyn Future<Output = Result<Vec<Option<u64>>>> + 'a>>;

/// Where prices come from. A real one would ask a database, once for the whole batch.
trait Catalog: Send + Sync {
    fn prices<'a>(&'a self, products: Vec<&'a str>) -> Prices<'a>;
}

#[service]
#[derive(Clone, Deserialize)]
struct PriceList {
    cents: HashMap<String, u64>,
}

impl Catalog for PriceList {
    fn prices<'a>(&'a self, products: Vec<&'a str>) -> Prices<'a> {
        Box::pin(async move { Ok(products.into_iter().map(|product| self.cents.get(product).copied()).collect()) })
    }
}

impl Provider for PriceList {
    type Service = dyn Catalog;

    async fn build(&self) -> Result<Arc<dyn Catalog>> {
        Ok(Arc::new(self.clone()))
    }
}

#[function]
struct PriceOrders {
    catalog: Service<dyn Catalog>,
    priced: Output<Bill>,
}

impl ProcessBatch for PriceOrders {
    type Input = Order;

    async fn process_batch(&mut self, batch: Batch<'_, Order>) -> Result {
        let prices = self.catalog.prices(batch.values().map(|order| order.product.as_str()).collect()).await?;
        for ((Order { customer, product, quantity }, at), price) in batch.zip(prices) {
            let price = price.ok_or_else(|| at.reject(format_args!("{product:?} has no price")))?;
            let cents = price.checked_mul(quantity).ok_or_else(|| at.reject("the price overflows"))?;
            self.priced.emit(at, Bill { customer, name: None, cents });
        }
        Ok(())
    }
}

#[function]
struct AddName {
    customers: Lookup<Customer>,
    bills: Output<Bill>,
}

impl Process for AddName {
    type Input = Bill;

    fn process(&mut self, bill: Bill, at: At) -> Result {
        let name = self.customers.get(at).map(|customer| customer.name);
        self.bills.emit(at, Bill { name, ..bill });
        Ok(())
    }
}

#[derive(Deserialize)]
struct Allowance {
    limit: u64,
}

#[function]
struct WatchSpending {
    allowance: Dynamic<Allowance>,
    spent: State<u64>,
    alerts: Output<Alert>,
}

impl Process for WatchSpending {
    type Input = Bill;

    fn process(&mut self, Bill { customer, cents, .. }: Bill, at: At) -> Result {
        let spent = self.spent.entry(at);
        let before = std::mem::replace(spent, spent.saturating_add(cents));
        if (before..*spent).contains(&self.allowance.limit) {
            self.alerts.emit(at, Alert { customer, spent: *spent });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use potok::testing::Pipeline;

    use super::*;

    #[test]
    fn bills_have_names_and_alerts_follow_the_limit() -> Result {
        let catalog: Arc<dyn Catalog> = Arc::new(PriceList { cents: [("tea".to_owned(), 100)].into() });
        let mut orders = Pipeline::from_file("../../config/examples/orders.yaml")?
            .partitions(3)
            .service("catalog", catalog)
            .start()?;
        let order = |quantity| Order { customer: "c1".to_owned(), product: "tea".to_owned(), quantity };
        orders.send("customers", "c1", Customer { name: "Tea room".to_owned() });
        orders.send("orders", "c1", order(2));
        orders.run()?;
        orders.set_dynamic("billing.watch", "limit: 250")?;
        orders.send("orders", "c1", order(1));
        orders.run()?;

        let bill = |cents| Bill { customer: "c1".to_owned(), name: Some("Tea room".to_owned()), cents };
        assert_eq!(orders.take::<Bill>("bills"), [bill(200), bill(100)]);
        assert_eq!(orders.take::<Alert>("alerts"), [Alert { customer: "c1".to_owned(), spent: 300 }]);
        Ok(())
    }
}
