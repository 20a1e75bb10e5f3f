//! The pipeline type that runs for each of a customer's relations.

use potok::execution::*;
use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Relation {
    kind: String,
    to: String,
}

/// Cleans and checks one relation of a customer.
#[pipeline_type(input = Relation, result = Relation)]
pub(super) struct UpsertRelation;

#[derive(Deserialize)]
struct LowerCaseKind;

/// Writes the kind of relation in lower case.
#[segment]
impl Change<UpsertRelation> for LowerCaseKind {
    fn change(&self, relation: &mut Relation, _: &mut Run) -> Result {
        relation.kind = relation.kind.to_lowercase();
        Ok(())
    }
}

#[derive(Deserialize)]
struct CheckKind {
    kinds: Vec<String>,
}

/// Rejects a relation whose kind is not among `kinds`.
#[segment]
impl Inspect<UpsertRelation> for CheckKind {
    fn inspect(&self, relation: &Draft<Relation>, _: &mut Run) -> Result {
        if !self.kinds.contains(&relation.kind) {
            return Err(Error::bad_record(format_args!("{:?} is not a kind of relation", relation.kind)));
        }
        Ok(())
    }
}
