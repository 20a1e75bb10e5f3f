//! Runs a [`Tree`]. Fields are borrowed from the message, so only what is computed is made.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;

use potok::{At, Fields, Text, Value};
use smallvec::SmallVec;

use super::tree::{Each, EachKind, Select, Tree};
use super::{a, order};

/// How many items the macros of one evaluation may visit. Nested ones could otherwise take hours on one message.
const MOST_STEPS: u32 = 1_000_000;

type Outcome<'a> = Result<Cow<'a, Value>, String>;

/// What an expression can read.
pub(crate) struct Scope<'a> {
    this: &'a Value,
    at: Option<&'a At<'a>>,
    /// The innermost macro's variable, and the scope around that macro.
    variable: Option<(&'a Value, &'a Scope<'a>)>,
    pub(crate) totals: &'a [Value],
    pub(crate) window: [i64; 2],
    /// It is counted in the outermost scope.
    steps: Cell<u32>,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(crate) fn new(this: &'a Value, at: Option<&'a At<'a>>) -> Self {
        Scope { this, at, variable: None, totals: &[], window: [0; 2], steps: Cell::new(0) }
    }

    fn outwards(&self) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(Some(self), |scope| scope.variable.map(|(_, outer)| outer))
    }

    fn at(&self) -> Result<At<'a>, String> {
        self.at.copied().ok_or_else(|| "there is no message whose key, time or headers could be read".to_owned())
    }
}

#[cold]
pub(super) fn blame(text: &str, cause: impl Display) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = words.floor_char_boundary(200);
    format!("`{}{}`: {cause}", &words[..cut], if cut < words.len() { "..." } else { "" })
}

/// Text if it is UTF-8.
pub(crate) fn text_or_bytes(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| bytes.into(), Value::from)
}

impl Tree {
    /// The commonest nodes cost no call.
    #[inline(always)]
    pub(super) fn eval<'a>(&'a self, scope: &'a Scope<'a>) -> Outcome<'a> {
        match self {
            Tree::Constant(value) => Ok(Cow::Borrowed(value)),
            Tree::Select(select) if matches!(select.of, Tree::This) => select.of_value(scope.this).map(Cow::Borrowed),
            _ => self.compute(scope),
        }
    }

    #[inline]
    fn holds(&self, scope: &Scope<'_>) -> Result<bool, String> {
        match *self.eval(scope)? {
            Value::Bool(result) => Ok(result),
            ref other => Err(format!("{} stands where true or false is needed", a(other))),
        }
    }

    fn compute<'a>(&'a self, scope: &'a Scope<'a>) -> Outcome<'a> {
        Ok(Cow::Owned(match self {
            Tree::Written(written) => return written.1.eval(scope).map_err(|cause| blame(&written.0, cause)),
            Tree::Constant(value) => return Ok(Cow::Borrowed(value)),
            Tree::This => return Ok(Cow::Borrowed(scope.this)),
            Tree::Total(index) => return Ok(Cow::Borrowed(&scope.totals[*index])),
            Tree::Select(select) => return part(select.of.eval(scope)?, |of| select.of_value(of)),
            Tree::Choice(trees) => return trees[if trees[0].holds(scope)? { 1 } else { 2 }].eval(scope),
            Tree::Record(names, fields) => {
                Fields::try_new(names, |at| fields[at].eval(scope).map(Cow::into_owned))?.into()
            }
            Tree::Not(operand) => (!operand.holds(scope)?).into(),
            // As in CEL, an operand that decides the result hides an error in the other.
            &Tree::Logic(decisive, ref pair) => match pair[0].holds(scope) {
                Ok(left) if left == decisive => decisive.into(),
                Ok(_) => pair[1].holds(scope)?.into(),
                Err(_) if pair[1].holds(scope) == Ok(decisive) => decisive.into(),
                Err(cause) => return Err(cause),
            },
            Tree::Equal(wanted, pair) => ((pair[0].eval(scope)? == pair[1].eval(scope)?) == *wanted).into(),
            Tree::Order(holds, pair) => {
                order(&*pair[0].eval(scope)?, &*pair[1].eval(scope)?)?.is_some_and(holds).into()
            }
            Tree::Arithmetic(operator, pair) => operator.apply(&*pair[0].eval(scope)?, &*pair[1].eval(scope)?)?,
            _ => return self.compute_rare(scope),
        }))
    }

    #[inline(never)]
    fn compute_rare<'a>(&'a self, scope: &'a Scope<'a>) -> Outcome<'a> {
        let owned = |tree: &Tree| tree.eval(scope).map(Cow::into_owned);
        Ok(Cow::Owned(match self {
            Tree::Variable(depth) => {
                let variable = scope.outwards().nth(*depth).and_then(|scope| scope.variable);
                return Ok(Cow::Borrowed(variable.expect("a variable is inside its macro").0));
            }
            Tree::Index { of, is_lenient } => {
                let (of, index) = (of[0].eval(scope)?, of[1].eval(scope)?);
                return part(of, |of| item(of, &index).or_else(|cause| is_lenient.then_some(NULL).ok_or(cause)));
            }
            Tree::Fallback(pair) => {
                return pair[0]
                    .eval(scope)
                    .and_then(|first| if first.is_null() { pair[1].eval(scope) } else { Ok(first) });
            }
            Tree::List(items) => items.iter().map(owned).collect::<Result<Vec<_>, _>>()?.into(),
            Tree::Map(entries) => {
                let entries = entries.iter().map(|[name, value]| Ok((name_of(&*name.eval(scope)?)?, owned(value)?)));
                entries.collect::<Result<Fields, String>>()?.into()
            }
            Tree::Each(each) => each.eval(scope)?,
            Tree::Matches(text, regex) => match &*text.eval(scope)? {
                Value::Text(text) => regex.is_match(text).into(),
                other => return Err(format!("`matches` cannot take {}", a(other))),
            },
            Tree::Call(callee, arguments) => {
                let arguments =
                    arguments.iter().map(|tree| tree.eval(scope)).collect::<Result<SmallVec<[_; 3]>, _>>()?;
                callee.call(&arguments.iter().map(|argument| &**argument).collect::<SmallVec<[_; 3]>>())?
            }
            Tree::Key => scope.at()?.key().map_or(Value::Null, text_or_bytes),
            Tree::EventTime => Value::from_millis(scope.at()?.time().millis()),
            Tree::Header(name) => {
                scope.at()?.headers().get(&name_of(&*name.eval(scope)?)?).map_or(Value::Null, text_or_bytes)
            }
            Tree::Window(end) => Value::from_millis(scope.window[*end]),
            _ => unreachable!("the common nodes are computed before"),
        }))
    }
}

const NULL: &Value = &Value::Null;

/// A part of a value, which is copied only if the value is going away.
#[inline]
fn part<'a>(whole: Cow<'a, Value>, pick: impl Fn(&Value) -> Result<&Value, String>) -> Outcome<'a> {
    match whole {
        Cow::Borrowed(whole) => pick(whole).map(Cow::Borrowed),
        Cow::Owned(whole) => pick(&whole).cloned().map(Cow::Owned),
    }
}

/// A map's keys are text, so `{1: 'a'}` has the field `1`.
pub(super) fn name_of(key: &Value) -> Result<Text, String> {
    match key {
        Value::Text(text) => Ok(text.clone()),
        Value::Int(_) | Value::Bool(_) => Ok(key.to_string().into()),
        _ => Err(format!("{} cannot be a name", a(key))),
    }
}

fn item<'v>(of: &'v Value, index: &Value) -> Result<&'v Value, String> {
    match (of, index) {
        (Value::List(items), Value::Int(at)) => {
            let item = usize::try_from(*at).ok().and_then(|at| items.get(at));
            item.ok_or_else(|| format!("a list of {} has no item {at}", items.len()))
        }
        (Value::Record(fields), _) => {
            let name = name_of(index)?;
            fields.get(&name).ok_or_else(|| format!("there is no field {:?}", &name[..name.floor_char_boundary(60)]))
        }
        _ => Err(format!("{} cannot be indexed by {}", a(of), a(index))),
    }
}

impl Select {
    #[inline(always)]
    fn of_value<'v>(&self, value: &'v Value) -> Result<&'v Value, String> {
        match value {
            Value::Record(fields) if let Some(field) = fields.get_at(self.hint.load(Relaxed), &self.name) => Ok(field),
            _ => self.search(value),
        }
    }

    fn search<'v>(&self, value: &'v Value) -> Result<&'v Value, String> {
        let name = &self.name;
        match value {
            Value::Record(fields) if let Some(at) = fields.names().position(name) => {
                self.hint.store(at, Relaxed);
                Ok(&fields.values()[at])
            }
            _ if self.is_lenient => Ok(NULL),
            Value::Record(_) => Err(format!("there is no field `{name}`; if it is optional, use `has` or `orValue`")),
            other => Err(format!("{} has no field `{name}`", a(other))),
        }
    }
}

impl Each {
    fn eval(&self, scope: &Scope<'_>) -> Result<Value, String> {
        let (over, names): (_, Vec<Value>);
        over = self.over.eval(scope)?;
        let items = match &*over {
            Value::List(items) => &items[..],
            Value::Record(fields) => {
                names = fields.names().iter().map(Value::from).collect();
                &names
            }
            other => return Err(format!("{} has no items", a(other))),
        };
        let steps = &scope.outwards().last().unwrap_or(scope).steps;
        let (mut kept, mut failure) = (Vec::new(), None);
        for item in items {
            steps.set(steps.get().saturating_add(1));
            if steps.get() > MOST_STEPS {
                return Err("it visits more than 1,000,000 items".to_owned());
            }
            let inner = Scope { variable: Some((item, scope)), steps: Cell::new(0), ..*scope };
            match (self.kind, self.condition.as_ref().map_or(Ok(true), |condition| condition.holds(&inner))) {
                (EachKind::All, Ok(false)) => return Ok(false.into()),
                (EachKind::Exists, Ok(true)) => return Ok(true.into()),
                (EachKind::All | EachKind::Exists, outcome) => failure = failure.or(outcome.err()),
                (_, Ok(false)) => {}
                (_, Ok(true)) => {
                    let result = self.result.as_ref().map_or(Ok(Cow::Borrowed(item)), |result| result.eval(&inner));
                    kept.push(result?.into_owned());
                }
                (_, Err(cause)) => return Err(cause),
            }
        }
        match self.kind {
            EachKind::All | EachKind::Exists => failure.map_or(Ok((self.kind == EachKind::All).into()), Err),
            EachKind::ExistsOne => Ok((kept.len() == 1).into()),
            EachKind::Collect => Ok(kept.into()),
        }
    }
}
