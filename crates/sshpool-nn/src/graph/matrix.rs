//! Sparse matrices that no gradient passes through.

use sshpool_ops::Pattern;

#[derive(Clone, Debug)]
pub(crate) struct HostMatrix {
    pub pattern: Pattern,
    pub values: Vec<f32>,
}

impl HostMatrix {
    pub fn ones(pattern: Pattern) -> Self {
        Self { values: vec![1.0; pattern.entries()], pattern }
    }

    /// The columns and values of a row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        let values = &self.values[self.pattern.span(row)];
        self.pattern.row(row).iter().zip(values).map(|(&column, &value)| (column as usize, value))
    }

    pub fn transposed(&self) -> Self {
        let (pattern, order) = self.pattern.transposed();
        Self { pattern, values: order.iter().map(|&entry| self.values[entry as usize]).collect() }
    }

    pub fn times(&self, other: &Self) -> Self {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let (width, theirs) = (other.pattern.width(), other.pattern.columns());
        // Each column's sum in the current row, and whether that row has met it.
        let (mut sums, mut met) = (vec![(0.0, false); width], vec![0; width + 1]);
        for row in 0..self.pattern.rows() {
            let mut count = 0;
            for (inner, factor) in self.row(row) {
                let span = other.pattern.span(inner);
                for (&column, value) in theirs[span.clone()].iter().zip(&other.values[span]) {
                    // Writing every column and advancing only past the new ones needs no branch.
                    let (sum, is_met) = &mut sums[column as usize];
                    met[count] = column;
                    count += usize::from(!std::mem::replace(is_met, true));
                    *sum += factor * value;
                }
            }
            let take = |&column: &u32| std::mem::take(&mut sums[column as usize]).0;
            values.extend(met[..count].iter().map(take));
            columns.extend_from_slice(&met[..count]);
            offsets.push(columns.len() as u32);
        }
        Self { pattern: Pattern::new(offsets, columns, width), values }
    }

    /// With a 1 on each diagonal entry that is absent or zero.
    pub fn with_loops(&self) -> Self {
        self.with_diagonal(|value| if value == 0.0 { 1.0 } else { value })
    }

    /// With each diagonal entry changed; an absent one counts as zero.
    pub fn with_diagonal(&self, change: impl Fn(f32) -> f32) -> Self {
        let (nodes, room) = (self.pattern.rows(), self.values.len() + self.pattern.rows());
        let (mut offsets, mut columns, mut values) =
            (vec![0; nodes + 1], vec![0; room], vec![0.0; room]);
        let mut count = 0;
        for node in 0..nodes {
            let mut own = 0.0;
            for (column, value) in self.row(node) {
                if column == node {
                    own = value;
                } else {
                    (columns[count], values[count]) = (column as u32, value);
                    count += 1;
                }
            }
            (columns[count], values[count]) = (node as u32, change(own));
            count += 1;
            offsets[node + 1] = count as u32;
        }
        columns.truncate(count);
        values.truncate(count);
        Self { pattern: Pattern::new(offsets, columns, nodes), values }
    }

    /// `ones(pattern).with_loops().normalised()`, in fewer passes.
    pub fn normalised_ones(pattern: &Pattern) -> Self {
        let pattern = with_loops(pattern);
        let degrees = pattern.offsets().windows(2).map(|ends| (ends[1] - ends[0]) as f32);
        let scale: Vec<f32> = degrees.map(|degree| degree.sqrt().recip()).collect();
        // By entry, as a loop for each short row would mostly be mispredicted.
        let ends = pattern.entry_rows().iter().zip(pattern.columns());
        let values = ends.map(|(&from, &to)| scale[from as usize] * scale[to as usize]).collect();
        Self { pattern, values }
    }

    /// D^-½ A D^-½, where D holds the rows' sums of |A|.
    pub fn normalised(mut self) -> Self {
        let pattern = &self.pattern;
        let degree = |node| self.values[pattern.span(node)].iter().map(|w| w.abs()).sum::<f32>();
        let scale: Vec<f32> = (0..pattern.rows())
            .map(|node| degree(node).max(f32::MIN_POSITIVE).sqrt().recip())
            .collect();
        for (node, own) in scale.iter().enumerate() {
            for (value, &other) in self.values[pattern.span(node)].iter_mut().zip(pattern.row(node))
            {
                *value *= own * scale[other as usize];
            }
        }
        self
    }
}

/// A square pattern with its diagonal, which comes last in each row.
pub(crate) fn with_loops(pattern: &Pattern) -> Pattern {
    let (nodes, mut count) = (pattern.rows(), 0);
    let (mut offsets, mut columns) = (vec![0; nodes + 1], vec![0; pattern.entries() + nodes]);
    for node in 0..nodes {
        for &other in pattern.row(node) {
            columns[count] = other;
            count += usize::from(other as usize != node);
        }
        columns[count] = node as u32;
        count += 1;
        offsets[node + 1] = count as u32;
    }
    columns.truncate(count);
    Pattern::new(offsets, columns, nodes)
}

/// The edges between clusters, each once and without loops. `members` lists each cluster's nodes.
pub(crate) fn quotient(edges: &Pattern, cluster_of: &[u32], members: &Pattern) -> Pattern {
    let (mut offsets, mut columns, mut count) = (vec![0], vec![0; edges.entries() + 1], 0);
    let mut last_met_by = vec![u32::MAX; members.rows()];
    for cluster in 0..members.rows() as u32 {
        last_met_by[cluster as usize] = cluster;
        for &node in members.row(cluster as usize) {
            for other in edges.row(node as usize).iter().map(|&other| cluster_of[other as usize]) {
                // Writing every column and advancing only past the new ones needs no branch.
                columns[count] = other;
                count += usize::from(last_met_by[other as usize] != cluster);
                last_met_by[other as usize] = cluster;
            }
        }
        offsets.push(count as u32);
    }
    columns.truncate(count);
    Pattern::new(offsets, columns, members.rows())
}
