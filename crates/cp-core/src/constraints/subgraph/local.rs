//! The rules on one node and its edges, and on an edge that closes a cycle. Each takes about
//! constant time for a change.

use super::Host;
use super::groups::Groups;
use crate::engine::{Setup, Topology};
use crate::store::{Cell, Failed, Store, View};

/// Its cells count only the items that it has been told of.
pub(super) struct Local {
    host: Host,
    items: Vec<View>,
    /// By node: how many of its links are chosen, and how many are not refused.
    chosen: Cell,
    left: Cell,
    groups: Groups,
    /// How many groups have two nodes or more.
    linked: Cell,
    /// How many items are free.
    pub(super) free: Cell,
}

impl Local {
    pub(super) fn new(host: &Host, items: &[View], setup: &mut Setup) -> Self {
        items.iter().zip(0..).for_each(|(&item, tag)| setup.on_fixed(item, tag));
        let store = &mut *setup.store;
        Self {
            host: host.clone(),
            items: items.into(),
            chosen: store.add_cells(host.links.iter().map(|_| 0)),
            left: store.add_cells(host.links.iter().map(|links| links.len() as i64)),
            groups: Groups::new(store, host.links.len()),
            linked: store.add_cells([0]),
            free: store.add_cells([items.len() as i64]),
        }
    }

    fn is_cycle(&self) -> bool {
        self.host.topology == Topology::Cycle
    }

    /// What holds before any item is fixed.
    pub(super) fn begin(&self, store: &mut Store) -> Result<(), Failed> {
        self.items.iter().try_for_each(|&item| store.set_bounds(item, 0, 1))?;
        (0..self.host.links.len()).try_for_each(|node| self.need_two_links(store, node))
    }

    pub(super) fn fixed(&self, store: &mut Store, item: usize) -> Result<(), Failed> {
        store.set_bounds(self.items[item], 0, 1)?;
        add(store, self.free, -1);
        let is_chosen = store.min(self.items[item]) == 1;
        let Some(edge) = item.checked_sub(self.host.links.len()) else {
            return match is_chosen {
                true => self.need_two_links(store, item),
                false => self.fix_free_edges(store, item, 0),
            };
        };
        let ends = self.host.ends[edge].map(|node| node as usize);
        if !is_chosen {
            return ends.into_iter().try_for_each(|node| {
                add(store, self.left.at(node), -1);
                self.need_two_links(store, node)
            });
        }
        for node in ends {
            store.fix(self.items[node], 1)?;
            match add(store, self.chosen.at(node), 1) {
                2 if self.is_cycle() => self.fix_free_edges(store, node, 0)?,
                3 if self.is_cycle() => return Err(Failed),
                _ => {}
            }
        }
        self.join(store, ends)
    }

    fn need_two_links(&self, store: &mut Store, node: usize) -> Result<(), Failed> {
        match store.cell(self.left.at(node)) {
            _ if !self.is_cycle() => Ok(()),
            ..2 => store.fix(self.items[node], 0),
            2 if store.min(self.items[node]) == 1 => self.fix_free_edges(store, node, 1),
            _ => Ok(()),
        }
    }

    /// An edge that is fixed already is judged when it is told of.
    fn fix_free_edges(&self, store: &mut Store, node: usize, value: i64) -> Result<(), Failed> {
        let edges = self.host.split(&self.items).1;
        for edge in self.host.links[node].iter().map(|link| edges[link.edge]) {
            if !store.is_fixed(edge) {
                store.fix(edge, value)?;
            }
        }
        Ok(())
    }

    fn join(&self, store: &mut Store, ends: [usize; 2]) -> Result<(), Failed> {
        let roots = ends.map(|node| self.groups.find(store, node));
        if roots[0] == roots[1] {
            let leaves_some_out = self.is_cycle() && store.cell(self.linked) > 1;
            let is_wrong = leaves_some_out || self.host.topology == Topology::Tree;
            return if is_wrong { Err(Failed) } else { Ok(()) };
        }
        let linked = roots.iter().filter(|&&root| self.groups.size(store, root) > 1).count();
        add(store, self.linked, 1 - linked as i64);
        self.groups.join(store, roots);
        Ok(())
    }
}

/// Gives the cell's new value.
fn add(store: &mut Store, cell: Cell, amount: i64) -> i64 {
    store.set_cell(cell, store.cell(cell) + amount);
    store.cell(cell)
}
