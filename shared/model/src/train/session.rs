//! The training loop.

use std::ops::ControlFlow;

use anamnesis_core::{Error, Result};
use candle_core::{Tensor, Var};
use serde::{Deserialize, Serialize};

use super::Schedule;
use super::checkpoint::{History, Run, State};
use super::optimiser::{AdamW, assign};

/// A model with its data. A run resumes exactly if `gradients` depends only on the variables and the batch.
pub trait Task {
    /// By name, in a fixed order.
    fn variables(&self) -> &[(String, Var)];

    fn lessons(&self) -> usize;

    /// The mean loss over these lessons, and its gradient for each variable.
    fn gradients(&self, batch: &[usize]) -> candle_core::Result<(f32, Vec<Tensor>)>;

    /// None if nothing is held out.
    fn validation_loss(&self) -> candle_core::Result<Option<f32>>;

    /// Changes with the data, so that another run's checkpoint is refused.
    fn fingerprint(&self) -> String {
        String::new()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// From 1.
    pub step: usize,
    pub loss: f32,
    pub validation_loss: Option<f32>,
}

pub struct Progress<'a> {
    pub point: Point,
    pub steps: usize,
    state: &'a State,
}

impl Progress<'_> {
    /// What [`run`] resumes from. It holds the weights, so it is as private as the training data.
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        self.state.to_bytes()
    }
}

/// Is told of each step. It pauses the run by blocking, and stops it by breaking.
pub type Watch<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub curve: Vec<Point>,
    /// The step whose weights were kept.
    pub best_step: usize,
    /// False if the watcher stopped it.
    pub is_complete: bool,
}

/// Leaves in the task's variables the weights with the lowest validation loss, or else the last.
pub fn run(task: &impl Task, schedule: &Schedule, resume: Option<&[u8]>, watch: Watch) -> Result<Outcome> {
    schedule.check()?;
    let (variables, lessons) = (task.variables(), task.lessons());
    if lessons == 0 {
        return Err(Error::invalid("there is nothing to train on"));
    }
    let run = Run { schedule: *schedule, lessons, fingerprint: task.fingerprint() };
    let optimiser = AdamW::new(variables).map_err(Error::internal)?;
    let mut state = State { history: History { run, curve: Vec::new() }, optimiser, best: Vec::new() };
    if let Some(checkpoint) = resume {
        state.restore(checkpoint)?;
        assign(variables, &state.optimiser.weights).map_err(Error::internal)?;
    }

    let steps = schedule.steps(lessons);
    for (step, batch) in (1..).zip(schedule.batches(lessons)).skip(state.history.curve.len()) {
        let point = take_step(task, &mut state, &batch, step, steps).map_err(Error::internal)?;
        if watch(&Progress { point, steps, state: &state }).is_break() {
            break;
        }
    }

    let (best_step, done) = (state.history.best_step(), state.history.curve.len());
    if best_step.is_some() {
        assign(variables, &state.best).map_err(Error::internal)?;
    }
    Ok(Outcome { curve: state.history.curve, best_step: best_step.unwrap_or(done), is_complete: done == steps })
}

fn take_step(
    task: &impl Task,
    state: &mut State,
    batch: &[usize],
    step: usize,
    steps: usize,
) -> candle_core::Result<Point> {
    let schedule = state.history.run.schedule;
    let (loss, gradients) = task.gradients(batch)?;
    state.optimiser.step(&gradients, step, schedule.rate(step, steps), schedule.weight_decay)?;
    assign(task.variables(), &state.optimiser.weights)?;
    let is_validated = step.is_multiple_of(schedule.validate_every) || step == steps;
    let point = Point { step, loss, validation_loss: if is_validated { task.validation_loss()? } else { None } };
    state.history.curve.push(point);
    if state.history.best_step() == Some(step) {
        state.best.clone_from(&state.optimiser.weights);
    }
    Ok(point)
}

/// [`Task::gradients`] by candle's backward pass, which leaves out in silence what lies behind a fused operation.
pub fn gradients_of(loss: &Tensor, variables: &[(String, Var)]) -> candle_core::Result<(f32, Vec<Tensor>)> {
    let mut found = loss.backward()?;
    let gradients = variables.iter().map(|(name, variable)| {
        found.remove(variable).ok_or_else(|| candle_core::Error::msg(format!("{name} got no gradient")))
    });
    Ok((loss.to_scalar()?, gradients.collect::<candle_core::Result<_>>()?))
}

#[cfg(test)]
mod tests {
    use anamnesis_core::Code;
    use candle_core::Device;

    use super::*;

    /// Pulls one number towards each lesson's own, while validation wants it at 2.
    struct Pull([(String, Var); 1]);

    impl Pull {
        fn new() -> Self {
            Self([("x".into(), Var::new(0f32, &Device::Cpu).unwrap())])
        }

        fn x(&self) -> f32 {
            self.0[0].1.to_scalar().unwrap()
        }
    }

    impl Task for Pull {
        fn variables(&self) -> &[(String, Var)] {
            &self.0
        }

        fn lessons(&self) -> usize {
            10
        }

        fn gradients(&self, batch: &[usize]) -> candle_core::Result<(f32, Vec<Tensor>)> {
            let goals = Tensor::from_iter(batch.iter().map(|&lesson| lesson as f32), &Device::Cpu)?;
            gradients_of(&goals.broadcast_sub(&self.0[0].1)?.sqr()?.mean_all()?, &self.0)
        }

        fn validation_loss(&self) -> candle_core::Result<Option<f32>> {
            Ok(Some((self.x() - 2.0).abs()))
        }
    }

    fn schedule() -> Schedule {
        Schedule { epochs: 10, batch: 3, learning_rate: 0.3, validate_every: 2, ..Schedule::default() }
    }

    fn stopped_at(step: usize) -> Vec<u8> {
        let mut checkpoint = Vec::new();
        let outcome = run(&Pull::new(), &schedule(), None, &mut |progress| {
            checkpoint = progress.checkpoint().unwrap();
            if progress.point.step == step { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert_eq!(outcome.unwrap().is_complete, step == 40);
        checkpoint
    }

    fn finish(schedule: &Schedule, resume: Option<&[u8]>) -> Result<(Outcome, f32)> {
        let task = Pull::new();
        Ok((run(&task, schedule, resume, &mut |_| ControlFlow::Continue(()))?, task.x()))
    }

    #[test]
    fn the_best_step_by_validation_is_kept() {
        let (outcome, x) = finish(&schedule(), None).unwrap();
        assert!(outcome.best_step < 20 && (x - 2.0).abs() < 0.3, "{x} at step {}", outcome.best_step);
        assert!(outcome.curve[39].validation_loss.unwrap() > 1.0);
    }

    #[test]
    fn a_resumed_run_ends_as_an_unbroken_one() {
        for step in [1, 6, 23, 40] {
            assert_eq!(finish(&schedule(), Some(&stopped_at(step))), finish(&schedule(), None));
        }
    }

    #[test]
    fn bad_checkpoints_and_settings_are_refused() {
        let (checkpoint, code) = (stopped_at(3), |result: Result<_>| result.unwrap_err().code);
        assert_eq!(code(finish(&Schedule { seed: 1, ..schedule() }, Some(&checkpoint))), Code::Conflict);
        assert_eq!(code(finish(&schedule(), Some(&checkpoint[..checkpoint.len() - 1]))), Code::Invalid);
        assert_eq!(code(finish(&Schedule { batch: 0, ..schedule() }, None)), Code::Invalid);
        assert_eq!(code(finish(&Schedule { learning_rate: f32::NAN, ..schedule() }, None)), Code::Invalid);
    }

    #[test]
    fn a_variable_behind_a_fused_operation_is_named() {
        let variables = [("scores".to_owned(), Var::new(&[1f32, 2.0], &Device::Cpu).unwrap())];
        let loss = candle_nn::ops::softmax_last_dim(&variables[0].1).unwrap().sum_all().unwrap();
        assert!(gradients_of(&loss, &variables).unwrap_err().to_string().contains("scores got no gradient"));
    }
}
