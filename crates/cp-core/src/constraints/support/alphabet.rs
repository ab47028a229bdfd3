//! A fixed set of values, numbered, and read from a domain a word at a time.

use super::Window;
use crate::Domain;
use crate::store::{Store, View};

/// Values that fit one [`Window`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Page {
    pub(crate) origin: i64,
    pub(crate) members: u64,
    /// The number of its least value.
    first: usize,
}

impl Page {
    #[inline(always)]
    pub(crate) fn window(&self, store: &Store, view: View) -> Window {
        Window::new(store, view, self.origin)
    }

    /// The number of the value at `bit`.
    #[inline(always)]
    pub(crate) fn number(&self, bit: usize) -> usize {
        let below = self.members & !(u64::MAX << bit);
        // Most pages have no gaps, and a portable build counts bits slowly.
        self.first + if below + 1 == 1 << bit { bit } else { below.count_ones() as usize }
    }
}

/// Distinct values, numbered from 0 in ascending order.
pub(crate) struct Alphabet {
    pub(crate) domain: Domain,
    pub(crate) pages: Vec<Page>,
}

impl Alphabet {
    pub(crate) fn new(values: impl IntoIterator<Item = i64>) -> Self {
        let domain: Domain = values.into_iter().collect();
        let mut pages: Vec<Page> = Vec::new();
        for (number, value) in domain.values().enumerate() {
            match pages.last_mut() {
                Some(page) if value.abs_diff(page.origin) < 64 => {
                    page.members |= 1 << (value - page.origin);
                }
                _ => pages.push(Page { origin: value, members: 1, first: number }),
            }
        }
        Self { domain, pages }
    }

    pub(crate) fn len(&self) -> usize {
        self.pages.last().map_or(0, |page| page.first + page.members.count_ones() as usize)
    }

    /// The page and the bit of a member.
    #[inline]
    pub(crate) fn place(&self, value: i64) -> (usize, usize) {
        let page = self.pages.partition_point(|page| page.origin <= value) - 1;
        (page, (value - self.pages[page].origin) as usize)
    }

    /// The number of a member.
    #[inline]
    pub(crate) fn number(&self, value: i64) -> usize {
        let (page, bit) = self.place(value);
        self.pages[page].number(bit)
    }
}
