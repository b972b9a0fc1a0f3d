/// The settings of one [`super::SshPool`] level. Start from a constructor, then change fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SshPoolConfig {
    /// The width d of node features, before and after.
    pub width: usize,
    /// The number of clusters, each with weights of its own.
    pub clusters: usize,
    /// Select sees features averaged this often over neighbourhoods, so clusters are regions.
    pub smoothing: usize,
    /// Select sees features minus their graph's mean.
    pub centre: bool,
    /// The hard choice of cluster passes its probability's gradient.
    pub straight_through: bool,
    /// Each connected part of a cluster becomes a coarse node of its own.
    pub connected: bool,
    /// Separated subgraphs have self-loops.
    pub self_loops: bool,
    /// A node's sum over its subgraph is divided by 1 + its weighted degree there.
    pub degree_scaling: bool,
    /// Each cluster's matrix starts near the identity.
    pub identity_start: bool,
    /// Each cluster's matrix is a shared one plus a tenth of its own.
    pub shared_weight: bool,
    /// Layer normalisation follows.
    pub layer_norm: bool,
}

impl SshPoolConfig {
    /// A level like the first of the `default` preset.
    pub fn new(width: usize, clusters: usize) -> Self {
        Self {
            smoothing: 4,
            centre: true,
            connected: true,
            degree_scaling: true,
            identity_start: true,
            shared_weight: true,
            layer_norm: true,
            ..Self::paper(width, clusters)
        }
    }

    /// A level as in the paper. Its clusters tend to collapse into one or two.
    pub fn paper(width: usize, clusters: usize) -> Self {
        Self {
            width,
            clusters,
            smoothing: 0,
            centre: false,
            straight_through: true,
            connected: false,
            self_loops: true,
            degree_scaling: false,
            identity_start: false,
            shared_weight: false,
            layer_norm: false,
        }
    }
}
