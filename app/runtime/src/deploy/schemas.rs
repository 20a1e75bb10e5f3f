//! Holds the topics' schemas against the registry.

use potok_core::Failure;
use potok_core::plan::{Plan, TopicPlan};
use potok_schemas::{RegistryError, SchemaReview, Standing};

use super::Depth;
use super::acls::is_read;
use super::report::{Cause, Change, Report};

pub(super) fn compare(plan: &Plan, depth: Depth, report: &mut Report) -> Result<(), Failure> {
    for (index, topic) in plan.topics.iter().enumerate() {
        let reviews = match topic.codec.review().map_err(failure(topic)) {
            // A run may be allowed to use schemas, and not to look through their subjects.
            Err(Failure::Stop(cause)) if depth != Depth::Review => {
                report.warn(Cause::IncompatibleSchema, format!("cannot check {cause}"));
                continue;
            }
            reviews => reviews?,
        };
        for SchemaReview { part, subject, standing, unreadable } in reviews {
            let what = format!("the {part} schema of topic {}", topic.name);
            match standing {
                Standing::Accepted if topic.written => {
                    report
                        .changes
                        .push(Change::RegisterSchema { topic: topic.name.to_string(), subject: subject.clone() });
                }
                Standing::Incompatible(why) if topic.written => {
                    let message = format!(
                        "{what} is incompatible with the subject {subject}: {why}. Make it compatible, for instance by giving \
                         new fields a default, or write to a new topic"
                    );
                    report.refuse(Cause::IncompatibleSchema, message);
                }
                Standing::Missing(why) if topic.written => {
                    report.refuse(Cause::UnregisteredSchema, format!("{what}: {why}"))
                }
                _ => {}
            }
            if let Some((version, why)) = unreadable.last().filter(|_| is_read(plan, index)) {
                // A pipeline with dead letters outlasts such records, so its restart must not hang on what a producer
                // has registered.
                let refuses = depth == Depth::Review || plan.spec.dead_letters.is_none();
                let mend = if refuses {
                    "Mend the schema, or delete that version if no record has it"
                } else {
                    "Such records become dead letters"
                };
                let message = format!("{what} cannot read version {version} of the subject {subject}: {why}. {mend}");
                report.note(refuses, Cause::IncompatibleSchema, message);
            }
        }
    }
    Ok(())
}

/// Registers the schemas of the topics that the pipeline writes.
pub(super) fn register(plan: &Plan) -> Result<(), Failure> {
    plan.topics
        .iter()
        .filter(|topic| topic.written)
        .try_for_each(|topic| topic.codec.register().map_err(failure(topic)))
}

fn failure(topic: &TopicPlan) -> impl Fn(RegistryError) -> Failure {
    |error| match error {
        RegistryError::Refused(_) => Failure::Stop(format!("the schema of topic {}: {error}", topic.name)),
        _ => Failure::Retry(error.to_string()),
    }
}
