//! Outputs that the spec names.

use super::{Binding, Field, FieldKind, Part, Settle};
use crate::engine::{Context, Edges, MessageType};
use crate::{Message, Output};

/// Any number of outputs of one type: those of the node's `outputs` that are no field of the function.
pub struct Outputs<T>(Vec<Output<T>>);

impl<T: Message> Outputs<T> {
    /// The output of this name.
    pub fn get(&mut self, name: &str) -> Option<&mut Output<T>> {
        self.0.iter_mut().find(|output| output.name() == name)
    }

    /// All of them, in the spec's order.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut Output<T>> {
        self.0.iter_mut()
    }
}

impl<T: Message> Field for Outputs<T> {
    fn kind() -> FieldKind {
        FieldKind::Outputs(MessageType::of::<T>())
    }

    /// The planner has put them after the function's own fields.
    fn bind(binding: &Binding<'_>, _: usize) -> Self {
        let named = binding.node.function.fields().len()..binding.node.fields.len();
        Self(named.map(|field| Output::bind(binding, field)).collect())
    }
}

impl<T: Message> Part for Outputs<T> {
    fn hand_over(&mut self, cx: &mut Context, edges: &mut Edges) {
        self.0.iter_mut().for_each(|output| output.hand_over(cx, edges));
    }

    fn settle(&mut self, how: Settle, cx: &Context) {
        self.0.iter_mut().for_each(|output| output.settle(how, cx));
    }
}
