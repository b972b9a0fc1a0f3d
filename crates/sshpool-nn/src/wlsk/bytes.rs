//! A fitted [`Wlsk`] as bytes.
//!
//! Counts and positions are LEB128; colours and reals take eight bytes, little-endian.
//!
//! ```text
//! version, iterations, cost, classes, support graphs
//! machines × (first class, second class, bias, terms × (graph, coefficient))
//! colours  × (colour, entries × (graph, count))
//! ```

use super::kernel::{Entry, Index};
use super::vote::Machine;
use super::{MAX_CLASSES, MAX_COST, MAX_GRAPHS, MAX_ITERATIONS, MIN_COST, Wlsk};

const VERSION: usize = 1;
/// Far above any fitted coefficient, and low enough that no decision overflows.
const MAX_REAL: f64 = 1e100;

impl Wlsk {
    /// The model as bytes, the same for equal models on every machine.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put(&mut out, &[VERSION, self.iterations]);
        out.extend(self.cost.to_le_bytes());
        put(&mut out, &[self.classes, self.scales.len(), self.machines.len()]);
        for machine in &self.machines {
            put(&mut out, &machine.classes);
            out.extend(machine.bias.to_le_bytes());
            put(&mut out, &[machine.support.len()]);
            for &(graph, coefficient) in &machine.support {
                put(&mut out, &[graph]);
                out.extend(coefficient.to_le_bytes());
            }
        }
        let colours = || self.support.0.chunk_by(|a, b| a.colour == b.colour);
        put(&mut out, &[colours().count()]);
        for entries in colours() {
            out.extend(entries[0].colour.to_le_bytes());
            put(&mut out, &[entries.len()]);
            entries.iter().for_each(|e| put(&mut out, &[e.graph as usize, e.count as usize]));
        }
        out
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If the bytes are cut off, run on, or hold a value that no model has.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        Reader(bytes).model().map_err(|cause| format!("the wlsk model is damaged: {cause}"))
    }
}

fn put(out: &mut Vec<u8>, numbers: &[usize]) {
    for mut number in numbers.iter().copied() {
        while number >= 0x80 {
            out.push(number as u8 | 0x80);
            number >>= 7;
        }
        out.push(number as u8);
    }
}

/// Reserves nothing on the word of a count, so memory follows the bytes that are really there.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn model(&mut self) -> Result<Wlsk, String> {
        let version = self.count()?;
        if version != VERSION {
            return Err(format!("its layout is version {version}, and this build reads {VERSION}"));
        }
        let iterations = self.below(MAX_ITERATIONS + 1, "the number of iterations")?;
        let cost = self.real()?;
        let classes = self.below(MAX_CLASSES + 1, "the number of classes")?;
        let graphs = self.below(MAX_GRAPHS + 1, "the number of support graphs")?;
        let mut machines = Vec::new();
        for _ in 0..self.count()? {
            let pair = [self.below(classes, "a class")?, self.below(classes, "a class")?];
            let bias = self.real()?;
            let support = (0..self.count()?)
                .map(|_| Ok((self.below(graphs, "a support graph")?, self.real()?)))
                .collect::<Result<_, String>>()?;
            machines.push(Machine { classes: pair, support, bias });
        }
        let mut entries = Vec::new();
        for _ in 0..self.count()? {
            let colour = u64::from_le_bytes(self.take()?);
            for _ in 0..self.count()? {
                let graph = self.below(graphs, "a support graph")? as u32;
                entries.push(Entry { colour, graph, count: self.count()? as u32 });
            }
        }
        let ordered = entries.is_sorted_by(|a, b| (a.colour, a.graph) < (b.colour, b.graph));
        let paired = machines.iter().all(|machine| machine.classes[0] <= machine.classes[1]);
        let checks = [
            (self.0.is_empty(), "bytes follow its end"),
            (ordered, "its colours are out of order"),
            (paired && !machines.is_empty(), "its pairs of classes are wrong"),
            ((MIN_COST..=MAX_COST).contains(&cost), "its cost is out of range"),
        ];
        if let Some((_, cause)) = checks.into_iter().find(|(holds, _)| !holds) {
            return Err(cause.into());
        }
        let support = Index(entries);
        Ok(Wlsk { iterations, cost, classes, machines, scales: support.scales(graphs), support })
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], String> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or("it is cut off")?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn real(&mut self) -> Result<f64, String> {
        let real = f64::from_le_bytes(self.take()?);
        if real.abs() <= MAX_REAL { Ok(real) } else { Err(format!("it holds the number {real:e}")) }
    }

    fn count(&mut self) -> Result<usize, String> {
        self.below(u32::MAX as usize, "a count")
    }

    fn below(&mut self, limit: usize, what: &str) -> Result<usize, String> {
        let mut number = 0;
        for shift in [0, 7, 14, 21, 28] {
            let [byte] = self.take()?;
            number |= u64::from(byte & 0x7f) << shift;
            if number >= limit as u64 {
                break;
            }
            if byte < 0x80 {
                return Ok(number as usize);
            }
        }
        Err(format!("{what} is out of range"))
    }
}
