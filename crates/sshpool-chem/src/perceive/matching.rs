//! Pairing atoms along bonds, by Edmonds' blossom algorithm: rings of five make simpler ones fail.

use crate::{error::Result, graph::Graph, limits::Work};

pub(super) struct Matching<'a> {
    graph: &'a Graph,
    /// For each bond, whether it may join a pair.
    pub is_usable: Vec<bool>,
    pub mate: Vec<Option<usize>>,
}

/// The alternating paths from one unpaired atom.
struct Tree {
    /// The atom from which each was reached, along an unpaired bond.
    parent: Vec<Option<usize>>,
    /// The atom that stands for the odd cycle, or blossom, that each is in.
    base: Vec<usize>,
    /// The atoms at an even distance, from which the search goes on.
    outer: Vec<usize>,
    is_outer: Vec<bool>,
}

impl Tree {
    fn add_outer(&mut self, atom: usize) {
        if !std::mem::replace(&mut self.is_outer[atom], true) {
            self.outer.push(atom);
        }
    }
}

impl<'a> Matching<'a> {
    pub fn new(graph: &'a Graph, is_usable: Vec<bool>) -> Self {
        Self { graph, is_usable, mate: vec![None; graph.atoms.len()] }
    }

    /// Finds `root` a mate, if need be by re-pairing others. Whoever had a mate still has one.
    pub fn pair(&mut self, root: usize, work: &mut Work) -> Result<bool> {
        if self.mate[root].is_some() {
            return Ok(true);
        }
        let free = self.neighbours(root).find(|&atom| self.mate[atom].is_none());
        if let Some(free) = free {
            (self.mate[root], self.mate[free]) = (Some(free), Some(root));
            return Ok(true);
        }
        let Some((tree, end)) = self.search(root, work)? else { return Ok(false) };
        let mut next = Some(end);
        while let Some(atom) = next
            && let Some(parent) = tree.parent[atom]
        {
            next = self.mate[parent];
            (self.mate[atom], self.mate[parent]) = (Some(parent), Some(atom));
        }
        Ok(true)
    }

    fn neighbours(&self, atom: usize) -> impl Iterator<Item = usize> {
        self.graph.links[atom].iter().filter(|link| self.is_usable[link.bond]).map(|link| link.atom)
    }

    /// Grows alternating paths until one ends at another unpaired atom.
    fn search(&self, root: usize, work: &mut Work) -> Result<Option<(Tree, usize)>> {
        let atoms = self.mate.len();
        work.spend(atoms)?;
        let mut tree = Tree {
            parent: vec![None; atoms],
            base: (0..atoms).collect(),
            outer: Vec::new(),
            is_outer: vec![false; atoms],
        };
        tree.add_outer(root);
        let mut next = 0;
        while let Some(&atom) = tree.outer.get(next) {
            next += 1;
            for other in self.neighbours(atom) {
                if tree.base[atom] == tree.base[other] || self.mate[atom] == Some(other) {
                    continue;
                }
                if tree.is_outer[other] {
                    work.spend(atoms)?;
                    self.shrink_blossom(&mut tree, atom, other);
                } else if tree.parent[other].is_none() {
                    tree.parent[other] = Some(atom);
                    match self.mate[other] {
                        Some(mate) => tree.add_outer(mate),
                        None => return Ok(Some((tree, other))),
                    }
                }
            }
        }
        Ok(None)
    }

    /// Treats the odd cycle that a bond between two outer atoms closes as one outer atom.
    fn shrink_blossom(&self, tree: &mut Tree, first: usize, second: usize) {
        let base = self.common_base(tree, first, second);
        let mut in_blossom = vec![false; self.mate.len()];
        for (mut atom, mut from) in [(first, second), (second, first)] {
            while tree.base[atom] != base
                && let Some(mate) = self.mate[atom]
                && let Some(above) = tree.parent[mate]
            {
                in_blossom[tree.base[atom]] = true;
                in_blossom[tree.base[mate]] = true;
                tree.parent[atom] = Some(from);
                (atom, from) = (above, mate);
            }
        }
        for atom in 0..self.mate.len() {
            if in_blossom[tree.base[atom]] {
                tree.base[atom] = base;
                tree.add_outer(atom);
            }
        }
    }

    fn common_base(&self, tree: &Tree, first: usize, second: usize) -> usize {
        let to_root = |atom: usize| {
            let above = |&base: &usize| Some(tree.base[tree.parent[self.mate[base]?]?]);
            std::iter::successors(Some(tree.base[atom]), above)
        };
        let mut is_above_first = vec![false; self.mate.len()];
        to_root(first).for_each(|base| is_above_first[base] = true);
        to_root(second).find(|&base| is_above_first[base]).unwrap_or(tree.outer[0])
    }
}
