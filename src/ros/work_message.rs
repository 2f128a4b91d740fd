//! Converts jobs and their outcomes to and from their messages.

use super::{genome_message, msg};
use crate::common::{Error, Result, check};
use crate::controller::Interface;
use crate::episode::{InlineVec, Outcome, Verdict};
use crate::evaluate::Job;

/// This is far more than an evolver puts in a job. It bounds the cost of a malformed job.
const MAX_EPISODES: u32 = 1024;

pub fn write_job(Job { controller, episodes }: Job, interface: &Interface) -> msg::Job {
    msg::Job {
        genome: genome_message::write_genome(controller, interface),
        first_episode: episodes.start,
        episodes: (episodes.end - episodes.start) as u32,
    }
}

pub fn read_job(job: msg::Job, interface: &Interface) -> Result<Job> {
    check::in_range("a job's `episodes`", job.episodes, 1..=MAX_EPISODES)?;
    let episode_count = u64::from(job.episodes);
    check::in_range("a job's `first_episode`", job.first_episode, 0..=u64::MAX - episode_count)?;
    Ok(Job {
        controller: genome_message::read_genome(job.genome, interface)?,
        episodes: job.first_episode..job.first_episode + episode_count,
    })
}

pub fn write_outcomes(outcomes: Vec<Outcome>) -> msg::Outcomes {
    let mut message = msg::Outcomes::default();
    for Outcome { verdict, state_steps, .. } in outcomes {
        message.score.push(verdict.score);
        message.guidance.push(verdict.guidance);
        message.success.push(verdict.success);
        message.measures.extend(verdict.measures);
        message.state_steps.extend(state_steps);
    }
    message
}

pub fn read_outcomes(message: &msg::Outcomes) -> Result<Vec<Outcome>> {
    let msg::Outcomes { score, guidance, success, measures, state_steps } = message;
    let episode_count = score.len();
    let has_valid_lengths = [guidance.len(), success.len()] == [episode_count; 2]
        && measures.len().is_multiple_of(episode_count)
        && state_steps.len().is_multiple_of(episode_count);
    if !has_valid_lengths {
        return Err(Error::Failed(format!(
            "the array lengths of an `Outcomes` message do not match: `score` has {episode_count} values, \
             `guidance` {}, `success` {}, `measures` {} and `state_steps` {}",
            guidance.len(),
            success.len(),
            measures.len(),
            state_steps.len(),
        )));
    }
    let read_outcome = |episode: usize| Outcome {
        verdict: Verdict {
            score: score[episode],
            guidance: guidance[episode],
            success: success[episode],
            measures: get_chunk(measures, episode, episode_count),
        },
        state_steps: get_chunk(state_steps, episode, episode_count),
        trace: Vec::new(),
    };
    Ok((0..episode_count).map(read_outcome).collect())
}

/// The chunk at `index`, when `values` is split into `chunk_count` equal chunks.
fn get_chunk<T: Copy>(values: &[T], index: usize, chunk_count: usize) -> InlineVec<T> {
    let length = values.len() / chunk_count;
    InlineVec::from_slice(&values[index * length..][..length])
}
