//! One step of a batch: a token for each request that is writing, and a piece of prompt for those still reading.
//!
//! Answers mostly repeat their evidence. So a writer also reads a guess of its next tokens, taken from its own prompt,
//! and keeps as many as it would have written anyway.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anamnesis_core::{Error, Result};
use rayon::prelude::*;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, MinMax, Sum};

use super::prefixes::{Loaded, Prefixes};
use crate::int8::read;
use crate::{Decoder, DecoderArithmetic, Lora, Past, Sequence};

/// Rows that the writers of a step share. So many cost about as much as three steps of one row.
const WRITING_ROWS: usize = 12;
/// A guess follows a repeat of up to so many tokens,
const LONGEST_REPEAT: usize = 3;
/// and has this many for each of them.
const GUESSED: usize = 4;

pub struct Request {
    /// The prompt, and then what has been written.
    pub tokens: Vec<u32>,
    /// How many of them are the system prompt. More follow.
    pub shared: usize,
    /// The tokens still to write.
    pub limit: usize,
    pub adapters: Vec<Arc<Loaded>>,
    pub events: Sender<Result<Event>>,
}

pub enum Event {
    Token { token: u32, chance: f32 },
    End,
}

pub struct Slot<A: DecoderArithmetic> {
    request: Request,
    loras: Vec<Arc<Lora>>,
    past: Past<A>,
    /// What it reads in this step: its next tokens, and then any guess.
    reading: Vec<u32>,
}

impl<A: DecoderArithmetic> Slot<A> {
    pub fn new(request: Request) -> Self {
        let loras = request.adapters.iter().map(|adapter| adapter.lora.clone()).collect();
        Self { request, loras, past: Past::default(), reading: Vec::new() }
    }

    pub fn fail(self, error: &Error) {
        self.request.events.send(Err(error.clone())).ok();
    }

    /// Takes the choice after each token read, for as long as that token was the choice before.
    fn write_all(&mut self, choices: &[Result<(u32, f32)>], stops: &[u32]) -> bool {
        let guess = self.reading.split_off(self.reading.len() + 1 - choices.len());
        for (at, choice) in choices.iter().enumerate() {
            if !self.write(choice.clone(), stops) {
                return false;
            }
            if guess.get(at) != self.request.tokens.last() {
                break;
            }
        }
        self.past.rewind(self.request.tokens.len() - 1);
        true
    }

    /// Whether there is more to write, and someone to hear it.
    fn write(&mut self, choice: Result<(u32, f32)>, stops: &[u32]) -> bool {
        let request = &mut self.request;
        request.limit -= 1;
        let event = choice.map(|(token, chance)| {
            request.tokens.push(token);
            if stops.contains(&token) { Event::End } else { Event::Token { token, chance } }
        });
        let goes_on = request.limit > 0 && matches!(event, Ok(Event::Token { .. }));
        request.events.send(event).is_ok() && goes_on
    }
}

pub struct Stepper<A: DecoderArithmetic> {
    pub decoder: Decoder<A>,
    pub prefixes: Arc<Prefixes<A>>,
    pub stops: Vec<u32>,
}

impl<A: DecoderArithmetic + 'static> Stepper<A> {
    /// Reads at most `budget` tokens of prompts, the oldest first, and frees the slots that have finished.
    pub fn step(&self, slots: &mut Vec<Slot<A>>, mut budget: usize) -> candle_core::Result<()> {
        let (mut sequences, mut wanted, mut writers, mut rows) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let (mut finishing_system, room) = (Vec::new(), (WRITING_ROWS / slots.len().max(1)).saturating_sub(1));
        for (at, Slot { request, loras, past, reading }) in slots.iter_mut().enumerate() {
            let Request { tokens, shared, adapters, .. } = &*request;
            if past.tokens() == 0 && budget > 0 {
                *past = self.prefixes.find(&tokens[..*shared], adapters).unwrap_or_default();
            }
            let start = past.tokens();
            // A step ends with the system prompt, so that what is kept of it holds nothing else.
            let unread = if start < *shared { shared - start } else { tokens.len() - start };
            let count = if unread == 1 { 1 } else { unread.min(budget) };
            if count == 0 {
                continue;
            }
            budget -= if unread == 1 { 0 } else { count };
            let guess = if unread == 1 && start >= *shared { guess(&tokens[*shared..]) } else { &[] };
            let guess = &guess[..guess.len().min(room).min(request.limit - 1)];
            *reading = [&tokens[start..start + count], guess].concat();
            rows += reading.len();
            if start + count == tokens.len() {
                writers.push((at, wanted.len()..wanted.len() + 1 + guess.len()));
                wanted.extend((rows - 1 - guess.len()) as u32..rows as u32);
            } else if start + count == *shared {
                finishing_system.push(at);
                // Those behind it may be waiting for the same one.
                budget = 0;
            }
            sequences.push(Sequence { tokens: reading, adapters: loras, past });
        }
        let states = self.decoder.forward(&mut sequences, &wanted)?;

        for Slot { request, past, .. } in finishing_system.into_iter().map(|at| &slots[at]) {
            self.prefixes.keep(&request.tokens[..request.shared], &request.adapters, past);
        }
        if !writers.is_empty() {
            let logits = self.decoder.logits(&states)?.to_device(&candle_core::Device::Cpu)?;
            let choices: Vec<_> = read(&logits, |all| all.par_chunks(all.len() / wanted.len()).map(choose).collect())?;
            for (at, own) in writers.into_iter().rev() {
                if !slots[at].write_all(&choices[own], &self.stops) {
                    slots.remove(at);
                }
            }
        }
        Ok(())
    }
}

/// What followed the last tokens when they first occurred.
fn guess(tokens: &[u32]) -> &[u32] {
    let following = |length: usize| {
        let last = &tokens[tokens.len() - length..];
        let next = tokens[..tokens.len() - 1].windows(length).position(|earlier| earlier == last)? + length;
        Some(&tokens[next..tokens.len().min(next + GUESSED * length)])
    };
    (1..=LONGEST_REPEAT.min(tokens.len())).rev().find_map(following).unwrap_or_default()
}

/// The likeliest token, and its chance.
fn choose(logits: &[f32]) -> Result<(u32, f32)> {
    let (_, best) = MinMax::new(logits).dispatch();
    let is_finite = Sum::new(logits).dispatch().is_finite();
    let token = logits.iter().position(|&logit| logit == best).filter(|_| is_finite);
    let token = token.ok_or_else(|| Error::internal("the generator's numbers overflowed"))?;
    let mut odds: Vec<f32> = logits.iter().map(|logit| (logit - best).max(-80.0)).collect();
    Exp {}.map_mut(&mut odds);
    Ok((token as u32, Sum::new(&odds).dispatch().recip()))
}
