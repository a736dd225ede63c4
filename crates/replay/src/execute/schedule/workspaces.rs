//! The workspaces that a function keeps between calls, so that a short call need not set one up.

use std::sync::Mutex;

use super::arrays::TileWorkspace;
use crate::error::Result;

/// While this many calls are running, a further one makes a workspace for itself alone.
const MOST_KEPT: usize = 256;

/// A call holds the first free one, so there are only as many as calls have run at once. No call
/// waits for a lock, which keeps a process safe that forks while another thread holds one.
pub(crate) struct Workspaces(Vec<Mutex<Option<Box<TileWorkspace>>>>);

impl Workspaces {
    pub fn new() -> Self {
        Self((0..MOST_KEPT).map(|_| Mutex::default()).collect())
    }

    /// Work that fails may leave its workspace in any state, so that one is not kept.
    pub fn lend(&self, work: impl FnOnce(&mut TileWorkspace) -> Result<()>) -> Result<()> {
        let Some(mut held) = self.0.iter().find_map(|position| position.try_lock().ok()) else {
            return work(&mut TileWorkspace::default());
        };
        work(held.get_or_insert_default()).inspect_err(|_| *held = None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    fn kept(workspaces: &Workspaces) -> usize {
        workspaces.0.iter().filter(|position| position.lock().unwrap().is_some()).count()
    }

    #[test]
    fn threads_that_race_leave_at_most_one_workspace_each() {
        let workspaces = Workspaces::new();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..100_000).for_each(|_| workspaces.lend(|_| Ok(())).unwrap()));
            }
        });
        assert!((1..=4).contains(&kept(&workspaces)));
    }

    #[test]
    fn calls_beyond_the_limit_run_all_the_same() {
        fn nest(workspaces: &Workspaces, depth: usize) -> Result<()> {
            workspaces.lend(|_| if depth == 0 { Ok(()) } else { nest(workspaces, depth - 1) })
        }
        let workspaces = Workspaces::new();
        nest(&workspaces, MOST_KEPT + 2).unwrap();
        assert_eq!(kept(&workspaces), MOST_KEPT);
    }

    #[test]
    fn the_workspace_of_failed_work_is_dropped() {
        let workspaces = Workspaces::new();
        workspaces.lend(|_| Ok(())).unwrap();
        assert!(workspaces.lend(|_| Err(Error::invalid("a fault"))).is_err());
        assert_eq!(kept(&workspaces), 0);
    }
}
