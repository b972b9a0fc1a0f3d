//! NumPy's `.npy` files: one matrix, or a stack.

use std::io::Read;

use npyz::{Deserialize, NpyFile, NpyHeader, Order};

use super::matrix::Matrix;
use crate::{
    Result,
    error::{ensure, invalid},
    limits, memory,
    read::{files::Entry, stream::unreadable},
};

/// That of an array of numbers is about a hundred bytes long.
const LONGEST_HEADER: u64 = 4096;

pub(super) fn is_npy(entry: &Entry) -> bool {
    entry.extension().eq_ignore_ascii_case("npy")
}

/// Whether the file is an array of three dimensions.
pub(crate) fn is_stack(entry: &Entry) -> bool {
    is_npy(entry) && header(entry).is_ok_and(|header| header.shape().len() == 3)
}

fn header(entry: &Entry) -> Result<NpyHeader> {
    let mut start = Vec::new();
    entry.with_bytes(|bytes| {
        bytes.take(LONGEST_HEADER).read_to_end(&mut start).map_err(unreadable)
    })?;
    // The parser takes exponential time on nested brackets, and reserves what the length says.
    let (length, text) = match &start[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, low, high, text @ ..]
        | [0x93, b'N', b'U', b'M', b'P', b'Y', 2 | 3, _, low, high, 0, 0, text @ ..] => {
            (usize::from(u16::from_le_bytes([*low, *high])), text)
        }
        _ => return Err(invalid!("this is no .npy file; numpy.save writes one")),
    };
    let text =
        text.get(..length).ok_or_else(|| invalid!("the .npy header is cut off or too long"))?;
    let is_bracket = |byte: &&u8| b"([{".contains(byte);
    ensure!(text.iter().filter(is_bracket).count() <= 2, "the array does not hold plain numbers");
    // It also multiplies the sizes unchecked.
    let numbers = String::from_utf8_lossy(text);
    let sizes =
        numbers.split_once('(').map_or("", |(_, rest)| rest).split(|c: char| !c.is_ascii_digit());
    let cells: f64 =
        sizes.filter_map(|size| size.parse::<f64>().ok()).map(|size| size.max(1.0)).product();
    limits::CELLS.check(cells as usize)?;
    NpyHeader::from_reader(&start[..])
        .map_err(|cause| invalid!("the .npy header is damaged ({cause})"))
}

/// Calls `take` with each matrix. A stack is [graphs, n, n] or, as MATLAB has it, [n, n, graphs].
pub(super) fn each(entry: &Entry, mut take: impl FnMut(Matrix) -> Result<()>) -> Result<()> {
    let header = header(entry)?;
    let shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
    let strides: Vec<usize> = match header.order() {
        Order::C => (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect(),
        Order::Fortran => (0..shape.len()).map(|axis| shape[..axis].iter().product()).collect(),
    };
    let (graphs, size, [per_graph, per_row, per_column]) = match (&shape[..], &strides[..]) {
        (&[rows, columns], &[a, b]) if rows == columns => (1, rows, [0, a, b]),
        (&[graphs, rows, columns], &[a, b, c]) if rows == columns => (graphs, rows, [a, b, c]),
        (&[rows, columns, graphs], &[a, b, c]) if rows == columns => (graphs, rows, [c, a, b]),
        _ => {
            return Err(invalid!(
                "the array has the shape {shape:?}, and is no square matrix or stack of them"
            ));
        }
    };
    let bytes = 16.0 * shape.iter().product::<usize>() as f64;
    memory::check(bytes, || "reading this array".into(), "save each matrix in a file of its own")?;
    let values = entry.with_bytes(|bytes| values(&header, bytes))?;
    for graph in 0..graphs {
        let cell =
            |at: usize| values[graph * per_graph + at / size * per_row + at % size * per_column];
        take(Matrix { size, cells: (0..size * size).map(cell).collect(), names: Vec::new() })?;
    }
    Ok(())
}

fn values(header: &NpyHeader, bytes: &mut dyn Read) -> Result<Vec<f64>> {
    fn all<T: Deserialize>(bytes: &mut dyn Read, widen: fn(T) -> f64) -> Result<Vec<f64>> {
        let file = NpyFile::new(std::io::BufReader::new(bytes)).map_err(unreadable)?;
        let values = file.data::<T>().map_err(unreadable)?.map(|value| value.map(widen));
        values
            .collect::<std::io::Result<_>>()
            .map_err(|cause| invalid!("the array is cut off ({cause})"))
    }
    let kind = header.dtype().descr();
    match kind.trim_matches(['\'', '<', '>', '|', '=']) {
        "f8" => all::<f64>(bytes, |value| value),
        "f4" => all::<f32>(bytes, f64::from),
        "i8" => all::<i64>(bytes, |value| value as f64),
        "i4" => all::<i32>(bytes, f64::from),
        "i2" => all::<i16>(bytes, f64::from),
        "i1" => all::<i8>(bytes, f64::from),
        "u8" => all::<u64>(bytes, |value| value as f64),
        "u4" => all::<u32>(bytes, f64::from),
        "u2" => all::<u16>(bytes, f64::from),
        "u1" => all::<u8>(bytes, f64::from),
        "b1" => all::<bool>(bytes, f64::from),
        _ => Err(invalid!("the array holds {kind}; save it with .astype(float)")),
    }
}
