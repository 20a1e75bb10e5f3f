//! An expression that is ready to run.

use std::cmp::Ordering;
use std::sync::atomic::AtomicUsize;

use potok::{Names, Text, Value};
use regex::Regex;

use super::Arithmetic;
use super::library::Callee;

pub(super) type Pair = Box<[Tree; 2]>;

pub(super) enum Tree {
    /// A whole expression with its text, for errors.
    Written(Box<(String, Tree)>),
    Constant(Value),
    This,
    /// A macro's variable: 0 for that of the innermost.
    Variable(usize),
    Select(Box<Select>),
    /// If it is lenient, what is absent is null.
    Index {
        of: Pair,
        is_lenient: bool,
    },
    List(Vec<Tree>),
    Record(Names, Vec<Tree>),
    /// A record whose names are computed.
    Map(Vec<[Tree; 2]>),
    Not(Box<Tree>),
    /// `||` if it has `true`, the value that decides it, and otherwise `&&`.
    Logic(bool, Pair),
    Choice(Box<[Tree; 3]>),
    /// `==` if it has `true`, and otherwise `!=`.
    Equal(bool, Pair),
    Order(fn(Ordering) -> bool, Pair),
    Arithmetic(Arithmetic, Pair),
    /// The first, unless that is null.
    Fallback(Pair),
    Each(Box<Each>),
    Matches(Box<Tree>, Box<Regex>),
    Call(Box<Callee>, Vec<Tree>),
    Key,
    EventTime,
    Header(Box<Tree>),
    /// One of an aggregate's totals.
    Total(usize),
    /// The start of an aggregate's window, or with 1 its end.
    Window(usize),
}

pub(super) struct Select {
    pub(super) of: Tree,
    pub(super) name: Text,
    /// Where the last record had it.
    pub(super) hint: AtomicUsize,
    /// Whether a field that is absent is null.
    pub(super) is_lenient: bool,
    /// The characters before it in the expression.
    pub(super) offset: usize,
}

/// A macro over a list's items or a map's keys.
pub(super) struct Each {
    pub(super) kind: EachKind,
    pub(super) over: Tree,
    pub(super) condition: Option<Tree>,
    pub(super) result: Option<Tree>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EachKind {
    All,
    Exists,
    ExistsOne,
    /// `map` and `filter`.
    Collect,
}

impl Tree {
    pub(super) fn unwrapped(&self) -> &Tree {
        if let Tree::Written(written) = self { &written.1 } else { self }
    }

    pub(super) fn is_lenient(&self) -> bool {
        matches!(self, Tree::Index { is_lenient: true, .. })
            || matches!(self, Tree::Select(select) if select.is_lenient)
    }

    /// Makes a path null where any step of it is absent.
    pub(super) fn soften(&mut self) {
        match self {
            Tree::Select(select) => {
                select.is_lenient = true;
                select.of.soften();
            }
            Tree::Index { of, is_lenient } => {
                *is_lenient = true;
                of[0].soften();
            }
            _ => {}
        }
    }
}
