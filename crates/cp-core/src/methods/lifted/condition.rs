//! What is left of a formula once some atoms are ruled out: propagation, a normal form for each rule,
//! and the independent parts. The more the normal form forgets of the past, the more parts are equal.

use super::formula::{Atom, Entry, Formula, OPEN, Rule, Test, UNMARKED, indices, terms};
use super::nodes::{Status, status};
use crate::base::UnionFind;
use hashbrown::HashTable;
use std::hash::BuildHasher;

/// A comparison is restated by ranks if its bound is at most this many times its length.
const MOST_SPARSITY: usize = 16;

/// What is left: the marks and the score of the atoms that are taken, and formulas on the other variables.
pub(super) struct Residue {
    pub(super) marks: Vec<u32>,
    pub(super) score: u64,
    pub(super) parts: Vec<Formula>,
}

/// A formula with some atoms ruled out.
pub(super) struct Conditioned<'f> {
    formula: &'f Formula,
    is_live: Vec<bool>,
    /// By variable: how many of its atoms are live.
    sizes: Vec<u32>,
    has_changed: bool,
    /// How many entries it has looked at.
    pub(super) work: usize,
}

/// What the live atoms of one variable weigh in a rule.
struct Spread {
    least: i64,
    most: i64,
    /// How many of them have an entry.
    listed: u32,
}

impl<'f> Conditioned<'f> {
    pub(super) fn new(formula: &'f Formula) -> Self {
        let sizes = formula.vars.iter().map(|var| var.atoms.len() as u32).collect();
        let is_live = vec![true; formula.atoms.len()];
        Self { formula, is_live, sizes, has_changed: false, work: 0 }
    }

    pub(super) fn rule_out(&mut self, atom: u32) {
        if std::mem::take(&mut self.is_live[atom as usize]) {
            self.sizes[self.formula.atoms[atom as usize].var as usize] -= 1;
            self.has_changed = true;
        }
    }

    pub(super) fn take(&mut self, atom: u32) {
        let var = &self.formula.vars[self.formula.atoms[atom as usize].var as usize];
        var.atoms.clone().filter(|&other| other != atom).for_each(|other| self.rule_out(other));
    }

    /// `None` if propagation finds that there is no solution.
    pub(super) fn residue(&mut self) -> Option<Residue> {
        let mut open: Vec<_> = self.formula.rules.iter().collect();
        self.has_changed = true;
        while std::mem::take(&mut self.has_changed) {
            let mut kept = 0;
            for at in 0..open.len() {
                open[kept] = open[at];
                kept += usize::from(self.revise(open[at])?);
            }
            if self.sizes.contains(&0) {
                return None;
            }
            open.truncate(kept);
            // A chain of rules then settles in few passes, whichever way it runs.
            open.reverse();
        }
        while self.drop_definitions(&mut open) {}
        let mut residue = self.split(&self.restate(&open));
        residue.score += residue.parts.iter_mut().map(lower_scores).sum::<u64>();
        Some(residue)
    }

    /// Drops the literals that nothing reads any more, with the rules that define them, and says
    /// whether there were any.
    fn drop_definitions(&mut self, open: &mut Vec<&Rule>) -> bool {
        let Formula { vars, atoms, .. } = self.formula;
        let mut is_unread = vec![false; vars.len()];
        for var in open.iter().filter_map(|rule| rule.defines).map(|var| var as usize) {
            let mut own = atoms[indices(&vars[var].atoms)].iter();
            is_unread[var] = self.sizes[var] == 2 && own.all(Atom::is_plain);
        }
        if !is_unread.contains(&true) {
            return false;
        }
        for rule in open.iter() {
            let read =
                self.formula.entries(rule).iter().filter(|own| Some(own.var) != rule.defines);
            read.for_each(|entry| is_unread[entry.var as usize] = false);
        }
        open.retain(|rule| rule.defines.is_none_or(|var| !is_unread[var as usize]));
        vars.iter()
            .zip(&is_unread)
            .filter(|own| *own.1)
            .for_each(|own| self.take(own.0.atoms.start));
        is_unread.contains(&true)
    }

    #[inline]
    fn spread(&self, term: &[Entry]) -> Spread {
        let (mut least, mut most, mut listed) = (i32::MAX, i32::MIN, 0);
        for entry in term.iter().filter(|entry| self.is_live[entry.atom as usize]) {
            (least, most, listed) = (least.min(entry.weight), most.max(entry.weight), listed + 1);
        }
        if listed < self.sizes[term[0].var as usize] || listed == 0 {
            (least, most) = (least.min(0), most.max(0));
        }
        Spread { least: least.into(), most: most.into(), listed }
    }

    /// Whether a rule with these guards applies, if that is known.
    fn applies(&self, guards: &[Entry]) -> Option<bool> {
        let Some(first) = guards.first() else { return Some(true) };
        match self.spread(guards).listed {
            0 => Some(false),
            listed if listed == self.sizes[first.var as usize] => Some(true),
            _ => None,
        }
    }

    /// Propagates bounds, and says whether the rule may still fail. `None` if it must.
    fn revise(&mut self, rule: &Rule) -> Option<bool> {
        let (guards, entries) = self.formula.parts(rule);
        let applies = self.applies(guards);
        if applies == Some(false) {
            return Some(false);
        }
        self.work += entries.len();
        if matches!(rule.test, Test::Before | Test::Reaches) {
            return self.revise_arc(rule, applies.is_some());
        }
        let (mut least, mut most, mut widest) = (0, 0, 0);
        for own in terms(entries).map(|term| self.spread(term)) {
            (least, most) = (least + own.least, most + own.most);
            widest = widest.max(own.most - own.least);
        }
        let test = rule.test;
        if test.must_pass(least, most) {
            return Some(false);
        }
        if !test.may_pass(least, most) {
            guards.iter().for_each(|guard| self.rule_out(guard.atom));
            return if applies.is_some() { None } else { Some(false) };
        }
        let is_loose = widest < most - least
            && test.may_pass(least + widest, most)
            && test.may_pass(least, most - widest);
        if applies.is_none() || is_loose {
            return Some(true);
        }
        for term in terms(entries) {
            let own = self.spread(term);
            let fits =
                |weight: i64| test.may_pass(least - own.least + weight, most - own.most + weight);
            for entry in term.iter().filter(|entry| !fits(entry.weight.into())) {
                self.rule_out(entry.atom);
            }
            if (own.least..=own.most).contains(&0) && !fits(0) {
                let mut listed = term.iter().peekable();
                for atom in self.formula.vars[term[0].var as usize].atoms.clone() {
                    if listed.next_if(|entry| entry.atom == atom).is_none() {
                        self.rule_out(atom);
                    }
                }
            }
        }
        Some(true)
    }

    fn revise_arc(&mut self, rule: &Rule, is_chosen: bool) -> Option<bool> {
        let (guards, ends) = self.formula.parts(rule);
        let is_taken = |end: &Entry| self.is_live[end.atom as usize];
        match status(rule.test, ends, |end| {
            (self.sizes[end.var as usize] == 1).then(|| is_taken(end))
        }) {
            Status::Needless => {}
            Status::Backward if is_chosen => return None,
            Status::Backward => guards.iter().for_each(|guard| self.rule_out(guard.atom)),
            Status::FromRoot if is_chosen => ends.iter().for_each(|end| self.take(end.atom)),
            Status::FromRoot | Status::Open => return Some(true),
        }
        Some(false)
    }

    /// The rules in their normal forms, each once, over the live atoms.
    fn restate(&self, open: &[&Rule]) -> Formula {
        let (mut rules, mut own) = (Formula::default(), Vec::new());
        let mut known = HashTable::<(u64, usize)>::with_capacity(open.len());
        rules.entries.reserve(self.formula.entries.len());
        for rule in open {
            own.clear();
            let test = self.normalize(rule, &mut own);
            let defines = rule.defines.filter(|&var| self.sizes[var as usize] > 1);
            let seed = foldhash::fast::FixedState::with_seed(0).hash_one(test);
            let hash = own.iter().fold(seed, |hash, entry| {
                let word = u64::from(entry.atom) << 32 | u64::from(entry.weight as u32);
                (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            });
            let hash = hash ^ hash >> 32;
            let is_same = |&(_, at): &(u64, usize)| {
                let known = &rules.rules[at];
                (known.test, known.defines) == (test, defines) && rules.entries(known) == own
            };
            if known.find(hash, is_same).is_none() {
                known.insert_unique(hash, (hash, rules.rules.len()), |known| known.0);
                rules.add_rule(test, defines, own.iter().copied());
            }
        }
        rules
    }

    /// Writes the entries of a rule that is still open, and gives its test. A term that lists all of
    /// its variable's atoms is lowered until the least weighs nothing.
    fn normalize(&self, rule: &Rule, out: &mut Vec<Entry>) -> Test {
        let (guards, entries) = self.formula.parts(rule);
        let is_live = |entry: &&Entry| self.is_live[entry.atom as usize];
        if self.applies(guards).is_none() {
            out.extend(guards.iter().filter(is_live));
        }
        let first = out.len();
        let (mut lowered, mut least, mut most, mut count, mut is_signed) = (0, 0, 0, 0, false);
        for term in terms(entries) {
            let own = self.spread(term);
            let shift = if own.listed == self.sizes[term[0].var as usize] { own.least } else { 0 };
            for entry in term.iter().filter(is_live).filter(|own| own.weight != shift as i32) {
                out.push(Entry { weight: entry.weight - shift as i32, ..*entry });
            }
            (lowered, least, most) = (lowered + shift, least + own.least, most + own.most);
            count += usize::from(own.least < own.most);
            is_signed |= own.least < shift;
        }
        let Test::Within(lo, hi) = rule.test else { return rule.test.less(lowered) };
        let (lo, hi) = (if lo <= least { -OPEN } else { lo }, if hi >= most { OPEN } else { hi });
        match Test::Within(lo, hi).less(lowered) {
            Test::Within(lo, hi) if lo == -OPEN && count <= 2 && !is_signed => {
                Test::at_most(rank(out, first, hi as usize))
            }
            test => test,
        }
    }

    /// Shares the rules out among the sets of variables that they connect.
    fn split(&self, rules: &Formula) -> Residue {
        let Formula { vars, atoms, .. } = self.formula;
        let mut sets = UnionFind::new(vars.len());
        for entries in rules.rules.iter().map(|rule| rules.entries(rule)) {
            terms(entries).skip(1).for_each(|term| _ = sets.union(term[0].var, entries[0].var));
        }
        let mut residue = Residue { marks: Vec::new(), score: 0, parts: Vec::new() };
        // The part of each set, and the new numbers of variables and atoms.
        let mut places = vec![None; vars.len()];
        let (mut new_vars, mut new_atoms) = (vec![0; vars.len()], vec![0; atoms.len()]);
        for (at, var) in vars.iter().enumerate() {
            let live = || indices(&var.atoms).filter(|&atom| self.is_live[atom]);
            if self.sizes[at] == 1 {
                let marks = live().map(|atom| atoms[atom].mark);
                residue.score += live().map(|atom| atoms[atom].score).sum::<u64>();
                residue.marks.extend(marks.filter(|&mark| mark != UNMARKED));
                continue;
            }
            let place = *places[sets.find(at as u32) as usize].get_or_insert_with(|| {
                residue.parts.push(Formula::default());
                residue.parts.len() - 1
            });
            let part = &mut residue.parts[place];
            new_vars[at] = part.vars.len() as u32;
            live().zip(part.atoms.len() as u32..).for_each(|(atom, new)| new_atoms[atom] = new);
            part.add_variable(live().map(|atom| atoms[atom]), var.kind);
            part.vars[new_vars[at] as usize].due = var.due;
        }
        for rule in &rules.rules {
            let entries = rules.entries(rule);
            let place = places[sets.find(entries[0].var) as usize];
            let renamed = entries.iter().map(|entry| Entry {
                atom: new_atoms[entry.atom as usize],
                var: new_vars[entry.var as usize],
                weight: entry.weight,
            });
            // A rule that defines a literal may have ceased to read it.
            let defines = rule.defines.filter(|&var| places[sets.find(var) as usize] == place);
            residue.parts[place.expect("an open rule has a free variable")].add_rule(
                rule.test,
                defines.map(|var| new_vars[var as usize]),
                renamed,
            );
        }
        residue
    }
}

/// Lowers the scores of each set of atoms of which exactly one is taken until the least is nothing,
/// and gives what every solution loses by that.
fn lower_scores(Formula { vars, atoms, rules, entries }: &mut Formula) -> u64 {
    if atoms.iter().all(|atom| atom.score == 0) {
        return 0;
    }
    let mut lower = |set: &[usize]| {
        let least = set.iter().map(|&atom| atoms[atom].score).min().unwrap_or(0);
        set.iter().for_each(|&atom| atoms[atom].score -= least);
        least
    };
    let (mut lost, mut set) = (0, Vec::new());
    for var in vars.iter() {
        set.splice(.., indices(&var.atoms));
        lost += lower(&set);
    }
    for rule in rules.iter().filter(|rule| rule.test == Test::Within(1, 1)) {
        let own = &entries[indices(&rule.entries)];
        if own.iter().all(|entry| entry.weight == 1) {
            set.splice(.., own.iter().map(|entry| entry.atom as usize));
            lost += lower(&set);
        }
    }
    lost
}

/// Restates `f(x) + g(y) ≤ most` with the least weights that allow the same pairs, and gives its new
/// bound. A comparison then says only how its values interleave. The entries from `first` on have
/// positive weights, each variable has an atom that weighs nothing, and `y` may be missing.
fn rank(entries: &mut Vec<Entry>, first: usize, most: usize) -> i64 {
    let own = &mut entries[first..];
    let is_clique = most == 1 && own.len() == 2 && own.iter().all(|entry| entry.weight == 1);
    if is_clique || most > MOST_SPARSITY * own.len() {
        return most as i64;
    }
    let x = own[0].var;
    let (xs, ys) = own.split_at_mut(own.partition_point(|entry| entry.var == x));
    // On one scale, an `x` stands at its weight and a `y` at the room that it leaves, both plus one.
    let x_place = |entry: &Entry| (entry.weight as usize).min(most + 1) + 1;
    let y_place = |entry: &Entry| (most + 1).saturating_sub(entry.weight as usize);
    let mut scale = smallvec::SmallVec::<[([bool; 2], i32); 64]>::new();
    scale.resize(most + 3, Default::default());
    (scale[1].0[0], scale[most + 1].0[1]) = (true, true);
    xs.iter().for_each(|entry| scale[x_place(entry)].0[0] = true);
    ys.iter().for_each(|entry| scale[y_place(entry)].0[1] = true);
    // The rank rises wherever an `x` follows a `y`.
    let (mut level, mut follows_y) = (0, false);
    for ([has_x, has_y], rank) in &mut scale {
        level += i32::from(*has_x && follows_y);
        follows_y = *has_y || follows_y && !*has_x;
        *rank = level;
    }
    let (bottom, top) = (scale[1].1, scale[most + 1].1);
    xs.iter_mut().for_each(|entry| entry.weight = scale[x_place(entry)].1 - bottom);
    ys.iter_mut().for_each(|entry| entry.weight = top - scale[y_place(entry)].1);
    entries.retain(|entry| entry.weight != 0);
    (top - bottom).into()
}
