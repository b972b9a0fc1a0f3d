mod graphs;
mod trees;
