//! Potok's local state store on redb.
