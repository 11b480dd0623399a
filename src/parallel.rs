//! Shares work among the cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// Each thread may hold a log's turn in memory.
const MOST_THREADS: usize = 8;

/// Applies `work` to each item. The results are in the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_with(&(), items, |(), item| work(item))
}

/// The same, with a clone of `tool` for each further thread.
pub fn map_with<C: Clone + Send, T: Sync, R: Send>(
    tool: &C,
    items: &[T],
    work: impl Fn(&C, &T) -> R + Sync,
) -> Vec<R> {
    if items.len() < 2 {
        return items.iter().map(|item| work(tool, item)).collect();
    }
    let next = AtomicUsize::new(0);
    let drain = &|tool: &C| -> Vec<(usize, R)> {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|at| Some((at, work(tool, items.get(at)?)))).collect()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        let tools = (1..cores.min(items.len()).min(MOST_THREADS)).map(|_| tool.clone());
        let others = Vec::from_iter(tools.map(|tool| scope.spawn(move || drain(&tool))));
        let mut results = drain(tool);
        for other in others {
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
