//! Molecules: tables with a column of SMILES, `.smi` files, and SDF.

mod choice;
mod line;
mod record;
mod sdf;
mod smiles;

pub(super) use line::{LineForm, add_line};
use record::{Record, Structure, Visit};

use super::{
    Format,
    decimal::{Marks, with_point},
    files::Entry,
    parts::only_or_parts,
};
use crate::{
    DatasetBuilder, Part, Result,
    build::{Targets, read_smiles},
    error::invalid,
    text::same_id,
};

pub(super) const FORMATS: [Format; 2] = [
    Format {
        name: "SMILES",
        find: smiles::find,
        read: |_, found, into| read(found, smiles::visit, into),
    },
    Format { name: "SDF", find: sdf::find, read: |_, found, into| read(found, sdf::visit, into) },
];

/// Whether a file's name says that it holds molecules.
pub(super) fn has_own_extension(entry: &Entry) -> bool {
    smiles::is_smi(entry) || sdf::is_sdf(entry)
}

fn read(found: &[&Entry], visit: Visit, builder: &mut DatasetBuilder) -> Result<()> {
    builder.is_molecules = true;
    let files = only_or_parts(found, builder)?;
    if !builder.predicting {
        let entries: Vec<_> = files.iter().map(|&(entry, _)| entry).collect();
        builder.targets = Targets::new(&choice::targets(&entries, visit, builder)?);
    }
    let mut marks = Marks::default();
    for (entry, part) in files {
        visit(entry, builder, &mut |builder, record| {
            builder.end_chunk_if_full()?;
            match record {
                Ok(record) => add(&record, part, &mut marks, builder),
                Err(error) => builder.skip_graph(None, error).map(drop),
            }
        })?;
    }
    marks.warn_of_points(builder);
    Ok(())
}

/// `part` is that of the record's file.
fn add(
    record: &Record,
    part: Option<Part>,
    marks: &mut Marks,
    builder: &mut DatasetBuilder,
) -> Result<()> {
    let (molecule, smiles) = match record.structure {
        Structure::Smiles(smiles) => (read_smiles(smiles), Some(smiles)),
        Structure::Molfile(text) => {
            let molecule = sshpool_chem::Molecule::from_molfile(text).map_err(|cause| {
                let mut place = builder.place.clone();
                place.line += cause.line().map_or(0, |line| line - 1);
                invalid!("{cause}").at(&place)
            });
            (molecule, record.cell("smiles"))
        }
    };
    let id = record.cell("id").map(same_id).filter(|id| !id.is_empty());
    let graph = builder.add_molecule(id.map(String::from), molecule)?;
    builder.heads[graph].smiles = smiles.map(Box::from);
    if !builder.predicting {
        builder.set_split(graph, record.cell("split").unwrap_or_default())?;
        builder.heads[graph].part = builder.heads[graph].part.or(part);
        if !builder.groups_by_structure() {
            let group = record.cell(builder.config.group_column());
            builder.set_group(graph, group.unwrap_or_default());
        }
    }
    for &(name, cell) in &record.cells {
        let pick = builder.targets.pick_named(name);
        if pick.is_none() && !builder.config.is_graph_feature(name) {
            continue;
        }
        if record.has_decimal_commas && !builder.predicting {
            marks.note(cell, &builder.place)?;
        }
        let cell = if record.has_decimal_commas { with_point(cell) } else { cell.into() };
        match pick {
            Some(pick) => builder.set_picked_target(graph, pick, &[cell])?,
            None => builder.set_graph_column(graph, name, &[cell])?,
        }
    }
    Ok(())
}
