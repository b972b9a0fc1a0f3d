//! Q-learning of the share k of subgraphs that SUGAR keeps.

use std::collections::BTreeMap;

use rand::RngExt;

use crate::Random;

const GREED: f64 = 0.9;
const RATE: f64 = 0.02;
const DISCOUNT: f64 = 0.9;
/// k is frozen once it has stayed within one step for this many epochs.
const CALM_EPOCHS: usize = 10;

/// A state is k counted in steps; the actions are a step down and a step up.
#[derive(Debug)]
pub struct Agent {
    step: f64,
    values: BTreeMap<usize, [f64; 2]>,
    /// The state in which each epoch trained.
    visited: Vec<usize>,
    last_move: Option<(usize, usize)>,
    accuracy: Option<f64>,
}

impl Agent {
    pub fn new(step: f64) -> Self {
        Self { step, values: BTreeMap::new(), visited: Vec::new(), last_move: None, accuracy: None }
    }

    /// Learns from the last epoch's accuracy, and returns the k of the next.
    pub fn act(&mut self, k: f64, accuracy: Option<f64>, random: &mut Random) -> f64 {
        let recent = self.visited.last_chunk::<CALM_EPOCHS>();
        if recent
            .is_some_and(|states| states.iter().all(|a| states.iter().all(|b| a.abs_diff(*b) <= 1)))
        {
            return k;
        }
        let state = (k / self.step).round() as usize;
        let [down, up] = self.values.get(&state).copied().unwrap_or_default();
        if let (Some((from, action)), Some(now), Some(before)) =
            (self.last_move, accuracy, self.accuracy)
        {
            let reward = f64::from(now > before) - f64::from(now < before);
            let value = &mut self.values.entry(from).or_default()[action];
            *value += RATE * (reward + DISCOUNT * down.max(up) - *value);
        }
        let is_greedy = random.random_bool(GREED) && down != up;
        let action = usize::from(if is_greedy { up > down } else { random.random() });
        let k = (k + [-self.step, self.step][action]).clamp(self.step, 1.0);
        (self.last_move, self.accuracy) = (Some((state, action)), accuracy);
        self.visited.push((k / self.step).round() as usize);
        k
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_first_reward_sets_the_value_to_the_rate() {
        let (mut agent, random) = (Agent::new(0.05), &mut Random::seed_from_u64(0));
        let k = agent.act(0.8, Some(0.5), random);
        agent.act(k, Some(0.6), random);
        assert_eq!(agent.values[&16][usize::from(k > 0.8)], RATE);
    }

    #[test]
    fn a_calm_share_is_frozen() {
        let (mut agent, random) = (Agent::new(0.05), &mut Random::seed_from_u64(0));
        agent.visited = [16, 17].repeat(5);
        assert_eq!(agent.act(0.85, Some(0.5), random), 0.85);
        agent.visited[0] = 15;
        assert_ne!(agent.act(0.85, Some(0.5), random), 0.85);
    }
}
