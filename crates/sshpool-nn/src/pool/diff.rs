use burn::module::Module;

use super::{AbdPool, Level, Pool, Pooled, SoftAssignment, Stackable};
use crate::conv::SageBlock;
use crate::layer::{Linear, Rows};
use crate::{GraphBatch, Init, Pass};

/// Differentiable pooling (Ying et al. 2018): [n, d] → [clusters, d] for each graph.
///
/// S = softmax([`SageBlock`] W + b), X' = Sᵀ X and A' = Sᵀ A S. Training adds the link and
/// entropy losses of [`SoftAssignment`].
#[derive(Module, Debug)]
pub struct DiffPool {
    assign: SageBlock,
    logits: Linear,
    attention: Option<AbdPool>,
    /// The block that follows in `diffpool`. Saved models name its weights as this level's.
    pub(crate) embed: Option<SageBlock>,
}

impl DiffPool {
    /// Assigns by `inputs` features, through a block of `hidden` columns.
    pub fn new([inputs, hidden, clusters]: [usize; 3], init: &mut Init) -> Self {
        Self {
            assign: SageBlock::new([inputs, hidden, clusters], init),
            logits: Linear::new(2 * hidden + clusters, clusters, init),
            attention: None,
            embed: None,
        }
    }

    /// Pools by [`AbdPool`] instead, for features of this width.
    pub fn with_attention(self, width: usize, init: &mut Init) -> Self {
        Self { attention: Some(AbdPool::new(width, init)), ..self }
    }

    pub(crate) fn attends(&self) -> bool {
        self.attention.is_some()
    }

    /// [`Pool::coarsen`], with S from other features than those that are pooled: [n, inputs].
    pub fn coarsen_by(&self, x: &dyn Rows, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        let logits = self.assign.feed(&self.logits, x, &graphs.edges);
        let soft = SoftAssignment::new(&logits, &graphs.graphs);
        let pooled = match &self.attention {
            Some(attention) => attention.pooled(graphs, &soft, pass),
            None => {
                let coarse = soft.pool(graphs);
                pass.trace_level(|| soft.traced(graphs, &coarse));
                Pooled::new(coarse, soft.membership())
            }
        };
        if pass.is_training() {
            let link = match self.attention {
                Some(_) => soft.link_loss(graphs),
                None => soft.link_loss_after(graphs, &pooled.coarse),
            };
            pass.penalise(link + soft.entropy_loss(graphs));
        }
        pooled
    }
}

impl Pool for DiffPool {
    fn coarsen(&self, graphs: &GraphBatch, pass: &mut Pass) -> Pooled {
        self.coarsen_by(&graphs.features, graphs, pass)
    }
}

impl Stackable for DiffPool {
    fn for_level(level: &Level, init: &mut Init) -> Self {
        Self::new([level.width, level.width, level.clusters], init)
    }
}
