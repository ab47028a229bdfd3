//! Constraints that can be checked by reading their items one at a time into a small state.

use super::{Form, Reading, Signature, Sum};
use crate::store::{Store, View};

/// An `element` with more items is not restated position by position.
const MOST_POSITIONS: usize = 1 << 12;

pub(crate) type Memory = (i128, i128);

/// What a machine tests, where a method can do more with that than with its states.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Law {
    /// The first item is the greatest of the others.
    Greatest,
    /// An odd number of the items is 1.
    Odd,
    /// If the first of three items has this value, the other two are equal.
    EqualAt(i64),
}

/// A deterministic state machine.
pub(crate) trait Machine: Send + Sync + 'static {
    fn start(&self) -> Memory {
        (0, 0)
    }

    /// Reads the item at position `at`, unless that fails at once.
    fn read(&self, memory: Memory, at: usize, item: i64) -> Option<Memory>;

    fn accepts(&self, memory: Memory) -> bool;

    /// Reads the items of one variable, by their positions, for each of its `values`. Lists the
    /// places of those that do not fail or, if they are the last, that accept. Compiled for each
    /// machine, this loop is several times faster than a call for each value.
    fn arcs(
        &self,
        memory: Memory,
        items: &[(usize, View)],
        values: &[i64],
        are_last: bool,
        arcs: &mut Vec<(u32, Memory)>,
    ) {
        'values: for (place, &value) in (0..).zip(values) {
            let mut next = memory;
            for &(at, item) in items {
                let Some(read) = self.read(next, at, item.of(value)) else { continue 'values };
                next = read;
            }
            if !are_last || self.accepts(next) {
                arcs.push((place, next));
            }
        }
    }

    /// Whether the items may be read in any order, and not only by position.
    fn commutes(&self) -> bool;

    /// Roughly the logarithm of the number of states that it is in half way.
    fn bits(&self) -> f64;

    fn signature(&self) -> Signature;

    fn law(&self) -> Option<Law> {
        None
    }

    /// Items with the same role may be exchanged.
    fn role(&self, at: usize) -> usize {
        at
    }

    /// Whether the other items determine the first.
    fn defines_first(&self) -> bool {
        false
    }
}

/// The memory is the guard's value, if there is one, and the total.
impl Machine for Sum {
    fn read(&self, (truth, total): Memory, at: usize, item: i64) -> Option<Memory> {
        Some(match at.checked_sub(usize::from(self.guard.is_some())) {
            Some(term) => (truth, total + self.terms[term].1.of(item)),
            None => (item.into(), total),
        })
    }

    fn accepts(&self, (truth, total): Memory) -> bool {
        let holds = self.relation.holds(total, self.rhs);
        self.guard.map_or(holds, |guard| guard.half && truth == 0 || holds == (truth == 1))
    }

    fn commutes(&self) -> bool {
        true
    }

    fn bits(&self) -> f64 {
        f64::INFINITY
    }

    fn signature(&self) -> Signature {
        Signature::by_address(self)
    }

    fn defines_first(&self) -> bool {
        self.guard.is_some_and(|guard| !guard.half)
    }
}

/// `result` is the greatest of `items`.
pub(super) fn greatest(result: View, items: &[View], store: &Store) -> Reading {
    let bits = (store.size(result) as f64 + 1.0).log2();
    Reading::new([result].into_iter().chain(items.iter().copied()), Greatest { bits })
}

/// The memory is the result, and the greatest item so far.
struct Greatest {
    bits: f64,
}

impl Machine for Greatest {
    fn start(&self) -> Memory {
        (i128::MAX, i128::MIN)
    }

    fn read(&self, (result, most): Memory, at: usize, item: i64) -> Option<Memory> {
        let item = i128::from(item);
        let (result, most) = if at == 0 { (item, most) } else { (result, most.max(item)) };
        // Below a known result, it only matters that it has not been reached.
        let is_short = most < result && result != i128::MAX;
        (most <= result).then_some((result, if is_short { i128::MIN } else { most }))
    }

    fn accepts(&self, (result, most): Memory) -> bool {
        result == most
    }

    fn commutes(&self) -> bool {
        true
    }

    fn bits(&self) -> f64 {
        self.bits
    }

    fn signature(&self) -> Signature {
        Signature("greatest", Vec::new())
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Greatest)
    }

    fn role(&self, at: usize) -> usize {
        at.min(1)
    }

    fn defines_first(&self) -> bool {
        true
    }
}

pub(super) fn odd(literals: &[View]) -> Reading {
    Reading::new(literals.iter().copied(), Odd)
}

struct Odd;

impl Machine for Odd {
    fn read(&self, (parity, _): Memory, _: usize, item: i64) -> Option<Memory> {
        Some((parity ^ i128::from(item & 1), 0))
    }

    fn accepts(&self, (parity, _): Memory) -> bool {
        parity == 1
    }

    fn commutes(&self) -> bool {
        true
    }

    fn bits(&self) -> f64 {
        1.0
    }

    fn signature(&self) -> Signature {
        Signature("odd", Vec::new())
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Odd)
    }

    fn role(&self, _: usize) -> usize {
        0
    }
}

/// A machine for each position that the index can take.
pub(super) fn element<'a>(index: View, items: &[View], value: View, store: &Store) -> Form<'a> {
    let (min, max) = store.bounds(index);
    if min < 1 || max > items.len() as i64 || items.len() > MOST_POSITIONS {
        return Form::Opaque([&[index, value], items].concat(), Signature("element", Vec::new()));
    }
    let selected = |position: i64| {
        let item = items[position as usize - 1];
        let bits = (store.size(item).max(store.size(value)) as f64).log2();
        Reading::new([index, item, value], Selected { position, bits })
    };
    Form::Machines(store.values(index).map(selected).collect())
}

/// If the first item is `position`, the other two are equal. The memory says whether the first
/// item is known to be another position, and has the difference of the other two.
struct Selected {
    position: i64,
    bits: f64,
}

impl Machine for Selected {
    fn read(&self, (is_void, gap): Memory, at: usize, item: i64) -> Option<Memory> {
        Some(match at {
            _ if is_void == 1 || at == 0 && item != self.position => (1, 0),
            0 => (0, gap),
            1 => (0, gap + i128::from(item)),
            _ => (0, gap - i128::from(item)),
        })
    }

    fn accepts(&self, (_, gap): Memory) -> bool {
        gap == 0
    }

    fn commutes(&self) -> bool {
        true
    }

    fn bits(&self) -> f64 {
        self.bits
    }

    fn signature(&self) -> Signature {
        Signature("selected", vec![self.position.into()])
    }

    fn law(&self) -> Option<Law> {
        Some(Law::EqualAt(self.position))
    }

    fn role(&self, at: usize) -> usize {
        at.min(1)
    }
}
