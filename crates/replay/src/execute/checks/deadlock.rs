//! The report of a deadlock: who waits where.

use crate::error::Error;
use crate::execute::schedule::block::Block;
use crate::execute::schedule::frame::{Frame, Stalled};
use crate::execute::shape::{Shape, in_words};
use crate::execute::tile::mask::Mask;
use crate::form::program::Effect;
use crate::form::synchronization::Barrier;

/// The most stops that it lists.
const MOST_STOPS: usize = 8;

/// All the threads that wait for the same thing at one line.
struct Stop {
    line: u32,
    what: String,
    /// The first block with any, its threads, and the number of the other blocks.
    block: [u32; 3],
    lanes: Mask,
    last_block: [u32; 3],
    other_blocks: usize,
}

/// If the card `is_full`, later blocks would have started but for that.
pub(crate) fn report<'a, 'p: 'a>(
    shape: &Shape,
    blocks: impl Iterator<Item = &'a (Block, Frame<'p>)>,
    is_full: bool,
) -> Error {
    let (mut stops, mut resident) = (Vec::<Stop>::new(), 0);
    for (state, frame) in blocks {
        let block = shape.block_at(state.position);
        resident += 1;
        frame.each_stalled(&mut |Stalled { lanes, line, step, .. }| {
            for (warp, present) in lanes.warps() {
                let lanes = Mask::of_warp(warp, present);
                let what = awaited(state, step.map(|step| &step.effect), &lanes);
                match stops.iter_mut().find(|stop| (stop.line, &stop.what) == (line, &what)) {
                    Some(stop) if stop.block == block => stop.lanes = stop.lanes.union(&lanes),
                    Some(stop) => {
                        stop.other_blocks +=
                            usize::from(std::mem::replace(&mut stop.last_block, block) != block)
                    }
                    None => stops.push(Stop {
                        line,
                        what,
                        block,
                        lanes,
                        last_block: block,
                        other_blocks: 0,
                    }),
                }
            }
        });
    }
    let mut message = "a deadlock: threads wait for what the others never reach".to_string();
    if is_full {
        message +=
            &format!(". No more blocks can start, since a card holds at most {resident} of these");
    }
    for stop in stops.iter().take(MOST_STOPS) {
        message += &format!("\n  {}", describe(shape, stop));
    }
    if stops.len() > MOST_STOPS {
        message += &format!("\n  and others, at {} more places", stops.len() - MOST_STOPS);
    }
    Error {
        line: stops.first().map(|stop| stop.line).filter(|&line| line > 0),
        ..Error::fault(message)
    }
}

fn awaited(block: &Block, effect: Option<&Effect>, lanes: &Mask) -> String {
    let barrier = lanes.first_lane().and_then(|lane| block.waits.barrier_of(lane));
    match (effect, barrier) {
        (None, _) => "in a loop that nothing ends".into(),
        (Some(Effect::Barrier(Barrier::Warpgroup)), _) => {
            "for the rest of a wgmma's 128 threads".into()
        }
        (_, Some(number)) => format!("at barrier {number}"),
        (Some(Effect::Warp(_)), _) => "for the other members of a warp's instruction".into(),
        _ => "at the cluster's barrier".into(),
    }
}

fn describe(shape: &Shape, Stop { line, what, block, lanes, other_blocks, .. }: &Stop) -> String {
    let extent = lanes.extent();
    let [first, last] = [extent.start, extent.end - 1].map(|lane| in_words(shape.threads.at(lane)));
    let threads = match lanes.count() {
        1 => format!("thread {first} waits"),
        count => format!("{count} threads from {first} to {last} wait"),
    };
    let others = if *other_blocks > 0 {
        format!(", and so do threads of {other_blocks} more block(s)")
    } else {
        String::new()
    };
    format!("PTX line {line}: block {}, {threads} {what}{others}", in_words(*block))
}
