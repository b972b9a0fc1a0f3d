//! The numbers that every version of the Adam update shares.

pub(crate) const BETA_1: f32 = 0.9;
pub(crate) const BETA_2: f32 = 0.999;
pub(crate) const EPSILON: f32 = 1e-8;
/// Moments below this become 0: those of dead clusters would decay into slow denormal numbers.
pub(crate) const NEGLIGIBLE: f32 = 1e-30;

/// The numbers of one step of AdamW, with PyTorch's β and ε.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    pub(crate) keep: f32,
    pub(crate) rate: f32,
    pub(crate) variance_correction: f32,
}

impl AdamStep {
    /// The step numbered `time`, from 1, with decoupled weight decay.
    pub fn new(time: usize, learning_rate: f64, weight_decay: f64) -> Self {
        let unbias = |beta: f32| 1.0 / (1.0 - f64::from(beta).powf(time as f64));
        Self {
            keep: (1.0 - learning_rate * weight_decay) as f32,
            rate: (learning_rate * unbias(BETA_1)) as f32,
            variance_correction: unbias(BETA_2) as f32,
        }
    }
}
