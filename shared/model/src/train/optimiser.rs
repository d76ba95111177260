//! AdamW in one pass over each tensor. Its state stays on the host, whichever device computes the gradients.

use candle_core::{Result, Tensor, Var, bail};

const MOMENTUM: f32 = 0.9;
/// Short, since runs are: the large gradients of the first steps must not damp the rest.
const VARIANCE_MOMENTUM: f32 = 0.98;
const EPSILON: f32 = 1e-8;
/// A longer gradient, over all tensors, is scaled down to this.
const LONGEST_GRADIENT: f32 = 1.0;

/// The numbers of each variable, in order.
pub type Values = Vec<Vec<f32>>;

pub struct AdamW {
    pub weights: Values,
    pub means: Values,
    pub variances: Values,
}

impl AdamW {
    pub fn new(variables: &[(String, Var)]) -> Result<Self> {
        let weights: Values = variables.iter().map(|(_, variable)| numbers(variable)).collect::<Result<_>>()?;
        let zeros: Values = weights.iter().map(|weights| vec![0.0; weights.len()]).collect();
        Ok(Self { weights, means: zeros.clone(), variances: zeros })
    }

    /// `step` counts from 1.
    pub fn step(&mut self, gradients: &[Tensor], step: usize, rate: f32, decay: f32) -> Result<()> {
        if !gradients.iter().map(Tensor::elem_count).eq(self.weights.iter().map(Vec::len)) {
            bail!("the gradients do not match the variables");
        }
        let gradients: Values = gradients.iter().map(numbers).collect::<Result<_>>()?;
        let length = gradients.iter().flatten().map(|&part| f64::from(part).powi(2)).sum::<f64>().sqrt() as f32;
        if !length.is_finite() {
            bail!("training diverged at step {step}: lower the learning rate");
        }
        let clip = (LONGEST_GRADIENT / length).min(1.0);
        let [mean_scale, variance_scale] =
            [MOMENTUM, VARIANCE_MOMENTUM].map(|momentum| (1.0 - momentum.powf(step as f32)).recip());
        let moments = self.means.iter_mut().zip(&mut self.variances);
        for ((weights, gradients), (means, variances)) in self.weights.iter_mut().zip(&gradients).zip(moments) {
            for (((weight, gradient), mean), variance) in weights.iter_mut().zip(gradients).zip(means).zip(variances) {
                let gradient = gradient * clip;
                *mean += (1.0 - MOMENTUM) * (gradient - *mean);
                *variance += (1.0 - VARIANCE_MOMENTUM) * (gradient * gradient - *variance);
                let change = *mean * mean_scale / ((*variance * variance_scale).sqrt() + EPSILON);
                *weight -= rate * (change + decay * *weight);
            }
        }
        Ok(())
    }
}

pub fn numbers(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.flatten_all()?.to_vec1()
}

pub fn assign(variables: &[(String, Var)], values: &Values) -> Result<()> {
    variables.iter().zip(values).try_for_each(|((_, variable), values)| {
        variable.set(&Tensor::from_slice(values, variable.shape(), variable.device())?)
    })
}

#[cfg(test)]
mod tests {
    use candle_core::Device;
    use candle_nn::{Optimizer, ParamsAdamW};

    use super::*;

    #[test]
    fn its_steps_are_those_of_candles_adamw() -> Result<()> {
        let start = || Var::new(&[0.3f32, -0.2, 0.1], &Device::Cpu);
        let (ours, theirs) = ([(String::new(), start()?)], start()?);
        let settings = ParamsAdamW { lr: 0.05, beta1: 0.9, beta2: 0.98, eps: 1e-8, weight_decay: 0.1 };
        let (mut optimiser, mut stock) = (AdamW::new(&ours)?, candle_nn::AdamW::new(vec![theirs.clone()], settings)?);
        for step in 1..=8 {
            optimiser.step(&[(ours[0].1.as_tensor() * 2.0)?], step, 0.05, 0.1)?;
            assign(&ours, &optimiser.weights)?;
            stock.backward_step(&theirs.sqr()?.sum_all()?)?;
        }
        for (ours, theirs) in numbers(&ours[0].1)?.into_iter().zip(numbers(&theirs)?) {
            assert!((ours - theirs).abs() < 1e-5, "{ours} is not {theirs}");
        }
        Ok(())
    }
}
