//! Checks the spec's services, and that each node gets those that it needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use potok_config::{Located, Place, Spec, SpecError, suggest};

use super::bind::Bound;
use crate::{FieldKind, Provision, ServiceRegistration, Shared};

impl Bound<'_> {
    /// The name in the spec of a field's service.
    pub(super) fn service(&self, field: &str) -> Located<String> {
        self.spec
            .services
            .get(field)
            .cloned()
            .unwrap_or_else(|| Located::new(field.to_owned(), self.spec.function.place))
    }

    pub(super) fn check_services(&self, spec: &Spec, given: &BTreeMap<String, Shared>) -> Result<(), SpecError> {
        for (field, kind) in &self.fields {
            let FieldKind::Service(wanted, wanted_name) = kind else { continue };
            let name = self.service(field);
            if given.contains_key(&name.value) {
                continue;
            }
            let Some(service) = spec.services.get(&name) else {
                let mend = format!("add `{name}: {{ type: ... }}` to the pipeline's `services`");
                return Err(spec.error(
                    name.place,
                    format!("`{}` needs the service `{name}`, which is not declared", self.id),
                    mend,
                ));
            };
            let (provided, provided_name) = (provider(spec, &service.provider)?.provides)();
            if provided != *wanted {
                let message =
                    format!("service `{name}` is a `{provided_name}`, and `{}` needs a `{wanted_name}`", self.id);
                return Err(spec.error(service.provider.place, message, "choose a `type` that provides it"));
            }
        }
        Ok(())
    }
}

fn provider(spec: &Spec, name: &Located<String>) -> Result<&'static ServiceRegistration, SpecError> {
    let all = inventory::iter::<ServiceRegistration>;
    match all().filter(|provider| provider.name == name.value).collect::<Vec<_>>()[..] {
        [provider] => Ok(provider),
        [] => {
            let mend = suggest(name, all().map(|provider| provider.name));
            Err(spec.error(name.place, format!("this program has no service of type `{name}`"), mend))
        }
        _ => Err(spec.error(name.place, format!("several services are registered as `{name}`"), "rename one")),
    }
}

/// Checks each service's settings, and builds none.
pub(super) fn configure(spec: &Spec) -> Result<BTreeMap<String, Arc<dyn Provision>>, SpecError> {
    let each = |(name, service): (&Located<String>, &potok_config::ServiceSpec)| {
        let provision = (provider(spec, &service.provider)?.configure)(&service.settings).map_err(|error| {
            let place = if error.place == Place::default() { name.place } else { error.place };
            spec.error(place, format!("service `{name}`: {}", error.message), "make its settings fit its type")
        })?;
        Ok((name.value.clone(), provision))
    };
    spec.services.iter().map(each).collect()
}
