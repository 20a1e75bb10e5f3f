//! Rearranging execution pipelines under test.

use potok_config::InstanceFile;
use potok_core::execution::{INSTANCES, InstanceChange, Problem};
use potok_core::plan::Plan;
use potok_core::{Error, Result};

use crate::Pipeline;

pub(crate) fn instances(text: &str) -> Result<InstanceFile> {
    Ok(InstanceFile::parse(text, "instances".as_ref())?)
}

impl Pipeline {
    /// Stores an instance or a list of them, in YAML or JSON, as an operator does. If one is refused, nothing changes.
    pub fn store_instances(&mut self, text: &str) -> Result {
        self.change_instances(&Plan::storing(&instances(text)?.instances))
    }

    /// Removes an instance, unless it is needed.
    pub fn remove_instance(&mut self, name: &str) -> Result {
        self.change_instances(&[(name.to_owned(), None)])
    }

    /// Stores instances whose segments need not fit, as another version of the program may have.
    pub fn plant_instances(&mut self, text: &str) -> Result {
        let planted = instances(text)?.instances.into_iter().map(|each| (each.name.value.clone(), each.to_json()));
        self.cluster.values.entry(INSTANCES.to_owned()).or_default().extend(planted);
        self.cluster.reconfigure();
        Ok(())
    }

    /// What a worker would warn of in the instances that are stored.
    pub fn instance_warnings(&self) -> Vec<String> {
        self.cluster.plan.arrangement(&self.cluster.values).problems().iter().map(Problem::warning).collect()
    }

    pub(crate) fn change_instances(&mut self, changes: &[InstanceChange]) -> Result {
        let refusal = |problems: Vec<Problem>| Error::bad_record(Problem::lines(&problems));
        self.cluster.plan.change_instances(&mut self.cluster.values, changes).map_err(refusal)?;
        self.cluster.reconfigure();
        Ok(())
    }
}
