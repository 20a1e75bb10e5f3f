//! The reader's aliases, as new names for the writer's types and fields.

use std::collections::{HashMap, HashSet};

use crate::avro::types::{Fields, Name, Type, Types};

pub(super) struct Aliases<'a> {
    /// By the writer's full name.
    types: HashMap<&'a str, &'a Name>,
    /// By the full name of the reader's record, and the alias.
    fields: HashMap<(&'a str, &'a str), &'a str>,
}

impl<'a> Aliases<'a> {
    pub(super) fn new(writer: &'a Types, reader: &'a Types) -> Self {
        let names = |types: &'a Types| types.named().map(|(_, name)| name.full.as_str()).collect::<HashSet<_>>();
        let (written, wanted) = (names(writer), names(reader));
        let mut aliases = Aliases { types: HashMap::new(), fields: HashMap::new() };
        for (id, name) in reader.named() {
            // Two types that both sides have stay two.
            let applies = |alias: &&String| !(wanted.contains(alias.as_str()) && written.contains(name.full.as_str()));
            aliases.types.extend(name.aliases.iter().filter(applies).map(|alias| (alias.as_str(), name)));
            let Type::Record { fields, .. } = &reader[id] else { continue };
            for field in fields.iter() {
                aliases.fields.extend(field.aliases.iter().map(|alias| ((&*name.full, &**alias), &*field.name)));
            }
        }
        aliases
    }

    pub(super) fn name(&self, written: &'a Name) -> &'a Name {
        self.types.get(written.full.as_str()).copied().unwrap_or(written)
    }

    /// The names of a writer's fields. An alias never takes a field from its namesake.
    pub(super) fn field_names(&self, record: &'a Name, written: &'a Fields) -> Vec<&'a str> {
        let record = self.name(record).full.as_str();
        let renamed = |name| self.fields.get(&(record, name)).copied().filter(|new| written.position(new).is_none());
        written.iter().map(|field| renamed(field.name.as_str()).unwrap_or(&field.name)).collect()
    }
}
