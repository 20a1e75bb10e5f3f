//! A record's fields. Records of one shape share their names, so a record costs one allocation.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Text, Value};
use crate::error::Fault;

/// Up to this many names are searched one by one.
const FEW: usize = 16;
/// How many lists of names a thread remembers, and how much memory each may take.
const REMEMBERED: usize = 256;
const REMEMBERED_BYTES: usize = 32 << 10;

thread_local! {
    static RECENT: RefCell<[Option<Names>; REMEMBERED]> = const { RefCell::new([const { None }; REMEMBERED]) };
}

/// The fields of a record that is being read.
pub(super) type Gathered<N> = SmallVec<[(N, Value); 10]>;

/// The names of a record's fields, in order. No two are the same.
#[derive(Clone)]
pub struct Names(Arc<Index>);

struct Index {
    names: Box<[Text]>,
    /// Positions in the order of their names; empty if there are few.
    sorted: Box<[u32]>,
}

impl Names {
    /// The error is a name that is there twice.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Names, Text> {
        let names: Box<[Text]> = names.into_iter().map(Text::new).collect();
        let mut sorted: Vec<u32> = (0..names.len() as u32).collect();
        sorted.sort_unstable_by_key(|&at| &names[at as usize]);
        if let Some(pair) = sorted.windows(2).find(|pair| names[pair[0] as usize] == names[pair[1] as usize]) {
            return Err(names[pair[0] as usize].clone());
        }
        let sorted = if names.len() > FEW { sorted.into() } else { Box::default() };
        Ok(Names(Arc::new(Index { names, sorted })))
    }

    /// The names of these fields, shared with a recent record that had the same.
    #[inline]
    fn shared(fields: &[(impl AsRef<str>, Value)]) -> Result<Names, Text> {
        let names = || fields.iter().map(|(name, _)| name.as_ref());
        let hash = names().fold(0_u32, |hash, name| {
            let byte = |at: usize| u32::from(name.as_bytes().get(at).copied().unwrap_or(0));
            let sample = name.len() as u32 ^ byte(0) << 8 ^ byte(name.len() / 2) << 16;
            (hash.rotate_left(5) ^ sample ^ byte(name.len().wrapping_sub(1)) << 24).wrapping_mul(0x9e37_79b9)
        });
        RECENT.with_borrow_mut(|recent| match &mut recent[(hash >> 24) as usize] {
            Some(known) if known.0.names.len() == fields.len() && known.iter().eq(names()) => Ok(known.clone()),
            place => Names::new(names()).inspect(|new| {
                if names().map(|name| name.len() + size_of::<Text>()).sum::<usize>() <= REMEMBERED_BYTES {
                    *place = Some(new.clone());
                }
            }),
        })
    }

    /// The names.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.names.iter().map(Text::as_str)
    }

    /// Where a name is.
    #[inline]
    pub fn position(&self, name: &str) -> Option<usize> {
        let Index { names, sorted } = &*self.0;
        if sorted.is_empty() {
            return names.iter().position(|each| each == name);
        }
        Some(sorted[sorted.binary_search_by_key(&name, |&at| &names[at as usize]).ok()?] as usize)
    }

    /// Whether one is a clone of the other.
    #[inline]
    pub fn is(&self, other: &Names) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Named values, in the order in which they were written.
#[derive(Clone)]
pub struct Fields {
    names: Names,
    values: Arc<[Value]>,
}

impl Fields {
    /// Pairs names with values.
    ///
    /// # Panics
    ///
    /// If there are not as many of both.
    #[inline]
    pub fn new(names: Names, values: impl Into<Arc<[Value]>>) -> Fields {
        let values = values.into();
        assert_eq!(names.0.names.len(), values.len(), "each field has a name and a value");
        Fields { names, values }
    }

    /// The same, with values that `make` gives for each position.
    #[inline]
    pub fn try_new<E>(names: &Names, mut make: impl FnMut(usize) -> Result<Value, E>) -> Result<Fields, E> {
        let mut values: Arc<[Value]> = names.0.names.iter().map(|_| Value::Null).collect();
        for (at, value) in Arc::make_mut(&mut values).iter_mut().enumerate() {
            *value = make(at)?;
        }
        Ok(Fields { names: names.clone(), values })
    }

    /// Takes the values out of `fields`, unless a name is there twice.
    #[inline]
    pub(super) fn gather(fields: &mut [(impl AsRef<str>, Value)]) -> Result<Fields, Fault> {
        let twice = |name: Text| {
            let name: String = name.escape_debug().take(100).collect();
            Fault::new("it is given twice").in_field(&name)
        };
        let names = Names::shared(fields).map_err(twice)?;
        Ok(Fields { names, values: fields.iter_mut().map(|(_, value)| std::mem::take(value)).collect() })
    }

    /// A field's value.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.names.position(name).map(|at| &self.values[at])
    }

    /// The field at this position, if it has this name. That is quicker than to search.
    #[inline]
    pub fn get_at(&self, position: usize, name: &str) -> Option<&Value> {
        self.values.get(position).filter(|_| self.names.0.names[position] == name)
    }

    /// The names.
    #[inline]
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The values.
    #[inline]
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The values, to change. They are copied first if they are shared.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [Value] {
        Arc::make_mut(&mut self.values)
    }

    /// Each name with its value.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.names.iter().zip(self.values.iter())
    }

    /// The number of fields.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The record with this field in place of the one of its name, or else at the end.
    #[must_use]
    pub fn with(mut self, name: &str, value: Value) -> Fields {
        let Some(at) = self.names.position(name) else {
            return self.iter().map(|(name, value)| (name, value.clone())).chain([(name, value)]).collect();
        };
        self.values_mut()[at] = value;
        self
    }
}

/// A name that comes again keeps its place and takes the later value.
impl<N: AsRef<str>> FromIterator<(N, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(fields: I) -> Fields {
        let mut fields: Gathered<N> = fields.into_iter().collect();
        Fields::gather(&mut fields).unwrap_or_else(|_| {
            let (mut places, mut distinct) = (HashMap::new(), Vec::new());
            for (name, value) in &fields {
                match *places.entry(name.as_ref()).or_insert(distinct.len()) {
                    place if place < distinct.len() => distinct[place] = (name.as_ref(), value.clone()),
                    _ => distinct.push((name.as_ref(), value.clone())),
                }
            }
            Fields::gather(&mut distinct).expect("the names are distinct now")
        })
    }
}

impl PartialEq for Fields {
    fn eq(&self, other: &Fields) -> bool {
        if self.names.is(&other.names) {
            return self.values == other.values;
        }
        self.len() == other.len() && self.iter().all(|(name, value)| other.get(name) == Some(value))
    }
}
