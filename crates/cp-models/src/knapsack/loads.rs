//! Dynamic programming: the best loads that each tail of a list of items can make.

use super::Item;

/// How many loads are kept in all, at 16 bytes each.
pub(super) const MOST_LOADS: usize = 1 << 22;

pub(super) struct Loads {
    count: usize,
    /// `tails[k]` lists the sets of the last k items that no other set beats, by rising weight.
    tails: Vec<Vec<Item>>,
}

impl Loads {
    /// Tabulates ever longer tails, until they hold `most` loads.
    pub(super) fn new(items: &[Item], capacity: i64, mut most: usize) -> Self {
        let mut tails = vec![vec![Item::default()]];
        for &item in items.iter().rev() {
            let longer = with_item(&tails[tails.len() - 1], item, capacity);
            let Some(left) = most.checked_sub(longer.len()) else { break };
            most = left;
            tails.push(longer);
        }
        Self { count: items.len(), tails }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.tails.len() > self.count
    }

    /// The most that the items from `first` on can be worth in `room`, if they are tabulated.
    pub(super) fn best_from(&self, first: usize, room: i64) -> Option<i64> {
        let loads = self.tails.get(self.count - first)?;
        Some(loads[loads.partition_point(|load| load.weight <= room) - 1].value)
    }

    /// Which items to take: greedily, and optimally once the rest are tabulated.
    pub(super) fn choose(&self, items: &[Item], mut room: i64) -> Vec<bool> {
        let choose = |(at, item): (usize, &Item)| {
            let best = |room| self.best_from(at + 1, room);
            let take = item.weight <= room
                && best(room - item.weight).map(|rest| rest + item.value) >= best(room);
            room -= if take { item.weight } else { 0 };
            take
        };
        items.iter().enumerate().map(choose).collect()
    }
}

/// The undominated loads once `item` may be added to any of `loads`.
fn with_item(loads: &[Item], item: Item, capacity: i64) -> Vec<Item> {
    let heavier =
        |load: &Item| Item { value: load.value + item.value, weight: load.weight + item.weight };
    let mut added = loads.iter().map(heavier).take_while(|load| load.weight <= capacity).peekable();
    let (mut kept, mut merged) = (loads.iter().copied().peekable(), Vec::<Item>::new());
    let rank = |load: &Item| (load.weight, -load.value);
    while let Some(load) = kept
        .next_if(|load| added.peek().is_none_or(|other| rank(load) <= rank(other)))
        .or_else(|| added.next())
    {
        if merged.last().is_none_or(|last| load.value > last.value) {
            merged.push(load);
        }
    }
    merged.shrink_to_fit();
    merged
}
